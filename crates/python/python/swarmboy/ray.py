"""One environment over several GPUs or machines, by way of Ray, which must be installed."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Sequence
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
import ray
from gymnasium.vector import VectorEnv
from gymnasium.vector.utils import batch_space

from ._vector import SwarmVectorEnv, reset_options


class _Shard:
    def __init__(self, make_env: Callable[[int], SwarmVectorEnv], envs: int) -> None:
        self.env = make_env(envs)
        if self.env.swarm.arrays != "numpy" or self.env.num_envs != envs:
            raise ValueError('make_env must make as many envs as it is told, with arrays="numpy"')

    def describe(self) -> tuple[Any, ...]:
        env = self.env
        return (
            env.single_observation_space,
            env.single_action_space,
            env.metadata,
            env.render_mode,
            env._first_seed,
        )

    def call(self, method: str, *args: Any, **kwargs: Any) -> Any:
        return getattr(self.env, method)(*args, **kwargs)


class ShardedVectorEnv(VectorEnv[Any, Any, Any]):
    """A Gymnasium `VectorEnv` whose envs are split among Ray actors, called shards.

    With the same seed and actions, the results are those of one swarm. They come back as NumPy arrays, over
    the network if need be. To keep observations on their GPU, run a learner in each actor instead.

    Args:
        make_env: A function from a number of envs to a `SwarmVectorEnv` of that size. It runs in each actor,
            which sees only its own GPU.
        num_envs: The number of envs in all.
        shards: The number of actors.
        **resources: The resources that each actor asks Ray for: by default `num_gpus=1`.
    """

    def __init__(
        self, make_env: Callable[[int], SwarmVectorEnv], num_envs: int, shards: int, **resources: Any
    ) -> None:
        if not 1 <= shards <= num_envs:
            raise ValueError(f"{num_envs} envs cannot be dealt out to {shards} shards")
        sizes = [len(range(shard, num_envs, shards)) for shard in range(shards)]
        self._parts = [slice(*bounds) for bounds in pairwise(accumulate(sizes, initial=0))]
        resources = {"num_gpus": 1} | resources
        actor: Any = ray.remote(_Shard).options(**resources)
        self._actors = [actor.remote(make_env, size) for size in sizes]
        needed, there = shards * resources["num_gpus"], ray.cluster_resources().get("GPU", 0)
        if needed > there:
            message = f"waiting for {needed} GPUs, where the cluster has {there:.0f}; num_gpus=0 needs none"
            warnings.warn(message, stacklevel=2)
        described = ray.get([shard.describe.remote() for shard in self._actors])[0]
        self.single_observation_space, self.single_action_space, self.metadata, self.render_mode = described[
            :4
        ]
        self._first_seed: int | None = described[4]
        self.num_envs = num_envs
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)

    def reset(
        self, *, seed: int | Sequence[int | None] | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        """Begins new episodes, as `SwarmVectorEnv.reset` does. Each shard has its own pool of slots."""
        mask, slots = reset_options(options)
        # The shards may have been given one seed, or each have drawn its own.
        seed, self._first_seed = self._first_seed if seed is None else seed, None
        seeds = range(seed, seed + self.num_envs) if isinstance(seed, (int, np.integer)) else seed
        masks, slots = self._split(mask, "mask elements"), self._split(slots, "slots")
        calls = [
            shard.call.remote("reset", seed=own, options={"reset_mask": mask, "slots": slot})
            for shard, own, mask, slot in zip(self._actors, self._split(seeds, "seeds"), masks, slots)
        ]
        observations, info = map(_join, zip(*ray.get(calls)))
        return observations, info

    def step(self, actions: Any) -> tuple[Any, Any, Any, Any, dict[str, Any]]:
        """Runs a step in every shard, as `SwarmVectorEnv.step` does, and joins their results."""
        # No shard may step unless all do.
        if not self.action_space.contains(actions := np.asarray(actions)):
            raise ValueError(f"the actions are not {self.num_envs} of {self.single_action_space}")
        calls = [
            shard.call.remote("step", own)
            for shard, own in zip(self._actors, self._split(actions, "actions"))
        ]
        observations, rewards, terminated, truncated, info = map(_join, zip(*ray.get(calls)))
        return observations, rewards, terminated, truncated, info

    def render(self) -> Any:
        """Returns the screens that the first shard renders."""
        return ray.get(self._actors[0].call.remote("render"))

    def close_extras(self, **_: Any) -> None:
        """Ends the Ray actors. Gymnasium's `close` calls this."""
        for shard in getattr(self, "_actors", ()) if ray.is_initialized() else ():
            ray.kill(shard)

    def _split(self, values: Any, what: str) -> list[Any]:
        if values is not None and len(values) != self.num_envs:
            raise ValueError(f"{len(values)} {what} were given for {self.num_envs} envs")
        return [None if values is None else values[part] for part in self._parts]


def _join(parts: Sequence[Any]) -> Any:
    if isinstance(parts[0], dict):
        return {key: _join([part[key] for part in parts]) for key in parts[0]}
    return np.concatenate(parts)
