//! The background sampler, its subscribers and hooks, and the check on allocations.

use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};
use std::time::Duration;
use std::{fmt, thread};

use swarmboy_probe::{Gpu, Memory, Sample};

use crate::policy::Conditions;
use crate::{Error, Event, Limits, Result};

type ReleaseHook = dyn Fn() + Send + Sync;

/// Samples one GPU on a background thread, reports changes as [`Event`]s, and refuses allocations
/// that would pass the memory guard.
///
/// Clones share one watchdog, whose thread ends when the last clone is dropped.
#[derive(Clone)]
pub struct Watchdog(Arc<Shared>);

struct Shared {
    settings: WatchdogBuilder,
    state: Mutex<State>,
    /// Never sends. Dropping this sender wakes the sampling thread, which then ends.
    _shutdown: Sender<()>,
}

#[derive(Default)]
struct State {
    conditions: Conditions,
    subscribers: Vec<Sender<Event>>,
    hooks: Vec<Weak<ReleaseHook>>,
}

/// A handle that keeps a function that frees GPU memory registered with [`Watchdog::on_backoff`]
/// until the handle is dropped.
#[must_use = "the hook is removed when this is dropped"]
pub struct Hook {
    _release: Arc<ReleaseHook>,
}

/// The settings of a [`Watchdog`] that has not started yet. [`Watchdog::builder`] creates them.
#[derive(Clone, Debug)]
#[must_use]
pub struct WatchdogBuilder {
    gpu: Gpu,
    limits: Limits,
    interval: Duration,
    quiet: bool,
}

impl WatchdogBuilder {
    /// Sets the levels of GPU memory use at which the watchdog tries to free memory and at which it
    /// refuses allocations.
    pub fn limits(self, limits: Limits) -> Self {
        Self { limits, ..self }
    }

    /// Sets the time between samples. The default is 1 s, and less than 1 ms counts as 1 ms.
    pub fn interval(self, interval: Duration) -> Self {
        Self { interval: interval.max(Duration::from_millis(1)), ..self }
    }

    /// Sets whether to keep the watchdog's warnings off stderr. Subscribers get the events either
    /// way.
    pub fn quiet(self, quiet: bool) -> Self {
        Self { quiet, ..self }
    }

    /// Starts the watchdog's thread, which takes its first sample after one interval. Fails with
    /// [`Error::Limit`] if a limit is out of range.
    pub fn start(self) -> Result<Watchdog> {
        self.limits.check()?;
        let ((shutdown, dropped), interval) = (mpsc::channel(), self.interval);
        let shared =
            Arc::new(Shared { settings: self, state: Mutex::default(), _shutdown: shutdown });
        let weak = Arc::downgrade(&shared);
        thread::spawn(move || {
            while dropped.recv_timeout(interval) == Err(RecvTimeoutError::Timeout) {
                // A hook may block, and a trim waits for the GPU, so the sampling must not wait for those.
                let release_apart = |watchdog: &Watchdog| {
                    let watchdog = watchdog.clone();
                    thread::spawn(move || watchdog.release_memory());
                };
                // The only error is a lost GPU, which has already been sent as an event.
                let _ = weak.upgrade().map(|shared| Watchdog(shared).sample(release_apart));
            }
        });
        Ok(Watchdog(shared))
    }
}

impl Watchdog {
    /// Returns a builder for a watchdog of `gpu`, with the default settings.
    pub fn builder(gpu: Gpu) -> WatchdogBuilder {
        WatchdogBuilder {
            gpu,
            limits: Limits::default(),
            interval: Duration::from_secs(1),
            quiet: false,
        }
    }

    /// Returns the GPU that the watchdog samples.
    pub fn gpu(&self) -> &Gpu {
        &self.0.settings.gpu
    }

    /// Returns the memory fill levels at which the watchdog acts.
    pub fn limits(&self) -> Limits {
        self.0.settings.limits
    }

    /// Returns a channel that receives every later event of the watchdog. Drop the receiver to
    /// unsubscribe.
    pub fn subscribe(&self) -> Receiver<Event> {
        let (sender, receiver) = mpsc::channel();
        self.state().subscribers.push(sender);
        receiver
    }

    /// Registers a release hook: a function that frees GPU memory, for instance by dropping a
    /// cache. The hook stays registered until the returned [`Hook`] is dropped.
    ///
    /// The hook is called, on any thread, when a backoff begins and before an allocation is
    /// refused. It must not allocate GPU memory: calling [`Self::allocate`] from it can deadlock.
    /// Each [`Pool`](swarmboy_driver::Pool) on the GPU is trimmed afterwards, with or without a
    /// hook.
    pub fn on_backoff(&self, release: impl Fn() + Send + Sync + 'static) -> Hook {
        let release: Arc<ReleaseHook> = Arc::new(release);
        self.state().hooks.push(Arc::downgrade(&release));
        Hook { _release: release }
    }

    /// Returns whether, as of the last reading, GPU memory use has passed the limit at which the
    /// watchdog tries to free memory, and has not yet fallen below that limit by the hysteresis
    /// margin.
    pub fn is_backing_off(&self) -> bool {
        self.state().conditions.backing_off
    }

    /// Samples the GPU now, acts on the sample as the background thread does, and returns it. Fails
    /// only if the GPU is lost.
    pub fn poll(&self) -> Result<Sample> {
        self.sample(Self::release_memory)
    }

    /// Samples the GPU and acts on the sample, with `release` if a backoff begins.
    fn sample(&self, release: fn(&Self)) -> Result<Sample> {
        // Reading under the lock keeps an older reading from overtaking a newer one.
        let mut state = self.state();
        let sample = self.gpu().sample();
        let events = state.conditions.after_sample(sample.as_ref().ok(), self.limits());
        self.dispatch(state, &events, release);
        Ok(sample?)
    }

    /// Reads the GPU's memory use, and returns the bytes that could be allocated without passing
    /// the limit at which the watchdog refuses allocations. Once that limit has been passed, this
    /// is 0 until use has fallen below it by the hysteresis margin.
    pub fn available_bytes(&self) -> Result<u64> {
        Ok(self.measure()?.1)
    }

    /// Calls `allocate` and returns its result, if `bytes` more would keep GPU memory use within
    /// the limit at which the watchdog refuses allocations.
    ///
    /// If the bytes do not fit, runs the release hooks, trims the pools and checks again before
    /// failing with [`Error::Refused`]. Also fails if the memory cannot be read.
    ///
    /// Blocks while any other call of this method in the process runs, so that two allocations
    /// cannot count on the same free memory. So `allocate` must not call this method, nor wait for a
    /// pool of threads whose other jobs may call it, as rayon's parallel iterators do.
    pub fn allocate<T>(&self, bytes: u64, allocate: impl FnOnce() -> T) -> Result<T> {
        static ALLOCATION_LOCK: Mutex<()> = Mutex::new(());
        let _lock = ALLOCATION_LOCK.lock().unwrap_or_else(PoisonError::into_inner);
        if bytes > self.available_bytes()? {
            self.release_memory();
            let (Memory { total_bytes, .. }, available_bytes) = self.measure()?;
            if bytes > available_bytes {
                let (gpu, guard) = (self.gpu().info().name.clone(), self.limits().guard_share());
                return Err(Error::Refused {
                    gpu,
                    requested_bytes: bytes,
                    available_bytes,
                    total_bytes,
                    guard,
                });
            }
        }
        let allocated = allocate();
        self.measure()?;
        Ok(allocated)
    }

    /// Reads the memory and acts on the reading. Returns it with the bytes that the guard allows.
    fn measure(&self) -> Result<(Memory, u64)> {
        let mut state = self.state();
        let memory = self.gpu().memory()?;
        let events = state.conditions.after_memory(memory, self.limits());
        let available_bytes = state.conditions.available_bytes(memory, self.limits());
        self.dispatch(state, &events, Self::release_memory);
        Ok((memory, available_bytes))
    }

    /// Sends `events` to the subscribers and warns on stderr. Then unlocks the state, and calls
    /// `release` if a backoff has begun.
    fn dispatch(&self, mut state: MutexGuard<State>, events: &[Event], release: fn(&Self)) {
        for &event in events {
            state.subscribers.retain(|subscriber| subscriber.send(event).is_ok());
            if event.is_warning() && !self.0.settings.quiet {
                use std::io::Write;
                let _ = writeln!(std::io::stderr(), "warning: {event}");
            }
        }
        drop(state);
        if events.iter().any(|event| matches!(event, Event::Backoff { .. })) {
            release(self);
        }
    }

    /// Calls the release hooks, without holding the state's lock, and trims the GPU's pools.
    fn release_memory(&self) {
        let mut state = self.state();
        state.hooks.retain(|hook| hook.strong_count() > 0);
        let hooks: Vec<_> = state.hooks.iter().filter_map(Weak::upgrade).collect();
        drop(state);
        hooks.iter().for_each(|release| release());
        // Memory that the hooks dropped may still be held by a pool. A failure to trim shows in the
        // next reading.
        let _ = swarmboy_driver::Pool::trim_all(self.gpu().info().ordinal);
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl fmt::Debug for Watchdog {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Watchdog").field(&self.0.settings).finish()
    }
}

impl fmt::Debug for Hook {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Hook").finish_non_exhaustive()
    }
}
