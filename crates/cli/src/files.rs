//! The files that a command reads and writes itself.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use swarmboy_artifacts::StoredRun;

use crate::failure::{Failure, Result};

/// Reads a text file that the user wrote.
pub fn read_text(path: &Path) -> Result<String> {
    let help = "check the path, and that the file is UTF-8";
    fs::read_to_string(path)
        .map_err(|cause| Failure::usage(format!("cannot read {}: {cause}", path.display()), help))
}

/// Refuses, before any work is done, output files that cannot be written or would destroy
/// a ROM, a stored run, or something else of the same command.
pub fn check_outputs(outputs: &[&Option<PathBuf>], inputs: &[&Path]) -> Result {
    let mut taken: Vec<_> = inputs.iter().flat_map(fs::canonicalize).collect();
    for path in outputs.iter().copied().flatten() {
        let refuse = |problem, help| {
            Failure::usage(format!("cannot write {}: {problem}", path.display()), help)
        };
        let folder =
            path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(".".as_ref());
        let is_folder = path.is_dir() || path.to_string_lossy().ends_with(std::path::is_separator);
        let name = path.file_name().filter(|_| !is_folder);
        let name = name.ok_or_else(|| refuse("it is a folder", "give the name of a file"))?;
        let folder = fs::canonicalize(folder).ok().filter(|folder| folder.is_dir());
        let folder =
            folder.ok_or_else(|| refuse("its folder does not exist", "create the folder first"))?;
        let full = fs::canonicalize(path).unwrap_or_else(|_| folder.join(name));
        if taken.contains(&full) {
            return Err(refuse("it is an input, or another output", "give each file its own name"));
        }
        if full.exists() && is_named_like_a_rom(&full) {
            return Err(refuse("that would replace a ROM", "give the file another name"));
        }
        check_outside_runs(path)?;
        taken.push(full);
    }
    Ok(())
}

fn is_named_like_a_rom(path: &Path) -> bool {
    let extension = path.extension().unwrap_or_default();
    ["gb", "gbc", "zip"].iter().any(|rom| extension.eq_ignore_ascii_case(rom))
}

fn check_outside_runs(path: &Path) -> Result {
    if StoredRun::holding(path).is_some() {
        let problem = format!("cannot write {}: that would change a stored run", path.display());
        return Err(Failure::usage(problem, "give a path outside the run's folder"));
    }
    Ok(())
}

pub fn create_folder(folder: &Path) -> Result {
    check_outside_runs(folder)?;
    let help = "give a folder that can be written";
    fs::create_dir_all(folder).map_err(|cause| {
        Failure::usage(format!("cannot create {}: {cause}", folder.display()), help)
    })
}

/// Writes a file whole or not at all, and returns its path.
pub fn write_file(folder: &Path, name: &str, text: &str) -> Result<PathBuf> {
    create_folder(folder)?;
    let path = folder.join(name);
    let written = tempfile::Builder::new()
        .make_in(folder, |path| fs::File::create_new(path))
        .and_then(|mut file| {
            file.write_all(text.as_bytes())?;
            file.as_file().sync_all()?;
            Ok(file.persist(&path)?)
        });
    let help = Some("check that the folder can be written and has room".into());
    written.map_err(|cause| {
        Failure::new(format!("cannot write {}: {cause}", path.display()), help, false)
    })?;
    Ok(path)
}
