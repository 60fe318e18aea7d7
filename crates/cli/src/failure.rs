//! How a command fails: a message, a remedy and an exit code.

pub type Result<T = (), E = Failure> = std::result::Result<T, E>;

#[derive(Debug)]
pub struct Failure {
    message: String,
    help: Option<String>,
    is_bad_input: bool,
}

impl Failure {
    /// Creates a command's failure for bad usage or input (exit code 2), with `help` as its remedy.
    pub fn usage(message: impl ToString, help: impl ToString) -> Self {
        Self::new(message, Some(help.to_string()), true)
    }

    /// Returns `Ok` if `passed` is true, and otherwise a command's failure (exit code 1) with this
    /// message and remedy.
    pub fn unless(passed: bool, message: &str, help: &str) -> Result {
        if passed { Ok(()) } else { Err(Self::new(message, Some(help.into()), false)) }
    }

    pub fn new(message: impl ToString, help: Option<String>, is_bad_input: bool) -> Self {
        Self { message: message.to_string(), help, is_bad_input }
    }

    /// Converts a library's error into a command's failure that counts as bad usage (exit code 2),
    /// whatever its cause.
    pub fn from_usage(error: impl Into<Self>) -> Self {
        Self { is_bad_input: true, ..error.into() }
    }

    /// Returns this failure with the file or the flag that it concerns put before its message.
    pub fn about(self, subject: impl std::fmt::Display) -> Self {
        Self { message: format!("{subject}: {}", self.message), ..self }
    }

    /// Prints the failure, and returns its exit code.
    pub fn report(self) -> u8 {
        crate::output::notice(format_args!("error: {self}"));
        if self.is_bad_input { 2 } else { 1 }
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
    ($($library:ident: $flag:expr),* $(,)?) => {$(
        impl From<$library::Error> for Failure {
            fn from(error: $library::Error) -> Self {
                let flag: fn(&$library::Error) -> Option<&'static str> = $flag;
                let help = error.help().map(|help| match flag(&error) {
                    Some(flag) => format!("{help} (with {flag})"),
                    None => help,
                });
                Self::new(&error, help, error.is_bad_input())
            }
        }
    )*};
}

// The libraries know nothing of flags, so the one that carries out a remedy is added here.
from_library_errors!(
    swarmboy: emulator_flag,
    swarmboy_artifacts: |_| None,
    swarmboy_explore: explore_flag,
    swarmboy_gym: gym_flag,
    swarmboy_probe: |_| None,
    swarmboy_sweep: sweep_flag,
    swarmboy_verify: verify_flag,
    swarmboy_watchdog: |_| None,
    swarmboy_workbench: |error| matches!(error, swarmboy_workbench::Error::Listen { .. }).then_some("--port"),
);

fn emulator_flag(error: &swarmboy::Error) -> Option<&'static str> {
    matches!(error, swarmboy::Error::TooManyEnvs { is_vram: true, fitting_envs: 1.., .. })
        .then_some("--vram-guard")
}

fn explore_flag(error: &swarmboy_explore::Error) -> Option<&'static str> {
    match error {
        swarmboy_explore::Error::Emulator(error) => emulator_flag(error),
        swarmboy_explore::Error::Game(error) => gym_flag(error),
        swarmboy_explore::Error::NoTimeLeft => Some("--timebox or --start-frames"),
        _ => None,
    }
}

fn gym_flag(error: &swarmboy_gym::Error) -> Option<&'static str> {
    match error {
        swarmboy_gym::Error::Swarm(error) => emulator_flag(error),
        _ => None,
    }
}

fn sweep_flag(error: &swarmboy_sweep::Error) -> Option<&'static str> {
    match error {
        swarmboy_sweep::Error::Verify(error) => verify_flag(error),
        _ => None,
    }
}

fn verify_flag(error: &swarmboy_verify::Error) -> Option<&'static str> {
    use swarmboy_verify::{Error, PyBoyError};
    match error {
        Error::RomNeeded { .. } | Error::OtherRom { .. } => Some("--rom"),
        Error::TestData { .. } => Some("--roms"),
        Error::PyBoy(PyBoyError::Hung { .. }) => Some("--pyboy-timeout"),
        _ => None,
    }
}
