//! The kernels that the fake driver can run.

use std::ffi::{c_uint, c_void};
use std::sync::Arc;

use crate::Handle;
use crate::state::Work;

/// Reads a kernel's parameters, and returns work that does what the kernel does. Only the warm-up
/// kernel and those of `contract/kernels.ptx` do anything. `shape` is the grid, the block and the
/// bytes of shared memory.
///
/// # Safety
///
/// `params` must point at the parameters of the kernel `name`.
pub unsafe fn kernel(name: &str, shape: [c_uint; 7], params: *const *const c_void) -> Work {
    macro_rules! param {
        ($index:literal: $type:ty) => {
            // SAFETY: by this function's contract, `params` points at the kernel's parameters, and
            // each use of this macro gives an index and a type that the kernel's PTX declares.
            unsafe { params.add($index).read().cast::<$type>().read() }
        };
    }
    match name {
        "increment" => {
            let word = param!(0: Handle);
            Arc::new(move |driver| {
                let value = driver.word(word);
                driver.set_word(word, value + 1);
            })
        }
        "scale" => {
            let (values, factor, len) = (param!(0: Handle), param!(1: f32), param!(2: u32));
            Arc::new(move |driver| {
                for index in 0..len.min(shape[0] * shape[3]) as usize {
                    let value = f32::from_bits(driver.word(values + 4 * index));
                    driver.set_word(values + 4 * index, (value * factor).to_bits());
                }
            })
        }
        "echo" => {
            let (out, wide) = (param!(0: Handle), param!(2: [u64; 2]));
            let values =
                [param!(1: u8).into(), wide[0], wide[1], param!(3: u16).into(), param!(4: u64)];
            Arc::new(move |driver| {
                driver.bytes(out, 40).copy_from_slice(values.map(u64::to_ne_bytes).as_flattened())
            })
        }
        "shape" => {
            let out = param!(0: Handle);
            Arc::new(move |driver| {
                driver.bytes(out, 28).copy_from_slice(shape.map(u32::to_ne_bytes).as_flattened())
            })
        }
        "fault" => Arc::new(|driver| driver.faulted = true),
        _ => Arc::new(|_| {}),
    }
}
