//! The output of NVRTC.

/// A compiled program, to give to [`Device::load`](crate::Device::load).
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Compiled {
    pub(super) ptx: String,
    pub(super) log: String,
    /// The binary, which is empty unless the program was compiled for a real architecture (`sm_*`).
    pub(crate) cubin: Vec<u8>,
    /// Each kernel that the program named, with its symbol.
    pub(crate) names: Vec<(String, String)>,
    pub(super) was_cached: bool,
}

impl Compiled {
    /// Returns the program's PTX.
    pub fn ptx(&self) -> &str {
        &self.ptx
    }

    /// Returns the compiler's log, which holds its warnings.
    pub fn log(&self) -> &str {
        &self.log
    }

    /// Returns the mangled symbol of a kernel that was named with
    /// [`Program::kernel`](super::Program::kernel), or `None` for any other name.
    pub fn symbol(&self, kernel: &str) -> Option<&str> {
        self.names.iter().find(|(name, _)| name == kernel).map(|(_, symbol)| symbol.as_str())
    }

    /// Returns whether the program was read from the cache on disk instead of being compiled.
    pub fn was_cached(&self) -> bool {
        self.was_cached
    }
}
