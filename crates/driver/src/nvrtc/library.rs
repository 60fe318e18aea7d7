//! NVRTC's C interface.

use std::error::Error as _;
use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::path::{self, Path, PathBuf};
use std::ptr;
use std::sync::{Mutex, PoisonError};

use super::{Compiled, Program, search};
use crate::module::c_string;
use crate::{Error, Result};

type Handle = *mut c_void;
type Text = *const c_char;
type GetSize = unsafe extern "C" fn(Handle, *mut usize) -> c_int;
type GetBytes = unsafe extern "C" fn(Handle, *mut u8) -> c_int;

macro_rules! functions {
    ($($field:ident = $symbol:ident: $type:ty;)*) => {
        #[derive(Debug)]
        struct Functions {
            $($field: $type,)*
        }

        impl Functions {
            fn find(library: &libloading::Library) -> Result<Self, libloading::Error> {
                // SAFETY: each row given to this macro copies the function's signature from
                // `nvrtc.h`. The pointers stay valid because a `Library` keeps its file open.
                unsafe { Ok(Self { $($field: *library.get(stringify!($symbol).as_bytes())?,)* }) }
            }
        }
    };
}

functions! {
    version = nvrtcVersion: unsafe extern "C" fn(*mut u32, *mut u32) -> c_int;
    count_architectures = nvrtcGetNumSupportedArchs: unsafe extern "C" fn(*mut u32) -> c_int;
    architectures = nvrtcGetSupportedArchs: unsafe extern "C" fn(*mut u32) -> c_int;
    error_name = nvrtcGetErrorString: unsafe extern "C" fn(c_int) -> Text;
    create = nvrtcCreateProgram:
        unsafe extern "C" fn(*mut Handle, Text, Text, c_int, *const Text, *const Text) -> c_int;
    destroy = nvrtcDestroyProgram: unsafe extern "C" fn(*mut Handle) -> c_int;
    add_name = nvrtcAddNameExpression: unsafe extern "C" fn(Handle, Text) -> c_int;
    compile = nvrtcCompileProgram: unsafe extern "C" fn(Handle, c_int, *const Text) -> c_int;
    symbol = nvrtcGetLoweredName: unsafe extern "C" fn(Handle, Text, *mut Text) -> c_int;
    log_size = nvrtcGetProgramLogSize: GetSize;
    log = nvrtcGetProgramLog: GetBytes;
    ptx_size = nvrtcGetPTXSize: GetSize;
    ptx = nvrtcGetPTX: GetBytes;
    cubin_size = nvrtcGetCUBINSize: GetSize;
    cubin = nvrtcGetCUBIN: GetBytes;
}

/// One copy of NVRTC, which is opened once and never closed.
#[derive(Debug)]
pub struct Library {
    pub path: PathBuf,
    pub version: (u32, u32),
    /// The compute capabilities that this copy of NVRTC can compile for, such as 86 for 8.6.
    pub architectures: Vec<u32>,
    functions: Functions,
    _open: Vec<libloading::Library>,
}

impl Library {
    /// Opens the NVRTC library at `path`, or returns the copy that is already open. An error is a
    /// clause that can follow "but", such as "it cannot be loaded: ...".
    pub fn open(path: &Path) -> Result<&'static Self, String> {
        static OPEN: Mutex<Vec<&'static Library>> = Mutex::new(Vec::new());
        let path = path::absolute(path).map_err(|error| error.to_string())?;
        let mut open = OPEN.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(library) = open.iter().find(|library| library.path == path) {
            return Ok(library);
        }
        let library = Self::load(path).map_err(|error| {
            format!("it cannot be loaded: {}", error.source().unwrap_or(&error))
        })?;
        open.push(Box::leak(Box::new(library)));
        Ok(open[open.len() - 1])
    }

    fn load(path: PathBuf) -> Result<Self, libloading::Error> {
        // SAFETY: loading runs the initialisers of NVIDIA's libraries, just as linking against them
        // would.
        let load = |path: &Path| unsafe { libloading::Library::new(path) };
        // NVRTC opens its builtins by name alone, which finds them once they are loaded.
        let mut open: Vec<_> =
            search::builtins(&path).filter_map(|path| load(&path).ok()).collect();
        let library = load(&path)?;
        let functions = Functions::find(&library)?;
        open.push(library);
        let (mut version, mut count) = ((0, 0), 0);
        // SAFETY: the first two calls write one `int` to each local. The last writes `count` of
        // them, which is the vector's length.
        let architectures = unsafe {
            (functions.version)(&mut version.0, &mut version.1);
            (functions.count_architectures)(&mut count);
            let mut architectures = vec![0; count as usize];
            (functions.architectures)(architectures.as_mut_ptr());
            architectures
        };
        Ok(Self { path, version, architectures, functions, _open: open })
    }

    pub fn compile(&self, program: &Program) -> Result<Compiled> {
        let all = |what, texts: &[String]| -> Result<Vec<CString>> {
            texts.iter().map(|text| c_string(what, text)).collect()
        };
        let (source, name) =
            (c_string("source", &program.source)?, c_string("name", &program.name)?);
        let (options, kernels) =
            (all("option", &program.options)?, all("kernel name", &program.kernels)?);
        let options: Vec<_> = options.iter().map(|option| option.as_ptr()).collect();
        let api = &self.functions;
        let mut raw = RawProgram { api, name: &program.name, handle: ptr::null_mut() };

        // SAFETY: every text is a `CString` that outlives the calls, and the count of options is
        // their vector's length. The handle is used only once `create` has succeeded, and each
        // symbol is copied while the handle, which owns it, is live.
        unsafe {
            let none = ptr::null();
            let created =
                (api.create)(&mut raw.handle, source.as_ptr(), name.as_ptr(), 0, none, none);
            raw.check(created)?;
            kernels
                .iter()
                .try_for_each(|kernel| raw.check((api.add_name)(raw.handle, kernel.as_ptr())))?;
            raw.check((api.compile)(raw.handle, options.len() as c_int, options.as_ptr()))?;
            let mut names = Vec::new();
            for (name, kernel) in program.kernels.iter().zip(&kernels) {
                let mut symbol = ptr::null();
                raw.check((api.symbol)(raw.handle, kernel.as_ptr(), &mut symbol))?;
                names.push((name.clone(), CStr::from_ptr(symbol).to_string_lossy().into_owned()));
            }
            let (ptx, cubin) =
                (raw.text(api.ptx_size, api.ptx), raw.bytes(api.cubin_size, api.cubin));
            Ok(Compiled { ptx, log: raw.log(), cubin, names, was_cached: false })
        }
    }
}

/// The owner of an `nvrtcProgram`, which it destroys on drop. The handle is null until the program
/// has been created.
struct RawProgram<'a> {
    api: &'a Functions,
    name: &'a str,
    handle: Handle,
}

impl RawProgram<'_> {
    fn check(&self, code: c_int) -> Result<()> {
        if code == 0 {
            return Ok(());
        }
        // SAFETY: `nvrtcGetErrorString` returns a static C string for any code.
        let reason =
            unsafe { CStr::from_ptr((self.api.error_name)(code)) }.to_string_lossy().into();
        Err(Error::Compile { name: self.name.into(), reason, log: self.log() })
    }

    fn log(&self) -> String {
        self.text(self.api.log_size, self.api.log).trim().into()
    }

    fn text(&self, size: GetSize, get: GetBytes) -> String {
        String::from_utf8_lossy(&self.bytes(size, get)).trim_end_matches('\0').into()
    }

    /// Returns one of the program's outputs, given NVRTC's functions for its size and its contents.
    /// The result is empty if there is no such output.
    fn bytes(&self, size: GetSize, get: GetBytes) -> Vec<u8> {
        let mut len = 0;
        // SAFETY: the handle is live or null, and both functions return an error for null. `get`
        // writes the number of bytes that `size` reported, which is the vector's length.
        unsafe {
            if size(self.handle, &mut len) != 0 || len == 0 {
                return Vec::new();
            }
            let mut bytes = vec![0; len];
            if get(self.handle, bytes.as_mut_ptr()) == 0 { bytes } else { Vec::new() }
        }
    }
}

impl Drop for RawProgram<'_> {
    fn drop(&mut self) {
        if !self.handle.is_null() {
            // SAFETY: a handle that is not null came from `nvrtcCreateProgram`, and is destroyed
            // only here.
            unsafe { (self.api.destroy)(&mut self.handle) };
        }
    }
}
