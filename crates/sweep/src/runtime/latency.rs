//! What small calls cost, and how fast copies go.

use std::collections::BTreeMap;
use std::ffi::{c_int, c_void};
use std::time::Instant;
use std::{env, ptr};

use swarmboy_blas::driver::{Device, LaunchConfig, Stream};
use swarmboy_blas::{Blas, Gemm};

use super::median;
use crate::{Error, Result};

/// The launches in one sample: fewer than the driver's queue holds, so that none waits for the GPU.
const LAUNCHES: u32 = 200;
const TRANSFER_BYTES: usize = 64 << 20;

type Handle = *mut c_void;
type LaunchKernel = unsafe extern "C" fn(
    Handle,
    u32,
    u32,
    u32,
    u32,
    u32,
    u32,
    u32,
    Handle,
    *const Handle,
    Handle,
) -> c_int;

fn seconds(work: impl FnOnce() -> Result<()>) -> Result<f64> {
    let start = Instant::now();
    work().map(|()| start.elapsed().as_secs_f64())
}

fn median_seconds(rounds: usize, mut work: impl FnMut() -> Result<()>) -> Result<f64> {
    Ok(median((0..rounds).map(|_| seconds(&mut work)).collect::<Result<_>>()?))
}

/// Returns the median time to launch a 2x2 product of device buffers and wait for it, in
/// microseconds.
pub fn warm_2x2_us(device: &Device, blas: &Blas, stream: &Stream) -> Result<f64> {
    let (a, mut c) = (device.alloc_from(&[1.0, 2.0, 3.0, 4.0])?, device.alloc_zeros(4)?);
    let product = || {
        blas.sgemm(stream, Gemm::new(2, 2, 2), a.as_slice(), a.as_slice(), c.as_mut_slice())?;
        Ok(stream.synchronize()?)
    };
    Ok(1e6 * median_seconds(5001, product)?)
}

/// Returns the host's median time to launch a GPU kernel, in microseconds: first through a
/// `Stream`, then by calling `cuLaunchKernel` directly. The GPU's context is current for both.
pub fn launches_us(device: &Device, stream: &Stream) -> Result<[f64; 2]> {
    device.bind_to_thread()?;
    let failed = |cause: &dyn std::fmt::Display| Error::measuring("cuLaunchKernel", cause);
    let system = if cfg!(windows) { "nvcuda.dll" } else { "libcuda.so.1" };
    let name = env::var_os("SWARMBOY_CUDA_DRIVER")
        .filter(|name| !name.is_empty())
        .unwrap_or(system.into());
    // SAFETY: loading a library runs its initialisers. This is the driver library that opening
    // `device` has already loaded, so none runs again.
    let driver = unsafe { libloading::Library::new(name) }.map_err(|cause| failed(&cause))?;
    // SAFETY: the symbol must have the type that it is read as, and `LaunchKernel` is the signature
    // of `cuLaunchKernel` in `cuda.h`. `driver` outlives every call of the pointer.
    let raw_launch = *unsafe { driver.get::<LaunchKernel>(b"cuLaunchKernel") }
        .map_err(|cause| failed(&cause))?;

    let empty = device.load_ptx(include_str!("empty.ptx"))?.function("empty")?;
    let buffer = device.alloc_zeros::<u32>(1)?;
    let (mut address, mut len) = (buffer.device_ptr(), 1_u32);
    let parameters: [Handle; 3] =
        [(&raw mut address).cast(), (&raw mut address).cast(), (&raw mut len).cast()];
    let (raw_function, raw_stream) = (empty.as_raw(), stream.as_raw());
    let ours = || {
        // SAFETY: two addresses and a `u32` match the parameters in `empty.ptx`, and the kernel
        // touches no memory.
        unsafe { stream.launch(&empty, LaunchConfig::new(1, 32), (&buffer, &buffer, 1_u32)) }
            .map_err(Error::from)
    };
    // SAFETY: `parameters` points at two addresses and a `u32`, which match `empty.ptx` and outlive
    // the call, and the kernel touches no memory. `empty` and `stream` keep both handles live, and
    // their context has been made current above.
    let raw = || match unsafe {
        raw_launch(
            raw_function,
            1,
            1,
            1,
            32,
            1,
            1,
            0,
            raw_stream,
            parameters.as_ptr(),
            ptr::null_mut(),
        )
    } {
        0 => Ok(()),
        code => Err(failed(&code)),
    };
    let mut samples = [Vec::new(), Vec::new()];
    for _ in 0..201 {
        for (launch, samples) in
            [&ours as &dyn Fn() -> Result<()>, &raw].into_iter().zip(&mut samples)
        {
            stream.synchronize()?;
            samples.push(
                1e6 * seconds(|| (0..LAUNCHES).try_for_each(|_| launch()))? / f64::from(LAUNCHES),
            );
        }
    }
    Ok(samples.map(median))
}

/// Returns the median time to allocate 1 MiB of zeros on the GPU and drop it, with and without a
/// memory pool, in microseconds.
pub fn allocations_us(device: &Device, stream: &Stream) -> Result<BTreeMap<&'static str, f64>> {
    let pool = device.pool()?;
    let pooled =
        median_seconds(201, || Ok(pool.alloc_zeros_async::<u8>(stream, 1 << 20).map(drop)?))?;
    let plain = median_seconds(21, || Ok(device.alloc_zeros::<u8>(1 << 20).map(drop)?))?;
    Ok([("pooled", 1e6 * pooled), ("plain", 1e6 * plain)].into())
}

/// Returns the median rates of copies to, from and within the GPU's memory, in GB/s. Uploads and
/// downloads are measured with both ordinary and pinned host memory.
pub fn transfers(device: &Device, stream: &Stream) -> Result<BTreeMap<&'static str, f64>> {
    let (mut host, mut pinned) = (vec![1_u8; TRANSFER_BYTES], device.alloc_pinned(TRANSFER_BYTES)?);
    let (mut first, mut second) =
        (device.alloc_zeros(TRANSFER_BYTES)?, device.alloc_zeros(TRANSFER_BYTES)?);
    let rate = |copy: &mut dyn FnMut() -> swarmboy_blas::driver::Result<()>| {
        let seconds = median_seconds(5, || Ok(copy().and_then(|()| stream.synchronize())?))?;
        Ok::<_, Error>(TRANSFER_BYTES as f64 / 1e9 / seconds)
    };
    Ok(BTreeMap::from([
        ("upload", rate(&mut || stream.upload(&host, first.as_mut_slice()))?),
        ("download", rate(&mut || stream.download(first.as_slice(), &mut host))?),
        (
            "upload_pinned",
            rate(&mut || stream.upload_pinned_async(&mut pinned, first.as_mut_slice()))?,
        ),
        (
            "download_pinned",
            rate(&mut || stream.download_pinned_async(first.as_slice(), &mut pinned))?,
        ),
        ("copy", rate(&mut || stream.copy_async(first.as_slice(), second.as_mut_slice()))?),
    ]))
}
