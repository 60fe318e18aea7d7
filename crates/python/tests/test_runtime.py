"""Metrics, and DLPack on the stand-in for NVIDIA's driver."""

import os
import subprocess
import sys
import time
import urllib.request
from pathlib import Path

import pytest

import swarmboy


@pytest.mark.parametrize(("mode", "episodes"), [("SameStep", 12), ("NextStep", 6), ("Disabled", 4)])
def test_a_runs_metrics_are_served(mode, episodes, patched_rom):
    # The first instruction is an illegal one, so every episode ends in its first step.
    env = swarmboy.ServeMetrics(
        swarmboy.make_vec(patched_rom(0x100, b"\xdd"), 2, autoreset_mode=mode), port=0
    )
    env.reset()
    for step in range(6):
        time.sleep(step == 5)
        env.step([0, 0])
        if step == 3:
            env.reset()
    text = urllib.request.build_opener(urllib.request.ProxyHandler({})).open(env.url).read().decode()
    for line in [
        "env_steps_total 12",
        "step_duration_seconds_count 6",
        f"episodes_total {episodes}",
        f"lock_ups_total {episodes}",
    ]:
        assert f"\n{line}\n" in text, text
    env.close()


DLPACK = """
import swarmboy

class Old:
    def __init__(self, array):
        self.array = array

    def __dlpack__(self, stream=None):
        return self.array.__dlpack__(stream=stream)

native = swarmboy.Swarm("demo", 3, backend="cuda")._native
one_byte = swarmboy.Addresses([0xC000])._native
array = native.gather(one_byte, True)
assert '"dltensor_versioned"' in repr(array.__dlpack__(max_version=(1, 3)))
assert '"dltensor"' in repr(array.__dlpack__(max_version=(0, 8))) and '"dltensor"' in repr(array.__dlpack__())
for given in array, Old(array):
    native.reset(given)
    try:
        native.restore(given)
    except ValueError as error:
        print(error)
"""


def test_both_versions_of_dlpack_are_given_and_taken(tmp_path):
    source, driver = Path(__file__).parents[2] / "driver/tests/fake/driver.rs", tmp_path / "driver"
    subprocess.run(["rustc", "--edition=2024", "--crate-type=cdylib", "-o", driver, source], check=True)
    variables = os.environ | {"SWARMBOY_CUDA_DRIVER": str(driver), "SWARMBOY_NVML": "none"}
    run = subprocess.run(
        [sys.executable, "-c", DLPACK], env=variables, capture_output=True, text=True, check=False
    )
    assert run.stdout == "the array must be contiguous, of 4-byte integers\n" * 2, run.stderr
