//! Results go to stdout; notices and progress go to stderr.

use std::fmt::Display;
use std::io::{self, Write};
use std::time::Duration;

use indicatif::{HumanCount, ProgressBar, ProgressDrawTarget, ProgressFinish, ProgressStyle};
use serde::Serialize;

use crate::failure::{Failure, Result};

/// A run shorter than this shows no progress bar.
const PATIENCE: Duration = Duration::from_millis(500);

#[derive(Clone, Copy)]
pub struct Output {
    pub json: bool,
}

impl Output {
    /// Prints a command's result, in words or as JSON.
    pub fn result(self, result: &(impl Display + Serialize)) -> Result {
        let text = match self.json {
            true => serde_json::to_string_pretty(result).expect("every key is a string"),
            false => result.to_string(),
        };
        match writeln!(io::stdout(), "{}", text.trim_end()) {
            Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
                Err(Failure::new(format!("cannot print the result: {error}"), None, false))
            }
            _ => Ok(()),
        }
    }
}

/// Prints a line to stderr. That nobody is reading it is no reason to stop.
pub fn notice(text: impl Display) {
    let _ = writeln!(io::stderr(), "{text}");
}

/// A rate or a count, rounded, with commas.
pub fn count(value: f64) -> HumanCount {
    HumanCount(value.round() as u64)
}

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
