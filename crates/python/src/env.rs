//! A learning environment, which the Python class `swarmboy.GameVectorEnv` wraps.

use std::collections::BTreeMap;
use std::convert::identity;

use pyo3::prelude::*;
use pyo3::types::PyByteArray;
use swarmboy::Observation;
use swarmboy_gym::{Autoreset, Column, Outcome, Part, VectorEnv};
use swarmboy_workbench::LiveView;

use crate::array::Array;
use crate::error::Result;
use crate::game::Game;
use crate::settings::Batch;
use crate::swarm::{Object, Output, Swarm, array_shape, number_bytes};

/// The calls of an environment. Each is given the native swarm that owns the environment.
#[pyclass(frozen, module = "swarmboy._native")]
pub struct Env;

/// What the Python half needs to give an environment's results their names and shapes.
#[derive(IntoPyObject)]
struct Description {
    actions: usize,
    frames_per_step: u32,
    hold: u32,
    max_episode_steps: Option<u32>,
    frame_stack: u32,
    /// The names of the parts of an observation.
    observed: Vec<&'static str>,
    observes_table: bool,
    observed_variables: Option<Vec<String>>,
    tile_shape: Vec<usize>,
    /// Each variable's name, with its least and its greatest value.
    variables: Vec<(String, i64, i64)>,
    reward_terms: Vec<String>,
    /// Each hook's name, with the number of bytes that it captures.
    hooks: Vec<(String, usize)>,
    waits: bool,
    counts_visits: bool,
    /// Each column's first byte in the results, the elements in one of its rows, and their type.
    columns: BTreeMap<&'static str, (usize, usize, &'static str)>,
}

#[pymethods]
impl Env {
    /// Builds an environment, and returns the swarm that owns it.
    #[staticmethod]
    fn build(
        py: Python,
        games: Vec<Py<Game>>,
        batch: Batch,
        mode: &str,
        drawn_envs: u32,
        counts_stay: bool,
    ) -> Result<Swarm> {
        let autoreset = match mode {
            "SameStep" => Autoreset::SameStep,
            "Disabled" => Autoreset::Disabled,
            _ => Autoreset::NextStep,
        };
        let (apply, mut games) = (batch.applier()?, games.iter().map(|game| game.get().0.clone()));
        let first =
            VectorEnv::builder(games.next().expect("the Python half gives at least one game"));
        let builder = games.fold(first, |builder, game| builder.add_game(game));
        let builder = builder.autoreset(autoreset).draw_first(drawn_envs).counts_stay(counts_stay);
        Ok(Swarm::of_env(py.detach(|| builder.build(apply))?))
    }

    #[staticmethod]
    fn describe(mut swarm: PyRefMut<Swarm>) -> Description {
        let env = swarm.env_mut();
        let (games, layout) = (env.games(), env.layout());
        let variable = |name: &String| {
            let bounds = games.iter().map(|game| {
                game.variables
                    .iter()
                    .find(|(own, _)| own == name)
                    .map_or(0..=0, |(_, variable)| variable.bounds())
            });
            bounds.fold((name.clone(), 0, 0), |(name, low, high), own| {
                (name, low.min(*own.start()), high.max(*own.end()))
            })
        };
        let part = |part: &Part| match part {
            Part::Tiles => "tiles",
            Part::Variables => "variables",
            Part::Ram => "ram",
            Part::Sound => "sound",
            _ => "screen",
        };
        let column = |column: Column| {
            (
                column.name(),
                (layout.range(column).start, layout.row_len(column), column.element_type()),
            )
        };
        let (first, hooks) = (&games[0], games.iter().flat_map(|game| &game.hooks));
        Description {
            actions: env.actions(),
            frames_per_step: first.frames_per_step,
            hold: first.hold,
            max_episode_steps: first.max_episode_steps,
            frame_stack: first.frame_stack,
            observed: first.observed.iter().map(part).collect(),
            observes_table: first.observes_table,
            observed_variables: first.observed_variables.clone(),
            tile_shape: array_shape(Observation::Tiles(first.tile_grid)),
            variables: env.variables().iter().map(variable).collect(),
            reward_terms: env.reward_terms().into(),
            hooks: hooks.map(|(name, hook)| (name.clone(), hook.captured_bytes())).collect(),
            waits: games.iter().any(|game| game.wait.is_some()),
            counts_visits: env.counts_visits(),
            columns: Column::ALL.map(column).into(),
        }
    }

    #[staticmethod]
    fn set_max_episode_steps(mut swarm: PyRefMut<Swarm>, steps: Option<u32>) -> Result<()> {
        Ok(swarm.env_mut().set_max_episode_steps(steps)?)
    }

    #[staticmethod]
    fn set_step(mut swarm: PyRefMut<Swarm>, frames_per_step: u32, hold: u32) -> Result<()> {
        Ok(swarm.env_mut().set_step(frames_per_step, hold)?)
    }

    #[staticmethod]
    fn reset(py: Python, mut swarm: PyRefMut<Swarm>, mask: Option<&Object>) -> Result<()> {
        let (mask, env) = (swarm.optional_mask(mask)?, swarm.env_mut());
        Ok(py.detach(|| match &mask {
            Some(mask) => env.reset_where(mask),
            None => env.reset(),
        })?)
    }

    #[staticmethod]
    fn reset_from(
        py: Python,
        mut swarm: PyRefMut<Swarm>,
        slots: &Object,
        varies: bool,
    ) -> Result<()> {
        let (slots, env) = (swarm.numbers(slots)?, swarm.env_mut());
        Ok(py.detach(|| env.reset_from(&slots, varies))?)
    }

    #[staticmethod]
    fn begin_step(py: Python, mut swarm: PyRefMut<Swarm>, actions: &Object) -> Result<()> {
        let (actions, env) = (swarm.numbers(actions)?, swarm.env_mut());
        Ok(py.detach(|| env.begin_step(&actions))?)
    }

    #[staticmethod]
    fn finish_step(
        py: Python,
        mut swarm: PyRefMut<Swarm>,
        rewards: Option<&Object>,
        terminated: Option<&Object>,
        truncated: Option<&Object>,
    ) -> Result<()> {
        let rewards = rewards
            .map(|rewards| Array::<f32, f32>::new(rewards, &mut swarm, identity))
            .transpose()?;
        let (terminated, truncated) =
            (swarm.optional_mask(terminated)?, swarm.optional_mask(truncated)?);
        let (env, view) = swarm.env_and_view();
        py.detach(|| {
            let outcome = rewards.iter().fold(Outcome::default(), Outcome::rewards);
            let outcome = terminated.iter().fold(outcome, Outcome::terminated);
            env.finish_step(truncated.iter().fold(outcome, Outcome::truncated))?;
            Ok(view.as_mut().map_or(Ok(()), |view| view.after_step(env))?)
        })
    }

    /// Serves the page on which the environment is watched, in place of any earlier one, and returns
    /// its URL.
    #[staticmethod]
    fn watch(mut swarm: PyRefMut<Swarm>, port: u16, drawn_envs: usize) -> Result<String> {
        let view = swarm.env_and_view().1;
        *view = None;
        Ok(view.insert(LiveView::start(port, drawn_envs)?.into()).url().into())
    }

    /// Returns the first `bytes` of the buffer of results.
    #[staticmethod]
    fn results<'py>(
        py: Python<'py>,
        mut swarm: PyRefMut<Swarm>,
        bytes: usize,
        on_device: bool,
    ) -> Result<Output<'py>> {
        let env = swarm.env_mut();
        if on_device {
            let buffer = env.results_on_device()?;
            return swarm.export(buffer.clone(), vec![bytes.min(buffer.len())], 1);
        }
        Ok(Output::Host(PyByteArray::new(
            py,
            &py.detach(move || env.results())?.as_bytes()[..bytes],
        )))
    }

    /// Returns every env's stack of screens or tiles, as a flat row for each.
    #[staticmethod]
    fn observations<'py>(
        py: Python<'py>,
        mut swarm: PyRefMut<Swarm>,
        on_device: bool,
    ) -> Result<Output<'py>> {
        let env = swarm.env_mut();
        if on_device {
            let (form, depth) = (env.swarm().observation(), env.games()[0].frame_stack as usize);
            let shape = vec![env.envs(), form.bytes() / number_bytes(form) * depth];
            let buffer = env.observations_on_device()?;
            return swarm.export(buffer, shape, number_bytes(form));
        }
        Ok(Output::Host(PyByteArray::new(py, py.detach(move || env.observations())?)))
    }
}
