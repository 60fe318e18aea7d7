//! `index.json`, the list of a run's files.

use std::collections::BTreeMap;
use std::io;
use std::path::Path;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::content::sha256;
use crate::layout::{self, HASH_DIGITS, INDEX};
use crate::{Error, Result, Run, disk};

pub(crate) const FORMAT_VERSION: u64 = 1;

/// The contents of a run's `index.json`, whose format `docs/artifacts.md` describes.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Index {
    format_version: u64,
    pub(crate) created_utc: String,
    pub(crate) content_sha256: String,
    pub(crate) files: BTreeMap<String, Entry>,
}

/// The size and SHA-256 that one file had when it was stored.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Entry {
    pub(crate) bytes: u64,
    pub(crate) sha256: String,
}

/// The one field that every version of the format has.
#[derive(Deserialize)]
struct Header {
    format_version: u64,
}

impl Index {
    pub(crate) fn new(run: &Run, content_sha256: String, created: Timestamp) -> Self {
        let entry = |bytes: &[u8]| Entry { bytes: bytes.len() as u64, sha256: sha256(bytes) };
        Self {
            format_version: FORMAT_VERSION,
            created_utc: format!("{created:.6}"),
            content_sha256,
            files: run.files().map(|(name, bytes)| (name.into(), entry(bytes))).collect(),
        }
    }

    /// Reads a run's index. Every name in the result is safe to join to the folder.
    pub(crate) fn read(folder: &Path) -> Result<Self> {
        let path = folder.join(INDEX);
        let bytes = disk::open_plain(&path).and_then(disk::read_all).map_err(|cause| {
            if cause.kind() == io::ErrorKind::NotFound && folder.is_dir() {
                Error::NotARun { path: folder.into() }
            } else {
                Error::Read { path: path.clone(), cause }
            }
        })?;
        let invalid = |reason: String| Error::Index { path: path.clone(), reason };
        let malformed = |cause: serde_json::Error| invalid(cause.to_string());

        let Header { format_version } = serde_json::from_slice(&bytes).map_err(malformed)?;
        if format_version != FORMAT_VERSION {
            return Err(Error::Version { path, version: format_version });
        }
        let index: Self = serde_json::from_slice(&bytes).map_err(malformed)?;
        index.validate().map_err(invalid)?;
        Ok(index)
    }

    fn validate(&self) -> Result<(), String> {
        if self.created().is_none() {
            return Err(format!("{:?} is not a time", self.created_utc));
        }
        for name in self.files.keys() {
            layout::check_name(name).map_err(|error| error.to_string())?;
        }
        let mut hashes = self.files.values().map(|file| &file.sha256).chain([&self.content_sha256]);
        match hashes.find(|hash| !layout::is_hex(hash, 64)) {
            Some(hash) => Err(format!("{hash:?} is not a SHA-256")),
            None => Ok(()),
        }
    }

    pub(crate) fn created(&self) -> Option<Timestamp> {
        self.created_utc.parse().ok()
    }

    /// Returns the name that the run's folder should have: the first digits of the content hash.
    pub(crate) fn hash(&self) -> &str {
        &self.content_sha256[..HASH_DIGITS]
    }
}

impl Entry {
    /// Reads the file at `path`, or returns `None` if it does not match this entry.
    pub(crate) fn read(&self, path: &Path) -> io::Result<Option<Vec<u8>>> {
        let metadata = path.symlink_metadata()?;
        if !metadata.is_file() || metadata.len() != self.bytes {
            return Ok(None);
        }
        let bytes = disk::read_all(disk::open_plain(path)?)?;
        Ok((sha256(&bytes) == self.sha256).then_some(bytes))
    }
}
