//! One Game Boy, for the host and for the GPU: no `std`, no `unsafe` and no allocation.
//!
//! **This crate is internal.** It is public only so that the kernel can be built from it, and its
//! API may change in any release. Programs use the `swarmboy` crate.
//!
//! A [`Machine`] is plain data. Together with a [`Cartridge`] it makes a [`Console`]. Give the
//! machine a [`Plan`], and either executor carries it out: [`fast`] or [`precise`], with the same
//! results.
//!
//! ```
//! use swarmboy_machine::{Cartridge, Chip, Console, Limit, Machine, Plan, fast};
//!
//! let rom = swarmboy_roms::assemble("org $100\n ld b, 42\n halt")?;
//! let mut machine = Machine::post_boot(rom.bytes()[0x14D]);
//! let ram = &mut [][..];
//! let cartridge = Cartridge { chip: Chip::None, rom: rom.bytes(), ram, boot_rom: &[] };
//! machine.begin(Plan::new(1, false));
//! let console = Console::new(&mut machine, cartridge);
//! fast::run(console, None, Limit::frames(1), &Default::default(), &[]);
//! assert_eq!(machine.core.status.cpu.regs.b, 42);
//! # Ok::<(), swarmboy_roms::Error>(())
//! ```

#![no_std]
#![forbid(unsafe_code)]

// The modules are in layers, and each uses only those in the layers above it here.

mod codec;
mod episode;
mod location;
mod time;

mod cartridge;
mod cpu;
mod devices;

mod lcd;

mod memories;
mod run;

mod screen;

mod machine;

mod console;
mod state;
mod tiles;

mod watchpoints;

pub mod precise;

pub mod fast;

pub mod kernel_args;

pub use cartridge::{Cartridge, Chip, ROM_BANK, ReadRam};
pub use codec::{InvalidState, Writer};
pub use console::Console;
pub use cpu::{Cpu, Flags, Mode, Registers};
pub use devices::interrupts::Interrupts;
pub use devices::serial::SerialOutput;
pub use episode::{Episode, mix};
pub use location::{Location, Place};
pub use machine::{Core, Machine, Status};
pub use run::{Limit, Plan};
pub use screen::observe::View;
pub use screen::picture::{GREYS, HEIGHT, Picture, WIDTH};
pub use screen::{ChangeLog, Screen};
pub use state::{PICTURE_TAG, Snapshot, StoredSection, Tag, load_state, stored_sections};
pub use tiles::TileGrid;
pub use time::Time;
pub use watchpoints::{Point, Watchpoints};
