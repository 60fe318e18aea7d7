//! Games for two.

use swarmboy::Backend;
use swarmboy_gym::{Autoreset, Game, Outcome, Setting, VectorEnv};

use super::{explain, open, variable};

fn duel(options: Vec<(String, Setting)>, backend: Backend, envs: usize) -> VectorEnv {
    let game = Game::open_with(Some("Duel".as_ref()), options).unwrap();
    let stored = Game::open_with(None, game.settings().into()).unwrap();
    VectorEnv::builder(stored)
        .autoreset(Autoreset::SameStep)
        .build(|swarm| swarm.backend(backend).envs(envs))
        .unwrap()
}

pub fn the_first_to_crash_loses_the_duel(backend: Backend) {
    let mut env = duel(Vec::new(), backend, 32);
    let [right, up] = [0, 2];
    env.step(&[right; 32]).unwrap();
    let rows = variable(&mut env, "y");
    assert!(
        rows.chunks(2).all(|pair| pair[0] == pair[1]) && rows.iter().any(|&row| row != rows[0]),
        "{rows:?}"
    );
    // In each pair, one player steers into the upper wall a move before the other, and in the last both do at once.
    let is_early = |env: usize| env.is_multiple_of(4) || env % 4 == 3 || env >= 30;
    let mut ends = vec![None; 32];
    for step in 1..14 {
        env.step(&Vec::from_iter(
            (0..32).map(|env| if step > 1 || is_early(env) { up } else { right }),
        ))
        .unwrap();
        let results = env.results().unwrap();
        for env in (0..32).filter(|&env| results.terminated()[env]) {
            ends[env].get_or_insert((step, results.rewards()[env]));
        }
    }
    let reward = |env| {
        if env >= 30 {
            0.0
        } else if is_early(env) {
            -1.0
        } else {
            1.0
        }
    };
    assert_eq!(ends, Vec::from_iter((0..32).map(|env| Some((rows[env], reward(env))))));
}

pub fn a_pair_ends_with_either_player(backend: Backend) {
    let second = Setting::Table(vec![("max_episode_steps".into(), Setting::Whole(2))]);
    let mut env = duel(vec![("link".into(), second)], backend, 4);
    env.begin_step(&[0; 4]).unwrap();
    env.finish_step(Outcome::default().terminated(&[false, false, true, false])).unwrap();
    assert_eq!(env.results().unwrap().terminated(), [false, false, true, true]);
    env.step(&[0; 4]).unwrap();
    let results = env.results().unwrap();
    assert_eq!(
        (results.truncated(), results.lengths()),
        (&[true, true, false, false][..], &[2, 2, 1, 1][..])
    );
}

pub fn players_who_would_drift_apart_are_refused(backend: Backend) {
    for (keys, expected) in [
        ("link = 2", "line 2: link must be true, or a table"),
        ("link.link = true", "two players, and no more"),
        ("link.frames_per_step = 3", "the same frames_per_step"),
        ("link = true\nwait_while = 1", "neither player can have wait_while"),
        ("link = true\nactions = ['a', 'a b']", "the same number of presses"),
        ("\n[link]\nscirpt = ''", "line 4: there is no key called \"scirpt\""),
    ] {
        let error = explain(open(format!("rom = 'toy.gb'\n{keys}")));
        assert!(error.contains(expected), "{error}");
    }
    let builder =
        VectorEnv::builder(Game::open("Demo").unwrap()).add_game(Game::open("Duel").unwrap());
    assert!(
        explain(builder.build(|swarm| swarm.backend(backend).envs(4)))
            .contains("Duel is a game for two")
    );
}
