"""The results of an env's steps, as the arrays, observations and infos that Gymnasium expects."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
from gymnasium import spaces

from . import _native
from ._arrays import Array
from ._swarm import Swarm
from ._task import Transition

_DTYPES = {"f32": "float32", "bool": "bool", "i32": "int32", "u8": "uint8", "i64": "int64", "i16": "int16"}
_LAST_TILE = 383
STEP_KEYS = (
    *("reward_terms", "episode_return", "episode_length", "hits", "captures"),
    *("active", "waiting", "waited_frames", "wait_timed_out"),
)
"""The keys of `info` that describe a step. The others describe the env as it now is."""


class Layout:
    """The names and shapes of an env's results, which stay the same from step to step."""

    def __init__(self, swarm: Swarm, games: int) -> None:
        self.swarm, self.games = swarm, games
        self.described = described = _native.Env.describe(swarm._native)
        self.variables = [name for name, *_ in described["variables"]]
        ends = pairwise(accumulate((captured for _, captured in described["hooks"]), initial=0))
        self.captures = [(name, slice(*end)) for (name, _), end in zip(described["hooks"], ends)]
        sizes = dict(described["hooks"])
        if unlike := [name for name, captured in described["hooks"] if sizes[name] != captured]:
            raise ValueError(f"the games' hooks called {unlike[0]} capture different numbers of bytes")

        shown = [self.variables.index(name) for name in described["observed_variables"] or self.variables]
        self.shown_variables = swarm._library.from_numpy(np.array(shown, np.int64))
        bounds = np.array([described["variables"][at][1:] for at in shown], np.float32).reshape(-1, 2)
        depth = described["frame_stack"]
        tile_depth = 1 if "screen" in described["observed"] else depth

        def stacked(shape: Sequence[int], depth: int) -> tuple[int, ...]:
            """Returns the shape of a stack, whose last axis has each frame's channels in turn."""
            return (*shape[:2], depth * math.prod(shape[2:]))

        tiles = tuple(described["tile_shape"])
        boxes: dict[str, Any] = {
            "screen": (0, 255, stacked(swarm.observation_shape, depth), np.uint8),
            "tiles": (0, _LAST_TILE, stacked(tiles, tile_depth) if tile_depth > 1 else tiles, np.int16),
            "variables": (bounds[:, 0], bounds[:, 1], None, np.float32),
            "ram": (0, 255, (described["columns"]["ram"][1],), np.uint8),
            "sound": (0, 255, (4, 3), np.uint8),
        }
        self.parts: dict[str, Any] = {part: spaces.Box(*boxes[part]) for part in described["observed"]}

    def space(self) -> spaces.Space[Any]:
        """Returns the space of one env's observation, as the game file describes it."""
        return (
            spaces.Dict(self.parts) if self.described["observes_table"] else next(iter(self.parts.values()))
        )

    def name_hits(self, hits: Array) -> dict[str, Array]:
        return add_by_name(zip((name for name, _ in self.captures), hits.T))

    def name_captures(self, captures: Array) -> dict[str, Array]:
        return add_by_name(
            (name, captures[:, part]) for name, part in self.captures if part.stop > part.start
        )


class Results:
    """A copy of an env's results at one moment. Its arrays are views of that one copy."""

    def __init__(self, layout: Layout) -> None:
        self._layout, self._library = layout, layout.swarm._library
        self._columns = layout.described["columns"]
        # The columns from this one on are the env's own business.
        end = self._columns["to_reset"][0]
        self._bytes = layout.swarm._fetch(
            layout.swarm._native, lambda native, there: _native.Env.results(native, end, there), "uint8"
        )

    def rows(self, column: str) -> Array:
        """Returns a column as [envs, elements]."""
        return self._view(column, (self._layout.swarm.envs, self._columns[column][1]))

    def __getitem__(self, column: str) -> Array:
        """Returns a column that has one element for each env."""
        return self._view(column, (self._layout.swarm.envs,))

    def variables(self, column: str = "variables") -> dict[str, Array]:
        return dict(zip(self._layout.variables, self.rows(column).T))

    def transition(self, hides_ended_step: bool = False) -> Transition:
        """Returns what a task's functions are given.

        An env that was reset in the step that ended it still has that step's results. With `hides_ended_step`,
        it is shown as it would be after any other reset.
        """
        cast, where = self._library.cast, self._library.module.where
        active, steps, action = self["active"], self["lengths"], self["actions"]
        hits, captures = self.rows("hits"), self.rows("captures")
        if hides_ended_step:
            goes_on = ~self["restarted"]
            active, steps, action = active & goes_on, where(goes_on, steps, 0), where(goes_on, action, 0)
            hits, captures = where(goes_on[:, None], hits, 0), where(goes_on[:, None], captures, 0)
        return Transition(
            ram=cast(self.rows("ram"), "int32"),
            previous=cast(self.rows("previous_ram"), "int32"),
            hits=hits,
            captures=captures,
            is_first=active & (steps == 1),
            action=action,
            steps=steps,
            active=active,
            game=self["games"],
            variables=self.variables(),
            previous_variables=self.variables("previous_variables"),
            named_hits=self._layout.name_hits(hits),
            named_captures=self._layout.name_captures(captures),
            swarm=self._layout.swarm,
        )

    def observations(self, copies: bool) -> Any:
        """Returns the observations that the game file describes, which must not have changed since."""
        layout, parts = self._layout, {}
        for part, box in layout.parts.items():
            if part == "variables":
                parts[part] = self._library.cast(self.rows(part)[:, layout.shown_variables], "float32")
            elif part in ("ram", "sound") or (part == "tiles" and "screen" in layout.parts):
                parts[part] = self.rows(part).reshape(layout.swarm.envs, *box.shape)
            else:
                parts[part] = layout.swarm._result(
                    _native.Env.observations, box.shape, box.dtype.name, copies
                )
        return parts if layout.described["observes_table"] else parts[part]

    def state_info(self) -> dict[str, Any]:
        """Returns the part of `info` that describes the envs as they now are."""
        info = {"variables": self.variables(), "locked_up": self["locked_up"]}
        if self._columns["ram"][1]:
            info["ram"] = self.rows("ram")
        if self._layout.described["counts_visits"]:
            info["visits_full"] = self["visits_full"]
        if self._layout.games > 1:
            info["game"] = self["games"]
        return info

    def step_info(self, added_terms: dict[str, Array]) -> dict[str, Any]:
        """Returns the part of `info` that describes the step, with the terms that Python has added."""
        described = self._layout.described
        terms = [*zip(described["reward_terms"], self.rows("reward_terms").T), *added_terms.items()]
        info = {
            "reward_terms": add_by_name(iter(terms)),
            "episode_return": self["returns"],
            "episode_length": self["lengths"],
        }
        if described["hooks"]:
            info["hits"] = self._layout.name_hits(self.rows("hits"))
            info["captures"] = self._layout.name_captures(self.rows("captures"))
        if described["waits"]:
            info |= {name: self[name] for name in ("active", "waiting", "waited_frames", "wait_timed_out")}
        return info

    def _view(self, column: str, shape: tuple[int, ...]) -> Array:
        start, length, element = self._columns[column]
        dtype = _DTYPES[element]
        part = self._bytes[start : start + shape[0] * length * np.dtype(dtype).itemsize]
        if self._library.gpu is None:
            return self._library.from_numpy(part.view(dtype).reshape(shape))
        return self._library.view(part, dtype).reshape(shape)


def add_by_name(arrays: Iterator[tuple[str, Array]]) -> dict[str, Array]:
    sums: dict[str, Array] = {}
    for name, array in arrays:
        sums[name] = sums[name] + array if name in sums else array
    return sums


def each_env(info: dict[str, Any], envs: int) -> list[dict[str, Any]]:
    """Splits an `info` of NumPy arrays into a dict for each env, without Gymnasium's masks."""
    rows: list[dict[str, Any]] = [{} for _ in range(envs)]
    for key, value in info.items():
        if not key.startswith("_"):
            is_flat = not isinstance(value, dict) and value.ndim == 1
            values = (
                each_env(value, envs) if isinstance(value, dict) else value.tolist() if is_flat else value
            )
            for row, own in zip(rows, values):
                row[key] = own
    return rows
