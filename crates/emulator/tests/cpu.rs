//! The cpu backend, and the built-in game on it.

mod common;

use swarmboy::{Backend, Buttons, Cartridge, Swarm};
use swarmboy_roms::demo;

contract_tests!(Backend::Cpu);

#[test]
fn nothing_is_on_a_device() {
    let mut swarm = common::builder(common::demo(), Backend::Cpu, 1).build().unwrap();
    assert!(common::explain(swarm.device_io()).contains("build the swarm with the cuda backend"));
}

#[test]
fn an_env_with_8_kib_of_cartridge_ram_takes_under_48_kib() {
    let cartridge = Cartridge::from_bytes(common::rom("cartridge 3\nramsize 2", "halt")).unwrap();
    let bytes = common::builder(cartridge, Backend::Cpu, 1).build().unwrap().bytes_per_env();
    assert!((3 * 8192 + 72 * 80..=48 * 1024).contains(&bytes), "{bytes}");
}

/// The mean score at the end of a game.
fn mean_score(policy: impl Fn(&mut Swarm, usize, u64) -> Buttons) -> f64 {
    let mut swarm = common::builder(common::demo(), Backend::Cpu, 6).build().unwrap();
    for step in 0..800 {
        // The first steps are random under any policy, so that the games differ.
        let choose = |env| {
            if step < 4 { Buttons::random(1, env, step) } else { policy(&mut swarm, env, step) }
        };
        let buttons: Vec<_> = (0..6).map(choose).collect();
        swarm.step(&buttons).unwrap();
    }
    assert!((0..6).all(|env| byte(&mut swarm, env, demo::GAME_OVER) == 1));
    (0..6).map(|env| f64::from(byte(&mut swarm, env, demo::SCORE))).sum::<f64>() / 6.0
}

fn byte(swarm: &mut Swarm, env: usize, address: u16) -> u8 {
    swarm.read_memory(env, address..=address).unwrap()[0]
}

#[test]
fn in_the_demo_good_play_scores_far_more_than_random_play() {
    let random = mean_score(|_, env, step| Buttons::random(1, env, step));
    let good = mean_score(|swarm, env, _| {
        let [bee, flower, wasps] = [demo::BEE_LANE, demo::FLOWER_LANE, demo::WASP_LANES]
            .map(|address| byte(swarm, env, address));
        let reachable = bee.saturating_sub(1)..=(bee + 1).min(demo::LANES - 1);
        let lane = reachable.min_by_key(|lane| (wasps >> lane & 1, lane.abs_diff(flower))).unwrap();
        [Buttons::UP, Buttons::LEFT, Buttons::DOWN][usize::from(1 + lane - bee)]
    });
    assert!(random > 5.0 && good > 5.0 * random, "random {random}, good {good}");
}

/// A generator with short cycles would keep some games drawing lots for ever.
#[test]
fn the_demos_random_numbers_have_one_long_cycle() {
    let symbol = |name| swarmboy_roms::Builtin::Demo.rom().symbol(name).unwrap();
    let (random, seed) = (symbol("Random"), symbol("Seed"));
    // It counts the draws from zero until the seed is that of the first draw again.
    let count = format!(
        "org $100\njp $7F00\norg $7F00\nld sp, $E000\ncall {random}\nld bc, 0\nld a, [{seed}]\nld e, a\nld a, [{seed} + 1]\nld d, a
        Again: call {random}\ninc bc\nld hl, {seed}\nld a, [hl+]\ncp e\njr nz, Again\nld a, [hl]\ncp d\njr nz, Again\nhalt"
    );
    let (mut rom, count) =
        (common::demo().rom().to_vec(), swarmboy_roms::assemble(&count).unwrap());
    for part in [0x100..0x104, 0x7F00..0x8000] {
        rom[part.clone()].copy_from_slice(&count.bytes()[part]);
    }
    let mut swarm = common::builder(Cartridge::from_bytes(rom).unwrap(), Backend::Cpu, 1)
        .frames_per_step(400)
        .build()
        .unwrap();
    swarm.step(&[Buttons::NONE]).unwrap();
    assert_eq!(
        swarm.registers(0).map(|registers| [registers.b, registers.c]).unwrap(),
        [0xFF, 0xFF]
    );
}
