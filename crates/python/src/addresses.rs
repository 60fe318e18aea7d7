//! Lists of addresses.

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use swarmboy::{Address, Register};

/// A Game Boy address as Python passes it: a pair of an optional bank and a 16-bit address.
pub type Location = (Option<u16>, u16);

fn address((bank, address): Location) -> Address {
    bank.map_or(address.into(), |bank| Address::banked(bank, address))
}

#[derive(FromPyObject)]
enum Part {
    Range(Location, usize),
    Register(String),
}

#[pyclass(frozen, module = "swarmboy._native")]
pub struct Addresses(pub swarmboy::Addresses);

#[pymethods]
impl Addresses {
    #[new]
    fn new(parts: Vec<Part>) -> PyResult<Self> {
        let add = |list: swarmboy::Addresses, part| match part {
            Part::Range(first, len) => Ok(list.range(address(first), len)),
            Part::Register(name) => register(&name).map(|register| list.register(register)),
        };
        parts.into_iter().try_fold(swarmboy::Addresses::new(), add).map(Self)
    }
}

fn register(name: &str) -> PyResult<Register> {
    Ok(match name {
        "a" => Register::A,
        "f" => Register::F,
        "b" => Register::B,
        "c" => Register::C,
        "d" => Register::D,
        "e" => Register::E,
        "h" => Register::H,
        "l" => Register::L,
        "sp" => Register::Sp,
        "pc" => Register::Pc,
        "locked_up" => Register::LockedUp,
        "sound" => Register::Sound,
        "tilt" => Register::Tilt,
        "pc_bank" => Register::PcBank,
        _ => return Err(PyValueError::new_err(format!("there is no register called {name:?}"))),
    })
}
