//! The devices behind the I/O registers, apart from the LCD.
//!
//! For the fast executor, none of them ticks. Each is a function of the time, worked out when it is read, and names the
//! next instant at which it must act by itself. Whoever calls one with an instant has first run all
//! events up to that instant. A device's `settle` brings its fields up to an instant.

pub(crate) mod cable;
pub(crate) mod colour;
pub(crate) mod divider;
pub(crate) mod dma;
pub(crate) mod interrupts;
pub(crate) mod joypad;
pub(crate) mod serial;
pub(crate) mod sound;
pub(crate) mod timer;
pub(crate) mod vram_dma;
