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
pub use crate::cudarc::driver::{DeviceRepr, LaunchConfig, ValidAsZeroBits};

crate::cudarc::wrapped_error! {
    /// An error from a call into the CUDA driver, or from this crate's checks of the arguments.
    DriverError
}

type Result<T> = std::result::Result<T, DriverError>;

/// Converts this crate's own errors. Programs for cudarc leave types to be inferred from the fact that its error
/// has no `From`, so this one has none either.
trait Wrap<T> {
    fn wrap(self) -> Result<T>;
}

impl<T> Wrap<T> for crate::Result<T> {
    fn wrap(self) -> Result<T> {
        self.map_err(DriverError)
    }
}

/// Re-exports of the `driver` module's items, which cudarc also offers under `driver::safe`.
pub mod safe {
    pub use super::{
        CudaContext, CudaEvent, CudaFunction, CudaModule, CudaSlice, CudaStream, CudaView,
        CudaViewMut, DevicePtr, DevicePtrMut, DeviceRepr, DeviceSlice, DriverError, HostSlice,
        LaunchArgs, LaunchConfig, PinnedHostSlice, PushKernelArg, SyncOnDrop, ValidAsZeroBits,
    };
}
