//! The forms of observation.

use std::str::FromStr;

use swarmboy_machine::View;

use crate::engine::Env;
use crate::{Error, Result};

/// What a step leaves for each env: rows from top to bottom. The greys are 255, 153, 85 and 0.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Observation {
    /// 144 rows of 160: the whole screen.
    Full,
    /// 72 rows of 80: the mean of each 2x2 block, rounded down.
    #[default]
    HalfMean,
    /// 72 rows of 80: every second pixel of every second row.
    Half,
    /// 72 rows of 20: the pixels of [`Self::Half`] at two bits each, the first in the top bits. 0 is
    /// black.
    HalfPacked,
    /// Tile numbers from 0 to 383, of two bytes each, little-endian.
    Tiles(TileGrid),
    /// None, for those who only read RAM. Steps then draw nothing, unless a [`Step`](crate::Step)
    /// says so.
    None,
}

/// How an observation is made.
#[derive(Clone, Copy)]
pub(crate) enum Source {
    Picture(View),
    Tiles(swarmboy_machine::TileGrid),
    None,
}

impl Observation {
    /// Its rows, and the elements in a row.
    pub const fn shape(self) -> (usize, usize) {
        match self.source() {
            Source::Picture(view) => view.shape(),
            Source::Tiles(grid) => (grid.height as usize, grid.width as usize),
            Source::None => (0, 0),
        }
    }

    /// The bytes of one element.
    pub const fn element_bytes(self) -> usize {
        if matches!(self, Self::Tiles(_)) { 2 } else { 1 }
    }

    /// The bytes of one env's observation.
    pub const fn bytes(self) -> usize {
        self.shape().0 * self.shape().1 * self.element_bytes()
    }

    pub(crate) const fn source(self) -> Source {
        match self {
            Self::Full => Source::Picture(View::Full),
            Self::HalfMean => Source::Picture(View::Mean),
            Self::Half => Source::Picture(View::Sampled),
            Self::HalfPacked => Source::Picture(View::Packed),
            Self::Tiles(grid) => Source::Tiles(grid.0),
            Self::None => Source::None,
        }
    }

    pub(crate) fn write(self, env: &Env, observation: &mut [u8]) {
        match self.source() {
            Source::Picture(view) => view.observe(&env.picture, observation),
            Source::Tiles(grid) => {
                let cells = observation.as_chunks_mut().0.iter_mut().enumerate();
                cells.for_each(|(index, cell)| {
                    *cell = grid.cell(&env.machine, &env.picture, index).to_le_bytes()
                });
            }
            Source::None => {}
        }
    }
}

/// `full`, `half_mean`, `half`, `half_packed`, `tiles` with the default grid, or `none`.
impl FromStr for Observation {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        Ok(match name {
            "full" => Self::Full,
            "half_mean" => Self::HalfMean,
            "half" => Self::Half,
            "half_packed" => Self::HalfPacked,
            "tiles" => Self::Tiles(TileGrid::default()),
            "none" => Self::None,
            _ => {
                let known = "full, half_mean, half, half_packed, tiles, none";
                return Err(Error::UnknownName { what: "observation", name: name.into(), known });
            }
        })
    }
}

/// A section of the background's tile map with the sprites on it, as PyBoy's `game_area` gives it.
///
/// The default is the screen: 20 columns and 18 rows that follow the scrolling.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[must_use]
pub struct TileGrid(swarmboy_machine::TileGrid);

impl TileGrid {
    /// The section from column `x` and row `y`, which must lie within the map's 32 by 32.
    pub fn new(x: u8, y: u8, width: u8, height: u8) -> Result<Self> {
        let fits = |start: u8, len: u8| len > 0 && start.saturating_add(len) <= 32;
        match fits(x, width) && fits(y, height) {
            true => {
                Ok(Self(swarmboy_machine::TileGrid { x, y, width, height, ..Self::default().0 }))
            }
            false => Err(Error::TileGrid { x, y, width, height }),
        }
    }

    /// Whether each row moves with SCX and SCY as they were for its first line. It does by default.
    pub const fn follow_scroll(mut self, follows: bool) -> Self {
        self.0.follows_scroll = follows;
        self
    }

    /// Whether a sprite takes the place of the tile under its top left corner. It does by default.
    pub const fn sprites(mut self, has_sprites: bool) -> Self {
        self.0.has_sprites = has_sprites;
        self
    }

    /// Whether the window's map is taken while WY is 0, as PyBoy does for Pokemon Red and Blue.
    pub const fn prefer_window(mut self, prefers: bool) -> Self {
        self.0.prefers_window = prefers;
        self
    }
}

impl Default for TileGrid {
    fn default() -> Self {
        let (follows_scroll, has_sprites, prefers_window) = (true, true, false);
        Self(swarmboy_machine::TileGrid {
            x: 0,
            y: 0,
            width: 20,
            height: 18,
            follows_scroll,
            has_sprites,
            prefers_window,
            padding: 0,
        })
    }
}
