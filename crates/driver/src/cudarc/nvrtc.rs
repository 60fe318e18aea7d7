//! The counterpart of `cudarc::nvrtc`, which compiles CUDA C++ to PTX at run time.

use std::borrow::Cow;
use std::fs;
use std::path::PathBuf;

use crate::Error;
use crate::nvrtc::{Nvrtc, Program};

super::wrapped_error! {
    /// An error from compiling CUDA C++: NVRTC was not found, or it rejected the program.
    CompileError, #[from]
}

/// PTX text, or the path of a file that holds it.
#[derive(Clone, Debug)]
pub struct Ptx(Source);

#[derive(Clone, Debug)]
enum Source {
    Text(String),
    File(PathBuf),
}

impl Ptx {
    /// Creates a `Ptx` that refers to the PTX file at `path`. The file is not read until the PTX is
    /// used.
    pub fn from_file<P: Into<PathBuf>>(path: P) -> Self {
        Self(Source::File(path.into()))
    }

    /// Creates a `Ptx` that holds the PTX text `src`.
    pub fn from_src<S: Into<String>>(src: S) -> Self {
        Self(Source::Text(src.into()))
    }

    /// Returns the PTX text, reading the file if the PTX came from [`Self::from_file`].
    ///
    /// # Panics
    ///
    /// Panics if the file cannot be read.
    pub fn to_src(&self) -> String {
        self.text().unwrap_or_else(|error| panic!("{error}")).into_owned()
    }

    pub(crate) fn text(&self) -> crate::Result<Cow<'_, str>> {
        match &self.0 {
            Source::Text(text) => Ok(text.into()),
            Source::File(path) => match fs::read_to_string(path) {
                // nvcc on some systems ends the file with the text's terminator.
                Ok(text) => Ok(text.trim_end_matches('\0').to_owned().into()),
                Err(error) => Err(Error::File { path: path.clone(), reason: error.to_string() }),
            },
        }
    }
}

impl<S: Into<String>> From<S> for Ptx {
    fn from(src: S) -> Self {
        Self::from_src(src)
    }
}

/// NVRTC's options, for [`compile_ptx_with_opts`]. A field that is `None` keeps NVRTC's default.
#[derive(Clone, Debug, Default, Hash, PartialEq, Eq)]
pub struct CompileOptions {
    /// Whether to flush single-precision denormals to zero (`--ftz`).
    pub ftz: Option<bool>,
    /// Whether single-precision square roots are correctly rounded instead of approximate
    /// (`--prec-sqrt`).
    pub prec_sqrt: Option<bool>,
    /// Whether single-precision division is correctly rounded instead of approximate
    /// (`--prec-div`).
    pub prec_div: Option<bool>,
    /// Whether multiplies and adds may be fused (`--fmad`).
    pub fmad: Option<bool>,
    /// Further options, which are passed to NVRTC as they are.
    pub options: Vec<String>,
    /// Whether to allow fused multiply-adds whatever `fmad` says. As in cudarc, `Some(true)` does
    /// nothing more: for NVRTC's fast math, put `--use_fast_math` in `options`.
    pub use_fast_math: Option<bool>,
    /// The most registers that each thread of a kernel may use (`--maxrregcount`).
    pub maxrregcount: Option<usize>,
    /// The folders in which NVRTC looks for the headers that a program includes.
    pub include_paths: Vec<String>,
    /// The architecture to compile for, such as `compute_80` (`--gpu-architecture`).
    pub arch: Option<&'static str>,
}

/// Compiles CUDA C++ to PTX with NVRTC's default options.
pub fn compile_ptx<S: AsRef<str>>(src: S) -> Result<Ptx, CompileError> {
    compile_ptx_with_opts(src, CompileOptions::default())
}

/// Compiles CUDA C++ to PTX with the given options.
pub fn compile_ptx_with_opts<S: AsRef<str>>(
    src: S,
    opts: CompileOptions,
) -> Result<Ptx, CompileError> {
    let fmad = opts.use_fast_math.filter(|&fast| fast).or(opts.fmad);
    let switches = [
        ("ftz", opts.ftz),
        ("prec-sqrt", opts.prec_sqrt),
        ("prec-div", opts.prec_div),
        ("fmad", fmad),
    ];
    let options = switches
        .into_iter()
        .filter_map(|(name, value)| Some(format!("--{name}={}", value?)))
        .chain(opts.maxrregcount.map(|count| format!("--maxrregcount={count}")))
        .chain(opts.options);
    let mut program = Program::new(src.as_ref());
    for option in options {
        program = program.option(option);
    }
    for path in &opts.include_paths {
        program = program.include(path);
    }
    if let Some(arch) = opts.arch {
        program = program.architecture(arch);
    }
    Ok(Ptx::from_src(Nvrtc::find()?.compile(&program)?.ptx()))
}

/// Re-exports of the `nvrtc` module's items, which cudarc also offers under `nvrtc::safe`.
pub mod safe {
    pub use super::{CompileError, CompileOptions, Ptx, compile_ptx, compile_ptx_with_opts};
}
