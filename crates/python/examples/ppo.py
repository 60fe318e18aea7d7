"""Learns the built-in game from its pixels with PPO. On a GPU, no observation ever comes to the host."""

import argparse
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import gymnasium
import torch
from torch import Tensor, nn

import swarmboy  # noqa: F401 - it registers the game

HORIZON, EPOCHS, MINIBATCHES = 16, 2, 8
DISCOUNT, SMOOTHING, CLIP, ENTROPY = 0.95, 0.9, 0.2, 0.01


class Agent(nn.Module):
    def __init__(self, actions: int) -> None:
        super().__init__()
        self.net = nn.Sequential(
            *(nn.Conv2d(16, 32, 2), nn.ReLU()),
            *(nn.Conv2d(32, 64, 3, 2), nn.ReLU()),
            *(nn.Flatten(), nn.Linear(64 * 8 * 9, 256), nn.ReLU()),
            nn.Linear(256, actions + 1),
        )

    def forward(self, screens: Tensor) -> tuple[Tensor, Tensor]:
        """The log-probability of each action, and the value."""
        # Each 4x4 block of pixels becomes 16 channels, which tensor cores are quicker at than one.
        blocks = screens.view(-1, 18, 4, 20, 4).transpose(2, 3).reshape(-1, 18, 20, 16).permute(0, 3, 1, 2)
        with torch.autocast("cuda", torch.bfloat16, enabled=screens.is_cuda):
            out = self.net(1 - blocks / 255).float()
        return out[:, :-1].log_softmax(1), out[:, -1]


def sample(log_probabilities: Tensor) -> Tensor:
    return (log_probabilities - torch.empty_like(log_probabilities).exponential_().log()).argmax(1)


@torch.no_grad()
def mean_score(env: Any, policy: Callable[[Tensor], Tensor]) -> float:
    """Of one whole game in each env."""
    screens, _ = env.reset(seed=10**6)
    scores = torch.zeros(env.num_envs, device=screens.device)
    playing = torch.ones_like(scores, dtype=torch.bool)
    while playing.any():
        screens, reward, terminated, truncated, _ = env.step(policy(screens))
        scores += reward * playing
        playing &= ~(terminated | truncated)
    return float(scores.mean())


@torch.no_grad()
def collect(env: Any, agent: Agent, screens: Tensor) -> tuple[list[Tensor], Tensor, Tensor]:
    """Plays on. Returns the batch to learn from, the next screens, and the scores of the games that ended."""
    steps = []
    for _ in range(HORIZON):
        seen = screens.clone()  # The next step overwrites them.
        log_probabilities, value = agent(seen)
        action = sample(log_probabilities)
        screens, reward, terminated, truncated, info = env.step(action)
        chosen = log_probabilities.gather(1, action[:, None])[:, 0]
        steps.append((seen, action, chosen, value, reward, terminated | truncated, info["episode_return"]))
    seen, action, chosen, value, reward, ended, score = map(torch.stack, zip(*steps))
    advantage, later, later_value = torch.zeros_like(value), torch.zeros_like(value[0]), agent(screens)[1]
    for t in reversed(range(HORIZON)):
        later = advantage[t] = reward[t] + DISCOUNT * ~ended[t] * (later_value + SMOOTHING * later) - value[t]
        later_value = value[t]
    return (
        [x.flatten(0, 1) for x in (seen, action, chosen, advantage, advantage + value)],
        screens,
        score[ended],
    )


def learn(agent: Agent, optimiser: torch.optim.Optimizer, batch: list[Tensor]) -> None:
    for _ in range(EPOCHS):
        for part in torch.randperm(len(batch[0]), device=batch[0].device).chunk(MINIBATCHES):
            seen, action, chosen, advantage, target = (x[part] for x in batch)
            log_probabilities, value = agent(seen)
            ratio = (log_probabilities.gather(1, action[:, None])[:, 0] - chosen).exp()
            advantage = (advantage - advantage.mean()) / (advantage.std() + 1e-8)
            gain = torch.min(ratio * advantage, ratio.clamp(1 - CLIP, 1 + CLIP) * advantage)
            entropy = -(log_probabilities.exp() * log_probabilities).sum(1)
            optimiser.zero_grad()
            (0.25 * (value - target) ** 2 - gain - ENTROPY * entropy).mean().backward()
            nn.utils.clip_grad_norm_(agent.parameters(), 0.5)
            optimiser.step()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--envs", type=int, default=4096)
    parser.add_argument("--seconds", type=float, default=45, help="how long to train")
    parser.add_argument("--curve", type=Path, help="a CSV file to write seconds, steps and score to")
    args = parser.parse_args()

    torch.manual_seed(0)
    env: Any = gymnasium.make_vec(
        "swarmboy/Demo-v0", args.envs, arrays="torch", copy=False, autoreset_mode="SameStep"
    )
    actions = int(env.single_action_space.n)
    baseline = mean_score(
        env, lambda screens: torch.randint(actions, screens.shape[:1], device=screens.device)
    )
    print(f"{env.swarm.backend} ({env.swarm.backend_reason}); random play scores {baseline:.1f}")

    screens, _ = env.reset(seed=0)
    agent = Agent(actions).to(screens.device)
    optimiser = torch.optim.Adam(agent.parameters(), 1e-3)
    curve, start, steps = ["seconds,steps,score"], time.perf_counter(), 0
    while (seconds := time.perf_counter() - start) < args.seconds:
        optimiser.param_groups[0]["lr"] = 1e-3 * (1 - seconds / args.seconds)
        batch, screens, scores = collect(env, agent, screens)
        learn(agent, optimiser, batch)
        steps += HORIZON * args.envs
        if len(scores):
            curve.append(f"{time.perf_counter() - start:.2f},{steps},{scores.mean():.1f}")
            print(f"{seconds:4.0f} s {steps:11,} steps, score {scores.mean():5.1f}", flush=True)

    score = mean_score(env, lambda screens: sample(agent(screens)[0]))
    print(f"trained at {steps / seconds:,.0f} steps per second; it scores {score:.1f} against {baseline:.1f}")
    if args.curve:
        args.curve.write_text("\n".join(curve) + "\n")


if __name__ == "__main__":
    main()
