"""Tens of thousands of Game Boys on one NVIDIA GPU, or on the CPU where there is none.

>>> import swarmboy
>>> env = swarmboy.make_vec("Demo", num_envs=4)  # or "Snake" from the catalogue, or "game.toml"
>>> observations, info = env.reset(seed=0)
>>> observations.shape, info["variables"]["lives"].tolist()
((4, 72, 80, 1), [5, 5, 5, 5])

`make` and `make_vec` turn a game into a Gymnasium environment, and `Swarm` is the emulator beneath them. The
modules `sb3`, `torchrl`, `puffer` and `pettingzoo` adapt an environment to those libraries, and `ray` spreads one over
several GPUs. `watch` shows a training job in a browser, and `ServeMetrics` to Prometheus.
"""

import gymnasium

from . import _native, demo
from ._addresses import Addresses, Register, Span, Watchpoint
from ._env import GameVectorEnv, make_vec
from ._metrics import ServeMetrics
from ._native import (
    EMULATION_REVISION,
    Battery,
    Cartridge,
    Checkpoint,
    Recording,
    Sound,
    State,
    Symbols,
    __version__,
)
from ._single import GameEnv, make
from ._swarm import Swarm
from ._task import Transition
from ._values import Buttons, Status, TileGrid
from ._vector import SwarmVectorEnv
from ._watch import watch

__all__ = [
    "EMULATION_REVISION",
    "Addresses",
    "Battery",
    "Buttons",
    "Cartridge",
    "Checkpoint",
    "GameEnv",
    "GameVectorEnv",
    "Recording",
    "Register",
    "ServeMetrics",
    "Sound",
    "Span",
    "State",
    "Status",
    "Swarm",
    "SwarmVectorEnv",
    "Symbols",
    "TileGrid",
    "Transition",
    "Watchpoint",
    "__version__",
    "demo",
    "make",
    "make_vec",
    "watch",
]

_SINGLE = "swarmboy._single:RegisteredEnv"
gymnasium.register(
    "swarmboy/Demo-v0", _SINGLE, vector_entry_point="swarmboy.demo:make_env", max_episode_steps=1000
)
for _id, _steps in _native.Game.catalogue():
    gymnasium.register(
        _id, _SINGLE, vector_entry_point="swarmboy:make_vec", max_episode_steps=_steps, kwargs={"game": _id}
    )
