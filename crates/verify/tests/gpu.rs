//! The listed games on every backend. It takes them from `roms` in the current folder.

use swarmboy::{Backend, Buttons, Sha256, Swarm};
use swarmboy_verify::Game;

const ENVS: usize = 33;
/// The precise backend is so slow that it runs only the first envs.
const PRECISE_ENVS: usize = 2;
const STEPS: u64 = 200;

/// Returns the hashes of each env's final state and of its final observation.
fn play(game: &Game, backend: Backend) -> Vec<[Sha256; 2]> {
    let envs = if backend == Backend::Precise { PRECISE_ENVS } else { ENVS };
    let builder = Swarm::builder(game.cartridge.clone()).model(game.model);
    let opened = builder.play_opening(&game.script, game.start_frames, |_, _| Ok(())).unwrap();
    let mut swarm = opened.backend(backend).envs(envs).build().unwrap();
    for step in 0..STEPS {
        swarm.step(&Vec::from_iter((0..envs).map(|env| Buttons::random(0, env, step)))).unwrap();
    }
    let observations = swarm.observations().unwrap().to_vec();
    let hashes = |(env, observation): (usize, &[u8])| {
        [Sha256::of(swarm.save_state(env).unwrap().as_bytes()), Sha256::of(observation)]
    };
    observations.chunks(observations.len() / envs).enumerate().map(hashes).collect()
}

fn check_list(path: &str) {
    let list = std::fs::read_to_string(path).expect("fetch the games with `cargo xtask roms`");
    std::thread::scope(|scope| {
        for game in Game::from_list(&list, "roms").unwrap() {
            scope.spawn(move || {
                let [cuda, cpu, precise] = [Backend::Cuda, Backend::Cpu, Backend::Precise]
                    .map(|backend| play(&game, backend));
                assert!(cuda == cpu && cpu.starts_with(&precise), "{}", game.name);
                println!("{}: {:.16}", game.name, precise[0][0]);
            });
        }
    });
}

#[test]
#[ignore = "needs an NVIDIA GPU and the games: cargo xtask verify-gpu"]
fn every_backend_plays_the_games_alike() {
    check_list("roms/games.tsv");
}

#[test]
#[ignore = "needs an NVIDIA GPU and the games: cargo xtask verify-gpu"]
fn every_backend_plays_the_colour_games_alike() {
    check_list("roms/colour-games.tsv");
    check_list("roms/hblank-dma-games.tsv");
}
