//! What the browser's tests cannot pin down: exactness of the timeline, and the rules of the document.

use std::path::Path;

use swarmboy::{Buttons, Swarm, Variable};
use swarmboy_gym::{Draft, Game};

use super::document::{Document, Field};
use super::player::{Player, single};

const RULES: &str = r#"
rom = "demo"
start_frames = 12
frames_per_step = 5
terminated = "score % 3 == 2"
reward = "gain(score)" # A point each.
variables = { score = "C000" }
"#;

fn player() -> Player {
    Player::new(Game::from_text(RULES, "").unwrap()).unwrap()
}

fn play_at_random(player: &mut Player, runs: u64) {
    (0..runs).for_each(|run| player.play(Buttons::random(3, 0, run), 25).unwrap());
}

fn history(player: &Player) -> serde_json::Value {
    serde_json::json!(player.history.samples)
}

#[test]
fn play_by_hand_is_what_its_script_does_to_a_bare_swarm_even_across_ends_of_episodes() {
    let mut player = player();
    play_at_random(&mut player, 40);
    assert!(history(&player).to_string().contains(r#""has_ended":true"#));

    let (script, frames) = player.script();
    let mut bare = single(Swarm::builder(player.game.cartridge.clone())).build().unwrap();
    bare.play(&script, frames).unwrap();
    assert_eq!(frames, 1012);
    assert_eq!(
        player.with_swarm(Swarm::all_sections_sha256).unwrap(),
        bare.all_sections_sha256().unwrap()
    );
}

#[test]
fn any_moment_comes_back_with_its_picture_its_writes_and_its_history() {
    let (mut player, mut moments) = (player(), Vec::new());
    for (runs, value) in [(0, 7), (12, 9), (1, 3), (20, 5)] {
        play_at_random(&mut player, runs);
        player.write(Variable::from(0xC002), value, value == 3).unwrap();
        moments.push((player.timeline.position, player.state().unwrap(), history(&player)));
    }
    for (frame, state, samples) in moments.into_iter().rev() {
        player.seek(frame).unwrap();
        assert!(player.state().unwrap() == state, "frame {frame}");
        player.refresh().unwrap();
        assert!(player.state().unwrap() == state, "frame {frame}, played again");
        assert_eq!(history(&player), samples);
    }
}

#[test]
fn a_recording_begins_after_the_last_write_and_replays() {
    let mut player = player();
    play_at_random(&mut player, 3);
    player.write(Variable::from(0xC002), 9, false).unwrap();
    assert!(player.recording().is_err());
    play_at_random(&mut player, 4);

    let recording = player.recording().unwrap();
    assert_eq!(recording.frames(), 100);
    recording.replay(single(player.game.swarm_before_script())).unwrap();
    assert!(player.write(Variable::from(0x2000), 1, false).is_err(), "that would switch a bank");
}

fn document(folder: &Path) -> Document {
    let path = folder.join("game.toml");
    std::fs::write(&path, RULES).unwrap();
    Document::open(Draft::new(&path, &path).unwrap(), String::new(), folder)
}

#[test]
fn a_field_with_a_mistake_is_taken_once_another_change_makes_it_right() {
    let folder = tempfile::tempdir().unwrap();
    let mut document = document(folder.path());
    document.edit(Field::Term("alive".into()), "lives / 10".into()).unwrap();
    assert!(document.save().is_err());

    let lives = swarmboy_gym::Setting::Text("C002".into());
    let game = document.change(|draft| draft.set(&["variables", "lives"], lives)).unwrap();
    assert_eq!(Vec::from_iter(game.reward.iter().map(|(name, _)| name)), ["reward", "alive"]);
    document.save().unwrap();
    assert_eq!(Game::open(folder.path().join("game.toml")).unwrap().reward.len(), 2);
}

#[test]
fn the_page_cannot_make_the_game_file_name_another_file() {
    let folder = tempfile::tempdir().unwrap();
    let mut document = document(folder.path());
    for key in ["rom", "symbols", "states", "battery", "boot_rom"] {
        assert!(document.edit(Field::Key(key.into()), "game.toml".into()).is_err());
    }
    assert!(!document.has_changes());
}

#[test]
fn unsaved_changes_are_not_put_back_over_a_file_that_has_changed_since() {
    let folder = tempfile::tempdir().unwrap();
    let mut first = document(folder.path());
    first.edit(Field::Key("hold".into()), "3".into()).unwrap();
    first.back_up().unwrap();
    assert!(document(folder.path()).has_changes());

    let path = folder.path().join("game.toml");
    std::fs::write(&path, format!("{RULES}# More.\n")).unwrap();
    assert!(
        !Document::open(Draft::new(&path, &path).unwrap(), String::new(), folder.path())
            .has_changes()
    );
    assert!(first.backup_path().is_file());
}

#[test]
fn what_is_typed_on_the_way_to_a_fields_text_leaves_no_trace() {
    let folder = tempfile::tempdir().unwrap();
    let mut document = document(folder.path());
    let mut type_in = |texts: &[&str]| {
        texts.iter().for_each(|&text| {
            _ = document.edit(Field::Term("reward".into()), text.into()).unwrap()
        });
        document.draft.text()
    };
    assert_eq!(type_in(&["", "2", "2 *"]), RULES);
    assert_eq!(type_in(&["2 * score"]), RULES.replace("gain(score)", "2 * score"));
}
