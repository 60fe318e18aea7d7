//! The files that a command reads and writes itself.

use std::fs;
use std::path::{Path, PathBuf};

use swarmboy::files::{self, Kind};

use crate::failure::{Failure, Result};

/// The path that a command-line flag gives, or `None` if the flag is absent, paired with the kind
/// of file that it names.
pub type Named<'a> = (Option<&'a Path>, Kind);

/// Reads a text file that the user wrote.
pub fn read_text(path: &Path) -> Result<String> {
    let help = "check the path, and that the file is UTF-8";
    fs::read_to_string(path)
        .map_err(|cause| Failure::usage(format!("cannot read {}: {cause}", path.display()), help))
}

/// Checks, before a command does any work, that each of its output files can be written and does
/// not clash with an input or another output. A fault counts as bad usage.
pub fn check<'a>(outputs: &[Named<'a>], inputs: &[Named<'a>]) -> Result {
    let given = |all: &[Named<'a>]| {
        Vec::from_iter(all.iter().filter_map(|&(path, kind)| Some((path?, kind))))
    };
    files::check(&given(outputs), &given(inputs)).map_err(Failure::from_usage)
}

/// Creates a folder, checks that a file of this name can be written in it, and returns its path.
pub fn prepare(folder: &Path, name: &str) -> Result<PathBuf> {
    files::create_folder(folder).map_err(Failure::from_usage)?;
    let path = folder.join(name);
    check(&[(Some(&path), Kind::Other)], &[]).map(|()| path)
}

pub fn write_text(path: &Path, text: &str) -> Result {
    Ok(files::write(path, Kind::Other, text.as_bytes())?)
}
