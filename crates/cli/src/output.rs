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

    /// Prints a command's result to stdout: `result` as JSON if JSON was asked for, and otherwise
    /// `words`.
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

/// Prints a line to stderr, ignoring any failure to write, such as a closed pipe.
pub fn notice(text: impl Display) {
    let _ = writeln!(io::stderr(), "{text}");
}

/// Rounds a rate or a count to a whole number that displays with commas between the thousands.
pub fn count(value: f64) -> HumanCount {
    HumanCount(value.round() as u64)
}
