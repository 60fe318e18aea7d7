//! Publishes a run: takes the store's lock, assembles the run in a staging folder that readers
//! ignore, and renames it into place.
//!
//! Only the lock's holder touches the staging folder. So whatever a writer finds there was left by
//! a writer that died, and no run can appear between a writer's search for a duplicate and its
//! rename.

use std::fs::File;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use jiff::{SignedDuration, Timestamp};

use crate::disk::{Disk, Step};
use crate::index::Index;
use crate::layout::{self, HASH_DIGITS, INDEX, LOCK, Level, STAGING};
use crate::run::to_json;
use crate::{Error, Published, Result, Run, StoredRun, audit};

/// Holds a store's lock, and so the sole right to change the store, until it is dropped.
pub(crate) struct Writer<'a> {
    disk: &'a dyn Disk,
    root: &'a Path,
    staging: PathBuf,
    lock: File,
}

impl<'a> Writer<'a> {
    /// Creates the store if need be, waits for its lock and clears up after dead writers.
    pub(crate) fn lock(disk: &'a dyn Disk, root: &'a Path) -> Result<Self> {
        let path = root.join(LOCK);
        // The lock file is made last, so where it exists, the root is already durable.
        if !layout::is_taken(&path) {
            create_root(disk, root)?;
        }
        let lock = disk.lock(&path).map_err(|cause| Error::Lock { path, cause })?;
        let writer = Self { disk, root, staging: root.join(STAGING), lock };
        perform(disk, Step::Remove(&writer.staging))?;
        Ok(writer)
    }

    /// Checks that a folder and a file can be made.
    pub(crate) fn check_writable(self) -> Result<()> {
        perform(self.disk, Step::CreateFolder(&self.staging))?;
        perform(self.disk, Step::Write(&self.staging.join("probe"), b"probe"))
    }

    pub(crate) fn publish(self, run: &Run, content_sha256: String) -> Result<Published> {
        let hash = content_sha256[..HASH_DIGITS].to_owned();
        let duplicate = self.stamp_with_intact_copy(&content_sha256)?;
        let zero_delta_stall = duplicate.is_some();
        let stamp = match duplicate {
            Some(stamp) => stamp,
            None => {
                let (created, stamp) = self.free_stamp(&hash);
                self.stage(run, &Index::new(run, content_sha256, created))?;
                self.commit(&stamp, &hash)?;
                stamp
            }
        };
        // A duplicate is flushed too: its writer may have died just after the rename.
        perform(self.disk, Step::SyncFolder(&stamp))?;
        perform(self.disk, Step::SyncFolder(self.root))?;
        Ok(Published { path: stamp.join(hash), zero_delta_stall })
    }

    /// Returns the time-stamp folder that holds an intact run with this content hash, if any does.
    fn stamp_with_intact_copy(&self, content_sha256: &str) -> Result<Option<PathBuf>> {
        Ok(layout::stamp_folders(self.root)?.into_iter().find(|stamp| {
            let folder = stamp.join(&content_sha256[..HASH_DIGITS]);
            layout::is_real_folder(&folder)
                && layout::is_real_folder(stamp)
                && Index::read(&folder).is_ok_and(|index| {
                    index.content_sha256 == content_sha256
                        && audit::problems(&folder, &index).is_empty()
                })
        }))
    }

    /// Returns the current time and its time-stamp folder, or those of a later second if a damaged
    /// copy or a link is in the way.
    fn free_stamp(&self, hash: &str) -> (Timestamp, PathBuf) {
        let mut time = self.disk.now();
        loop {
            let stamp = self.root.join(layout::stamp(time));
            if !layout::is_taken(&stamp)
                || (layout::is_real_folder(&stamp) && !layout::is_taken(&stamp.join(hash)))
            {
                return (time, stamp);
            }
            time += SignedDuration::from_secs(1);
        }
    }

    /// Writes the whole run, durably, to `.staging/<hash>/`.
    fn stage(&self, run: &Run, index: &Index) -> Result<()> {
        let folder = self.staging.join(index.hash());
        let index = to_json(INDEX, index)?;
        perform(self.disk, Step::CreateFolder(&folder))?;
        for (name, bytes) in run.files().chain([(INDEX, index.as_slice())]) {
            perform(self.disk, Step::Write(&folder.join(name), bytes))?;
        }
        perform(self.disk, Step::SyncFolder(&folder))?;
        perform(self.disk, Step::SyncFolder(&self.staging))
    }

    /// Makes the staged run visible with one rename. For a second's first run, the staging folder
    /// itself becomes the time-stamp folder, so that none is ever left empty.
    fn commit(&self, stamp: &Path, hash: &str) -> Result<()> {
        if layout::is_taken(stamp) {
            perform(
                self.disk,
                Step::Rename { from: &self.staging.join(hash), to: &stamp.join(hash) },
            )
        } else {
            perform(self.disk, Step::Rename { from: &self.staging, to: stamp })
        }
    }
}

impl Drop for Writer<'_> {
    fn drop(&mut self) {
        // If this fails, the next writer tries again.
        let _ = self.disk.perform(Step::Remove(&self.staging));
        // Closing is not enough while a child that another thread has forked shares the file.
        let _ = self.lock.unlock();
    }
}

fn perform(disk: &dyn Disk, step: Step<'_>) -> Result<()> {
    disk.perform(step).map_err(|cause| Error::Write { path: step.path().into(), cause })
}

fn create_root(disk: &dyn Disk, root: &Path) -> Result<()> {
    let refuse = |what| Err(Error::NotAStore { path: root.into(), what });
    if root.as_os_str().is_empty() {
        return refuse("an empty path");
    }
    if root.exists() && !root.is_dir() {
        return refuse("a file");
    }
    if StoredRun::holding(root).is_some() {
        return refuse("within a stored run");
    }
    perform(disk, Step::CreateFolder(root))?;
    match Level::of(root)? {
        Level::Root => {}
        Level::Stamp => return refuse("a time-stamp folder"),
        Level::Run => return refuse("a run's folder"),
    }
    // Any ancestor may be new, and made by a writer that died before it could flush it.
    let real = root.canonicalize().map_err(|cause| Error::Read { path: root.into(), cause })?;
    for folder in real.ancestors().skip(1) {
        match perform(disk, Step::SyncFolder(folder)) {
            // This folder is off limits or read-only, so no writer created it or any above it.
            Err(Error::Write { cause, .. })
                if matches!(
                    cause.kind(),
                    ErrorKind::PermissionDenied | ErrorKind::ReadOnlyFilesystem
                ) =>
            {
                break;
            }
            result => result?,
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests;
