//! The settings of an env.

use swarmboy::{SwarmBuilder, Variation};
use swarmboy_gym_core::Layout;

use super::rules::Tables;
use super::{Autoreset, VectorEnv};
use crate::{Error, Game, Result};

/// The settings of a [`VectorEnv`]. Get one from [`VectorEnv::builder`], and finish with
/// [`Self::build`].
#[derive(Clone, Debug)]
#[must_use]
pub struct EnvBuilder {
    pub(super) games: Vec<Game>,
    pub(super) autoreset: Autoreset,
    pub(super) counts_stay: bool,
    pub(super) drawn_envs: u32,
}

impl EnvBuilder {
    pub(super) fn new(game: Game) -> Self {
        Self {
            games: game.players().cloned().collect(),
            autoreset: Autoreset::default(),
            counts_stay: false,
            drawn_envs: 0,
        }
    }

    /// Adds another game, which gets an equal run of the envs.
    ///
    /// The games must have the same number of actions, and show the same. They share the least of
    /// their `idle_frames`, and DIV varies only if it does in all. A game with a [link](Game::link) shares with none.
    pub fn add_game(mut self, game: Game) -> Self {
        self.games.push(game);
        self
    }

    /// Sets when an env whose episode has ended is reset. The default is [`Autoreset::NextStep`].
    pub fn autoreset(self, autoreset: Autoreset) -> Self {
        Self { autoreset, ..self }
    }

    /// Makes the first `envs` envs draw their steps even if the game shows no picture, so that
    /// [`Swarm::screen`](swarmboy::Swarm::screen) follows them. Every env then takes about 10 KB more.
    pub fn draw_first(self, envs: u32) -> Self {
        Self { drawn_envs: envs, ..self }
    }

    /// Makes an env that is given another state go on counting its own episode's length and return.
    /// Without an automatic reset, one that has ended then stays ended.
    #[doc(hidden)]
    pub fn counts_stay(self, counts_stay: bool) -> Self {
        Self { counts_stay, ..self }
    }

    /// Plays each game's script, builds the swarm and begins the first episodes. `swarm` is given the
    /// swarm's builder to set the number of envs, the backend, the seed, the slots and the like.
    pub fn build(self, swarm: impl Fn(SwarmBuilder) -> SwarmBuilder) -> Result<VectorEnv> {
        let own_games = self.games.len() - usize::from(self.games[0].link.is_some());
        if own_games > 1 {
            self.games
                .iter()
                .try_for_each(|game| game.check_unlinked("share an env with other games"))?;
        }
        self.games[0].check_link()?;
        let tables = Tables::new(&self.games, self.drawn_envs)?;
        let mut settings = None::<SwarmBuilder>;
        for game in &self.games[..own_games] {
            let mut own = swarm(game.swarm_before_script());
            if game.opening_frames() > 0 {
                own = game.play_scripts(own, |_, _| Ok(()))?;
            }
            settings = Some(match settings {
                Some(earlier) => earlier.add_game(own),
                None => own,
            });
        }
        let observation = self.games[0].swarm_observation();
        let stack_bytes = if tables.shape.frame_stack > 1 {
            observation.bytes() * tables.shape.frame_stack as usize
        } else {
            0
        };
        // Besides its results and its stack, an env has room for what the caller gives it in a step.
        let bytes = Layout::bytes_per_env(&tables.shape) + stack_bytes + 10;
        let swarm = settings
            .expect("there is a first game")
            .observation(observation)
            .variation(self.variation())
            .watchpoints(tables.watchpoints.clone())
            .reserve(tables.annex_words, bytes)
            .build()?;
        if swarm.envs() < self.games.len() {
            let problem = format!("{} games cannot share {} envs", self.games.len(), swarm.envs());
            return Err(Error::invalid(problem, "give each game at least one env"));
        }
        VectorEnv::new(self, tables, swarm, stack_bytes)
    }

    pub(super) fn variation(&self) -> Variation {
        let idle_frames = self.games.iter().map(|game| game.idle_frames).min().unwrap_or(0);
        Variation::default()
            .idle_frames(idle_frames)
            .div(self.games.iter().all(|game| game.vary_div))
    }
}
