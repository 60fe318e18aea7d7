//! What programs import from `cudarc::nvrtc`.

use std::borrow::Cow;
use std::fs;
use std::path::PathBuf;

use crate::Error;
use crate::nvrtc::{Nvrtc, Program};

super::wrapped_error! {
    /// NVRTC was not found, or it rejected the program.
    CompileError
}

/// PTX, or the file that holds it.
#[derive(Clone, Debug)]
pub struct Ptx(Source);

#[derive(Clone, Debug)]
enum Source {
    Text(String),
    File(PathBuf),
}

impl Ptx {
    /// A file, which is read when it is loaded.
    pub fn from_file<P: Into<PathBuf>>(path: P) -> Self {
        Self(Source::File(path.into()))
    }

    /// PTX as text.
    pub fn from_src<S: Into<String>>(src: S) -> Self {
        Self(Source::Text(src.into()))
    }

    /// The text.
    ///
    /// # Panics
    ///
    /// If it is a file that cannot be read.
    pub fn to_src(&self) -> String {
        self.text().unwrap_or_else(|error| panic!("{error}")).into_owned()
    }

    pub(super) fn text(&self) -> crate::Result<Cow<'_, str>> {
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

/// NVRTC's options. What is `None` keeps NVRTC's default.
#[derive(Clone, Debug, Default, Hash, PartialEq, Eq)]
pub struct CompileOptions {
    /// `--ftz`.
    pub ftz: Option<bool>,
    /// `--prec-sqrt`.
    pub prec_sqrt: Option<bool>,
    /// `--prec-div`.
    pub prec_div: Option<bool>,
    /// `--fmad`.
    pub fmad: Option<bool>,
    /// Any others.
    pub options: Vec<String>,
    /// As in cudarc, this only allows fused multiply-adds. For more, put `--use_fast_math` in
    /// `options`.
    pub use_fast_math: Option<bool>,
    /// `--maxrregcount`.
    pub maxrregcount: Option<usize>,
    /// Folders in which to look for headers.
    pub include_paths: Vec<String>,
    /// `--gpu-architecture`.
    pub arch: Option<&'static str>,
}

/// Compiles CUDA C++ with NVRTC's default options.
pub fn compile_ptx<S: AsRef<str>>(src: S) -> Result<Ptx, CompileError> {
    compile_ptx_with_opts(src, CompileOptions::default())
}

/// Compiles CUDA C++.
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
    let program = options.fold(Program::new(src.as_ref()), Program::option);
    let program = opts.include_paths.iter().fold(program, Program::include);
    let program = opts.arch.into_iter().fold(program, Program::architecture);
    Ok(Ptx::from_src(Nvrtc::find()?.compile(&program)?.ptx()))
}

/// cudarc has each item here too.
pub mod safe {
    pub use super::{CompileError, CompileOptions, Ptx, compile_ptx, compile_ptx_with_opts};
}
