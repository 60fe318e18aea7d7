//! The archive on disk.

use std::fs::{File, TryLockError};
use std::path::PathBuf;
use std::sync::Arc;

use rayon::prelude::*;
use serde_json::Value;
use swarmboy::Backend;
use swarmboy::image::Image;
use swarmboy_artifacts::Store;
use swarmboy_probe::Environment;

use crate::archive::Node;
use crate::artifact::{self, Entity, FORMAT, Identity, KIND};
use crate::search::{Find, Reason, Search, Setup};
use crate::{Error, LockUp, Report, Result};

/// Held for as long as a search runs, since two would not know of each other's states.
const LOCK_FILE: &str = ".explore.lock";
const SHEET_SCREENS: usize = 100;

pub struct Folder {
    setup: Arc<Setup>,
    store: Store,
    identity: Identity,
    lock: File,
}

impl Folder {
    pub fn open(setup: Arc<Setup>) -> Result<Self> {
        let store = Store::new(&setup.policy.out_dir);
        store.prepare()?;
        let path = store.root().join(LOCK_FILE);
        let failed = |cause| Error::Lock { path: path.clone(), cause };
        let lock = File::options().append(true).create(true).open(&path).map_err(failed)?;
        lock.try_lock().map_err(|error| match error {
            TryLockError::WouldBlock => Error::Busy { folder: store.root().into() },
            TryLockError::Error(cause) => failed(cause),
        })?;
        Ok(Self { identity: Identity::of(&setup)?, setup, store, lock })
    }

    /// Gives a search what earlier runs found, and counts the runs of `explore` that it passed over.
    pub fn resume(&self, search: &mut Search) -> Result<usize> {
        let (mut ours, mut passed_over) = (Vec::new(), 0);
        for stored in self.store.runs()? {
            let entity = match stored.json::<Value>("entity.json") {
                Ok(entity) if entity["kind"] != KIND => continue,
                entity => entity.unwrap_or_default(),
            };
            if let Some(version) = entity["format"].as_u64().filter(|&version| version > FORMAT) {
                return Err(Error::NewerFormat { path: stored.path().into(), version });
            }
            let entity = serde_json::from_value::<Entity>(entity)
                .ok()
                .filter(|entity| entity.search == self.identity);
            let loaded = entity.and_then(|entity| {
                Some((entity.number, entity.lock_up_pc, artifact::load(&stored, entity)?))
            });
            passed_over += usize::from(loaded.is_none());
            ours.extend(loaded);
        }
        ours.sort_by_key(|&(number, ..)| number);
        for (_, lock_up_pc, (node, row)) in ours {
            match lock_up_pc {
                Some(pc) => drop(search.lock_ups.insert(pc)),
                None => search.archive.push(Arc::new(node), &row),
            }
        }
        Ok(passed_over)
    }

    /// Checks finds and stores them in order, so that a kill never leaves a child without its parent.
    pub fn keep(
        &self,
        finds: &[Find],
        environment: &Environment,
        report: &mut Report,
    ) -> Result<()> {
        let check = |find| artifact::check(find, &self.setup, &self.identity, environment);
        let checked: Vec<_> = finds.par_iter().map(check).collect::<Result<_>>()?;
        for (find, checked) in finds.iter().zip(checked) {
            let path = self.store.publish(&checked.run)?.path;
            match find.reason {
                _ if !checked.reproduced => return Err(Error::NotReproduced { path }),
                Reason::Novel { .. } => report.states.push(path),
                Reason::LockedUp { pc } => report.lock_ups.push(LockUp { pc, path }),
            }
        }
        Ok(())
    }

    /// Shows the nodes in order: all of them, or an even spread. A sheet that is up to date is left alone.
    pub fn contact_sheet(&self, nodes: &[Arc<Node>]) -> Result<Option<PathBuf>> {
        let count = nodes.len().min(SHEET_SCREENS);
        let mut single = self.setup.single(Backend::Cpu, &self.setup.start)?;
        let screens = (0..count).map(|index| {
            single.load_state(0, &nodes[index * nodes.len() / count].state)?;
            Ok(single.screen(0)?)
        });
        let Some(sheet) = Image::mosaic(&screens.collect::<Result<Vec<_>>>()?) else {
            return Ok(None);
        };
        let path = self.store.root().join(format!("contact-sheet-{}.png", self.identity.tag()));
        if std::fs::read(&path).ok() != Some(sheet.to_png()) {
            sheet.save_png(&path)?;
        }
        Ok(Some(path))
    }
}

impl Drop for Folder {
    fn drop(&mut self) {
        // Closing is not enough while a child that another thread has forked shares the file.
        let _ = self.lock.unlock();
    }
}
