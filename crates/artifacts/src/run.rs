//! A run in memory, before it is published.

use std::collections::BTreeMap;
use std::fmt;

use serde::Serialize;

use crate::content::ContentHasher;
use crate::layout::{self, ENTITY, ENVIRONMENT, VALIDATION};
use crate::{Error, Result};

/// The files that record one run of a job, such as a benchmark: what was run, what came of it and
/// where it ran. They are held in memory, ready for [`Store::publish`](crate::Store::publish).
///
/// Put times under JSON keys that end in `_utc`. Such keys are stored, but are ignored when the
/// store decides whether it already has an identical run.
#[derive(Clone)]
pub struct Run {
    files: BTreeMap<String, Vec<u8>>,
}

impl Run {
    /// Creates a run from what was run (`entity`), its verdict or results (`validation`), and where
    /// it ran (`environment`). They become `entity.json`, `validation.json` and `environment.json`.
    /// Fails if a value cannot be serialized as JSON.
    pub fn new(
        entity: &impl Serialize,
        validation: &impl Serialize,
        environment: &impl Serialize,
    ) -> Result<Self> {
        let files = [
            (ENTITY.into(), to_json(ENTITY, entity)?),
            (VALIDATION.into(), to_json(VALIDATION, validation)?),
            (ENVIRONMENT.into(), to_json(ENVIRONMENT, environment)?),
        ];
        Ok(Self { files: files.into() })
    }

    /// Adds a file called `name` to this set of result files, which is held in memory until it is
    /// stored.
    ///
    /// Fails unless the name has 1 to 100 ASCII letters, digits, `.`, `_` and `-`, with no dot at
    /// either end. The name must not be `index.json` or a Windows device such as `nul`, and must
    /// differ from the run's other names in more than letter case.
    pub fn add(&mut self, name: &str, bytes: impl Into<Vec<u8>>) -> Result<()> {
        layout::check_name(name)?;
        if let Some(taken) = self.files.keys().find(|taken| taken.eq_ignore_ascii_case(name)) {
            return Err(Error::NameTaken { name: taken.clone() });
        }
        self.files.insert(name.into(), bytes.into());
        Ok(())
    }

    /// Returns each file's name and contents, in the order of the names.
    pub(crate) fn files(&self) -> impl Iterator<Item = (&str, &[u8])> {
        self.files.iter().map(|(name, bytes)| (name.as_str(), bytes.as_slice()))
    }

    pub(crate) fn content_sha256(&self) -> String {
        let mut hasher = ContentHasher::default();
        for (name, bytes) in self.files() {
            hasher.add(name, bytes);
        }
        hasher.finish()
    }
}

impl fmt::Debug for Run {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Run").field("files", &self.files.keys()).finish()
    }
}

/// Returns the text of a JSON file: indented, with a final newline. `name` is for the error.
pub(crate) fn to_json(name: &'static str, value: &impl Serialize) -> Result<Vec<u8>> {
    let mut bytes =
        serde_json::to_vec_pretty(value).map_err(|cause| Error::Serialize { name, cause })?;
    bytes.push(b'\n');
    Ok(bytes)
}
