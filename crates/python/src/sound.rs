//! An env's sound.

use std::path::PathBuf;

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyByteArray;

use crate::error::Result;

/// A stretch of one env's sound, in stereo. It is empty unless it is given the bytes of `samples`. `+` joins two.
#[pyclass(frozen, eq, module = "swarmboy")]
#[derive(PartialEq)]
pub struct Sound(pub swarmboy::Sound);

#[pymethods]
impl Sound {
    /// The samples in a second, for each ear.
    #[classattr]
    const SAMPLE_RATE: u32 = swarmboy::Sound::SAMPLE_RATE;

    #[new]
    #[pyo3(signature = (samples=&[][..], /), text_signature = "(samples=b'', /)")]
    fn new(samples: &[u8]) -> PyResult<Self> {
        let (whole, []) = samples.as_chunks::<4>() else {
            return Err(PyValueError::new_err("a sample has four bytes"));
        };
        Ok(Self(bytemuck::pod_collect_to_vec::<_, [i16; 2]>(whole).into()))
    }

    fn __getnewargs__(&self) -> (&[u8],) {
        (bytemuck::cast_slice(self.0.samples()),)
    }

    fn __repr__(&self) -> String {
        format!("<Sound of {:.2} s>", self.0.duration().as_secs_f64())
    }

    /// The levels of the Game Boy's mixer, as a NumPy array [samples, 2] of int16 with the left ear first.
    /// They are the same on every backend. Silence is any steady level, and need not be 0.
    #[getter]
    fn samples<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        array(py, self.0.samples())
    }

    /// Returns the samples as a speaker gets them, through the Game Boy's high-pass filter.
    fn filtered<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        array(py, &self.0.filtered())
    }

    /// Writes the filtered sound as a WAV file, whole or not at all.
    ///
    /// Raises ValueError if that would replace a ROM, change a stored run or have another format's
    /// extension, and OSError if the file is read-only or cannot be written.
    fn save(&self, path: PathBuf) -> Result<()> {
        Ok(self.0.save_wav(path)?)
    }

    fn __len__(&self) -> usize {
        self.0.samples().len()
    }

    fn __add__(&self, later: &Self) -> Self {
        Self([self.0.samples(), later.0.samples()].concat().into())
    }
}

fn array<'py>(py: Python<'py>, samples: &[[i16; 2]]) -> PyResult<Bound<'py, PyAny>> {
    let bytes = PyByteArray::new(py, bytemuck::cast_slice(samples));
    py.import("numpy")?
        .call_method1("frombuffer", (bytes, "int16"))?
        .call_method1("reshape", (-1, 2))
}
