//! A `CUevent`.

use std::sync::Arc;

use cust::sys::{CUevent_flags, CUresult};

use super::{Context, Handle, api};
use crate::Result;

#[derive(Debug)]
pub struct Event {
    context: Arc<Context>,
    pub(super) handle: Handle,
}

impl Event {
    pub fn new(context: &Arc<Context>) -> Result<Self> {
        let _current = context.enter()?;
        let mut handle = Handle::NULL;
        // SAFETY: the driver writes one handle, to the local `handle`.
        unsafe { api::cuEventCreate(&mut handle.0, CUevent_flags::CU_EVENT_DEFAULT as u32)? };
        Ok(Self { context: context.clone(), handle })
    }

    pub fn synchronize(&self) -> Result<()> {
        let _current = self.context.enter()?;
        // SAFETY: the event is live, since only `drop` destroys it.
        unsafe { api::cuEventSynchronize(self.handle.0) }
    }

    pub fn is_done(&self) -> Result<bool> {
        let _current = self.context.enter()?;
        // SAFETY: the event is live, since only `drop` destroys it.
        match unsafe { api::cuEventQuery(self.handle.0) } {
            Ok(()) => Ok(true),
            Err(error) if error.code() == Some(CUresult::CUDA_ERROR_NOT_READY as i32) => Ok(false),
            Err(error) => Err(error),
        }
    }

    pub fn milliseconds_since(&self, start: &Event) -> Result<f32> {
        let _current = self.context.enter()?;
        let mut milliseconds = 0.0;
        // SAFETY: both events are borrowed and so live, and the driver writes one float, to the
        // local `milliseconds`.
        unsafe { api::cuEventElapsedTime(&mut milliseconds, start.handle.0, self.handle.0)? };
        Ok(milliseconds)
    }
}

impl Drop for Event {
    fn drop(&mut self) {
        if let Ok(_current) = self.context.enter() {
            // SAFETY: `self` owns the event, whose handle is not used after `drop`. The driver
            // keeps a pending event until it is done.
            let _ = unsafe { api::cuEventDestroy_v2(self.handle.0) };
        }
    }
}
