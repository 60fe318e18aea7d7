//! From the addresses in a kernel's arguments to pointers and borrows.

use core::slice;

use swarmboy_machine::kernel_args::{Array, CartridgeDescriptor, Envs, Selection, Watchlist};
use swarmboy_machine::{Cartridge, Console, Machine, Watchpoints};

/// Address zero of global memory, which is every kernel's first argument.
///
/// The compiler knows that a pointer is to global memory only if it derives from an argument of its
/// own. One that came out of a struct would take the slower, generic loads and stores.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Global(*mut u8);

impl Global {
    /// Returns a pointer to an element of an array.
    #[inline(always)]
    pub fn at<T>(self, array: Array<T>, index: usize) -> *mut T {
        self.0.wrapping_add(array.address as usize).cast::<T>().wrapping_add(index)
    }

    /// Borrows one env to run it or write to it.
    ///
    /// # Safety
    ///
    /// `envs` must have this env, and no other thread may use it.
    #[inline(always)]
    pub unsafe fn console<'a>(self, envs: Envs, env: usize) -> Console<'a> {
        let ram_bytes = envs.cartridge.ram_bytes as usize;
        // SAFETY: by this function's contract, the machine and its RAM exist and are this thread's.
        unsafe {
            let ram = slice::from_raw_parts_mut(self.at(envs.rams, env * ram_bytes), ram_bytes);
            Console::new(&mut *self.at(envs.machines, env), self.cartridge(envs.cartridge, ram))
        }
    }

    /// Borrows one env to read it.
    ///
    /// # Safety
    ///
    /// `envs` must have this env, and no thread may change it.
    #[inline(always)]
    pub unsafe fn env<'a>(self, envs: Envs, env: usize) -> (&'a Machine, Cartridge<'a, &'a [u8]>) {
        let ram_bytes = envs.cartridge.ram_bytes as usize;
        // SAFETY: by this function's contract, the machine and its RAM exist and do not change.
        unsafe {
            let ram = slice::from_raw_parts(self.at(envs.rams, env * ram_bytes), ram_bytes);
            (&*self.at(envs.machines, env), self.cartridge(envs.cartridge, ram))
        }
    }

    /// # Safety
    ///
    /// The descriptor's array must hold both of its ROMs.
    #[inline(always)]
    unsafe fn cartridge<'a, Ram>(
        self,
        descriptor: CartridgeDescriptor,
        ram: Ram,
    ) -> Cartridge<'a, Ram> {
        let CartridgeDescriptor { roms, chip, rom_bytes, boot_rom_bytes, .. } = descriptor;
        // SAFETY: by this function's contract both ROMs are there, and nothing ever writes to them.
        let (rom, boot_rom) = unsafe {
            (
                slice::from_raw_parts(self.at(roms, 0), rom_bytes as usize),
                slice::from_raw_parts(self.at(roms, rom_bytes as usize), boot_rom_bytes as usize),
            )
        };
        Cartridge { chip, rom, ram, boot_rom }
    }

    /// Returns the number of a row, unless the selection leaves the row out.
    ///
    /// # Safety
    ///
    /// Each array that the selection has must have an element for the row.
    #[inline(always)]
    pub unsafe fn selected(self, selection: Selection, row: usize) -> Option<u32> {
        let Selection { mask, numbers, constant, bounds: [least, greatest], .. } = selection;
        // SAFETY: an array is read only if there is one, and by this function's contract it has the row.
        let (is_in, number) = unsafe {
            (
                mask.is_none() || *self.at(mask, row) != 0,
                if numbers.is_none() {
                    constant
                } else {
                    (*self.at(numbers, row)).try_into().ok()?
                },
            )
        };
        (is_in && (least..=greatest).contains(&number)).then_some(number)
    }

    /// Borrows the watchpoints, with one env's results.
    ///
    /// # Safety
    ///
    /// The results must have a row for this env, and no other thread may use that row.
    #[inline(always)]
    pub unsafe fn watchpoints<'a>(self, list: Watchlist, env: usize) -> Watchpoints<'a> {
        let (points, captures) = (list.point_count as usize, list.capture_count as usize);
        // SAFETY: the two counts are the lengths of the lists and of a row of results, this thread
        // has its rows to itself, and a `Cell` has the layout of its contents.
        unsafe {
            Watchpoints {
                points: slice::from_raw_parts(self.at(list.points, 0), points),
                reach_into_ram: list.reach_into_ram != 0,
                captured: slice::from_raw_parts(self.at(list.captured, 0), captures),
                hits: slice::from_raw_parts(self.at(list.hits, env * points).cast(), points),
                captures: slice::from_raw_parts(
                    self.at(list.captures, env * captures).cast(),
                    captures,
                ),
            }
        }
    }
}
