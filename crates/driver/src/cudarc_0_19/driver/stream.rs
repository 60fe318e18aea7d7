//! Streams and events.

use std::ptr;
use std::sync::Arc;

use super::sys::CUevent_flags;
use super::{CudaContext, Result, Wrap};
use crate::{Event, Stream};

/// A queue of allocations, copies and launches. Work on another stream's memory waits for that memory's last use.
#[derive(Debug)]
pub struct CudaStream {
    pub(super) stream: Stream,
    pub(super) context: Arc<CudaContext>,
}

/// A point in a stream's work. Every event can be timed, whatever its flags.
#[derive(Debug)]
pub struct CudaEvent {
    event: Event,
    context: Arc<CudaContext>,
}

impl CudaContext {
    /// Returns CUDA's default stream.
    pub fn default_stream(self: &Arc<Self>) -> Arc<CudaStream> {
        // SAFETY: `borrow_stream` accepts null, which is the default stream and is never destroyed.
        let stream = unsafe { self.device.borrow_stream(ptr::null_mut()) };
        Arc::new(CudaStream {
            stream: stream.expect("borrowing calls no driver"),
            context: self.clone(),
        })
    }

    /// Creates a stream that does not wait for the default one.
    pub fn new_stream(self: &Arc<Self>) -> Result<Arc<CudaStream>> {
        Ok(Arc::new(CudaStream { stream: self.device.stream().wrap()?, context: self.clone() }))
    }

    /// Creates an event that has not been recorded.
    pub fn new_event(self: &Arc<Self>, _flags: Option<CUevent_flags>) -> Result<CudaEvent> {
        Ok(CudaEvent { event: self.device.event().wrap()?, context: self.clone() })
    }
}

impl CudaStream {
    /// Returns the context that the stream belongs to.
    pub fn context(&self) -> &Arc<CudaContext> {
        &self.context
    }

    /// Creates a stream whose work starts after the work queued so far on this one.
    pub fn fork(&self) -> Result<Arc<Self>> {
        let fork = self.context.new_stream()?;
        fork.join(self).map(|()| fork)
    }

    /// Makes this stream's later work wait for the work queued so far on `other`.
    pub fn join(&self, other: &CudaStream) -> Result<()> {
        self.wait(&other.record_event(None)?)
    }

    /// Makes this stream's later work wait for an event, which may be of another GPU.
    pub fn wait(&self, event: &CudaEvent) -> Result<()> {
        self.stream.raw.wait(&event.event.raw).wrap()
    }

    /// Returns a new event at the end of the work queued so far.
    pub fn record_event(&self, flags: Option<CUevent_flags>) -> Result<CudaEvent> {
        let event = self.context.new_event(flags)?;
        event.record(self).map(|()| event)
    }

    /// Blocks until the work queued so far is done.
    pub fn synchronize(&self) -> Result<()> {
        self.stream.synchronize().wrap()
    }

    /// Returns this stream as a [`Stream`] of this crate's own API. cudarc has no such method.
    pub fn as_stream(&self) -> &Stream {
        &self.stream
    }
}

impl CudaEvent {
    /// Returns the context that the event belongs to.
    pub fn context(&self) -> &Arc<CudaContext> {
        &self.context
    }

    /// Moves the event to the end of the work queued so far on a stream.
    pub fn record(&self, stream: &CudaStream) -> Result<()> {
        stream.stream.record(&self.event).wrap()
    }

    /// Blocks until the work before the event is done.
    pub fn synchronize(&self) -> Result<()> {
        self.event.synchronize().wrap()
    }

    /// Blocks until both events are done, and returns the milliseconds from this one to `end`.
    pub fn elapsed_ms(&self, end: &Self) -> Result<f32> {
        Ok(end.event.elapsed_since(&self.event).wrap()?.as_secs_f32() * 1e3)
    }

    /// Returns whether the work before the event is known to be done, without blocking.
    pub fn is_complete(&self) -> bool {
        self.event.is_done() == Ok(true)
    }
}
