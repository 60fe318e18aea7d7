//! Products of slices on the host.

use std::sync::OnceLock;

use swarmboy_driver::{Device, Stream};

use crate::{Blas, Error, Gemm, Result};

/// The fewest multiply-adds, about 400 cubed, for which the GPU is used. Below this, a CPU is done
/// before the copies are.
const LEAST_FOR_GPU: u128 = 1 << 26;
/// The fewest multiply-adds per copied element for which the GPU is used.
const LEAST_REUSE: u128 = 32;
/// The most GPU memory that the pool keeps after a product. A pool that holds more is trimmed.
const KEPT_BYTES: u64 = 256 << 20;

/// Returns the process's shared kernels and stream on the first GPU, opening it if no earlier call
/// has.
fn gpu() -> Result<(Blas, Stream)> {
    static GPU: OnceLock<(Blas, Stream)> = OnceLock::new();
    if let Some(gpu) = GPU.get() {
        return Ok(gpu.clone());
    }
    let device = Device::open(0)?;
    let opened = (Blas::new(&device)?, device.stream()?);
    Ok(GPU.get_or_init(|| opened).clone())
}

/// Returns the m by n product of `a`, which is m by k, and `b`, which is k by n, computed in true
/// fp32. All three matrices are stored by rows. Fails if a slice's length does not match its shape.
///
/// A large product runs on the first GPU, and the call blocks until it is done. A small product
/// runs on the CPU, as does any for which there is no usable GPU or no room on it. The GPU's and
/// the CPU's results may differ in their last bits.
pub fn matmul(a: &[f32], b: &[f32], m: usize, n: usize, k: usize) -> Result<Vec<f32>> {
    let gemm = Gemm::new(m, n, k).row_major();
    gemm.check_dimensions()?;
    let [wide_m, wide_n, wide_k] = [m, n, k].map(|dimension| dimension as u128);
    for (matrix, given, needed) in
        [('A', a.len(), wide_m * wide_k), ('B', b.len(), wide_k * wide_n)]
    {
        if given as u128 != needed {
            return Err(Error::Length { matrix, given, needed });
        }
    }
    let mut c = Vec::new();
    let len = m.checked_mul(n).filter(|&len| c.try_reserve_exact(len).is_ok());
    c.resize(len.ok_or(Error::HostMemory { m, n })?, 0.0);

    let (work, copied) = (wide_m * wide_n * wide_k, (a.len() + b.len() + c.len()) as u128);
    if work >= LEAST_FOR_GPU.max(LEAST_REUSE * copied)
        && let Some((blas, stream)) = none_if_gpu_unusable(gpu())?
    {
        let outcome = on_gpu(&blas, &stream, gemm, a, b, &mut c);
        if blas.pool.usage()?.reserved_bytes > KEPT_BYTES {
            blas.pool.trim()?;
        }
        if none_if_gpu_unusable(outcome)?.is_some() {
            return Ok(c);
        }
    }
    let (n_stride, k_stride) = (n.cast_signed(), k.cast_signed());
    // SAFETY: `a` and `b` were checked above to hold exactly m * k and k * n elements, and `c` is a
    // separate vector of m * n. The strides are those of row-major matrices with no gaps.
    unsafe {
        let (a, b, c) = (a.as_ptr(), b.as_ptr(), c.as_mut_ptr());
        matrixmultiply::sgemm(m, k, n, 1.0, a, k_stride, 1, b, n_stride, 1, 0.0, c, n_stride, 1);
    }
    Ok(c)
}

fn on_gpu(
    blas: &Blas,
    stream: &Stream,
    gemm: Gemm,
    a: &[f32],
    b: &[f32],
    c: &mut [f32],
) -> Result<()> {
    let (a, b) = (blas.pool.alloc_from(stream, a)?, blas.pool.alloc_from(stream, b)?);
    let mut product = blas.pool.alloc_async(stream, c.len())?;
    blas.sgemm(stream, gemm, a.as_slice(), b.as_slice(), product.as_mut_slice())?;
    Ok(stream.download(product.as_slice(), c)?)
}

/// Turns each failure that only means that the CPU must compute the product into `Ok(None)`.
fn none_if_gpu_unusable<T>(outcome: Result<T>) -> Result<Option<T>> {
    const PTX_TOO_NEW: i32 = 222;
    match outcome {
        Err(Error::OldGpu { .. }) => Ok(None),
        Err(Error::Driver(error))
            if error.is_unavailable()
                || error.is_out_of_memory()
                || error.code() == Some(PTX_TOO_NEW) =>
        {
            Ok(None)
        }
        other => other.map(Some),
    }
}
