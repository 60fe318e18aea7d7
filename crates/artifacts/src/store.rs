//! The store: a folder of runs.

use std::io;
use std::path::{Path, PathBuf};

use crate::disk::RealDisk;
use crate::layout::{self, Level};
use crate::writer::Writer;
use crate::{Audit, Error, Result, Run, StoredRun};

/// A folder of runs, which any number of threads and processes may read and write at once.
#[derive(Clone, Debug)]
pub struct Store {
    root: PathBuf,
}

/// The outcome of [`Store::publish`]: where the run is stored, and whether it was there already.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Published {
    /// The folder in which the published run is stored. If an identical run was already stored,
    /// this is the earlier run's folder.
    pub path: PathBuf,
    /// Whether an identical run was already stored, so nothing was written. The earlier run must be
    /// intact, and may differ in its time stamps.
    pub zero_delta_stall: bool,
}

/// An entry found where a run's folder or a time-stamp folder should be.
enum Found {
    Run(PathBuf),
    Unreadable(PathBuf, io::Error),
}

impl Store {
    /// Returns a handle to the store in the folder `root`, without touching the disk.
    pub fn new(root: impl Into<PathBuf>) -> Self {
        Self { root: root.into() }
    }

    /// Returns the store's root folder, as it was given to [`Store::new`].
    pub fn root(&self) -> &Path {
        &self.root
    }

    /// Creates the store's root folder if need be and checks that it can be written, so that long
    /// work can fail before it starts. Blocks while another writer holds the store's lock.
    pub fn prepare(&self) -> Result<()> {
        Writer::lock(&RealDisk, &self.root)?.check_writable()
    }

    /// Stores `run`, unless the store has an intact run with the same content, ignoring time
    /// stamps.
    ///
    /// Blocks while another writer holds the store's lock. On success, the run has been flushed to
    /// the disk. On failure, the run is either absent or whole, and it is safe to try again.
    pub fn publish(&self, run: &Run) -> Result<Published> {
        let content_sha256 = run.content_sha256();
        Writer::lock(&RealDisk, &self.root)?.publish(run, content_sha256)
    }

    /// Returns the runs whose index can be read, oldest first. [`Store::verify`] says what is wrong
    /// with the others.
    ///
    /// The root may also be a time-stamp folder or one run's folder. It must exist.
    pub fn runs(&self) -> Result<Vec<StoredRun>> {
        let open = |found| match found {
            Found::Run(folder) => StoredRun::open(folder).ok(),
            Found::Unreadable(..) => None,
        };
        let mut runs: Vec<_> = self.find()?.into_iter().filter_map(open).collect();
        runs.sort_by_cached_key(StoredRun::created);
        Ok(runs)
    }

    /// Returns the folders that [`Store::runs`] leaves out because they or their indexes cannot be
    /// read, sorted by path. Reads only the indexes, and checks no other file.
    pub fn unreadable(&self) -> Result<Vec<PathBuf>> {
        let fails = |found| match found {
            Found::Run(folder) => StoredRun::open(&folder).is_err().then_some(folder),
            Found::Unreadable(folder, _) => Some(folder),
        };
        Ok(self.find()?.into_iter().filter_map(fails).collect())
    }

    /// Checks every file of every run against its index, and returns one audit for each run's
    /// folder, sorted by path.
    ///
    /// The root may also be a time-stamp folder or one run's folder. It must exist.
    pub fn verify(&self) -> Result<Vec<Audit>> {
        let audit = |found| match found {
            Found::Run(folder) => Audit::of(folder),
            Found::Unreadable(folder, cause) => Audit::unreadable(folder, &cause),
        };
        Ok(self.find()?.into_iter().map(audit).collect())
    }

    fn find(&self) -> Result<Vec<Found>> {
        let root = &self.root;
        Ok(match Level::of(root)? {
            Level::Run => vec![Found::Run(root.clone())],
            Level::Stamp => {
                find_in_stamp(root).map_err(|cause| Error::Read { path: root.clone(), cause })?
            }
            Level::Root => layout::stamp_folders(root)?
                .into_iter()
                .flat_map(|stamp| {
                    let runs = refuse_link(&stamp).and_then(|()| find_in_stamp(&stamp));
                    runs.unwrap_or_else(|cause| vec![Found::Unreadable(stamp, cause)])
                })
                .collect(),
        })
    }
}

fn find_in_stamp(stamp: &Path) -> io::Result<Vec<Found>> {
    let classify = |folder: PathBuf| match refuse_link(&folder) {
        Ok(()) => Found::Run(folder),
        Err(cause) => Found::Unreadable(folder, cause),
    };
    Ok(layout::run_folders(stamp)?.into_iter().map(classify).collect())
}

fn refuse_link(folder: &Path) -> io::Result<()> {
    if folder.symlink_metadata()?.is_dir() {
        Ok(())
    } else {
        Err(io::Error::other("it is a link or a file"))
    }
}
