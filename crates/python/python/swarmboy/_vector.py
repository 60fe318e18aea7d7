"""A swarm as a Gymnasium environment."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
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


class SwarmVectorEnv(VectorEnv[Any, Any, Any]):
    """A `Swarm` as a Gymnasium `VectorEnv`, whose reward and end are functions of the envs' RAM.

    Everything is an array of the swarm's library, and with torch or cupy on a GPU a step waits for nothing.
    An observation is [rows, columns, 1] of greys, [rows, columns] of tiles, or with `observation="none"` the
    bytes of `ram`.

    `info` has "ram", "locked_up", "episode_return" and "episode_length", and with watchpoints "hits" and
    "captures". In the same-step mode, "final_obs" and "final_info" have a row for every env, of which
    "_final_obs" marks those that ended. With autoreset disabled, an env that has ended waits for its reset. An
    env that locks up on an illegal opcode is truncated.

    Args:
        rom: As for `Swarm`.
        num_envs: The number of envs.
        ram: The bytes to gather after each step.
        reward: Gives each env's reward from `(ram, previous)`: those bytes after the step and before it, as
            [envs, bytes] of int32. By default it is 0.
        terminated: Gives whether each env's episode has ended, from `ram`. By default none does.
        actions: The buttons of each action: by default down, left, right, up, A, B and start. On a GPU, an
            action that is out of range is taken as the nearest one.
        max_episode_steps: Truncates an episode after that many steps.
        autoreset_mode: Any of Gymnasium's three.
        render_mode: "rgb_array", for `render` to give the screens of the first `render_envs` envs.
        render_envs: See `render_mode`.
        copy: Whether to copy the observations on a GPU. If not, the next step overwrites them.
        idle_frames: As for `Swarm`, but by default the envs' starts differ.
        vary_div: The same.
        **options: Any other argument of `Swarm`, such as `state`, `arrays` or `watchpoints`.
    """

    metadata: dict[str, Any] = {"render_modes": ["rgb_array"], "autoreset_mode": AutoresetMode.NEXT_STEP}  # noqa: RUF012

    def __init__(
        self,
        rom: Cartridge | Source,
        num_envs: int = 1,
        *,
        ram: Addresses | Iterable[Item] = (),
        reward: Callable[[Array, Array], Array] | None = None,
        terminated: Callable[[Array], Array] | None = None,
        actions: Sequence[int] = _ACTIONS,
        max_episode_steps: int | None = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        render_mode: str | None = None,
        render_envs: int = 16,
        copy: bool = False,
        idle_frames: int = 30,
        vary_div: bool = True,
        **options: Any,
    ) -> None:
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
        self._is_seeded, self._ram = "seed" in options, None
        self._none = library.from_numpy(np.zeros(self.num_envs, bool))
        self._ended = self._none
        self._length = library.cast(self._none, "int32")
        self._return = library.cast(self._none, "float32")

    @property
    def observation_space(self) -> spaces.Space[Any]:  # type: ignore[override]
        """The space of all envs' observations. It is made on demand, since its bounds are as large as they."""
        if "_observation_space_" not in vars(self):
            self._observation_space_ = batch_space(self.single_observation_space, self.num_envs)
        return self._observation_space_

    def reset(
        self, *, seed: int | Sequence[int | None] | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Array, dict[str, Any]]:
        """Resets every env, or those of `options["reset_mask"]`. Env n gets the seed `seed + n`."""
        mask = (options or {}).get("reset_mask")
        chosen = (
            ~self._none if mask is None else self._own(checked(self._library, mask, "bool", "the reset mask"))
        )
        if tuple(chosen.shape) != (self.num_envs,):
            raise ValueError(f"the reset mask has the shape {tuple(chosen.shape)}, for {self.num_envs} envs")
        if isinstance(seed, (int, np.integer)):
            super().reset(seed=int(seed))
        elif seed is None and not self._is_seeded:
            seed = int(self.np_random.integers(2**62))
        if seed is not None:
            seeds = range(seed, seed + self.num_envs) if isinstance(seed, (int, np.integer)) else seed
            if len(seeds) != self.num_envs:
                raise ValueError(f"{len(seeds)} seeds were given for {self.num_envs} envs")
            self.swarm.seed([each if on else None for each, on in zip(seeds, self._library.to_numpy(chosen))])
            self._is_seeded = True
        self._begin_episodes(chosen)
        info = self._read()
        return self._observations(self._copies), info

    def step(self, actions: Array) -> tuple[Array, Array, Array, Array, dict[str, Any]]:
        """Takes a step, given the number of each env's action."""
        if self._ram is None:
            raise ResetNeeded("call reset before step")
        library, where, previous = self._library, self._library.module.where, self._ram
        buttons, active = self._buttons_of(actions), ~self._ended
        if self.autoreset_mode == AutoresetMode.NEXT_STEP:
            self._begin_episodes(self._ended)
        self.swarm.step(buttons, active=active)
        info = self._read()

        reward = library.cast(self._none, "float32")
        if self._reward is not None:
            reward = where(
                active, self._per_env(self._reward(self._ram, previous), "float32", "reward"), reward
            )
        ends = self._none if self._terminated is None else self._terminated(self._ram)
        self._length, self._return = self._length + active, self._return + reward
        is_late = self._none if self.max_episode_steps is None else self._length >= self.max_episode_steps
        # An env that waits for its reset goes on saying why.
        counts = active | self._ended
        terminated = self._per_env(ends, "bool", "terminated") & counts
        truncated = (is_late | info["locked_up"]) & counts
        self._ended = terminated | truncated
        info |= self._marked({"episode_return": self._return, "episode_length": self._length})
        if self.swarm.watchpoints:
            info |= self._marked({"hits": self.swarm.hits(), "captures": self.swarm.captures()})

        if self.autoreset_mode == AutoresetMode.SAME_STEP:
            ended = self._ended
            final = {"final_obs": self._observations(library.gpu is not None), "final_info": info}
            self._begin_episodes(ended)
            info = info | self._read() | self._marked(final, ended)
        return self._observations(self._copies), reward, terminated, truncated, info

    def render(self) -> tuple[Any, ...] | None:
        """The first envs' screens, each as [144, 160, 3] in NumPy."""
        if self.render_mode is None:
            return None
        return tuple(np.repeat(self.swarm.screen(env)[..., None], 3, -1) for env in range(self._render_envs))

    def close_extras(self, **_: Any) -> None:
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

    def _begin_episodes(self, mask: Array) -> None:
        self.swarm.reset(mask)
        where = self._library.module.where
        self._length, self._return = where(mask, 0, self._length), where(mask, 0, self._return)
        self._ended = self._ended & ~mask

    def _read(self) -> dict[str, Any]:
        gathered = self.swarm.gather(self._gathered)
        self._ram = self._library.cast(gathered[:, :-1], "int32")
        return self._marked({"ram": self._ram, "locked_up": gathered[:, -1] != 0})

    def _marked(self, info: dict[str, Any], mask: Array | None = None) -> dict[str, Any]:
        """Adds for each key Gymnasium's mask of the envs that have it."""
        return info | dict.fromkeys((f"_{key}" for key in info), ~self._none if mask is None else mask)

    def _buttons_of(self, actions: Array) -> Array:
        actions, last = checked(self._library, actions, "int32", "actions"), len(self._buttons) - 1
        if tuple(actions.shape) != (self.num_envs,):
            raise ValueError(f"the actions have the shape {tuple(actions.shape)}, for {self.num_envs} envs")
        if isinstance(actions, np.ndarray) and (actions.clip(0, last) != actions).any():
            raise ValueError(
                f"actions are from 0 to {last}, and these from {actions.min()} to {actions.max()}"
            )
        return self._buttons[self._own(actions).clip(0, last)]

    def _own(self, array: Array) -> Array:
        return self._library.from_numpy(array) if isinstance(array, np.ndarray) else array

    def _per_env(self, values: Array, dtype: str, name: str) -> Array:
        if tuple(getattr(values, "shape", ())) != (self.num_envs,):
            raise ValueError(
                f"`{name}` must give an array with one value for each of the {self.num_envs} envs"
            )
        return self._library.cast(self._own(values), dtype)
