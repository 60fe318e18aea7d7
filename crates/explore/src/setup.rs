//! A policy and a game, checked and made ready.

use swarmboy::{Activity, Backend, State, Step, Swarm, SwarmBuilder, Variation};

use crate::features::{self, Features};
use crate::{Error, Policy, Result};

/// The setup that all the rounds of a search for new game states share: its policy, the choice of
/// bytes by which it compares states, its swarm settings and its start state.
pub struct Setup {
    pub policy: Policy,
    pub features: Features,
    /// The settings of the search's swarms. Every env of a swarm built from them begins in `start`.
    pub settings: SwarmBuilder,
    pub start: State,
    pub start_row: Vec<u8>,
}

impl Setup {
    pub fn new(settings: SwarmBuilder, policy: Policy) -> Result<Self> {
        policy.check()?;
        let features = Features::new(&policy)?;
        let settings =
            settings.observation(features::OBSERVATION).vram_backoff(policy.vram_backoff_threshold);
        let mut single = settings.clone().backend(Backend::Cpu).envs(1).build()?;
        let status = single.status(0)?;
        if status.activity == Activity::LockedUp {
            return Err(Error::StartLockedUp { pc: status.registers.pc });
        }
        let (start, start_row) = (single.save_state(0)?, features.read(&mut single)?);
        let settings = settings.start_state(start.clone()).variation(Variation::default());
        Ok(Self { policy, features, settings, start, start_row })
    }

    /// Returns the least distance of a new state from every archived one.
    pub fn least_distance(&self) -> f64 {
        match self.features {
            Features::Cells(_) => f64::MIN_POSITIVE,
            _ => self.policy.novelty_min_distance,
        }
    }

    pub fn step(&self) -> Step {
        Step::frames(self.policy.frames_per_step).hold(self.policy.hold)
    }

    /// Returns a swarm of one env in `state`, on `backend`, which is one that runs on the CPU.
    pub fn single(&self, backend: Backend, state: &State) -> Result<Swarm> {
        // What has been found is checked and stored even after an interruption.
        let settings = self.settings.clone().interrupt_when(|| false);
        let mut swarm = settings.backend(backend).envs(1).threads(1).build()?;
        swarm.load_state(0, state)?;
        Ok(swarm)
    }
}
