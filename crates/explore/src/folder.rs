//! The archive on disk.

use std::fs::{File, TryLockError};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;
use serde_json::Value;
use swarmboy::{Backend, Cartridge, files};
use swarmboy_artifacts::Store;
use swarmboy_probe::Environment;

use crate::archive::Node;
use crate::artifact::{self, Entity, FORMAT, Identity, KIND};
use crate::search::{Find, Reason, Search};
use crate::setup::Setup;
use crate::{Error, LockUp, Result, STATE_FILE, Site, returns, sheet};

/// The file that a search keeps locked while it runs, since two searches in one folder would not
/// know of each other's states.
const LOCK_FILE: &str = ".explore.lock";

/// What a resumed search read from its folder besides the accepted states: the earlier lock-ups,
/// and how many results are damaged or belong to other searches.
#[derive(Default)]
pub struct ResumeSummary {
    /// The folder of each state that is now in the archive, in the archive's order.
    pub states: Vec<PathBuf>,
    pub lock_ups: Vec<LockUp>,
    pub damaged: usize,
    pub of_other_searches: usize,
}

/// The states and lock-ups that a search has stored, each with its folder.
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
        let sheet = folder.contact_sheet_path();
        files::check(
            &[(&sheet, files::Kind::Png), (&sheet::list_path(&sheet), files::Kind::Other)],
            &[],
        )?;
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
                Ok(entity) if self.identity.builds_on(&entity.search, &stored, &self.setup) => {
                    ours.push((entity, stored))
                }
                Ok(_) => resumed.of_other_searches += 1,
                Err(_) => resumed.damaged += 1,
            }
        }
        ours.sort_by_key(|(entity, _)| entity.number);
        let start = search.archive.nodes()[0].way.start.clone();
        for (entity, stored) in ours {
            let Entity { number, lock_up, is_endless_loop, .. } = entity;
            let path = PathBuf::from(stored.path());
            search.next_number = number.saturating_add(1);
            match (lock_up, artifact::load(&stored, entity, &start)) {
                (_, None) => resumed.damaged += 1,
                (None, Some((node, row))) => {
                    search.archive.push(Arc::new(node), &row);
                    resumed.states.push(path);
                }
                (Some(site), Some(_)) => {
                    search.lock_ups.insert(site);
                    resumed.lock_ups.push(LockUp { site, is_new: false, path, is_endless_loop });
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
                Reason::LockedUp { site, is_endless_loop } => {
                    stored.lock_ups.push(LockUp { site, is_new: true, path, is_endless_loop })
                }
            }
        }
        Ok(())
    }

    /// Writes the contact sheet of the archived states, which are stored in `folders`, and returns its
    /// path unless there are none.
    pub fn contact_sheet(
        &self,
        nodes: &[Arc<Node>],
        folders: &[PathBuf],
    ) -> Result<Option<PathBuf>> {
        let mut single = self.setup.single(Backend::Cpu, &self.setup.start)?;
        let files = Vec::from_iter(folders.iter().map(|folder| folder.join(STATE_FILE)));
        sheet::write(self.contact_sheet_path(), &files, |index| {
            single.load_state(0, &nodes[index].state)?;
            Ok(single.screen(0)?)
        })
    }
}

/// One of the things that searches have stored of a game.
#[derive(Clone, Debug, serde::Serialize)]
pub struct Archived {
    /// The folder that has its state and its screenshot.
    #[serde(serialize_with = "crate::report::lossy::one")]
    pub path: PathBuf,
    /// Its number of generations from the start state, unless it is the end of a best episode.
    pub depth: Option<u32>,
    /// Where the game has hung, if it has.
    pub lock_up: Option<Site>,
    /// The return, if it is the end of a best episode.
    pub best_return: Option<f64>,
}

/// Lists what searches have stored of a game in a folder: the best episodes from the highest down,
/// the lock-ups, and then the states in the order in which they were found.
pub fn archived(folder: &Path, cartridge: &Cartridge) -> Result<Vec<Archived>> {
    let (rom, mut all) = (cartridge.sha256().to_string(), Vec::new());
    for stored in Store::new(folder).runs()? {
        let (entity, path) =
            (stored.json::<Value>("entity.json").unwrap_or_default(), stored.path().into());
        if entity["kind"] == returns::KIND && entity["rom_sha256"] == rom {
            let best_return = entity["return"].as_f64();
            let order = (0, -best_return.unwrap_or_default());
            all.push((order, Archived { path, depth: None, lock_up: None, best_return }));
        } else if let Ok(Entity { search, number, depth, lock_up, .. }) =
            serde_json::from_value(entity)
            && search.rom_sha256 == rom
        {
            let order = (1 + u8::from(lock_up.is_none()), number as f64);
            all.push((order, Archived { path, depth: Some(depth), lock_up, best_return: None }));
        }
    }
    all.sort_by(|(left, _), (right, _)| left.0.cmp(&right.0).then(left.1.total_cmp(&right.1)));
    Ok(all.into_iter().map(|(_, archived)| archived).collect())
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
        let (state, mut way) = (finds[0].node.state.clone(), finds[0].node.way.clone());
        way.steps.drain(..1);
        finds[0].node = Arc::new(Node::new(state, 1, None, way));

        let stored =
            folder.check_and_store(&finds, &Environment::capture(0), &mut StoredFinds::default());
        assert!(matches!(stored, Err(Error::NotReproduced { .. })));
        assert_eq!(folder.resume(&mut Search::new(setup).unwrap()).unwrap().damaged, 1);
    }
}
