//! The counterpart of `cudarc::driver`: devices, their memory, and kernel launches.

mod copy;
mod device;
mod launch;
mod repr;
mod slice;
mod stream;
mod view;

pub use self::device::CudaDevice;
pub use self::launch::{CudaFunction, LaunchAsync, LaunchConfig};
pub use self::repr::{DeviceRepr, ValidAsZeroBits};
pub use self::slice::{CudaSlice, DevicePtr, DevicePtrMut, DeviceSlice};
pub use self::stream::CudaStream;
pub use self::view::{CudaView, CudaViewMut};

super::wrapped_error! {
    /// An error from a call into the CUDA driver, or from this crate's checks of the arguments.
    DriverError, #[from]
}

type Result<T> = std::result::Result<T, DriverError>;

/// Re-exports of the `driver` module's items, which cudarc also offers under `driver::safe`.
pub mod safe {
    pub use super::{
        CudaDevice, CudaFunction, CudaSlice, CudaStream, CudaView, CudaViewMut, DevicePtr,
        DevicePtrMut, DeviceRepr, DeviceSlice, DriverError, LaunchAsync, LaunchConfig,
        ValidAsZeroBits,
    };
}

/// The counterpart of `cudarc::driver::sys`, with the one raw type that this API uses.
pub mod sys {
    /// An address in a GPU's memory.
    pub type CUdeviceptr = u64;
}
