//! Choosing a copy of NVRTC, and compiling with it.

use std::path::{Path, PathBuf};

use super::cache::Entry;
use super::library::Library;
use super::{Compiled, Location, Program, search};
use crate::{Device, Error, Result};

const OLDEST_MAJOR: u32 = 12;

/// A loaded copy of NVRTC, NVIDIA's run-time compiler of CUDA C++. Compiling needs no GPU and no
/// driver.
#[derive(Clone, Copy, Debug)]
pub struct Nvrtc(&'static Library);

impl Nvrtc {
    /// Loads the first copy of NVRTC in [`folders`](super::folders) that suits this computer:
    /// version 12 or later, of no later major version than the driver's CUDA, and able to compile
    /// for the first GPU. A copy whose minor version is also no later than the driver's is
    /// preferred. Fails with [`Error::NoNvrtc`] if no copy suits.
    pub fn find() -> Result<Self> {
        Self::find_for(Device::describe(0).ok().map(|gpu| gpu.compute_capability))
    }

    /// Loads the NVRTC library at `place`, or the newest usable one if `place` is a folder. Fails
    /// with [`Error::NoNvrtc`] if there is none.
    pub fn open(place: impl AsRef<Path>) -> Result<Self> {
        Self::load_first(vec![place.as_ref().into()], |_| None)
    }

    /// Like [`Self::find`], but for a GPU of the given compute capability, or for none.
    pub(super) fn find_for(capability: Option<(u32, u32)>) -> Result<Self> {
        let driver = Device::driver_cuda_version().ok();
        let rejection = |nvrtc: Self, newest: Option<(u32, u32)>| match (driver, capability) {
            (Some((major, minor)), _) if Some(nvrtc.version()) > newest => {
                Some(format!("it is newer than the driver's CUDA {major}.{minor}"))
            }
            (_, Some((major, minor))) if nvrtc.architecture_for((major, minor)).is_none() => {
                Some(format!("it cannot compile for compute capability {major}.{minor}"))
            }
            _ => None,
        };
        // The driver takes the binaries of a later minor version, but not its PTX.
        let same_major = driver.map(|(major, _)| (major, u32::MAX));
        Self::load_first(search::folders(), |nvrtc| rejection(nvrtc, driver))
            .or_else(|_| Self::load_first(search::folders(), |nvrtc| rejection(nvrtc, same_major)))
    }

    /// Loads the first copy in `folders` for which `rejection` returns `None`.
    fn load_first(
        folders: Vec<PathBuf>,
        rejection: impl Fn(Self) -> Option<String>,
    ) -> Result<Self> {
        let mut rejected = Vec::new();
        for Location { path, major } in folders.iter().flat_map(|folder| search::locate_in(folder))
        {
            let opened = match major {
                1..OLDEST_MAJOR => Err(format!("it is older than version {OLDEST_MAJOR}")),
                _ => Library::open(&path).map(Self),
            };
            match opened.and_then(|nvrtc| rejection(nvrtc).map_or(Ok(nvrtc), Err)) {
                Ok(nvrtc) => return Ok(nvrtc),
                Err(reason) => rejected.push(format!("{}, but {reason}", path.display())),
            }
        }
        Err(Error::NoNvrtc { rejected, folders })
    }

    /// Returns the absolute path of the loaded NVRTC library.
    pub fn path(&self) -> &Path {
        &self.0.path
    }

    /// Returns NVRTC's major and minor version.
    pub fn version(&self) -> (u32, u32) {
        self.0.version
    }

    /// Compiles a program, or takes the result from the cache on disk. The cache is keyed by the
    /// source, the headers that it includes, the options and the NVRTC library. A cache that is
    /// damaged or cannot be written only costs time. On failure, [`Error::Compile`] holds the
    /// compiler's log.
    pub fn compile(&self, program: &Program) -> Result<Compiled> {
        let entry = Entry::of(self, program);
        if let Some(compiled) = entry.as_ref().and_then(|entry| entry.read(program)) {
            return Ok(compiled);
        }
        let compiled = self.0.compile(program)?;
        if let Some(entry) = entry {
            let _ = entry.write(&compiled);
        }
        Ok(compiled)
    }

    /// Returns the architecture to compile for, given a GPU's compute capability. That is the GPU's
    /// own `sm_*`, whose binaries load on any driver of the same major version, or else the newest
    /// earlier `compute_*`. Returns `None` if this NVRTC supports neither.
    pub(super) fn architecture_for(&self, (major, minor): (u32, u32)) -> Option<String> {
        let own = 10 * major + minor;
        let best = self.0.architectures.iter().filter(|&&known| known <= own).max()?;
        Some(format!("{}_{best}", if *best == own { "sm" } else { "compute" }))
    }
}
