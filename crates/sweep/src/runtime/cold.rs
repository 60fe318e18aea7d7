//! How long a new process takes to its first results.

use std::process::Command;
use std::time::Instant;

use serde::{Deserialize, Serialize};
use swarmboy_blas::driver::Device;
use swarmboy_blas::{Blas, Gemm};

use crate::{Error, Result};

/// The number of processes started with the JIT cache filled. The median one is reported.
const CACHED_RUNS: usize = 3;

/// The times of the first things that a new process does on a GPU.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ColdStart {
    /// The time to load the driver and open the context, in milliseconds.
    pub context_ms: f64,
    /// The time from an open CUDA context to the result of a process's first 2x2 matrix product, in
    /// milliseconds. It covers making a stream and the kernels, allocating, and the copies.
    pub first_ms: f64,
    /// The time of a process's first 256x256x256 matrix product, which follows a 2x2 one, in
    /// milliseconds. It covers loading the tiled fp32 kernels, allocating, and the copies.
    pub first_tiled_ms: f64,
}

impl ColdStart {
    /// Measures this process's cold start on the GPU with the CUDA ordinal `ordinal`. The process
    /// must not have used a GPU yet.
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

    /// Runs `program` once on an empty JIT cache, which fills the cache, and then several times
    /// more. Returns the uncached start and the median cached one.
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
