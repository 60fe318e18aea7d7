//! One Game Boy, for the host and for the GPU: no `std`, no `unsafe` and no allocation.
//!
//! **This crate is internal.** It is public only so that the kernel can be built from it, and its
//! API may change in any release. Programs use the `swarmboy` crate.
//!
//! A [`Machine`] is plain data. Together with a [`Cartridge`] it makes a [`Console`], which either
//! executor runs through a [`Plan`]: [`fast`] or [`precise`], with the same results.
//!
//! ```
//! use swarmboy_machine::{Cartridge, Chip, Console, Machine, Plan, fast};
//!
//! let rom = swarmboy_roms::assemble("org $100\n ld b, 42\n halt")?;
//! let mut machine = Machine::post_boot(rom.bytes()[0x14D]);
//! let ram = &mut [][..];
//! let cartridge = Cartridge { chip: Chip::None, rom: rom.bytes(), ram, boot_rom: &[] };
//! let console = Console { machine: &mut machine, cartridge };
//! fast::run(console, 0, Plan::new(1, 0, false), &Default::default(), &[]);
//! assert_eq!(machine.status.cpu.regs.b, 42);
//! # Ok::<(), swarmboy_roms::Error>(())
//! ```

#![no_std]
#![forbid(unsafe_code)]

mod cartridge;
mod codec;
mod console;
mod cpu;
mod devices;
mod episode;
pub mod fast;
mod lcd;
mod location;
mod machine;
mod plan;
pub mod precise;
mod screen;
mod time;
mod watchpoints;

pub use cartridge::{Board, Cartridge, Chip, ROM_BANK, ReadRam};
pub use codec::{InvalidState, Writer};
pub use console::Console;
pub use cpu::{Cpu, Flags, Mode, Registers};
pub use devices::interrupts::Interrupts;
pub use devices::serial::SerialOutput;
pub use episode::{Episode, mix};
pub use location::{Location, Place};
pub use machine::{Machine, Status};
pub use plan::Plan;
pub use screen::observe::View;
pub use screen::picture::{GREYS, HEIGHT, Picture, WIDTH};
pub use screen::tiles::TileGrid;
pub use time::Time;
pub use watchpoints::{Point, Watchpoints};
