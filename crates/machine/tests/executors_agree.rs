//! The fast executor gives the precise one's state and picture, whatever the program.
//!
//! The seeds are fixed. `PROPTEST_CASES` and `PROPTEST_RNG_SEED` widen the search.

mod harness;
mod programs;

use harness::{EXECUTORS, Executor, GameBoy, assert_same, config, steps};
use proptest::prelude::*;
use swarmboy_machine::{HEIGHT, Limit, Mode, Place, Plan, Trigger};

/// Runs a ROM on every executor from a state, comparing after each step. Returns the precise one.
fn check_agreement(rom: &[u8], is_cgb: bool, start: Option<&[u8]>, seed: u64) -> GameBoy {
    let mut all = EXECUTORS.map(|executor| GameBoy::new(rom, is_cgb, executor));
    if let Some(state) = start {
        all.iter_mut().for_each(|each| each.load(state).unwrap());
    }
    // One of the fast executors has no speaker, since that changes how its sound unit passes time.
    all[..2].iter_mut().for_each(GameBoy::listen);
    for (step, plan) in steps(seed).enumerate() {
        all.iter_mut().for_each(|each| each.run(plan));
        all[1..].iter().for_each(|each| assert_same(&all[0], each, format!("step {step}")));
    }
    let [precise, ..] = all;
    precise
}

/// Returns where the fields of a section start in a state.
fn offset_of(tag: &[u8; 4], state: &[u8]) -> usize {
    let section =
        swarmboy_machine::stored_sections(state).flatten().find(|section| section.tag == *tag);
    section.unwrap().bytes.as_ptr().addr() - state.as_ptr().addr()
}

/// Returns a state of the same machine at another clock count.
fn with_clock(mut state: Vec<u8>, clock: u64) -> Vec<u8> {
    let offset = offset_of(b"TIME", &state);
    state[offset..][..8].copy_from_slice(&clock.to_le_bytes());
    state
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn on_structured_programs(seed: u64, is_cgb: bool) {
        check_agreement(&programs::structured(seed, is_cgb), is_cgb, None, seed);
    }

    #[test]
    fn on_wild_programs(seed: u64, is_cgb: bool) {
        check_agreement(&programs::wild(seed, is_cgb), is_cgb, None, seed);
    }

    #[test]
    fn on_programs_that_write_the_lcds_registers_at_any_dot(seed: u64, is_cgb: bool) {
        check_agreement(&programs::raster(seed, is_cgb), is_cgb, None, seed);
    }

    #[test]
    fn on_programs_that_write_the_sound_registers_at_any_tick(seed: u64, is_cgb: bool) {
        check_agreement(&programs::music(seed, is_cgb), is_cgb, None, seed);
    }

    #[test]
    fn saving_and_loading_at_every_step_changes_nothing(seed: u64, is_cgb: bool) {
        let rom = programs::any(seed, is_cgb);
        let mut unbroken = GameBoy::new(&rom, is_cgb, Executor::Specialised);
        let mut state = unbroken.save();
        for (step, plan) in steps(seed).enumerate() {
            let mut restored = GameBoy::new(&rom, is_cgb, Executor::Specialised);
            restored.load(&state).unwrap();
            restored.run(plan);
            unbroken.run(plan);
            assert_same(&unbroken, &restored, format!("step {step}"));
            state = restored.save();
        }
    }

    #[test]
    fn stopping_anywhere_and_going_on_changes_nothing(seed: u64, is_cgb: bool) {
        let rom = programs::any(seed, is_cgb);
        let (mut unbroken, mut all) = (GameBoy::new(&rom, is_cgb, Executor::Specialised), EXECUTORS.map(|executor| GameBoy::new(&rom, is_cgb, executor)));
        all.iter_mut().chain([&mut unbroken]).for_each(GameBoy::listen);
        let mut rng = fastrand::Rng::with_seed(seed);
        for (step, plan) in steps(seed).enumerate().take(6) {
            unbroken.run(plan);
            for each in &mut all {
                each.machine.begin(plan);
                while each.machine.frames_left() > 0 {
                    let most = 1 << rng.u32(..18);
                    each.resume(Limit::frames(rng.u32(1..3)).or_dots(rng.u64(..most)));
                }
                assert_same(&unbroken, each, format!("step {step}"));
            }
        }
    }

    #[test]
    fn reading_memory_changes_nothing(seed: u64, is_cgb: bool) {
        let mut untouched = GameBoy::new(&programs::structured(seed, is_cgb), is_cgb, Executor::Specialised);
        let mut read = untouched.clone();
        for (step, plan) in steps(seed).enumerate() {
            read.peek::<0x200>(0xFE00);
            read.run(plan);
            untouched.run(plan);
            assert_same(&untouched, &read, format!("step {step}"));
        }
    }

    #[test]
    fn watchpoints_count_alike_and_change_nothing(seed: u64, is_cgb: bool) {
        let rom = programs::structured(seed, is_cgb);
        let (mut unwatched, mut all) = (GameBoy::new(&rom, is_cgb, Executor::Specialised), EXECUTORS.map(|executor| GameBoy::new(&rom, is_cgb, executor)));
        // Wherever a run is cut short is code that runs, and most likely in a loop.
        let mut rng = fastrand::Rng::with_seed(seed);
        for _ in 0..8 {
            let mut scout = unwatched.clone();
            scout.machine.begin(Plan::new(3, false));
            scout.resume(Limit::frames(3).or_dots(rng.u64(..200_000)));
            let code = Place::Bus(scout.machine.core.status.cpu.regs.pc);
            let captured = [Place::Status(rng.u32(16..28)), Place::Bus(rng.u16(0xFF00..0xFF50)), Place::Bus(rng.u16(0xFE00..))];
            all.iter_mut().for_each(|each| each.watch(code, &captured));
            // Whatever a pair of registers points to there is likely to be read or written.
            let regs = scout.machine.core.status.cpu.regs;
            let pointers = [regs.sp, regs.sp.wrapping_sub(1), u16::from_be_bytes([regs.h, regs.l]), rng.u16(0xFF00..)];
            for (address, trigger) in pointers.into_iter().zip([Trigger::Read, Trigger::Write].into_iter().cycle().skip(rng.usize(..2))) {
                all.iter_mut().for_each(|each| each.watch_for(trigger, Place::Bus(address), &captured));
            }
        }
        for (step, plan) in steps(seed).enumerate() {
            all.iter_mut().chain([&mut unwatched]).for_each(|each| each.run(plan));
            all[1..].iter().for_each(|each| assert_same(&all[0], each, format!("step {step}")));
        }
        assert!(all[1].save() == unwatched.save());
    }

    /// An imported state may lie anywhere in its frame, or in the VBlank before it.
    #[test]
    fn from_any_position_of_the_lcd(seed: u64, is_cgb: bool, cycles_left in 1..=18_696_u32) {
        let rom = programs::structured(seed, is_cgb);
        let mut game_boy = GameBoy::new(&rom, is_cgb, Executor::Specialised);
        game_boy.run_frames(3);
        let mut state = game_boy.save();
        let position = offset_of(b"LCD ", &state) + 12;
        assert!(u32::from_le_bytes(*state[position..].first_chunk().unwrap()).abs_diff(70_224) < 100);
        state[position..][..4].copy_from_slice(&(4 * cycles_left).to_le_bytes());
        check_agreement(&rom, is_cgb, Some(&state), seed);
    }

    #[test]
    fn a_clock_that_passes_32_bits_changes_nothing(seed: u64, is_cgb: bool, lead in 1..20_000_u64, bits in 31..34) {
        let rom = programs::structured(seed, is_cgb);
        let (mut early, clock) = (GameBoy::new(&rom, is_cgb, Executor::Specialised), (1_u64 << bits) - 4 * lead);
        let late = check_agreement(&rom, is_cgb, Some(&with_clock(early.save(), clock)), seed);
        steps(seed).for_each(|plan| early.run(plan));
        assert!(late.machine.core.status.clock > 1_u64 << bits || early.machine.core.status.clock <= 4 * lead);
        assert!(late.save() == with_clock(early.save(), early.machine.core.status.clock + clock));
    }

    #[test]
    fn a_tampered_state_is_refused_or_runs_alike(seed: u64, is_cgb: bool, offset: prop::sample::Index, byte: u8) {
        let rom = programs::structured(seed, is_cgb);
        let mut game_boy = GameBoy::new(&rom, is_cgb, Executor::Specialised);
        game_boy.run_frames(3);
        let mut state = game_boy.save();
        let devices = swarmboy_machine::stored_sections(&state).flatten().filter(|section| section.bytes.len() < 100);
        let fields = devices.flat_map(|section| (offset_of(&section.tag, &state)..).take(section.bytes.len()));
        let offset = *offset.get(&Vec::from_iter(fields));
        state[offset] = byte;
        if game_boy.load(&state).is_ok() {
            check_agreement(&rom, is_cgb, Some(&state), seed);
        }
    }
}

/// A few put themselves to sleep for good, by a handler that clears IE just before a HALT.
#[test]
fn structured_programs_run_thousands_of_instructions() {
    for is_cgb in [false, true] {
        let ran = |seed| {
            check_agreement(&programs::structured(seed, is_cgb), is_cgb, None, seed).instructions
        };
        let mut counts: Vec<u64> = (0..100).map(ran).collect();
        counts.sort();
        assert!(counts[5] > 2_000 && counts[50] > 50_000, "{counts:?}");
    }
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
    let mut precise = check_agreement(rom.unwrap().bytes(), false, None, 0);
    precise.run_frames(1);
    assert_eq!(precise.machine.core.status.cpu.mode, Mode::Running);
    // A line is 19 rounds long, so colour 0 steps back by one shade from each line to the next.
    let shades: Vec<u8> = (0..HEIGHT).map(|y| precise.shade(y)).collect();
    assert!(shades.windows(2).all(|pair| pair[1] == (pair[0] + 19) % 4), "{shades:?}");
}
