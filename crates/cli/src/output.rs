//! Results go to stdout; notices and progress go to stderr.

use std::fmt::Display;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use indicatif::{HumanCount, ProgressBar, ProgressDrawTarget, ProgressFinish, ProgressStyle};
use serde::Serialize;

use crate::failure::{Failure, Result};

/// The time between a ticker's lines in a log.
const LOG_INTERVAL: Duration = Duration::from_secs(10);
/// A run shorter than this shows no progress bar.
const PATIENCE: Duration = Duration::from_millis(500);

#[derive(Clone, Copy)]
pub struct Output {
    pub json: bool,
}

impl Output {
    /// Prints a command's result, in words or as JSON.
    pub fn result(self, result: &(impl Display + Serialize)) -> Result {
        self.result_as(result, result)
    }

    /// Prints a result whose words are not its own.
    pub fn result_as(self, result: &impl Serialize, words: impl Display) -> Result {
        let text = match self.json {
            true => serde_json::to_string_pretty(result).expect("every key is a string"),
            false => words.to_string(),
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

pub fn create_folder(folder: &Path) -> Result {
    let help = "give a folder that can be written";
    std::fs::create_dir_all(folder).map_err(|cause| {
        Failure::usage(format!("cannot create {}: {cause}", folder.display()), help)
    })
}

/// Writes a file whole or not at all, and returns its path.
pub fn write_file(folder: &Path, name: &str, text: &str) -> Result<PathBuf> {
    create_folder(folder)?;
    let path = folder.join(name);
    let written = tempfile::Builder::new()
        .make_in(folder, |path| std::fs::File::create_new(path))
        .and_then(|mut file| {
            file.write_all(text.as_bytes())?;
            file.as_file().sync_all()?;
            Ok(file.persist(&path)?)
        });
    let help = Some("check that the folder can be written and has room".into());
    written.map_err(|cause| {
        Failure::new(format!("cannot write {}: {cause}", path.display()), help, false)
    })?;
    Ok(path)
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

/// A line of progress for work of no known length. A terminal shows it in place, and a log now and then.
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
