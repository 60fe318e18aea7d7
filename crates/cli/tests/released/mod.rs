//! The stored lists of what the last release offered.

use std::collections::BTreeSet;
use std::path::Path;

/// Fails if a line of a stored list is not among the `current` ones. Additions are no break.
///
/// With `SWARMBOY_RELEASE` set, as when a release is made, it then adds the new lines to the list.
pub fn check(list: &str, current: &BTreeSet<String>) {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/released").join(list);
    let released = std::fs::read_to_string(&path).unwrap();
    let broken = Vec::from_iter(released.lines().filter(|line| !current.contains(*line)));
    assert!(broken.is_empty(), "these were released, and no longer hold: {broken:#?}");
    if std::env::var_os("SWARMBOY_RELEASE").is_some() {
        std::fs::write(path, String::from_iter(current.iter().map(|line| format!("{line}\n"))))
            .unwrap();
    }
}
