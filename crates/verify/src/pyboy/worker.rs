//! A Python process that answers requests, one line of JSON each way.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread;
use std::time::{Duration, Instant};

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::{PyBoy, PyBoyError};

const SCRIPT: &str = include_str!("../../python/worker.py");
/// How long a process that has closed its output gets to end, and to say why.
const GRACE: Duration = Duration::from_secs(1);
/// How often a wait for a reply checks for its deadline and for cancellation.
const POLL: Duration = Duration::from_millis(50);
/// How many of a crashed process's last lines on stderr go into the error.
const LAST_LINES: usize = 5;

type Result<T> = std::result::Result<T, PyBoyError>;

/// A Python child process that runs PyBoy. Threads do all the reading and writing, so that no state
/// of the child can block the caller.
pub struct Worker {
    child: Child,
    requests: Sender<String>,
    replies: Receiver<String>,
    stderr: Receiver<String>,
    deadline: Duration,
    /// The time that the next request gets on top of the deadline.
    allowance: Duration,
    provenance: BTreeMap<String, String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Reply<T> {
    Ok(T),
    Error(String),
}

impl Worker {
    /// Starts a Python child process that runs PyBoy, and checks that it has the right version of
    /// PyBoy.
    pub fn spawn(python: &Path, deadline: Duration) -> Result<Self> {
        let mut command = Command::new(python);
        command
            .args(["-c", SCRIPT])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        let mut child = command
            .spawn()
            .map_err(|cause| PyBoyError::NoPython { python: python.into(), cause })?;
        let mut stdin = child.stdin.take().expect("it is piped");
        let (requests, queued) = mpsc::channel::<String>();
        thread::spawn(move || queued.iter().try_for_each(|line| writeln!(stdin, "{line}")));
        let replies = lines_of(child.stdout.take().expect("it is piped"));
        let stderr = lines_of(child.stderr.take().expect("it is piped"));
        let (allowance, provenance) = (Duration::ZERO, BTreeMap::new());
        let mut worker = Self { child, requests, replies, stderr, deadline, allowance, provenance };

        worker.provenance = worker.call("identify", json!([])).map_err(|error| match error {
            PyBoyError::Failed { message, .. } => {
                PyBoyError::Missing { python: python.into(), message }
            }
            other => other,
        })?;
        match worker.provenance.get("pyboy_version") {
            Some(version) if version == PyBoy::VERSION => Ok(worker),
            found => Err(PyBoyError::WrongVersion {
                python: python.into(),
                found: found.cloned().unwrap_or_default(),
            }),
        }
    }

    pub fn provenance(&self) -> &BTreeMap<String, String> {
        &self.provenance
    }

    /// Extends the deadline of the next request to the PyBoy process by `allowance`.
    pub fn allow(&mut self, allowance: Duration) -> &mut Self {
        self.allowance = allowance;
        self
    }

    pub fn call<T: DeserializeOwned>(
        &mut self,
        request: &'static str,
        arguments: Value,
    ) -> Result<T> {
        self.call_unless(request, arguments, &|| false)
    }

    /// Sends a request to the PyBoy process and waits for the reply. If the deadline passes or
    /// `cancel` returns true first, it kills the process and fails.
    pub fn call_unless<T: DeserializeOwned>(
        &mut self,
        request: &'static str,
        arguments: Value,
        cancel: &dyn Fn() -> bool,
    ) -> Result<T> {
        let deadline = self.deadline.saturating_add(std::mem::take(&mut self.allowance));
        // If the child has gone, its closed output says so below.
        let _ = self.requests.send(json!([request, arguments, deadline.as_secs_f64()]).to_string());
        let start = Instant::now();
        let reply = loop {
            match self.replies.recv_timeout(POLL) {
                Err(RecvTimeoutError::Timeout) if start.elapsed() < deadline && !cancel() => {}
                reply => break reply,
            }
        };
        match reply.map(|line| serde_json::from_str(&line).map_err(|_| line)) {
            Ok(Ok(Reply::Ok(value))) => Ok(value),
            Ok(Ok(Reply::Error(message))) => Err(PyBoyError::Failed { request, message }),
            Ok(Err(line)) => {
                Err(PyBoyError::Failed { request, message: format!("it answered {line:.200}") })
            }
            Err(RecvTimeoutError::Timeout) => {
                // A late answer must not pass for that of a later request.
                let _ = self.child.kill();
                Err(PyBoyError::Hung { request, deadline })
            }
            Err(RecvTimeoutError::Disconnected) => Err(self.crash(request)),
        }
    }

    fn crash(&mut self, request: &'static str) -> PyBoyError {
        let lines: Vec<_> = std::iter::from_fn(|| self.stderr.recv_timeout(GRACE).ok()).collect();
        let _ = self.child.kill();
        let status =
            self.child.wait().map_or_else(|error| error.to_string(), |status| status.to_string());
        PyBoyError::Crashed {
            request,
            status,
            last_words: lines[lines.len().saturating_sub(LAST_LINES)..].join("\n"),
        }
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

fn lines_of(pipe: impl Read + Send + 'static) -> Receiver<String> {
    let (sender, receiver) = mpsc::channel();
    thread::spawn(move || {
        let mut lines = BufReader::new(pipe).split(b'\n').map_while(std::io::Result::ok);
        lines.try_for_each(|line| sender.send(String::from_utf8_lossy(&line).trim_end().into()))
    });
    receiver
}
