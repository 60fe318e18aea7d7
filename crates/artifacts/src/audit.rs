//! Compares a run's folder with its index.

use std::io;
use std::path::{Path, PathBuf};

use serde::Serialize;

use crate::Error;
use crate::content::ContentHasher;
use crate::index::Index;
use crate::layout::{self, INDEX};

/// What [`Store::verify`](crate::Store::verify) found in one run's folder.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Audit {
    /// The folder.
    #[serde(serialize_with = "lossy_path")]
    pub path: PathBuf,
    /// What is wrong with it: nothing, if the run is intact.
    pub problems: Vec<Problem>,
}

/// One way in which a run is not as it was stored. It serializes as its fields and a `kind`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, thiserror::Error)]
#[serde(tag = "kind", rename_all = "snake_case")]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages describe the fields")]
pub enum Problem {
    #[error("{name} has changed")]
    #[non_exhaustive]
    Changed { name: String },
    #[error("{name} is missing")]
    #[non_exhaustive]
    Missing { name: String },
    #[error("{} is not in the index", name.escape_debug())]
    #[non_exhaustive]
    Extra { name: String },
    #[error("{name} cannot be read: {reason}")]
    #[non_exhaustive]
    Unreadable { name: String, reason: String },
    #[error("index.json is missing")]
    MissingIndex,
    #[error("index.json cannot be read: {reason}")]
    #[non_exhaustive]
    UnreadableIndex { reason: String },
    #[error("index.json describes a run with the hash {found}, and not {expected}")]
    #[non_exhaustive]
    HashMismatch { expected: String, found: String },
    #[error("the folder cannot be read: {reason}")]
    #[non_exhaustive]
    UnreadableFolder { reason: String },
}

impl Audit {
    pub(crate) fn of(folder: PathBuf) -> Self {
        let problems = match Index::read(&folder) {
            Ok(index) => problems(&folder, &index),
            Err(error) => vec![index_problem(error)],
        };
        Self { path: folder, problems }
    }

    pub(crate) fn unreadable(folder: PathBuf, cause: &io::Error) -> Self {
        Self {
            path: folder,
            problems: vec![Problem::UnreadableFolder { reason: cause.to_string() }],
        }
    }
}

fn index_problem(error: Error) -> Problem {
    let reason = match error {
        Error::NotARun { .. } => return Problem::MissingIndex,
        Error::Read { cause, .. } => cause.to_string(),
        Error::Index { reason, .. } => reason,
        Error::Version { version, .. } => format!("its format version, {version}, is unknown"),
        other => other.to_string(),
    };
    Problem::UnreadableIndex { reason }
}

/// Every difference between a folder and its index.
pub(crate) fn problems(folder: &Path, index: &Index) -> Vec<Problem> {
    let mut problems = match stored_content_sha256(folder, index) {
        // The files agree with the index, so only their hash shows that both were edited.
        Ok(found) if found != index.content_sha256 => {
            vec![Problem::HashMismatch { expected: index.content_sha256.clone(), found }]
        }
        Ok(_) => Vec::new(),
        Err(problems) => problems,
    };
    problems.extend(extra_files(folder, index));
    problems.extend(wrong_folder_name(folder, index));
    problems
}

/// The content hash of the files that the index lists, or else what is wrong with them.
fn stored_content_sha256(folder: &Path, index: &Index) -> Result<String, Vec<Problem>> {
    let mut hasher = ContentHasher::default();
    let mut problems = Vec::new();
    for (name, entry) in &index.files {
        let name = name.clone();
        match entry.read(&folder.join(&name)) {
            Ok(Some(bytes)) => hasher.add(&name, &bytes),
            Ok(None) => problems.push(Problem::Changed { name }),
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => {
                problems.push(Problem::Missing { name });
            }
            Err(cause) => problems.push(Problem::Unreadable { name, reason: cause.to_string() }),
        }
    }
    if problems.is_empty() { Ok(hasher.finish()) } else { Err(problems) }
}

fn extra_files(folder: &Path, index: &Index) -> Vec<Problem> {
    match layout::children(folder) {
        Ok(paths) => paths
            .iter()
            .filter_map(|path| Some(path.file_name()?.to_string_lossy().into_owned()))
            .filter(|name| name != INDEX && !index.files.contains_key(name))
            .map(|name| Problem::Extra { name })
            .collect(),
        Err(cause) => vec![Problem::UnreadableFolder { reason: cause.to_string() }],
    }
}

/// A run that was copied out of its store may have any name but another run's.
fn wrong_folder_name(folder: &Path, index: &Index) -> Option<Problem> {
    let folder = folder.canonicalize().ok()?;
    let name = layout::name_of(&folder);
    let must_match = layout::named_like_a_run(&folder)
        || folder.parent().is_some_and(layout::named_like_a_stamp);
    (must_match && name != index.hash())
        .then(|| Problem::HashMismatch { expected: name.into(), found: index.hash().into() })
}

/// serde refuses a path that is not Unicode, and a report should not fail over that.
fn lossy_path<S: serde::Serializer>(path: &Path, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(&path.display())
}
