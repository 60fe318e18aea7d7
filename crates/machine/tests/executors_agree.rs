//! The fast executor gives the precise one's state and picture, whatever the program.
//!
//! The seeds are fixed. `PROPTEST_CASES` and `PROPTEST_RNG_SEED` widen the search.

mod harness;
mod programs;

use harness::{EXECUTORS, Executor, GameBoy, assert_same};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use swarmboy_machine::{HEIGHT, Mode, Place, Plan};

fn config() -> ProptestConfig {
    let mut config =
        ProptestConfig { failure_persistence: None, max_shrink_iters: 0, ..Default::default() };
    if config.rng_seed == RngSeed::Random {
        config.rng_seed = RngSeed::Fixed(1);
    }
    config
}

/// Buttons and plans for a dozen short steps.
fn steps(seed: u64) -> impl Iterator<Item = (u8, Plan)> {
    let mut rng = fastrand::Rng::with_seed(seed);
    (0..12).map(move |_| (rng.u8(..), Plan::new(rng.u32(1..4), rng.u32(0..4), rng.u8(..4) != 0)))
}

/// Runs a ROM on every executor from a state, comparing after each step. Returns the precise one.
fn check_agreement(rom: &[u8], start: Option<&[u8]>, seed: u64) -> GameBoy {
    let mut all = EXECUTORS.map(|executor| GameBoy::new(rom, executor));
    start.into_iter().for_each(|state| all.iter_mut().for_each(|each| each.load(state).unwrap()));
    for (step, (buttons, plan)) in steps(seed).enumerate() {
        all.iter_mut().for_each(|each| each.run(buttons, plan));
        all[1..].iter().for_each(|each| assert_same(&all[0], each, format!("step {step}")));
    }
    let [precise, ..] = all;
    precise
}

/// A state of the same machine at another clock count, which is its first field.
fn with_clock(mut state: Vec<u8>, clock: u64) -> Vec<u8> {
    state[..8].copy_from_slice(&clock.to_le_bytes());
    state
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn on_structured_programs(seed: u64) {
        check_agreement(&programs::structured(seed), None, seed);
    }

    #[test]
    fn on_wild_programs(seed: u64) {
        check_agreement(&programs::wild(seed), None, seed);
    }

    #[test]
    fn saving_and_loading_at_every_step_changes_nothing(seed: u64) {
        let rom = programs::structured(seed);
        let mut unbroken = GameBoy::new(&rom, Executor::Specialised);
        let mut state = unbroken.save();
        for (step, (buttons, plan)) in steps(seed).enumerate() {
            let mut restored = GameBoy::new(&rom, Executor::Specialised);
            restored.load(&state).unwrap();
            restored.run(buttons, plan);
            unbroken.run(buttons, plan);
            assert_same(&unbroken, &restored, format!("step {step}"));
            state = restored.save();
        }
    }

    #[test]
    fn reading_memory_changes_nothing(seed: u64) {
        let mut untouched = GameBoy::new(&programs::structured(seed), Executor::Specialised);
        let mut read = untouched.clone();
        for (step, (buttons, plan)) in steps(seed).enumerate() {
            read.peek::<0x200>(0xFE00);
            read.run(buttons, plan);
            untouched.run(buttons, plan);
            assert_same(&untouched, &read, format!("step {step}"));
        }
    }

    #[test]
    fn watchpoints_count_alike_and_change_nothing(seed: u64) {
        let rom = programs::structured(seed);
        let (mut unwatched, mut all) = (GameBoy::new(&rom, Executor::Specialised), EXECUTORS.map(|executor| GameBoy::new(&rom, executor)));
        // Wherever a run is cut short is code that runs, and most likely in a loop.
        let mut rng = fastrand::Rng::with_seed(seed);
        for _ in 0..8 {
            let mut scout = unwatched.clone();
            scout.run(0, Plan::new(3, 0, false).stop_after(rng.u64(..200_000)));
            let code = Place::Bus(scout.machine.status.cpu.regs.pc);
            let captured = [Place::Register(rng.u32(..12)), Place::Bus(rng.u16(0xFF00..0xFF50)), Place::Bus(rng.u16(0xFE00..))];
            all.iter_mut().for_each(|each| each.watch(code, &captured));
        }
        for (step, (buttons, plan)) in steps(seed).enumerate() {
            all.iter_mut().chain([&mut unwatched]).for_each(|each| each.run(buttons, plan));
            all[1..].iter().for_each(|each| assert_same(&all[0], each, format!("step {step}")));
        }
        assert!(all[1].save() == unwatched.save());
    }

    /// An imported state may lie anywhere in its frame, or in the VBlank before it.
    #[test]
    fn from_any_position_of_the_lcd(seed: u64, cycles_left in 1..=18_696_u32) {
        const POSITION: usize = 56;
        let rom = programs::structured(seed);
        let mut game_boy = GameBoy::new(&rom, Executor::Specialised);
        game_boy.run_frames(3);
        let mut state = game_boy.save();
        assert!(u32::from_le_bytes(*state[POSITION..].first_chunk().unwrap()).abs_diff(70_224) < 100);
        state[POSITION..][..4].copy_from_slice(&(4 * cycles_left).to_le_bytes());
        check_agreement(&rom, Some(&state), seed);
    }

    #[test]
    fn a_clock_that_passes_32_bits_changes_nothing(seed: u64, lead in 1..20_000_u64, bits in 31..34) {
        let rom = programs::structured(seed);
        let (mut early, clock) = (GameBoy::new(&rom, Executor::Specialised), (1_u64 << bits) - 4 * lead);
        let late = check_agreement(&rom, Some(&with_clock(early.save(), clock)), seed);
        steps(seed).for_each(|(buttons, plan)| early.run(buttons, plan));
        assert!(late.machine.status.clock > 1_u64 << bits || early.machine.status.clock <= 4 * lead);
        assert!(late.save() == with_clock(early.save(), early.machine.status.clock + clock));
    }

    /// The devices' fields lie at the start of a state.
    #[test]
    fn a_tampered_state_is_refused_or_runs_alike(seed: u64, offset in 0..160_usize, byte: u8) {
        let rom = programs::structured(seed);
        let mut game_boy = GameBoy::new(&rom, Executor::Specialised);
        game_boy.run_frames(3);
        let mut state = game_boy.save();
        state[offset] = byte;
        if game_boy.load(&state).is_ok() {
            check_agreement(&rom, Some(&state), seed);
        }
    }
}

/// A few put themselves to sleep for good, by a handler that clears IE just before a HALT.
#[test]
fn structured_programs_run_thousands_of_instructions() {
    let ran = |seed| check_agreement(&programs::structured(seed), None, seed).instructions;
    let mut counts: Vec<u64> = (0..100).map(ran).collect();
    counts.sort();
    assert!(counts[5] > 2_000 && counts[50] > 50_000, "{counts:?}");
}

#[test]
fn across_a_drawing_log_that_overflows() {
    // 2,926 palette changes a frame, of which each line must see the right one.
    let rom = swarmboy_roms::assemble(
        "org $100
            ld c, low(rBGP)
        again:
            inc a
            ldh [c], a
            jr again",
    );
    let mut precise = check_agreement(rom.unwrap().bytes(), None, 0);
    precise.run_frames(1);
    assert_eq!(precise.machine.status.cpu.mode, Mode::Running);
    // A line is 19 rounds long, so colour 0 steps back by one shade from each line to the next.
    let shades: Vec<u8> = (0..HEIGHT).map(|y| precise.machine.picture().shade(0, y)).collect();
    assert!(shades.windows(2).all(|pair| pair[1] == (pair[0] + 19) % 4), "{shades:?}");
}
