//! The order in which envs are dealt to warps. It changes the speed alone.

use swarmboy_driver::{Device, DeviceBuffer, DeviceSlice, Function, Module, Result, Stream};
use swarmboy_machine::fast::GROUPS;

use super::args::thread_for_each;

/// On each multiprocessor, at the 128 registers that a thread takes.
const RESIDENT_ENVS: u32 = 512;

pub struct Order {
    count_groups: Function,
    place_groups: Function,
    list_groups: Function,
    /// How many envs the GPU runs at once.
    resident_envs: u32,
    counts: DeviceBuffer<u32>,
    starts: DeviceBuffer<u32>,
    groups: DeviceBuffer<u16>,
    /// What the last run took of each env.
    pub efforts: DeviceBuffer<u32>,
    /// Every env once, then a place for an env that runs alone.
    pub envs: DeviceBuffer<u32>,
}

impl Order {
    pub const BYTES_PER_ENV: usize = 2 * size_of::<u32>() + size_of::<u16>();
    pub const SHARED_BYTES: usize = (2 * GROUPS + 2) * size_of::<u32>();

    pub fn new(device: &Device, module: &Module, envs: usize) -> Result<Self> {
        Ok(Self {
            count_groups: module.function("count_groups")?,
            place_groups: module.function("place_groups")?,
            list_groups: module.function("list_groups")?,
            resident_envs: device.multiprocessors() * RESIDENT_ENVS,
            counts: device.alloc_zeros(GROUPS)?,
            starts: device.alloc_zeros(GROUPS + 1)?,
            groups: device.alloc_zeros(envs)?,
            efforts: device.alloc_zeros(envs)?,
            envs: device.alloc_from(&(0..envs as u32).chain([0]).collect::<Vec<_>>())?,
        })
    }

    /// Queues sorting the envs, so that those likely to behave alike lie together.
    pub fn sort(&mut self, stream: &Stream, buttons: DeviceSlice<u8>) -> Result<()> {
        let Self { counts, starts, groups, efforts, envs: order, .. } = self;
        let (buttons, envs) = (buttons.slice(..efforts.len())?, efforts.len() as u32);
        let each_env = thread_for_each(efforts.len());
        stream.zero_async(counts.as_mut_slice())?;
        // SAFETY: the arguments are the kernels', which run in their order on the same envs.
        unsafe {
            stream.launch(
                &self.count_groups,
                each_env,
                (&*efforts, buttons, &*groups, &*counts, envs),
            )?;
            stream.launch(
                &self.place_groups,
                thread_for_each(GROUPS + 1),
                (counts, &*starts, self.resident_envs),
            )?;
            stream.launch(&self.list_groups, each_env, (groups, starts, order, envs))
        }
    }
}
