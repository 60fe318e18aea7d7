//! The memory in which envs collect their sound.

use swarmboy_driver::{Device, DeviceBuffer};
use swarmboy_machine::kernel_args::{self, Array, Slice};

use super::Cuda;
use super::kernels::array;
use crate::Result;
use crate::engine::Speakers;

/// A row of words for each env that is listened to, and the number of each env's row.
pub struct SpeakerBuffers {
    rows: DeviceBuffer<u32>,
    row_of_env: DeviceBuffer<i32>,
    words: usize,
}

impl Cuda {
    pub(super) fn replace_speakers(&mut self, speakers: &Speakers) -> Result<()> {
        let mut numbers = vec![-1; self.envs.len];
        speakers.envs.iter().zip(0..).for_each(|(&env, row)| numbers[env] = row);
        let allocate = |device: &Device| -> Result<_> {
            let mut row_of_env = device.alloc_zeros(numbers.len())?;
            self.kernels.stream.upload(&numbers, row_of_env.as_mut_slice())?;
            let rows = device.alloc_zeros(speakers.envs.len() * speakers.words)?;
            Ok(SpeakerBuffers { rows, row_of_env, words: speakers.words })
        };
        let bytes = speakers.bytes() + size_of_val(&numbers[..]) as u64;
        self.speakers = match speakers.envs.is_empty() {
            true => None,
            false => Some(self.watchdog.allocate(bytes, || allocate(&self.device))??),
        };
        Ok(())
    }

    pub(super) fn download_speakers(&self) -> Result<Vec<u32>> {
        self.speakers.as_ref().map_or(Ok(Vec::new()), |speakers| self.download(&speakers.rows))
    }

    /// Returns the speakers as a kernel's argument.
    pub(super) fn speaker_args(&self) -> kernel_args::Speakers {
        self.speakers.as_ref().map_or(kernel_args::Speakers::NONE, |speakers| {
            let row_of_env: Array<i32> = array(&speakers.row_of_env);
            kernel_args::Speakers {
                rows: Slice::new(array(&speakers.rows), speakers.words),
                row_of_env,
            }
        })
    }
}
