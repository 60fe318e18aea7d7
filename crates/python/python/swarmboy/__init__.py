"""Tens of thousands of Game Boys on one NVIDIA GPU, or on the CPU where there is none.

>>> import numpy as np, swarmboy
>>> swarm = swarmboy.Swarm("demo", envs=4)
>>> swarm.step(np.full(4, swarmboy.Buttons.UP))
>>> swarm.observations().shape, swarm.gather([0xC000, range(0xC100, 0xC140)]).shape
((4, 72, 80), (4, 65))

`SwarmVectorEnv` wraps a swarm as a Gymnasium environment. `swarmboy.sb3` adapts that environment to
Stable-Baselines3, and `swarmboy.ray` spreads it over several GPUs.
"""

import gymnasium

from . import demo
from ._addresses import Addresses, Register, Span, Watchpoint
from ._native import EMULATION_REVISION, Battery, Cartridge, Recording, State, Symbols, __version__
from ._swarm import Swarm
from ._values import Buttons, Status, TileGrid
from ._vector import SwarmVectorEnv, Transition

__all__ = [
    "EMULATION_REVISION",
    "Addresses",
    "Battery",
    "Buttons",
    "Cartridge",
    "Recording",
    "Register",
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
]

gymnasium.register("swarmboy/Demo-v0", vector_entry_point="swarmboy.demo:make_env", max_episode_steps=1000)
