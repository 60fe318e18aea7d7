#![allow(dead_code, reason = "each test file uses a part")]

use std::ops::ControlFlow;
use std::path::Path;

use serde_json::Value;
use swarmboy::{Backend, Cartridge, Swarm, SwarmBuilder};
use swarmboy_artifacts::StoredRun;
use swarmboy_explore::{Explorer, Policy, Report};
use swarmboy_roms::{Builtin, assemble};

fn on_cpu(rom: Vec<u8>) -> SwarmBuilder {
    Swarm::builder(Cartridge::from_bytes(rom).unwrap()).backend(Backend::Cpu)
}

pub fn demo() -> SwarmBuilder {
    on_cpu(Builtin::Demo.rom().into_bytes())
}

pub fn rooms() -> SwarmBuilder {
    on_cpu(assemble(include_str!("rooms.asm")).unwrap().into_bytes())
}

pub fn banks() -> SwarmBuilder {
    on_cpu(assemble(include_str!("banks.asm")).unwrap().into_bytes())
}

pub fn hangs() -> SwarmBuilder {
    on_cpu(assemble(include_str!("hangs.asm")).unwrap().into_bytes())
}

pub fn policy(folder: &Path, keys: Value) -> Policy {
    let mut policy = Policy::from_json(&keys.to_string()).unwrap();
    policy.out_dir = folder.into();
    policy
}

pub fn explore(game: SwarmBuilder, folder: &Path, keys: Value) -> Report {
    Explorer::open(game, policy(folder, keys)).unwrap().run(|_| ControlFlow::Continue(())).unwrap()
}

pub fn read(run: &Path, name: &str) -> Vec<u8> {
    StoredRun::open(run).unwrap().read(name).unwrap()
}

pub fn json(run: &Path, name: &str) -> Value {
    StoredRun::open(run).unwrap().json(name).unwrap()
}

/// The entity and the validation of all that a run stored, in order.
pub fn contents(report: &Report) -> Vec<[Value; 2]> {
    let runs = report.states.iter().chain(report.lock_ups.iter().map(|lock_up| &lock_up.path));
    runs.map(|run| ["entity.json", "validation.json"].map(|name| json(run, name))).collect()
}
