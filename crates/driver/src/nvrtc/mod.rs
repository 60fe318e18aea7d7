//! Compiling CUDA C++ at run time with NVRTC, which is optional and no part of the driver.
//!
//! ```no_run
//! use swarmboy_driver::Device;
//! use swarmboy_driver::nvrtc::Program;
//!
//! let source =
//!     "template <class T> __global__ void halve(T* values) { values[threadIdx.x] /= 2; }";
//! let module = Device::open(0)?.compile(&Program::new(source).kernel("halve<float>"))?;
//! let halve = module.function("halve<float>")?;
//! # Ok::<(), swarmboy_driver::Error>(())
//! ```
//!
//! [`folders`] says where the NVRTC library is looked for. Compiled programs are cached in the
//! folder `nvrtc` under `SWARMBOY_CACHE_DIR`, or else under `swarmboy` in the user's cache folder.
//! The cache may be emptied at any time.

mod cache;
mod compiled;
mod compiler;
mod library;
mod program;
mod search;

pub use self::compiled::Compiled;
pub use self::compiler::Nvrtc;
pub use self::program::Program;
#[doc(hidden)]
pub use self::search::{Location, folders, locate};
use crate::{Device, Module, Result};

impl Device {
    /// Compiles CUDA C++ for this GPU, unless the program's options name another architecture, and
    /// loads it. On failure, [`Error::Compile`](crate::Error::Compile) holds the compiler's log.
    pub fn compile(&self, program: &Program) -> Result<Module> {
        let capability = self.compute_capability();
        let nvrtc = Nvrtc::find_for(Some(capability))?;
        match nvrtc.architecture_for(capability).filter(|_| !program.names_architecture()) {
            Some(name) => self.load(&nvrtc.compile(&program.clone().architecture(name))?),
            None => self.load(&nvrtc.compile(program)?),
        }
    }

    /// Loads onto this GPU a program that [`Nvrtc::compile`] made. The program's binary is used if
    /// it suits the GPU, and otherwise its PTX.
    pub fn load(&self, compiled: &Compiled) -> Result<Module> {
        Module::from_compiled(self, compiled)
    }
}
