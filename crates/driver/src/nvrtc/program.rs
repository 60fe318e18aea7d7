//! The input to NVRTC: source text and options.

use std::path::Path;

const ARCHITECTURE: [&str; 2] = ["--gpu-architecture", "-arch"];
const INCLUDE: [&str; 2] = ["--include-path", "-I"];

/// CUDA C++ source, with the NVRTC options to compile it with.
#[derive(Clone, Debug)]
#[must_use]
pub struct Program {
    pub(super) source: String,
    pub(super) name: String,
    pub(super) options: Vec<String>,
    pub(super) kernels: Vec<String>,
    pub(super) cache: bool,
}

impl Program {
    /// Creates a program from CUDA C++ source, with NVRTC's default options.
    pub fn new(source: impl Into<String>) -> Self {
        let (source, name) = (source.into(), "program.cu".into());
        Self { source, name, options: Vec::new(), kernels: Vec::new(), cache: true }
    }

    /// Sets the file name that the compiler's log gives the program: `program.cu` by default.
    pub fn name(self, name: impl Into<String>) -> Self {
        Self { name: name.into(), ..self }
    }

    /// Adds one of NVRTC's options, such as `--use_fast_math` or `-DSIZE=8`.
    pub fn option(mut self, option: impl Into<String>) -> Self {
        self.options.push(option.into());
        self
    }

    /// Sets the architecture to compile for. A name such as `compute_80` gives PTX, and one such as
    /// `sm_80` gives a binary too.
    pub fn architecture(self, name: impl AsRef<str>) -> Self {
        self.option(format!("{}={}", ARCHITECTURE[0], name.as_ref()))
    }

    /// Adds a folder in which NVRTC looks for the headers that this program includes.
    pub fn include(self, folder: impl AsRef<Path>) -> Self {
        self.option(format!("{}={}", INCLUDE[0], folder.as_ref().display()))
    }

    /// Names a kernel that is not `extern "C"`, such as `scale<float>`. Naming a kernel
    /// instantiates it, and lets [`Module::function`](crate::Module::function) find it by this
    /// name.
    pub fn kernel(mut self, name: impl Into<String>) -> Self {
        self.kernels.push(name.into());
        self
    }

    /// Sets whether compiling this program reads and writes the cache on disk, as it does by
    /// default.
    pub fn cache(self, cache: bool) -> Self {
        Self { cache, ..self }
    }

    pub(super) fn names_architecture(&self) -> bool {
        self.values(ARCHITECTURE).next().is_some()
    }

    pub(super) fn include_folders(&self) -> impl Iterator<Item = &str> {
        self.values(INCLUDE)
    }

    pub(super) fn pre_includes(&self) -> impl Iterator<Item = &str> {
        self.values(["--pre-include", "-include"])
    }

    /// Returns the values of the option with either of `names`, whether they are joined to the name
    /// or follow it.
    fn values(&self, names: [&'static str; 2]) -> impl Iterator<Item = &str> {
        self.options.iter().enumerate().filter_map(move |(index, option)| {
            match names
                .iter()
                .find_map(|name| option.strip_prefix(name))?
                .trim_start_matches(['=', ' '])
            {
                "" => self.options.get(index + 1).map(String::as_str),
                value => Some(value),
            }
        })
    }
}
