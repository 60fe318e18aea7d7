"""Learns the built-in game for two by playing against itself, and then meets a random player.

    python self_play.py --seconds 60 --gif duel.gif

Each even env is linked to the next. Both players see the game from their own side, so one policy plays both.
"""

import argparse
import time
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

import swarmboy

SIGHT, HORIZON, DISCOUNT = 5, 8, 0.9
"""How many tiles the agent sees in each direction, how many steps make an update, and the discount."""
SIDE, OTHER_CYCLE = 2 * SIGHT + 1, 5


def look(tiles: Tensor, info: dict[str, Any]) -> Tensor:
    """Returns the walls and the other cycle in a square around each player's own."""
    near = torch.arange(-SIGHT, SIGHT + 1, device=tiles.device)
    rows = (info["variables"]["y"][:, None] + near).clamp(0, 17)
    columns = (info["variables"]["x"][:, None] + near).clamp(0, 19)
    envs = torch.arange(len(tiles), device=tiles.device)
    square = tiles[envs[:, None, None], rows[:, :, None], columns[:, None, :]].flatten(1)
    return torch.cat([square != 0, square == OTHER_CYCLE], 1).float()


def decide(agent: nn.Module, seen: Tensor) -> tuple[Tensor, Tensor]:
    """Returns the log-probability of each action, and the value."""
    out = agent(seen)
    return out[:, :4].log_softmax(1), out[:, 4]


def train(env: swarmboy.GameVectorEnv, agent: nn.Module, seconds: float) -> None:
    """Trains an actor and a critic on both players' steps."""
    seen = look(*env.reset(seed=0))
    optimiser = torch.optim.Adam(agent.to(seen.device).parameters(), 2e-3)
    start, steps = time.perf_counter(), 0
    while time.perf_counter() - start < seconds:
        taken = []
        for _ in range(HORIZON):
            logs, value = decide(agent, seen)
            action = logs.exp().multinomial(1)
            tiles, reward, ended, _, info = env.step(action[:, 0])
            # A draw is a crash too, and would otherwise be a cheap way out.
            reward = reward - (info["final_info"]["variables"]["outcome"] == 3) * 0.5
            taken.append((logs.gather(1, action)[:, 0], -(logs.exp() * logs).sum(1), value, reward, ended))
            seen = look(tiles, info)
        target, loss = decide(agent, seen)[1].detach(), torch.zeros((), device=seen.device)
        for chosen, entropy, value, reward, ended in reversed(taken):
            target = reward + DISCOUNT * ~ended * target
            loss += (0.5 * (target - value) ** 2 - chosen * (target - value).detach() - 0.01 * entropy).mean()
        optimiser.zero_grad()
        torch.autograd.backward(loss)
        optimiser.step()
        steps += HORIZON * env.num_envs
    print(f"trained for {steps:,} steps")


@torch.no_grad()
def evaluate(env: swarmboy.GameVectorEnv, agent: nn.Module, gif: Path | None) -> str:
    """Plays one game in each pair, with the agent as the first player and a random one as the second."""
    tiles, info = env.reset(seed=10**9)
    if gif:
        env.swarm.start_recording(0)
    while not info["variables"]["outcome"].all():
        actions = decide(agent.to(tiles.device), look(tiles, info))[0].argmax(1)
        actions[1::2].random_(4)
        tiles, *_, info = env.step(actions)
    if gif:
        env.swarm.stop_recording(0).replay(env.swarm.cartridge, gif=gif)
    won, lost, drawn = info["variables"]["outcome"][::2].bincount(minlength=4)[1:].tolist()
    return f"wins {won}, loses {lost} and draws {drawn}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--pairs", type=int, default=128, help="how many pairs to train and evaluate in")
    parser.add_argument("--seconds", type=float, default=60, help="how long to train")
    parser.add_argument("--backend", default="auto")
    parser.add_argument("--gif", type=Path, help="a file to film one game of the evaluation in")
    args = parser.parse_args()

    def make(mode: str) -> swarmboy.GameVectorEnv:
        options = {"observation": "tiles", "backend": args.backend, "autoreset_mode": mode}
        return swarmboy.make_vec("Duel", 2 * args.pairs, arrays="torch", **options)

    torch.manual_seed(0)
    agent = nn.Sequential(nn.Linear(2 * SIDE**2, 128), nn.ReLU(), nn.Linear(128, 5))
    before = evaluate(make("Disabled"), agent, None)
    train(make("SameStep"), agent, args.seconds)
    print(f"against random play it {evaluate(make('Disabled'), agent, args.gif)}, and untrained it {before}")


if __name__ == "__main__":
    main()
