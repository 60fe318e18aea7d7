//! Results go to stdout, and notices to stderr.

use std::fmt::Display;
use std::io::{self, Write};

use indicatif::HumanCount;
use serde::Serialize;

use crate::failure::{Failure, Result};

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

/// A rate or a count, rounded, with commas.
pub fn count(value: f64) -> HumanCount {
    HumanCount(value.round() as u64)
}
