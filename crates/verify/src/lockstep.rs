//! Stepping two emulators together.

use std::collections::BTreeMap;

use swarmboy::{Buttons, Cartridge, Region, Script};

use crate::compare::{self, Look};
use crate::settings::{Run, Settings};
use crate::text::Text;
use crate::verdict::{Evidence, Side};
use crate::{Aspect, Backend, Emulator, Mismatch, Result, Setup, Verdict, narrow};

/// A comparison of two emulators on one ROM.
///
/// Both start at power-on with the same small boot ROM and get the same buttons. Neither is ever
/// patched or brought back in line: the run ends at the first difference.
///
/// By default it takes 1,024 steps of one frame with random buttons on one env, and after each
/// compares the registers, the flags, the cycle count and any regions.
#[derive(Clone, Debug)]
#[must_use]
pub struct Lockstep {
    pub(crate) cartridge: Cartridge,
    pub(crate) settings: Settings,
    pub(crate) boot_rom: Vec<u8>,
    /// In a replay, an env and its buttons as they were recorded, from step 1.
    pub(crate) recorded: Option<(usize, Vec<Buttons>)>,
}

impl Lockstep {
    /// Begins a comparison on `cartridge`.
    pub fn new(cartridge: Cartridge) -> Self {
        Self { cartridge, settings: Settings::default(), boot_rom: boot_rom(), recorded: None }
    }

    /// The steps to take.
    pub fn steps(self, steps: u64) -> Self {
        self.with(|settings| settings.steps = steps)
    }

    /// The frames in a step.
    pub fn frames_per_step(self, frames: u32) -> Self {
        self.with(|settings| settings.frames_per_step = frames)
    }

    /// The frames of a step for which its button is down. The default is 8.
    pub fn hold(self, frames: u32) -> Self {
        self.with(|settings| settings.hold = frames)
    }

    /// The seed of the random buttons, or `None` for no buttons.
    pub fn seed(self, seed: Option<u64>) -> Self {
        self.with(|settings| settings.seed = seed)
    }

    /// Plays the first `frames` frames of a script before the steps. Their end counts as step 0.
    pub fn opening(self, script: Script, frames: u32) -> Self {
        self.with(|settings| (settings.script, settings.start_frames) = (Text(script), frames))
    }

    /// The size of the batch under test. Each env has its own buttons.
    pub fn envs(self, envs: usize) -> Self {
        self.with(|settings| settings.envs = envs)
    }

    /// The envs to compare, which are all that the reference runs. By default there are four,
    /// from the first to the last.
    pub fn sample(self, envs: impl IntoIterator<Item = usize>) -> Self {
        self.with(|settings| settings.sample = envs.into_iter().collect())
    }

    /// Compares only after this many steps, and after the last.
    pub fn compare_every(self, steps: u64) -> Self {
        self.with(|settings| settings.compare_every = steps)
    }

    /// What to compare, in place of the default.
    pub fn compare(self, aspects: impl IntoIterator<Item = Aspect>) -> Self {
        self.with(|settings| settings.compare = aspects.into_iter().collect())
    }

    /// Adds a region of memory to compare.
    pub fn region(self, region: Region) -> Self {
        self.with(|settings| settings.regions.push(Text(region)))
    }

    /// Runs it. `dut` is the emulator under test.
    pub fn run(&self, reference: &dyn Backend, dut: &dyn Backend) -> Result<Verdict> {
        self.run_with_progress(reference, dut, |_| {})
    }

    /// Runs it, and calls `progress` with the number of each step that agreed.
    pub fn run_with_progress(
        &self,
        reference: &dyn Backend,
        dut: &dyn Backend,
        mut progress: impl FnMut(u64),
    ) -> Result<Verdict> {
        let lockstep = Self { settings: self.settings.clone().resolved()?, ..self.clone() };
        let mut pair = Pair::start(&lockstep, reference, dut)?;
        let provenance: BTreeMap<_, _> =
            pair.reference.provenance().into_iter().chain(pair.dut.provenance()).collect();
        let (mut agreed, mut mismatch, mut comparisons) = (None, None, 0);
        for step in 0..=lockstep.settings.steps {
            lockstep.settings.runs(step).iter().try_for_each(|run| pair.advance(step, run))?;
            if lockstep.settings.is_compared(step) {
                comparisons += 1;
                mismatch = pair.compare(step, agreed)?;
                if mismatch.is_some() {
                    break;
                }
                agreed = Some(step);
            }
            progress(step);
        }
        let can_narrow = pair.reference.as_swarm().is_some() && pair.dut.as_swarm().is_some();
        drop(pair);
        if let Some((mismatch, _)) = mismatch.as_mut().filter(|_| can_narrow) {
            mismatch.instruction = narrow::find(Pair::start(&lockstep, reference, dut)?, mismatch)?;
        }
        Ok(Verdict::new(
            lockstep,
            [reference.name(), dut.name()],
            comparisons,
            mismatch,
            provenance,
        ))
    }

    pub(crate) fn buttons(&self, env: usize, step: u64, run: &Run) -> Buttons {
        let recorded = || {
            let (_, buttons) = self.recorded.as_ref().filter(|(recorded, _)| *recorded == env)?;
            buttons.get(usize::try_from(step - 1).ok()?).copied()
        };
        run.scripted.or_else(recorded).unwrap_or_else(|| self.settings.buttons(env, step))
    }

    fn with(mut self, change: impl FnOnce(&mut Settings)) -> Self {
        change(&mut self.settings);
        self
    }
}

pub fn boot_rom() -> Vec<u8> {
    swarmboy_roms::assemble(include_str!("../asm/boot.asm"))
        .expect("the boot ROM assembles")
        .bytes()[..256]
        .into()
}

/// The two running emulators. Env `i` of the reference stands for env `sample[i]` under test.
pub struct Pair<'a> {
    pub lockstep: &'a Lockstep,
    pub reference: Box<dyn Emulator>,
    pub dut: Box<dyn Emulator>,
}

impl<'a> Pair<'a> {
    fn start(lockstep: &'a Lockstep, reference: &dyn Backend, dut: &dyn Backend) -> Result<Self> {
        let setup = |envs| Setup {
            boot_rom: Some(lockstep.boot_rom.clone()),
            envs,
            ..Setup::new(lockstep.cartridge.clone())
        };
        let dut = dut.start(&setup(lockstep.settings.envs))?;
        Ok(Self {
            lockstep,
            reference: reference.start(&setup(lockstep.settings.sample.len()))?,
            dut,
        })
    }

    pub fn advance(&mut self, step: u64, run: &Run) -> Result<()> {
        let settings = &self.lockstep.settings;
        let all: Vec<_> =
            (0..settings.envs).map(|env| self.lockstep.buttons(env, step, run)).collect();
        // A GPU goes on by itself while the reference runs.
        self.dut.step(&all, run.shape)?;
        self.reference
            .step(&settings.sample.iter().map(|&env| all[env]).collect::<Vec<_>>(), run.shape)
    }

    fn compare(
        &mut self,
        step: u64,
        last_equal_step: Option<u64>,
    ) -> Result<Option<(Mismatch, Evidence)>> {
        let settings = &self.lockstep.settings;
        for (index, &env) in settings.sample.iter().enumerate() {
            let (reference, dut) = (
                Look::at(&mut *self.reference, index, settings)?,
                Look::at(&mut *self.dut, env, settings)?,
            );
            let differences = reference.differences(&dut);
            if !differences.is_empty() {
                let evidence = [
                    side(&mut *self.reference, index, reference)?,
                    side(&mut *self.dut, env, dut)?,
                ];
                return Ok(Some((
                    Mismatch { step, env, last_equal_step, differences, instruction: None },
                    evidence,
                )));
            }
        }
        Ok(None)
    }
}

fn side(emulator: &mut dyn Emulator, env: usize, look: Look) -> Result<Side> {
    Ok(Side {
        registers: emulator.registers(env)?,
        clocks: emulator.clocks(env)?,
        memory: look.memory,
        screen: compare::screen(emulator, env)?,
        state: emulator.save_state(env)?,
    })
}
