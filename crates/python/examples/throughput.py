"""Times a game through Gymnasium with torch tensors, against bare steps of a swarm from the same states.

The bare steps are also timed with sound, which is made for one env and for all, and is not taken.
"""

import argparse
import time
from collections.abc import Callable
from typing import Any

import torch

import swarmboy
from swarmboy import Buttons

BUTTONS = [Buttons.RIGHT, Buttons.LEFT, Buttons.UP, Buttons.DOWN, Buttons.A, Buttons.B]


def rate(swarm: swarmboy.Swarm, step: Callable[[Any], object], inputs: torch.Tensor, warmup: int) -> float:
    """Returns the frames a second of the steps that follow the warm-up."""
    for part in inputs[:warmup], inputs[warmup:]:
        start = time.perf_counter()
        for row in part:
            step(row)
        swarm.synchronize()
    return part.numel() * swarm.frames_per_step / (time.perf_counter() - start)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("game", nargs="?", default="Demo")
    parser.add_argument("--envs", type=int, default=65_536)
    parser.add_argument("--warmup", type=int, default=40)
    parser.add_argument("--steps", type=int, default=40)
    args = parser.parse_args()

    bare_rate = 0.0
    for mode in "NextStep", "SameStep":
        # A bare step has no wait, and so the env is timed without one too.
        options = {"arrays": "torch", "autoreset_mode": mode, "actions": BUTTONS, "wait_while": None}
        env: Any = swarmboy.make_vec(args.game, args.envs, **options)  # type: ignore[arg-type]
        own, device = env.swarm, env.reset(seed=0)[0].device
        torch.manual_seed(0)
        actions = torch.randint(len(BUTTONS), (args.warmup + args.steps, args.envs), device=device)
        if not bare_rate:
            starts = [own.save_state(index) for index in range(min(args.envs, 256))]
            step = {"frames_per_step": own.frames_per_step, "hold": own.hold}
            with swarmboy.Swarm(
                own.cartridge, args.envs, arrays="torch", state=starts, vary_div=True, **step
            ) as bare:
                buttons = torch.tensor(BUTTONS, dtype=torch.uint8, device=device)[actions]
                for heard in 0, 1, args.envs:
                    bare.listen(range(heard))
                    bare.seed(0)
                    bare.reset()
                    frames = rate(bare, bare.step, buttons, args.warmup)
                    bare_rate = bare_rate or frames
                    print(
                        f"bare steps on {own.backend}, with the sound of {heard} envs: {frames:,.0f} frames/s"
                    )
        frames = rate(own, env.step, actions, args.warmup)
        print(f"{mode} through Gymnasium: {frames:,.0f} frames/s, {frames / bare_rate:.1%} of that")
        env.close()


if __name__ == "__main__":
    main()
