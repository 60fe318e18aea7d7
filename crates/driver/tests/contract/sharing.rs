//! Pools, and what is shared between streams, threads and libraries.

use std::thread;

use swarmboy_driver::{Device, DeviceSliceMut, LaunchConfig, Pool, PoolUsage, Result};

use super::{kernel, many, read};

pub fn a_pool_reuses_memory_until_it_is_trimmed(device: &Device) -> Result<()> {
    const BYTES: u64 = 64 << 20;
    let (pool, stream) = (device.pool()?, device.stream()?);
    for round in 0..3_u8 {
        let mut buffer = pool.alloc_zeros_async(&stream, BYTES as usize)?;
        assert_eq!(read(&stream, buffer.slice(..2)?)?, [0, 0]);
        stream.upload(&[round + 1], buffer.slice_mut(..1)?)?;
        assert_eq!(pool.usage()?.used_bytes, BYTES);
        drop(buffer);
        stream.synchronize()?;
    }
    assert_eq!((pool.usage()?.used_bytes, pool.usage()?.reserved_bytes), (0, BYTES));
    assert!(pool.alloc_async::<u8>(&stream, 0)?.is_empty());
    Pool::trim_all(device.ordinal())?;
    assert_eq!(pool.usage()?, PoolUsage::default());
    assert!(pool.alloc_async::<u8>(&stream, 16 << 40).unwrap_err().is_out_of_memory());
    Ok(())
}

pub fn a_pooled_buffer_may_be_used_on_another_stream(device: &Device) -> Result<()> {
    let (pool, home, other, values) = (device.pool()?, device.stream()?, device.stream()?, many());
    let (source, mut copy) = (device.alloc_from(&values)?, device.alloc_zeros(values.len())?);
    let mut pooled = pool.alloc_async(&home, values.len())?;
    other.copy_async(source.as_slice(), pooled.as_mut_slice())?;
    other.copy_async(pooled.as_slice(), copy.as_mut_slice())?;
    drop(pooled);
    // This is likely to get the same memory.
    let _zeros = pool.alloc_zeros_async::<u32>(&home, values.len())?;
    home.synchronize()?;
    assert!(read(&other, copy.as_slice())? == values);
    Ok(())
}

pub fn another_librarys_stream_and_memory_can_be_borrowed(device: &Device) -> Result<()> {
    let library = Device::open(device.ordinal())?;
    assert_eq!(library.raw_context(), device.raw_context());
    let (stream, buffer) = (library.stream()?, library.alloc_from(&[1_u32, 2, 3])?);
    // SAFETY: `middle` is the second of the buffer's three `u32`s, and no other slice of it is in
    // use. The stream belongs to the same primary context, and both it and the buffer outlive the
    // borrows and their work.
    unsafe {
        let middle = DeviceSliceMut::<u32>::from_raw_parts(device, buffer.device_ptr() + 4, 1);
        device.borrow_stream(stream.as_raw())?.zero_async(middle)?;
    }
    assert_eq!(read(&stream, buffer.as_slice())?, [1, 0, 3]);
    Ok(())
}

pub fn shared_memory_has_a_limit(device: &Device) -> Result<()> {
    let function = kernel(device, "nothing")?;
    function.allow_shared_bytes(48 << 10)?;
    let error = function.allow_shared_bytes(u32::MAX).unwrap_err();
    assert_eq!(error.help().unwrap(), "ask for no more shared memory than the GPU has");
    Ok(())
}

/// Has eight threads each allocate, launch and drop `rounds` times, and checks that no memory is
/// leaked.
pub fn rounds_on_threads_leak_nothing(device: &Device, rounds: usize) -> Result<()> {
    let (pool, scale) = (&device.pool()?, &kernel(device, "scale")?);
    let work = || {
        let (stream, ones) = (device.stream()?, device.alloc_from(&[1.0_f32; 256])?);
        for round in 0..rounds {
            let (len, factor) = (1 + round % 256, round as f32);
            // Now and then the buffer is not from the pool, and the result is checked.
            let is_rare = round % 100 == 0;
            let mut buffer =
                if is_rare { device.alloc_zeros(len)? } else { pool.alloc_async(&stream, len)? };
            stream.copy_async(ones.slice(..len)?, buffer.as_mut_slice())?;
            // SAFETY: `scale` takes a pointer, an `f32` and a `u32` count, and touches only that
            // count of floats: the buffer's `len`.
            unsafe {
                stream.launch(
                    scale,
                    LaunchConfig::new(1, 256),
                    (&mut buffer, factor, len as u32),
                )?
            };
            if round % 50 == 0 {
                assert_eq!(read(&stream, buffer.as_slice())?, vec![factor; len]);
            }
        }
        Ok(())
    };
    let on_threads = || {
        thread::scope(|scope| {
            [(); 8]
                .map(|()| scope.spawn(work))
                .into_iter()
                .try_for_each(|thread| thread.join().unwrap())
        })?;
        pool.trim()?;
        assert_eq!(pool.usage()?, PoolUsage::default());
        Ok::<_, swarmboy_driver::Error>(device.memory()?.free_bytes)
    };
    // The driver keeps some memory from the first use of each thing.
    assert!(on_threads()? <= on_threads()?);
    Ok(())
}
