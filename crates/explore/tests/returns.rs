//! The search for the highest return.

mod common;

use std::fs;
use std::ops::ControlFlow;
use std::path::Path;

use common::{demo, json, policy};
use serde_json::{Value, json};
use swarmboy::{Backend, Recording};
use swarmboy_explore::{BestReturn, Error, RECORDING_FILE, ReturnSearch};
use swarmboy_gym::Game;
use tempfile::tempdir;

const GAME: &str = r#"
rom = "demo"
start_frames = 12
actions = ["none", "up", "down"]
reward = "gain(score)"
terminated = "lives < 5"
variables = { score = "C000", lives = "C002" }
"#;

fn open(text: &str, folder: &Path, keys: Value) -> Result<ReturnSearch, Error> {
    let game = Game::from_text(text, "").unwrap();
    ReturnSearch::open(&game, policy(folder, keys), |swarm| swarm.backend(Backend::Cpu))
}

fn search(folder: &Path, keys: Value) -> BestReturn {
    open(GAME, folder, keys).unwrap().run(|_| ControlFlow::Continue(())).unwrap()
}

#[test]
fn it_beats_plain_play_on_equal_frames_and_its_recording_earns_what_it_says() {
    let (folder, keys) = (tempdir().unwrap(), json!({"envs": 16, "frames_max": 120_000}));
    let plain =
        open(GAME, folder.path(), keys.clone()).unwrap().plain_play(|_| ControlFlow::Continue(()));
    let (plain, best) = (plain.unwrap(), search(folder.path(), keys));
    assert!(best.best_return > 1.5 * plain.best_return, "{best}against {plain}");

    let recording = Recording::open(best.path.unwrap().join(RECORDING_FILE)).unwrap();
    let score = recording.replay(demo()).unwrap().read_memory(0, 0xC000..=0xC000).unwrap();
    assert_eq!(f32::from(score[0]), best.best_return);
}

#[test]
fn a_search_goes_on_from_the_sample_of_format_1() {
    let folder = tempdir().unwrap();
    let sample = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/samples/format-1-return");
    let stored = swarmboy_artifacts::Store::new(&sample).runs().unwrap().remove(0);
    let copy = folder.path().join(stored.path().strip_prefix(&sample).unwrap());
    fs::create_dir_all(&copy).unwrap();
    for file in fs::read_dir(stored.path()).unwrap().map(Result::unwrap) {
        fs::copy(file.path(), copy.join(file.file_name())).unwrap();
    }
    let entity = json(&copy, "entity.json");
    let best = search(folder.path(), json!({"envs": 1, "cycles_max": 1}));
    assert_eq!(f64::from(best.best_return), entity["return"]);
}

#[test]
fn where_each_step_has_a_cost_the_best_episode_is_one_that_has_ended() {
    let (folder, text) =
        (tempdir().unwrap(), GAME.replace("gain(score)", "-1") + "max_episode_steps = 10");
    let search = open(&text, folder.path(), json!({"envs": 8, "cycles_max": 5})).unwrap();
    let best = search.run(|_| ControlFlow::Continue(())).unwrap();
    assert_eq!((best.best_return, best.steps), (-10.0, 10));
}

#[test]
fn a_game_without_a_reward_is_refused() {
    let folder = tempdir().unwrap();
    assert!(matches!(open("rom = 'demo'", folder.path(), json!({})), Err(Error::NoReward)));
}
