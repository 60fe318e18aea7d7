//! The arguments that several kernels take.

use core::cell::Cell;
use core::slice;

use swarmboy_machine::{Board, Cartridge, Console, Location, Machine, Point, Watchpoints};

/// The envs, with what they share.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Envs {
    pub machines: *mut Machine,
    /// `board.ram_bytes` for each env.
    pub rams: *mut u8,
    /// The ROM, then the boot ROM.
    pub roms: *const u8,
    pub board: Board,
}

impl Envs {
    /// # Safety
    ///
    /// The env must exist, and nobody else may use it.
    #[inline(always)]
    pub unsafe fn console<'a>(self, env: u32) -> Console<'a> {
        // SAFETY: the caller vouches for it.
        unsafe {
            let ram = slice::from_raw_parts_mut(self.ram(env), self.board.ram_bytes as usize);
            Console {
                machine: &mut *self.machines.add(env as usize),
                cartridge: self.cartridge(ram),
            }
        }
    }

    /// # Safety
    ///
    /// The env must exist, and nobody may change it.
    #[inline(always)]
    pub unsafe fn look_at<'a>(self, env: u32) -> (&'a Machine, Cartridge<'a, &'a [u8]>) {
        // SAFETY: the caller vouches for it.
        unsafe {
            let ram = slice::from_raw_parts(self.ram(env), self.board.ram_bytes as usize);
            (&*self.machines.add(env as usize), self.cartridge(ram))
        }
    }

    #[inline(always)]
    fn ram(self, env: u32) -> *mut u8 {
        self.rams.wrapping_add(env as usize * self.board.ram_bytes as usize)
    }

    #[inline(always)]
    fn cartridge<'a, Ram>(self, ram: Ram) -> Cartridge<'a, Ram> {
        let Board { chip, rom_bytes, boot_rom_bytes, .. } = self.board;
        // SAFETY: the host has put both ROMs there.
        let (rom, boot_rom) = unsafe {
            (
                slice::from_raw_parts(self.roms, rom_bytes as usize),
                slice::from_raw_parts(self.roms.add(rom_bytes as usize), boot_rom_bytes as usize),
            )
        };
        Cartridge { chip, rom, ram, boot_rom }
    }
}

/// Which rows a kernel acts on, each with a number.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Selection {
    /// A byte for each row, which leaves it out if it is zero. Or null.
    mask: *const u8,
    /// The number of each row, or null if all have `constant`.
    pub numbers: *const i32,
    constant: i32,
    /// A row whose number lies outside these two is left out.
    least: i32,
    greatest: i32,
    _padding: i32,
}

impl Selection {
    /// # Safety
    ///
    /// Each array must have an element for the row.
    #[inline(always)]
    pub unsafe fn get(self, row: u32) -> Option<u32> {
        // SAFETY: the caller vouches for it.
        let (is_in, number) = unsafe {
            (
                self.mask.is_null() || *self.mask.add(row as usize) != 0,
                if self.numbers.is_null() {
                    self.constant
                } else {
                    *self.numbers.add(row as usize)
                },
            )
        };
        (is_in && (self.least..=self.greatest).contains(&number)).then_some(number as u32)
    }
}

/// The watchpoints, and their results for every env. No pointer is null.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Watchlist {
    points: *const Point,
    captured: *const Location,
    hits: *const Cell<u32>,
    captures: *const Cell<u8>,
    point_count: u32,
    capture_count: u32,
    reach_into_ram: u64,
}

impl Watchlist {
    /// # Safety
    ///
    /// The env must exist, and nobody else may use its results.
    #[inline(always)]
    pub unsafe fn of<'a>(self, env: u32) -> Watchpoints<'a> {
        let (env, points, captures) =
            (env as usize, self.point_count as usize, self.capture_count as usize);
        // SAFETY: the host has sized the arrays by the counts.
        unsafe {
            Watchpoints {
                points: slice::from_raw_parts(self.points, points),
                reach_into_ram: self.reach_into_ram != 0,
                captured: slice::from_raw_parts(self.captured, captures),
                hits: slice::from_raw_parts(self.hits.add(env * points), points),
                captures: slice::from_raw_parts(self.captures.add(env * captures), captures),
            }
        }
    }
}
