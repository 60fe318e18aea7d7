//! What programs import from `cudarc::driver`.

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
    /// A call into the driver failed, or was refused.
    DriverError
}

type Result<T> = std::result::Result<T, DriverError>;

/// cudarc has each item here too.
pub mod safe {
    pub use super::{
        CudaDevice, CudaFunction, CudaSlice, CudaStream, CudaView, CudaViewMut, DevicePtr,
        DevicePtrMut, DeviceRepr, DeviceSlice, DriverError, LaunchAsync, LaunchConfig,
        ValidAsZeroBits,
    };
}

/// The one raw type that the rest mentions.
pub mod sys {
    /// A device address.
    pub type CUdeviceptr = u64;
}
