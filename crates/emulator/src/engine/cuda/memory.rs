//! Looking into the envs on a GPU, and writing to them.

use std::ops::Range;

use swarmboy_driver::{ByValue, DeviceSliceMut};
use swarmboy_machine::{Location, Status};

use super::Cuda;
use super::args::{Places, Selection, block_for_each, thread_for_each};
use super::shelf::{MACHINE, decode, scaled};
use super::staging::LEAST_SCRATCH_BYTES;
use crate::Result;
use crate::input::Array;

impl Cuda {
    /// Queues filling a row for each env. `rows` must be of just that size.
    pub fn gather_on_device(
        &mut self,
        locations: &[Location],
        rows: DeviceSliceMut<u8>,
    ) -> Result<()> {
        let args = (
            ByValue(self.envs_from(0)),
            ByValue(self.staging.places(locations)?),
            rows.slice(..self.envs.len * locations.len())?,
        );
        // SAFETY: the arguments are the kernel's, each with an element for each block.
        unsafe { self.stream.launch(&self.functions.gather, block_for_each(self.envs.len), args) }
            .map_err(Into::into)
    }

    /// Fills a row for each of some envs.
    pub(super) fn read(
        &mut self,
        envs: Range<usize>,
        places: Places,
        rows: &mut [u8],
    ) -> Result<()> {
        assert!(envs.end <= self.envs.len && rows.len() == envs.len() * places.len as usize);
        let first = ByValue(self.envs_from(envs.start));
        let scratch = self.staging.scratch(rows.len())?.slice(..rows.len())?;
        // SAFETY: the arguments are the kernel's, each with an element for each block.
        unsafe {
            self.stream.launch(
                &self.functions.gather,
                block_for_each(envs.len()),
                (first, ByValue(places), scratch),
            )?
        };
        Ok(self.stream.download(scratch, rows)?)
    }

    /// Queues writing a row to those of some envs that are selected, counting from the first.
    pub(super) fn write(
        &mut self,
        envs: Range<usize>,
        places: Places,
        rows: Array<u8>,
        stride: usize,
        selection: Selection,
    ) -> Result<()> {
        assert!(
            envs.end <= self.envs.len
                && rows.len() == (envs.len() - 1) * stride + places.len as usize
        );
        let first = ByValue(self.envs_from(envs.start));
        let rows = match rows {
            Array::Device(rows) => rows,
            Array::Host(rows) => {
                let scratch = self.staging.scratch(rows.len())?;
                self.stream.upload(rows, scratch.slice_mut(..rows.len())?)?;
                scratch.as_slice()
            }
        };
        let args =
            (first, ByValue(places), rows, stride as u32, ByValue(selection), envs.len() as u32);
        // SAFETY: the arguments are the kernel's, each with an element for each env.
        unsafe { self.stream.launch(&self.functions.scatter, thread_for_each(envs.len()), args) }
            .map_err(Into::into)
    }

    pub(super) fn read_statuses(&mut self, envs: Range<usize>) -> Result<Vec<Status>> {
        const STATUS: usize = size_of::<Status>();
        let (mut all, scratch) =
            (vec![0; envs.len() * STATUS], self.staging.scratch(LEAST_SCRATCH_BYTES)?);
        for (bytes, first) in
            all.chunks_mut(LEAST_SCRATCH_BYTES).zip(envs.step_by(LEAST_SCRATCH_BYTES / STATUS))
        {
            let count = bytes.len() / STATUS;
            let args = (
                self.envs.machines.slice(scaled(&(first..first + count), MACHINE))?,
                &*scratch,
                count as u32,
            );
            // SAFETY: the arguments are the kernel's, and both sides have `count` elements.
            unsafe { self.stream.launch(&self.functions.statuses, thread_for_each(count), args)? };
            self.stream.download(scratch.slice(..bytes.len())?, bytes)?;
        }
        all.chunks(STATUS).map(decode).collect()
    }
}
