//! The contract on the fake driver, and the failures that a real one cannot be made to show.

#![cfg(feature = "cuda")]

mod contract;
mod fake;

use std::cell::RefCell;
use std::fmt::Debug;
use std::ops::Bound;
use std::thread;
use std::time::Duration;

use bytemuck::{Pod, Zeroable};
use contract::{kernel, read};
use fake::{Gpu, live_resources};
use swarmboy_driver::{Device, DeviceBuffer, Error, LaunchConfig, Result};

/// Runs `scenario` on the first device of `gpu`, and checks that it leaves nothing behind.
#[track_caller]
fn check(gpu: Gpu, scenario: impl FnOnce(&Device) -> Result<()>) {
    gpu.run(|| {
        scenario(&Device::open(0).unwrap()).unwrap();
        assert_eq!(live_resources(), [""; 0]);
    });
}

/// Checks a failure's message and a part of its remedy.
#[track_caller]
fn fails(outcome: Result<impl Debug>, message: &str, help: &str) -> Error {
    let error = outcome.unwrap_err();
    assert_eq!(error.to_string(), message);
    let found = error.help().unwrap_or_default();
    assert!(found.contains(help), "the help is {found:?}");
    error
}

macro_rules! on_the_fake {
    ($($check:ident,)*) => {$(
        #[test]
        fn $check() {
            check(Gpu::new(), contract::$check);
        }
    )*};
}

contract::for_each_check!(on_the_fake);

#[test]
fn a_faulting_kernel_is_reported_by_later_calls() {
    Gpu::new().run(|| {
        contract::a_faulting_kernel_is_reported_by_later_calls(&Device::open(0).unwrap()).unwrap();
    });
}

#[test]
fn rounds_on_threads_leak_nothing_with_pools_or_without() {
    for gpu in [Gpu::new(), Gpu::new().set("FAKE_CUDA_NO_POOLS", "1")] {
        check(gpu, |device| contract::rounds_on_threads_leak_nothing(device, 30));
    }
    check(Gpu::new().set("FAKE_CUDA_NO_POOLS", "1"), contract::cudarc_launches_on_both_streams);
}

#[test]
fn a_borrow_cannot_be_smuggled_out_through_a_cudarc_slice() {
    check(Gpu::new(), |_| {
        let gpu = swarmboy_driver::cudarc::driver::CudaDevice::new(0).unwrap();
        let slice = gpu.alloc_zeros::<u8>(1).unwrap();
        let upload = std::panic::AssertUnwindSafe(|| gpu.htod_copy(vec![&slice]).map(drop));
        assert!(std::panic::catch_unwind(upload).is_err());
        Ok(())
    });
}

#[test]
fn no_driver() {
    Gpu::no_driver().run(|| {
        let error = Device::open(0).unwrap_err();
        assert!(matches!(error, Error::NoDriver { .. }), "{error:?}");
        assert!(error.is_unavailable());
        let mentions = error.to_string().matches("no-such-driver").count();
        assert!(mentions == 1 || !cfg!(target_env = "gnu"), "{error}");
        assert_eq!(Device::count(), Err(error));
    });
}

#[test]
#[cfg(all(target_os = "linux", target_env = "gnu"))]
fn a_library_that_is_not_a_driver() {
    fake::in_child(
        |command| {
            command.env("SWARMBOY_CUDA_DRIVER", "libm.so.6");
        },
        || {
            let message = "the CUDA driver libm.so.6 has no function cuInit";
            assert!(fails(Device::open(0), message, "SWARMBOY_CUDA_DRIVER").is_unavailable());
        },
    );
}

#[test]
fn no_device() {
    Gpu::new().devices(0).run(|| {
        assert_eq!(Device::count(), Ok(0));
        let message = "there is no CUDA device 0: the driver lists 0";
        assert!(fails(Device::open(0), message, "CUDA_VISIBLE_DEVICES").is_unavailable());
    });
}

#[test]
fn devices_are_opened_by_ordinal() {
    check(Gpu::new().devices(2), |_| {
        let second = Device::open(1)?;
        assert_eq!((second.ordinal(), second.name()), (1, "Fake GPU 1"));
        assert_eq!((second.compute_capability(), second.multiprocessors()), ((8, 6), 4));
        let message = "there is no CUDA device 2: the driver lists 2";
        assert!(!fails(Device::open(2), message, "below 2").is_unavailable());
        Ok(())
    });
}

#[test]
fn codes_that_cust_folds_or_lacks_are_kept() {
    #[rustfmt::skip]
    let rows = [
        // The call, its code, the code's name, the remedy, and whether the GPU is unavailable.
        ("cuInit", 803, "CUDA_ERROR_SYSTEM_DRIVER_MISMATCH", "reboot", true),
        ("cuInit", 3, "an unnamed error", "`spawn`", true),
        ("cuInit", 12_345, "an unnamed error", "nvidia-smi", true),
        ("cuDevicePrimaryCtxRetain", 46, "CUDA_ERROR_DEVICE_UNAVAILABLE", "compute mode", true),
        ("cuDevicePrimaryCtxRetain", 2, "CUDA_ERROR_OUT_OF_MEMORY", "stop other", false),
        ("cuModuleLoadDataEx", 222, "CUDA_ERROR_UNSUPPORTED_PTX_VERSION", "update", false),
        ("cuMemAlloc_v2", 912, "an unnamed error", "", false),
        ("cuCtxSetCurrent", -1, "an unnamed error", "", false),
        ("cuLaunchKernel", 226, "an unnamed error", "", false),
    ];
    for (call, code, name, help, unavailable) in rows {
        Gpu::new().fail(call, code).run(|| {
            let outcome = Device::open(0).and_then(|device| device.warm_up());
            let error = fails(outcome, &format!("{call} failed with {name} ({code})"), help);
            assert_eq!((error.code(), error.is_unavailable()), (Some(code), unavailable));
            assert_eq!(live_resources(), [""; 0]);
        });
    }
}

#[test]
fn forwarders_return_only_codes_that_cust_knows() {
    unsafe extern "C" {
        safe fn cuInit(flags: u32) -> i32;
    }
    let failing = |code| Gpu::new().fail("cuInit", code);
    for (gpu, code) in [
        (Gpu::new(), 0),
        (failing(803), 803),
        (failing(46), 999),
        (failing(912), 999),
        (Gpu::no_driver(), 100),
    ] {
        gpu.run(|| assert_eq!(cuInit(0), code));
    }
}

#[test]
fn out_of_memory_gives_the_figures() {
    check(Gpu::new().memory(4 << 20), |device| {
        let held = device.alloc_zeros::<u8>(3 << 20)?;
        assert_eq!(device.memory()?.free_bytes, 1 << 20);
        fails(
            device.alloc_zeros::<u32>(1 << 19),
            "cannot allocate 2.0 MiB: cuMemAlloc_v2 failed with CUDA_ERROR_OUT_OF_MEMORY (2)",
            "the device has 1.0 MiB free",
        );
        fails(
            device.alloc_pinned::<u8>(5 << 20),
            "cannot allocate 5.0 MiB: cuMemAllocHost_v2 failed with CUDA_ERROR_OUT_OF_MEMORY (2)",
            "ask for less",
        );
        drop(held);
        device.alloc_zeros::<u32>(1 << 20).map(drop)
    });
}

#[test]
fn impossible_allocations_are_refused() {
    #[derive(Clone, Copy, Pod, Zeroable)]
    #[repr(C, align(512))]
    struct Page([u8; 512]);

    check(Gpu::new(), |device| {
        for len in [usize::MAX, usize::MAX / 4] {
            let message = format!("{len} elements of 4 bytes exceed the address space");
            fails(device.alloc_zeros::<u32>(len), &message, "fewer");
            fails(device.alloc_pinned::<u32>(len), &message, "fewer");
        }
        let message = "elements aligned to 512 bytes cannot be allocated: the limit is 256";
        fails(device.alloc_pinned::<Page>(1), message, "repr(align)");
        Ok(())
    });
}

#[test]
fn unequal_lengths_copy_nothing() {
    check(Gpu::new(), |device| {
        let stream = device.stream()?;
        let (two, mut three) = (device.alloc_from(&[1_u32, 2])?, device.alloc_from(&[7; 3])?);
        for outcome in [
            stream.upload(&[1, 2], three.as_mut_slice()),
            stream.download(two.as_slice(), &mut [0; 3]),
            stream.copy_async(two.as_slice(), three.as_mut_slice()),
            stream.upload_pinned_async(&mut device.alloc_pinned(2)?, three.as_mut_slice()),
            stream.download_pinned_async(two.as_slice(), &mut device.alloc_pinned(3)?),
        ] {
            fails(outcome, "cannot copy 2 elements into 3", "slice the longer side");
        }
        assert_eq!(read(&stream, three.as_slice())?, [7; 3]);
        Ok(())
    });
}

#[test]
fn bad_ranges_are_errors() {
    use Bound::{Excluded, Included, Unbounded};
    const MAX: usize = usize::MAX;

    check(Gpu::new(), |device| {
        let mut buffer = device.alloc_zeros::<u32>(8)?;
        // A slice's own length is the limit, not its buffer's.
        let mut four = buffer.slice_mut(2..6)?;
        for (range, start, end) in [
            ((Included(0), Excluded(5)), 0, 5),
            ((Included(0), Included(4)), 0, 5),
            ((Included(3), Excluded(2)), 3, 2),
            ((Included(5), Unbounded), 5, 4),
            ((Unbounded, Included(MAX)), 0, MAX),
            ((Excluded(MAX), Unbounded), MAX, 4),
        ] {
            let message = format!("the range {start}..{end} does not lie within 4 elements");
            fails(four.slice(range), &message, "end <= 4");
            fails(four.slice_mut(range), &message, "end <= 4");
        }
        assert!(four.slice(4..)?.is_empty());
        fails(four.split_at(5), "the range 0..5 does not lie within 4 elements", "end <= 4");
        Ok(())
    });
}

#[test]
fn nul_bytes_are_errors() {
    check(Gpu::new(), |device| {
        fails(device.load_ptx("//\0"), "the PTX has a NUL byte at offset 2", "remove it");
        fails(kernel(device, "scale\0"), "the kernel name has a NUL byte at offset 5", "remove it");
        Ok(())
    });
}

#[test]
fn resources_of_two_devices_do_not_mix() {
    check(Gpu::new().devices(2), |device| {
        let other = Device::open(1)?;
        let (stream, mut own) = (device.stream()?, device.alloc_zeros::<u32>(7)?);
        let (mut buffer, event) = (other.alloc_zeros::<u32>(7)?, other.event()?);
        let launch = |function, out: &DeviceBuffer<u32>| {
            // SAFETY: `launch` is only given the kernel `shape`, which takes one pointer and writes
            // seven `u32`s there, the length of both buffers.
            unsafe { stream.launch(&function, LaunchConfig::new(1, 1), (out,)) }
        };
        for outcome in [
            stream.zero_async(buffer.as_mut_slice()),
            stream.copy_async(buffer.as_slice(), own.as_mut_slice()),
            stream.upload_pinned_async(&mut other.alloc_pinned(7)?, own.as_mut_slice()),
            stream.record(&event),
            device.pool()?.alloc_async::<u8>(&other.stream()?, 1).map(drop),
            stream.wait(&event),
            device.event()?.elapsed_since(&event).map(drop),
            launch(kernel(&other, "shape")?, &own),
            launch(kernel(device, "shape")?, &buffer),
        ] {
            fails(outcome, "a resource of device 1 was used on device 0", "one device");
        }
        // Two handles on one GPU do mix.
        stream.zero_async(Device::open(0)?.alloc_zeros::<u8>(1)?.as_mut_slice())
    });
}

#[test]
fn events_report_pending_work_and_milliseconds() {
    check(Gpu::new(), |device| {
        let (stream, start, end) = (device.stream()?, device.event()?, device.event()?);
        stream.record(&start)?;
        stream.record(&end)?;
        assert!(!start.is_done()?);
        assert_eq!(end.elapsed_since(&start)?, Duration::from_micros(1500));
        assert!(end.is_done()?);
        Ok(())
    });
}

#[test]
fn resources_outlive_their_device_and_are_freed_on_drop() {
    Gpu::new().run(|| {
        let device = Device::open(0).unwrap();
        let buffer = device.alloc_from(&[5_u8]).unwrap();
        let stream = device.stream().unwrap();
        let others = (device.event().unwrap(), kernel(&device, "nothing").unwrap());
        drop(device);
        assert_eq!(live_resources(), ["buffer", "context", "event", "module", "stream"]);
        assert_eq!(read(&stream, buffer.as_slice()).unwrap(), [5]);
        drop((stream, others));
        assert_eq!(live_resources(), ["buffer", "context"]);
        drop(buffer);
        assert_eq!(live_resources(), [""; 0]);
    });
}

#[test]
fn a_thread_local_buffer_is_freed_when_its_thread_ends() {
    thread_local! {
        static BUFFER: RefCell<Option<DeviceBuffer<u8>>> = const { RefCell::new(None) };
    }
    check(Gpu::new(), |device| {
        let device = device.clone();
        let worker = thread::spawn(move || {
            // Touched first, so that it is dropped after the crate's own thread-locals.
            BUFFER.set(None);
            device.alloc_zeros(1).map(|buffer| BUFFER.set(Some(buffer)))
        });
        worker.join().unwrap()
    });
}

#[test]
fn pinned_memory_waits_for_a_copy_whose_end_was_not_recorded() {
    check(Gpu::new().fail("cuEventRecord", 1), |device| {
        let (stream, buffer) = (device.stream()?, device.alloc_from(&[9_u8])?);
        let mut pinned = device.alloc_pinned(1)?;
        stream.download_pinned_async(buffer.as_slice(), &mut pinned).unwrap_err();
        assert_eq!(pinned.as_slice()?, [9]);
        Ok(())
    });
}

#[test]
fn a_blocking_copy_has_ended_even_when_its_wait_fails() {
    // The first wait is the allocation's.
    check(Gpu::new().fail_nth("cuStreamSynchronize", 2, 900), |device| {
        let (stream, buffer) = (device.stream()?, device.alloc_from(&[9_u8])?);
        let mut pinned = device.alloc_pinned(1)?;
        let host = pinned.as_mut_slice()?;
        assert_eq!(stream.download(buffer.as_slice(), host).unwrap_err().code(), Some(900));
        assert_eq!(host, [9]);
        Ok(())
    });
    check(Gpu::new().fail_nth("cuStreamSynchronize", 2, 900), |device| {
        let (stream, mut buffer) = (device.stream()?, device.alloc_from(&[9_u8])?);
        let mut pinned = device.alloc_pinned(1)?;
        stream.upload(pinned.as_slice()?, buffer.as_mut_slice()).unwrap_err();
        pinned.as_mut_slice()?.fill(1);
        assert_eq!(read(&stream, buffer.as_slice())?, [0]);
        Ok(())
    });
}

/// Fails each driver call in turn. The fake aborts if the cleanup after a failure frees memory that
/// queued work still uses.
#[test]
fn any_call_may_fail() {
    const MORE_THAN_THE_CALLS_MADE: usize = 200;
    for nth in 1..=MORE_THAN_THE_CALLS_MADE {
        Gpu::new().fail_nth("*", nth, 12_345).run(|| {
            let outcome = Device::open(0).and_then(|device| {
                let outcome = contract::resources_may_be_dropped_with_work_queued(&device);
                device.warm_up().and(outcome)
            });
            // A failure within a drop goes unreported.
            if let Err(error) = outcome {
                assert_eq!(error.code(), Some(12_345));
            }
            if nth == MORE_THAN_THE_CALLS_MADE {
                assert!((0..nth).any(|_| Device::count().is_err()), "the sweep ends too soon");
            }
        });
    }
}

#[test]
fn every_call_leaves_the_callers_context_current() {
    let current = || {
        let mut context = std::ptr::null_mut();
        // SAFETY: the driver writes one handle, to the local `context`.
        unsafe { cust::sys::cuCtxGetCurrent(&mut context) };
        context.cast()
    };
    Gpu::new().devices(2).run(|| {
        let callers = Device::open(0).unwrap();
        assert_eq!(current(), std::ptr::null_mut());
        callers.bind_to_thread().unwrap();
        for check in [
            contract::resources_may_be_dropped_with_work_queued,
            contract::pinned_memory_round_trips,
            contract::events_time_a_stream,
            contract::a_pool_reuses_memory_until_it_is_trimmed,
            contract::running_out_of_memory_leaves_the_device_usable,
            contract::a_graph_repeats_what_was_captured,
        ] {
            check(&Device::open(1).unwrap()).unwrap();
            assert_eq!(current(), callers.raw_context());
        }
    });
}

#[test]
fn cudarc_0_19_copies_between_gpus() {
    use swarmboy_driver::cudarc_0_19::driver::CudaContext;
    check(Gpu::new().devices(2), |_| {
        let [first, second] =
            [0, 1].map(|ordinal| CudaContext::new(ordinal).unwrap().default_stream());
        let there = first.clone_htod(&[1_u8, 2]).unwrap();
        assert_eq!(second.clone_dtoh(&second.clone_dtod(&there).unwrap()).unwrap(), [1, 2]);
        assert!(matches!(second.clone_dtoh(&there).unwrap_err().0, Error::WrongDevice { .. }));
        Ok(())
    });
}
