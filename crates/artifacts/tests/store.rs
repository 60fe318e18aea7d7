//! The store as one program uses it, and as people damage it.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use swarmboy_artifacts::{Error, Problem, Run, Store, StoredRun};
use tempfile::{TempDir, tempdir};

fn run(id: u32) -> Run {
    let mut run = Run::new(&json!({"id": id}), &json!({"passed": true}), &json!({})).unwrap();
    run.add("log.txt", "fine").unwrap();
    run
}

/// Returns a temporary folder, a store in it with one run, and that run's folder.
fn one_run() -> (TempDir, Store, PathBuf) {
    let folder = tempdir().unwrap();
    let store = Store::new(folder.path().join("store"));
    let path = store.publish(&run(0)).unwrap().path;
    (folder, store, path)
}

fn edit_index(run: &Path, edit: impl FnOnce(&mut Value)) {
    let path = run.join("index.json");
    let mut index = serde_json::from_slice(&fs::read(&path).unwrap()).unwrap();
    edit(&mut index);
    fs::write(path, index.to_string()).unwrap();
}

fn entry(text: &str) -> Value {
    json!({"bytes": text.len(), "sha256": format!("{:x}", Sha256::digest(text))})
}

/// Damages a run, checks how each reported problem starts, and checks that the run can be stored
/// anew.
#[track_caller]
fn check_damage(damage: impl FnOnce(&Path), expected: &[&str]) -> Vec<Problem> {
    let (_folder, store, path) = one_run();
    damage(&path);
    let audits = store.verify().unwrap();
    assert_eq!(audits.len(), 1);
    let found: Vec<_> = audits[0].problems.iter().map(Problem::to_string).collect();
    assert_eq!(found.len(), expected.len(), "{found:?}");
    assert!(found.iter().zip(expected).all(|(text, start)| text.starts_with(start)), "{found:?}");
    assert!(!store.publish(&run(0)).unwrap().zero_delta_stall);
    assert!(store.publish(&run(0)).unwrap().zero_delta_stall);
    audits[0].problems.clone()
}

#[test]
fn a_run_reads_back_from_a_folder_named_by_time_and_hash() {
    let (_folder, store, path) = one_run();
    let stored = StoredRun::open(&path).unwrap();
    let stamp = stored.created_utc()[..19].replace(['-', ':'], "").replace('T', "_");
    assert_eq!(stored.path(), store.root().join(stamp).join(stored.hash()));
    assert!(stored.files().eq(["entity.json", "environment.json", "log.txt", "validation.json"]));
    assert_eq!(stored.read("log.txt").unwrap(), b"fine");
    assert_eq!(stored.json::<Value>("entity.json").unwrap(), json!({"id": 0}));
    assert!(matches!(stored.json::<u8>("entity.json"), Err(Error::Json { .. })));
    assert!(matches!(stored.read("../../.lock"), Err(Error::NoSuchFile { .. })));

    fs::write(path.join("log.txt"), "1234").unwrap();
    assert!(matches!(stored.read("log.txt"), Err(Error::Changed { .. })));
    assert!(matches!(stored.json::<u32>("log.txt"), Err(Error::Changed { .. })));
}

#[test]
fn only_flat_portable_unused_names_are_accepted() {
    let long = "a".repeat(101);
    let bad = ["", ".", "..", "../a", "/a", "a/b", "a\\b", "c:a", "a b", "é", "a\0", ".a", "a."];
    let reserved = ["NUL", "con.txt", "Com1.a.b", "Index.json", "entity.json", "LOG.txt", &long];
    for name in bad.into_iter().chain(reserved) {
        let error = run(0).add(name, "").expect_err(name);
        assert!(error.is_bad_input() && error.help().is_some());
    }
    for name in ["a", "screen-1.png", "mem_C000.bin", "console.txt", "com10", &long[1..]] {
        run(0).add(name, "").expect(name);
    }
}

#[test]
fn a_value_that_is_not_json_is_an_error() {
    let error = Run::new(&0, &BTreeMap::from([((1, 2), 3)]), &0).unwrap_err();
    assert!(error.to_string().starts_with("cannot turn validation.json into JSON"));
}

#[test]
fn content_is_compared_without_time_stamps() {
    let deep = |leaf| format!("{}{leaf}{}", "[".repeat(5000), "]".repeat(5000));
    let cases = [
        ("a.json", r#"{"at_utc": 1}"#, r#"{"at_utc": 2}"#, true),
        ("a.json", r#"{"a": [{"b": {"at_utc": 1}}]}"#, r#"{"a": [{"b": {"at_utc": 2}}]}"#, true),
        ("a.json", r#"{"a": 1, "b": [2]}"#, r#" { "b":[ 2 ],"a":1 } "#, true),
        ("a.json", r#"{"utc": 1}"#, r#"{"utc": 2}"#, false),
        ("a.json", r#"{"a_utc_b": 1}"#, r#"{"a_utc_b": 2}"#, false),
        ("a.json", r#"["a_utc"]"#, r#"["b_utc"]"#, false),
        ("a.json", "[1, 2]", "[2, 1]", false),
        ("a.json", "18446744073709551616", "18446744073709551617", false),
        ("a.json", "{broken", "{broken", true),
        ("a.json", "{broken", "{ broken", false),
        ("a.json", &deep(1), &deep(2), false),
        ("a.txt", r#"{"at_utc": 1}"#, r#"{"at_utc": 2}"#, false),
    ];
    for (name, first, second, same) in cases {
        let folder = tempdir().unwrap();
        let store = Store::new(folder.path());
        let [earlier, later] = [first, second].map(|text| {
            let mut run = run(0);
            run.add(name, text).unwrap();
            store.publish(&run).unwrap()
        });
        assert_eq!(later.zero_delta_stall, same, "{first} and {second}");
        assert_eq!(earlier.path == later.path, same);
        assert_eq!(store.runs().unwrap().len(), if same { 1 } else { 2 });
    }
}

#[test]
fn the_names_of_files_are_content() {
    let (_folder, store, _) = one_run();
    for name in ["a", "b"] {
        let mut run = run(0);
        run.add(name, "").unwrap();
        assert!(!store.publish(&run).unwrap().zero_delta_stall);
    }
}

#[test]
fn runs_come_oldest_first_without_the_unreadable() {
    let folder = tempdir().unwrap();
    let store = Store::new(folder.path());
    let mut paths: Vec<_> = (0..20).map(|id| store.publish(&run(id)).unwrap().path).collect();
    let lost = paths.remove(7);
    fs::remove_file(lost.join("index.json")).unwrap();
    assert_eq!(store.unreadable().unwrap(), [lost]);
    assert!(store.runs().unwrap().iter().map(StoredRun::path).eq(&paths));
    assert_eq!(store.verify().unwrap().len(), 20);
}

#[test]
fn no_store_is_made_within_a_run() {
    let (folder, store, path) = one_run();
    let roundabout = folder.path().join("absent/..").join(path.strip_prefix(&folder).unwrap());
    for root in [path.join("new/deep"), roundabout.join("new")] {
        assert_eq!(StoredRun::holding(&root).unwrap().hash(), store.runs().unwrap()[0].hash());
        assert!(matches!(Store::new(root).prepare(), Err(Error::NotAStore { .. })));
    }
    assert!(StoredRun::holding(path.join("../../plot.svg")).is_none());
    assert_eq!(store.verify().unwrap()[0].problems, []);
}

#[test]
fn any_level_of_a_store_can_be_read_and_only_the_top_written() {
    let (folder, store, path) = one_run();
    for root in [path.parent().unwrap(), &path] {
        let part = Store::new(root);
        assert!(matches!(part.publish(&run(1)), Err(Error::NotAStore { .. })));
        assert_eq!(part.runs().unwrap()[0].path(), path);
        assert_eq!(part.verify().unwrap(), store.verify().unwrap());
    }
    let bundle = folder.path().join("bundle");
    fs::rename(&path, &bundle).unwrap();
    assert_eq!(Store::new(&bundle).verify().unwrap()[0].problems, []);
    fs::remove_file(bundle.join("index.json")).unwrap();
    assert_eq!(Store::new(&bundle).verify().unwrap()[0].problems, [Problem::MissingIndex]);
}

#[test]
fn a_root_may_be_named_by_date_and_hold_other_things() {
    let folder = tempdir().unwrap();
    let store = Store::new(folder.path().join("20260101_000000"));
    fs::create_dir_all(store.root().join("plots")).unwrap();
    fs::write(store.root().join("index.json"), "mine").unwrap();
    store.publish(&run(0)).unwrap();
    assert_eq!((store.runs().unwrap().len(), store.verify().unwrap().len()), (1, 1));
}

#[test]
fn a_root_must_exist_to_be_read_and_prepare_creates_it() {
    let folder = tempdir().unwrap();
    let store = Store::new(folder.path().join("a/b"));
    assert!(store.runs().unwrap_err().is_bad_input());
    assert!(store.verify().unwrap_err().is_bad_input());
    assert!(matches!(StoredRun::open(store.root()), Err(Error::Read { .. })));
    assert!(!folder.path().join("a").exists());

    store.prepare().unwrap();
    assert!(store.runs().unwrap().is_empty());
    assert!(matches!(StoredRun::open(store.root()), Err(Error::NotARun { .. })));

    let file = folder.path().join("file");
    fs::write(&file, "").unwrap();
    assert!(matches!(Store::new(&file).prepare(), Err(Error::NotAStore { .. })));
    assert!(matches!(Store::new("").prepare(), Err(Error::NotAStore { .. })));
    assert!(matches!(Store::new(file.join("below")).prepare(), Err(Error::Write { .. })));
}

#[test]
fn changed_missing_and_extra_files_are_found_together() {
    let damage = |run: &Path| {
        fs::remove_file(run.join("entity.json")).unwrap();
        fs::write(run.join("log.txt"), "FINE").unwrap();
        fs::write(run.join("validation.json"), "").unwrap();
        fs::write(run.join("notes"), "").unwrap();
        fs::create_dir(run.join("plots")).unwrap();
    };
    let expected = [
        "entity.json is missing",
        "log.txt has changed",
        "validation.json has changed",
        "notes is not in the index",
        "plots is not in the index",
    ];
    let problems = check_damage(damage, &expected);
    assert_eq!(json!(problems[1]), json!({"kind": "changed", "name": "log.txt"}));
}

#[test]
fn a_damaged_index_is_found() {
    let unreadable = &["index.json cannot be read"];
    check_damage(
        |run| fs::remove_file(run.join("index.json")).unwrap(),
        &["index.json is missing"],
    );
    check_damage(|run| fs::write(run.join("index.json"), "{").unwrap(), unreadable);
    for key in ["format_version", "created_utc", "content_sha256", "files"] {
        check_damage(|run| edit_index(run, |index| index[key] = json!("é")), unreadable);
    }
}

#[test]
fn an_index_edited_to_fit_no_longer_matches_the_hash() {
    let mismatch = &["index.json describes a run with the hash"];
    let change = |run: &Path| {
        fs::write(run.join("log.txt"), "better").unwrap();
        edit_index(run, |index| index["files"]["log.txt"] = entry("better"));
    };
    let remove = |run: &Path| {
        fs::remove_file(run.join("log.txt")).unwrap();
        edit_index(run, |index| drop(index["files"].as_object_mut().unwrap().remove("log.txt")));
    };
    check_damage(change, mismatch);
    check_damage(remove, mismatch);
    for name in ["0123456789abcdef", "renamed"] {
        check_damage(|run| fs::rename(run, run.with_file_name(name)).unwrap(), mismatch);
    }
}

#[test]
fn a_newer_format_is_named_as_such() {
    let (_folder, _, path) = one_run();
    edit_index(&path, |index| *index = json!({"format_version": 2}));
    assert!(matches!(StoredRun::open(&path), Err(Error::Version { version: 2, .. })));
}

#[test]
fn no_name_in_an_index_reaches_outside() {
    let elsewhere = tempdir().unwrap();
    let absolute = elsewhere.path().join("outside");
    fs::write(&absolute, "").unwrap();
    for name in ["../../.lock", "..\\..\\.lock", "..", "", absolute.to_str().unwrap()] {
        let damage = |run: &Path| {
            edit_index(run, |index| index["files"][name] = entry(""));
            assert!(matches!(StoredRun::open(run), Err(Error::Index { .. })));
        };
        check_damage(damage, &["index.json cannot be read: the file name"]);
    }
}

#[cfg(unix)]
#[test]
fn links_are_reported_and_not_followed() {
    // Each link leads to the very thing it replaces, so following it would find nothing wrong.
    fn link(path: &Path) {
        let store = path.ancestors().find(|folder| folder.ends_with("store")).unwrap();
        let outside = store.with_file_name("outside");
        fs::rename(path, &outside).unwrap();
        std::os::unix::fs::symlink(outside, path).unwrap();
    }
    let file = |run: &Path| {
        link(&run.join("log.txt"));
        assert!(StoredRun::open(run).unwrap().read("log.txt").is_err());
    };
    check_damage(file, &["log.txt has changed"]);
    check_damage(|run| link(&run.join("index.json")), &["index.json cannot be read"]);
    check_damage(link, &["the folder cannot be read"]);
    check_damage(|run| link(run.parent().unwrap()), &["the folder cannot be read"]);
}

#[cfg(unix)]
#[test]
fn a_writer_follows_no_link_but_the_root() {
    use std::os::unix::fs::symlink;
    let (folder, store, _) = one_run();
    let outside = tempdir().unwrap();
    fs::write(outside.path().join("keep"), "").unwrap();

    symlink(store.root(), folder.path().join("alias")).unwrap();
    symlink(outside.path(), store.root().join(".staging")).unwrap();
    Store::new(folder.path().join("alias")).publish(&run(1)).unwrap();
    assert_eq!(store.runs().unwrap().len(), 2);

    fs::remove_file(store.root().join(".lock")).unwrap();
    symlink(outside.path().join("new"), store.root().join(".lock")).unwrap();
    assert!(matches!(store.publish(&run(2)), Err(Error::Lock { .. })));
    let names = fs::read_dir(outside.path()).unwrap().map(|entry| entry.unwrap().file_name());
    assert!(names.eq(["keep"]));
}

/// The sample stands for the stores that users have. Never regenerate it: add another sample.
#[test]
fn the_sample_of_format_version_1_still_opens() {
    let store = Store::new(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/sample/v1"));
    let audits = store.verify().unwrap();
    assert_eq!(audits.len(), 1);
    assert_eq!(audits[0].problems, []);
    let stored = &store.runs().unwrap()[0];
    assert_eq!(
        (stored.hash(), stored.created_utc()),
        ("ab7f4a6b540da756", "2026-02-04T11:28:32.062849Z")
    );
    assert_eq!(stored.read("memory.bin").unwrap(), b"\x00\xFF\r\n\n");
    assert_eq!(stored.json::<Value>("validation.json").unwrap()["passed"], true);
}
