//! Games, each with the script that gets into it.

use std::path::Path;

use swarmboy::{Cartridge, Script};
use swarmboy_roms::list::{self, Row};

use crate::{Result, listed};

const COLUMNS: [&str; 5] = ["name", "path", "sha256", "script", "start_frames"];

/// A ROM, and the way from power-on to its play.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Game {
    /// What to call it.
    pub name: String,
    /// The ROM.
    pub cartridge: Cartridge,
    /// The buttons that get past its menus.
    pub script: Script,
    /// The frames to play of them.
    pub start_frames: u32,
}

impl Game {
    /// A game that is entered by the first `start_frames` frames of `script`.
    pub fn new(
        name: impl Into<String>,
        cartridge: Cartridge,
        script: Script,
        start_frames: u32,
    ) -> Self {
        Self { name: name.into(), cartridge, script, start_frames }
    }

    /// The games of a tab-separated list with the columns `name` and `path`, and perhaps `sha256`,
    /// `script` and `start_frames`. Each ROM is at its path under `folder`.
    pub fn from_list(list: &str, folder: impl AsRef<Path>) -> Result<Vec<Self>> {
        let game = |row: &Row| {
            let script = row.optional("script").unwrap_or("").parse::<Script>();
            let script =
                script.map_err(|error| row.error(format!("has a wrong script: {error}")))?;
            let start_frames = row.number("start_frames")?.unwrap_or(script.frames());
            let (name, (path, _)) = (row.get("name")?, listed::rom(row, folder.as_ref())?);
            Ok(Self::new(name, Cartridge::open(path)?, script, start_frames))
        };
        list::rows(list, &COLUMNS)?.iter().map(game).collect()
    }
}
