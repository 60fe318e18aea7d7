//! The files that must not be written, even where the system would allow it.

use std::path::Path;

use swarmboy_artifacts::StoredRun;

use super::Kind;
use crate::{Cartridge, Error, Result, checkpoint, recording, state};

const ROM_EXTENSIONS: [&str; 4] = ["gb", "gbc", "sgb", "zip"];
const VIDEO_EXTENSIONS: [&str; 4] = ["mkv", "mov", "mp4", "webm"];
/// Extensions that promise a format. A picture or a sound may have only its own format's extension, or one
/// that is not listed.
const FORMAT_EXTENSIONS: [&str; 29] = [
    "png", "gif", "apng", "avif", "bmp", "ico", "jpeg", "jpg", "pdf", "svg", "tif", "tiff", "webp",
    "avi", "m4v", "mkv", "mov", "mp4", "webm", "ram", "rec", "sav", "state", "aac", "flac", "m4a",
    "mp3", "ogg", "wav",
];

/// Fails if a file of this kind must not be written to `path`, whose links lead to `resolved`.
pub fn check(path: &Path, resolved: &Path, kind: Kind) -> Result<()> {
    let is_saved_run = is_state_or_recording(resolved);
    let is_named_like_a_rom = ROM_EXTENSIONS.contains(&&*extension(resolved));
    if resolved.is_file()
        && !is_saved_run
        && (is_named_like_a_rom || Cartridge::is_in_file(resolved))
    {
        return Err(refusal(path, "that would replace a ROM", "give the file another name"));
    }
    check_outside_runs(path, resolved)?;
    let given = extension(path);
    let (what, own) = match kind {
        Kind::Png => ("picture", "png"),
        Kind::Gif => ("picture", "gif"),
        Kind::Wav => ("sound", "wav"),
        Kind::Video if VIDEO_EXTENSIONS.contains(&&*given) => ("video", &*given),
        Kind::Video => {
            let remedy = "give it a name that ends in .mp4, .mkv, .mov or .webm";
            return Err(refusal(
                path,
                "its name does not say which format of video to write",
                remedy,
            ));
        }
        _ => return Ok(()),
    };
    if is_saved_run {
        let problem = format!("a {what} would replace a state or a recording, or a checkpoint");
        return Err(refusal(path, problem, format!("give the {what} another name")));
    }
    if given != own && FORMAT_EXTENSIONS.contains(&&*given) {
        let problem =
            format!("it would hold a {}, and its name ends in .{given}", own.to_uppercase());
        return Err(refusal(path, problem, format!("give it a name that ends in .{own}")));
    }
    Ok(())
}

pub fn check_outside_runs(path: &Path, resolved: &Path) -> Result<()> {
    match StoredRun::holding(resolved) {
        Some(_) => Err(refusal(
            path,
            "that would change a stored run",
            "give a path outside the run's folder",
        )),
        None => Ok(()),
    }
}

pub fn refusal(path: &Path, problem: impl Into<String>, remedy: impl Into<String>) -> Error {
    Error::OutputRefused { path: path.into(), problem: problem.into(), remedy: remedy.into() }
}

fn is_state_or_recording(path: &Path) -> bool {
    let magics = [state::MAGIC, recording::MAGIC, checkpoint::MAGIC];
    path.is_file()
        && super::read(path, state::MAGIC.len())
            .is_ok_and(|start| magics.iter().any(|magic| start.starts_with(*magic)))
}

fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_ascii_lowercase()
}
