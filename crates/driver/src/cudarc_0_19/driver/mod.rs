//! The counterpart of `cudarc::driver`: contexts, streams, their memory, and kernel launches.

mod context;
mod copy;
mod host;
mod launch;
mod module;
mod order;
mod slice;
mod stream;
pub mod sys;

pub use self::context::CudaContext;
pub use self::host::{HostSlice, PinnedHostSlice};
pub use self::launch::{LaunchArgs, PushKernelArg};
pub use self::module::{CudaFunction, CudaModule};
pub use self::order::SyncOnDrop;
pub use self::slice::{CudaSlice, CudaView, CudaViewMut, DevicePtr, DevicePtrMut, DeviceSlice};
pub use self::stream::{CudaEvent, CudaStream};
pub use crate::cudarc::driver::{DeviceRepr, DriverError, LaunchConfig, ValidAsZeroBits};

type Result<T> = std::result::Result<T, DriverError>;

/// Re-exports of the `driver` module's items, which cudarc also offers under `driver::safe`.
pub mod safe {
    pub use super::{
        CudaContext, CudaEvent, CudaFunction, CudaModule, CudaSlice, CudaStream, CudaView,
        CudaViewMut, DevicePtr, DevicePtrMut, DeviceRepr, DeviceSlice, DriverError, HostSlice,
        LaunchArgs, LaunchConfig, PinnedHostSlice, PushKernelArg, SyncOnDrop, ValidAsZeroBits,
    };
}
