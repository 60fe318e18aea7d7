//! Finding a game's variables by experiment.

mod counters;
mod ending;
mod opening;
mod position;
mod survey;

use std::fmt;

use swarmboy::{Script, SwarmBuilder, Variable, Variation};
use swarmboy_gym::{Draft, Game, Setting};

use self::survey::Survey;
use crate::features::OBSERVATION;
use crate::rollout::Rng;
use crate::{Error, Result};

/// How many candidates are given for each role.
const CANDIDATES: usize = 5;
/// The weight below which a candidate is not given.
const LEAST_WEIGHT: f64 = 0.005;
/// The weight from which a draft game file takes a candidate.
const DRAFTED_WEIGHT: f64 = 0.15;

/// What a variable means to its game.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Role {
    /// Where the thing that the player steers is, across or down.
    Position,
    /// A count that the game shows, and that play raises.
    Score,
    /// A count that the game shows, and that mistakes lower.
    Lives,
    /// The number of the level or the room.
    Level,
    /// A byte that has a certain value once the game is over.
    GameOver,
}

impl Role {
    /// Returns the role as a word, such as `game_over`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Position => "position",
            Self::Score => "score",
            Self::Lives => "lives",
            Self::Level => "level",
            Self::GameOver => "game_over",
        }
    }
}

/// A variable that may have a role.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Candidate {
    /// What the variable may mean.
    pub role: Role,
    /// A name for the variable: `x` or `y` for a position, and otherwise the role's own.
    pub name: &'static str,
    /// The variable. A number has only as many bytes as play was seen to reach.
    pub variable: Variable,
    /// For [`Role::GameOver`], the value that says so.
    pub ends_at: Option<i64>,
    /// How well the variable fits the role, from 0 to 1. It ranks candidates, and is no probability.
    pub weight: f64,
    /// What was seen of the variable, in a few sentences.
    pub evidence: String,
}

/// The candidates for a game's position, score, lives, level and end.
///
/// A scan plays about a minute at random in many envs, and branches each of them now and then to try
/// every button. It then writes to the likeliest bytes, and looks at what that does to the screen.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Scan {
    /// The presses with which the scan got from its start into play.
    pub opening: Script,
    /// How many frames that took, which is 0 if the game was in play already.
    pub opening_frames: u32,
    /// Up to five candidates for each role, by role and then with the best first.
    pub candidates: Vec<Candidate>,
}

impl Scan {
    /// Scans a game with from 16 to 1,024 envs, of which 64 are usually enough. `settings` gives the
    /// game, its start and the hardware, and `progress` is called with the share that is done.
    pub fn run(
        settings: SwarmBuilder,
        envs: usize,
        seed: u64,
        mut progress: impl FnMut(f64),
    ) -> Result<Self> {
        if !(16..=1024).contains(&envs) {
            return Err(Error::OutOfRange {
                key: "envs",
                value: envs.to_string(),
                allowed: "from 16 to 1,024",
            });
        }
        let settings = settings.observation(OBSERVATION).variation(Variation::default());
        let (mut swarm, rng) =
            (settings.envs(envs).slots(2 * envs).seed(seed).build()?, &mut Rng::new(seed, 0));
        let (opening, opening_frames) = opening::find(&mut swarm, rng)?;
        let survey = &mut Survey::take(swarm, rng, |share| progress(0.7 * share))?;
        let mut candidates = Vec::new();
        type Ranker = fn(&mut Survey) -> Result<Vec<Candidate>>;
        let rankers: [Ranker; 5] = [
            position::rank,
            counters::rank_scores,
            counters::rank_lives,
            |survey| Ok(counters::rank_levels(survey)),
            ending::rank,
        ];
        for (rank, done) in rankers.into_iter().zip(1..) {
            let weighed = rank(survey)?.into_iter().map(|candidate| (candidate.weight, candidate));
            let ranked =
                best_of(weighed.collect(), usize::MAX).into_iter().map(|(_, candidate)| candidate);
            candidates.extend(in_turns(ranked.collect()).take(CANDIDATES));
            progress(0.7 + 0.06 * f64::from(done));
        }
        Ok(Self { opening, opening_frames, candidates })
    }

    /// Adds to a game file the best candidate of each name, and a reward and an end made of those.
    /// Its script goes on with the scan's opening, and whatever else it has already is kept.
    #[doc(hidden)]
    pub fn add_to(&self, draft: &mut Draft) -> Result<()> {
        if self.opening_frames > 0 {
            let Game { script, start_frames, .. } = draft.game()?;
            let steps =
                script.steps(0..start_frames).chain(self.opening.steps(0..self.opening_frames));
            draft.set_script(&steps.collect(), start_frames + self.opening_frames)?;
        }
        let has = |draft: &Draft, keys: &[&str]| draft.get(keys) != Setting::Default;
        let mut added = Vec::new();
        for candidate in
            self.candidates.iter().filter(|candidate| candidate.weight >= DRAFTED_WEIGHT)
        {
            let keys = ["variables", candidate.name];
            if !has(draft, &keys) {
                draft.set(&keys, Setting::of_variable(candidate.variable))?;
                draft.comment("variables", candidate.name, &candidate.evidence);
                added.push(candidate);
            }
        }
        let find = |name| added.iter().find(|candidate| candidate.name == name);
        let axes = Vec::from_iter(["x", "y"].into_iter().filter_map(find).map(|axis| axis.name));
        let visits = (!axes.is_empty()).then(|| format!("first_visit({})", axes.join(", ")));
        let reward = find("score").map(|_| "gain(score)".into()).or(visits);
        let over = find("game_over")
            .and_then(|over| over.ends_at)
            .map(|value| format!("game_over == {value}"));
        let terminated = over.or_else(|| find("lives").map(|_| "delta(lives) < 0".into()));
        let keys = [
            ("reward", reward.map(Setting::Text)),
            ("terminated", terminated.map(Setting::Text)),
            ("max_episode_steps", Some(Setting::Whole(1000))),
        ];
        for (key, setting) in keys {
            if let Some(setting) = setting.filter(|_| !has(draft, &[key])) {
                draft.set(&[key], setting)?;
            }
        }
        Ok(())
    }
}

/// Returns at most `most` of some weighed things, the heaviest first, without the very lightest.
fn best_of<T>(mut all: Vec<(f64, T)>, most: usize) -> Vec<(f64, T)> {
    all.retain(|&(weight, _)| weight >= LEAST_WEIGHT);
    all.sort_by(|(left, _), (right, _)| right.total_cmp(left));
    all.truncate(most);
    all
}

/// Reorders ranked candidates so that the best of each name comes before the second of any. The many
/// bytes that follow x then do not crowd out y.
fn in_turns(ranked: Vec<Candidate>) -> impl Iterator<Item = Candidate> {
    let turn = |index: usize| {
        ranked[..index].iter().filter(|other| other.name == ranked[index].name).count()
    };
    let mut turns =
        Vec::from_iter((0..ranked.len()).map(|index| (turn(index).min(2), ranked[index].clone())));
    turns.sort_by_key(|&(turn, _)| turn);
    turns.into_iter().map(|(_, candidate)| candidate)
}

impl fmt::Display for Scan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for role in [Role::Position, Role::Score, Role::Lives, Role::Level, Role::GameOver] {
            let own =
                Vec::from_iter(self.candidates.iter().filter(|candidate| candidate.role == role));
            writeln!(f, "{}{}", role.name(), if own.is_empty() { ": no candidate" } else { "" })?;
            for Candidate { name, variable, weight, evidence, .. } in own {
                writeln!(f, "  {weight:.2}  {name}: {variable}\n        {evidence}")?;
            }
        }
        Ok(())
    }
}
