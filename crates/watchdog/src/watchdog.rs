//! The background sampler, its subscribers and hooks, and the gate for allocations.

use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};
use std::time::Duration;
use std::{fmt, thread};

use swarmboy_probe::{Gpu, Memory, Sample};

use crate::policy::Conditions;
use crate::{Error, Event, Limits, Result};

type Release = dyn Fn() + Send + Sync;

/// Watches one GPU. Clones share it, and its thread ends with the last of them.
#[derive(Clone)]
pub struct Watchdog(Arc<Shared>);

struct Shared {
    settings: WatchdogBuilder,
    state: Mutex<State>,
    /// Wakes the thread by being dropped.
    _alive: Sender<()>,
}

#[derive(Default)]
struct State {
    conditions: Conditions,
    subscribers: Vec<Sender<Event>>,
    hooks: Vec<Weak<Release>>,
}

/// Keeps a release hook registered for as long as it lives.
#[must_use = "the hook is removed when this is dropped"]
pub struct Hook {
    _release: Arc<Release>,
}

/// The settings of a watchdog, begun by [`Watchdog::builder`].
#[derive(Clone, Debug)]
#[must_use]
pub struct WatchdogBuilder {
    gpu: Gpu,
    limits: Limits,
    interval: Duration,
    quiet: bool,
}

impl WatchdogBuilder {
    /// The fill levels at which it acts.
    pub fn limits(self, limits: Limits) -> Self {
        Self { limits, ..self }
    }

    /// The time between samples: 1 s by default, and at least 1 ms.
    pub fn interval(self, interval: Duration) -> Self {
        Self { interval: interval.max(Duration::from_millis(1)), ..self }
    }

    /// Keeps warnings off stderr. Subscribers still get them.
    pub fn quiet(self, quiet: bool) -> Self {
        Self { quiet, ..self }
    }

    /// Starts its thread, which takes the first sample after one interval.
    pub fn start(self) -> Result<Watchdog> {
        self.limits.check()?;
        let ((alive, dropped), interval) = (mpsc::channel(), self.interval);
        let shared = Arc::new(Shared { settings: self, state: Mutex::default(), _alive: alive });
        let weak = Arc::downgrade(&shared);
        thread::spawn(move || {
            while dropped.recv_timeout(interval) == Err(RecvTimeoutError::Timeout) {
                // Its one error, a lost GPU, has gone out as an event.
                let _ = weak.upgrade().map(|shared| Watchdog(shared).poll());
            }
        });
        Ok(Watchdog(shared))
    }
}

impl Watchdog {
    /// Begins the settings of a watchdog for `gpu`.
    pub fn builder(gpu: Gpu) -> WatchdogBuilder {
        WatchdogBuilder {
            gpu,
            limits: Limits::default(),
            interval: Duration::from_secs(1),
            quiet: false,
        }
    }

    /// The GPU that it watches.
    pub fn gpu(&self) -> &Gpu {
        &self.0.settings.gpu
    }

    /// Its limits.
    pub fn limits(&self) -> Limits {
        self.0.settings.limits
    }

    /// A queue of the events from now on.
    pub fn subscribe(&self) -> Receiver<Event> {
        let (sender, receiver) = mpsc::channel();
        self.state().subscribers.push(sender);
        receiver
    }

    /// Registers something that frees memory, such as dropping a cache. It is called, on any thread,
    /// when a backoff begins and before an allocation is refused. It must not allocate. Each
    /// [`Pool`](swarmboy_driver::Pool) on the GPU is trimmed afterwards, with or without a hook.
    pub fn on_backoff(&self, release: impl Fn() + Send + Sync + 'static) -> Hook {
        let release: Arc<Release> = Arc::new(release);
        self.state().hooks.push(Arc::downgrade(&release));
        Hook { _release: release }
    }

    /// Whether the memory has passed the backoff limit, and not come back down.
    pub fn is_backing_off(&self) -> bool {
        self.state().conditions.backing_off
    }

    /// Takes a sample now, and acts on it.
    pub fn poll(&self) -> Result<Sample> {
        // Reading under the lock keeps an older reading from overtaking a newer one.
        let mut state = self.state();
        let sample = self.gpu().sample();
        let events = state.conditions.after_sample(sample.as_ref().ok(), self.limits());
        self.announce(state, &events);
        Ok(sample?)
    }

    /// The bytes that could be allocated now without passing the guard.
    pub fn available_bytes(&self) -> Result<u64> {
        Ok(self.measure()?.1)
    }

    /// Calls `allocate` if `bytes` more stay under the guard, if need be after the release hooks.
    /// Such calls take turns within a process, so two cannot both count on the same free memory.
    pub fn allocate<T>(&self, bytes: u64, allocate: impl FnOnce() -> T) -> Result<T> {
        static TURN: Mutex<()> = Mutex::new(());
        let _turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
        if bytes > self.available_bytes()? {
            self.release();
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

    fn measure(&self) -> Result<(Memory, u64)> {
        let mut state = self.state();
        let memory = self.gpu().memory()?;
        let events = state.conditions.after_memory(memory, self.limits());
        let available_bytes = state.conditions.available_bytes(memory, self.limits());
        self.announce(state, &events);
        Ok((memory, available_bytes))
    }

    fn announce(&self, mut state: MutexGuard<State>, events: &[Event]) {
        for &event in events {
            state.subscribers.retain(|subscriber| subscriber.send(event).is_ok());
            if event.is_warning() && !self.0.settings.quiet {
                use std::io::Write;
                let _ = writeln!(std::io::stderr(), "warning: {event}");
            }
        }
        drop(state);
        if events.iter().any(|event| matches!(event, Event::Backoff { .. })) {
            self.release();
        }
    }

    fn release(&self) {
        let mut state = self.state();
        state.hooks.retain(|hook| hook.strong_count() > 0);
        let hooks: Vec<_> = state.hooks.iter().filter_map(Weak::upgrade).collect();
        drop(state);
        hooks.iter().for_each(|release| release());
        // What the hooks have dropped may lie in a pool. A failure shows in the next reading.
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
