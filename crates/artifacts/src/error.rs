//! What can go wrong, and what to do about it.

use std::io;
use std::path::PathBuf;

use crate::index::FORMAT_VERSION;
use crate::layout::MAX_NAME_LENGTH;

/// A result whose error is this crate's.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// An error. Its message says what happened, and [`Error::help`] what to do.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages describe the fields")]
pub enum Error {
    #[error("cannot read {}: {cause}", path.display())]
    #[non_exhaustive]
    Read { path: PathBuf, cause: io::Error },
    #[error("cannot write {}: {cause}", path.display())]
    #[non_exhaustive]
    Write { path: PathBuf, cause: io::Error },
    #[error("cannot lock {}: {cause}", path.display())]
    #[non_exhaustive]
    Lock { path: PathBuf, cause: io::Error },
    #[error("cannot store runs in {}: it is {what}", path.display())]
    #[non_exhaustive]
    NotAStore { path: PathBuf, what: &'static str },
    #[error("{} is not a run's folder: it has no index.json", path.display())]
    #[non_exhaustive]
    NotARun { path: PathBuf },
    #[error("the file name {name:?} {problem}")]
    #[non_exhaustive]
    Name { name: String, problem: &'static str },
    #[error("the run already has a file called {name:?}")]
    #[non_exhaustive]
    NameTaken { name: String },
    #[error("cannot turn {name} into JSON: {cause}")]
    #[non_exhaustive]
    Serialize { name: &'static str, cause: serde_json::Error },
    #[error("{} is not a valid index: {reason}", path.display())]
    #[non_exhaustive]
    Index { path: PathBuf, reason: String },
    #[error(
        "{} has format version {version}, and this program reads version {FORMAT_VERSION}",
        path.display()
    )]
    #[non_exhaustive]
    Version { path: PathBuf, version: u64 },
    #[error("the run in {} has no file called {name:?}", run.display())]
    #[non_exhaustive]
    NoSuchFile { run: PathBuf, name: String },
    #[error("{} has changed since it was stored", path.display())]
    #[non_exhaustive]
    Changed { path: PathBuf },
    #[error("{} does not hold the expected JSON: {cause}", path.display())]
    #[non_exhaustive]
    Json { path: PathBuf, cause: serde_json::Error },
}

impl Error {
    /// What the user can do about it, if the message leaves that open.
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

    /// Whether the cause lies in what the caller gave, and not in the computer.
    pub fn is_bad_input(&self) -> bool {
        !matches!(self, Self::Write { .. } | Self::Lock { .. })
    }
}
