//! Events, which mark a point in a stream's work.

use std::sync::Arc;
use std::time::Duration;

use crate::device::same_device;
use crate::{Result, sys};

/// A point in a stream's work, set by [`Stream::record`](crate::Stream::record).
///
/// An event that has never been recorded counts as done.
#[derive(Debug)]
pub struct Event {
    pub(crate) raw: sys::Event,
    pub(crate) ordinal: u32,
}

impl Event {
    pub(crate) fn new(context: &Arc<sys::Context>, ordinal: u32) -> Result<Self> {
        Ok(Self { raw: sys::Event::new(context)?, ordinal })
    }

    /// Blocks until the work queued before the event is done.
    pub fn synchronize(&self) -> Result<()> {
        self.raw.synchronize()
    }

    /// Returns whether the work queued before the event is done, without blocking.
    pub fn is_done(&self) -> Result<bool> {
        self.raw.is_done()
    }

    /// Blocks until both events are done, then returns the time on the device's clock from `start`
    /// to this event, or zero if this event came first. Fails unless both have been recorded.
    pub fn elapsed_since(&self, start: &Event) -> Result<Duration> {
        same_device(self.ordinal, start.ordinal)?;
        start.synchronize()?;
        self.synchronize()?;
        let milliseconds = self.raw.milliseconds_since(&start.raw)?;
        Ok(Duration::try_from_secs_f64(f64::from(milliseconds) / 1e3).unwrap_or_default())
    }
}
