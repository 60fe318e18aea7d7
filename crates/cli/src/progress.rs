//! Showing on stderr how far a long task has come.

use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressFinish, ProgressStyle};

use crate::output::notice;

/// The time between a ticker's lines in a log.
const LOG_INTERVAL: Duration = Duration::from_secs(10);
/// A run shorter than this shows no progress bar.
const PATIENCE: Duration = Duration::from_millis(500);

/// A progress bar that appears on a terminal once its task turns out to be long.
pub struct Progress(ProgressBar);

impl Progress {
    pub fn new(total: u64, unit: &'static str) -> Self {
        let style =
            ProgressStyle::with_template("{wide_bar} {human_pos}/{human_len} {msg}, {eta} left");
        let bar = ProgressBar::with_draw_target(Some(total), ProgressDrawTarget::hidden());
        let bar = bar.with_style(style.expect("the template is valid")).with_message(unit);
        Self(bar.with_finish(ProgressFinish::AndClear))
    }

    pub fn set(&self, done: u64) {
        self.reveal();
        self.0.set_position(done);
    }

    pub fn advance(&self) {
        self.reveal();
        self.0.inc(1);
    }

    fn reveal(&self) {
        if self.0.is_hidden() && self.0.elapsed() > PATIENCE {
            self.0.set_draw_target(ProgressDrawTarget::stderr());
        }
    }
}

/// A status line on stderr for work of unknown length. On a terminal it is updated in place, and
/// elsewhere it is printed at most once every ten seconds.
pub struct Ticker {
    line: ProgressBar,
    logged: Instant,
}

impl Ticker {
    pub fn new() -> Self {
        Self {
            line: ProgressBar::new_spinner().with_finish(ProgressFinish::AndClear),
            logged: Instant::now(),
        }
    }

    pub fn set(&mut self, text: String) {
        if !self.line.is_hidden() {
            self.line.set_message(text);
            self.line.tick();
        } else if self.logged.elapsed() >= LOG_INTERVAL {
            self.logged = Instant::now();
            notice(text);
        }
    }
}
