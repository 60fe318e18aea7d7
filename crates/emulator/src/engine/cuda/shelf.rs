//! States in a GPU's memory: the envs, the slots or the starts.

use std::ops::Range;

use bytemuck::CheckedBitPattern;
use swarmboy_driver::{Device, DeviceBuffer, Stream};
use swarmboy_machine::Machine;

use super::args::{PIECE, Rows};
use crate::engine::{Env, Game};
use crate::{Error, Result};

pub const MACHINE: usize = size_of::<Machine>();

pub struct Shelf {
    pub machines: DeviceBuffer<u8>,
    pub rams: DeviceBuffer<u8>,
    pub len: usize,
    pub ram_bytes: usize,
}

impl Shelf {
    /// Its states are not valid until they have been written.
    pub fn new(device: &Device, game: &Game, len: usize) -> Result<Self> {
        let ram_bytes = game.cartridge.ram_bytes();
        Ok(Self {
            machines: device.alloc_zeros(len * MACHINE)?,
            rams: device.alloc_zeros(len * ram_bytes)?,
            len,
            ram_bytes,
        })
    }

    pub fn of(device: &Device, game: &Game, states: &[Env]) -> Result<Self> {
        let machines: Vec<_> = states.iter().map(|env| bytemuck::bytes_of(&*env.machine)).collect();
        let rams: Vec<_> = states.iter().map(|env| &env.ram[..]).collect();
        let (machines, rams) =
            (device.alloc_from(&machines.concat())?, device.alloc_from(&rams.concat())?);
        Ok(Self { machines, rams, len: states.len(), ram_bytes: game.cartridge.ram_bytes() })
    }

    /// The machines and the RAMs, each row as long as its stride.
    pub fn rows(&self) -> [Rows; 2] {
        [(&self.machines, MACHINE), (&self.rams, self.ram_bytes)].map(|(buffer, bytes)| Rows {
            first: buffer.device_ptr(),
            stride: (bytes / PIECE) as u64,
        })
    }

    pub fn set(&mut self, stream: &Stream, index: usize, value: &Env) -> Result<()> {
        let one = index..index + 1;
        stream.upload(
            bytemuck::bytes_of(&*value.machine),
            self.machines.slice_mut(scaled(&one, MACHINE))?,
        )?;
        Ok(stream.upload(&value.ram, self.rams.slice_mut(scaled(&one, self.ram_bytes))?)?)
    }

    pub fn get(&self, stream: &Stream, index: usize) -> Result<Env> {
        let (machine, ram) = self.download(stream, index..index + 1)?;
        Ok(Env { machine: Box::new(decode(&machine)?), ram })
    }

    /// The bytes of some machines, and of their cartridges' RAM.
    pub fn download(&self, stream: &Stream, indices: Range<usize>) -> Result<(Vec<u8>, Vec<u8>)> {
        let (mut machines, mut rams) =
            (vec![0; indices.len() * MACHINE], vec![0; indices.len() * self.ram_bytes]);
        stream.download(self.machines.slice(scaled(&indices, MACHINE))?, &mut machines)?;
        stream.download(self.rams.slice(scaled(&indices, self.ram_bytes))?, &mut rams)?;
        Ok((machines, rams))
    }

    /// Copies the bytes at `offset` in one machine.
    pub fn download_part(
        &self,
        stream: &Stream,
        index: usize,
        offset: usize,
        bytes: &mut [u8],
    ) -> Result<()> {
        let start = index * MACHINE + offset;
        Ok(stream.download(self.machines.slice(start..start + bytes.len())?, bytes)?)
    }
}

/// The elements that belong to some rows, at `size` for each.
pub fn scaled(rows: &Range<usize>, size: usize) -> Range<usize> {
    rows.start * size..rows.end * size
}

pub fn decode<T: CheckedBitPattern>(bytes: &[u8]) -> Result<T> {
    bytemuck::checked::try_pod_read_unaligned(bytes).map_err(|_| Error::CorruptDeviceMemory)
}
