//! Games, each with the script that gets into it.

use std::path::Path;

use swarmboy::{Cartridge, Script};

use crate::{Result, table};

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
        let game = |row: &table::Row| {
            let script: Script = row.optional("script").unwrap_or("").parse()?;
            let start_frames = match row.optional("start_frames") {
                Some(text) => text
                    .parse()
                    .map_err(|_| row.error(format!("has {text:?} as its start_frames")))?,
                None => script.frames(),
            };
            Ok(Self::new(row.get("name")?, row.cartridge(folder.as_ref())?, script, start_frames))
        };
        table::rows(list)?.iter().map(game).collect()
    }
}
