//! The one Game Boy that a person plays, under the rules that they are writing.

use swarmboy::{
    Addresses, Backend, Buttons, Recording, Script, Sound, State, Step, Swarm, SwarmBuilder,
    Variable, Watchpoint,
};
use swarmboy_gym::{Autoreset, Game, Part, VectorEnv};

use super::history::{self, History};
use super::timeline::Timeline;
use crate::{Error, Result};

/// The longest timeline, which lasts about 4.6 hours. No game file's script may be longer.
const MOST_FRAMES: u32 = 1_000_000;

pub struct Player {
    pub game: Game,
    /// An env whose actions are the 256 sets of buttons, each held for one frame. Its steps are the last
    /// frames of the game's own, and its swarm runs the frames between them.
    env: VectorEnv,
    pub timeline: Timeline,
    /// The timeline that the present one has taken the place of.
    pub earlier: Option<Timeline>,
    pub history: History,
    /// Whether the history and the env's episode no longer follow from the timeline and the rules.
    is_stale: bool,
    /// The variable whose writers are looked for.
    pub selected: Option<Variable>,
    /// The variables that are set again before every frame, with their values.
    pub frozen: Vec<(Variable, i64)>,
}

impl Player {
    /// Begins where the game's episodes do.
    pub fn new(game: Game) -> Result<Self> {
        let (env, timeline) = (env_by_frames(&game)?, start_of(&game)?);
        let (earlier, history, selected, frozen) = Default::default();
        let mut player =
            Self { game, env, timeline, earlier, history, is_stale: true, selected, frozen };
        player.seek(0).map(|()| player)
    }

    pub fn with_swarm<T>(
        &mut self,
        act: impl FnOnce(&mut Swarm) -> swarmboy::Result<T>,
    ) -> Result<T> {
        Ok(self.env.with_swarm(act)?)
    }

    /// Returns the present value of each of some variables.
    pub fn values(&mut self, variables: &[Variable]) -> Result<Vec<i64>> {
        let all = variables.iter().copied().fold(Addresses::new(), Addresses::variable);
        let bytes = self.with_swarm(|swarm| swarm.gather(&all))?;
        let mut rest = &bytes[..];
        let decode = |variable: &Variable| {
            let own = rest.split_off(..variable.form().bytes as usize);
            variable.decode(own.expect("each variable's bytes were read"))
        };
        Ok(variables.iter().map(decode).collect())
    }

    /// Returns the game's variables, and last the selected one.
    pub fn watched(&self) -> Vec<Variable> {
        self.game.variables.iter().map(|&(_, variable)| variable).chain(self.selected).collect()
    }

    /// Goes on from the present moment with other rules, or from the start if the machine is another.
    pub fn set_game(&mut self, game: Game) -> Result {
        if (game.cartridge.sha256(), game.model) != (self.game.cartridge.sha256(), self.game.model)
        {
            return Self::new(game).map(|player| *self = player);
        }
        (self.env, self.game) = (env_by_frames(&game)?, game);
        self.select(self.selected)?;
        self.seek(self.timeline.position)
    }

    pub fn select(&mut self, variable: Option<Variable>) -> Result {
        let hooks = &self.env.swarm().watchpoints()[..self.game.hooks.len()];
        let all =
            Vec::from_iter(hooks.iter().cloned().chain(variable.and_then(History::watchpoint)));
        self.with_swarm(|swarm| swarm.set_watchpoints(all))?;
        (self.selected, self.is_stale, self.history) = (variable, true, History::default());
        Ok(())
    }

    /// Sets a variable once, or with `freezes` before every frame from now on.
    pub fn write(&mut self, variable: Variable, value: i64, freezes: bool) -> Result {
        // What a hook may set is what a person may.
        Watchpoint::at(0).set(variable, 0).check(&self.game.cartridge, self.game.model)?;
        let mut bytes = vec![0; variable.form().bytes as usize];
        variable.encode(value, &mut bytes);
        if variable.decode(&bytes) != value {
            return Err(Error::refused(format!("{value} does not fit in {variable}"), ""));
        }
        self.env.with_swarm(|swarm| self.timeline.write(swarm, variable, value))?;
        self.frozen.retain(|&(other, _)| other != variable);
        self.frozen.extend(freezes.then_some((variable, value)));
        Ok(())
    }
}

/// Moving in time.
impl Player {
    /// Plays some new frames, of which the last is drawn.
    pub fn play(&mut self, buttons: Buttons, frames: u32) -> Result {
        self.hush()?;
        self.add_frames(buttons, frames)
    }

    /// Plays one new frame, and returns its sound.
    pub fn play_aloud(&mut self, buttons: Buttons) -> Result<Sound> {
        self.refresh()?;
        self.with_swarm(|swarm| swarm.listen([0], 1))?;
        self.add_frames(buttons, 1)?;
        Ok(self.with_swarm(Swarm::take_sound)?.remove(0))
    }

    /// Makes no more sound, until a frame is next played aloud.
    fn hush(&mut self) -> Result {
        self.with_swarm(|swarm| swarm.listen([], 0))
    }

    fn add_frames(&mut self, buttons: Buttons, frames: u32) -> Result {
        if self.timeline.position + frames > MOST_FRAMES {
            let remedy = "save a state, and load it to go on";
            return Err(Error::refused("no more than 1,000,000 frames can be kept", remedy));
        }
        self.refresh()?;
        self.timeline.drop_future();
        for left in (0..frames).rev() {
            self.timeline.inputs.push(buttons);
            self.run_frame(left == 0)?;
            for &(variable, value) in &self.frozen {
                self.env.with_swarm(|swarm| self.timeline.write(swarm, variable, value))?;
            }
        }
        Ok(())
    }

    pub fn seek(&mut self, frame: u32) -> Result {
        self.hush()?;
        self.env.with_swarm(|swarm| self.timeline.seek(swarm, frame))?;
        self.history.samples.retain(|sample| sample.frame <= frame);
        self.is_stale = true;
        Ok(())
    }

    /// Goes to another timeline, and keeps the present one as the earlier if anything was played in it.
    pub fn switch_to(&mut self, mut timeline: Timeline) -> Result {
        self.hush()?;
        self.env.with_swarm(|swarm| timeline.seek(swarm, timeline.position))?;
        let left = std::mem::replace(&mut self.timeline, timeline);
        if !left.inputs.is_empty() {
            self.earlier = Some(left);
        }
        (self.is_stale, self.history) = (true, History::default());
        Ok(())
    }

    /// Brings the history up to date, by playing the last minute again as a new episode.
    pub fn refresh(&mut self) -> Result {
        if self.is_stale {
            let now = self.timeline.position;
            self.seek(now.saturating_sub(history::FRAMES))?;
            (self.is_stale, self.history) = (false, History::default());
            self.begin_episode()?;
            (self.timeline.position + 1..=now)
                .try_for_each(|frame| self.run_frame(frame == now))?;
        }
        Ok(())
    }

    /// Runs the timeline's next frame, and adds it to the history.
    fn run_frame(&mut self, draws: bool) -> Result {
        let frame = self.timeline.position + 1;
        let buttons = self.timeline.inputs[self.timeline.position as usize];
        let mut has_ended = false;
        if frame.is_multiple_of(self.game.frames_per_step) {
            self.env.step(&[i32::from(buttons.bits())])?;
            let results = self.env.results()?;
            has_ended = results.terminated()[0] || results.truncated()[0];
            self.history.add_step(results);
        } else {
            self.with_swarm(|swarm| swarm.step_with(&[buttons], Step::frames(1).draw(draws)))?;
        }
        if self.selected.is_some() {
            self.env.with_swarm(|swarm| self.history.add_writers(swarm))?;
        }
        self.env.with_swarm(|swarm| self.timeline.pass_frame(swarm))?;
        if frame.is_multiple_of(history::FRAMES_PER_SAMPLE) {
            let values = self.values(&self.watched())?;
            self.history.add_sample(frame, values);
        }
        if has_ended { self.begin_episode() } else { Ok(()) }
    }

    /// Begins an episode at the present moment, as loading a state does.
    fn begin_episode(&mut self) -> Result {
        let state = self.state()?;
        self.with_swarm(|swarm| swarm.load_state(0, &state))
    }
}

/// Turning what was played into other things.
impl Player {
    pub fn state(&mut self) -> Result<State> {
        self.with_swarm(|swarm| swarm.save_state(0))
    }

    /// Returns the presses that have led to the present moment, and the number of their frames.
    pub fn script(&self) -> (Script, u32) {
        let Timeline { lead, position, .. } = &self.timeline;
        let steps = Vec::from_iter(lead.iter().copied().chain(self.timeline.steps(0..*position)));
        let frames = steps.iter().map(|(_, step)| step.frame_count()).sum();
        (steps.into_iter().collect(), frames)
    }

    /// Returns whether a game's episodes begin exactly at the present moment.
    pub fn is_start_of(&mut self, game: &Game) -> Result<bool> {
        let here = self.with_swarm(|swarm| swarm.env_sha256(0))?;
        Ok(game.states.len() <= 1 && opened(game)?.env_sha256(0)? == here)
    }

    /// Returns a recording up to the present moment, from the last one at which a value was set by hand.
    pub fn recording(&mut self) -> Result<Recording> {
        // This fails if one of the game's hooks would keep the buttons alone from replaying.
        self.with_swarm(|swarm| swarm.start_recording(0).and_then(|()| swarm.stop_recording(0)))?;
        let frames = self.timeline.last_write()..self.timeline.position;
        if frames.is_empty() {
            let problem = "nothing has been played since a state was loaded or a value was set";
            return Err(Error::refused(problem, ""));
        }
        self.seek(frames.start)?;
        let start = self.state()?;
        self.seek(frames.end)?;
        Ok(Recording::between(start, self.timeline.steps(frames).collect(), &self.state()?)?)
    }
}

/// Returns a timeline that begins where a game's episodes do, from the first of its states.
pub fn start_of(game: &Game) -> Result<Timeline> {
    let lead = game.script.steps(0..game.start_frames).collect();
    Ok(Timeline::new(opened(game)?.save_state(0)?, lead))
}

/// Returns a timeline that begins when the Game Boy is switched on.
pub fn power_on(game: &Game) -> Result<Timeline> {
    let mut bare = game.clone();
    (bare.states, bare.start_frames) = (Vec::new(), 0);
    start_of(&bare)
}

/// Returns a swarm of one env that has played a game's script.
fn opened(game: &Game) -> Result<Swarm> {
    let mut first = game.clone();
    first.states.truncate(1);
    let mut swarm = single(first.swarm_before_script()).build()?;
    swarm.play(&game.script, game.start_frames)?;
    Ok(swarm)
}

pub fn single(swarm: SwarmBuilder) -> SwarmBuilder {
    swarm.backend(Backend::Cpu).threads(1)
}

fn env_by_frames(game: &Game) -> Result<VectorEnv> {
    let mut game = game.clone();
    game.actions = (0..=255).map(|bits| vec![Buttons::from_bits(bits)]).collect();
    (game.frames_per_step, game.hold, game.sticky_actions, game.wait) = (1, 1, 0.0, None);
    (game.start_frames, game.idle_frames, game.max_episode_steps) = (0, 0, None);
    (game.observed, game.frame_stack, game.pool_frames) = (vec![Part::Ram], 1, false);
    Ok(VectorEnv::builder(game).autoreset(Autoreset::Disabled).draw_first(1).build(single)?)
}
