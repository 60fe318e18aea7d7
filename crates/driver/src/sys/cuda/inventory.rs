//! Facts about the driver and its devices.

use cust::device::{Device, DeviceAttribute};

use super::api;
use super::status::through_cust;
use crate::{DeviceInfo, Result};

pub fn driver_version() -> Result<u32> {
    let mut version = 0_u32;
    // SAFETY: it writes one `int`.
    unsafe { api::cuDriverGetVersion((&raw mut version).cast())? };
    Ok(version)
}

/// `ordinal` must be below [`device_count`](super::device_count).
pub fn device_info(ordinal: u32) -> Result<DeviceInfo> {
    let device = through_cust(|| Device::get_device(ordinal))?;
    let attribute = |which| through_cust(|| device.get_attribute(which)).map(i32::cast_unsigned);
    Ok(DeviceInfo {
        ordinal,
        name: through_cust(|| device.name())?,
        uuid: uuid(device)?,
        compute_capability: (
            attribute(DeviceAttribute::ComputeCapabilityMajor)?,
            attribute(DeviceAttribute::ComputeCapabilityMinor)?,
        ),
        multiprocessors: attribute(DeviceAttribute::MultiprocessorCount)?,
        total_bytes: through_cust(|| device.total_memory())? as u64,
        is_integrated: attribute(DeviceAttribute::Integrated)? != 0,
        has_kernel_timeout: attribute(DeviceAttribute::KernelExecTimeout)? != 0,
    })
}

/// The first version of the call, which gives a MIG instance the UUID of its whole GPU.
fn uuid(device: Device) -> Result<String> {
    let mut bytes = [0; 16];
    // SAFETY: it writes 16 bytes.
    unsafe { api::cuDeviceGetUuid(&raw mut bytes, device.as_raw())? };
    let digits = format!("{:032x}", u128::from_be_bytes(bytes));
    Ok([0..8, 8..12, 12..16, 16..20, 20..32].map(|group| &digits[group]).join("-"))
}
