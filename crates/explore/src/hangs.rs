//! Noticing that a game has hung, on an illegal opcode or in an endless loop.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use swarmboy::{Addresses, Backend, Buttons, Register, State, Step, Swarm};

use crate::batch::Batch;
use crate::features::Features;
use crate::setup::Setup;
use crate::{Result, Site};

/// How many envs are probed after each cycle.
const PROBES: usize = 2;
/// One such step for each set of buttons makes a minute.
const PROBE_STEP: Step = Step::frames(14).hold(9);
/// A step that shows an effect which lasts only while its button is down.
const HELD_STEP: Step = Step::frames(14).hold(14);

/// Where an env has hung, and whether that is in an endless loop.
pub type Hang = (Site, bool);

/// The endless loops that a search has found.
#[derive(Default)]
pub struct Hangs {
    /// The site that stands for a loop, by the hash of its features and by each instruction that it
    /// has been seen at.
    loops: BTreeMap<(u64, Site), Site>,
}

impl Hangs {
    /// Returns where each env has hung, if it is known to have.
    ///
    /// Only the envs that have shown no change for longest are probed. Any other that looks the same
    /// and stands at an instruction of a known loop is taken to be in that loop. Features other
    /// than the screen say too little for that, and then only a probed env is known to have hung.
    pub fn find(&mut self, batch: &mut Batch, setup: &Setup) -> Result<Vec<Option<Hang>>> {
        let (places, mut probed) = (places(&mut batch.swarm)?, BTreeMap::new());
        let hang = |hangs: &Self, batch: &Batch, env: usize| {
            let ((site, is_locked_up), rollout) = (places[env], &batch.rollouts[env]);
            let known = hangs.loops.get(&(rollout.features_hash, site));
            let in_loop = known.filter(|_| rollout.still_cycles > 0).map(|&site| (site, true));
            is_locked_up.then_some((site, false)).or(in_loop)
        };
        let envs = 0..places.len();
        for _ in 0..PROBES {
            let still = |&env: &usize| batch.rollouts[env].still_cycles;
            let suspects =
                envs.clone().filter(|env| still(env) > 0 && hang(self, batch, *env).is_none());
            let Some(env) = suspects.min_by_key(|env| Reverse(still(env))) else { break };
            let (hash, state) = (batch.rollouts[env].features_hash, batch.swarm.save_state(env)?);
            match probe(&state, setup)? {
                Some(sites) => {
                    let first = *sites.first().expect("a probe takes steps");
                    probed.insert(env, (first, true));
                    batch.rollouts[env].still_cycles = 0;
                    if matches!(setup.features, Features::Screen) {
                        let all = sites.into_iter().chain([places[env].0]);
                        self.loops.extend(all.map(|site| ((hash, site), first)));
                    }
                }
                // Those that look the same go to the back of the queue too.
                None => {
                    let alike =
                        batch.rollouts.iter_mut().filter(|other| other.features_hash == hash);
                    alike.for_each(|other| other.still_cycles = 0);
                }
            }
        }
        Ok(envs.map(|env| probed.remove(&env).or_else(|| hang(self, batch, env))).collect())
    }
}

/// Tries each button alone, and then presses every set of buttons in turn. If neither the picture nor
/// the features ever change, returns the instructions that the game was seen at.
fn probe(state: &State, setup: &Setup) -> Result<Option<BTreeSet<Site>>> {
    let mut swarm = setup.single(Backend::Cpu, state)?;
    let look =
        |swarm: &mut Swarm| Ok::<_, crate::Error>((swarm.screen(0)?, setup.features.read(swarm)?));
    let (before, mut sites) = (look(&mut swarm)?, BTreeSet::new());
    let answers = |swarm: &mut Swarm, bits: u8, step: Step| {
        swarm.step_with(&[Buttons::from_bits(bits)], step)?;
        let (site, is_locked_up) = places(swarm)?[0];
        Ok::<_, crate::Error>((is_locked_up || look(swarm)? != before, site))
    };
    // Each of these begins from the state itself, since another button may be what hangs the game.
    let singles = (0..8).map(|bit| 1 << bit);
    for bits in singles.clone() {
        if answers(&mut swarm, bits, HELD_STEP)?.0 {
            return Ok(None);
        }
        swarm.load_state(0, state)?;
    }
    // The single buttons come again at the end, for a game that takes none until a wait is over.
    for bits in (0..=u8::MAX).chain(singles) {
        match answers(&mut swarm, bits, PROBE_STEP)? {
            (true, _) => return Ok(None),
            (false, site) => sites.insert(site),
        };
    }
    Ok(Some(sites))
}

/// Returns the instruction that each env stands at, and whether that is an illegal opcode.
fn places(swarm: &mut Swarm) -> Result<Vec<(Site, bool)>> {
    let registers = [Register::LockedUp, Register::PcBank, Register::Pc];
    let rows = swarm.gather(&registers.into_iter().fold(Addresses::new(), Addresses::register))?;
    let place = |row: &[u8]| {
        let word = |at: usize| u16::from_le_bytes([row[at], row[at + 1]]);
        (Site { bank: word(1), pc: word(3) }, row[0] != 0)
    };
    Ok(rows.chunks(5).map(place).collect())
}
