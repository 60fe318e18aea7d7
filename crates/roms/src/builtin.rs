//! The programs that ship with Swarmboy.

use crate::{Expectation, Rom, assemble};

/// Declares [`Builtin`] from rows of `Variant = "name" from ["file", ...];`.
/// A program's files lie under `asm/` and are assembled as one source.
macro_rules! builtins {
    ($($(#[$doc:meta])* $variant:ident = $name:literal from [$($file:literal),+];)+) => {
        /// A program that ships with Swarmboy.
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

            /// The name that the command line knows it by.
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
    /// `ALU_LOOP`: endless arithmetic on registers, with no interrupt or LCD register in use.
    AluLoop = "ALU_LOOP" from ["alu_loop.asm"];
    /// `MEM_RWB`: writes `C000`-`C0FF` and reads it back, with other values on every pass and no
    /// interrupt or LCD register in use.
    MemRwb = "MEM_RWB" from ["mem_rwb.asm"];
    /// `FLAGS`: checks 8-bit, decimal, 16-bit and stack pointer arithmetic.
    Flags = "FLAGS" from ["checks/harness.inc", "checks/flags.asm"];
}

impl Builtin {
    /// The program of this name, in any letter case.
    pub fn from_name(name: &str) -> Option<Self> {
        let mut all = Self::ALL.iter().copied();
        all.find(|builtin| builtin.name().eq_ignore_ascii_case(name))
    }

    /// What the program shows on a working machine, if it is a check.
    pub fn expectation(self) -> Option<Expectation> {
        match self {
            Self::Demo | Self::AluLoop | Self::MemRwb => None,
            Self::Flags => Some(Expectation::Registers),
        }
    }

    /// Assembles the program.
    pub fn rom(self) -> Rom {
        assemble(self.source()).unwrap_or_else(|error| panic!("{}: {error}", self.name()))
    }
}
