//! How an env's starts differ, as a function of its seed.

/// What one reset takes from a seed.
#[derive(Clone, Copy, Debug)]
pub struct Episode(u64);

impl Episode {
    /// The next episode of an env with this seed.
    #[inline(always)]
    pub fn of(seed: u64) -> Self {
        Self(mix(seed))
    }

    /// Which of so many start states it takes.
    #[inline(always)]
    pub fn start(self, starts: u32) -> u32 {
        (((self.0 >> 32) * u64::from(starts)) >> 32) as u32
    }

    /// What DIV reads at its start, if that varies.
    #[inline(always)]
    pub fn div(self) -> u8 {
        self.0 as u8
    }

    /// The seed of the episode after it.
    #[inline(always)]
    pub fn next_seed(self) -> u64 {
        self.0
    }
}

/// A step of SplitMix64.
#[inline(always)]
pub fn mix(value: u64) -> u64 {
    let value = value.wrapping_add(0x9E37_79B9_7F4A_7C15);
    let value = (value ^ value >> 30).wrapping_mul(0xBF58_476D_1CE4_E5B9);
    let value = (value ^ value >> 27).wrapping_mul(0x94D0_49BB_1331_11EB);
    value ^ value >> 31
}
