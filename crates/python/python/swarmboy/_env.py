"""A game as a Gymnasium vector environment."""

from __future__ import annotations

import dataclasses
import difflib
import math
import os
from collections.abc import Sequence
from functools import cached_property, partial, reduce
from typing import Any, Literal, TypeAlias

import numpy as np
from gymnasium import spaces
from gymnasium.error import ResetNeeded
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from . import _arguments, _checkpoints, _native
from ._addresses import Watchpoint
from ._arguments import BATCH_OPTIONS, Source, count, read, warn
from ._arrays import Array, map_arrays, one_per_env, to_native
from ._native import Cartridge, Checkpoint
from ._reset import Reset
from ._results import Layout, Results
from ._settings import setting
from ._swarm import Swarm
from ._task import Functions, Transition
from ._values import TileGrid

Game: TypeAlias = Cartridge | Source
"""A game file, the name of a game of the catalogue, or a ROM."""

_FRAMES_PER_SECOND = 4_194_304 / 70_224
_MOST_STEPS = 2**31 - 1
_OWN_OPTIONS = (
    *("arrays", "autoreset_mode", "render_mode", "render_envs", "copy", "seed"),
    *("task", "info", "on_reset", "observation_space"),
)


class GameVectorEnv(VectorEnv[Any, Any, Any]):
    """Many episodes of a game, as a Gymnasium `VectorEnv`. `swarmboy.make_vec` is another name for it.

    Rewards, ends and resets are worked out where the envs are. With torch or cupy on a GPU, a step waits for
    nothing. docs/python.md lists what `info` holds, and how to write a task. The env pickles with its ROM.

    Its `swarm` may be used between steps. Frames that it runs count towards the next step's reward and hits,
    a write earns nothing, and a slot or a copy of an env carries the env's episode.

    Args:
        game: A game file, the name of a game of the catalogue, or a ROM. With a list of them, each game gets
            an equal run of the envs. In a game with a `link`, each even env plays against the next.
        num_envs: The number of envs, or "max" for as many as fit.
        arrays: The library of the results: "numpy", "torch", "cupy" or "jax".
        autoreset_mode: Any of Gymnasium's three modes: "NextStep", "SameStep" or "Disabled".
        render_mode: "rgb_array", for `render` to give the screens of the first `render_envs` envs.
        render_envs: The number of envs whose screens `render` returns.
        copy: Whether to copy the screens on a GPU. If not, the next step overwrites them.
        seed: The seed of the first reset, unless `reset` is given one.
        **options: Any key of a game file, which takes the place of the file's own. `reward`, `terminated`,
            `truncated`, `observation` and `info` may be functions of a `Transition`, and `on_reset` of a mask
            and a `Transition`. `task` is an object with any of those as methods. `backend`, `device`,
            `threads`, `strict_gpu`, `vram_guard` and `slots` are as in `Swarm`.
    """

    metadata: dict[str, Any] = {"render_modes": ["rgb_array"], "autoreset_mode": AutoresetMode.NEXT_STEP}  # noqa: RUF012
    _COUNTS_STAY = False
    """Whether an env that is given another state goes on counting its own episode."""
    _SLOTS_VARY = True
    """Whether a reset from slots varies the starts, unless it is told otherwise."""

    def __init__(
        self,
        game: Game | Sequence[Game],
        num_envs: int | Literal["max"] = 1,
        *,
        arrays: str = "numpy",
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        render_mode: str | None = None,
        render_envs: int = 16,
        copy: bool = True,
        seed: int | None = None,
        **options: Any,
    ) -> None:
        if render_mode not in (None, "rgb_array"):
            raise ValueError(f'there is no render mode {render_mode!r}; use "rgb_array"')
        self.autoreset_mode, self.render_mode, self._copies = AutoresetMode(autoreset_mode), render_mode, copy
        self._functions = Functions(options)
        self.task = self._functions.task
        batch = _arguments.batch(
            num_envs, **{key: options.pop(key) for key in BATCH_OPTIONS if key in options}
        )
        games = _open_games(game if isinstance(game, (list, tuple)) else [game], options)
        self._games, self._render_envs = len(games), count("render_envs", render_envs) if render_mode else 0

        self.swarm = swarm = Swarm.__new__(Swarm)
        swarm.cartridge, swarm.symbols, swarm.watchpoints = games[0].cartridge, games[0].symbols or None, ()
        build = partial(_build, games, self.autoreset_mode.value, self._render_envs, self._COUNTS_STAY)
        swarm._open(build, batch, arrays)
        described = self._layout.described
        swarm.frames_per_step, swarm.hold = described["frames_per_step"], described["hold"]
        swarm.watchpoints = tuple(Watchpoint(name) for name, _ in described["hooks"])
        swarm._hooks = len(swarm.watchpoints)

        self.num_envs = swarm.envs
        self.max_episode_steps = described["max_episode_steps"]
        self._built_with = self._in_force = self._changeable()
        frame_rate = _FRAMES_PER_SECOND / swarm.frames_per_step
        self.metadata = self.metadata | {"autoreset_mode": self.autoreset_mode, "render_fps": frame_rate}
        self.single_action_space: spaces.Discrete[Any] = spaces.Discrete(described["actions"])
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        own, given = self._layout.space(), self._functions.observation_space
        self.single_observation_space = own if given is None else given(own) if callable(given) else given
        self._first_seed = int(self.np_random.integers(2**62)) if seed is None else _arguments.seed(seed)
        self._needs_reset = True

    @cached_property
    def observation_space(self) -> spaces.Space[Any]:  # type: ignore[override]
        """The space of all the envs' observations, made on demand since its bounds are as large as they."""
        return batch_space(self.single_observation_space, self.num_envs)

    def reset(
        self, *, seed: int | Sequence[int | None] | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        """Begins new episodes, and returns the observations and the info. Env n gets the seed `seed + n`.

        `options["reset_mask"]` limits the reset to some envs. `options["slots"]` is the slot of the swarm's
        pool to begin from, or gives each env its own, with -1 to go on with its episode. `options["vary"]`
        says whether those starts vary by the env's seed.
        """
        swarm, library = self.swarm, self.swarm._library
        with library.current():
            reset = Reset.check(seed, options, self.num_envs, swarm.slots, library)
            mask, slots = swarm._mask(reset.mask), swarm._row(reset.slots, "int32", "slots")
            if isinstance(seed, (int, np.integer)):
                super().reset(seed=int(seed))
            if self._needs_reset:
                swarm.seed(self._first_seed)
            if reset.seeds is not None:
                swarm.seed(reset.seeds)
            with swarm._ordered() as native:
                if slots is None:
                    _native.Env.reset(native, mask)
                else:
                    varies = self._SLOTS_VARY if reset.varies is None else bool(reset.varies)
                    _native.Env.reset_from(native, slots, varies)
            results = Results(self._layout)
            # A task learns of every env's first episode, even from a first reset that leaves some out.
            begun = library.copy(self._every_env) if self._needs_reset else results["restarted"]
            self._needs_reset = False
            return self._show(results, None, self._copies, begun)

    def step(self, actions: Array) -> tuple[Any, Array, Array, Array, dict[str, Any]]:
        """Runs a step, given the index of each env's action.

        Returns the observations, the rewards, the terminated and truncated masks, and the info. If a function
        for the reward or the end raises, the next step's reward and hits cover this step's frames too.
        """
        if self._needs_reset:
            raise ResetNeeded("call reset before step")
        swarm, library = self.swarm, self.swarm._library
        resets_at_once = self.autoreset_mode == AutoresetMode.SAME_STEP
        is_judged = self._functions.has("reward", "terminated", "truncated")
        with library.current():
            given = to_native(one_per_env(library, actions, "int32", "actions", self.num_envs))
            self._pass_on_changes()
            with swarm._ordered() as native:
                _native.Env.begin_step(native, given)
            before = Results(self._layout) if is_judged or resets_at_once else None
            terms: dict[str, Array] = {}
            outcome: list[object] = [None] * 3
            if before and is_judged:
                step = before.transition()
                if not resets_at_once:
                    self._functions.call("on_reset", before["restarted"], step)
                terms, outcome = self._judge(step)
            final = self._show_final(before) if before and resets_at_once else None
            with swarm._ordered() as native:
                _native.Env.finish_step(native, *outcome)

            results = Results(self._layout)
            begun = results["restarted"] if resets_at_once or not is_judged else None
            observations, info = self._show(results, terms, self._copies, begun)
            terminated, truncated = results["terminated"], results["truncated"]
            if final is not None:
                final_info = final[1] | self._with_masks(self._step_info(results, terms))
                ended = {"final_obs": final[0], "final_info": final_info}
                info |= self._with_masks(ended, terminated | truncated)
            return observations, results["rewards"], terminated, truncated, info

    def checkpoint(self) -> Checkpoint:
        """Returns a copy of all that the env's future depends on, with the task's `state_dict()` if it has one."""
        checkpoint = self.swarm.checkpoint()
        if not hasattr(self.task, "state_dict"):
            return checkpoint
        arrays = {name: self.swarm._library.to_numpy(array) for name, array in self.task.state_dict().items()}
        return _checkpoints.with_arrays(checkpoint, _checkpoints.TASK, arrays)

    def load_checkpoint(self, checkpoint: Checkpoint | Source) -> tuple[Any, dict[str, Any]]:
        """Goes on from a checkpoint of any backend, in place of a reset. Returns the observations and the info.

        Raises ValueError, and changes nothing, if it is damaged or is of an env with other rules or sizes.
        """
        given = read(Checkpoint, checkpoint)
        if given._attachment(_checkpoints.SHARDS) is not None:
            raise ValueError("the checkpoint is of a ShardedVectorEnv")
        return self._load(given)

    def render(self) -> tuple[Any, ...] | None:
        """Returns the first `render_envs` screens as [144, 160, 3] in NumPy, if `render_mode` is set."""
        if self.render_mode is None:
            return None
        envs = range(min(self._render_envs, self.num_envs))
        return tuple(self.swarm.screen(env, rgb=True) for env in envs)

    def close_extras(self, **_: Any) -> None:
        """Closes the swarm. Gymnasium's `close` calls this."""
        if hasattr(self, "swarm"):
            self.swarm.close()

    def __getstate__(self) -> dict[str, Any]:
        made_on_demand = ("_layout", "_every_env", "observation_space")
        state = {name: value for name, value in vars(self).items() if name not in made_on_demand}
        # The swarm is built anew from the games, and so has their settings again.
        return state | {"_in_force": self._built_with}

    def _repr_png_(self) -> bytes | None:
        return self.swarm._repr_png_()

    @cached_property
    def _layout(self) -> Layout:
        return Layout(self.swarm, self._games)

    @cached_property
    def _every_env(self) -> Array:
        return self.swarm._library.from_numpy(np.ones(self.num_envs, bool))

    def _load(self, checkpoint: Checkpoint) -> tuple[Any, dict[str, Any]]:
        saved, library = _checkpoints.arrays_of(checkpoint, _checkpoints.TASK), self.swarm._library
        if saved is None and hasattr(self.task, "load_state_dict"):
            raise ValueError("the checkpoint has no state for this env's task")
        if saved is not None and not hasattr(self.task, "load_state_dict"):
            raise ValueError(
                "the checkpoint has a task's state, and this env has no task with load_state_dict"
            )
        before = None if saved is None else self.swarm.checkpoint()
        self.swarm.load_checkpoint(checkpoint)
        with library.current():
            if saved is not None and before is not None:
                try:
                    self.task.load_state_dict(
                        {name: library.from_numpy(each) for name, each in saved.items()}
                    )
                except BaseException:
                    self.swarm.load_checkpoint(before)
                    raise
            self._needs_reset = False
            return self._show(Results(self._layout), None, self._copies)

    def _changeable(self) -> tuple[Any, tuple[int, int]]:
        """Returns the settings that are attributes, which the caller may change between steps."""
        return self.max_episode_steps, (self.swarm.frames_per_step, self.swarm.hold)

    def _pass_on_changes(self) -> None:
        steps, step = wanted = self._changeable()
        if steps != self._in_force[0]:
            check_limit(steps)
            limit = None if steps is None else math.ceil(min(steps, _MOST_STEPS))
            _native.Env.set_max_episode_steps(self.swarm._native, limit)
        if step != self._in_force[1]:
            _native.Env.set_step(
                self.swarm._native, count("frames_per_step", step[0]), count("hold", step[1])
            )
        self._in_force = wanted

    def _judge(self, step: Transition) -> tuple[dict[str, Array], list[object]]:
        """Returns the reward terms of the caller's functions, and the arguments of the native `finish_step`."""
        library = self.swarm._library
        terms = self._functions.reward_terms(step, library)
        rewards = reduce(lambda left, right: left + right, terms.values()) if terms else None
        if rewards is not None and not library.is_on_gpu(rewards):
            rewards = library.to_numpy(rewards)
        ends = [
            self.swarm._mask(self._functions.ends(name, step, library))
            for name in ("terminated", "truncated")
        ]
        return terms, [to_native(rewards), *ends]

    def _show(
        self, results: Results, terms: dict[str, Array] | None, copies: bool, begun: Array | None = None
    ) -> tuple[Any, dict[str, Any]]:
        """Tells the task of the episodes that have `begun`, and returns the observations and the info.

        `terms` are those that functions have added to the step's reward, or None if there was no step.
        """
        functions, observations = self._functions, results.observations(copies)
        info = self._state_info(results) | self._step_info(results, terms)
        if functions.has("on_reset", "info", "observation"):
            step = results.transition(hides_ended_step=self.autoreset_mode == AutoresetMode.SAME_STEP)
            if begun is not None:
                functions.call("on_reset", begun, step)
            info |= functions.info(step)
            if functions.has("observation"):
                (observations,) = functions.call(
                    "observation", dataclasses.replace(step, observation=observations)
                )
        return observations, self._with_masks(info)

    def _show_final(self, results: Results) -> tuple[Any, dict[str, Any]]:
        """Returns the observations and the info from before a reset in the same step."""
        shown = self._show(results, None, True)
        if not self._functions.has("observation", "info"):
            return shown
        # A task may have returned its own arrays, which its `on_reset` is about to clear.
        observations, info = (map_arrays(self.swarm._library.copy_any, part) for part in shown)
        return observations, info

    def _state_info(self, results: Results) -> dict[str, Any]:
        return results.state_info()

    def _step_info(self, results: Results, terms: dict[str, Array] | None) -> dict[str, Any]:
        return results.step_info(terms or {})

    def _with_masks(self, info: dict[str, Any], mask: Array | None = None) -> dict[str, Any]:
        """Adds for each key Gymnasium's mask of the envs that have it."""
        mask = self.swarm._library.copy(self._every_env) if mask is None else mask
        return info | dict.fromkeys((f"_{key}" for key in info), mask)


make_vec = GameVectorEnv


def check_limit(steps: float | None) -> None:
    if steps is not None and steps < 1:
        raise ValueError(f"max_episode_steps must be at least 1, and is {steps}")


def _build(
    games: list[_native.Game], mode: str, drawn_envs: int, counts_stay: bool, batch: dict[str, Any]
) -> _native.Swarm:
    return _native.Env.build(games, batch, mode, drawn_envs, counts_stay)


def _open_games(games: Sequence[Any], options: dict[str, Any]) -> list[_native.Game]:
    """Opens each game with the same options, and gives the warnings that their files deserve."""
    keys = _native.Game.keys()
    for key in options.keys() - keys:
        if key == "envs":
            raise TypeError("the number of envs is called num_envs here, as in Gymnasium")
        nearest = difflib.get_close_matches(key, [*keys, *BATCH_OPTIONS, *_OWN_OPTIONS], 1)
        hint = f"; did you mean {nearest[0]!r}?" if nearest else ""
        # TorchRL looks for Python's own words here.
        raise TypeError(f"__init__() got an unexpected keyword argument {key!r}{hint}")
    if not games:
        raise ValueError("the list of games is empty")
    if isinstance(grid := options.get("observation"), TileGrid):
        options |= {"observation": "tiles", "tile_grid": grid}
    settings, opened = {key: setting(key, value) for key, value in options.items()}, []
    for game in games:
        if isinstance(game, (str, os.PathLike)):
            opened.append(_native.Game(game, settings, None))
        else:
            rom = read(Cartridge, game)
            opened.append(_native.Game(None, {"rom": bytes(rom), "cheats": rom._ram_cheats} | settings, None))
        for warning in [*opened[-1].cartridge.warnings, *opened[-1].warnings]:
            warn(warning)
    return opened
