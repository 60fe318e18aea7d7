//! How an env's starts differ, as a function of its seed.

/// The random choices that one reset of an env takes from the env's seed.
#[derive(Clone, Copy, Debug)]
pub struct Episode(u64);

impl Episode {
    /// Returns the random choices that the next reset of an env makes, given the env's seed.
    #[inline(always)]
    pub fn of(seed: u64) -> Self {
        Self(mix(seed))
    }

    /// Returns which of `starts` start states the episode begins from.
    #[inline(always)]
    pub fn start(self, starts: u32) -> u32 {
        (((self.0 >> 32) * u64::from(starts)) >> 32) as u32
    }

    /// Returns what DIV reads at the start of the episode, if resets vary DIV.
    #[inline(always)]
    pub fn div(self) -> u8 {
        self.0 as u8
    }

    /// Returns the seed of the episode after this one.
    #[inline(always)]
    pub fn next_seed(self) -> u64 {
        self.0
    }
}

/// Returns the byte at an index of the endless random bytes that a seed gives.
#[inline(always)]
pub fn noise(seed: u64, index: usize) -> u8 {
    mix(mix(seed) ^ index as u64) as u8
}

/// Scrambles `value` with one step of SplitMix64.
#[inline(always)]
pub fn mix(value: u64) -> u64 {
    let value = value.wrapping_add(0x9E37_79B9_7F4A_7C15);
    let value = (value ^ value >> 30).wrapping_mul(0xBF58_476D_1CE4_E5B9);
    let value = (value ^ value >> 27).wrapping_mul(0x94D0_49BB_1331_11EB);
    value ^ value >> 31
}
