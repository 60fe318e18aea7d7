"""Times the built-in game through Gymnasium, with torch tensors, a gather of 400 bytes and autoreset."""

import argparse
import time
from typing import Any

import gymnasium
import torch

import swarmboy


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--envs", type=int, default=65_536)
    parser.add_argument("--warmup", type=int, default=40)
    parser.add_argument("--steps", type=int, default=40)
    args = parser.parse_args()

    for mode in (gymnasium.vector.AutoresetMode.NEXT_STEP, gymnasium.vector.AutoresetMode.SAME_STEP):
        ram = [range(0xC100, 0xC100 + 397)]  # With the game's own three.
        env: Any = gymnasium.make_vec(
            "swarmboy/Demo-v0", args.envs, arrays="torch", copy=False, ram=ram, autoreset_mode=mode
        )
        swarm: swarmboy.Swarm = env.swarm
        device, ended = env.reset(seed=0)[0].device, 0
        for steps in (args.warmup, args.steps):
            start = time.perf_counter()
            for _ in range(steps):
                ended += env.step(torch.randint(6, (args.envs,), device=device))[2].sum()
            swarm.synchronize()
            rate = steps * args.envs / (time.perf_counter() - start)
        frames = rate * swarm.frames_per_step
        print(f"{mode.value} on {swarm.backend}: {rate:,.0f} steps/s, {frames:,.0f} frames/s, {ended} resets")
        env.close()


if __name__ == "__main__":
    main()
