//! A stand-in for `find_cuda_helper`, the build helper of `cust`.
//!
//! The original fails the build when it finds no CUDA toolkit, and links `libcuda` when it does.
//! This one does neither: `swarmboy-driver` supplies the `cu*` symbols and opens the driver at
//! run time. It takes effect through `[patch.crates-io]` in the top-level `Cargo.toml`.
//!
//! ```
//! find_cuda_helper::include_cuda(); // what cust's build script calls
//! ```

/// Does nothing when the build script of `cust` calls it, so that the build needs no CUDA toolkit
/// and does not link `libcuda`.
pub fn include_cuda() {}
