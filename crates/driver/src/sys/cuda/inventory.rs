//! Facts about the driver and its devices.

use cust::device::{Device, DeviceAttribute};

use super::api;
use super::status::through_cust;
use crate::{DeviceInfo, Result};

/// Returns the newest CUDA version that the driver supports, as `1000 * major + 10 * minor`.
pub fn driver_version() -> Result<u32> {
    let mut version = 0_u32;
    // SAFETY: the driver writes one `int`, and `version` has that size and alignment.
    unsafe { api::cuDriverGetVersion((&raw mut version).cast())? };
    Ok(version)
}

/// Returns the properties of the device `ordinal`, which must be below
/// [`device_count`](super::device_count).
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

/// Returns a device's UUID as text. This uses the first version of `cuDeviceGetUuid`, which gives a
/// MIG instance the UUID of its whole GPU.
fn uuid(device: Device) -> Result<String> {
    let mut bytes = [0; 16];
    // SAFETY: the driver writes a 16-byte `CUuuid`, which is the size of `bytes`.
    unsafe { api::cuDeviceGetUuid(&raw mut bytes, device.as_raw())? };
    let digits = format!("{:032x}", u128::from_be_bytes(bytes));
    Ok([0..8, 8..12, 12..16, 16..20, 20..32].map(|group| &digits[group]).join("-"))
}
