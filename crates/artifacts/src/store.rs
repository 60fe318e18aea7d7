//! The store: a folder of runs.

use std::io;
use std::path::{Path, PathBuf};

use crate::disk::RealDisk;
use crate::layout::{self, Level};
use crate::writer::Writer;
use crate::{Audit, Error, Result, Run, StoredRun};

/// A folder that keeps the results of jobs such as benchmarks, with a subfolder for each run. Any
/// number of threads and processes may read and write it at once.
#[derive(Clone, Debug)]
pub struct Store {
    root: PathBuf,
}

/// The outcome of [`Store::publish`]: the folder in which a job's results are stored, and whether
/// they were there already.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Published {
    /// The folder in which a job's results are stored. If identical results were already stored,
    /// this is their folder.
    pub path: PathBuf,
    /// Whether identical results were already stored, so nothing was written. The earlier copy must
    /// be intact, and may differ in its time stamps.
    pub zero_delta_stall: bool,
}

/// An entry found where a run's folder or a time-stamp folder should be.
enum Found {
    Run(PathBuf),
    Unreadable(PathBuf, io::Error),
}

impl Store {
    /// Returns a handle to the store of results in the folder `root`, without touching the disk.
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

    /// Writes `run`, the files that record a job's results, to a new folder in the store, unless
    /// the store has an intact copy of the same content, ignoring time stamps.
    ///
    /// Blocks while another writer holds the store's lock. On success, the run has been flushed to
    /// the disk. On failure, the run is either absent or whole, and it is safe to try again.
    pub fn publish(&self, run: &Run) -> Result<Published> {
        let content_sha256 = run.content_sha256();
        Writer::lock(&RealDisk, &self.root)?.publish(run, content_sha256)
    }

    /// Opens each stored set of results whose index of files can be read, and returns them oldest
    /// first. [`Store::verify`] says what is wrong with the others.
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

    /// Returns, sorted by path, the folders of stored results that [`Store::runs`] leaves out
    /// because they or their indexes of files cannot be read. Reads only the indexes, and checks no
    /// other file.
    pub fn unreadable(&self) -> Result<Vec<PathBuf>> {
        let fails = |found| match found {
            Found::Run(folder) => StoredRun::open(&folder).is_err().then_some(folder),
            Found::Unreadable(folder, _) => Some(folder),
        };
        Ok(self.find()?.into_iter().filter_map(fails).collect())
    }

    /// Checks every file in each folder of stored results against the size and SHA-256 in that
    /// folder's index, and returns one report for each folder, sorted by path.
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
