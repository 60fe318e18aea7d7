//! What is kept in files: ROMs, states, battery saves, symbols, recordings and checkpoints.

use std::path::PathBuf;

use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyIterator, PyList};
use swarmboy::{Backend, Swarm, SwarmBuilder};

use crate::addresses::Location;
use crate::error::Result;
use crate::interrupt::ctrl_c_hook;

/// Parses `source` if it is a file's bytes, and otherwise opens it as a path.
fn read<T>(
    source: &Bound<PyAny>,
    open: impl FnOnce(PathBuf) -> swarmboy::Result<T>,
    parse: impl FnOnce(&[u8]) -> swarmboy::Result<T>,
) -> Result<T> {
    Ok(match source.cast::<PyBytes>() {
        Ok(bytes) => parse(bytes.as_bytes())?,
        Err(_) => open(source.extract()?)?,
    })
}

/// A Game Boy ROM, from a path, a file's bytes, or a built-in name such as "demo". The file may be
/// a zip that holds the ROM. `patches` are IPS or BPS patches, and `cheats` are Game Genie or GameShark codes.
#[pyclass(frozen, module = "swarmboy")]
pub struct Cartridge(pub swarmboy::Cartridge);

#[pymethods]
impl Cartridge {
    #[new]
    #[pyo3(signature = (source, patches=Vec::new(), cheats=Vec::new()), text_signature = "(source, patches=(), cheats=())")]
    fn new(source: &Bound<PyAny>, patches: Vec<Bound<PyAny>>, cheats: Vec<String>) -> Result<Self> {
        let mut rom = read(source, swarmboy::Cartridge::find, |bytes| {
            swarmboy::Cartridge::from_bytes(bytes)
        })?;
        for patch in &patches {
            rom = read(patch, |path| rom.with_patch_file(path), |bytes| rom.with_patch(bytes))?;
        }
        Ok(Self(cheats.iter().try_fold(rom, |rom, code| rom.with_cheat(code))?))
    }

    /// The game's title, from the cartridge header.
    #[getter]
    fn title(&self) -> &str {
        self.0.title()
    }

    /// Whether the header says that the game uses the colours of a Game Boy Color.
    #[getter]
    fn has_color(&self) -> bool {
        self.0.has_color()
    }

    /// The SHA-256 of the ROM, in hexadecimal.
    #[getter]
    fn sha256(&self) -> String {
        self.0.sha256().to_string()
    }

    /// The faults in the ROM's header that do not keep it from running.
    #[getter]
    fn warnings(&self) -> Vec<String> {
        self.0.warnings().iter().map(ToString::to_string).collect()
    }

    /// The GameShark codes, which the ROM's bytes do not show.
    #[getter]
    fn _ram_cheats(&self) -> Vec<String> {
        self.0.ram_cheats()
    }

    fn __bytes__(&self) -> &[u8] {
        self.0.rom()
    }

    fn __getnewargs__(&self) -> (&[u8], Vec<String>, Vec<String>) {
        (self.0.rom(), Vec::new(), self.0.ram_cheats())
    }
}

/// The saved state of one env between two frames, from the path or the bytes of a state file. That may also be
/// PyBoy's, stable-retro's, or BESS as SameBoy writes it.
#[pyclass(frozen, eq, module = "swarmboy")]
#[derive(PartialEq)]
pub struct State(pub swarmboy::State);

#[pymethods]
impl State {
    #[new]
    fn new(source: &Bound<PyAny>) -> Result<Self> {
        read(source, swarmboy::State::open, |bytes| swarmboy::State::from_bytes(bytes)).map(Self)
    }

    /// The model of Game Boy that the state was saved from: "dmg" or "cgb".
    #[getter]
    fn model(&self) -> &'static str {
        self.0.model().name()
    }

    /// Writes the state to a file, whole or not at all.
    ///
    /// Raises ValueError if that would replace a ROM or change a stored run, and OSError if the
    /// file is read-only or cannot be written.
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

/// A game's own battery save, from the path or the bytes of a .sav file or of PyBoy's .ram.
#[pyclass(frozen, eq, module = "swarmboy")]
#[derive(PartialEq)]
pub struct Battery(pub swarmboy::Battery);

#[pymethods]
impl Battery {
    #[new]
    fn new(source: &Bound<PyAny>) -> Result<Self> {
        read(source, swarmboy::Battery::open, |bytes| Ok(swarmboy::Battery::from_bytes(bytes)))
            .map(Self)
    }

    /// Writes the battery save to a file, whole or not at all. A name that ends in .ram gets
    /// PyBoy's form.
    ///
    /// Raises ValueError if that would replace a ROM or change a stored run, and OSError if the
    /// file is read-only or cannot be written.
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

/// The labels of an RGBDS .sym file or a GBDK .noi file, from a path or its bytes. `symbols[name]` is (bank, address).
#[pyclass(frozen, module = "swarmboy")]
pub struct Symbols(pub swarmboy::Symbols);

#[pymethods]
impl Symbols {
    #[new]
    fn new(source: &Bound<PyAny>) -> Result<Self> {
        read(source, swarmboy::Symbols::open, |bytes| swarmboy::Symbols::from_bytes(bytes))
            .map(Self)
    }

    /// Returns the name of every label, sorted.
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
        self.0.contains(name)
    }

    fn __bytes__(&self) -> Vec<u8> {
        self.0.to_string().into()
    }

    fn __getnewargs__(&self) -> (Vec<u8>,) {
        (self.__bytes__(),)
    }
}

/// One env's run as its start state and its buttons, from the path or the bytes of a recording's
/// file.
#[pyclass(frozen, eq, module = "swarmboy")]
#[derive(PartialEq)]
pub struct Recording(pub swarmboy::Recording);

#[pymethods]
impl Recording {
    #[new]
    fn new(source: &Bound<PyAny>) -> Result<Self> {
        read(source, swarmboy::Recording::open, swarmboy::Recording::from_bytes).map(Self)
    }

    /// The length of the recording in frames.
    #[getter]
    fn frames(&self) -> u64 {
        self.0.frames()
    }

    /// The EMULATION_REVISION of the release that made the recording.
    #[getter]
    fn revision(&self) -> u32 {
        self.0.revision()
    }

    /// The state that the recording starts from.
    #[getter]
    fn start(&self) -> State {
        State(self.0.start().clone())
    }

    /// Replays the recording on the CPU, and returns the state at its end. With `gif`, also writes
    /// a GIF to that path, with a picture every `frames_per_picture` frames. With `wav`, also writes
    /// the sound, and with `video` an .mp4, .mkv, .mov or .webm of both, which needs ffmpeg. `link` is the second ROM of a pair, if that is another.
    ///
    /// Raises RuntimeError, after writing those files, unless the replay ends in the recorded state.
    /// Raises ValueError if one would replace a ROM, change a stored run or have another
    /// format's extension. Ctrl-C interrupts a replay.
    #[pyo3(signature = (rom, *, gif=None, frames_per_picture=3, boot_rom=None, wav=None, video=None, link=None))]
    #[allow(clippy::too_many_arguments, reason = "they are keywords in Python")]
    fn replay(
        &self,
        py: Python,
        rom: &Bound<'_, PyAny>,
        gif: Option<PathBuf>,
        frames_per_picture: u32,
        boot_rom: Option<Vec<u8>>,
        wav: Option<PathBuf>,
        video: Option<PathBuf>,
        link: Option<&Bound<'_, PyAny>>,
    ) -> Result<State> {
        let side = |rom: &Bound<PyAny>| -> Result<_> {
            let cartridge = match rom.cast::<Cartridge>() {
                Ok(cartridge) => cartridge.get().0.clone(),
                Err(_) => Cartridge::new(rom, Vec::new(), Vec::new())?.0,
            };
            Ok(boot_rom.iter().cloned().fold(Swarm::builder(cartridge), SwarmBuilder::boot_rom))
        };
        let first = side(rom)?.backend(Backend::Cpu).interrupt_when(ctrl_c_hook()?);
        let settings = link.map(side).transpose()?.into_iter().fold(first, SwarmBuilder::link);
        let gif = gif.as_deref().map(|path| (path, frames_per_picture));
        let replay = || self.0.replay_to_files(settings, gif, wav.as_deref(), video.as_deref());
        Ok(State(py.detach(replay)?.save_state(0)?))
    }

    /// Writes the recording to a file, whole or not at all.
    ///
    /// Raises ValueError if that would replace a ROM or change a stored run, and OSError if the
    /// file is read-only or cannot be written.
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

/// A whole swarm or environment at one moment, from the path or the bytes of a checkpoint's file.
#[pyclass(frozen, eq, module = "swarmboy")]
#[derive(PartialEq)]
pub struct Checkpoint(pub swarmboy::Checkpoint);

#[pymethods]
impl Checkpoint {
    #[new]
    fn new(source: &Bound<PyAny>) -> Result<Self> {
        read(source, swarmboy::Checkpoint::open, swarmboy::Checkpoint::from_bytes).map(Self)
    }

    /// Writes the checkpoint to a file, whole or not at all.
    ///
    /// Raises ValueError if that would replace a ROM or change a stored run, and OSError if the
    /// file is read-only or cannot be written.
    fn save(&self, py: Python, path: PathBuf) -> Result<()> {
        Ok(py.detach(|| self.0.save(path))?)
    }

    /// Returns a copy of the checkpoint that also holds `bytes` under a name of four letters.
    fn _with(&self, tag: [u8; 4], bytes: &[u8]) -> Self {
        let mut checkpoint = self.0.clone();
        checkpoint.attach(tag, bytes);
        Self(checkpoint)
    }

    fn _attachment(&self, tag: [u8; 4]) -> Result<Option<Vec<u8>>> {
        Ok(self.0.attachment(tag)?)
    }

    fn __bytes__(&self) -> Vec<u8> {
        self.0.to_bytes()
    }

    fn __getnewargs__(&self) -> (Vec<u8>,) {
        (self.0.to_bytes(),)
    }
}
