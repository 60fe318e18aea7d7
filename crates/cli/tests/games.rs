//! Game files and the catalogue on the command line.

mod common;

use common::Folder;
use serde_json::json;
use tiny_http::{Response, Server};

const GAME: &[u8] = br#"
rom = "demo"
start_frames = 12
max_episode_steps = 5
reward = { time = "0.5", lives = "lives" }
variables = { lives = "C002" }
"#;

fn folder() -> Folder {
    let folder = Folder::new();
    folder.write("game.toml", GAME);
    folder
}

#[test]
fn run_prints_the_returns_and_lengths_of_a_game_file() {
    let game = &folder().swarmboy("run game.toml --envs 3 --steps 11 --json").json()["game"];
    assert_eq!((&game["episodes"], &game["terminated"]), (&json!(6), &json!(0)));
    assert_eq!((&game["returns"]["mean"], &game["lengths"]["max"]), (&json!(27.5), &json!(5.0)));
    assert_eq!(game["reward_terms"]["time"]["mean"], 2.5);
    assert!(folder().swarmboy("run game.toml").succeeds().stdout.contains("return: mean 27.5"));
}

#[test]
fn read_takes_variables_symbols_and_single_addresses() {
    let folder = folder();
    folder.write("game.sym", b"00:c002 wLives\n");
    let run =
        "run game.toml --steps 1 --symbols game.sym --read lives --read wLives --read C002 --json";
    let memory = &folder.swarmboy(run).json()["env0"]["memory"];
    assert_eq!(memory, &json!({"lives": "05", "wLives": "05", "C002": "05"}));
    let misspelt = folder.swarmboy("run game.toml --read live").exits_with(2);
    assert!(misspelt.stderr.contains("did you mean \"lives\"?"), "{}", misspelt.stderr);
}

#[test]
fn the_other_commands_take_a_game_file_for_a_rom() {
    let folder = folder();
    for command in [
        "run game.toml --steps 3 --record run.rec",
        "replay run.rec --rom game.toml",
        "verify game.toml --ref-backend precise --steps 2 --out-dir runs",
        "explore game.toml --envs 2 --cycles-max 1 --out-dir finds",
        "bench game.toml --baseline none --env-counts 1 --steps 1 --warmup 0",
    ] {
        folder.swarmboy(command).succeeds();
    }
    let cut = folder.swarmboy("run game.toml --steps 9 --record cut.rec").succeeds();
    assert!(cut.stderr.contains("the recording ends with env 0's episode"));
    assert!(
        folder
            .swarmboy("run game.toml --save-state game.toml")
            .exits_with(2)
            .stderr
            .contains("game.toml")
    );
    assert_eq!(std::fs::read(folder.path("game.toml")).unwrap(), GAME);
}

#[test]
fn the_catalogue_is_listed_and_shown_without_its_roms() {
    let (folder, listing) = (folder(), folder().swarmboy("games list --json").json());
    let games = listing["games"].as_array().unwrap();
    assert!(
        games.len() >= 12
            && games.iter().all(|game| game["rom"].is_null() && game["licence"] != "")
    );
    let shown = folder.swarmboy("games show snake").succeeds().stdout;
    assert!(
        shown.starts_with("# Snake is by Yvar de Goffau, under WTFPL")
            && shown.contains("[variables]")
    );
    assert!(
        folder
            .swarmboy("games fetch Snek")
            .exits_with(2)
            .stderr
            .contains("did you mean \"Snake\"?")
    );
}

#[test]
fn a_download_that_fails_says_which_file_to_put_where() {
    let (folder, server) = (folder(), Server::http("127.0.0.1:0").unwrap());
    let url = format!("http://{}", server.server_addr());
    let fetch =
        |command| common::finish(folder.command(command).env("SWARMBOY_ROMS_URL", &url)).stderr;
    let serving = std::thread::spawn(move || {
        server.recv().unwrap().respond(Response::from_string("Sign in"))
    });
    let wrong = fetch("games fetch Snake");
    serving.join().unwrap().unwrap();
    assert!(wrong.contains("what came is not the ROM"), "{wrong}");
    for message in [wrong, folder.swarmboy("run Snake").stderr] {
        let wanted = folder.path("cache").join("roms").join("Snake-eda9a5a9.gb");
        assert!(
            message.contains("/entries/snake/snake.gb")
                && message.contains(&*wanted.to_string_lossy())
        );
    }
}

#[test]
fn a_linked_run_is_recorded_and_replayed() {
    let folder = Folder::new();
    folder.write("fix.ips", b"PATCH\0\x7F\xF0\0\x01\x07EOF");
    folder.write("second.toml", b"rom = 'duel'\npatches = 'fix.ips'\nscript = '4:start:2'");
    let run =
        "run duel --link second.toml --steps 1 --policy none --read C001 --record a.rec --json";
    let report = folder.swarmboy(run).json();
    assert_eq!((&report["envs"], &report["env0"]["memory"]["C001"]), (&json!(2), &json!("05")));
    folder.write("first.toml", b"rom = 'duel'\nidle_frames = 0");
    let run =
        "run first.toml --link duel --script 4:start:2 --steps 1 --policy none --read C001 --json";
    assert_eq!(folder.swarmboy(run).json()["env0"]["memory"]["C001"], "05");
    folder.swarmboy("replay a.rec --rom duel --link second.toml").succeeds();
    assert!(folder.swarmboy("replay a.rec").exits_with(2).stderr.contains("another ROM"));
    let game =
        &folder.swarmboy("run swarmboy/Duel-v0 --link duel --steps 50 --json").json()["game"];
    assert_eq!(
        (&game["returns"]["mean"].as_f64().unwrap().round(), &game["returns"]["max"]),
        (&0.0, &json!(1.0))
    );
    assert!(
        folder.swarmboy("scan swarmboy/Duel-v0").exits_with(2).stderr.contains("a game for two")
    );
}

#[test]
fn a_state_is_exported_with_a_cheat_in_force() {
    let folder = Folder::new();
    for format in ["bess", "pyboy"] {
        folder
            .swarmboy(&format!(
                "run demo --steps 2 --cheat 016302C0 --save-state {format} --state-format {format}"
            ))
            .succeeds();
        let report = folder
            .swarmboy(&format!("run demo --state {format} --steps 0 --read C002 --json"))
            .json();
        assert_eq!(report["env0"]["memory"]["C002"], "63");
    }
}

#[test]
fn an_import_names_what_it_lacks_and_replaces_nothing() {
    let folder = Folder::new();
    std::fs::create_dir(folder.path("Bee.v0")).unwrap();
    folder.write("Bee.v0/rom.gb", swarmboy::Cartridge::find("demo").unwrap().rom());
    folder.write("Bee.v0/data.json", br#"{"info": {"lives": {"address": 49154, "type": "|u1"}}}"#);
    assert!(folder.swarmboy("games import Bee.v0").succeeds().stderr.contains("no scenario.json"));
    assert_eq!(
        folder.swarmboy("run Bee.v0.toml --steps 30 --json").json()["game"]["variables"]["lives"],
        5
    );
    assert!(folder.swarmboy("games import Bee.v0").exits_with(2).stderr.contains("exists already"));
}
