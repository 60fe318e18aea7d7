"""A swarm for Stable-Baselines3, which must be installed."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from numpy.typing import NDArray
from stable_baselines3.common.vec_env.base_vec_env import VecEnv, VecEnvIndices, VecEnvStepReturn


class SwarmVecEnv(VecEnv):
    """Wraps a `SwarmVectorEnv` or a `ShardedVectorEnv` that has NumPy arrays and `autoreset_mode="SameStep"`.

    An env's info has "ram", and at the end of an episode also "episode", as a `Monitor` would give it.
    """

    def __init__(self, env: VectorEnv[Any, Any, Any]) -> None:
        if env.metadata.get("autoreset_mode") != AutoresetMode.SAME_STEP:
            raise ValueError('Stable-Baselines3 needs an env with autoreset_mode="SameStep"')
        self.env = env
        self._actions: NDArray[Any] | None = None
        super().__init__(env.num_envs, env.single_observation_space, env.single_action_space)
        self.metadata = dict(env.metadata)

    def reset(self) -> NDArray[Any]:
        """Begins a new episode in every env, and returns the observations."""
        seeds: Any = None if all(seed is None for seed in self._seeds) else self._seeds
        observations, _ = self.env.reset(seed=seeds)
        self._reset_seeds()
        if not isinstance(observations, np.ndarray):
            raise TypeError('Stable-Baselines3 needs an env with arrays="numpy"')
        return observations

    def step_async(self, actions: NDArray[Any]) -> None:
        """Stores the actions for `step_wait`, which runs the step."""
        self._actions = actions

    def step_wait(self) -> VecEnvStepReturn:
        """Runs a step with the stored actions, and returns the observations, rewards, dones and infos."""
        observations, rewards, terminated, truncated, info = self.env.step(self._actions)
        final, dones = info["final_info"], terminated | truncated
        keys = [key for key in ("ram", "hits", "captures") if key in final]
        infos: list[dict[str, Any]] = [dict(zip(keys, row)) for row in zip(*(final[key] for key in keys))]
        for env in np.flatnonzero(dones):
            infos[env] |= {
                "terminal_observation": info["final_obs"][env],
                "TimeLimit.truncated": bool(truncated[env] and not terminated[env]),
                "episode": {"r": float(final["episode_return"][env]), "l": int(final["episode_length"][env])},
            }
        return observations, rewards, dones, infos

    def close(self) -> None:
        """Closes the wrapped env."""
        self.env.close()

    def get_images(self) -> Sequence[Any]:
        """Returns the screens that the wrapped env renders, or none if it has no render mode."""
        return self.env.render() or ()

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        """Returns an attribute of the one wrapped env, repeated for each index."""
        return [getattr(self.env, attr_name) for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        """Sets an attribute of the wrapped env. Raises ValueError unless `indices` covers all the envs."""
        self._check_all(indices)
        setattr(self.env, attr_name, value)

    def env_method(
        self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any
    ) -> list[Any]:
        """Calls a method of the wrapped env once, and returns its result repeated for each env.

        Raises ValueError unless `indices` covers all the envs.
        """
        self._check_all(indices)
        return [getattr(self.env, method_name)(*args, **kwargs)] * self.num_envs

    def env_is_wrapped(self, wrapper_class: type, indices: VecEnvIndices = None) -> list[bool]:
        """Returns False for each index, since the envs of a swarm have no wrappers of their own."""
        return [False for _ in self._get_indices(indices)]

    def _check_all(self, indices: VecEnvIndices) -> None:
        if set(self._get_indices(indices)) != set(range(self.num_envs)):
            raise ValueError("the envs of a swarm are one object, so this cannot be done to only some")
