//! Real writers that race, are killed, and run out of room.
//!
//! A test gets a child process by running itself again, with `ROOT` set in the environment.

use std::collections::BTreeSet;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};
use std::time::Instant;
use std::{env, thread};

use serde_json::json;
use swarmboy_artifacts::{Run, Store};
use tempfile::tempdir;

const ROOT: &str = "ARTIFACTS_TEST_ROOT";

/// Returns a run to publish. Runs with the same `id` differ only in a time stamp.
fn run(id: usize) -> Run {
    let environment = json!({"started_utc": jiff::Timestamp::now().to_string()});
    let mut run = Run::new(&id, &true, &environment).unwrap();
    for part in 0..4 {
        run.add(&format!("part-{part}.bin"), vec![id as u8; 16_384]).unwrap();
    }
    run
}

/// Returns the ids of the stored runs, having checked that each is whole and stored once.
#[track_caller]
fn intact_ids(store: &Store) -> BTreeSet<usize> {
    for audit in store.verify().unwrap() {
        assert_eq!(audit.problems, [], "{}", audit.path.display());
    }
    let runs = store.runs().unwrap();
    let ids: BTreeSet<_> = runs.iter().map(|run| run.json("entity.json").unwrap()).collect();
    assert_eq!(ids.len(), runs.len());
    ids
}

/// A child process that reports the ids it has stored. It is killed when dropped.
struct Writer {
    child: Child,
    output: BufReader<ChildStdout>,
}

impl Writer {
    fn spawn(test: &str, root: &Path) -> Self {
        let mut child = Command::new(env::current_exe().unwrap())
            .args([test, "--exact", "--nocapture"])
            .env(ROOT, root)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        Self { output: BufReader::new(child.stdout.take().unwrap()), child }
    }

    fn next_stored(&mut self) -> Option<usize> {
        let mut lines = self.output.by_ref().lines().map(Result::unwrap);
        lines.find_map(|line| line.split_once("stored ")?.1.parse().ok())
    }
}

impl Drop for Writer {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

fn publish_and_report(store: &Store, id: usize) {
    if !store.publish(&run(id)).unwrap().zero_delta_stall {
        println!("stored {id}");
    }
}

#[test]
fn a_killed_writer_leaves_only_whole_runs() {
    if let Some(root) = env::var_os(ROOT) {
        let store = Store::new(root);
        let first = store.runs().unwrap().len();
        return (first..first + 1000).for_each(|id| publish_and_report(&store, id));
    }
    let mut interrupted = 0;
    for _ in 0..6 {
        let folder = tempdir().unwrap();
        let store = Store::new(folder.path());
        let mut promised = BTreeSet::new();
        for moment in 0..16 {
            let mut writer = Writer::spawn("a_killed_writer_leaves_only_whole_runs", store.root());
            promised.insert(writer.next_stored().unwrap());
            // Spread the kills over the time that one run takes on this disk.
            let start = Instant::now();
            promised.insert(writer.next_stored().unwrap());
            thread::sleep(start.elapsed() * moment / 16);
            writer.child.kill().unwrap();
            writer.child.wait().unwrap();
            promised.extend(std::iter::from_fn(|| writer.next_stored()));

            interrupted += usize::from(store.root().join(".staging").exists());
            assert!(intact_ids(&store).is_superset(&promised));
        }
        store.prepare().unwrap();
        assert!(!store.root().join(".staging").exists());
    }
    assert!(interrupted > 0, "no writer was killed while writing");
}

#[test]
fn racing_writers_store_each_run_once() {
    const RUNS: usize = 24;
    if let Some(root) = env::var_os(ROOT) {
        let store = &Store::new(root);
        io::stdin().read_to_end(&mut Vec::new()).unwrap(); // the starting signal
        return thread::scope(|scope| {
            for first in [0, 0, RUNS / 2] {
                scope.spawn(move || {
                    (0..RUNS).for_each(|offset| publish_and_report(store, (first + offset) % RUNS));
                });
            }
        });
    }
    let folder = tempdir().unwrap();
    let store = Store::new(folder.path().join("not/made/yet"));
    let mut writers: Vec<_> =
        (0..8).map(|_| Writer::spawn("racing_writers_store_each_run_once", store.root())).collect();
    writers.iter_mut().for_each(|writer| drop(writer.child.stdin.take()));

    while writers.iter_mut().any(|writer| writer.child.try_wait().unwrap().is_none()) {
        if store.root().exists() {
            intact_ids(&store); // a reader takes no lock
        }
    }
    let mut stored = Vec::new();
    for writer in &mut writers {
        assert!(writer.child.wait().unwrap().success());
        stored.extend(std::iter::from_fn(|| writer.next_stored()));
    }
    stored.sort_unstable();
    assert_eq!(stored, Vec::from_iter(0..RUNS));
    assert_eq!(intact_ids(&store), BTreeSet::from_iter(0..RUNS));
}

#[cfg(target_os = "linux")]
#[test]
#[ignore = "mounts a small tmpfs in a private namespace, which many containers forbid"]
fn a_really_full_disk_leaves_only_whole_runs() {
    let Some(root) = env::var_os(ROOT) else {
        let folder = tempdir().unwrap();
        let status = Command::new("unshare")
            .args(["--map-root-user", "--mount"])
            .arg(env::current_exe().unwrap())
            .args(["a_really_full_disk_leaves_only_whole_runs", "--exact", "--ignored"])
            .env(ROOT, folder.path())
            .status();
        return assert!(status.unwrap().success());
    };
    let mount = |options: &str| {
        let status =
            Command::new("mount").args(["-t", "tmpfs", "-o", options, "tmpfs"]).arg(&root).status();
        assert!(status.unwrap().success());
    };
    mount("size=4k");
    let store = Store::new(&root);
    let mut stored = 0;
    // Growing a page at a time moves the failure through every file of a run.
    for kib in (4..400).step_by(4) {
        mount(&format!("remount,size={kib}k"));
        match store.publish(&run(stored)) {
            Ok(_) => stored += 1,
            Err(error) => assert!(error.help().unwrap().starts_with("free some space"), "{error}"),
        }
        assert_eq!(intact_ids(&store), BTreeSet::from_iter(0..stored));
        assert!(!store.root().join(".staging").exists());
    }
    assert!((2..10).contains(&stored));
}
