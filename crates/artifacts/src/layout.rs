//! The names of a store's files and folders, and how runs are found. `docs/artifacts.md` shows the
//! layout.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use jiff::Timestamp;

use crate::{Error, Result};

pub(crate) const ENTITY: &str = "entity.json";
pub(crate) const VALIDATION: &str = "validation.json";
pub(crate) const ENVIRONMENT: &str = "environment.json";
pub(crate) const INDEX: &str = "index.json";
/// The file in the root that writers lock. It is never removed, so all of them lock the same one.
pub(crate) const LOCK: &str = ".lock";
/// The folder in the root where the lock's holder assembles a run.
pub(crate) const STAGING: &str = ".staging";

/// How many digits of the content's SHA-256 name a run's folder.
pub(crate) const HASH_DIGITS: usize = 16;
pub(crate) const MAX_NAME_LENGTH: usize = 100;

/// Checks that a name means one plain file inside its folder, on Linux, macOS and Windows alike.
pub(crate) fn check_name(name: &str) -> Result<()> {
    let problem = if name.is_empty() {
        "is empty"
    } else if !name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"._-".contains(&byte)) {
        "has a character that is not portable"
    } else if name.len() > MAX_NAME_LENGTH {
        "is too long"
    } else if name.starts_with('.') || name.ends_with('.') {
        "starts or ends with a dot"
    } else if is_windows_device(name) {
        "means a device on Windows"
    } else if name.eq_ignore_ascii_case(INDEX) {
        "is kept for the index"
    } else {
        return Ok(());
    };
    Err(Error::Name { name: name.into(), problem })
}

fn is_windows_device(name: &str) -> bool {
    let stem = name.split_once('.').map_or(name, |(stem, _)| stem).to_ascii_lowercase();
    match stem.as_bytes() {
        [port @ .., b'0'..=b'9'] => matches!(port, b"com" | b"lpt"),
        other => matches!(other, b"con" | b"prn" | b"aux" | b"nul"),
    }
}

/// Returns the name of the time-stamp folder for `time`, as `YYYYMMDD_HHMMSS`.
pub(crate) fn stamp(time: Timestamp) -> String {
    time.strftime("%Y%m%d_%H%M%S").to_string()
}

pub(crate) fn is_hex(text: &str, digits: usize) -> bool {
    text.len() == digits && text.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'))
}

/// Returns a path's last component, or an empty string if there is none or it is not Unicode.
pub(crate) fn name_of(path: &Path) -> &str {
    path.file_name().and_then(|name| name.to_str()).unwrap_or_default()
}

pub(crate) fn named_like_a_run(path: &Path) -> bool {
    is_hex(name_of(path), HASH_DIGITS)
}

pub(crate) fn named_like_a_stamp(path: &Path) -> bool {
    let digits =
        |text: &str, count| text.len() == count && text.bytes().all(|b| b.is_ascii_digit());
    name_of(path).split_once('_').is_some_and(|(day, time)| digits(day, 8) && digits(time, 6))
}

/// Returns whether `path` is a folder itself, and not a link to one.
pub(crate) fn is_real_folder(path: &Path) -> bool {
    fs::symlink_metadata(path).is_ok_and(|metadata| metadata.is_dir())
}

/// Returns whether anything exists at `path`, even a broken link.
pub(crate) fn is_taken(path: &Path) -> bool {
    fs::symlink_metadata(path).is_ok()
}

/// Returns the paths in a folder, sorted by name.
pub(crate) fn children(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let mut paths =
        fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
    paths.sort();
    Ok(paths)
}

/// Returns everything in a store's root that is named like a time-stamp folder, oldest first.
pub(crate) fn stamp_folders(root: &Path) -> Result<Vec<PathBuf>> {
    let mut paths = children(root).map_err(|cause| Error::Read { path: root.into(), cause })?;
    paths.retain(|path| named_like_a_stamp(path));
    Ok(paths)
}

/// Returns the folders in a time-stamp folder, and anything else there that is named like a run.
pub(crate) fn run_folders(stamp: &Path) -> io::Result<Vec<PathBuf>> {
    let mut paths = children(stamp)?;
    paths.retain(|path| named_like_a_run(path) || is_real_folder(path));
    Ok(paths)
}

/// The level of a store's tree that a folder belongs to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Level {
    Root,
    Stamp,
    Run,
}

impl Level {
    /// Works out a folder's level from its contents as well as its name. A run may have been copied
    /// out under any name, and a root may be named after a date or hold an unrelated `index.json`.
    pub(crate) fn of(folder: &Path) -> Result<Self> {
        let unreadable = |cause| Error::Read { path: folder.into(), cause };
        let real = fs::canonicalize(folder).map_err(unreadable)?;
        let children = children(folder).map_err(unreadable)?;
        let holds = |name| children.iter().any(|child| name_of(child) == name);
        let run_files = [INDEX, ENTITY, VALIDATION].into_iter().filter(|name| holds(*name)).count();
        let is_run = |child: &PathBuf| {
            named_like_a_run(child) && (named_like_a_stamp(&real) || is_taken(&child.join(INDEX)))
        };

        Ok(if holds(LOCK) || children.iter().any(|child| named_like_a_stamp(child)) {
            Self::Root
        } else if run_files >= 2
            || (named_like_a_run(&real) && real.parent().is_some_and(named_like_a_stamp))
        {
            Self::Run
        } else if children.iter().any(is_run) {
            Self::Stamp
        } else {
            Self::Root
        })
    }
}
