//! The structs that kernels take, which are twins of those in `kernels/src`, and the shapes of
//! their launches.

use std::ops::RangeInclusive;

use bytemuck::NoUninit;
use swarmboy_driver::LaunchConfig;
use swarmboy_machine::Board;

const BLOCK: u32 = 128;

/// A launch of at least `count` threads.
pub fn thread_for_each(count: usize) -> LaunchConfig {
    LaunchConfig::new((count as u32).div_ceil(BLOCK), BLOCK)
}

/// A launch of `count` blocks.
pub fn block_for_each(count: usize) -> LaunchConfig {
    LaunchConfig::new(count as u32, BLOCK)
}

#[derive(Clone, Copy, NoUninit)]
#[repr(C)]
pub struct Envs {
    pub machines: u64,
    pub rams: u64,
    pub roms: u64,
    pub board: Board,
}

/// Which rows a kernel acts on. Its arrays must stay allocated until that has run.
#[derive(Clone, Copy, NoUninit)]
#[repr(C)]
pub struct Selection {
    mask: u64,
    numbers: u64,
    constant: i32,
    least: i32,
    greatest: i32,
    _padding: i32,
}

impl Selection {
    pub const ALL: Self =
        Self { mask: 0, numbers: 0, constant: 0, least: 0, greatest: i32::MAX, _padding: 0 };

    pub fn all(number: u32) -> Self {
        Self { constant: number.try_into().unwrap_or(i32::MAX), ..Self::ALL }
    }

    pub fn masked(mask: u64, number: u32) -> Self {
        Self { mask, ..Self::all(number) }
    }

    pub fn each(numbers: u64) -> Self {
        Self { numbers, ..Self::ALL }
    }

    /// Leaves out the rows with any other number.
    pub fn within(self, numbers: RangeInclusive<i32>) -> Self {
        Self { least: *numbers.start(), greatest: *numbers.end(), ..self }
    }

    /// Leaves out the rows whose number is no index of so many things.
    pub fn indexing(self, len: usize) -> Self {
        self.within(0..=i32::try_from(len).unwrap_or(i32::MAX) - 1)
    }
}

#[derive(Clone, Copy, NoUninit)]
#[repr(C)]
pub struct Watchlist {
    pub points: u64,
    pub captured: u64,
    pub hits: u64,
    pub captures: u64,
    pub point_count: u32,
    pub capture_count: u32,
    pub reach_into_ram: u64,
}

#[derive(Clone, Copy, NoUninit)]
#[repr(C)]
pub struct Places {
    /// Zero for the addresses from `first`.
    pub list: u64,
    pub first: u32,
    pub len: u32,
}

/// Rows that lie `stride` pieces of [`PIECE`] bytes apart.
#[derive(Clone, Copy, NoUninit)]
#[repr(C)]
pub struct Rows {
    pub first: u64,
    pub stride: u64,
}

pub const PIECE: usize = 16;
