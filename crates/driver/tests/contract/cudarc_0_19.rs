//! The API of cudarc 0.19.

use std::sync::Arc;

use swarmboy_driver::cudarc_0_19::driver::*;
use swarmboy_driver::{Device, Result};

fn check(
    device: &Device,
    check: impl Fn(&Arc<CudaContext>, &Arc<CudaModule>) -> Result<(), DriverError>,
) -> Result<()> {
    let open = || {
        let context = CudaContext::new(device.ordinal() as usize)?;
        check(&context, &context.load_module(include_str!("kernels.ptx").into())?)
    };
    open().map_err(|error| error.0)
}

pub fn cudarc_0_19_copies_views_and_variables(device: &Device) -> Result<()> {
    check(device, |context, module| {
        let stream = context.default_stream();
        let mut all = stream.clone_htod(&[1_u32, 2, 3, 4, 5, 6])?;
        assert!(all.try_slice(..7).is_none() && all.try_split_at_mut(7).is_none());
        let (front, mut back) = all.split_at_mut(3);
        stream.memcpy_dtod(&front.slice(..2), &mut back)?;
        stream.memset_zeros(&mut all.slice_mut(1..3))?;
        assert!(
            stream.memcpy_htod(&vec![9; 7], &mut all).is_err()
                && stream.memcpy_dtoh(&all, &mut [0; 5]).is_err()
        );
        assert_eq!(Vec::try_from(all.clone())?, [1, 0, 0, 1, 2, 6]);
        assert_eq!(stream.clone_dtoh(&stream.null::<u8>()?)?, []);

        let mut table = module.get_global("table", &stream)?;
        // SAFETY: any four bytes are a `u32`.
        unsafe {
            assert!(
                table.transmute_mut::<u32>(5).is_none()
                    && table.slice(1..).transmute::<u32>(1).is_none()
            );
            stream.memcpy_dtod(&all.slice(2..), &mut table.transmute_mut::<u32>(4).unwrap())?;
        }
        assert_eq!(stream.clone_dtoh(&table.slice(12..))?, [6, 0, 0, 0]);
        assert!(module.get_global("absent", &stream).is_err());
        Ok(())
    })
}

pub fn cudarc_0_19_orders_the_uses_of_memory_across_streams(device: &Device) -> Result<()> {
    check(device, |context, module| {
        let ([first, second], scale) =
            ([context.new_stream()?, context.new_stream()?], module.load_function("scale")?);
        // SAFETY: any bytes are an `f32`.
        let mut pinned = unsafe { context.alloc_pinned::<f32>(1 << 16)? };
        pinned.as_mut_slice()?.fill(2.0);
        let mut values = first.clone_htod(&pinned)?;
        // SAFETY: `scale` takes a pointer, an `f32` and a `u32` count, which is the slice's length.
        unsafe {
            let config = LaunchConfig::for_num_elems(1 << 16);
            second
                .launch_builder(&scale)
                .arg(&mut values)
                .arg(&3.0_f32)
                .arg(&(1_u32 << 16))
                .launch(config)?;
        }
        context.default_stream().memcpy_dtoh(&values, &mut pinned)?;
        drop(values);
        first.synchronize()?;
        assert!(pinned.as_slice()?.iter().all(|&value| value == 6.0));
        Ok(())
    })
}

pub fn cudarc_0_19_times_a_launch_and_describes_it(device: &Device) -> Result<()> {
    check(device, |context, module| {
        let (stream, nothing) =
            (context.default_stream().fork()?, module.load_function("nothing")?);
        let mut launch = stream.launch_builder(&nothing);
        launch.record_kernel_launch(sys::CUevent_flags::CU_EVENT_DEFAULT);
        // SAFETY: the kernel takes no arguments and touches no memory.
        let (start, end) = unsafe { launch.launch(LaunchConfig::for_num_elems(1))? }.unwrap();
        assert!(start.elapsed_ms(&end)? > 0.0 && end.is_complete());
        assert_eq!(nothing.max_threads_per_block()?, 1024);
        context.set_limit(sys::CUlimit::CU_LIMIT_STACK_SIZE, 2048)?;
        assert_eq!(context.get_limit(sys::CUlimit::CU_LIMIT_STACK_SIZE)?, 2048);
        Ok(())
    })
}
