//! An assembled cartridge.

use std::collections::HashMap;
use std::fmt;

/// An assembled cartridge image, with the labels and constants that its source defined.
#[derive(Clone, PartialEq, Eq)]
pub struct Rom {
    bytes: Vec<u8>,
    /// The values of the labels and constants, keyed by lower-case name.
    symbols: HashMap<String, u16>,
}

impl Rom {
    pub(crate) fn new(bytes: Vec<u8>, symbols: HashMap<String, u16>) -> Self {
        Self { bytes, symbols }
    }

    /// Returns the cartridge image, as a `.gb` file holds it.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// Consumes the ROM and returns its cartridge image, without copying it.
    pub fn into_bytes(self) -> Vec<u8> {
        self.bytes
    }

    /// Returns the address of the label, or the value of the constant, called `name`. Returns
    /// `None` if the name is not defined, or if its value is outside 0 to `$FFFF`.
    ///
    /// A local label is named `global.local`. Letter case does not matter.
    pub fn symbol(&self, name: &str) -> Option<u16> {
        self.symbols.get(&name.to_ascii_lowercase()).copied()
    }
}

impl fmt::Debug for Rom {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Rom").field("len", &self.bytes.len()).finish_non_exhaustive()
    }
}
