//! What NVRTC made.

/// A compiled program, to give to [`Device::load`](crate::Device::load).
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Compiled {
    pub(super) ptx: String,
    pub(super) log: String,
    /// Empty unless it was compiled for a real architecture.
    pub(crate) cubin: Vec<u8>,
    /// Each kernel that the program named, with its symbol.
    pub(crate) names: Vec<(String, String)>,
    pub(super) was_cached: bool,
}

impl Compiled {
    /// Its PTX.
    pub fn ptx(&self) -> &str {
        &self.ptx
    }

    /// The compiler's warnings.
    pub fn log(&self) -> &str {
        &self.log
    }

    /// The symbol of a kernel that was named with [`Program::kernel`](super::Program::kernel).
    pub fn symbol(&self, kernel: &str) -> Option<&str> {
        self.names.iter().find(|(name, _)| name == kernel).map(|(_, symbol)| symbol.as_str())
    }

    /// Whether it came from the cache on disk.
    pub fn was_cached(&self) -> bool {
        self.was_cached
    }
}
