//! The fast executor's way to memory: ROM and plain RAM directly, the rest through the bus.

use super::datapath::Port;
use super::idle::Watch;
use crate::cartridge::ROM_BANK;
use crate::console::Console;
use crate::machine::WRAM_BYTES;
use crate::time::Time;

const WRAM: u32 = 0xC000;
const HRAM: u32 = 0xFF80;
/// The last byte of each RAM is left out, so that the byte after a plain one is RAM too.
const PLAIN_WRAM: u32 = WRAM_BYTES as u32 - 1;
const PLAIN_HRAM: u32 = 0x7F - 1;

/// A console, with what the instruction loop needs of its state copied out.
pub(super) struct Memory<'a> {
    pub console: Console<'a>,
    pub watch: Watch,
    /// Instructions may start before this without a look at the devices.
    pub deadline: Time,
    /// What to add to an address in each ROM window to get its offset.
    low_window: u32,
    high_window: u32,
    /// How much of ROM and work RAM is direct: none while DMA or the boot ROM is in the way.
    direct_rom: u32,
    direct_wram: u32,
}

impl<'a> Memory<'a> {
    /// Nothing is direct until [`Self::refresh`], which is due at once.
    #[inline(always)]
    pub fn new(console: Console<'a>, now: Time) -> Self {
        let watch = Watch::new();
        Self {
            console,
            watch,
            deadline: now,
            low_window: 0,
            high_window: 0,
            direct_rom: 0,
            direct_wram: 0,
        }
    }

    /// Renews the copies after anything but a plain access.
    #[inline(always)]
    pub fn refresh(&mut self, now: Time) {
        let machine = &*self.console.machine;
        let [low, high] = machine.mapper.windows;
        (self.low_window, self.high_window) = (low, high.wrapping_sub(ROM_BANK as u32));
        self.direct_rom = if machine.dma.active | machine.boot_rom_mapped { 0 } else { 0x8000 };
        self.direct_wram = if machine.dma.active { 0 } else { PLAIN_WRAM };
        let interrupted = machine.status.cpu.ime & !machine.interrupts.pending().is_empty();
        let next = machine.next_event.min(machine.next_pause());
        self.deadline = if interrupted | machine.pen.log_is_full() { now } else { next };
        self.watch.spoil();
    }

    #[inline(always)]
    pub fn is_direct_rom(&self, address: u32) -> bool {
        address < self.direct_rom
    }

    #[inline(always)]
    pub fn rom_offset(&self, address: u32) -> u32 {
        address.wrapping_add(if address < ROM_BANK as u32 {
            self.low_window
        } else {
            self.high_window
        })
    }

    /// The three bytes from `pc`, if they are plain RAM.
    #[inline(always)]
    pub fn code_in_ram(&self, pc: u32) -> Option<[u8; 3]> {
        let (ram, index) = (&self.console.machine.ram, ram_index(pc));
        (self.is_plain(pc) & self.is_plain(pc + 1))
            .then(|| [ram[index], ram[index + 1], ram[index + 2]])
    }

    #[inline(always)]
    pub fn store_plain(&mut self, address: u32, value: u32, wide: bool) {
        let (ram, index) = (&mut self.console.machine.ram, ram_index(address));
        ram[index] = value as u8;
        if wide {
            ram[index + 1] = (value >> 8) as u8;
        }
        self.watch.spoil();
    }
}

/// Where a plain address lies in the machine's RAM. The limit never binds, but shows the compiler
/// that two more bytes follow.
#[inline(always)]
fn ram_index(address: u32) -> usize {
    (address & if address < HRAM { 0x1FFF } else { 0x207F }).min(0x207D) as usize
}

impl Port for Memory<'_> {
    #[inline(always)]
    fn is_plain(&self, address: u32) -> bool {
        (address.wrapping_sub(WRAM) < self.direct_wram) | (address.wrapping_sub(HRAM) < PLAIN_HRAM)
    }

    #[inline(always)]
    fn load(&mut self, address: u32, wide: bool, at: Time) -> u32 {
        let (plain, in_rom) = (self.is_plain(address), self.is_direct_rom(address));
        if !(plain | in_rom) {
            self.watch.note_read(address);
            return read(self.console.reborrow(), address as u16, at).into();
        }
        // One load serves both memories, so that lanes of both kinds wait for it together.
        let (ram, index) = (&self.console.machine.ram, ram_index(address));
        let rom = self.console.cartridge.rom.get(self.rom_offset(address) as usize);
        let low = rom.filter(|_| in_rom).unwrap_or(&ram[index]);
        let high = if wide { ram[index + 1] } else { 0 };
        u32::from(*low) | u32::from(high) << 8
    }

    #[inline(always)]
    fn store(&mut self, address: u32, value: u32, wide: bool, at: Time) {
        if self.is_plain(address) {
            self.store_plain(address, value, wide);
        } else {
            write(self.console.reborrow(), address as u16, value as u8, at);
            self.refresh(at);
        }
    }
}

// A GPU has one copy of the datapath, and wants these in it. A CPU has one for each opcode.

#[cfg_attr(target_arch = "nvptx64", inline(always))]
#[cfg_attr(not(target_arch = "nvptx64"), inline(never))]
fn read(mut console: Console, address: u16, at: Time) -> u8 {
    console.read(address, at)
}

#[cfg_attr(target_arch = "nvptx64", inline(always))]
#[cfg_attr(not(target_arch = "nvptx64"), inline(never))]
fn write(mut console: Console, address: u16, value: u8, at: Time) {
    console.write(address, value, at);
}
