//! How long a new process takes to its first results.

use std::process::Command;
use std::time::Instant;

use serde::{Deserialize, Serialize};
use swarmboy_blas::driver::Device;
use swarmboy_blas::{Blas, Gemm};

use crate::{Error, Result};

/// Processes started with the cache filled, of which the middle one counts.
const CACHED_RUNS: usize = 3;

/// The first things that a process does on a GPU, in milliseconds.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ColdStart {
    /// Loading the driver and opening the context.
    pub context_ms: f64,
    /// Then making a stream and the kernels, allocating, and a 2x2 product with its copies.
    pub first_ms: f64,
    /// Then the same for a product of 256 cubed, which loads the tiled fp32 kernels.
    pub first_tiled_ms: f64,
}

impl ColdStart {
    /// Measures this process, which must not have used a GPU yet.
    pub fn measure(ordinal: u32) -> Result<Self> {
        let mut last = Instant::now();
        let mut lap = || 1e3 * std::mem::replace(&mut last, Instant::now()).elapsed().as_secs_f64();
        let device = Device::open(ordinal)?;
        let context_ms = lap();
        let (blas, stream) = (Blas::new(&device)?, device.stream()?);
        let square = |side: usize| {
            let (ones, mut c) =
                (device.alloc_from(&vec![1.0; side * side])?, device.alloc_zeros(side * side)?);
            blas.sgemm(
                &stream,
                Gemm::new(side, side, side),
                ones.as_slice(),
                ones.as_slice(),
                c.as_mut_slice(),
            )?;
            let mut corner = [0.0];
            stream.download(c.slice(..1)?, &mut corner)?;
            match corner == [side as f32] {
                true => Ok(()),
                false => Err(Error::measuring("a first product", "its result is wrong")),
            }
        };
        let first_ms = square(2).map(|()| lap())?;
        Ok(Self { context_ms, first_ms, first_tiled_ms: square(256).map(|()| lap())? })
    }

    /// Runs the program on an empty JIT cache, which that fills, and then again.
    pub(super) fn without_and_with_cache(program: &mut Command) -> Result<[Self; 2]> {
        let failed = |cause: &dyn std::fmt::Display| Error::measuring("a cold start", cause);
        let cache = tempfile::tempdir().map_err(|cause| failed(&cause))?;
        program.env("CUDA_CACHE_PATH", cache.path()).env_remove("CUDA_CACHE_DISABLE");
        let mut run = || {
            let output = program.output().map_err(|cause| failed(&cause))?;
            serde_json::from_slice::<Self>(&output.stdout)
                .map_err(|_| failed(&String::from_utf8_lossy(&output.stderr).trim()))
        };
        let uncached = run()?;
        let mut cached = (0..CACHED_RUNS).map(|_| run()).collect::<Result<Vec<_>>>()?;
        cached.sort_by(|a, b| a.first_ms.total_cmp(&b.first_ms));
        Ok([uncached, cached[CACHED_RUNS / 2]])
    }
}
