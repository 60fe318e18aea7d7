//! The limits, and the events that readings lead to.

use serde::Serialize;
use swarmboy_probe::{Memory, Sample};

use crate::{Error, Event, Result};

/// The highest temperature at which a GPU does not count as hot.
pub(crate) const SAFE_CELSIUS: u32 = 85;
/// The temperature to which a hot GPU must fall before it stops counting as hot.
const COOLED_CELSIUS: u32 = 80;

/// The memory fill levels at which a watchdog acts, each a fraction of the GPU's total memory.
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
    /// Sets the fraction of the GPU's memory in use above which the watchdog warns once, calls the
    /// functions registered to free memory, and gives the unused memory of this process's memory
    /// pools back to the GPU. The default is 0.75.
    pub fn backoff(self, backoff: f64) -> Self {
        Self { backoff, ..self }
    }

    /// Sets the guard: the fraction of the GPU's memory that no allocation may take the fill past.
    /// The default is 0.92.
    pub fn guard(self, guard: f64) -> Self {
        Self { guard, ..self }
    }

    /// Sets how far GPU memory use must fall below a limit that it has passed before the watchdog
    /// stops treating that limit as passed, as a fraction of the GPU's memory. Falling below half
    /// of the limit is always enough, and the default is 0.05.
    pub fn hysteresis(self, hysteresis: f64) -> Self {
        Self { hysteresis, ..self }
    }

    /// Checks that the fractions of GPU memory at which the watchdog frees memory and refuses
    /// allocations are above 0 and at most 1, and that their hysteresis is from 0 to 1. Fails with
    /// [`Error::Limit`] otherwise.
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

    /// Returns the guard: the fraction of the GPU's memory that no allocation may take the fill
    /// past.
    pub fn guard_share(self) -> f64 {
        self.guard
    }

    /// Returns the fill below which `limit`, once passed, is lifted.
    fn reset_level(self, limit: f64) -> f64 {
        (limit - self.hysteresis).max(limit / 2.0)
    }
}

/// A rating of a GPU's temperature.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Band {
    /// The GPU is below 65 C.
    Excellent,
    /// The GPU is at 65 C to 75 C.
    Good,
    /// The GPU is at 76 C to 85 C.
    Warm,
    /// The GPU is at 86 C to 95 C.
    Hot,
    /// The GPU is above 95 C.
    Critical,
}

impl Band {
    /// Returns the band that a temperature in degrees Celsius falls in.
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

/// The conditions that have begun and not yet ended, kept so that each is reported only once.
#[derive(Debug, Default)]
pub(crate) struct Conditions {
    pub backing_off: bool,
    guard_closed: bool,
    hot: bool,
    throttled: bool,
    lost: bool,
}

impl Conditions {
    /// Updates from a reading of GPU memory whether the watchdog counts each of its two limits as
    /// passed: the one at which it frees memory, and the one at which it refuses allocations.
    /// Returns an event for each change.
    pub fn after_memory(&mut self, memory: Memory, limits: Limits) -> Vec<Event> {
        let (fill, total_bytes) = (memory.fill(), memory.total_bytes);
        let change =
            |state, limit| update_latch(state, fill > limit, fill < limits.reset_level(limit));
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

    /// Updates every condition that the watchdog tracks from a sample of the GPU, and returns the
    /// events to send. A `sample` of `None` means that the GPU is lost.
    pub fn after_sample(&mut self, sample: Option<&Sample>, limits: Limits) -> Vec<Event> {
        let lost = update_latch(&mut self.lost, sample.is_none(), sample.is_some());
        let Some(sample) = sample else { return Vec::from_iter(lost.map(|_| Event::GpuLost)) };
        let mut events =
            sample.memory.map(|memory| self.after_memory(memory, limits)).unwrap_or_default();
        if let Some(celsius) = sample.temperature_celsius {
            let change =
                update_latch(&mut self.hot, celsius > SAFE_CELSIUS, celsius <= COOLED_CELSIUS);
            events.extend(change.map(|began| {
                if began { Event::Hot { celsius } } else { Event::Cooled { celsius } }
            }));
        }
        if update_latch(
            &mut self.throttled,
            sample.throttled == Some(true),
            sample.throttled == Some(false),
        ) == Some(true)
        {
            events.push(Event::Throttled);
        }
        events
    }

    /// Returns how many bytes of GPU memory can be allocated without passing the watchdog's guard
    /// limit.
    pub fn available_bytes(&self, memory: Memory, limits: Limits) -> u64 {
        let kept_free = (memory.total_bytes as f64 * (1.0 - limits.guard)).round() as u64;
        if self.guard_closed { 0 } else { memory.free_bytes.saturating_sub(kept_free) }
    }
}

/// Sets a clear `state` if `begins`, and clears a set one if `ends`. Returns the new state if it
/// has changed.
fn update_latch(state: &mut bool, begins: bool, ends: bool) -> Option<bool> {
    let changes = if *state { ends } else { begins };
    *state ^= changes;
    changes.then_some(*state)
}
