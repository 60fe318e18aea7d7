//! Right backends pass, and wrong ones are caught at the right step and replayed from the bundle.

mod common;

use std::path::{Path, PathBuf};

use common::{FAULTY_ENV, FAULTY_STEP, Fault, OtherBank, cartridge, thorough};
use swarmboy::Backend::{Cpu, Precise};
use swarmboy::{Buttons, Cartridge, State, Step, Swarm};
use swarmboy_artifacts::{Store, StoredRun};
use swarmboy_roms::Builtin;
use swarmboy_verify::{
    Aspect, Backend, Bundle, Emulator, Environment, Lockstep, Result, Setup, Verdict,
};

fn publish(verdict: &Verdict, root: &Path, include_rom: bool) -> PathBuf {
    Store::new(root)
        .publish(&verdict.to_run(Environment::default(), include_rom).unwrap())
        .unwrap()
        .path
}

fn fields(verdict: &Verdict) -> Vec<&str> {
    verdict.mismatch().unwrap().differences.iter().map(|difference| &*difference.field).collect()
}

#[test]
fn the_fast_executor_equals_the_precise_one_on_every_built_in_rom() {
    for &builtin in Builtin::ALL {
        let everything =
            thorough(cartridge(builtin)).region("FE00:10000".parse().unwrap()).frames_per_step(2);
        let verdict = everything.run(&Precise, &Cpu).unwrap();
        assert!(verdict.passed(), "{}: {verdict}", builtin.name());
    }
}

#[test]
fn each_fault_is_caught_at_its_step_and_replayed() {
    for (fault, expected, text) in [
        (Fault::Flag, &["f", "flag h"][..], "flag h: "),
        (Fault::Byte, &["memory C000:E000"], "1 of its bytes, first at D123"),
        (Fault::Cycle, &["cycles"], "cycles: "),
        (Fault::Pixel, &["screen"], "1 of its pixels, first at x 30, y 100"),
    ] {
        let verdict = thorough(cartridge(Builtin::Demo)).run(&Precise, &fault).unwrap();
        let mismatch = verdict.mismatch().unwrap();
        assert_eq!((mismatch.step, mismatch.last_equal_step), (FAULTY_STEP, Some(FAULTY_STEP - 1)));
        assert_eq!((mismatch.env, &fields(&verdict)[..]), (FAULTY_ENV, expected));
        assert!(!verdict.passed() && verdict.to_string().contains(text), "{verdict}");

        let folder = tempfile::tempdir().unwrap();
        let bundle = Bundle::open(publish(&verdict, folder.path(), false)).unwrap();
        let replay =
            |dut: &dyn Backend| bundle.replay(bundle.cartridge().unwrap(), &Precise, dut).unwrap();
        assert!(replay(&fault).reproduced && replay(&fault).verdict.mismatch() == Some(mismatch));
        assert!(!replay(&Cpu).reproduced && replay(&Cpu).verdict.passed());
    }
}

#[test]
fn only_what_is_chosen_is_compared_and_the_verdict_says_so() {
    let plain = || Lockstep::new(cartridge(Builtin::Demo)).steps(20).envs(3);
    let verdict = plain().run(&Cpu, &Fault::Pixel).unwrap();
    let expected = "PASS: Pixel equals cpu for 20 steps\ncompared registers and flags, cycles: 21 times, in env 0, 1, 2 of 3\n";
    assert_eq!(verdict.to_string(), expected);
    assert!(plain().sample([0, 1]).run(&Cpu, &Fault::Flag).unwrap().passed());
    assert!(plain().compare([Aspect::Cycles]).run(&Cpu, &Fault::Flag).unwrap().passed());

    let caught = |every| {
        plain()
            .compare_every(every)
            .run(&Cpu, &Fault::Flag)
            .unwrap()
            .mismatch()
            .map(|found| found.step)
    };
    assert_eq!([5, 7, 1000].map(caught), [Some(10), Some(7), Some(20)]);
}

#[test]
fn settings_that_would_prove_nothing_are_refused() {
    let plain = || Lockstep::new(cartridge(Builtin::AluLoop));
    for (lockstep, expected) in [
        (plain().steps(0), "steps must be at least 1"),
        (plain().compare_every(0), "between comparisons must be at least 1"),
        (plain().envs(2).sample([2]), "the sample has env 2"),
        (plain().compare([Aspect::Memory]), "no region is given"),
        (
            plain().compare([Aspect::Screen]).region("C000:C001".parse().unwrap()),
            "memory is not compared",
        ),
    ] {
        let error = lockstep.run(&Cpu, &Cpu).unwrap_err();
        assert!(error.is_bad_input() && error.to_string().contains(expected), "{error}");
    }
}

#[test]
fn a_bundle_holds_the_evidence_and_the_rom_only_when_it_may() {
    let mut rom = Builtin::Joypad.rom().into_bytes();
    rom[0x7FFF] = 1;
    let outside = Cartridge::from_bytes(rom).unwrap();
    let verdict = thorough(outside.clone()).run(&Precise, &Fault::Byte).unwrap();
    let folder = tempfile::tempdir().unwrap();
    let run = StoredRun::open(publish(&verdict, folder.path(), false)).unwrap();
    let expected = "buttons.json difference.png dut-CF23-D323.bin dut.json dut.png dut.state entity.json environment.json \
        reference-CF23-D323.bin reference.json reference.png reference.state validation.json";
    assert_eq!(run.files().collect::<Vec<_>>().join(" "), expected);
    let [reference, dut] =
        ["reference", "dut"].map(|side| run.read(&format!("{side}-CF23-D323.bin")).unwrap());
    assert_eq!((reference.len(), reference[512] ^ dut[512]), (1024, 1));
    assert_eq!(
        State::from_bytes(run.read("dut.state").unwrap()).unwrap().rom_sha256().unwrap(),
        outside.sha256()
    );
    let pressed: Vec<_> =
        (0..FAULTY_STEP).map(|step| Buttons::random(0, FAULTY_ENV, step).to_string()).collect();
    assert_eq!(
        run.json::<serde_json::Value>("buttons.json").unwrap()["steps"],
        serde_json::json!(pressed)
    );

    let bundle = Bundle::open(run.path()).unwrap();
    assert!(bundle.cartridge().unwrap_err().to_string().contains("does not hold its ROM"));
    assert!(
        bundle
            .replay(cartridge(Builtin::Demo), &Cpu, &Cpu)
            .unwrap_err()
            .to_string()
            .contains("is of the ROM with")
    );
    assert!(bundle.replay(outside.clone(), &Cpu, &Fault::Byte).unwrap().reproduced);
    let with_rom = Bundle::open(publish(&verdict, folder.path(), true)).unwrap();
    assert_eq!(with_rom.cartridge().unwrap().sha256(), outside.sha256());
}

#[test]
fn between_swarms_a_mismatch_is_narrowed_to_its_instruction() {
    let source = "
        cartridge 1
        org $100
            jp Start
        org $150
        Start:
            ld bc, 9000
        .wait:
            dec bc
            ld a, b
            or c
            jr nz, .wait
            ld a, 2
        Switch:
            ld [$2000], a
            ld bc, 9000
        .wait:
            dec bc
            ld a, b
            or c
            jr nz, .wait
            ld a, [$4000]
            halt
        bank 2
            db 6";
    let rom = swarmboy_roms::assemble(source).unwrap();
    let lockstep = Lockstep::new(Cartridge::from_bytes(rom.bytes()).unwrap())
        .steps(20)
        .envs(2)
        .compare_every(3);
    let verdict = lockstep.run(&Precise, &OtherBank).unwrap();
    assert_eq!((verdict.mismatch().unwrap().step, fields(&verdict)), (9, vec!["a"]));
    // The registers part at the last load, but the machines do when the bank comes into view.
    let instruction = verdict.mismatch().unwrap().instruction.as_ref().unwrap();
    assert_eq!(
        (instruction.step, Some(instruction.pc), &*instruction.text),
        (4, rom.symbol("Switch"), "ld [$2000], a")
    );
    assert!(
        instruction.differences[0]
            .to_string()
            .contains("first at 4000: 06 in the reference, 07 under test")
    );
}

#[test]
fn the_boot_rom_hands_over_as_the_post_boot_state_does() {
    struct Spy(std::sync::Mutex<Option<Vec<u8>>>);
    impl Backend for Spy {
        fn name(&self) -> String {
            "spy".into()
        }

        fn start(&self, setup: &Setup) -> Result<Box<dyn Emulator>> {
            self.0.lock().unwrap().clone_from(&setup.boot_rom);
            Cpu.start(setup)
        }
    }
    let spy = Spy(None.into());
    let _ = Lockstep::new(cartridge(Builtin::AluLoop)).steps(1).run(&spy, &Cpu).unwrap();
    let builder = Swarm::builder(cartridge(Builtin::AluLoop));
    let booted = builder.clone().boot_rom(spy.0.into_inner().unwrap().unwrap());
    let [direct, booted] = [(builder, 2), (booted, 5)].map(|(builder, frames)| {
        let mut swarm = builder.build().unwrap();
        swarm.step_with(&[Buttons::NONE], Step::frames(frames)).unwrap();
        (
            swarm.registers(0).unwrap(),
            swarm.read_memory(0, 0xFF00..0xFF10).unwrap(),
            swarm.read_memory(0, 0xFF40..0xFF50).unwrap(),
        )
    });
    assert_eq!(direct, booted);
}

/// The sample bundles carry this ROM's hash.
fn sample_rom() -> Cartridge {
    Cartridge::from_bytes(
        swarmboy_roms::assemble("org $100\ninc a\njr @ - 1").unwrap().into_bytes(),
    )
    .unwrap()
}

#[test]
fn a_bundle_of_format_1_replays() {
    let samples = Store::new(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/samples/format-1"));
    let bundle = Bundle::open(samples.runs().unwrap()[0].path()).unwrap();
    assert_eq!((bundle.ref_backend(), bundle.dut_backend()), ("precise", "Flag"));
    assert!(bundle.replay(sample_rom(), &Precise, &Fault::Flag).unwrap().reproduced);
}

/// The cpu backend, but with another byte in the wave RAM, which the other aspects do not show here.
struct OtherWave;

impl swarmboy_verify::Backend for OtherWave {
    fn name(&self) -> String {
        "other wave".into()
    }

    fn start(
        &self,
        setup: &swarmboy_verify::Setup,
    ) -> swarmboy_verify::Result<Box<dyn swarmboy_verify::Emulator>> {
        let mut emulator = Cpu.start(setup)?;
        emulator.as_swarm().unwrap().write_memory(0, 0xFF30, &[1])?;
        Ok(emulator)
    }
}

#[test]
fn whole_states_are_compared_between_swarms_only() {
    let lockstep = Lockstep::new(sample_rom()).steps(2);
    assert!(lockstep.run(&Precise, &OtherWave).unwrap().passed());
    let lockstep = lockstep.compare([Aspect::State]);
    assert!(lockstep.run(&Precise, &Cpu).unwrap().passed());
    let verdict = lockstep.run(&Precise, &OtherWave).unwrap();
    assert_eq!(verdict.mismatch().unwrap().differences[0].field, "state section SND");
    assert!(lockstep.run(&Precise, &Fault::Flag).unwrap_err().is_bad_input());
}
