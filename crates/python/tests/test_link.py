"""Linked pairs, and what else comes from other tools: patches, cheats and states."""

import io
import pickle

import numpy as np
import pytest

import swarmboy
from swarmboy import Buttons, Cartridge, Register, Swarm

IPS = b"PATCH\0\x7f\xf0\0\x01\x07EOF"


def test_a_pair_of_two_roms_is_pickled_and_recorded():
    second = Cartridge("duel", [IPS])
    swarm = Swarm(["duel", second], 4, linked=True, frames_per_step=12)
    swarm.start_recording(3)
    for buttons in (0, [0, 0, 0, Buttons.START], 0):
        swarm.step(buttons)
    moves, leads, patched = swarm.gather([0xC001, 0xC008, 0x7FF0]).T.tolist()
    assert moves[0] == moves[1] == 0 < moves[2] == moves[3]
    assert (leads, patched) == ([0, 0, 0, 1], [0, 7, 0, 7])
    assert pickle.loads(pickle.dumps(swarm)).all_sections_sha256() == swarm.all_sections_sha256()
    assert swarm.stop_recording(3).replay("duel", link=second) == swarm.save_state(2)


def test_a_game_for_two_is_a_vector_env():
    env = pickle.loads(pickle.dumps(swarmboy.make_vec("Duel", 6, autoreset_mode="SameStep")))
    env.reset(seed=0)
    wins = 0
    for actions in np.random.default_rng(0).integers(4, size=(60, 6)):
        _, rewards, terminated, *_ = env.step(actions)
        assert np.array_equal(rewards[::2], -rewards[1::2]) and np.array_equal(
            terminated[::2], terminated[1::2]
        )
        wins += (rewards == 1).sum()
    assert wins > 5
    with pytest.raises(ValueError, match="come in pairs"):
        swarmboy.make("Duel")


def test_pettingzoo_accepts_it():
    checks = pytest.importorskip("pettingzoo.test")
    from swarmboy.pettingzoo import SwarmParallelEnv

    checks.parallel_api_test(SwarmParallelEnv(), num_cycles=200)
    checks.parallel_seed_test(SwarmParallelEnv, num_cycles=50)
    env = SwarmParallelEnv(render_mode="rgb_array", observation=["tiles", "variables"])
    env.reset(seed=0)
    while env.agents:
        seen, rewards, *_ = env.step({"player_0": 2, "player_1": 0})
    assert env.render().shape == (144, 320, 3)
    assert env.observation_space("player_1").contains(seen["player_1"])
    assert rewards["player_0"] == -rewards["player_1"]


def test_a_cartridge_keeps_its_patches_and_cheats_wherever_it_goes():
    rom = pickle.loads(pickle.dumps(Cartridge("demo", patches=[IPS], cheats=["09F-F18", "016302C0"])))
    assert bytes(rom)[0x7FF0:0x7FF2] == b"\x07\x09"
    for env in swarmboy.make_vec(rom), swarmboy.make_vec("Demo", cheats="016302C0"):
        env = pickle.loads(pickle.dumps(env))
        env.reset()
        env.step([0])
        assert env.swarm.read_memory(0, 0xC002, 0xC003) == b"\x63"
    with pytest.raises(ValueError, match="GameShark"):
        swarmboy.make_vec("Demo", rom=rom)


def test_tilt_is_written_like_a_register(patched_rom):
    with pytest.warns(UserWarning, match="checksum"):
        swarm = Swarm(patched_rom(0x147, b"\x22"))
    swarm.scatter([Register.TILT], [5, 250])
    assert swarm.gather([Register.TILT]).tolist() == [[5, 250]]


def test_pyboy_goes_on_from_an_exported_state(tmp_path):
    pyboy = pytest.importorskip("pyboy")
    swarm = Swarm("demo")
    for buttons in (0, Buttons.UP, Buttons.RIGHT, 0):
        swarm.step(buttons)
    (tmp_path / "demo.gb").write_bytes(bytes(swarm.cartridge))
    theirs = pyboy.PyBoy(str(tmp_path / "demo.gb"), window="null", cgb=False)
    theirs.load_state(io.BytesIO(bytes(swarm.save_state(format="pyboy"))))
    # A new PyBoy counts the window's lines wrongly in the first frame that it draws.
    theirs.tick(23)
    theirs.tick(1)
    swarm.step(0)
    assert np.array_equal(theirs.screen.ndarray[..., 0], swarm.screen())
    theirs.stop(save=False)
