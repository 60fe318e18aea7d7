"""Watching a training job in a browser."""

from __future__ import annotations

import sys
from typing import Any

from . import _native
from ._arguments import count
from ._env import GameVectorEnv
from ._single import GameEnv


def watch(env: Any, port: int = 0) -> str:
    """Serves a page that shows an env's screens and returns as it is stepped. Prints and returns its URL.

    The page is served on 127.0.0.1 until the env is closed. While no browser shows it, a step does no more work
    than before. While one does, each step waits for its results, and 16 screens are copied five times a second.

    Args:
        env: An env from `make` or `make_vec`, which may be inside Gymnasium's wrappers.
        port: The port to listen on, or 0 for any that is free.
    """
    inner = getattr(env, "unwrapped", env)
    vector = inner.vector if isinstance(inner, GameEnv) else inner
    if not isinstance(vector, GameVectorEnv):
        raise TypeError(f"watch takes an env from make or make_vec, and was given a {type(env).__name__}")
    if count("port", port) > 65535:
        raise ValueError(f"port must be at most 65535, and is {port}")
    draws_all = "screen" in vector._layout.described["observed"]
    url = _native.Env.watch(vector.swarm._native, port, vector.num_envs if draws_all else vector._render_envs)
    print(f"swarmboy: watch at {url}", file=sys.stderr, flush=True)
    return url
