"""A swarm as a Gymnasium environment."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.error import ResetNeeded
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from ._addresses import Addresses, Item, Register
from ._arrays import Array, checked
from ._native import Cartridge
from ._swarm import Source, Swarm
from ._values import Buttons

_FRAMES_PER_SECOND = 4_194_304 / 70_224
_ACTIONS = (Buttons.DOWN, Buttons.LEFT, Buttons.RIGHT, Buttons.UP, Buttons.A, Buttons.B, Buttons.START)


@dataclass(frozen=True, kw_only=True)
class Transition:
    """The results of a step, for the `reward` and `terminated` functions. Each field has a row per env."""

    ram: Array
    """The gathered bytes after the step, as int32, so that differences do not wrap."""
    previous: Array
    """The gathered bytes before the step, as int32."""
    hits: Array
    """How often each watchpoint was hit in the step, as `Swarm.hits` returns it."""
    captures: Array
    """The bytes that the watchpoints captured in the step, as `Swarm.captures` returns them."""
    is_first: Array
    """Whether the step is the first of its episode, when a reward function should clear its own state."""


def reset_options(options: dict[str, Any] | None) -> tuple[Any, Any]:
    """Returns the mask and the slots in the options of a reset.

    A misspelt key is refused, since to ignore it would reset every env.
    """
    rest = dict(options or {})
    mask, slots = rest.pop("reset_mask", None), rest.pop("slots", None)
    if rest:
        raise ValueError(f'there is no reset option {next(iter(rest))!r}; use "reset_mask" or "slots"')
    return mask, slots


class SwarmVectorEnv(VectorEnv[Any, Any, Any]):
    """A `Swarm` as a Gymnasium `VectorEnv`, whose reward and end are functions of the envs' RAM.

    Everything is an array of the swarm's library, and with torch or cupy on a GPU a step waits for nothing.
    An observation is [rows, columns, 1] of greys, [rows, columns] of tiles, or with `observation="none"` the
    bytes of `ram`.

    `info` has "ram", "locked_up", "episode_return" and "episode_length", and with watchpoints "hits" and
    "captures". In the same-step mode, "final_obs" and "final_info" have a row for every env, of which
    "_final_obs" marks those that ended. With autoreset disabled, an env that has ended waits for its reset.
    An env that locks up on an illegal opcode is truncated.

    `swarm` may be written to or restored between steps. Such a change earns no reward, and the episode goes
    on.

    Args:
        rom: A ROM or a zip that holds one, or a built-in name such as "demo".
        num_envs: The number of envs.
        ram: The bytes to gather after each step.
        reward: A function from a `Transition` to each env's reward. By default the reward is 0.
        terminated: A function from a `Transition` to whether each env's episode has ended. By default no
            episode terminates.
        actions: The buttons of each action: by default down, left, right, up, A, B and start. On a GPU, an
            action that is out of range is taken as the nearest one.
        max_episode_steps: The number of steps after which an episode is truncated.
        autoreset_mode: Any of Gymnasium's three modes: "NextStep", "SameStep" or "Disabled".
        render_mode: "rgb_array", for `render` to give the screens of the first `render_envs` envs.
        render_envs: The number of envs whose screens `render` returns.
        copy: Whether to copy the observations on a GPU. If not, the next step overwrites them.
        seed: The seed of the first reset, unless `reset` is given one.
        idle_frames: A reset starts from 0 to this many frames after the start state, by the env's seed.
            Unlike in `Swarm`, the envs' starts differ by default.
        vary_div: Whether a reset also sets the DIV register by the env's seed, as by default it does.
        **options: Any other argument of `Swarm`, such as `state`, `arrays` or `watchpoints`.
    """

    metadata: dict[str, Any] = {"render_modes": ["rgb_array"], "autoreset_mode": AutoresetMode.NEXT_STEP}  # noqa: RUF012

    def __init__(
        self,
        rom: Cartridge | Source,
        num_envs: int = 1,
        *,
        ram: Addresses | Iterable[Item] = (),
        reward: Callable[[Transition], Array] | None = None,
        terminated: Callable[[Transition], Array] | None = None,
        actions: Sequence[int] = _ACTIONS,
        max_episode_steps: int | None = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        render_mode: str | None = None,
        render_envs: int = 16,
        copy: bool = True,
        seed: int | None = None,
        idle_frames: int = 30,
        vary_div: bool = True,
        **options: Any,
    ) -> None:
        if "envs" in options:
            raise TypeError("the number of envs is called num_envs here, as in Gymnasium")
        if render_mode not in (None, "rgb_array"):
            raise ValueError(f'there is no render mode {render_mode!r}; use "rgb_array"')
        if max_episode_steps is not None and max_episode_steps < 1:
            raise ValueError(f"max_episode_steps must be at least 1, and is {max_episode_steps}")
        self.autoreset_mode = AutoresetMode(autoreset_mode)
        self.swarm = swarm = Swarm(rom, num_envs, idle_frames=idle_frames, vary_div=vary_div, **options)
        self.ram = swarm.addresses(ram)
        self.num_envs, self.render_mode, self.max_episode_steps = swarm.envs, render_mode, max_episode_steps
        frame_rate = _FRAMES_PER_SECOND / swarm.frames_per_step
        self.metadata = self.metadata | {"autoreset_mode": self.autoreset_mode, "render_fps": frame_rate}
        self.single_action_space = spaces.Discrete(len(actions))
        self.single_observation_space = self._observation_space()
        self.action_space = batch_space(self.single_action_space, self.num_envs)

        self._library = library = swarm._library
        self._gathered = Addresses([*self.ram, Register.LOCKED_UP])
        self._reward, self._terminated = reward, terminated
        self._buttons = library.from_numpy(checked(library, list(actions), "uint8", "the actions' buttons"))
        self._render_envs, self._copies = min(render_envs, self.num_envs), copy and library.gpu is not None
        self._first_seed: int | None = int(self.np_random.integers(2**62)) if seed is None else seed
        self._ram, self._changes_seen = None, 0
        self._all_false = library.from_numpy(np.zeros(self.num_envs, bool))
        self._is_terminated = self._is_truncated = self._all_false
        self._length = library.cast(self._all_false, "int32")
        self._return = library.cast(self._all_false, "float32")

    @cached_property
    def observation_space(self) -> spaces.Space[Any]:  # type: ignore[override]
        """The space of all the envs' observations, made on demand since its bounds are as large as they."""
        return batch_space(self.single_observation_space, self.num_envs)

    def reset(
        self, *, seed: int | Sequence[int | None] | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Array, dict[str, Any]]:
        """Begins new episodes, and returns the observations and the info. Env n gets the seed `seed + n`.

        `options["reset_mask"]` limits the reset to some envs. Alternatively, `options["slots"]` gives for
        each env the slot of the swarm's pool to begin from, or -1 to go on with its episode.
        """
        mask, slots = reset_options(options)
        if slots is not None:
            if mask is not None:
                raise ValueError('give "reset_mask" or "slots", not both')
            slots = checked(self._library, slots, "int32", "slots")
            mask = slots >= 0
        chosen = ~self._all_false if mask is None else self._one_per_env(mask, "bool", "the reset mask")
        if isinstance(seed, (int, np.integer)):
            super().reset(seed=int(seed))
        if self._first_seed is not None:
            self.swarm.seed(self._first_seed)
            self._first_seed = None
        if seed is not None:
            seeds = range(seed, seed + self.num_envs) if isinstance(seed, (int, np.integer)) else seed
            if len(seeds) != self.num_envs:
                raise ValueError(f"{len(seeds)} seeds were given for {self.num_envs} envs")
            self.swarm.seed([each if on else None for each, on in zip(seeds, self._library.to_numpy(chosen))])
        self._begin_episodes(self._to_library(chosen), slots)
        info = self._read()
        return self._observations(self._copies), info

    def step(self, actions: Array) -> tuple[Array, Array, Array, Array, dict[str, Any]]:
        """Runs a step, given the index of each env's action.

        Returns the observations, the rewards, the terminated and truncated masks, and the info.
        """
        if self._ram is None:
            raise ResetNeeded("call reset before step")
        swarm, library, buttons = self.swarm, self._library, self._buttons_of(actions)
        if swarm._changes != self._changes_seen:
            self._read()
        previous, active = self._ram, ~(self._is_terminated | self._is_truncated)
        is_first = active & (self._length == 0)
        if self.autoreset_mode == AutoresetMode.NEXT_STEP:
            self._begin_episodes(~active)
        swarm.step(buttons, active=active)
        info = self._read()

        transition = Transition(
            ram=library.copy(self._ram),
            previous=previous,
            hits=swarm.hits(),
            captures=swarm.captures(),
            is_first=is_first,
        )
        reward, ends = library.cast(self._all_false, "float32"), self._all_false
        if self._reward is not None:
            reward = library.module.where(active, self._result(self._reward(transition), "reward"), reward)
        if self._terminated is not None:
            ends = self._result(self._terminated(transition), "terminated") != 0
        self._length, self._return = self._length + active, self._return + reward
        is_late = (
            self._all_false if self.max_episode_steps is None else self._length >= self.max_episode_steps
        )
        # An env that waits for its reset goes on saying why.
        self._is_terminated = self._is_terminated | (active & ends)
        self._is_truncated = self._is_truncated | (active & (is_late | info["locked_up"]))
        terminated, truncated = library.copy(self._is_terminated), library.copy(self._is_truncated)
        totals = {"episode_return": library.copy(self._return), "episode_length": library.copy(self._length)}
        hooks = {"hits": transition.hits, "captures": transition.captures} if swarm.watchpoints else {}
        info |= self._with_masks(totals | hooks)

        if self.autoreset_mode == AutoresetMode.SAME_STEP:
            final = {"final_obs": self._observations(library.gpu is not None), "final_info": info}
            self._begin_episodes(terminated | truncated)
            info = info | self._read() | self._with_masks(final, terminated | truncated)
        return self._observations(self._copies), reward, terminated, truncated, info

    def render(self) -> tuple[Any, ...] | None:
        """Returns the first `render_envs` screens as [144, 160, 3] in NumPy, if `render_mode` is set."""
        if self.render_mode is None:
            return None
        return tuple(np.repeat(self.swarm.screen(env)[..., None], 3, -1) for env in range(self._render_envs))

    def close_extras(self, **_: Any) -> None:
        """Closes the swarm. Gymnasium's `close` calls this."""
        if hasattr(self, "swarm"):
            self.swarm.close()

    def _observation_space(self) -> spaces.Box:
        shape = self.swarm.observation_shape
        if self.swarm.observation_dtype != "uint8":
            return spaces.Box(0, 383, shape, np.int16)
        return spaces.Box(0, 255, (len(self.ram),) if 0 in shape else (*shape, 1), np.uint8)

    def _observations(self, copies: bool) -> Array:
        if 0 in self.swarm.observation_shape:
            return self._library.cast(self._ram, "uint8")
        observations = self.swarm.observations().reshape(
            self.num_envs, *self.single_observation_space.shape or ()
        )
        return self._library.copy(observations) if copies else observations

    def _begin_episodes(self, mask: Array, slots: Array | None = None) -> None:
        if slots is None:
            self.swarm.reset(mask)
        else:
            self.swarm.restore(slots)
        where = self._library.module.where
        self._length, self._return = where(mask, 0, self._length), where(mask, 0, self._return)
        self._is_terminated, self._is_truncated = self._is_terminated & ~mask, self._is_truncated & ~mask

    def _read(self) -> dict[str, Any]:
        gathered, self._changes_seen = self.swarm.gather(self._gathered), self.swarm._changes
        self._ram = self._library.cast(gathered[:, :-1], "int32")
        return self._with_masks({"ram": self._library.copy(self._ram), "locked_up": gathered[:, -1] != 0})

    def _with_masks(self, info: dict[str, Any], mask: Array | None = None) -> dict[str, Any]:
        """Adds for each key Gymnasium's mask of the envs that have it."""
        return info | dict.fromkeys((f"_{key}" for key in info), ~self._all_false if mask is None else mask)

    def _buttons_of(self, actions: Array) -> Array:
        actions, last = self._one_per_env(actions, "int32", "actions"), len(self._buttons) - 1
        if isinstance(actions, np.ndarray) and (actions.clip(0, last) != actions).any():
            raise ValueError(
                f"actions are from 0 to {last}, and these from {actions.min()} to {actions.max()}"
            )
        return self._buttons[self._to_library(actions).clip(0, last)]

    def _one_per_env(self, values: Array, dtype: str, what: str) -> Array:
        values = checked(self._library, values, dtype, what)
        if tuple(values.shape) != (self.num_envs,):
            raise ValueError(f"the shape of {what} is {tuple(values.shape)}, for {self.num_envs} envs")
        return values

    def _to_library(self, array: Array) -> Array:
        return self._library.from_numpy(array) if isinstance(array, np.ndarray) else array

    def _result(self, values: Array, name: str) -> Array:
        """Checks the shape of what the user's function `name` returned, and converts it to float32."""
        if tuple(getattr(values, "shape", ())) != (self.num_envs,):
            raise ValueError(
                f"`{name}` must give an array with one value for each of the {self.num_envs} envs"
            )
        return self._library.cast(self._to_library(values), "float32")
