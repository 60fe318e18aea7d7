//! The environment lock: `env.json`, schema v1.

use std::collections::BTreeMap;
use std::fmt::{self, Write};

use serde::{Deserialize, Serialize};
use serde_json::Value;
use swarmboy_driver::Device;

use crate::environment::dotted;
use crate::{Error, Gpu, Result, gpu, host, surface, tools};

const SCHEMA: &str = "v1";
const VARIABLES: [&str; 4] =
    ["CUDA_VISIBLE_DEVICES", "MKL_NUM_THREADS", "OMP_NUM_THREADS", "PYTORCH_CUDA_ALLOC_CONF"];
const SMI_FIELDS: [&str; 5] =
    ["compute_cap", "driver_model.current", "driver_version", "memory.total", "name"];
/// What says nothing about the machine, or is only given by the user.
const NOT_COMPARED: [&str; 7] = [
    "amp",
    "errors",
    "generated_utc",
    "git_error",
    "nvidia_smi_query",
    "nvidia_smi_raw",
    "precision",
];

/// The facts of a machine, in an existing format that other tools read. What is unknown is `None`,
/// with the reason in `errors`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the schema's own names")]
pub struct Lock {
    // In the order of the file, which is alphabetical.
    pub amp: u8,
    pub compute_capability: Option<String>,
    /// The newest CUDA that the driver supports.
    pub cuda_driver_reported: Option<String>,
    /// The toolkit's version.
    pub cuda_version: Option<String>,
    pub driver_model: Option<String>,
    pub driver_version: Option<String>,
    pub env_schema_version: String,
    pub env_vars: BTreeMap<String, Option<String>>,
    pub errors: Vec<String>,
    pub generated_utc: String,
    /// Of the repository around the current folder.
    pub git_commit: Option<String>,
    pub git_dirty: Option<u8>,
    pub git_error: Option<String>,
    pub gpu_name: Option<String>,
    pub nvidia_smi_query: BTreeMap<String, Option<String>>,
    pub nvidia_smi_raw: Option<String>,
    pub os: String,
    pub precision: String,
    pub python_version: Option<String>,
    pub tool_version: String,
    pub torch_version: Option<String>,
    pub total_vram_bytes: Option<u64>,
}

/// A fact that has changed since a lock was saved.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Drift {
    /// Such as `driver_version` or `env_vars.OMP_NUM_THREADS`.
    pub key: String,
    /// Its value in the lock.
    pub saved: Value,
    /// Its value now.
    pub current: Value,
}

impl Lock {
    /// Looks at this computer and at the GPU with that CUDA ordinal. It changes nothing and never
    /// fails. `precision` and `amp` are only recorded.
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

    /// Reads an `env.json`.
    pub fn from_json(text: &str) -> Result<Self> {
        let invalid = |problem: String| Error::NotALock { problem };
        let lock: Self = serde_json::from_str(text.trim_start_matches('\u{FEFF}'))
            .map_err(|error| invalid(error.to_string()))?;
        match &*lock.env_schema_version {
            SCHEMA => Ok(lock),
            other => Err(invalid(format!("its env_schema_version is {other:?}, not {SCHEMA:?}"))),
        }
    }

    /// The text of `env.json`: sorted, and ASCII only.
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

    /// What differs between a saved lock and this one.
    pub fn drift_from(&self, saved: &Self) -> Vec<Drift> {
        let (current, mut saved) = (self.facts(), saved.facts());
        let drifts = current.into_iter().map(|(key, current)| Drift {
            saved: saved.remove(&key).unwrap_or_default(),
            key,
            current,
        });
        drifts.filter(|drift| drift.saved != drift.current).collect()
    }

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
    /// The size of its memory as `nvidia-smi` gives it, or failing that as CUDA does.
    fn total_bytes(&self) -> Result<u64> {
        Ok(self
            .ask(|device| device.memory_info())?
            .map_or(self.info().total_bytes, |memory| memory.total))
    }
}

/// The name comes last, so a comma in it does no harm.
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
