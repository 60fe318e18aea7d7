//! The crate's modules are in layers, as `lib.rs` lists them, so that no two depend on each other.

use std::fs;
use std::path::{Path, PathBuf};

fn files(path: PathBuf) -> Vec<PathBuf> {
    match fs::read_dir(&path) {
        Ok(entries) => entries.flat_map(|entry| files(entry.unwrap().path())).collect(),
        Err(_) => vec![path.with_extension("rs")],
    }
}

#[test]
fn each_module_uses_only_the_layers_before_its_own() {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let (root, mut lower) = (fs::read_to_string(source.join("lib.rs")).unwrap(), Vec::new());
    for paragraph in root.replace("\r\n", "\n").split("\n\n") {
        let layer = paragraph
            .lines()
            .filter_map(|line| line.trim_start_matches("pub ").strip_prefix("mod "));
        let layer = Vec::from_iter(layer.map(|name| name.trim_end_matches(';').to_owned()));
        for module in &layer {
            for file in files(source.join(module)) {
                let text = fs::read_to_string(&file).unwrap();
                for line in text.lines().filter(|line| !line.trim_start().starts_with("//")) {
                    for path in line.split("crate::").skip(1) {
                        let used =
                            path.split(|c: char| !c.is_alphanumeric() && c != '_').next().unwrap();
                        assert!(
                            used == module || lower.iter().any(|lower| lower == used),
                            "{file:?}: {line}"
                        );
                    }
                }
            }
        }
        lower.extend(layer);
    }
    assert!(lower.len() > 10, "{lower:?}");
}
