//! One Game Boy, for the host and for the GPU: no `std`, no `unsafe` and no allocation.
//!
//! **This crate is internal.** It is public only so that the kernel can be built from it, and its
//! API may change in any release. Programs use the `swarmboy` crate.
//!
//! A [`Machine`] is plain data, of the model [`Dmg`] or [`Cgb`]. Together with a [`Cartridge`] it
//! makes a [`Console`]. Give the machine a [`Plan`], and either executor carries it out: [`fast`]
//! or [`precise`], with the same results.
//!
//! ```
//! use swarmboy_machine::{Cartridge, Chip, Console, Dmg, Either, Limit, Machine, Plan, fast};
//!
//! let rom = swarmboy_roms::assemble("org $100\n ld b, 42\n halt")?;
//! let mut machine = Machine::<Dmg>::power_on();
//! machine.skip_boot(rom.bytes());
//! let ram = &mut [][..];
//! let cartridge = Cartridge { chip: Chip::None, rom: rom.bytes(), ram, boot_rom: &[] };
//! machine.begin(Plan::new(1, false));
//! let console = Console::new(&mut machine, cartridge);
//! fast::run(Either::Dmg(console, None), Limit::frames(1), &Default::default(), None, &[]);
//! assert_eq!(machine.core.status.cpu.regs.b, 42);
//! # Ok::<(), swarmboy_roms::Error>(())
//! ```

#![no_std]
#![forbid(unsafe_code)]

// The modules are in layers, and each uses only those in the layers above it here.

mod codec;
mod episode;
mod location;
mod span;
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

pub mod program;

mod course;
mod view;
mod watchpoints;

pub mod link;
pub mod precise;

pub mod fast;

pub mod kernel_args;

pub use cartridge::{Cartridge, Chip, ROM_BANK, ReadRam};
pub use codec::{InvalidState, Writer};
pub use console::{Console, Either};
pub use course::{Conditions, Course};
pub use cpu::{Cpu, Flags, Mode, Registers};
pub use devices::interrupts::Interrupts;
pub use devices::serial::SerialOutput;
pub use devices::sound::speaker::{SAMPLE_RATE, Speaker};
pub use devices::sound::voices::VOICE_BYTES;
pub use episode::{Episode, mix, noise};
pub use location::{Location, Place};
pub use machine::{Core, DMG_MODE_PALETTES, MAX_CHEATS, Machine, Status, offset_of_memory};
pub use memories::{Cgb, Dmg, Memories};
pub use run::{Limit, Plan, Progress};
pub use screen::colour_picture::ColourPicture;
pub use screen::observe::{View, luma};
pub use screen::picture::{GREYS, GreyPicture, HEIGHT, Picture, Rgb, Scrolling, WIDTH};
pub use screen::{ChangeLog, Model, Screen};
pub use span::Span;
pub use state::{PICTURE_TAG, Snapshot, StoredSection, Tag, load_state, stored_sections};
pub use tiles::TileGrid;
pub use time::Time;
pub use view::EnvView;
pub use watchpoints::{Assignment, Entry, Point, Trigger, Watchpoints};
