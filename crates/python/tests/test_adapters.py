"""PyTorch on the CPU, Stable-Baselines3, Ray and the examples."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from swarmboy import demo


def test_torch_tensors_on_the_cpu_give_numpys_results():
    torch = pytest.importorskip("torch")
    envs = [demo.make_env(3, arrays=name, max_episode_steps=2, seed=0) for name in ("numpy", "torch")]
    for env in envs:
        env.reset()
    for actions in np.random.default_rng(0).integers(6, size=(5, 3)):
        for plain, tensor in zip(envs[0].step(actions)[:4], envs[1].step(torch.tensor(actions))[:4]):
            assert np.array_equal(plain, tensor.numpy()) and plain.dtype == tensor.numpy().dtype


def test_stable_baselines_trains_on_it():
    sb3 = pytest.importorskip("stable_baselines3")
    from swarmboy.sb3 import SwarmVecEnv

    with pytest.raises(ValueError, match="SameStep"):
        SwarmVecEnv(demo.make_env())
    env, same = (demo.make_env(2, autoreset_mode="SameStep", max_episode_steps=3) for _ in range(2))
    env = SwarmVecEnv(env)
    env.seed(4)
    assert np.array_equal(env.reset(), same.reset(seed=4)[0])
    for _ in range(3):
        (_, _, dones, infos), expected = env.step(np.array([2, 3])), same.step([2, 3])[4]
    assert dones.all() and infos[1]["TimeLimit.truncated"] and infos[1]["episode"]["l"] == 3
    assert np.array_equal(infos[1]["terminal_observation"], expected["final_obs"][1])

    model = sb3.PPO("CnnPolicy", env, n_steps=8, batch_size=16, n_epochs=1, device="cpu").learn(16)
    assert [episode["l"] for episode in model.ep_info_buffer] == [3] * 4


def test_shards_on_a_local_cluster_give_the_results_of_one_swarm():
    ray = pytest.importorskip("ray")
    from swarmboy.ray import ShardedVectorEnv

    def make_env(envs):
        return demo.make_env(envs, backend="cpu", threads=1, autoreset_mode="SameStep", max_episode_steps=4)

    ray.init(address="local", num_cpus=2, num_gpus=0, include_dashboard=False, object_store_memory=100 << 20)
    try:
        one, sharded = make_env(5), ShardedVectorEnv(make_env, 5, shards=2, num_gpus=0)
        np.testing.assert_equal(sharded.reset(seed=9), one.reset(seed=9))
        with pytest.raises(ValueError, match="the actions"):
            sharded.step([0, 0, 0, 0, 6])
        with pytest.raises(ValueError, match="no reset option 'mask'"):
            sharded.reset(options={"mask": [True] * 5})
        for actions in np.random.default_rng(0).integers(6, size=(10, 5)):
            np.testing.assert_equal(sharded.step(actions), one.step(actions))
        partly = {"seed": 2, "options": {"reset_mask": np.arange(5) % 2 == 1}}
        np.testing.assert_equal(sharded.reset(**partly), one.reset(**partly))
        sharded.close()
    finally:
        ray.shutdown()


@pytest.mark.parametrize(
    ("command", "last_words"),
    [
        ("ppo.py --envs 4 --seconds 0.1", "it scores"),
        ("throughput.py --envs 2 --warmup 1 --steps 1", "SameStep"),
    ],
)
def test_the_examples_run(command, last_words):
    pytest.importorskip("torch")
    folder = Path(__file__).parents[1] / "examples"
    run = subprocess.run(
        [sys.executable, *command.split()], cwd=folder, check=True, capture_output=True, text=True
    )
    assert last_words in run.stdout.splitlines()[-1]
