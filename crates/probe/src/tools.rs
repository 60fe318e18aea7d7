//! Runs other programs to learn versions and the git state. None of them has to be installed.

use std::ffi::OsStr;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::time::Duration;
use std::{env, io, thread};

/// How long to wait for a program's output. `nvidia-smi` can hang on a faulty GPU.
const TIMEOUT: Duration = Duration::from_secs(10);

/// The result of asking an outside program, such as `nvcc` or `git`, for a fact: the value, or a
/// message that says why it could not be found.
pub type Answer<T = String> = Result<T, String>;

/// Runs a program and returns its standard output. Fails if the program cannot start, exits with an
/// error or takes longer than [`TIMEOUT`].
pub fn output(program: impl AsRef<OsStr>, arguments: &[&str]) -> Answer {
    let name = program.as_ref().to_string_lossy().into_owned();
    let mut command = Command::new(program);
    command.args(arguments).stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().map_err(|cause| format!("cannot run {name}: {cause}"))?;
    let [stdout, stderr] =
        [read_in_background(child.stdout.take()), read_in_background(child.stderr.take())];
    let Ok(stdout) = stdout.recv_timeout(TIMEOUT) else {
        let _ = child.kill();
        return Err(format!("{name} did not answer within {TIMEOUT:?}"));
    };
    if child.wait().is_ok_and(|status| status.success()) {
        return Ok(stdout.trim_end().into());
    }
    let said = stderr.recv_timeout(TIMEOUT).unwrap_or_default() + &stdout;
    Err(format!("{name} failed: {}", said.trim().lines().next().unwrap_or("it did not say why")))
}

/// Reads a pipe to its end on another thread, so that the caller can wait with a timeout.
fn read_in_background(pipe: Option<impl io::Read + Send + 'static>) -> mpsc::Receiver<String> {
    let (sender, receiver) = mpsc::channel();
    thread::spawn(move || {
        let mut bytes = Vec::new();
        // After a read error, the bytes read so far stand as the whole output.
        let _ = pipe.expect("it is piped").read_to_end(&mut bytes);
        sender.send(String::from_utf8_lossy(&bytes).into())
    });
    receiver
}

/// Returns the CUDA toolkit's version, such as `12.4`.
pub fn toolkit_version() -> Answer {
    let named = ["CUDA_PATH", "CUDA_HOME"]
        .into_iter()
        .filter_map(env::var_os)
        .map(|prefix| PathBuf::from(prefix).join("bin/nvcc"));
    let text = named
        .chain(["nvcc", "/usr/local/cuda/bin/nvcc"].map(PathBuf::from))
        .find_map(|nvcc| output(nvcc, &["--version"]).ok());
    let version = text.as_deref().and_then(|text| text.split("release ").nth(1)?.split(',').next());
    version.map(String::from).ok_or_else(|| "no CUDA toolkit was found (nvcc)".into())
}

/// Returns the version of Python, and then the version of its PyTorch.
pub fn python_versions() -> [Answer; 2] {
    let named = env::var_os("SWARMBOY_PYTHON").filter(|name| !name.is_empty());
    let ask = |python: &OsStr| output(python, &["-c", include_str!("../python/versions.py")]);
    let text = match named {
        Some(python) => ask(&python),
        None => ask("python3".as_ref()).or_else(|_| ask("python".as_ref())),
    };
    let line = |index, missing: &str| {
        text.clone()?.lines().nth(index).map(String::from).ok_or_else(|| missing.to_owned())
    };
    [line(0, "Python printed no version"), line(1, "PyTorch is not installed")]
}

/// Returns the commit of the repository around the current folder, and whether its working tree has
/// changes.
pub fn git() -> Answer<(String, bool)> {
    let commit = output("git", &["rev-parse", "HEAD"])?;
    Ok((commit, !output("git", &["--no-optional-locks", "status", "--porcelain"])?.is_empty()))
}
