//! The layer over the real driver.
//!
//! Devices, contexts and allocations go through `cust`. Streams, events, modules and pools use
//! [`api`] directly, since `cust` cannot make a non-blocking stream, use its events on a stream
//! that it did not make, or return the JIT's log.

mod api;
mod context;
mod event;
mod graph;
mod inventory;
mod library;
mod memory;
mod module;
mod pool;
mod status;
mod stream;
mod tensor_map;

use std::ffi::c_void;
use std::ptr;

pub use context::{Context, device_count};
pub use event::Event;
pub use graph::Graph;
pub use inventory::{device_info, driver_version};
pub use memory::{DeviceMemory, HostMemory};
pub use module::{Function, Module};
pub use pool::Pool;
pub use stream::Stream;
pub use tensor_map::encode_tensor_map;

/// A pointer that the driver gave out.
#[derive(Clone, Copy, Debug)]
struct Handle(*mut c_void);

// SAFETY: the driver's handles and memory belong to no thread, so any thread may use or free them.
unsafe impl Send for Handle {}
// SAFETY: sharing a `Handle` only lets threads copy the pointer, and the driver API is thread-safe.
unsafe impl Sync for Handle {}

impl Handle {
    const NULL: Self = Self(ptr::null_mut());
}
