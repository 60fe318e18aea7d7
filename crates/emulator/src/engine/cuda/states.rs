//! Moving states within the GPU, and observing them.

use std::ops::Range;

use swarmboy_driver::ByValue;

use super::Cuda;
use super::args::{PIECE, Rows, Selection, block_for_each, thread_for_each};
use super::shelf::{MACHINE, Shelf, scaled};
use crate::Result;
use crate::observation::Source;

/// Envs are copied to each other through a buffer that holds this many pieces of each at a time.
const STRIPE: u64 = 128;

impl Cuda {
    /// Queues making the observations of those of some envs that are selected, counting from the first.
    pub(super) fn observe(&self, envs: Range<usize>, selection: Selection) -> Result<()> {
        let machines = self.envs.machines.slice(scaled(&envs, MACHINE))?;
        let observations =
            self.observations.slice(scaled(&envs, self.batch.observation.bytes()))?;
        let (functions, config, selection) =
            (&self.functions, block_for_each(envs.len()), ByValue(selection));
        // SAFETY: the arguments are the kernel's, and each has an element for each block.
        unsafe {
            match self.batch.observation.source() {
                Source::Picture(view) => self.stream.launch(
                    &functions.observe,
                    config,
                    (machines, observations, selection, ByValue(view)),
                )?,
                Source::Tiles(grid) => self.stream.launch(
                    &functions.observe_tiles,
                    config,
                    (machines, observations, selection, ByValue(grid)),
                )?,
                Source::None => {}
            }
        }
        Ok(())
    }

    /// Queues beginning the next episode of the selected envs.
    pub(super) fn begin_episodes(&self, selection: Selection) -> Result<()> {
        let (envs, count) = (self.envs.len, self.envs.len as u32);
        let args = (&self.seeds, &self.picks, ByValue(selection), self.starts.len as u32, count);
        // SAFETY: the arguments are the kernel's, each with an element for each env.
        unsafe { self.stream.launch(&self.functions.pick_starts, thread_for_each(envs), args)? };
        self.copy(&self.starts, &self.envs, Selection::each(self.picks.device_ptr()))?;
        let args = (
            &self.envs.machines,
            &self.seeds,
            ByValue(selection),
            u32::from(self.batch.variation.div),
            count,
        );
        // SAFETY: as above, and the selected envs are valid.
        unsafe { self.stream.launch(&self.functions.begin_episodes, thread_for_each(envs), args)? };
        self.observe(0..envs, selection)
    }

    /// Queues a copy between two shelves. The selection has a row for each state of `to`.
    pub(super) fn copy(&self, from: &Shelf, to: &Shelf, selection: Selection) -> Result<()> {
        for (source, destination) in from.rows().into_iter().zip(to.rows()) {
            // SAFETY: the rows are whole, and only those that `from` has are selected.
            unsafe {
                self.copy_rows(
                    [source, destination],
                    to.len,
                    source.stride,
                    selection.indexing(from.len),
                    false,
                )?
            };
        }
        Ok(())
    }

    /// Queues a copy among the envs, in which a source may also be a destination.
    pub(super) fn copy_among_envs(&mut self, selection: Selection) -> Result<()> {
        let (envs, selection) = (self.envs.len, selection.indexing(self.envs.len));
        let buffer = Rows {
            first: self.staging.scratch(envs * STRIPE as usize * PIECE)?.device_ptr(),
            stride: STRIPE,
        };
        for rows in self.envs.rows() {
            for offset in (0..rows.stride).step_by(STRIPE as usize) {
                let (stripe, pieces) = (
                    Rows { first: rows.first + offset * PIECE as u64, ..rows },
                    STRIPE.min(rows.stride - offset),
                );
                // SAFETY: the stripe lies within each env, and the buffer has a row for each.
                unsafe {
                    self.copy_rows([stripe, buffer], envs, pieces, selection, false)?;
                    self.copy_rows([buffer, stripe], envs, pieces, selection, true)?;
                }
            }
        }
        Ok(())
    }

    /// # Safety
    ///
    /// As for the kernel, with `count` blocks.
    unsafe fn copy_rows(
        &self,
        [from, to]: [Rows; 2],
        count: usize,
        pieces: u64,
        selection: Selection,
        straight: bool,
    ) -> Result<()> {
        let args =
            (ByValue(from), ByValue(to), pieces as u32, ByValue(selection), u32::from(straight));
        let config = block_for_each(if pieces == 0 { 0 } else { count });
        // SAFETY: the arguments are the kernel's, and the caller vouches for the rest.
        unsafe { self.stream.launch(&self.functions.copy_rows, config, args) }.map_err(Into::into)
    }
}
