//! The limits, and the events that readings lead to.

use serde::Serialize;
use swarmboy_probe::{Memory, Sample};

use crate::{Error, Event, Result};

pub(crate) const SAFE_CELSIUS: u32 = 85;
const COOLED_CELSIUS: u32 = 80;

/// The fill levels at which a watchdog acts, each a share of the GPU's memory.
#[derive(Clone, Copy, Debug, PartialEq)]
#[must_use]
pub struct Limits {
    backoff: f64,
    guard: f64,
    hysteresis: f64,
}

impl Default for Limits {
    fn default() -> Self {
        Self { backoff: 0.75, guard: 0.92, hysteresis: 0.05 }
    }
}

impl Limits {
    /// Above this, it warns once and calls the release hooks. The default is 0.75.
    pub fn backoff(self, backoff: f64) -> Self {
        Self { backoff, ..self }
    }

    /// No allocation may pass this. The default is 0.92.
    pub fn guard(self, guard: f64) -> Self {
        Self { guard, ..self }
    }

    /// A limit that has been passed stays in force until the fill is this far below it, or at half
    /// of it. The default is 0.05.
    pub fn hysteresis(self, hysteresis: f64) -> Self {
        Self { hysteresis, ..self }
    }

    /// Fails unless each is a share.
    pub fn check(self) -> Result<()> {
        for (name, value, least) in [
            ("backoff", self.backoff, f64::MIN_POSITIVE),
            ("guard", self.guard, f64::MIN_POSITIVE),
            ("hysteresis", self.hysteresis, 0.0),
        ] {
            if !(least..=1.0).contains(&value) {
                return Err(Error::Limit { name, value });
            }
        }
        Ok(())
    }

    /// The guard's share.
    pub fn guard_share(self) -> f64 {
        self.guard
    }

    fn release_level(self, limit: f64) -> f64 {
        (limit - self.hysteresis).max(limit / 2.0)
    }
}

/// How warm a GPU is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Band {
    /// Under 65 C.
    Excellent,
    /// Up to 75 C.
    Good,
    /// Up to 85 C.
    Warm,
    /// Up to 95 C.
    Hot,
    /// Above that.
    Critical,
}

impl Band {
    /// The band of a temperature.
    pub fn of(celsius: u32) -> Self {
        match celsius {
            ..65 => Self::Excellent,
            65..=75 => Self::Good,
            76..=SAFE_CELSIUS => Self::Warm,
            86..=95 => Self::Hot,
            _ => Self::Critical,
        }
    }
}

/// Which conditions hold.
#[derive(Debug, Default)]
pub(crate) struct Conditions {
    pub backing_off: bool,
    guard_closed: bool,
    hot: bool,
    throttled: bool,
    lost: bool,
}

impl Conditions {
    pub fn after_memory(&mut self, memory: Memory, limits: Limits) -> Vec<Event> {
        let (fill, total_bytes) = (memory.fill(), memory.total_bytes);
        let change = |state, limit| switch(state, fill > limit, fill < limits.release_level(limit));
        let backoff = change(&mut self.backing_off, limits.backoff).map(|began| match began {
            true => Event::Backoff { fill, limit: limits.backoff, total_bytes },
            false => Event::BackoffEnded { fill },
        });
        let guard = change(&mut self.guard_closed, limits.guard).map(|began| match began {
            true => Event::GuardClosed { fill, limit: limits.guard },
            false => Event::GuardOpened { fill },
        });
        backoff.into_iter().chain(guard).collect()
    }

    /// `None` stands for a GPU that is lost.
    pub fn after_sample(&mut self, sample: Option<&Sample>, limits: Limits) -> Vec<Event> {
        let lost = switch(&mut self.lost, sample.is_none(), sample.is_some());
        let Some(sample) = sample else { return Vec::from_iter(lost.map(|_| Event::GpuLost)) };
        let mut events =
            sample.memory.map(|memory| self.after_memory(memory, limits)).unwrap_or_default();
        if let Some(celsius) = sample.temperature_celsius {
            let change = switch(&mut self.hot, celsius > SAFE_CELSIUS, celsius <= COOLED_CELSIUS);
            events.extend(change.map(|began| {
                if began { Event::Hot { celsius } } else { Event::Cooled { celsius } }
            }));
        }
        if switch(
            &mut self.throttled,
            sample.throttled == Some(true),
            sample.throttled == Some(false),
        ) == Some(true)
        {
            events.push(Event::Throttled);
        }
        events
    }

    /// What can be allocated without passing the guard.
    pub fn available_bytes(&self, memory: Memory, limits: Limits) -> u64 {
        let kept_free = (memory.total_bytes as f64 * (1.0 - limits.guard)).round() as u64;
        if self.guard_closed { 0 } else { memory.free_bytes.saturating_sub(kept_free) }
    }
}

/// Returns the new state if it has changed.
fn switch(state: &mut bool, begins: bool, ends: bool) -> Option<bool> {
    let changes = if *state { ends } else { begins };
    *state ^= changes;
    changes.then_some(*state)
}
