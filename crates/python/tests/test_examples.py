"""The examples, as a user would run them."""

import subprocess
import sys
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

pytest.importorskip("torch")
FOLDER = Path(__file__).parents[1] / "examples"


def command(line):
    script, *arguments = line.split()
    return [sys.executable, FOLDER / script, *arguments]


def last_line(line, folder):
    run = subprocess.run(command(line), cwd=folder, check=True, capture_output=True, text=True)
    return run.stdout.splitlines()[-1]


def test_ppo_trains_saves_loads_and_films(tmp_path):
    assert "it scores" in last_line("ppo.py --envs 2 --seconds 0.1 --save bee.pt", tmp_path)
    assert "it scores" in last_line("ppo.py --episodes 2 --seconds 0 --load bee.pt --gif bee.gif", tmp_path)
    assert (tmp_path / "bee.gif").read_bytes().startswith(b"GIF89a")


def test_self_play_trains_and_films(tmp_path):
    assert "random play it wins" in last_line("self_play.py --pairs 2 --seconds 0.1 --gif duel.gif", tmp_path)
    assert (tmp_path / "duel.gif").read_bytes().startswith(b"GIF89a")


def test_the_throughput_is_compared(tmp_path):
    assert "SameStep" in last_line("throughput.py --envs 2 --warmup 1 --steps 1", tmp_path)


def test_the_adventure_gives_the_rewards_of_its_plain_version(needs_rom, monkeypatch):
    needs_rom("SquishyTheTurtle")
    monkeypatch.syspath_prepend(FOLDER)
    from adventure import make_env
    from adventure_plain import PlainAdventure

    env, events = make_env(12, autoreset_mode="Disabled", max_episode_steps=None), Counter()
    env.reset(seed=0)
    plains = [PlainAdventure(env.swarm.cartridge, env.swarm.save_state(index)) for index in range(12)]
    # Each action is taken four times, so that the turtles get somewhere.
    for actions in np.random.default_rng(0).integers(5, size=(200, 12)).repeat(4, 0):
        seen, rewards, terminated, _, info = env.step(actions)
        assert rewards.tolist() == [
            0 if own.is_over else own.step(action) for own, action in zip(plains, actions)
        ]
        assert terminated.tolist() == [own.is_over for own in plains]
        counted = info["reward_terms"] | {"waits": info["waited_frames"], "heals": info["hits"]["egg_taken"]}
        events.update({name: int(values.count_nonzero()) for name, values in counted.items()})
    assert env.observation_space.contains({name: part.numpy() for name, part in seen.items()})
    assert min(events.values()) > 0 and terminated.any(), events


def test_an_adventure_that_is_killed_ends_as_an_unbroken_one(needs_rom, tmp_path):
    needs_rom("SquishyTheTurtle")
    line = "adventure.py --envs 8 --rounds 8 --steps 40 --folder"
    with subprocess.Popen(command(f"{line} broken"), cwd=tmp_path, stdout=subprocess.PIPE) as killed:
        assert killed.stdout.readline().startswith(b"round 1:")
        killed.kill()
    assert not (tmp_path / "broken/round-000008.checkpoint").exists()
    assert last_line(f"{line} broken", tmp_path) == last_line(f"{line} whole", tmp_path)
