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
                // SAFETY: each row has the signature in `nvrtc.h`.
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

/// One copy. It is opened once and never closed.
#[derive(Debug)]
pub struct Library {
    pub path: PathBuf,
    pub version: (u32, u32),
    /// Such as 86.
    pub architectures: Vec<u32>,
    functions: Functions,
    _open: Vec<libloading::Library>,
}

impl Library {
    /// The error says why not, after "but".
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
        // SAFETY: this runs the initialisers of NVIDIA's libraries, as linking them would.
        let load = |path: &Path| unsafe { libloading::Library::new(path) };
        // NVRTC opens its builtins by name alone, which finds them once they are loaded.
        let mut open: Vec<_> =
            search::builtins(&path).filter_map(|path| load(&path).ok()).collect();
        let library = load(&path)?;
        let functions = Functions::find(&library)?;
        open.push(library);
        let (mut version, mut count) = ((0, 0), 0);
        // SAFETY: the first two calls write one `int` to each pointer, and the last `count` of them.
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
        let mut job = Job { api, name: &program.name, handle: ptr::null_mut() };

        // SAFETY: every text ends in NUL, there are as many options as is said, and the handle is
        // live once it has been made. A symbol lives as long as the handle.
        unsafe {
            let none = ptr::null();
            let created =
                (api.create)(&mut job.handle, source.as_ptr(), name.as_ptr(), 0, none, none);
            job.check(created)?;
            kernels
                .iter()
                .try_for_each(|kernel| job.check((api.add_name)(job.handle, kernel.as_ptr())))?;
            job.check((api.compile)(job.handle, options.len() as c_int, options.as_ptr()))?;
            let mut names = Vec::new();
            for (name, kernel) in program.kernels.iter().zip(&kernels) {
                let mut symbol = ptr::null();
                job.check((api.symbol)(job.handle, kernel.as_ptr(), &mut symbol))?;
                names.push((name.clone(), CStr::from_ptr(symbol).to_string_lossy().into_owned()));
            }
            let (ptx, cubin) =
                (job.text(api.ptx_size, api.ptx), job.bytes(api.cubin_size, api.cubin));
            Ok(Compiled { ptx, log: job.log(), cubin, names, was_cached: false })
        }
    }
}

/// An `nvrtcProgram`, or null.
struct Job<'a> {
    api: &'a Functions,
    name: &'a str,
    handle: Handle,
}

impl Job<'_> {
    fn check(&self, code: c_int) -> Result<()> {
        if code == 0 {
            return Ok(());
        }
        // SAFETY: it gives a static C string for any code.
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

    /// One of the outputs, which is empty if there is none.
    fn bytes(&self, size: GetSize, get: GetBytes) -> Vec<u8> {
        let mut len = 0;
        // SAFETY: both refuse a null handle, and `get` writes as much as `size` says.
        unsafe {
            if size(self.handle, &mut len) != 0 || len == 0 {
                return Vec::new();
            }
            let mut bytes = vec![0; len];
            if get(self.handle, bytes.as_mut_ptr()) == 0 { bytes } else { Vec::new() }
        }
    }
}

impl Drop for Job<'_> {
    fn drop(&mut self) {
        if !self.handle.is_null() {
            // SAFETY: the handle is live, and is not used again.
            unsafe { (self.api.destroy)(&mut self.handle) };
        }
    }
}
