//! Stores a run, and checks the store: `cargo run -p swarmboy-artifacts --example publish`.

use std::error::Error;

use serde_json::json;
use swarmboy_artifacts::{Run, Store};

fn main() -> Result<(), Box<dyn Error>> {
    let folder = tempfile::tempdir()?;
    let store = Store::new(folder.path());
    let mut run = Run::new(&json!({"seed": 7}), &json!({"loss": 0.25}), &json!({"os": "any"}))?;
    run.add("weights.bin", [1, 2, 3])?;

    let path = store.publish(&run)?.path;
    println!("stored in {}", path.display());
    println!("stored again: {}", !store.publish(&run)?.zero_delta_stall);

    std::fs::write(path.join("weights.bin"), [1, 2, 4])?;
    for problem in store.verify()?.iter().flat_map(|audit| &audit.problems) {
        println!("after tampering: {problem}");
    }
    Ok(())
}
