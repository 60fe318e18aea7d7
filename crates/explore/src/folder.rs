//! The archive on disk.

use std::fs::{File, TryLockError};
use std::path::PathBuf;
use std::sync::Arc;

use rayon::prelude::*;
use serde_json::Value;
use swarmboy::image::Image;
use swarmboy::{Backend, files};
use swarmboy_artifacts::Store;
use swarmboy_probe::Environment;

use crate::archive::Node;
use crate::artifact::{self, Entity, FORMAT, Identity, KIND};
use crate::search::{Find, Reason, Search};
use crate::setup::Setup;
use crate::{Error, LockUp, Result};

/// The file that a search keeps locked while it runs, since two searches in one folder would not
/// know of each other's states.
const LOCK_FILE: &str = ".explore.lock";
const SHEET_SCREENS: usize = 100;

/// What a resumed search read from its folder besides the accepted states: the earlier lock-ups,
/// and how many results are damaged or belong to other searches.
#[derive(Default)]
pub struct ResumeSummary {
    pub lock_ups: Vec<LockUp>,
    pub damaged: usize,
    pub of_other_searches: usize,
}

/// The new states and lock-ups that a run of a search has stored, each with its folder.
#[derive(Default)]
pub struct StoredFinds {
    pub states: Vec<PathBuf>,
    pub lock_ups: Vec<LockUp>,
}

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
        let folder = Self { identity: Identity::of(&setup)?, setup, store, lock };
        files::check(&[(&folder.contact_sheet_path(), files::Kind::Png)], &[])?;
        Ok(folder)
    }

    fn contact_sheet_path(&self) -> PathBuf {
        self.store.root().join(format!("contact-sheet-{}.png", self.identity.tag()))
    }

    /// Loads the states and lock-ups that earlier runs found into `search`.
    pub fn resume(&self, search: &mut Search) -> Result<ResumeSummary> {
        let (mut ours, mut resumed) = (Vec::new(), ResumeSummary::default());
        resumed.damaged = self.store.unreadable()?.len();
        for stored in self.store.runs()? {
            let entity = match stored.json::<Value>("entity.json") {
                Ok(entity) if entity["kind"] != KIND => continue,
                entity => entity.unwrap_or_default(),
            };
            if let Some(version) = entity["format"].as_u64().filter(|&version| version > FORMAT) {
                return Err(Error::NewerFormat { path: stored.path().into(), version });
            }
            match serde_json::from_value::<Entity>(entity) {
                Ok(entity) if entity.search == self.identity => ours.push((entity, stored)),
                Ok(_) => resumed.of_other_searches += 1,
                Err(_) => resumed.damaged += 1,
            }
        }
        ours.sort_by_key(|(entity, _)| entity.number);
        for (entity, stored) in ours {
            search.next_number = entity.number.saturating_add(1);
            match (entity.lock_up, artifact::load(&stored, entity)) {
                (_, None) => resumed.damaged += 1,
                (None, Some((node, row))) => search.archive.push(Arc::new(node), &row),
                (Some(site), Some(_)) => {
                    search.lock_ups.insert(site);
                    resumed.lock_ups.push(LockUp {
                        site,
                        is_new: false,
                        path: stored.path().into(),
                    });
                }
            }
        }
        Ok(resumed)
    }

    /// Checks the new states and lock-ups that a search has found by replaying their buttons, and
    /// stores them in order, so that killing the process never leaves a state stored without the
    /// one that it was reached from.
    pub fn check_and_store(
        &self,
        finds: &[Find],
        environment: &Environment,
        stored: &mut StoredFinds,
    ) -> Result<()> {
        let check = |find| artifact::check(find, &self.setup, &self.identity, environment);
        let checked: Vec<_> = finds.par_iter().map(check).collect::<Result<_>>()?;
        for (find, checked) in finds.iter().zip(checked) {
            let path = self.store.publish(&checked.run)?.path;
            match find.reason {
                _ if !checked.reproduced => return Err(Error::NotReproduced { path }),
                Reason::Novel { .. } => stored.states.push(path),
                Reason::LockedUp(site) => stored.lock_ups.push(LockUp { site, is_new: true, path }),
            }
        }
        Ok(())
    }

    /// Writes a PNG mosaic of the screens of a search's saved states in order, all of them or an
    /// even spread, and returns its path. A file that is up to date is left alone.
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
        let path = self.contact_sheet_path();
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

#[cfg(test)]
mod tests {
    use swarmboy::{Cartridge, Swarm};
    use swarmboy_roms::Builtin;

    use super::*;
    use crate::Policy;

    #[test]
    fn a_state_that_its_buttons_do_not_lead_to_ends_the_search_and_is_not_built_on() {
        let root = tempfile::tempdir().unwrap();
        let game = Swarm::builder(Cartridge::from_bytes(Builtin::Demo.rom().into_bytes()).unwrap());
        let policy = Policy { out_dir: root.path().into(), envs: Some(2), ..Policy::default() };
        let setup = Arc::new(Setup::new(game, policy).unwrap());
        let (folder, mut search) =
            (Folder::open(setup.clone()).unwrap(), Search::new(setup.clone()).unwrap());
        let mut finds = search.cycle(true, 1).unwrap();
        let Node { state, steps, .. } = &*finds[0].node;
        finds[0].node = Arc::new(Node::new(state.clone(), 1, None, steps[1..].into()));

        let stored =
            folder.check_and_store(&finds, &Environment::capture(0), &mut StoredFinds::default());
        assert!(matches!(stored, Err(Error::NotReproduced { .. })));
        assert_eq!(folder.resume(&mut Search::new(setup).unwrap()).unwrap().damaged, 1);
    }
}
