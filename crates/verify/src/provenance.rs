//! What a stored run says of the software that made it.

use std::collections::BTreeMap;

use crate::Environment;

/// Returns `environment` with the kernels' hash and the emulators' provenance added.
pub fn with_provenance(
    mut environment: Environment,
    emulators: &BTreeMap<String, String>,
) -> Environment {
    environment.provenance.other.insert("ptx_sha256".into(), swarmboy::ptx_sha256().to_string());
    environment.provenance.other.extend(emulators.clone());
    environment
}
