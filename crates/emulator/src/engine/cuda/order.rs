//! The order in which envs are assigned to warps. The order affects the speed, and never the
//! results.

use std::iter;

use swarmboy_driver::{Device, DeviceBuffer};
use swarmboy_machine::fast::{GROUPS, GroupCounts, GroupPlaces, NO_ENV};
use swarmboy_machine::kernel_args::{
    Array, CountGroups, LaunchSize, ListGroups, Machine, PlaceGroups, Sort,
};

use super::kernels::{Kernels, array, thread_for_each};
use crate::Result;

/// This many of the envs that run at once share one spare place of a sorted order.
const ENVS_PER_SPARE_PLACE: usize = 8;
/// How many threads list the envs. With so few, each group comes out roughly in the order of its envs'
/// indices. The envs of a warp then lie closer together in memory, which makes them run faster.
const LISTED_AT_ONCE: usize = 2048;

pub struct Order {
    /// How many of the envs the GPU runs at once.
    resident: usize,
    /// How many places of the order have no env. An order that is never sorted has none.
    spare: usize,
    counts: DeviceBuffer<u32>,
    group_places: DeviceBuffer<GroupPlaces>,
    groups: DeviceBuffer<u16>,
    /// How much work each env did in its last kernel launch, which is about the number of passes
    /// that it made in sprints.
    pub efforts: DeviceBuffer<u32>,
    /// The order in which envs are assigned to warps. Its [places](Self::len) hold the index of every env
    /// once, and [`NO_ENV`] otherwise. One more element follows, for an env that runs alone.
    pub envs: DeviceBuffer<u32>,
}

impl Order {
    /// The bytes that do not depend on the number of envs. The spare places take 256 for each
    /// multiprocessor at most, and are left to the headroom.
    pub const SHARED_BYTES: usize =
        GROUPS * size_of::<GroupPlaces>() + size_of::<GroupCounts>() + size_of::<u32>();

    /// Returns the envs in the order of their indices, with spare places if they are to be sorted.
    pub fn new(device: &Device, envs: usize, is_sorted: bool) -> Result<Self> {
        let resident =
            envs.min(device.multiprocessors().max(1) as usize * LaunchSize::RESIDENT_ENVS);
        let spare = if is_sorted { resident / ENVS_PER_SPARE_PLACE } else { 0 };
        let order = (0..envs as u32).chain(iter::repeat_n(NO_ENV, spare + 1));
        Ok(Self {
            resident,
            spare,
            counts: device.alloc_zeros(GroupCounts::WORDS)?,
            group_places: device.alloc_zeros(GROUPS)?,
            groups: device.alloc_zeros(envs)?,
            efforts: device.alloc_zeros(envs)?,
            envs: device.alloc_from(&order.collect::<Vec<_>>())?,
        })
    }

    /// Returns how many places the order has.
    pub fn len(&self) -> usize {
        self.efforts.len() + self.spare
    }

    pub fn is_sorted(&self) -> bool {
        self.spare > 0
    }

    /// Queues sorting the order in which envs are assigned to warps, so that those likely to behave
    /// alike lie together.
    ///
    /// # Safety
    ///
    /// `machines` must have an element for each env, and so must `buttons` if there is such an array.
    pub unsafe fn sort(
        &mut self,
        kernels: &Kernels,
        machines: Array<Machine>,
        buttons: Array<u8>,
    ) -> Result<()> {
        let envs = self.efforts.len();
        let sort = Sort {
            efforts: array(&self.efforts),
            buttons,
            machines,
            groups: array(&self.groups),
            counts: array(&self.counts),
            group_places: array(&self.group_places),
            order: array(&self.envs),
            envs: envs as u64,
            spare: self.spare as u32,
            resident: self.resident as u32,
        };
        kernels.stream.zero_async(self.counts.as_mut_slice())?;
        // SAFETY: the sort needs an element for each env, place or group in every array, and counts of
        // zero. `new` has sized the buffers so, this function's contract covers the arguments, and the
        // counts have just been zeroed. One stream runs the three kernels in their order.
        unsafe {
            kernels.launch(thread_for_each(self.len()), CountGroups(sort))?;
            kernels.launch(thread_for_each(GROUPS), PlaceGroups(sort))?;
            kernels.launch(thread_for_each(LISTED_AT_ONCE), ListGroups(sort))
        }
    }
}
