//! Checks that must pass on every driver. `gpu.rs` runs them on a real driver and `fake_driver.rs`
//! on the fake, which keeps the fake true to the real one.

mod cudarc;
mod cudarc_0_19;
mod sharing;

use std::thread;
use std::time::Duration;

use bytemuck::{Pod, Zeroable};
use swarmboy_driver::{
    ByValue, Device, DeviceSlice, Error, Function, LaunchConfig, Result, Stream,
};

pub use self::cudarc::*;
pub use self::cudarc_0_19::*;
pub use self::sharing::*;

/// Hands the names of this module's checks to a macro that makes tests of them.
macro_rules! for_each_check {
    ($tests:ident) => {
        $tests! {
            a_device_describes_itself,
            warm_up_can_be_repeated,
            buffers_round_trip,
            new_memory_is_zero,
            slices_touch_only_their_range,
            empty_memory_works,
            pinned_memory_round_trips,
            pinned_transfers_keep_their_order_across_streams,
            an_event_orders_two_streams,
            events_time_a_stream,
            a_kernel_takes_a_slice_and_numbers,
            a_kernel_takes_a_struct_by_value,
            a_launch_has_the_shape_asked_for,
            a_refused_launch_leaves_the_device_usable,
            resources_may_be_dropped_with_work_queued,
            bad_ptx_gives_the_jit_log,
            a_missing_kernel_is_named,
            running_out_of_memory_leaves_the_device_usable,
            threads_share_a_device,
            a_pool_reuses_memory_until_it_is_trimmed,
            a_pooled_buffer_may_be_used_on_another_stream,
            another_librarys_stream_and_memory_can_be_borrowed,
            shared_memory_has_a_limit,
            cudarc_copies_in_every_direction,
            cudarc_views_touch_only_their_range,
            cudarc_launches_on_both_streams,
            cudarc_passes_padded_structs,
            cudarc_0_19_copies_views_and_variables,
            cudarc_0_19_orders_the_uses_of_memory_across_streams,
            cudarc_0_19_times_a_launch_and_describes_it,
            a_graph_repeats_what_was_captured,
            occupancy_falls_with_larger_blocks,
        }
    };
}
pub(crate) use for_each_check;

pub fn kernel(device: &Device, name: &str) -> Result<Function> {
    device.load_ptx(include_str!("kernels.ptx"))?.function(name)
}

pub fn read<T: Pod>(stream: &Stream, source: DeviceSlice<'_, T>) -> Result<Vec<T>> {
    let mut values = vec![T::zeroed(); source.len()];
    stream.download(source, &mut values)?;
    Ok(values)
}

/// Returns enough distinct values for a copy of them to take a while.
fn many() -> Vec<u32> {
    (1..=1 << 20).collect()
}

pub fn a_device_describes_itself(device: &Device) -> Result<()> {
    assert!(Device::count()? > device.ordinal());
    assert!(!device.name().is_empty());
    assert!(device.compute_capability() >= (5, 0));
    assert!(device.multiprocessors() > 0);
    let memory = device.memory()?;
    assert!((1..=memory.total_bytes).contains(&memory.free_bytes));
    Ok(())
}

pub fn warm_up_can_be_repeated(device: &Device) -> Result<()> {
    device.warm_up()?;
    device.warm_up()
}

pub fn buffers_round_trip(device: &Device) -> Result<()> {
    let (stream, mut values) = (device.stream()?, many());
    let mut first = device.alloc_from(&values)?;
    assert_eq!(first.device_ptr() % 256, 0);
    assert!(read(&stream, first.as_slice())? == values);

    values.reverse();
    let mut second = device.alloc_zeros(values.len())?;
    stream.upload(&values, first.as_mut_slice())?;
    stream.copy_async(first.as_slice(), second.as_mut_slice())?;
    assert!(read(&stream, second.as_slice())? == values);
    Ok(())
}

pub fn new_memory_is_zero(device: &Device) -> Result<()> {
    // A real driver is likely to hand the same memory out again.
    drop(device.alloc_from(&[u32::MAX; 100])?);
    device.alloc_pinned(100)?.as_mut_slice()?.fill(u32::MAX);

    let buffer = device.alloc_zeros::<u32>(100)?;
    assert_eq!(read(&device.stream()?, buffer.as_slice())?, [0; 100]);
    assert_eq!(device.alloc_pinned::<u32>(100)?.as_slice()?, [0; 100]);
    Ok(())
}

pub fn slices_touch_only_their_range(device: &Device) -> Result<()> {
    let stream = device.stream()?;
    let mut buffer = device.alloc_from(&[1_u16, 2, 3, 4, 5, 6, 7, 8])?;
    assert_eq!(read(&stream, buffer.slice(2..)?.slice(1..=2)?)?, [4, 5]);

    stream.upload(&[20, 30], buffer.slice_mut(1..3)?)?;
    stream.zero_async(buffer.slice_mut(3..)?.slice_mut(..1)?)?;
    let (front, mut back) = buffer.as_mut_slice().split_at(5)?;
    stream.copy_async(front.slice(..2)?, back.slice_mut(..2)?)?;
    assert_eq!(read(&stream, buffer.as_slice())?, [1, 20, 30, 0, 5, 1, 20, 8]);
    Ok(())
}

pub fn empty_memory_works(device: &Device) -> Result<()> {
    let stream = device.stream()?;
    let mut empty = device.alloc_zeros::<u64>(0)?;
    let mut pinned = device.alloc_pinned::<u64>(0)?;
    stream.upload(&[], empty.as_mut_slice())?;
    stream.zero_async(empty.as_mut_slice())?;
    stream.copy_async(device.alloc_from(&[7])?.slice(1..)?, empty.as_mut_slice())?;
    stream.upload_pinned_async(&mut pinned, empty.as_mut_slice())?;
    stream.download_pinned_async(empty.as_slice(), &mut pinned)?;
    assert!(pinned.as_slice()?.is_empty());

    let units = device.alloc_from(&[(); 3])?;
    assert_eq!(read(&stream, units.slice(1..)?)?.len(), 2);
    Ok(())
}

pub fn pinned_memory_round_trips(device: &Device) -> Result<()> {
    let (stream, values) = (device.stream()?, many());
    let mut pinned = device.alloc_pinned(values.len())?;
    let mut buffer = device.alloc_zeros(values.len())?;
    pinned.as_mut_slice()?.copy_from_slice(&values);
    stream.upload_pinned_async(&mut pinned, buffer.as_mut_slice())?;
    // This must wait for the upload, and the read for the download.
    pinned.as_mut_slice()?.fill(0);
    stream.download_pinned_async(buffer.as_slice(), &mut pinned)?;
    assert!(pinned.as_slice()? == values);
    Ok(())
}

pub fn pinned_transfers_keep_their_order_across_streams(device: &Device) -> Result<()> {
    let (first, second, values) = (device.stream()?, device.stream()?, many());
    let source = device.alloc_from(&values)?;
    let mut destination = device.alloc_zeros(values.len())?;
    let mut pinned = device.alloc_pinned(values.len())?;
    first.download_pinned_async(source.as_slice(), &mut pinned)?;
    second.upload_pinned_async(&mut pinned, destination.as_mut_slice())?;
    assert!(read(&second, destination.as_slice())? == values);
    Ok(())
}

pub fn an_event_orders_two_streams(device: &Device) -> Result<()> {
    let (writer, reader, values) = (device.stream()?, device.stream()?, many());
    let source = device.alloc_from(&values)?;
    let mut copy = device.alloc_zeros(values.len())?;
    let copied = device.event()?;
    writer.copy_async(source.as_slice(), copy.as_mut_slice())?;
    writer.record(&copied)?;
    reader.wait(&copied)?;
    assert!(read(&reader, copy.as_slice())? == values);
    assert!(copied.is_done()?);
    Ok(())
}

pub fn events_time_a_stream(device: &Device) -> Result<()> {
    let (stream, start, end) = (device.stream()?, device.event()?, device.event()?);
    assert!(start.is_done()?);
    let unrecorded = end.elapsed_since(&start).unwrap_err();
    assert_eq!(unrecorded.help().unwrap(), "record both events on a stream first");

    let mut buffer = device.alloc_zeros::<u8>(16 << 20)?;
    stream.record(&start)?;
    stream.zero_async(buffer.as_mut_slice())?;
    stream.record(&end)?;
    assert!(end.elapsed_since(&start)? > Duration::ZERO);
    Ok(())
}

pub fn a_kernel_takes_a_slice_and_numbers(device: &Device) -> Result<()> {
    let (stream, scale) = (device.stream()?, kernel(device, "scale")?);
    let mut buffer = device.alloc_from(&[1.0_f32, 2.0, 3.0, 4.0, 5.0])?;
    let args = (buffer.slice_mut(1..4)?, 0.5_f32, 3_u32);
    // SAFETY: `scale` takes a pointer, an `f32` and a `u32` count, and touches only that count of
    // floats: the slice's three.
    unsafe { stream.launch(&scale, LaunchConfig::new(2, 2), args)? };
    assert_eq!(read(&stream, buffer.as_slice())?, [1.0, 1.0, 1.5, 2.0, 5.0]);
    Ok(())
}

pub fn a_kernel_takes_a_struct_by_value(device: &Device) -> Result<()> {
    #[derive(Clone, Copy, Pod, Zeroable)]
    #[repr(C)]
    struct Pair {
        first: u64,
        second: u64,
    }

    let (stream, echo) = (device.stream()?, kernel(device, "echo")?);
    let mut out = device.alloc_zeros::<u64>(5)?;
    let (first, second) = (0x0123_4567_89AB_CDEF, u64::MAX - 1);
    let args = (&mut out, 200_u8, ByValue(Pair { first, second }), 60_000_u16, 2.5_f64);
    // SAFETY: the arguments have the sizes and alignments of the five parameters of `echo`, which
    // writes five `u64`s, the length of `out`.
    unsafe { stream.launch(&echo, LaunchConfig::new(1, 1), args)? };
    assert_eq!(read(&stream, out.as_slice())?, [200, first, second, 60_000, 2.5_f64.to_bits()]);
    Ok(())
}

pub fn a_launch_has_the_shape_asked_for(device: &Device) -> Result<()> {
    let (stream, shape) = (device.stream()?, kernel(device, "shape")?);
    let mut out = device.alloc_zeros::<u32>(7)?;
    let config = LaunchConfig::new(1, 1).grid(2, 3, 4).block(5, 6, 7).shared_bytes(1024);
    // SAFETY: `shape` takes one pointer, and every thread writes the same seven `u32`s there, the
    // length of `out`.
    unsafe {
        stream.launch(&shape, config, (&mut out,))?;
        stream.launch(&shape, LaunchConfig::new(0, 1), (&mut out,))?;
    }
    assert_eq!(read(&stream, out.as_slice())?, [2, 3, 4, 5, 6, 7, 1024]);
    Ok(())
}

pub fn a_refused_launch_leaves_the_device_usable(device: &Device) -> Result<()> {
    let (stream, nothing) = (device.stream()?, kernel(device, "nothing")?);
    // SAFETY: `nothing` has no parameters and touches no memory.
    let launch = |threads| unsafe { stream.launch(&nothing, LaunchConfig::new(1, threads), ()) };
    let error = launch(2048).unwrap_err();
    assert_eq!(error.to_string(), "cuLaunchKernel failed with CUDA_ERROR_INVALID_VALUE (1)");
    launch(1024)?;
    stream.synchronize()
}

pub fn resources_may_be_dropped_with_work_queued(device: &Device) -> Result<()> {
    let stream = device.stream()?;
    let mut result = device.alloc_zeros::<f32>(4)?;
    let mut buffer = device.alloc_zeros::<f32>(4)?;

    let mut pinned = device.alloc_pinned(4)?;
    pinned.as_mut_slice()?.fill(3.0);
    stream.upload_pinned_async(&mut pinned, buffer.as_mut_slice())?;
    drop(pinned);

    let scale = kernel(device, "scale")?;
    // SAFETY: `scale` takes a pointer, an `f32` and a `u32` count, and touches only that count of
    // floats: the buffer's four.
    unsafe { stream.launch(&scale, LaunchConfig::new(1, 4), (&mut buffer, 2.0_f32, 4_u32))? };
    drop(scale);

    stream.copy_async(buffer.as_slice(), result.as_mut_slice())?;
    drop(stream);
    drop(buffer);
    device.synchronize()?;
    assert_eq!(read(&device.stream()?, result.as_slice())?, [6.0; 4]);
    Ok(())
}

pub fn bad_ptx_gives_the_jit_log(device: &Device) -> Result<()> {
    let error = device.load_ptx(include_str!("bad.ptx")).unwrap_err();
    assert!(matches!(error, Error::Jit { code: 218, .. }), "{error:?}");
    let message = error.to_string();
    for part in ["CUDA_ERROR_INVALID_PTX (218)", "line 8", "no_such_instruction"] {
        assert!(message.contains(part), "{message}");
    }
    device.warm_up()
}

pub fn a_missing_kernel_is_named(device: &Device) -> Result<()> {
    let error = kernel(device, "absent").unwrap_err();
    assert_eq!(error.to_string(), "the module has no kernel named \"absent\"");
    Ok(())
}

pub fn running_out_of_memory_leaves_the_device_usable(device: &Device) -> Result<()> {
    // Far beyond the GPU, since Windows lets an allocation spill into the host's memory.
    let error = device.alloc_zeros::<u8>(16 << 40).unwrap_err();
    assert!(error.is_out_of_memory() && !error.is_unavailable(), "{error:?}");
    assert!(error.to_string().starts_with("cannot allocate 16.0 TiB"));
    assert!(error.help().unwrap().starts_with("the device has"));
    device.warm_up()
}

pub fn threads_share_a_device(device: &Device) -> Result<()> {
    let (shared, scale) = (&device.stream()?, &kernel(device, "scale")?);
    let work = |factor: f32| {
        let mut buffer = device.alloc_from(&[1.0_f32; 64])?;
        for stream in [shared, &device.stream()?] {
            // SAFETY: `scale` takes a pointer, an `f32` and a `u32` count, and touches only that
            // count of floats: the buffer's 64.
            unsafe {
                stream.launch(scale, LaunchConfig::new(2, 32), (&mut buffer, factor, 64_u32))?
            };
            stream.synchronize()?;
        }
        assert_eq!(read(shared, buffer.as_slice())?, [factor * factor; 64]);
        Ok(buffer)
    };
    let buffers = thread::scope(|scope| {
        let threads = [2.0, 3.0, 4.0, 5.0].map(|factor| scope.spawn(move || work(factor)));
        threads.map(|thread| thread.join().unwrap()).into_iter().collect::<Result<Vec<_>>>()
    })?;

    // Each is dropped by a new thread, on which no context is current.
    drop_on_new_thread(buffers);
    drop_on_new_thread(device.alloc_pinned::<u8>(1)?);
    drop_on_new_thread(device.stream()?);
    drop_on_new_thread(device.event()?);
    drop_on_new_thread(kernel(device, "nothing")?);
    Ok(())
}

fn drop_on_new_thread(resource: impl Send + Sync + 'static) {
    thread::spawn(move || drop(resource)).join().unwrap();
}

/// Checks that later calls report a kernel's fault. The fault leaves the process unable to use the
/// GPU, so [`for_each_check`] leaves this check out.
pub fn a_faulting_kernel_is_reported_by_later_calls(device: &Device) -> Result<()> {
    let (stream, fault) = (device.stream()?, kernel(device, "fault")?);
    let mut buffer = device.alloc_zeros::<u8>(1)?;
    let mut pinned = device.alloc_pinned(1)?;
    stream.upload_pinned_async(&mut pinned, buffer.as_mut_slice())?;
    // SAFETY: `fault` has no parameters and touches no memory.
    unsafe { stream.launch(&fault, LaunchConfig::new(1, 1), ())? };

    let error = stream.synchronize().unwrap_err();
    assert!(error.help().is_some_and(|help| help.starts_with("a kernel faulted")), "{error:?}");
    assert_eq!(device.warm_up().unwrap_err().code(), error.code());
    Ok(())
}

pub fn a_graph_repeats_what_was_captured(device: &Device) -> Result<()> {
    let (stream, scale, values) =
        (device.stream()?, kernel(device, "scale")?, device.alloc_from(&[1.0_f32; 2])?);
    // SAFETY: `scale` takes a pointer, an `f32` and a `u32` count, which is the buffer's length. The buffer and the
    // function outlive the graph.
    unsafe {
        assert!(stream.capture(|| stream.synchronize()).is_err());
        let graph = stream.capture(|| {
            stream.launch(&scale, LaunchConfig::new(1, 2), (&values, 3.0_f32, 2_u32))
        })?;
        assert_eq!(read(&stream, values.as_slice())?, [1.0; 2]);
        stream.launch_graph(&graph)?;
        stream.launch_graph(&graph)?;
    }
    assert_eq!(read(&stream, values.as_slice())?, [9.0; 2]);
    Ok(())
}

pub fn occupancy_falls_with_larger_blocks(device: &Device) -> Result<()> {
    let scale = kernel(device, "scale")?;
    let (blocks, threads) = scale.best_occupancy(0)?;
    assert_eq!(blocks, scale.active_blocks(threads, 0)? * device.multiprocessors());
    assert!(
        scale.active_blocks(128, 0)?
            > scale.active_blocks(1024, 0)?.max(scale.active_blocks(128, 48 << 10)?)
    );
    Ok(())
}
