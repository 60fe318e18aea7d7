//! What a stored run says of the software that made it.

use std::collections::BTreeMap;

use crate::Environment;

/// Returns `environment`, the record of the hardware and software behind a result, with the SHA-256
/// of the GPU kernels' PTX and the facts about where the emulators came from added.
pub fn with_provenance(
    mut environment: Environment,
    emulators: &BTreeMap<String, String>,
) -> Environment {
    environment.provenance.other.insert("ptx_sha256".into(), swarmboy::ptx_sha256().to_string());
    environment.provenance.other.extend(emulators.clone());
    environment
}
