//! How a command fails: a message, a remedy and an exit code.

use std::path::Path;
use std::process::ExitCode;

pub type Result<T = (), E = Failure> = std::result::Result<T, E>;

#[derive(Debug)]
pub struct Failure {
    message: String,
    help: Option<String>,
    is_bad_input: bool,
}

impl Failure {
    /// Bad usage or input.
    pub fn usage(message: impl ToString, help: impl ToString) -> Self {
        Self::new(message, Some(help.to_string()), true)
    }

    /// Fails unless a check has passed.
    pub fn unless(passed: bool, message: &str, help: &str) -> Result {
        if passed { Ok(()) } else { Err(Self::new(message, Some(help.into()), false)) }
    }

    pub fn new(message: impl ToString, help: Option<String>, is_bad_input: bool) -> Self {
        Self { message: message.to_string(), help, is_bad_input }
    }

    /// Says which file it is about.
    pub fn in_file(self, path: &Path) -> Self {
        Self { message: format!("{}: {}", path.display(), self.message), ..self }
    }

    pub fn report(self) -> ExitCode {
        crate::output::notice(format_args!("error: {self}"));
        ExitCode::from(if self.is_bad_input { 2 } else { 1 })
    }
}

impl std::fmt::Display for Failure {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.message)?;
        self.help.iter().try_for_each(|help| write!(f, "\nhelp: {help}"))
    }
}

impl std::error::Error for Failure {}

/// Every library's error has a remedy, and knows whether the input was at fault.
macro_rules! from_library_errors {
    ($($library:ident),*) => {$(
        impl From<$library::Error> for Failure {
            fn from(error: $library::Error) -> Self {
                Self::new(&error, error.help(), error.is_bad_input())
            }
        }
    )*};
}

from_library_errors!(
    swarmboy,
    swarmboy_artifacts,
    swarmboy_explore,
    swarmboy_probe,
    swarmboy_sweep,
    swarmboy_verify,
    swarmboy_watchdog
);
