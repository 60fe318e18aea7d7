//! Owned device memory, and views of it.

use std::marker::PhantomData;
use std::mem::ManuallyDrop;
use std::ops::RangeBounds;
use std::sync::Arc;

use self::sealed::Spans;
use super::order::LastUse;
use super::{CudaContext, CudaStream, DeviceRepr, DriverError, Result, SyncOnDrop, sys};
use crate::DeviceBuffer;
use crate::slice::Region;

/// An owned array in a GPU's memory. Dropping it queues freeing the memory on its stream, after its last use.
#[derive(Debug)]
pub struct CudaSlice<T> {
    pub(super) buffer: ManuallyDrop<DeviceBuffer<u8>>,
    pub(super) len: usize,
    pub(super) stream: Arc<CudaStream>,
    pub(super) last_use: LastUse,
    pub(super) element: PhantomData<T>,
}

/// Part of a [`CudaSlice`], borrowed for reading.
#[derive(Debug)]
pub struct CudaView<'a, T>(Span<'a>, PhantomData<&'a [T]>);

/// Part of a [`CudaSlice`], borrowed for writing.
#[derive(Debug)]
pub struct CudaViewMut<'a, T>(pub(super) Span<'a>, pub(super) PhantomData<&'a mut [T]>);

/// The elements of a slice or a view, with what orders their uses.
#[derive(Clone, Copy, Debug)]
pub struct Span<'a> {
    pub(super) region: Region,
    pub(super) stream: &'a Arc<CudaStream>,
    pub(super) last_use: &'a LastUse,
}

impl<'a> Span<'a> {
    /// Returns the address of the elements, for work on a stream that is queued before the mark is dropped.
    pub(super) fn lend(self, stream: &'a CudaStream) -> Result<(u64, SyncOnDrop<'a>)> {
        Ok((self.region.address, self.last_use.begin(stream)?))
    }

    fn part<T>(self, range: impl RangeBounds<usize>) -> Option<Self> {
        Some(Self { region: self.region.part::<T>(range).ok()?, ..self })
    }

    /// Returns the start of some `T`s as `len` of `S`, if those fit there.
    fn cast<T, S>(self, len: usize) -> Option<Self> {
        let fits = len.checked_mul(size_of::<S>())? <= self.region.len * size_of::<T>()
            && self.region.address.is_multiple_of(align_of::<S>() as u64);
        fits.then_some(Self { region: Region { len, ..self.region }, ..self })
    }
}

pub(super) mod sealed {
    pub trait Spans<T> {
        fn span(&self) -> super::Span<'_>;
    }
}

/// An array in a GPU's memory: a [`CudaSlice`] or a view of one. The trait is sealed.
pub trait DeviceSlice<T>: Spans<T> {
    /// Returns the number of elements.
    fn len(&self) -> usize {
        self.span().region.len
    }

    /// Returns the total size of the elements, in bytes.
    fn num_bytes(&self) -> usize {
        self.len() * size_of::<T>()
    }

    /// Returns whether there are no elements.
    fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Returns the stream that the memory was allocated on.
    fn stream(&self) -> &Arc<CudaStream> {
        self.span().stream
    }
}

/// A slice or a view that can be read.
pub trait DevicePtr<T>: DeviceSlice<T> {
    /// Returns the address of the first element, for work on `stream`. Panics if that is another GPU's, or if the
    /// driver fails.
    fn device_ptr<'a>(&'a self, stream: &'a CudaStream) -> (sys::CUdeviceptr, SyncOnDrop<'a>) {
        self.span().lend(stream).unwrap_or_else(|error| panic!("{error:?}"))
    }
}

/// A slice or a view that can be written.
pub trait DevicePtrMut<T>: DeviceSlice<T> {
    /// Like [`DevicePtr::device_ptr`], for work that writes.
    fn device_ptr_mut<'a>(
        &'a mut self,
        stream: &'a CudaStream,
    ) -> (sys::CUdeviceptr, SyncOnDrop<'a>) {
        self.span().lend(stream).unwrap_or_else(|error| panic!("{error:?}"))
    }
}

const OUT_OF_BOUNDS: &str = "the range is out of bounds";

/// Gives a type the methods that borrow its elements for reading, for the lifetime `$view`.
macro_rules! readable {
    ([$($own:lifetime)?] $type:ty, $view:lifetime, |$this:ident| $span:expr) => {
        impl<$($own,)? T> $type {
            /// Returns the number of elements.
            pub fn len(&self) -> usize {
                self.span().region.len
            }

            /// Returns whether there are no elements.
            pub fn is_empty(&self) -> bool {
                self.len() == 0
            }

            /// Borrows all the elements for reading.
            pub fn as_view(&self) -> CudaView<$view, T> {
                let $this = self;
                CudaView($span, PhantomData)
            }

            /// Borrows a range of the elements for reading. Panics if it is out of bounds.
            pub fn slice(&self, bounds: impl RangeBounds<usize>) -> CudaView<$view, T> {
                self.try_slice(bounds).expect(OUT_OF_BOUNDS)
            }

            /// Borrows a range of the elements for reading, unless it is out of bounds.
            pub fn try_slice(&self, bounds: impl RangeBounds<usize>) -> Option<CudaView<$view, T>> {
                Some(CudaView(self.as_view().0.part::<T>(bounds)?, PhantomData))
            }

            /// Borrows `..mid` and `mid..` for reading. Panics if `mid` is beyond the end.
            pub fn split_at(&self, mid: usize) -> (CudaView<$view, T>, CudaView<$view, T>) {
                (self.slice(..mid), self.slice(mid..))
            }

            /// Borrows the start of the memory as `len` elements of `S`, unless those do not fit or are misaligned.
            ///
            /// # Safety
            ///
            /// The bytes must be valid elements of `S`.
            pub unsafe fn transmute<S>(&self, len: usize) -> Option<CudaView<$view, S>> {
                Some(CudaView(self.as_view().0.cast::<T, S>(len)?, PhantomData))
            }
        }

        impl<$($own,)? T> Spans<T> for $type {
            fn span(&self) -> Span<'_> {
                self.as_view().0
            }
        }

        impl<$($own,)? T> DeviceSlice<T> for $type {}
        impl<$($own,)? T> DevicePtr<T> for $type {}
    };
}

readable!([] CudaSlice<T>, '_, |slice| Span {
    region: Region { len: slice.len, ..slice.buffer.region },
    stream: &slice.stream,
    last_use: &slice.last_use,
});
readable!(['a] CudaView<'a, T>, 'a, |view| view.0);
readable!(['a] CudaViewMut<'a, T>, '_, |view| view.0);

/// Gives types the methods that borrow their elements for writing.
macro_rules! writable {
    ($($type:ty),*) => {$(
        impl<T> $type {
            /// Borrows all the elements for writing.
            pub fn as_view_mut(&mut self) -> CudaViewMut<'_, T> {
                CudaViewMut(self.span(), PhantomData)
            }

            /// Borrows a range of the elements for writing. Panics if it is out of bounds.
            pub fn slice_mut(&mut self, bounds: impl RangeBounds<usize>) -> CudaViewMut<'_, T> {
                self.try_slice_mut(bounds).expect(OUT_OF_BOUNDS)
            }

            /// Borrows a range of the elements for writing, unless it is out of bounds.
            pub fn try_slice_mut(&mut self, bounds: impl RangeBounds<usize>) -> Option<CudaViewMut<'_, T>> {
                Some(CudaViewMut(self.span().part::<T>(bounds)?, PhantomData))
            }

            /// Borrows `..mid` and `mid..` for writing. Panics if `mid` is beyond the end.
            pub fn split_at_mut(&mut self, mid: usize) -> (CudaViewMut<'_, T>, CudaViewMut<'_, T>) {
                self.try_split_at_mut(mid).expect(OUT_OF_BOUNDS)
            }

            /// Borrows `..mid` and `mid..` for writing, unless `mid` is beyond the end.
            pub fn try_split_at_mut(&mut self, mid: usize) -> Option<(CudaViewMut<'_, T>, CudaViewMut<'_, T>)> {
                let (front, back) = (self.span().part::<T>(..mid)?, self.span().part::<T>(mid..)?);
                Some((CudaViewMut(front, PhantomData), CudaViewMut(back, PhantomData)))
            }

            /// Like [`Self::transmute`], for writing.
            ///
            /// # Safety
            ///
            /// The bytes must be valid elements of `S`, and what is written must leave them valid as `T`.
            pub unsafe fn transmute_mut<S>(&mut self, len: usize) -> Option<CudaViewMut<'_, S>> {
                Some(CudaViewMut(self.span().cast::<T, S>(len)?, PhantomData))
            }
        }

        impl<T> DevicePtrMut<T> for $type {}
    )*};
}

writable!(CudaSlice<T>, CudaViewMut<'_, T>);

impl<T> CudaSlice<T> {
    /// Returns the total size of the elements, in bytes.
    pub fn num_bytes(&self) -> usize {
        self.buffer.len()
    }

    /// Returns the stream that the slice was allocated on.
    pub fn stream(&self) -> &Arc<CudaStream> {
        &self.stream
    }

    /// Returns the context of the GPU that holds the slice.
    pub fn context(&self) -> &Arc<CudaContext> {
        &self.stream.context
    }

    /// Returns the ordinal of the GPU that holds the slice.
    pub fn ordinal(&self) -> usize {
        self.context().ordinal()
    }
}

impl<T: DeviceRepr> CudaSlice<T> {
    /// Queues making a copy of the slice on its stream.
    pub fn try_clone(&self) -> Result<Self> {
        self.stream.clone_dtod(self)
    }
}

impl<T: DeviceRepr> Clone for CudaSlice<T> {
    /// Panics where [`Self::try_clone`] would fail.
    fn clone(&self) -> Self {
        self.try_clone().unwrap_or_else(|error| panic!("{error:?}"))
    }
}

impl<T: DeviceRepr> TryFrom<CudaSlice<T>> for Vec<T> {
    type Error = DriverError;

    fn try_from(slice: CudaSlice<T>) -> Result<Self> {
        slice.stream.clone_dtoh(&slice)
    }
}

impl<T> Drop for CudaSlice<T> {
    fn drop(&mut self) {
        // If the wait fails, work may still use the memory, so it is left to go with the context.
        if self.last_use.hold_up(&self.stream.stream).is_ok() {
            // SAFETY: `buffer` is dropped only here, and is not used after `drop` returns.
            unsafe { ManuallyDrop::drop(&mut self.buffer) };
        }
    }
}
