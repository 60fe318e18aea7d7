//! What a search finds.

mod common;

use std::collections::BTreeMap;
use std::ops::ControlFlow;

use common::{banks, contents, demo, explore, hangs, json, policy, read, rooms};
use serde_json::json;
use swarmboy::{Activity, Backend, Recording, Script, State};
use swarmboy_explore::{Error, Explorer, RECORDING_FILE, SCREENSHOT_FILE, STATE_FILE, Stop};
use tempfile::tempdir;

#[test]
fn it_finds_a_lock_up_that_plain_play_misses() {
    let folder = tempdir().unwrap();
    let keys = json!({"envs": 64, "cycles_max": 60});
    let report = explore(rooms(), folder.path(), keys.clone());
    let plain =
        Explorer::plain_play(rooms(), policy(folder.path(), keys), |_| ControlFlow::Continue(()))
            .unwrap();
    assert_eq!((report.lock_ups.len(), plain.lock_ups, plain.frames), (1, 0, report.frames));
    assert!((2..report.archived).contains(&plain.accepted), "{plain:?}");

    let recording = Recording::open(report.lock_ups[0].path.join(RECORDING_FILE)).unwrap();
    let mut swarm = recording.replay(rooms().backend(Backend::Precise)).unwrap();
    assert_eq!(swarm.status(0).unwrap().activity, Activity::LockedUp);
    assert_eq!(swarm.registers(0).unwrap().pc, report.lock_ups[0].site.pc);
    assert_eq!(swarm.read_memory(0, 0xC000..=0xC000).unwrap(), [16]);
}

#[test]
fn each_bank_has_its_own_lock_ups_and_they_are_kept_once() {
    let folder = tempdir().unwrap();
    let [first, again] = [(); 2]
        .map(|()| explore(banks(), folder.path(), json!({"envs": 32, "cycles_max": 2, "seed": 0})));
    for (report, is_new) in [(&first, true), (&again, false)] {
        let mut found =
            Vec::from_iter(report.lock_ups.iter().map(|one| (one.site.to_string(), one.is_new)));
        found.sort();
        assert_eq!(found, [("01:4000".into(), is_new), ("102:4000".into(), is_new)]);
    }
    let locked = banks().start_state(State::open(first.lock_ups[0].path.join(STATE_FILE)).unwrap());
    let refused = Explorer::open(locked, policy(folder.path(), json!({})));
    assert!(matches!(refused, Err(Error::StartLockedUp { pc: 0x4000, .. })));
}

#[test]
fn each_state_is_where_its_buttons_lead_and_as_far_as_it_says() {
    let folder = tempdir().unwrap();
    let report = explore(
        demo(),
        folder.path(),
        json!({"envs": 16, "target_accepts": 12, "accepts_per_cycle": 3}),
    );
    assert_eq!((report.stopped, report.accepted, report.states.len()), (Stop::Target, 12, 12));

    let small = |swarm: &mut swarmboy::Swarm| {
        let mut sums = vec![0_u32; 360];
        for (index, &grey) in swarm.observations().unwrap().iter().enumerate() {
            sums[index / 320 * 20 + index % 80 / 4] += u32::from(grey);
        }
        Vec::from_iter(sums.iter().map(|sum| f64::from(sum / 16) / 255.0))
    };
    let mut earlier = vec![small(&mut demo().build().unwrap())];
    let mut depths = BTreeMap::from([(None, 0)]);
    for run in &report.states {
        let (entity, validation) = (json(run, "entity.json"), json(run, "validation.json"));
        let mut swarm = demo().build().unwrap();
        let script: Script = entity["buttons"].as_str().unwrap().parse().unwrap();
        swarm.play(&script, entity["frames"].as_u64().unwrap() as u32).unwrap();
        assert_eq!(swarm.save_state(0).unwrap(), State::open(run.join(STATE_FILE)).unwrap());
        assert_eq!(swarm.screen(0).unwrap().to_png(), read(run, SCREENSHOT_FILE));
        assert_eq!(validation["reproduced_on_precise"], true);

        let screen = small(&mut swarm);
        let distance = |other: &Vec<f64>| {
            (other.iter().zip(&screen).map(|(a, b)| (a - b).powi(2)).sum::<f64>() / 360.0).sqrt()
        };
        let least = earlier.iter().map(distance).fold(f64::MAX, f64::min);
        assert!(least >= 0.04 && (least - validation["distance"].as_f64().unwrap()).abs() < 1e-9);
        earlier.push(screen);

        let depth = depths[&entity["parent"].as_str().map(String::from)] + 1;
        assert_eq!(entity["depth"], depth);
        depths.insert(entity["id"].as_str().map(String::from), depth);
    }
    assert!(report.depth > 1);
}

#[test]
fn the_seed_decides_and_the_backend_does_not() {
    let found = |backend, threads, seed| {
        let (folder, keys) =
            (tempdir().unwrap(), json!({"envs": 6, "target_accepts": 4, "seed": seed}));
        contents(&explore(rooms().backend(backend).threads(threads), folder.path(), keys))
    };
    assert_eq!(found(Backend::Cpu, 1, 1), found(Backend::Precise, 2, 1));
    assert_ne!(found(Backend::Cpu, 1, 1), found(Backend::Cpu, 1, 2));
}

#[test]
fn ram_can_take_the_place_of_the_screen() {
    let accepted_rooms = |region: &str| {
        let folder = tempdir().unwrap();
        let keys = json!({"envs": 64, "cycles_max": 100, "novelty_ram": [region], "novelty_min_distance": 3.5 / 255.0});
        let report = explore(rooms(), folder.path(), keys);
        let mut rooms =
            Vec::from_iter(report.states.iter().map(|run| read(run, "features.bin")[0]));
        rooms.sort_unstable();
        rooms
    };
    let rooms = [vec![0], accepted_rooms("C000:C001")].concat();
    assert!(rooms.len() > 2 && rooms.windows(2).all(|pair| pair[1] - pair[0] >= 4), "{rooms:?}");
    assert_eq!(accepted_rooms("D000:D001"), [0_u8; 0]);
}

#[test]
fn the_limits_on_lineage_hold() {
    let entities = |limit: &str, value: serde_json::Value| {
        let (folder, keys) =
            (tempdir().unwrap(), json!({"envs": 64, "cycles_max": 30, limit: value}));
        Vec::from_iter(
            contents(&explore(rooms(), folder.path(), keys)).into_iter().map(|[entity, _]| entity),
        )
    };
    let depth = |limit| {
        entities("recursion_depth_max", limit).iter().map(|entity| entity["depth"].as_u64()).max()
    };
    assert_eq!(depth(json!(2)), Some(Some(2)));
    assert!(depth(json!(null)) > Some(Some(3)));

    let share = |limit| {
        let all = entities("redundancy_ceiling", limit);
        let descendants = |one: &serde_json::Value| {
            all.iter().filter(|other| other["family"] == one["id"]).count()
        };
        let states = all.iter().filter(|entity| entity["lock_up"].is_null()).count();
        all.iter().map(descendants).max().unwrap() as f64 / states as f64
    };
    assert!((0.01..=0.25).contains(&share(json!(0.25))));
    assert!(share(json!(null)) > 0.25);
}

#[test]
fn whatever_stops_it_keeps_what_was_accepted() {
    let folder = tempdir().unwrap();
    let explorer = Explorer::open(demo(), policy(folder.path(), json!({"envs": 4}))).unwrap();
    let report = explorer.run(|_| ControlFlow::Break(())).unwrap();
    assert_eq!((report.stopped, report.cycles), (Stop::Interrupted, 1));
    assert!(report.accepted > 0 && report.states.len() as u64 == report.accepted);

    let report = explore(demo(), folder.path(), json!({"timebox_s": 0.01, "target_accepts": null}));
    assert_eq!((report.stopped, report.envs), (Stop::Timebox, 128));
    assert_ne!(report.seed, 0);
}

#[test]
fn an_endless_loop_is_a_lock_up_and_a_loop_that_waits_for_a_button_is_not() {
    let folder = tempdir().unwrap();
    let report = explore(hangs(), folder.path(), json!({"envs": 16, "cycles_max": 8}));
    let found = report.lock_ups.iter().map(|one| (one.site.to_string(), one.is_endless_loop));
    assert_eq!(Vec::from_iter(found), [("00:0200".into(), true)]);
}

#[test]
fn each_cell_of_the_variables_gets_one_state_and_the_sheets_list_names_its_file() {
    let folder = tempdir().unwrap();
    let mut keys =
        policy(folder.path(), json!({"envs": 32, "cycles_max": 12, "cells": ["lane//2"]}));
    keys.variables = vec![("lane".into(), 0xC003.into())];
    let report = Explorer::open(demo(), keys).unwrap().run(|_| ControlFlow::Continue(())).unwrap();

    let list =
        std::fs::read_to_string(report.contact_sheet.unwrap().with_extension("txt")).unwrap();
    let mut cells = Vec::from_iter(list.lines().zip(1..).map(|(line, number)| {
        let file = line.strip_prefix(&format!("{number}\t")).unwrap();
        let mut swarm = demo().start_state(State::open(file).unwrap()).build().unwrap();
        swarm.read_memory(0, 0xC003..=0xC003).unwrap()[0] / 2
    }));
    cells.sort();
    // The bee's five lanes make three cells, of which the start state has the first.
    assert_eq!(cells, [1, 2]);
}
