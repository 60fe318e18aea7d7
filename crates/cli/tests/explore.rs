//! `swarmboy explore`, and using what it stores.

mod common;

use std::process::{Child, Stdio};
use std::time::Duration;

use common::Folder;
use swarmboy_artifacts::Store;

const SMALL: &str = "--backend cpu --envs 8";

#[test]
fn flags_override_a_policy_file_and_the_states_load() {
    let folder = Folder::new();
    folder.write(
        "policy.json",
        br#"{"target_accepts": 50, "out_dir": "found", "accepts_per_cycle": 1}"#,
    );
    let command = format!("explore demo {SMALL} --policy policy.json --target-accepts 3 --json");
    let report = folder.swarmboy(&command).succeeds().json();
    assert!(report["accepted"] == 3 && report["cycles"].as_u64() >= Some(3), "{report}");
    let sheet = folder.path(report["contact_sheet"].as_str().unwrap());
    assert_eq!(common::read_png(&sheet).0, 2 * 164 + 4);

    let run = report["states"][2].as_str().unwrap();
    assert!(run.starts_with("found"));
    folder
        .swarmboy(&format!("run demo --state {run}/game.state --steps 0 --screenshot seen.png"))
        .succeeds();
    assert_eq!(
        common::read_png(&folder.path("seen.png")),
        common::read_png(&folder.path(run).join("screenshot.png"))
    );
    assert_eq!(
        folder.swarmboy(&format!("replay {run} --json")).succeeds().json()["locked_up"],
        false
    );
    for command in [
        "replay RUN --gif RUN/game.state",
        "replay RUN/buttons.rec --gif RUN/way.gif",
        "run demo --state RUN/game.state --save-state RUN/game.state",
        "demo --mosaic RUN/screenshot.png",
        "env --out-dir RUN/new/folder",
        "explore demo --out-dir RUN/more",
    ] {
        let refused = folder.swarmboy(&command.replace("RUN", run)).exits_with(2);
        assert!(refused.stderr.contains(" a stored run"), "{}", refused.stderr);
    }
    let refused = folder.swarmboy(&format!("replay {run} --ref-backend cpu")).exits_with(2);
    assert!(refused.stderr.contains("leave out --ref-backend"), "{}", refused.stderr);
    folder.swarmboy("artifacts verify found").succeeds();
}

#[test]
fn a_scans_draft_is_searched_for_its_highest_return_and_never_replaced() {
    let folder = Folder::new();
    folder.write("demo-draft.toml", b"edited");
    let scan = folder.swarmboy("scan demo --backend cpu --envs 16 --json").succeeds().json();
    assert_eq!(scan["game_file"], "demo-draft-2.toml");
    folder.swarmboy("scan demo --out demo-draft.toml").exits_with(2);
    assert_eq!(std::fs::read(folder.path("demo-draft.toml")).unwrap(), b"edited");

    folder.write("settings.json", br#"{"cycles_max": 10}"#);
    let command =
        format!("explore demo-draft-2.toml {SMALL} --goal return --settings settings.json --json");
    let best = folder.swarmboy(&command).succeeds().json();
    assert!(best["cycles"] == 10 && best["best_return"].as_f64() > Some(0.0), "{best}");
    folder.swarmboy(&format!("replay {}", best["path"].as_str().unwrap())).succeeds();
}

#[test]
fn replay_shows_a_lock_up() {
    let folder = Folder::new();
    let source = include_str!("../../explore/tests/common/rooms.asm");
    folder.write("rooms.gb", swarmboy_roms::assemble(source).unwrap().bytes());
    let command = "explore rooms.gb --backend cpu --envs 64 --cycles-max 60 --json";
    let report = folder.swarmboy(command).succeeds().json();
    let plain = folder.swarmboy(&format!("{command} --plain")).succeeds().json();
    assert!(plain["lock_ups"] == 0 && plain["frames"] == report["frames"], "{plain}");

    let run = report["lock_ups"][0]["path"].as_str().unwrap();
    let replay = folder
        .swarmboy(&format!("replay {run} --rom rooms.gb --gif way.gif --json"))
        .succeeds()
        .json();
    assert!(replay["locked_up"] == true && replay["pc"] == report["lock_ups"][0]["pc"], "{replay}");
}

/// Starts a search with no end, and waits until it has stored something.
fn start_endless(folder: &Folder) -> Child {
    let endless =
        format!("explore demo {SMALL} --target-accepts none --novelty-min-distance 0.001 --json");
    let mut child =
        folder.command(&endless).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    while stored(folder) < 3 && child.try_wait().unwrap().is_none() {
        std::thread::sleep(Duration::from_millis(10));
    }
    child
}

fn stored(folder: &Folder) -> usize {
    Store::new(folder.path("artifacts")).runs().map_or(0, |runs| runs.len())
}

#[cfg(unix)]
#[test]
fn ctrl_c_keeps_all_that_was_accepted() {
    let folder = Folder::new();
    let child = start_endless(&folder);
    let kill = format!("kill -INT {}", child.id());
    assert!(std::process::Command::new("sh").args(["-c", &kill]).status().unwrap().success());
    let report: serde_json::Value =
        serde_json::from_slice(&child.wait_with_output().unwrap().stdout).unwrap();
    assert!(
        report["stopped"] == "interrupted" && report["accepted"] == stored(&folder),
        "{report}"
    );
}

#[test]
fn it_resumes_after_a_kill() {
    let folder = Folder::new();
    let mut child = start_endless(&folder);
    child.kill().unwrap();
    child.wait().unwrap();

    let before = stored(&folder);
    assert!(before >= 3);
    let report = folder
        .swarmboy(&format!("explore demo {SMALL} --target-accepts 2 --json"))
        .succeeds()
        .json();
    assert_eq!(report["archived"], before + 2);
    folder.swarmboy("artifacts verify artifacts").succeeds();
}

#[test]
fn a_bad_policy_is_named_and_writes_nothing() {
    let folder = Folder::new();
    folder.write("policy.json", br#"{"timebox": 5}"#);
    let cases = [
        ("--policy policy.json", "policy.json: the policy is not valid: timebox"),
        ("--timebox -1", "timebox_s cannot be -1"),
        ("--novelty-min-distance nan", "novelty_min_distance"),
        ("--vram-backoff-threshold 2", "vram_backoff_threshold"),
        ("--target-accepts many", "--target-accepts"),
    ];
    for (flags, words) in cases {
        let outcome = folder.swarmboy(&format!("explore demo {flags}")).exits_with(2);
        assert!(outcome.stderr.contains(words), "{}", outcome.stderr);
    }
    assert!(!folder.path("artifacts").exists());
}

#[test]
fn a_search_of_ram_that_finds_nothing_says_how_far_one_byte_goes() {
    let command = format!("explore demo {SMALL} --cycles-max 1 --novelty-ram C000:C004");
    let outcome = Folder::new().swarmboy(&command).succeeds();
    assert!(outcome.stdout.contains("accepted 0 of"), "{}", outcome.stdout);
    assert!(outcome.stderr.contains("lower --novelty-min-distance"), "{}", outcome.stderr);
}
