//! Opens the driver library, and finds its functions, on first use.

use std::env;
use std::error::Error as _;
use std::ffi::OsString;
use std::sync::{LazyLock, OnceLock};

use libloading::Library;

use crate::{Error, Result};

const OVERRIDE: &str = "SWARMBOY_CUDA_DRIVER";
const SYSTEM_DRIVER: &str = if cfg!(windows) { "nvcuda.dll" } else { "libcuda.so.1" };

static NAME: LazyLock<OsString> = LazyLock::new(|| {
    env::var_os(OVERRIDE).filter(|name| !name.is_empty()).unwrap_or_else(|| SYSTEM_DRIVER.into())
});

/// The driver library. It is never closed, so the functions found in it stay valid.
static DRIVER: LazyLock<Result<Library>> = LazyLock::new(|| {
    // SAFETY: this runs the initialisers of the system's driver, or of the library that the user
    // named in its place, just as linking against it would.
    unsafe { Library::new(&*NAME) }.map_err(no_driver)
});

fn no_driver(error: libloading::Error) -> Error {
    let library = NAME.display().to_string();
    // On Windows the system's message is the source. On Linux it starts with the library's name.
    let message = error.source().unwrap_or(&error).to_string();
    let reason = message.strip_prefix(&format!("{library}: ")).unwrap_or(&message).to_owned();
    Error::NoDriver { library, reason }
}

/// A driver function of type `F`. Each is looked up when first called, so a driver that lacks one
/// still serves the others.
pub struct Symbol<F> {
    name: &'static str,
    function: OnceLock<Option<F>>,
}

impl<F: Copy> Symbol<F> {
    /// Names a driver function, without looking it up yet.
    ///
    /// # Safety
    ///
    /// `F` must be the type of a pointer to the driver's function `name`.
    pub const unsafe fn new(name: &'static str) -> Self {
        Self { name, function: OnceLock::new() }
    }

    /// Returns the pointer to this CUDA driver function, which is looked up on first use. Fails if
    /// the driver cannot be opened or lacks the function.
    pub fn get(&self) -> Result<F> {
        let driver = DRIVER.as_ref().map_err(Error::clone)?;
        let function = self.function.get_or_init(|| {
            // SAFETY: by the contract of `new`, `F` is the type of a pointer to the function
            // `name`. The copied pointer stays valid because `DRIVER` is never closed.
            let symbol = unsafe { driver.get::<F>(self.name.as_bytes()) };
            symbol.ok().map(|symbol| *symbol)
        });
        function.ok_or_else(|| Error::MissingSymbol {
            library: NAME.display().to_string(),
            call: self.name,
        })
    }
}
