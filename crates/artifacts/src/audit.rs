//! Compares a run's folder with its index.

use std::io;
use std::path::{Path, PathBuf};

use serde::Serialize;

use crate::Error;
use crate::content::ContentHasher;
use crate::index::Index;
use crate::layout::{self, INDEX};

/// What [`Store::verify`](crate::Store::verify) found when it checked one folder of stored results
/// for missing or changed files.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Audit {
    /// The path of the folder of stored results whose files were checked for damage.
    #[serde(serialize_with = "lossy_path")]
    pub path: PathBuf,
    /// The problems, such as missing or changed files, that were found in one folder of stored
    /// results. The list is empty if the folder is intact.
    pub problems: Vec<Problem>,
}

/// One way in which a folder of stored results differs from what was written to it. A problem
/// serializes as its fields, plus a `kind` that names the variant.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, thiserror::Error)]
#[serde(tag = "kind", rename_all = "snake_case")]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages describe the fields")]
pub enum Problem {
    /// A file's size or SHA-256 differs from the index, or the file is no longer a regular file.
    #[error("{name} has changed")]
    #[non_exhaustive]
    Changed { name: String },
    /// A file that the index lists is gone.
    #[error("{name} is missing")]
    #[non_exhaustive]
    Missing { name: String },
    /// The run's folder holds something that the index does not list.
    #[error("{} is not in the index", name.escape_debug())]
    #[non_exhaustive]
    Extra { name: String },
    /// A file that the index lists could not be read.
    #[error("{name} cannot be read: {reason}")]
    #[non_exhaustive]
    Unreadable { name: String, reason: String },
    /// The run's folder has no `index.json`.
    #[error("index.json is missing")]
    MissingIndex,
    /// The run's `index.json` could not be read, is invalid, or is of an unknown format version.
    #[error("index.json cannot be read: {reason}")]
    #[non_exhaustive]
    UnreadableIndex { reason: String },
    /// The index was edited to fit other files, or the folder's name is not the run's hash.
    #[error("index.json describes a run with the hash {found}, and not {expected}")]
    #[non_exhaustive]
    HashMismatch { expected: String, found: String },
    /// A run's folder or a time-stamp folder could not be listed, or is a link or a file.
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

/// Returns every difference between a folder and its index.
pub(crate) fn problems(folder: &Path, index: &Index) -> Vec<Problem> {
    let mut problems = match stored_content_sha256(folder, index) {
        // The files agree with the index, so only the content hash shows that both were edited.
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

/// Returns the content hash of the files that the index lists, or else what is wrong with them.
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

/// Checks the folder's name against the index. Within a store, the name must be the run's hash. A
/// run that was copied out may have any name that does not look like another hash.
fn wrong_folder_name(folder: &Path, index: &Index) -> Option<Problem> {
    let folder = folder.canonicalize().ok()?;
    let name = layout::name_of(&folder);
    let must_match = layout::named_like_a_run(&folder)
        || folder.parent().is_some_and(layout::named_like_a_stamp);
    (must_match && name != index.hash())
        .then(|| Problem::HashMismatch { expected: name.into(), found: index.hash().into() })
}

/// Serializes a path lossily: serde refuses a path that is not Unicode, and a report should not
/// fail over that.
fn lossy_path<S: serde::Serializer>(path: &Path, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(&path.display())
}
