//! The way from the host's arrays to a kernel's arguments.

use std::collections::VecDeque;

use bytemuck::NoUninit;
use swarmboy_driver::{Device, DeviceBuffer, DeviceSlice, PinnedBuffer, Stream};
use swarmboy_machine::Location;

use super::args;
use crate::input::{Array, Selection};
use crate::{Result, Watchdog};

/// How many lists of addresses are kept on the device.
const LISTS: usize = 16;
/// Room for all of one env's address space, or for the statuses of many envs.
pub const LEAST_SCRATCH_BYTES: usize = 0x1_0000;

/// An array that goes to the device without waiting for the work before it.
pub struct Staged {
    pinned: PinnedBuffer<u8>,
    pub device: DeviceBuffer<u8>,
}

impl Staged {
    pub fn new(device: &Device, bytes: usize) -> Result<Self> {
        Ok(Self { pinned: device.alloc_pinned(bytes)?, device: device.alloc_zeros(bytes)? })
    }

    /// The array on the device: where it is, or else here.
    pub fn put<'a, T: NoUninit>(
        &'a mut self,
        stream: &Stream,
        array: Array<'a, T>,
    ) -> Result<DeviceSlice<'a, u8>> {
        match array {
            Array::Device(bytes) => Ok(bytes),
            Array::Host(values) => {
                let bytes = bytemuck::cast_slice(values);
                self.pinned.as_mut_slice()?[..bytes.len()].copy_from_slice(bytes);
                stream.upload_pinned_async(&mut self.pinned, self.device.as_mut_slice())?;
                Ok(self.device.slice(..bytes.len())?)
            }
        }
    }
}

pub struct Staging {
    device: Device,
    watchdog: Watchdog,
    mask: Staged,
    numbers: Staged,
    scratch: DeviceBuffer<u8>,
    /// The most recently used comes first.
    lists: VecDeque<(Vec<Location>, DeviceBuffer<Location>)>,
}

impl Staging {
    /// For selections of that many envs or slots.
    pub fn new(device: &Device, watchdog: &Watchdog, envs: usize, slots: usize) -> Result<Self> {
        Ok(Self {
            device: device.clone(),
            watchdog: watchdog.clone(),
            mask: Staged::new(device, envs)?,
            numbers: Staged::new(device, size_of::<i32>() * envs.max(slots))?,
            scratch: device.alloc_zeros(LEAST_SCRATCH_BYTES)?,
            lists: VecDeque::new(),
        })
    }

    /// It holds for the kernels that are queued before the next.
    pub fn selection(&mut self, stream: &Stream, selection: Selection) -> Result<args::Selection> {
        Ok(match selection {
            Selection::All(number) => args::Selection::all(number),
            Selection::Masked(mask, number) => {
                args::Selection::masked(stream.address_of(self.mask.put(stream, mask)?)?, number)
            }
            // Several kernels must see the same numbers, whatever other streams do to the caller's.
            Selection::Each(Array::Device(numbers)) => {
                stream.copy_async(numbers, self.numbers.device.slice_mut(..numbers.len())?)?;
                args::Selection::each(self.numbers.device.device_ptr())
            }
            Selection::Each(numbers) => {
                args::Selection::each(stream.address_of(self.numbers.put(stream, numbers)?)?)
            }
        })
    }

    /// At least that much memory, for the length of one call. It keeps the largest size asked for.
    pub fn scratch(&mut self, bytes: usize) -> Result<&mut DeviceBuffer<u8>> {
        if bytes > self.scratch.len() {
            self.scratch =
                self.watchdog.allocate(bytes as u64, || self.device.alloc_zeros(bytes))??;
        }
        Ok(&mut self.scratch)
    }

    /// A list is copied to the device only when it is new.
    pub fn places(&mut self, locations: &[Location]) -> Result<args::Places> {
        let known = self.lists.iter().position(|(list, _)| list == locations);
        let entry = match known.and_then(|index| self.lists.remove(index)) {
            Some(entry) => entry,
            None => (
                locations.into(),
                self.watchdog.allocate(size_of_val(locations) as u64, || {
                    self.device.alloc_from(locations)
                })??,
            ),
        };
        let places =
            args::Places { list: entry.1.device_ptr(), first: 0, len: locations.len() as u32 };
        self.lists.truncate(LISTS - 1);
        self.lists.push_front(entry);
        Ok(places)
    }
}
