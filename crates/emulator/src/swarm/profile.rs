//! Counts of the work that a step would give a GPU.

use std::collections::BTreeMap;

use rayon::prelude::*;
use swarmboy_machine::fast::{Exit, Host, Lane, Word, Words, Work};
use swarmboy_machine::{Console, Either, Limit, Mode, Model, Screen, Watchpoints, precise};

use crate::engine::{Env, Game};
use crate::{Buttons, Result, Swarm};

/// The work of one env's step, from [`Swarm::profile`].
#[derive(Clone, Debug, Default)]
pub struct Profile {
    /// The instructions and interrupts that a real Game Boy would run.
    pub instructions: u64,
    /// The instructions that a GPU runs in sprints. It skips most of the others.
    pub sprinted: u64,
    /// The passes of a sprint that those take.
    pub passes: u64,
    /// How often the env leaves a sprint, for each reason.
    pub exits: BTreeMap<Exit, u64>,
    /// The effort by which a GPU would group the env.
    pub effort: u64,
}

impl Swarm {
    /// Returns the work that the swarm's usual step would be on a GPU, without watchpoints, for as
    /// many of the first envs as there are `buttons`. It is counted on the CPU, on copies of the envs.
    #[doc(hidden)]
    pub fn profile(&mut self, buttons: &[Buttons]) -> Result<Vec<Profile>> {
        self.check_unlinked("be profiled")?;
        let mut envs = (0..buttons.len()).map(|env| self.env(env)).collect::<Result<Vec<_>>>()?;
        for (env, buttons) in envs.iter_mut().zip(buttons) {
            env.machine.begin(self.step.plan().for_env(buttons.bits(), self.step.frames));
        }
        let games = &self.engine.batch().games;
        let tables = Vec::from_iter(games.iter().map(|game| game.predecode(&[])));
        let profile = |env: Env| {
            let game = env.machine.game as usize;
            Profile::of(&games[game], &tables[game], env)
        };
        Ok(envs.into_par_iter().map(profile).collect())
    }
}

impl Profile {
    /// Runs the plan that an env has, once with the precise executor and once as a lane.
    fn of(game: &Game, table: &[Word], env: Env) -> Self {
        let mut profile = Self::default();
        for (mut env, words) in [(env.clone(), None), (env, Some(Words::new(table)))] {
            while env.machine.frames_left() > 0 {
                game.with_console(&mut env, true, |console| match console {
                    Either::Dmg(console, screen) => profile.count(console, screen, words),
                    Either::Cgb(console, screen) => profile.count(console, screen, words),
                });
            }
        }
        profile
    }

    /// Goes on with a machine's plan, as a lane if there are `words`.
    fn count<'a, M: Model>(
        &mut self,
        console: Console<'a, M>,
        screen: Option<Screen<'a, M>>,
        words: Option<Words>,
    ) {
        let (limit, watchpoints) = (Limit::frames(Limit::MAX_FRAMES), &Watchpoints::default());
        match words {
            Some(words) => {
                Lane { words, max_wait: 0, near_event: 0, note: |work: Work| self.note(work) }
                    .run::<Host, M>(console, screen, limit, watchpoints, None)
            }
            None => precise::trace(console, screen, limit, watchpoints, None, |console, _| {
                self.instructions +=
                    u64::from(console.machine.core.status.cpu.mode == Mode::Running)
            }),
        }
    }

    fn note(&mut self, work: Work) {
        self.effort += u64::from(work.effort());
        match work {
            Work::Pass(ran) => {
                self.passes += 1;
                self.sprinted += ran.instructions() as u64;
            }
            Work::Exit(exit) => *self.exits.entry(exit).or_default() += 1,
        }
    }
}
