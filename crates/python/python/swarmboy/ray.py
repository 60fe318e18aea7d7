"""One environment over several GPUs or machines, by way of Ray, which must be installed."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import accumulate, pairwise
from operator import attrgetter
from typing import Any

import numpy as np
import ray
from gymnasium.vector import VectorEnv
from gymnasium.vector.utils import batch_space

from . import _checkpoints
from ._arguments import Source, read
from ._arrays import LIBRARIES, map_arrays, one_per_env
from ._env import GameVectorEnv, check_limit
from ._native import Checkpoint
from ._reset import Reset

_SHARED = (
    *("single_observation_space", "single_action_space", "metadata", "render_mode"),
    *("_first_seed", "swarm.arrays", "swarm.slots"),
)
"""The attributes of the first shard's env that stand for all the shards."""


class _Shard:
    def __init__(self, make_env: Callable[[int], GameVectorEnv], envs: int) -> None:
        self.env = make_env(envs)
        if self.env.swarm.is_linked:
            raise ValueError("shards take the envs in turn, which would part a linked pair")
        if self.env.num_envs != envs:
            raise ValueError("make_env must make as many envs as it is told")

    def describe(self) -> Any:
        return attrgetter(*_SHARED)(self.env)

    def call(self, name: str, *args: Any, **kwargs: Any) -> Any:
        found = attrgetter(name)(self.env)
        return found(*args, **kwargs) if callable(found) else found

    def set(self, name: str, value: Any) -> None:
        setattr(self.env, name, value)

    def call_for_arrays(self, name: str, *args: Any, **kwargs: Any) -> list[Any]:
        to_numpy = self.env.swarm._library.to_numpy
        return [map_arrays(to_numpy, part) for part in self.call(name, *args, **kwargs)]


class ShardedVectorEnv(VectorEnv[Any, Any, Any]):
    """A Gymnasium `VectorEnv` whose envs are split among Ray actors, called shards.

    With the same seed and actions, the results are those of one env of the whole size. They come to this
    process's host, over the network if need be, as arrays of the library that the shards use. To keep
    observations on their GPU, run a learner in each actor instead.

    Args:
        make_env: A function from a number of envs to a `GameVectorEnv` of that size, such as
            `lambda envs: swarmboy.make_vec("Snake", envs)`. It runs in each actor, which sees only its own GPU.
        num_envs: The number of envs in all.
        shards: The number of actors.
        **resources: The resources that each actor asks Ray for: by default `num_gpus=1`.
    """

    def __init__(
        self, make_env: Callable[[int], GameVectorEnv], num_envs: int, shards: int, **resources: Any
    ) -> None:
        if not 1 <= shards <= num_envs:
            raise ValueError(f"{num_envs} envs cannot be dealt out to {shards} shards")
        sizes = [len(range(shard, num_envs, shards)) for shard in range(shards)]
        self._parts = [slice(*bounds) for bounds in pairwise(accumulate(sizes, initial=0))]
        self._recipe = make_env, num_envs, shards, resources
        resources = {"num_gpus": 1} | resources
        actor: Any = ray.remote(_Shard).options(**resources)
        self._actors = [actor.remote(make_env, size) for size in sizes]
        needed, there = shards * resources["num_gpus"], ray.cluster_resources().get("GPU", 0)
        if needed > there:
            message = f"waiting for {needed} GPUs, where the cluster has {there:.0f}; num_gpus=0 needs none"
            warnings.warn(message, stacklevel=2)
        *shared, seed, arrays, self._slots = ray.get([shard.describe.remote() for shard in self._actors])[0]
        self.single_observation_space, self.single_action_space, self.metadata, self.render_mode = shared
        self.num_envs, self._library = num_envs, LIBRARIES[arrays](None)
        self.action_space = batch_space(self.single_action_space, num_envs)
        # The shards may have been given one seed, or each have drawn its own.
        seeds = [seed + part.start for part in self._parts]
        ray.get([shard.set.remote("_first_seed", own) for shard, own in zip(self._actors, seeds)])

    @cached_property
    def observation_space(self) -> Any:  # type: ignore[override]
        """The space of all the envs' observations, made on demand since its bounds are as large as they."""
        return batch_space(self.single_observation_space, self.num_envs)

    @property
    def max_episode_steps(self) -> Any:
        """The number of steps after which an episode is truncated, or None. It may be changed between steps."""
        return self.call("max_episode_steps")[0]

    @max_episode_steps.setter
    def max_episode_steps(self, steps: int | None) -> None:
        check_limit(steps)
        ray.get([shard.set.remote("max_episode_steps", steps) for shard in self._actors])

    def reset(
        self, *, seed: int | Sequence[int | None] | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        """Begins new episodes, as `GameVectorEnv.reset` does. Each shard has its own pool of slots."""
        reset = Reset.check(seed, options, self.num_envs, self._slots, self._library)
        calls = [
            shard.call_for_arrays.remote(
                "reset", seed=seeds, options={"reset_mask": mask, "slots": slots, "vary": reset.varies}
            )
            for shard, seeds, mask, slots in zip(
                self._actors, *map(self._split, (reset.seeds, reset.mask, reset.slots))
            )
        ]
        observations, info = self._join(calls)
        return observations, info

    def step(self, actions: Any) -> tuple[Any, Any, Any, Any, dict[str, Any]]:
        """Runs a step in every shard, as `GameVectorEnv.step` does, and joins their results."""
        # No shard may step unless all do.
        actions = one_per_env(
            self._library, self._library.to_numpy(actions), "int32", "actions", self.num_envs
        )
        if not self.action_space.contains(actions):
            raise ValueError(f"the actions are not {self.num_envs} of {self.single_action_space}")
        parts = zip(self._actors, self._split(actions))
        calls = [shard.call_for_arrays.remote("step", own) for shard, own in parts]
        observations, rewards, terminated, truncated, info = self._join(calls)
        return observations, rewards, terminated, truncated, info

    def call(self, name: str, *args: Any, **kwargs: Any) -> list[Any]:
        """Calls a method such as "swarm.set_slot" in each shard's env, or reads an attribute of each."""
        return ray.get([shard.call.remote(name, *args, **kwargs) for shard in self._actors])

    def checkpoint(self) -> Checkpoint:
        """Returns one checkpoint of all the shards, which loads into as many shards of the same sizes."""
        first, *others = self.call("checkpoint")
        arrays = {str(shard): np.frombuffer(bytes(each), np.uint8) for shard, each in enumerate(others, 1)}
        return _checkpoints.with_arrays(first, _checkpoints.SHARDS, arrays)

    def load_checkpoint(self, checkpoint: Checkpoint | Source) -> tuple[Any, dict[str, Any]]:
        """Goes on from a checkpoint, as `GameVectorEnv.load_checkpoint` does."""
        first = read(Checkpoint, checkpoint)
        others = _checkpoints.arrays_of(first, _checkpoints.SHARDS)
        if others is None or len(others) + 1 != len(self._actors):
            raise ValueError(f"the checkpoint is not of a ShardedVectorEnv with {len(self._actors)} shards")
        before = self.call("checkpoint")
        try:
            return self._load([first, *(Checkpoint(each.tobytes()) for each in others.values())])
        except Exception:
            # One shard may have taken its part although another has refused.
            self._load(before)
            raise

    def __reduce__(self) -> tuple[Any, ...]:
        return _resume, (*self._recipe, self.checkpoint(), self.max_episode_steps)

    def render(self) -> Any:
        """Returns the screens that the first shard renders."""
        return ray.get(self._actors[0].call.remote("render"))

    def close_extras(self, **_: Any) -> None:
        """Ends the Ray actors. Gymnasium's `close` calls this."""
        for shard in getattr(self, "_actors", ()) if ray.is_initialized() else ():
            ray.kill(shard)

    def _load(self, checkpoints: list[Checkpoint]) -> tuple[Any, dict[str, Any]]:
        calls = [shard.call_for_arrays.remote("_load", own) for shard, own in zip(self._actors, checkpoints)]
        observations, info = self._join(calls)
        return observations, info

    def _split(self, values: Any) -> list[Any]:
        return [None if values is None else values[part] for part in self._parts]

    def _join(self, calls: list[Any]) -> list[Any]:
        def join(*arrays: Any) -> Any:
            return self._library.from_numpy(np.concatenate(arrays))

        return [map_arrays(join, *parts) for parts in zip(*ray.get(calls))]


def _resume(
    make_env: Any, envs: int, shards: int, resources: Any, checkpoint: Checkpoint, limit: int | None
) -> ShardedVectorEnv:
    env = ShardedVectorEnv(make_env, envs, shards, **resources)
    env.max_episode_steps = limit
    env.load_checkpoint(checkpoint)
    return env
