//! What is kept in files: ROMs, states, battery saves, symbols and recordings.

use std::path::PathBuf;

use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyIterator, PyList};
use swarmboy::{Backend, Swarm};

use crate::addresses::Location;
use crate::error::{Result, signal_was_raised};

/// A file, or its bytes.
#[derive(FromPyObject)]
enum Source<'py> {
    Bytes(Bound<'py, PyBytes>),
    Path(PathBuf),
}

impl Source<'_> {
    fn read<T>(
        self,
        open: fn(PathBuf) -> swarmboy::Result<T>,
        parse: fn(&[u8]) -> swarmboy::Result<T>,
    ) -> Result<T> {
        Ok(match self {
            Self::Bytes(bytes) => parse(bytes.as_bytes())?,
            Self::Path(path) => open(path)?,
        })
    }
}

/// A ROM, from a path, a file's bytes, or a built-in name such as "demo". A zip may hold it.
#[pyclass(frozen, module = "swarmboy")]
pub struct Cartridge(pub swarmboy::Cartridge);

#[pymethods]
impl Cartridge {
    #[new]
    fn new(source: Source) -> Result<Self> {
        source
            .read(swarmboy::Cartridge::find, |bytes| swarmboy::Cartridge::from_bytes(bytes))
            .map(Self)
    }

    /// The title in its header.
    #[getter]
    fn title(&self) -> &str {
        self.0.title()
    }

    /// The hash of the ROM, in hexadecimal.
    #[getter]
    fn sha256(&self) -> String {
        self.0.sha256().to_string()
    }

    /// What is wrong with it but does not keep it from running.
    #[getter]
    fn warnings(&self) -> Vec<String> {
        self.0.warnings().iter().map(ToString::to_string).collect()
    }

    fn __bytes__(&self) -> &[u8] {
        self.0.rom()
    }

    fn __getnewargs__(&self) -> (&[u8],) {
        (self.0.rom(),)
    }
}

/// One env between two frames, from a path or a file's bytes: Swarmboy's, or PyBoy's.
#[pyclass(frozen, eq, module = "swarmboy")]
#[derive(PartialEq)]
pub struct State(pub swarmboy::State);

#[pymethods]
impl State {
    #[new]
    fn new(source: Source) -> Result<Self> {
        source.read(swarmboy::State::open, |bytes| swarmboy::State::from_bytes(bytes)).map(Self)
    }

    /// Writes it to a file, whole or not at all.
    fn save(&self, path: PathBuf) -> Result<()> {
        Ok(self.0.save(path)?)
    }

    fn __bytes__(&self) -> &[u8] {
        self.0.as_bytes()
    }

    fn __getnewargs__(&self) -> (&[u8],) {
        (self.0.as_bytes(),)
    }
}

/// A game's own save, from a path or a file's bytes: a .sav, or PyBoy's .ram.
#[pyclass(frozen, eq, module = "swarmboy")]
#[derive(PartialEq)]
pub struct Battery(pub swarmboy::Battery);

#[pymethods]
impl Battery {
    #[new]
    fn new(source: Source) -> Result<Self> {
        source
            .read(swarmboy::Battery::open, |bytes| Ok(swarmboy::Battery::from_bytes(bytes)))
            .map(Self)
    }

    /// Writes it to a file, whole or not at all. A name that ends in .ram gets PyBoy's form.
    fn save(&self, path: PathBuf) -> Result<()> {
        Ok(self.0.save(path)?)
    }

    fn __bytes__(&self) -> &[u8] {
        self.0.as_bytes()
    }

    fn __getnewargs__(&self) -> (&[u8],) {
        (self.0.as_bytes(),)
    }
}

/// The labels of an RGBDS .sym file, from a path or its bytes. `symbols[name]` is (bank, address).
#[pyclass(frozen, module = "swarmboy")]
pub struct Symbols(swarmboy::Symbols);

#[pymethods]
impl Symbols {
    #[new]
    fn new(source: Source) -> Result<Self> {
        source.read(swarmboy::Symbols::open, |bytes| swarmboy::Symbols::from_bytes(bytes)).map(Self)
    }

    /// Every name, in order.
    fn keys(&self) -> Vec<&str> {
        self.0.iter().map(|(name, _)| name).collect()
    }

    fn __len__(&self) -> usize {
        self.0.iter().count()
    }

    fn __iter__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyIterator>> {
        PyList::new(py, self.keys())?.try_iter()
    }

    fn __getitem__(&self, name: &str) -> Result<Location> {
        let address = self.0.get(name)?;
        Ok((address.bank(), address.address()))
    }

    fn __contains__(&self, name: &str) -> bool {
        self.0.iter().any(|(known, _)| known == name)
    }

    fn __getnewargs__(&self) -> (Vec<u8>,) {
        (self
            .0
            .iter()
            .flat_map(|(name, address)| format!("{address} {name}\n").into_bytes())
            .collect(),)
    }
}

/// One env's run as its start state and its buttons, from a path or a file's bytes.
#[pyclass(frozen, eq, module = "swarmboy")]
#[derive(PartialEq)]
pub struct Recording(pub swarmboy::Recording);

#[pymethods]
impl Recording {
    #[new]
    fn new(source: Source) -> Result<Self> {
        source.read(swarmboy::Recording::open, swarmboy::Recording::from_bytes).map(Self)
    }

    /// How many frames it lasts.
    #[getter]
    fn frames(&self) -> u64 {
        self.0.frames()
    }

    /// The EMULATION_REVISION that made it.
    #[getter]
    fn revision(&self) -> u32 {
        self.0.revision()
    }

    /// The state that it starts from.
    #[getter]
    fn start(&self) -> State {
        State(self.0.start().clone())
    }

    /// Plays it on the CPU, and returns the state at its end. With `gif`, it also writes that file.
    ///
    /// Raises RuntimeError, after writing the file, unless it ends in the recorded state.
    #[pyo3(signature = (rom, *, gif=None, frames_per_picture=3, boot_rom=None))]
    fn replay(
        &self,
        py: Python,
        rom: &Bound<'_, PyAny>,
        gif: Option<PathBuf>,
        frames_per_picture: u32,
        boot_rom: Option<Vec<u8>>,
    ) -> Result<State> {
        let cartridge = match rom.cast::<Cartridge>() {
            Ok(cartridge) => cartridge.get().0.clone(),
            Err(_) => Cartridge::new(rom.extract()?)?.0,
        };
        let mut settings =
            Swarm::builder(cartridge).backend(Backend::Cpu).interrupt_when(signal_was_raised);
        if let Some(boot_rom) = boot_rom {
            settings = settings.boot_rom(boot_rom);
        }
        let replay = || match gif {
            Some(path) => self.0.replay_to_gif(settings, frames_per_picture, path),
            None => self.0.replay(settings),
        };
        Ok(State(py.detach(replay)?.save_state(0)?))
    }

    /// Writes it to a file, whole or not at all.
    fn save(&self, path: PathBuf) -> Result<()> {
        Ok(self.0.save(path)?)
    }

    fn __bytes__(&self) -> Vec<u8> {
        self.0.to_bytes()
    }

    fn __getnewargs__(&self) -> (Vec<u8>,) {
        (self.0.to_bytes(),)
    }
}
