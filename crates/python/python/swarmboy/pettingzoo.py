"""A game for two as a PettingZoo environment. PettingZoo must be installed."""

from __future__ import annotations

from typing import Any

import numpy as np
from gymnasium import spaces
from pettingzoo import ParallelEnv  # type: ignore[import-untyped]

from ._arrays import map_arrays
from ._env import Game, GameVectorEnv
from ._results import each_env

_FIXED: dict[str, Any] = {"num_envs": 2, "arrays": "numpy", "autoreset_mode": "Disabled"}
_PLAYERS = ("player_0", "player_1")


class SwarmParallelEnv(ParallelEnv):  # type: ignore[misc]
    """One linked pair of Game Boys, whose agents are "player_0" and "player_1".

    It takes the options of `GameVectorEnv`, and `vector` is that env. A game without the key `link` is linked to
    a copy of itself. For many pairs at once, use `swarmboy.make_vec`, whose even envs are the first players.
    """

    metadata: dict[str, Any] = {"name": "swarmboy", "render_modes": ["rgb_array"]}  # noqa: RUF012

    def __init__(self, game: Game = "Duel", **options: Any) -> None:
        for key in options.keys() & _FIXED.keys():
            raise TypeError(f"a single pair has no option {key}: use make_vec")
        options = {"link": True, "threads": 1} | options
        self.vector = GameVectorEnv(game, **options, **_FIXED)
        if not self.vector.swarm.is_linked:
            raise ValueError("a game for two needs its link")
        self.render_mode = self.vector.render_mode
        self.metadata = self.metadata | {"render_fps": self.vector.metadata["render_fps"]}
        self.possible_agents = list(_PLAYERS)
        self.agents: list[str] = []

    def observation_space(self, agent: str) -> spaces.Space[Any]:
        """Returns the space of an agent's observations, which is the same for both."""
        return self.vector.single_observation_space

    def action_space(self, agent: str) -> spaces.Space[Any]:
        """Returns the space of an agent's actions, which is the same for both."""
        return self.vector.single_action_space

    def reset(
        self, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[dict[str, Any], dict[str, Any]]:
        """Begins an episode, and returns each agent's observation and info. `options["slots"]` is a slot to begin from."""
        known = {key: value for key, value in (options or {}).items() if key in ("slots", "vary")}
        observations, info = self.vector.reset(seed=seed, options=known)
        self.agents = list(_PLAYERS)
        return _of_players(observations), dict(zip(_PLAYERS, each_env(info, 2)))

    def step(self, actions: dict[str, Any]) -> tuple[dict[str, Any], ...]:
        """Runs a step. Returns each agent's observation, reward, terminated, truncated and info. Both end together."""
        if not self.agents:
            raise RuntimeError("there is no episode under way: call reset")
        if actions.keys() != {*_PLAYERS}:
            raise ValueError(f"the actions must be those of {' and '.join(_PLAYERS)}")
        observations, *results, info = self.vector.step(
            np.reshape([actions[player] for player in _PLAYERS], 2)
        )
        if results[1].any() or results[2].any():
            self.agents = []
        rows = [*(result.tolist() for result in results), each_env(info, 2)]
        return _of_players(observations), *(dict(zip(_PLAYERS, row)) for row in rows)

    def render(self) -> Any:
        """Returns both screens side by side as [144, 320, 3], if `render_mode` is set."""
        screens = self.vector.render()
        return np.hstack(screens) if screens else None

    def close(self) -> None:
        """Frees the pair, after which it cannot be used."""
        self.vector.close()


def _of_players(observations: Any) -> dict[str, Any]:
    def row(index: int) -> Any:
        return map_arrays(lambda rows: rows[index], observations)

    return {player: row(index) for index, player in enumerate(_PLAYERS)}
