//! The command with the real PyBoy.

#![cfg(target_os = "linux")]

mod common;

use std::fs;
use std::process::Stdio;
use std::thread::sleep;
use std::time::Duration;

use common::Folder;

/// Returns the fields of a process's `stat` after its name, from its state on, unless it has ended.
fn stat(process: &str) -> Option<Vec<String>> {
    let text = fs::read_to_string(format!("/proc/{process}/stat")).ok()?;
    let fields = Vec::from_iter(text.rsplit_once(") ")?.1.split(' ').map(String::from));
    (fields[0] != "Z").then_some(fields)
}

/// Gives up after a minute, so that a failure is not a hang.
fn wait_for<T>(mut look: impl FnMut() -> Option<T>) -> Option<T> {
    (0..600).find_map(|_| {
        sleep(Duration::from_millis(100));
        look()
    })
}

#[test]
#[ignore = "needs PyBoy: cargo xtask pyboy"]
fn a_killed_bench_leaves_no_worker_behind() {
    // One is killed among many short calls into PyBoy, and the other within a single long one.
    for work in ["--warmup 1000000", "--start-frames 2000000000"] {
        let (folder, bench) = (Folder::new(), "bench demo --backend pyboy_vec_mp --baseline none");
        let mut command = folder.command(&format!("{bench} --threads 1 --env-counts 1 {work}"));
        let mut parent = command.stderr(Stdio::null()).spawn().unwrap();
        // A child that has used three seconds of processor time is past its start.
        let is_busy_child = |process: &String| {
            stat(process).is_some_and(|fields| {
                fields[1] == parent.id().to_string() && fields[11].parse::<u32>().unwrap() > 300
            })
        };
        let worker = wait_for(|| {
            let processes = fs::read_dir("/proc").unwrap().flatten();
            processes.filter_map(|entry| entry.file_name().into_string().ok()).find(is_busy_child)
        });
        parent.kill().unwrap();
        parent.wait().unwrap();
        let worker = worker.expect("no worker got busy");
        assert!(wait_for(|| stat(&worker).is_none().then_some(())).is_some(), "{work}");
    }
}
