//! The environment lock: `env.json`, schema v1.

use std::collections::BTreeMap;
use std::fmt::{self, Write};

use serde::{Deserialize, Serialize};
use serde_json::Value;
use swarmboy_driver::Device;

use crate::environment::dotted;
use crate::{Error, Gpu, Result, gpu, host, surface, tools};

const SCHEMA: &str = "v1";
/// The environment variables that a lock records.
const VARIABLES: [&str; 4] =
    ["CUDA_VISIBLE_DEVICES", "MKL_NUM_THREADS", "OMP_NUM_THREADS", "PYTORCH_CUDA_ALLOC_CONF"];
/// The fields asked of `nvidia-smi`. The GPU's name comes last, so that a comma in it does not
/// disturb the splitting of the CSV row.
const SMI_FIELDS: [&str; 5] =
    ["compute_cap", "driver_model.current", "driver_version", "memory.total", "name"];
/// The keys that are not checked for drift: they say nothing about the machine, or only record what
/// the user gave.
const NOT_COMPARED: [&str; 7] = [
    "amp",
    "errors",
    "generated_utc",
    "git_error",
    "nvidia_smi_query",
    "nvidia_smi_raw",
    "precision",
];

/// An environment lock: a record of a machine's GPU, driver and software, saved as `env.json` so
/// that later changes can be detected.
///
/// The format is schema v1, which other tools read too, and `docs/environment.md` describes it. A
/// fact that is unknown is `None`, with the reason in `errors`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Lock {
    // The fields are declared in the order of the file's keys, which is alphabetical.
    /// 1 if the caller said that automatic mixed precision is in use, and 0 otherwise.
    pub amp: u8,
    /// The GPU's compute capability, such as `9.0`.
    pub compute_capability: Option<String>,
    /// The newest CUDA version that the driver supports, such as `13.0`.
    pub cuda_driver_reported: Option<String>,
    /// The version of the installed CUDA toolkit, such as `12.4`.
    pub cuda_version: Option<String>,
    /// The Windows driver model, `WDDM` or `TCC`. Other systems have none.
    pub driver_model: Option<String>,
    /// The version of NVIDIA's driver, such as `580.65.06`.
    pub driver_version: Option<String>,
    /// The version of the schema of the `env.json` file: `v1`.
    pub env_schema_version: String,
    /// The environment variables that affect performance, by name. An unset variable is `None`.
    pub env_vars: BTreeMap<String, Option<String>>,
    /// The reason for each fact about the GPU, its driver or the software that could not be
    /// captured for `env.json`, as `key: reason`.
    pub errors: Vec<String>,
    /// When this record of the computer's GPU, driver and software was captured, in UTC, as RFC
    /// 3339 text.
    pub generated_utc: String,
    /// The commit checked out in the git repository around the current folder.
    pub git_commit: Option<String>,
    /// 1 if the git repository has uncommitted changes or untracked files, and 0 otherwise.
    pub git_dirty: Option<u8>,
    /// Why the git repository could not be read, if it could not.
    pub git_error: Option<String>,
    /// The GPU's product name.
    pub gpu_name: Option<String>,
    /// The values that `nvidia-smi --query-gpu` gave for the GPU, by field name.
    pub nvidia_smi_query: BTreeMap<String, Option<String>>,
    /// The output of `nvidia-smi` when run with no arguments.
    pub nvidia_smi_raw: Option<String>,
    /// The operating system, kernel version and architecture.
    pub os: String,
    /// The numeric precision that the caller named, such as `fp16`.
    pub precision: String,
    /// The version of the Python that `SWARMBOY_PYTHON` names, or else of the Python on the path.
    pub python_version: Option<String>,
    /// The version of Swarmboy that captured this record of the computer's GPU, driver and
    /// software.
    pub tool_version: String,
    /// The version of PyTorch installed in the Python of [`Self::python_version`].
    pub torch_version: Option<String>,
    /// The size of the GPU's memory in bytes, rounded down to a whole MiB.
    pub total_vram_bytes: Option<u64>,
}

/// A fact about the GPU, its driver or the software that has changed since an environment lock was
/// saved.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Drift {
    /// The key of the fact that changed in the environment lock, such as `driver_version` or
    /// `env_vars.OMP_NUM_THREADS`.
    pub key: String,
    /// The old value of a fact about the GPU, its driver or the software that has changed since it
    /// was saved in `env.json`.
    pub saved: Value,
    /// The current value of a fact about the GPU, its driver or the software that has changed since
    /// it was saved in `env.json`.
    pub current: Value,
}

impl Lock {
    /// Captures a record of this computer's software and of the GPU with CUDA ordinal `ordinal` and
    /// its driver, so that later changes can be detected. The arguments `precision` and `amp` are
    /// only recorded.
    ///
    /// Changes nothing and never fails. Blocks while it runs `nvidia-smi`, `nvcc`, `git` and
    /// Python.
    pub fn capture(ordinal: u32, precision: &str, amp: bool) -> Self {
        let gpu = Gpu::find(ordinal).map_err(|error| error.to_string());
        let query = query_smi(gpu.as_ref().map_or_else(|_| ordinal.to_string(), Gpu::uuid));
        // Where CUDA or NVML cannot answer, nvidia-smi may.
        let or_smi = |answer: tools::Answer, field| {
            let value = query.as_ref().ok().and_then(|query| query.get(field));
            answer.or_else(|why| value.filter(|value| !value.contains("N/A")).cloned().ok_or(why))
        };
        let from_gpu = |fact: fn(&Gpu) -> Result<String>| {
            fact(gpu.as_ref()?).map_err(|error| error.to_string())
        };
        let total_mib = from_gpu(|gpu| Ok((gpu.total_bytes()? >> 20).to_string()));
        let (git, [python, torch]) = (tools::git(), tools::python_versions());

        let mut errors = Vec::new();
        let mut known = |key: &str, answer: tools::Answer| {
            answer.map_err(|why| errors.push(format!("{key}: {why}"))).ok()
        };
        let driver_model = gpu.as_ref().map_err(Clone::clone).and_then(surface::driver_model);
        let lock = Self {
            amp: amp.into(),
            compute_capability: known(
                "compute_capability",
                or_smi(from_gpu(|gpu| Ok(dotted(gpu.info().compute_capability))), "compute_cap"),
            ),
            cuda_driver_reported: known(
                "cuda_driver_reported",
                Device::driver_cuda_version().map(dotted).map_err(|error| error.to_string()),
            ),
            cuda_version: known("cuda_version", tools::toolkit_version()),
            driver_model: known("driver_model", or_smi(driver_model, "driver_model.current")),
            driver_version: known(
                "driver_version",
                or_smi(gpu::driver_version().map_err(|error| error.to_string()), "driver_version"),
            ),
            env_schema_version: SCHEMA.into(),
            env_vars: VARIABLES.map(|name| (name.into(), host::variable(name))).into(),
            errors: Vec::new(),
            generated_utc: host::now_utc(),
            git_commit: known("git_commit", git.clone().map(|(commit, _)| commit)),
            git_dirty: git.as_ref().ok().map(|&(_, dirty)| dirty.into()),
            git_error: git.err(),
            gpu_name: known(
                "gpu_name",
                or_smi(from_gpu(|gpu| Ok(gpu.info().name.clone())), "name"),
            ),
            nvidia_smi_query: SMI_FIELDS
                .map(|field| {
                    (field.into(), query.as_ref().ok().and_then(|query| query.get(field).cloned()))
                })
                .into(),
            nvidia_smi_raw: known("nvidia_smi_raw", tools::output("nvidia-smi", &[])),
            os: host::os(),
            precision: precision.into(),
            python_version: known("python_version", python),
            tool_version: env!("CARGO_PKG_VERSION").into(),
            torch_version: known("torch_version", torch),
            total_vram_bytes: known("total_vram_bytes", or_smi(total_mib, "memory.total"))
                .and_then(|mib| mib.parse::<u64>().ok()?.checked_mul(1 << 20)),
        };
        known("nvidia_smi_query", query.map(|_| String::new()));
        Self { errors, ..lock }
    }

    /// Parses the text of an `env.json`. Fails with [`Error::NotALock`] unless the text is JSON of
    /// schema v1.
    pub fn from_json(text: &str) -> Result<Self> {
        let invalid = |problem: String| Error::NotALock { problem };
        let lock: Self = serde_json::from_str(text.trim_start_matches('\u{FEFF}'))
            .map_err(|error| invalid(error.to_string()))?;
        match &*lock.env_schema_version {
            SCHEMA => Ok(lock),
            other => Err(invalid(format!("its env_schema_version is {other:?}, not {SCHEMA:?}"))),
        }
    }

    /// Returns this record of a computer's GPU, driver and software as the text of an `env.json`,
    /// with sorted keys and only ASCII characters.
    pub fn to_json(&self) -> String {
        let mut ascii = String::new();
        for unit in
            serde_json::to_string_pretty(self).expect("every key is a string").encode_utf16()
        {
            match u8::try_from(unit) {
                Ok(byte @ ..0x7F) => ascii.push(byte.into()),
                _ => write!(ascii, "\\u{unit:04x}").expect("a String takes any write"),
            }
        }
        ascii + "\n"
    }

    /// Returns the facts about the GPU, its driver and the software that differ between the `saved`
    /// record and this one, sorted by key.
    ///
    /// The capture time, the error messages, the output of `nvidia-smi`, `precision` and `amp` are
    /// not compared.
    pub fn drift_from(&self, saved: &Self) -> Vec<Drift> {
        let (current, mut saved) = (self.facts(), saved.facts());
        let drifts = current.into_iter().map(|(key, current)| Drift {
            saved: saved.remove(&key).unwrap_or_default(),
            key,
            current,
        });
        drifts.filter(|drift| drift.saved != drift.current).collect()
    }

    /// Returns the values that are checked for drift, with a key for each environment variable.
    fn facts(&self) -> BTreeMap<String, Value> {
        let mut facts: BTreeMap<String, Value> =
            serde_json::to_value(self).and_then(serde_json::from_value).expect("it is an object");
        facts.retain(|key, _| key != "env_vars" && !NOT_COMPARED.contains(&&**key));
        facts.extend(
            self.env_vars
                .iter()
                .map(|(name, value)| (format!("env_vars.{name}"), value.clone().into())),
        );
        facts
    }
}

impl Gpu {
    /// Returns the size of the GPU's memory from NVML, which matches `nvidia-smi`, or failing that
    /// from CUDA.
    fn total_bytes(&self) -> Result<u64> {
        Ok(self
            .query_nvml(|device| device.memory_info())?
            .map_or(self.info().total_bytes, |memory| memory.total))
    }
}

/// Asks `nvidia-smi` for the [`SMI_FIELDS`] of the GPU whose UUID or index is `id`.
fn query_smi(id: String) -> tools::Answer<BTreeMap<&'static str, String>> {
    let fields = format!("--query-gpu={}", SMI_FIELDS.join(","));
    let text = tools::output("nvidia-smi", &[&fields, "--format=csv,noheader,nounits", "-i", &id])?;
    let values = text
        .lines()
        .next()
        .unwrap_or_default()
        .splitn(SMI_FIELDS.len(), ',')
        .map(|value| value.trim().to_owned());
    let query: BTreeMap<_, _> = SMI_FIELDS.into_iter().zip(values).collect();
    if query.len() == SMI_FIELDS.len() {
        Ok(query)
    } else {
        Err(format!("nvidia-smi answered {text:?}"))
    }
}

impl fmt::Display for Drift {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: was {}, is {}", self.key, self.saved, self.current)
    }
}
