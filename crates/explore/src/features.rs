//! The bytes by which states are compared, and the distance between them.

use rayon::prelude::*;
use swarmboy::{Addresses, Observation, Region, Swarm};

use crate::cells::Cells;
use crate::{Error, Policy, Result};

/// The form in which a search reads each env's screen, before shrinking it for comparison with
/// other screens by taking the mean of each square of `BLOCK` by `BLOCK` pixels. `nearest.cu` does
/// the same on the GPU.
pub const OBSERVATION: Observation = Observation::HalfMean;
const BLOCK: usize = 4;
const ROWS: usize = OBSERVATION.shape().0 / BLOCK;
const COLUMNS: usize = OBSERVATION.shape().1 / BLOCK;
/// The most bytes of RAM features: few enough that a sum of squares easily fits in 32 bits.
const MAX_RAM_BYTES: usize = 16_384;

#[derive(Clone)]
pub enum Features {
    /// The screen, shrunk to 18 rows of 20 greys.
    Screen,
    Ram(Vec<Region>),
    /// Some variables, of which any change makes a state new.
    Cells(Cells),
}

impl Features {
    pub fn new(policy: &Policy) -> Result<Self> {
        match Cells::new(&policy.cells, &policy.variables)? {
            Some(cells) => Ok(Self::Cells(cells)),
            None => Self::of_ram(&policy.novelty_ram),
        }
    }

    /// Returns the features that are these regions, or the screen if there are none.
    pub fn of_ram(regions: &[String]) -> Result<Self> {
        let refuse = |value, allowed| Error::OutOfRange { key: "novelty_ram", value, allowed };
        let parse = |text: &String| {
            let allowed = "regions such as C000:C100, in hexadecimal with the end excluded";
            text.parse().map_err(|_| refuse(format!("{text:?}"), allowed))
        };
        let ram = Self::Ram(regions.iter().map(parse).collect::<Result<_>>()?);
        match ram.len() {
            0 => Ok(Self::Screen),
            1..=MAX_RAM_BYTES => Ok(ram),
            len => Err(refuse(format!("{len} bytes"), "at most 16,384 bytes")),
        }
    }

    /// Returns the number of bytes, taken from the shrunken screen or from RAM, by which a search
    /// compares one state with others.
    pub fn len(&self) -> usize {
        match self {
            Self::Screen => ROWS * COLUMNS,
            Self::Ram(regions) => regions.iter().map(|region| region.size()).sum(),
            Self::Cells(cells) => cells.len(),
        }
    }

    /// Returns the name of the features by which a search compares states: `screen`, or the RAM
    /// regions as text.
    pub fn name(&self) -> String {
        match self {
            Self::Screen => "screen".into(),
            Self::Ram(regions) => Vec::from_iter(regions.iter().map(Region::to_string)).join(" "),
            Self::Cells(cells) => cells.name(),
        }
    }

    pub fn addresses(&self) -> Option<Addresses> {
        let Self::Ram(regions) = self else { return None };
        Some(regions.iter().copied().fold(Addresses::new(), Addresses::region))
    }

    /// Returns, in a row for each env, the bytes by which a search compares states: the shrunken
    /// screen, or the chosen regions of RAM. The rows are computed on the host.
    pub fn read(&self, swarm: &mut Swarm) -> Result<Vec<u8>> {
        if let Self::Cells(cells) = self {
            return cells.read(swarm);
        }
        Ok(match self.addresses() {
            Some(addresses) => swarm.gather(&addresses)?,
            None => swarm
                .observations()?
                .par_chunks(OBSERVATION.bytes())
                .flat_map_iter(shrink)
                .collect(),
        })
    }
}

fn shrink(observation: &[u8]) -> impl Iterator<Item = u8> {
    (0..ROWS * COLUMNS).map(|index| {
        let rows = observation.chunks(COLUMNS * BLOCK).skip(index / COLUMNS * BLOCK).take(BLOCK);
        let greys = rows.flat_map(|row| &row[index % COLUMNS * BLOCK..][..BLOCK]);
        (greys.map(|&grey| usize::from(grey)).sum::<usize>() / (BLOCK * BLOCK)) as u8
    })
}

/// Returns the sum of the squared differences of two rows of features. The sum is exact, so every
/// decision on whether a state is new rests on it.
pub fn squares(a: &[u8], b: &[u8]) -> u32 {
    let each = a.iter().zip(b).map(|(&a, &b)| u32::from(a.abs_diff(b)));
    each.fold(0, |sum, difference| sum.wrapping_add(difference.wrapping_mul(difference)))
}

/// Converts a sum of `len` squared differences to their root mean square, scaled to 0..1.
pub fn distance(squares: u32, len: usize) -> f64 {
    (f64::from(squares) / len as f64).sqrt() / 255.0
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn distance_is_the_scaled_root_mean_square() {
        assert_eq!(distance(squares(&[0; 360], &[255; 360]), 360), 1.0);
        assert_eq!(distance(squares(&[255, 7, 7, 7], &[0, 7, 7, 7]), 4), 0.5);
        assert_eq!(distance(squares(&[51], &[0]), 1), 0.2);
    }

    #[test]
    fn a_small_screen_has_the_mean_of_each_block() {
        let mut observation = vec![0; OBSERVATION.bytes()];
        (observation[4 * 80 + 8], observation[7 * 80 + 11]) = (255, 85);
        let mut expected = [0; 360];
        expected[20 + 2] = 21;
        assert_eq!(Vec::from_iter(shrink(&observation)), expected);
    }
}
