//! A run on disk.

use std::path::{Component, Path, PathBuf};

use jiff::Timestamp;
use serde::de::DeserializeOwned;

use crate::index::Index;
use crate::{Error, Result};

/// The stored results of one run of a job, such as a benchmark, opened for reading. As each file is
/// read, it is checked against the hash that was stored with it.
#[derive(Clone, Debug)]
pub struct StoredRun {
    path: PathBuf,
    index: Index,
}

impl StoredRun {
    /// Opens the stored results in `folder`, which may have been copied out of its store and
    /// renamed. Reads only the folder's index of files, and fails if that is missing, invalid or of
    /// an unknown format version.
    pub fn open(folder: impl AsRef<Path>) -> Result<Self> {
        let path = folder.as_ref().to_owned();
        Ok(Self { index: Index::read(&path)?, path })
    }

    /// Returns the stored set of results whose folder is `path` or contains it at any depth, if
    /// there is one. The path need not exist.
    ///
    /// Any change damages a run, even a new file, so call this before writing to a path that a user
    /// gave.
    pub fn holding(path: impl AsRef<Path>) -> Option<Self> {
        let mut real = PathBuf::new();
        for part in std::path::absolute(path).ok()?.components() {
            match part {
                Component::ParentDir => drop(real.pop()),
                part => real.push(part),
            }
            real = real.canonicalize().unwrap_or(real);
        }
        real.ancestors().find_map(|folder| Self::open(folder).ok())
    }

    /// Returns the path of the folder that holds these stored results.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Returns the first 16 hexadecimal digits of the hash of these stored results, which name
    /// their folder in a store. Results with equal content have equal hashes.
    pub fn hash(&self) -> &str {
        self.index.hash()
    }

    /// Returns the time at which these results were written to their store, such as
    /// `2026-02-04T11:28:32.062849Z`.
    pub fn created_utc(&self) -> &str {
        &self.index.created_utc
    }

    /// Returns the names of the files in this folder of stored results, sorted, without
    /// `index.json`.
    pub fn files(&self) -> impl Iterator<Item = &str> {
        self.index.files.keys().map(String::as_str)
    }

    /// Reads the file called `name` from this folder of stored results. Fails if the folder's index
    /// does not list the file, or if the file cannot be read or has changed since it was stored.
    pub fn read(&self, name: &str) -> Result<Vec<u8>> {
        let Some(entry) = self.index.files.get(name) else {
            return Err(Error::NoSuchFile { run: self.path.clone(), name: name.into() });
        };
        let path = self.path.join(name);
        match entry.read(&path) {
            Ok(Some(bytes)) => Ok(bytes),
            Ok(None) => Err(Error::Changed { path }),
            Err(cause) => Err(Error::Read { path, cause }),
        }
    }

    /// Reads the file called `name` from this folder of stored results, and parses it as JSON.
    /// Fails as [`Self::read`] does, or with [`Error::Json`] if the file does not hold a `T`.
    pub fn json<T: DeserializeOwned>(&self, name: &str) -> Result<T> {
        serde_json::from_slice(&self.read(name)?)
            .map_err(|cause| Error::Json { path: self.path.join(name), cause })
    }

    pub(crate) fn created(&self) -> Option<Timestamp> {
        self.index.created()
    }
}
