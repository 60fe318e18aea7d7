//! What can go wrong, and what to do about it.

use std::io;
use std::path::PathBuf;

use crate::index::FORMAT_VERSION;
use crate::layout::MAX_NAME_LENGTH;

/// A result whose error type defaults to this crate's [`Error`](enum@Error).
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// An error from assembling, storing or reading the files that record a job's results. The message
/// says what happened, and [`Error::help`] says what to do.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages describe the fields")]
pub enum Error {
    /// A file or a folder could not be read.
    #[error("cannot read {}: {cause}", path.display())]
    #[non_exhaustive]
    Read { path: PathBuf, cause: io::Error },
    /// A file or a folder could not be created, written, flushed, renamed or removed.
    #[error("cannot write {}: {cause}", path.display())]
    #[non_exhaustive]
    Write { path: PathBuf, cause: io::Error },
    /// The store's lock file could not be opened or locked.
    #[error("cannot lock {}: {cause}", path.display())]
    #[non_exhaustive]
    Lock { path: PathBuf, cause: io::Error },
    /// The root to write to is an empty path, a file, a time-stamp folder, or within a stored run.
    #[error("cannot store runs in {}: it is {what}", path.display())]
    #[non_exhaustive]
    NotAStore { path: PathBuf, what: &'static str },
    /// The folder opened as a run has no `index.json`.
    #[error("{} is not a run's folder: it has no index.json", path.display())]
    #[non_exhaustive]
    NotARun { path: PathBuf },
    /// A file added to a run has a name that is not portable, or is reserved for the index.
    #[error("the file name {name:?} {problem}")]
    #[non_exhaustive]
    Name { name: String, problem: &'static str },
    /// A file added to a run has the name of another of its files, ignoring letter case.
    #[error("the run already has a file called {name:?}")]
    #[non_exhaustive]
    NameTaken { name: String },
    /// A value could not be serialized as one of a run's JSON files.
    #[error("cannot turn {name} into JSON: {cause}")]
    #[non_exhaustive]
    Serialize { name: &'static str, cause: serde_json::Error },
    /// A run's `index.json` is malformed, or holds an invalid time, file name or hash.
    #[error("{} is not a valid index: {reason}", path.display())]
    #[non_exhaustive]
    Index { path: PathBuf, reason: String },
    /// A run's `index.json` has a format version that this crate does not read.
    #[error(
        "{} has format version {version}, and this program reads version {FORMAT_VERSION}",
        path.display()
    )]
    #[non_exhaustive]
    Version { path: PathBuf, version: u64 },
    /// A stored run was asked for a file that its index does not list.
    #[error("the run in {} has no file called {name:?}", run.display())]
    #[non_exhaustive]
    NoSuchFile { run: PathBuf, name: String },
    /// A stored run's file no longer matches the index.
    #[error("{} has changed since it was stored", path.display())]
    #[non_exhaustive]
    Changed { path: PathBuf },
    /// A stored run's file is intact, but does not parse as JSON of the requested type.
    #[error("{} does not hold the expected JSON: {cause}", path.display())]
    #[non_exhaustive]
    Json { path: PathBuf, cause: serde_json::Error },
}

impl Error {
    /// Returns advice on what the user can do about the error, if there is any.
    pub fn help(&self) -> Option<String> {
        Some(match self {
            Self::Read { .. } => "check the path and its permissions".into(),
            Self::Write { cause, .. } if cause.kind() == io::ErrorKind::StorageFull => {
                "free some space, or choose a folder on another disk".into()
            }
            Self::Write { .. } => "check that the folder can be written and has room".into(),
            Self::Lock { .. } => {
                "check that the folder can be written and that its file system has locks".into()
            }
            Self::NotAStore { .. } => "give a new folder, or the top folder of a store".into(),
            Self::NotARun { .. } => "give a folder of the form ROOT/YYYYMMDD_HHMMSS/HASH".into(),
            Self::Name { .. } => format!(
                "use a name such as screen-1.png: at most {MAX_NAME_LENGTH} ASCII letters, digits, '.', '_' and '-'"
            ),
            Self::NameTaken { .. } => "choose a name that differs in more than case".into(),
            Self::Index { .. } | Self::Changed { .. } => {
                "restore the run from a copy, or run it again".into()
            }
            Self::Version { .. } => "use the program that wrote the run, or a newer one".into(),
            Self::NoSuchFile { .. } | Self::Json { .. } => {
                "check that this is the right kind of run".into()
            }
            Self::Serialize { .. } => return None,
        })
    }

    /// Returns whether the error was caused by the caller's input, rather than by the computer.
    /// Every error counts as bad input except a failure to write or to lock.
    pub fn is_bad_input(&self) -> bool {
        !matches!(self, Self::Write { .. } | Self::Lock { .. })
    }
}
