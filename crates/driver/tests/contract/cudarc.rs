//! The cudarc-style API.

use std::sync::Arc;

use swarmboy_driver::cudarc::driver::*;
use swarmboy_driver::cudarc::nvrtc::Ptx;
use swarmboy_driver::{Device, Result};

/// Runs a check on a device that uses the default stream and on one with a stream of its own, each
/// with the test kernels loaded.
fn check(
    device: &Device,
    check: impl Fn(&Arc<CudaDevice>) -> Result<(), DriverError>,
) -> Result<()> {
    [CudaDevice::new, CudaDevice::new_with_stream]
        .into_iter()
        .try_for_each(|open| {
            let gpu = open(device.ordinal() as usize)?;
            gpu.load_ptx(Ptx::from_src(include_str!("kernels.ptx")), "tests", &["scale", "echo"])?;
            check(&gpu)
        })
        .map_err(|error| error.0)
}

pub fn cudarc_copies_in_every_direction(device: &Device) -> Result<()> {
    check(device, |gpu| {
        assert_eq!((gpu.name()?.as_str(), CudaDevice::count()? > 0), (device.name(), true));
        let mut first = gpu.htod_copy(vec![1_u16, 2, 3])?;
        let (second, mut third) = (first.clone(), gpu.alloc_zeros::<u16>(3)?);
        assert_eq!((gpu.dtoh_sync_copy(&third)?, third.num_bytes()), (vec![0; 3], 6));
        gpu.htod_copy_into(vec![4, 5, 6], &mut first)?;
        gpu.dtod_copy(&first, &mut third)?;
        gpu.memset_zeros(&mut first)?;
        let mut host = [9; 3];
        gpu.dtoh_sync_copy_into(&first, &mut host)?;
        assert_eq!(host, [0; 3]);
        let error = gpu.htod_sync_copy_into(&[7; 4], &mut third).unwrap_err();
        assert_eq!(error.to_string(), "cannot copy 4 elements into 3");
        assert_eq!([gpu.sync_reclaim(second)?, third.try_into()?], [[1, 2, 3], [4, 5, 6]]);
        assert_eq!(gpu.sync_reclaim(gpu.null::<bool>()?)?, []);
        Ok(())
    })
}

pub fn cudarc_views_touch_only_their_range(device: &Device) -> Result<()> {
    check(device, |gpu| {
        let mut all = gpu.htod_sync_copy(&[1_u32, 2, 3, 4, 5, 6])?;
        assert_eq!(gpu.dtoh_sync_copy(&all.slice(1..).slice(..=1))?, [2, 3]);
        assert!(all.try_slice(..7).is_none() && all.try_split_at_mut(7).is_none());
        let (front, mut back) = all.split_at_mut(4);
        gpu.dtod_copy(&front.slice(..2), &mut back)?;
        let mut view = all.slice_mut(1..3);
        // Safe code may change the address, which must not redirect a copy.
        *view.device_ptr_mut() = 8;
        gpu.memset_zeros(&mut view)?;
        assert_eq!(gpu.sync_reclaim(all)?, [1, 0, 0, 4, 1, 2]);
        Ok(())
    })
}

pub fn cudarc_launches_on_both_streams(device: &Device) -> Result<()> {
    check(device, |gpu| {
        assert!(!gpu.has_func("tests", "shape") && !gpu.has_func("other", "scale"));
        assert!(gpu.load_ptx(Ptx::from_file("no-such.ptx"), "tests", &[]).is_err());
        assert!(gpu.load_ptx(include_str!("kernels.ptx").into(), "tests", &["absent"]).is_err());
        let (scale, config) =
            (gpu.get_func("tests", "scale").unwrap(), LaunchConfig::for_num_elems(3));
        let mut values = gpu.htod_copy(vec![1.0_f32; 3])?;
        // SAFETY: `scale` takes a pointer, an `f32` and a `u32` count, and no count exceeds its
        // slice's length. The fork starts after the first launch, and dropping it makes the
        // device's own stream wait for the second.
        unsafe {
            scale.clone().launch(config, (&mut values, 2.0_f32, 3_u32))?;
            let fork = gpu.fork_default_stream()?;
            scale.clone().launch_on_stream(
                &fork,
                config,
                (&mut values.slice_mut(1..), 3.0_f32, 2_u32),
            )?;
            drop(fork);
            let mut list = vec![
                (&values).as_kernel_param(),
                5.0_f32.as_kernel_param(),
                2_u32.as_kernel_param(),
            ];
            scale.launch(config, &mut list)?;
        }
        assert_eq!(gpu.sync_reclaim(values)?, [10.0, 30.0, 6.0]);
        Ok(())
    })
}

pub fn cudarc_passes_padded_structs(device: &Device) -> Result<()> {
    #[derive(Debug, PartialEq)]
    #[repr(C)]
    struct Padded(u64, u8);
    // SAFETY: `Padded` is `repr(C)` and holds only integers, so a copy of its bytes is valid. It
    // has the size and alignment of the `pair` parameter of `echo`.
    unsafe impl DeviceRepr for Padded {}

    check(device, |gpu| {
        assert_eq!(
            gpu.sync_reclaim(gpu.htod_copy(vec![Padded(1, 2), Padded(3, 4)])?)?,
            [Padded(1, 2), Padded(3, 4)]
        );
        let (echo, mut out) = (gpu.get_func("tests", "echo").unwrap(), gpu.alloc_zeros::<u64>(5)?);
        let one = LaunchConfig { grid_dim: (1, 1, 1), block_dim: (1, 1, 1), shared_mem_bytes: 0 };
        // SAFETY: the arguments have the sizes and alignments of the five parameters of `echo`,
        // which writes five `u64`s, the length of `out`.
        unsafe { echo.launch(one, (&mut out, 7_u8, Padded(u64::MAX, 9), 8_u16, 6_u64))? };
        let found = gpu.sync_reclaim(out)?;
        assert_eq!(
            [found[0], found[1], found[2] & 0xFF, found[3], found[4]],
            [7, u64::MAX, 9, 8, 6]
        );
        Ok(())
    })
}
