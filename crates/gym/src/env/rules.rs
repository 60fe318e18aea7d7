//! From games to the tables that their episodes follow.

use swarmboy::layer::{Course, EpisodeMemory, Remembered, append};
use swarmboy::{Expression, Observation, Step, Watchpoint};
use swarmboy_gym_core::{GameRules, Hook, Keep, Rules, Shape, Tracked};
use swarmboy_machine::program::{Inputs, Instruction, VisitedSet};
use swarmboy_machine::{Conditions, Location, Plan, Span};

use crate::{Error, Game, Part, Result};

/// The names of an env's results. With several games, a name that they share is there once.
#[derive(Clone, Debug, Default)]
pub struct ResultNames {
    pub terms: Vec<String>,
    pub variables: Vec<String>,
    /// The name of each watchpoint. Here a name that several games share is there for each.
    pub hooks: Vec<String>,
}

/// The tables of [`Rules`], with what the swarm under them needs.
#[derive(Default)]
pub struct Tables {
    pub shape: Shape,
    pub games: Vec<GameRules>,
    pub spans: Vec<Span>,
    pub tracked: Vec<Tracked>,
    pub variables: Vec<u32>,
    pub hooks: Vec<Hook>,
    pub ram: Vec<Location>,
    /// The programs and the presses, which the swarm reads too.
    pub course: Course,
    pub names: ResultNames,
    pub watchpoints: Vec<Watchpoint>,
    pub annex_words: usize,
    /// The most frames that any action runs before its wait.
    most_frames: u32,
}

impl Tables {
    /// Compiles games that agree in what they show. Even if they show no picture, the first
    /// `drawn_envs` envs draw one.
    pub fn new(games: &[Game], drawn_envs: u32) -> Result<Self> {
        let (first, mut tables) = (&games[0], Self::default());
        games.iter().try_for_each(|game| check(game, first))?;
        let mut capture_bytes = 0;
        for (index, game) in games.iter().enumerate() {
            add_new(&mut tables.names.terms, game.reward.iter().map(|(name, _)| name));
            add_new(&mut tables.names.variables, game.variables.iter().map(|(name, _)| name));
            for (name, hook) in &game.hooks {
                hook.check(&game.cartridge, game.model)?;
                let (len, kept_hits) = hook.capture_shape();
                tables.hooks.push(Hook {
                    captures: Span { first: capture_bytes, len: len as u32 },
                    kept_hits,
                });
                capture_bytes = capture_bytes.saturating_add(hook.captured_bytes() as u32);
                tables.names.hooks.push(name.clone());
                tables.watchpoints.push(hook.clone().in_game(index));
            }
        }
        let observation = first.swarm_observation();
        let has_own_tiles =
            first.observed.contains(&Part::Tiles) && !matches!(observation, Observation::Tiles(_));
        tables.ram = first.ram.locate(first.address_space())?;
        tables.course.pools = first.pool_frames;
        tables.shape = Shape {
            terms: tables.names.terms.len() as u32,
            variables: tables.names.variables.len() as u32,
            hooks: tables.hooks.len() as u32,
            capture_bytes,
            ram_bytes: tables.ram.len() as u32,
            sound_bytes: if first.observed.contains(&Part::Sound) {
                swarmboy_machine::VOICE_BYTES
            } else {
                0
            },
            tiles: if has_own_tiles {
                Observation::Tiles(first.tile_grid).bytes() as u32 / 2
            } else {
                0
            },
            frame_stack: first.frame_stack,
            element_bytes: observation.element_bytes() as u32,
            drawn_envs: if observation == Observation::None { drawn_envs } else { u32::MAX },
            is_linked: first.link.is_some().into(),
        };
        let mut first_hook = 0;
        for game in games {
            tables.add_game(game, first_hook)?;
            first_hook += game.hooks.len() as u32;
        }
        Ok(tables)
    }

    pub fn rules(&self) -> Rules<'_> {
        let Self { shape, games, spans, tracked, variables, hooks, ram, course, .. } = self;
        Rules {
            shape,
            games,
            spans,
            tracked,
            variables,
            hooks,
            code: &course.code,
            presses: &course.presses,
            ram,
        }
    }

    /// Returns the step that is long enough for every action.
    pub fn step(&self) -> Step {
        Step::frames(self.most_frames).draw(self.shape.drawn_envs > 0)
    }

    fn add_game(&mut self, game: &Game, first_hook: u32) -> Result<()> {
        let (shape, space, first_tracked) = (self.shape, game.address_space(), self.tracked.len());
        let mut memory = Memory {
            first_word: shape.free_word(),
            first_hook,
            hits_word: shape.hits_word(),
            ..Memory::default()
        };
        for name in &self.names.variables {
            let index = game.variables.iter().find(|(own, _)| own == name).map(|&(_, variable)| {
                let program = Expression::from(variable).compile(space, None)?;
                Ok::<_, Error>(
                    (first_tracked + memory.index(Keep::Previous, program, false)) as u32,
                )
            });
            self.variables.push(index.transpose()?.unwrap_or(u32::MAX));
        }
        // The visited set comes last in the annex, so one pass finds where, and the next uses that.
        compile(game, &self.names.terms, &mut memory, &mut Vec::new())?;
        let visits = memory.values.iter().any(|(keep, ..)| *keep == Keep::Visits);
        let end = memory.word_of(memory.values.len());
        memory.visited =
            VisitedSet { first: end, capacity: if visits { game.visit_capacity } else { 0 } };
        let (terms, truncated, conditions) =
            compile(game, &self.names.terms, &mut memory, &mut self.course.code)?;
        for (index, (keep, program, is_real)) in memory.values.iter().enumerate() {
            let program = append(&mut self.course.code, program.iter().copied());
            self.tracked.push(Tracked {
                program,
                word: memory.word_of(index),
                keep: *keep,
                is_real: (*is_real).into(),
            });
        }
        self.annex_words =
            self.annex_words.max((end + if visits { memory.visited.words() } else { 0 }) as usize);

        let frames_per_waiting_step = if game.wait_across_steps { game.frames_per_step } else { 0 };
        self.course.conditions.push(conditions);
        if !game.wait_across_steps {
            self.course.most_waited = self.course.most_waited.max(conditions.max_wait_frames);
        }
        let rules = GameRules {
            actions: self.add_actions(game),
            terms: append(&mut self.spans, terms),
            tracked: Span { first: first_tracked as u32, len: memory.values.len() as u32 },
            truncated,
            conditions,
            visited: memory.visited,
            max_steps: game.max_episode_steps.unwrap_or(u32::MAX),
            stickiness: (game.sticky_actions * f64::from(1_u32 << 31)) as u32,
            frames_per_waiting_step,
            grid: game.tile_grid.into(),
        };
        self.games.push(rules);
        Ok(())
    }

    /// Adds the game's actions for an env that draws, and then for one that does not. Returns where
    /// the first of those lie.
    fn add_actions(&mut self, game: &Game) -> Span {
        let first = self.spans.len() as u32;
        for drawn_frames in [1 + u8::from(game.pool_frames), 0] {
            for action in &game.actions {
                let press = |(buttons, left): (&swarmboy::Buttons, usize)| {
                    let plan = Plan::new(game.frames_per_step, false)
                        .holding(buttons.bits(), game.hold.min(game.frames_per_step));
                    plan.drawing(if left == 0 { drawn_frames } else { 0 })
                };
                self.spans.push(append(
                    &mut self.course.presses,
                    action.iter().zip((0..action.len()).rev()).map(press),
                ));
                self.most_frames = self.most_frames.max(game.frames_per_step * action.len() as u32);
            }
        }
        Span { first, len: game.actions.len() as u32 }
    }
}

/// Adds the programs of a game's expressions to `code`, and returns where they lie: each of the
/// reward's `terms`, the condition for truncating, and the conditions that are looked at in a step.
fn compile(
    game: &Game,
    terms: &[String],
    memory: &mut Memory,
    code: &mut Vec<Instruction>,
) -> Result<(Vec<Span>, Span, Conditions)> {
    let wait =
        game.wait.as_ref().map(|wait| wait.compile(game.address_space(), Some(memory), code));
    let wait = wait.transpose()?.unwrap_or_default();
    let mut add = |expression: Option<Expression>| {
        let program =
            expression.map(|expression| expression.compile(game.address_space(), Some(memory)));
        Ok::<_, Error>(append(code, program.transpose()?.unwrap_or_default()))
    };
    let term = |name: &String| {
        game.reward.iter().find(|(own, _)| own == name).map(|(_, term)| term.real())
    };
    let terms = terms.iter().map(|name| add(term(name))).collect::<Result<_>>()?;
    let truncated = add(game.truncated.as_ref().map(Expression::truth))?;
    let ends_when = add(game.terminated.as_ref().map(Expression::truth))?;
    let end_inputs = Inputs::of(ends_when.of(code));
    Ok((terms, truncated, Conditions { ends_when, end_inputs, ..wait }))
}

/// The values that one game's episodes keep track of, in the order in which they were asked for.
#[derive(Default)]
pub struct Memory {
    /// What is kept of each value, its program, and whether it is in floating point.
    values: Vec<(Keep, Vec<Instruction>, bool)>,
    first_word: u32,
    visited: VisitedSet,
    /// The index of the game's first hook among those of all the games.
    first_hook: u32,
    hits_word: u32,
}

impl Memory {
    fn index(&mut self, keep: Keep, program: Vec<Instruction>, is_real: bool) -> usize {
        let value = (keep, program, is_real);
        self.values.iter().position(|known| *known == value).unwrap_or_else(|| {
            self.values.push(value);
            self.values.len() - 1
        })
    }

    fn word_of(&self, index: usize) -> u32 {
        self.first_word + 2 * index as u32
    }
}

impl EpisodeMemory for Memory {
    fn word(&mut self, what: Remembered, program: Vec<Instruction>, is_real: bool) -> u32 {
        let keep = match what {
            Remembered::Previous => Keep::Previous,
            Remembered::Best => Keep::Best,
            Remembered::Visits => Keep::Visits,
        };
        let index = self.index(keep, program, is_real);
        self.word_of(index)
    }

    fn visited(&self) -> VisitedSet {
        self.visited
    }

    fn hook(&self, hook: usize) -> (u32, u32) {
        let point = self.first_hook + hook as u32;
        (point, self.hits_word + point)
    }
}

fn add_new<'a>(names: &mut Vec<String>, more: impl Iterator<Item = &'a String>) {
    for name in more {
        if !names.contains(name) {
            names.push(name.clone());
        }
    }
}

/// Fails unless a game's fields are within their limits, and it can share an env with the `first`.
fn check(game: &Game, first: &Game) -> Result<()> {
    let presses = game
        .actions
        .iter()
        .map(|action| ("the number of an action's presses", action.len(), Game::PRESSES));
    let counts = [
        ("the number of actions", game.actions.len(), Game::ACTIONS),
        ("frames_per_step", game.frames_per_step as usize, Game::FRAMES),
        ("frame_stack", game.frame_stack as usize, Game::FRAME_STACK),
        ("visit_capacity", game.visit_capacity as usize, Game::VISITS),
    ];
    for (what, count, range) in counts.into_iter().chain(presses) {
        if !u32::try_from(count).is_ok_and(|count| range.contains(&count)) {
            return Err(Error::invalid(
                format!("{what} must be from {} to {}, and is {count}", range.start(), range.end()),
                "",
            ));
        }
    }
    let shared = [
        ("actions", game.actions.len() == first.actions.len()),
        (
            "observation",
            (&game.observed, game.observes_table) == (&first.observed, first.observes_table),
        ),
        ("observed_variables", game.observed_variables == first.observed_variables),
        ("tile_grid", game.tile_grid == first.tile_grid),
        ("ram", game.ram.locate(game.address_space())? == first.ram.locate(first.address_space())?),
        ("frame_stack", game.frame_stack == first.frame_stack),
        ("pool_frames", game.pool_frames == first.pool_frames),
        ("model", game.model == first.model),
    ];
    match shared.iter().find(|(_, is_same)| !is_same) {
        Some((key, _)) => Err(Error::invalid(
            format!(
                "{} and {} differ in their {key}, so one agent cannot play both",
                first.name, game.name
            ),
            format!("give them the same with the option {key}"),
        )),
        None => Ok(()),
    }
}
