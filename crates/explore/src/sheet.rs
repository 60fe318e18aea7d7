//! The contact sheet, which shows an archive's states with their numbers.

use std::path::{Path, PathBuf};

use font8x8::legacy::BASIC_LEGACY;
use swarmboy::files::{self, Kind};
use swarmboy::image::Image;

use crate::Result;

const MOST_SCREENS: usize = 100;
const GLYPH: usize = 8;
/// The rows of pixels above and below a screen's number.
const MARGIN: usize = 2;

/// Returns the path of the list that gives the state file of each number on a sheet.
pub fn list_path(sheet: &Path) -> PathBuf {
    sheet.with_extension("txt")
}

/// Writes a sheet of the states in `state_files`, all of them or an even spread, and the list of them
/// all. `screen` gives a state's picture by its index. Returns `path` unless there is no state.
pub fn write(
    path: PathBuf,
    state_files: &[PathBuf],
    mut screen: impl FnMut(usize) -> Result<Image>,
) -> Result<Option<PathBuf>> {
    let count = state_files.len().min(MOST_SCREENS);
    let shown = (0..count).map(|place| place * state_files.len() / count);
    let tiles = shown.map(|index| Ok(with_caption(&screen(index)?, &(index + 1).to_string())));
    let Some(sheet) = Image::mosaic(&tiles.collect::<Result<Vec<_>>>()?) else { return Ok(None) };
    let line = |(file, number): (&PathBuf, usize)| format!("{number}\t{}\n", file.display());
    let list = String::from_iter(state_files.iter().zip(1..).map(line));
    for (path, kind, bytes) in
        [(&path, Kind::Png, sheet.to_png()), (&list_path(&path), Kind::Other, list.into_bytes())]
    {
        // A run that has found nothing leaves the folder as it was.
        if std::fs::read(path).ok().as_ref() != Some(&bytes) {
            files::write(path, kind, &bytes)?;
        }
    }
    Ok(Some(path))
}

/// Returns a screen with a line of ASCII text above it, in white on black.
fn with_caption(screen: &Image, text: &str) -> Image {
    let width = screen.width();
    let mut strip = vec![0; width * (GLYPH + 2 * MARGIN)];
    for (character, left) in text.bytes().zip((MARGIN..width - GLYPH).step_by(GLYPH)) {
        for (y, bits) in BASIC_LEGACY[usize::from(character)].into_iter().enumerate() {
            for x in (0..GLYPH).filter(|x| bits >> x & 1 != 0) {
                strip[(MARGIN + y) * width + left + x] = u8::MAX;
            }
        }
    }
    let whole = match screen.has_color() {
        true => {
            let colours = strip.into_iter().flat_map(|grey| [grey; 3]);
            Image::from_rgb(width, colours.chain(screen.rgb().iter().copied()).collect())
        }
        false => Image::new(width, [&strip, screen.pixels()].concat()),
    };
    whole.expect("the strip is made of whole rows")
}
