//! A run on disk.

use std::path::{Component, Path, PathBuf};

use jiff::Timestamp;
use serde::de::DeserializeOwned;

use crate::index::Index;
use crate::{Error, Result};

/// A published run. Each file is checked against the index as it is read.
#[derive(Clone, Debug)]
pub struct StoredRun {
    path: PathBuf,
    index: Index,
}

impl StoredRun {
    /// Reads the index of a run's folder, which may have been copied out of its store and renamed.
    pub fn open(folder: impl AsRef<Path>) -> Result<Self> {
        let path = folder.as_ref().to_owned();
        Ok(Self { index: Index::read(&path)?, path })
    }

    /// The run that holds a path, at any depth. The path need not exist.
    ///
    /// Any change damages a run, even a new file, so ask this before you write to a user's path.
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

    /// The run's folder.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The 16 hexadecimal digits that name the run's folder. Runs with equal content share them.
    pub fn hash(&self) -> &str {
        self.index.hash()
    }

    /// When the run was published, such as `2026-02-04T11:28:32.062849Z`.
    pub fn created_utc(&self) -> &str {
        &self.index.created_utc
    }

    /// The names of the run's files, sorted, without `index.json`.
    pub fn files(&self) -> impl Iterator<Item = &str> {
        self.index.files.keys().map(String::as_str)
    }

    /// Reads a file, and fails if it has changed.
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

    /// Reads and parses a JSON file, and fails if it has changed.
    pub fn json<T: DeserializeOwned>(&self, name: &str) -> Result<T> {
        serde_json::from_slice(&self.read(name)?)
            .map_err(|cause| Error::Json { path: self.path.join(name), cause })
    }

    pub(crate) fn created(&self) -> Option<Timestamp> {
        self.index.created()
    }
}
