//! The programs that ship with Swarmboy.

use crate::{Expectation, Rom, assemble};

/// Declares [`Builtin`] from rows of `Variant = "name" from ["file", ...];`.
/// A program's files lie under `asm/` and are assembled as one source.
macro_rules! builtins {
    ($($(#[$doc:meta])* $variant:ident = $name:literal from [$($file:literal),+];)+) => {
        /// A Game Boy program that ships with Swarmboy: a game, a benchmark or a hardware test.
        ///
        /// ```
        /// use swarmboy_roms::Builtin;
        ///
        /// let builtin = Builtin::from_name("alu_loop").unwrap();
        /// assert_eq!(builtin.name(), "ALU_LOOP");
        /// assert_eq!(builtin.rom().bytes().len(), 32 * 1024);
        /// ```
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum Builtin {
            $($(#[$doc])* $variant,)+
        }

        impl Builtin {
            /// Every built-in program.
            pub const ALL: &[Builtin] = &[$(Self::$variant),+];

            /// Returns the program's name as the command line takes it, such as `demo` or
            /// `ALU_LOOP`.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)+
                }
            }

            fn source(self) -> &'static str {
                match self {
                    $(Self::$variant => concat!($(include_str!(concat!("../asm/", $file))),+),)+
                }
            }
        }
    };
}

builtins! {
    /// `demo`: a small game with a score, which the [`demo`](crate::demo) module describes.
    Demo = "demo" from [
        "demo/memory.asm",
        "demo/main.asm",
        "demo/game.asm",
        "demo/things.asm",
        "demo/draw.asm",
        "demo/art/figures.asm",
        "demo/art/scenery.asm",
        "demo/art/status.asm"
    ];
    /// `ALU_LOOP`: does arithmetic on registers for ever, with no interrupt or LCD register in use.
    AluLoop = "ALU_LOOP" from ["alu_loop.asm"];
    /// `MEM_RWB`: writes `C000`-`C0FF` and reads it back for ever, with different values on every
    /// pass and no interrupt or LCD register in use.
    MemRwb = "MEM_RWB" from ["mem_rwb.asm"];
    /// `FLAGS`: checks 8-bit, decimal, 16-bit and stack pointer arithmetic.
    Flags = "FLAGS" from ["checks/harness.inc", "checks/flags.asm"];
    /// `STACK`: checks the cycle of each stack access, stacks in I/O space and the push onto IE.
    Stack = "STACK" from ["checks/harness.inc", "checks/stack.asm"];
    /// `TIMER`: checks the timer's rates, TIMA's late reload, and the extra counts that writes to
    /// DIV and TAC cause.
    Timer = "TIMER" from ["checks/harness.inc", "checks/timer.asm"];
    /// `INTERRUPTS`: checks the priority of interrupts, how long a dispatch takes, and the serial
    /// port's interrupt.
    Interrupts = "INTERRUPTS" from ["checks/harness.inc", "checks/interrupts.asm"];
    /// `EI_DELAY`: checks when EI, DI and RETI take effect.
    EiDelay = "EI_DELAY" from ["checks/harness.inc", "checks/ei_delay.asm"];
    /// `HALT`: checks waking from HALT with IME on and off, the HALT bug, and HALT after EI.
    Halt = "HALT" from ["checks/harness.inc", "checks/halt.asm"];
    /// `MBC1`: like `MBC1_V2`, but it fails, since it expects FF from disabled RAM. States may name it.
    Mbc1 = "MBC1" from ["checks/harness.inc", "checks/mapper.inc", "checks/reads_ff.inc", "checks/ram_banks.inc", "checks/mbc1.asm"];
    /// `MBC1_MULTICART`: checks the wiring of an MBC1 that holds four games.
    Mbc1Multicart = "MBC1_MULTICART" from ["checks/harness.inc", "checks/mapper.inc", "checks/reads_ff.inc", "checks/ram_banks.inc", "checks/mbc1_multicart.asm"];
    /// `MBC2`: like `MBC2_V2`, but it fails, since it expects FF from disabled RAM. States may name it.
    Mbc2 = "MBC2" from ["checks/harness.inc", "checks/mapper.inc", "checks/reads_ff.inc", "checks/ram_banks.inc", "checks/mbc2.asm"];
    /// `MBC3`: like `MBC3_V2`, but it fails, since it expects FF from disabled RAM. States may name it.
    Mbc3 = "MBC3" from ["checks/harness.inc", "checks/mapper.inc", "checks/reads_ff.inc", "checks/ram_banks.inc", "checks/mbc3.asm"];
    /// `MBC5`: like `MBC5_V2`, but it fails, since it expects FF from disabled RAM. States may name it.
    Mbc5 = "MBC5" from ["checks/harness.inc", "checks/mapper.inc", "checks/reads_ff.inc", "checks/ram_banks.inc", "checks/mbc5.asm"];
    /// `DMA`: checks an OAM DMA's timing, restarts and sources, and when it blocks access to OAM.
    Dma = "DMA" from ["checks/harness.inc", "checks/dma.asm"];
    /// `LCD_TIMING`: checks the LCD's modes, when it blocks access to VRAM and OAM, LY, LYC and
    /// STAT's interrupt line, each to the cycle.
    LcdTiming = "LCD_TIMING" from ["checks/harness.inc", "checks/lcd_timing.asm"];
    /// `SOUND`: checks the sound unit's register read masks, power switch, length counters and
    /// sweep.
    Sound = "SOUND" from ["checks/harness.inc", "checks/sound.asm"];
    /// `SCROLL`: draws a test picture of background wrapping, both tile modes and raster effects.
    Scroll = "SCROLL" from ["checks/stage.inc", "checks/scroll.asm"];
    /// `WINDOW`: draws a test picture of the window's line counter, its edges and changes to it
    /// within a frame.
    Window = "WINDOW" from ["checks/stage.inc", "checks/window.asm"];
    /// `SPRITES`: draws a test picture of sprite priorities, the limit of ten on a line, flips,
    /// tall sprites and the screen's edges.
    Sprites = "SPRITES" from ["checks/stage.inc", "checks/sprites.asm"];
    /// `JOYPAD`: folds each frame's buttons into `C000`-`C0FF` and the picture, so that envs with
    /// different buttons diverge.
    Joypad = "JOYPAD" from ["checks/stage.inc", "checks/joypad.asm"];
    /// `CGB`: checks a Game Boy Color's banks, palettes, DMA to VRAM, speeds, fast serial clock and
    /// infrared port.
    Cgb = "CGB" from ["checks/harness.inc", "checks/colour.inc", "checks/cgb.asm"];
    /// `COLOURS`: draws a test picture of a Game Boy Color's tile attributes, sprite priority and
    /// palettes, one of which changes within the frame.
    Colours = "COLOURS" from ["checks/stage.inc", "checks/colour.inc", "checks/colours.asm"];
    /// `MBC1_V2`: checks both banking modes of the MBC1 mapper, with 2 MiB of ROM and 32 KiB of RAM.
    Mbc1V2 = "MBC1_V2" from ["checks/harness.inc", "checks/mapper.inc", "checks/open_bus.inc", "checks/ram_banks.inc", "checks/mbc1.asm"];
    /// `MBC2_V2`: checks the MBC2 mapper's address decoding and its RAM of half-bytes.
    Mbc2V2 = "MBC2_V2" from ["checks/harness.inc", "checks/mapper.inc", "checks/open_bus.inc", "checks/ram_banks.inc", "checks/mbc2.asm"];
    /// `MBC3_V2`: checks the MBC3 mapper's banks, and its real-time clock's latch, halt and carry.
    Mbc3V2 = "MBC3_V2" from ["checks/harness.inc", "checks/mapper.inc", "checks/open_bus.inc", "checks/ram_banks.inc", "checks/mbc3.asm"];
    /// `MBC5_V2`: checks the MBC5 mapper's banking, with 8 MiB of ROM and 128 KiB of RAM.
    Mbc5V2 = "MBC5_V2" from ["checks/harness.inc", "checks/mapper.inc", "checks/open_bus.inc", "checks/ram_banks.inc", "checks/mbc5.asm"];
    /// `duel`: a small game for two linked Game Boys, in which the first to hit a wall loses.
    Duel = "duel" from ["duel.asm"];
}

impl Builtin {
    /// Returns the built-in program called `name`, in any letter case, or `None` if there is none.
    pub fn from_name(name: &str) -> Option<Self> {
        let mut all = Self::ALL.iter().copied();
        all.find(|builtin| builtin.name().eq_ignore_ascii_case(name))
    }

    /// Returns what the program shows on a correct emulator, or `None` if the program is not a test
    /// with a fixed result.
    pub fn expectation(self) -> Option<Expectation> {
        let screen = |sha256| Some(Expectation::Screen { sha256 });
        match self {
            Self::Demo | Self::AluLoop | Self::MemRwb | Self::Joypad | Self::Duel => None,
            Self::Mbc1 | Self::Mbc2 | Self::Mbc3 | Self::Mbc5 => None,
            Self::Flags
            | Self::Stack
            | Self::Timer
            | Self::Interrupts
            | Self::EiDelay
            | Self::Halt
            | Self::Mbc1V2
            | Self::Mbc1Multicart
            | Self::Mbc2V2
            | Self::Mbc3V2
            | Self::Mbc5V2
            | Self::Dma
            | Self::LcdTiming
            | Self::Sound
            | Self::Cgb => Some(Expectation::Registers),
            Self::Scroll => {
                screen("e4157c66f765341f066ec73d876edfdeec4c31676c9ad31cf9eebbb8dab975f6")
            }
            Self::Window => {
                screen("37edcca918edebee69e8bfe43174eb0650e3bd51d94012690f06f6a85046268a")
            }
            Self::Colours => {
                screen("4f85528ad398fe790c66c75f960390aed1e6ccd8b6be8a765b707b8fa0ce546f")
            }
            Self::Sprites => {
                screen("b46526fcf32e96b7ab36afbcf25feb47ab803856140f8656f92da7bfff2ab406")
            }
        }
    }

    /// Assembles the program into a cartridge image. Each call assembles it anew.
    pub fn rom(self) -> Rom {
        assemble(self.source()).unwrap_or_else(|error| panic!("{}: {error}", self.name()))
    }
}
