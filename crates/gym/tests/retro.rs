//! Importing stable-retro's integrations.

mod common;

use std::fs;

use common::explain;
use swarmboy::{Backend, Buttons};
use swarmboy_gym::{Autoreset, Draft, Error};

const DATA: &str = r#"{"info": {"x": {"address": 49153, "type": "|i1"}, "lives left": {"address": 49157, "type": "|u1", "mask": 7},
    "score": {"address": 49152, "type": ">d2"}, "last": {"address": 65535, "type": "<u2"}, "odd": {"address": 49152, "type": "><u4"}, "rom": {"address": 256, "type": "|u1"}}}"#;

/// Imports a folder that has the toy game, [`DATA`] and these files.
fn import(files: &[(&str, &str)]) -> Result<(swarmboy_gym::Game, Vec<String>), Error> {
    let (folder, rom) = (tempfile::tempdir().unwrap(), include_str!("samples/toy.asm"));
    fs::write(folder.path().join("rom.gb"), swarmboy_roms::assemble(rom).unwrap().bytes()).unwrap();
    for (name, text) in [("data.json", DATA)].iter().chain(files) {
        fs::write(folder.path().join(name), text).unwrap();
    }
    let (draft, notes) =
        Draft::from_retro(folder.path(), None, &folder.path().join("new/game.toml"))?;
    draft.save()?;
    assert!(notes.iter().all(|note| draft.text().contains(note)));
    Ok((swarmboy_gym::Game::open(draft.path())?, notes))
}

#[test]
fn rewards_and_ends_follow_the_scenario() {
    let scenario = "\u{FEFF}".to_owned()
        + r#"{
        "reward": {"variables": {"x": {"reward": 2, "penalty": 0.5}}, "time": {"reward": -0.25}},
        "done": {"condition": "all", "variables": {"lives left": {}},
                 "nodes": {"far": {"variables": {"x": {"op": "negative-equal", "reference": 2.0}}}}}}"#;
    let (game, _) = import(&[("scenario.json", &scenario)]).unwrap();
    let (up, left, right) = (Buttons::UP, Buttons::LEFT, Buttons::RIGHT);
    assert_eq!(
        [0, 1, 3, 6, 10].map(|index| game.actions[index][0]),
        [Buttons::NONE, up, left, right, Buttons::B | up]
    );
    let mut env = common::build(game, Backend::Cpu, 1, Autoreset::Disabled);
    let (mut x, mut rewards) = (0, Vec::new());
    for action in [0, 0, 6, 6, 0, 0].into_iter().chain([3, 3, 0, 0].repeat(4)) {
        env.step(&[action]).unwrap();
        let before = std::mem::replace(&mut x, common::variable(&mut env, "x")[0]);
        let (results, change) = (env.results().unwrap(), (x - before) as f32);
        assert_eq!(results.terminated()[0], x == -2);
        assert_eq!(results.rewards()[0], change * if change > 0.0 { 2.0 } else { 0.5 } - 0.25);
        rewards.push(results.rewards()[0]);
        if x == -2 {
            break;
        }
    }
    assert!(x == -2 && rewards.contains(&1.75) && rewards.contains(&-0.75), "{rewards:?}");
}

#[test]
fn what_is_not_converted_is_named() {
    let scenario = r#"{"scripts": ["a.lua"], "crop": [0, 8, 160, 128], "done": {"script": "lua:done"},
        "reward": {"variables": {"odd": {"reward": 1}, "x": {"op": "near", "reward": 1}, "score": {"reward": 1, "note\n": 1}}}}"#;
    let (game, notes) =
        import(&[("scenario.json", scenario), ("Level2.state", ""), ("xpos.json", "")]).unwrap();
    assert_eq!(Vec::from_iter(game.reward.iter().map(|(name, _)| name)), ["score"]);
    for named in [
        "\"scripts\"",
        "\"crop\"",
        "the end is not",
        "><u4",
        "0x100",
        "0xFFFF",
        "for \"odd\"",
        "\"near\"",
        "\"note\\n\"",
        "lives_left",
        "Level2",
        "xpos",
    ] {
        assert!(notes.iter().any(|note| note.contains(named)), "{named} in {notes:#?}");
    }
}

#[test]
fn a_damaged_integration_is_refused() {
    let deep = format!("{{\"x\": {}", "[".repeat(100_000));
    for (file, expected) in [
        (
            ("data.json", "{\"info\": {\"x\": {\"address\": \"C000\"}}}"),
            "data.json is not valid: invalid type: string",
        ),
        (("scenario.json", "{\n\"done\": {},\n}"), "at line 3"),
        (("scenario.json", &deep), "scenario.json is not valid"),
        (("scenario.json", &" ".repeat(2 << 20)), "larger than 1 MiB"),
        (("scenario.json", r#"{"actions": [[["X"]]]}"#), "no button in scenario.json called \"X\""),
        (("metadata.json", r#"{"default_state": "Level1"}"#), "Level1.state"),
        (("rom.sha", "0123456789012345678901234567890123456789\n"), "which is not in"),
    ] {
        let error = explain(import(&[file]));
        assert!(error.contains(expected), "{error}");
    }
}

#[test]
fn any_scenario_is_converted_or_refused() {
    let whole = r#"{"actions":[[[],["A"]]],"reward":{"variables":{"x":{"op":"sign","reward":1e9,"penalty":-1.5}}},"done":{"nodes":{"a":{"variables":{"score":{"op":"equal","reference":-922337203685477580}}}}}}"#;
    let mut rng = fastrand::Rng::with_seed(0);
    for _ in 0..200 {
        let mut text = whole.to_owned();
        let at = rng.usize(..text.len());
        text.replace_range(
            at..at + rng.usize(..2),
            ["", "9", "8", "-", "\"", "[]", "x", "e"][rng.usize(..8)],
        );
        assert!(
            import(&[("scenario.json", &text)]).err().is_none_or(|error| error.is_bad_input()),
            "{text}"
        );
    }
}
