import signal
import threading

import pytest

import swarmboy

ENDLESS = 2_000_000_000


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize(
    "call", [lambda swarm: swarm.step([0, 0], frames=ENDLESS), lambda swarm: swarm.play("", ENDLESS)]
)
def test_ctrl_c_ends_a_long_call_and_leaves_the_swarm_usable(call, threads):
    swarm = swarmboy.Swarm("demo", envs=2, backend="cpu", threads=threads)
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            threading.Timer(0.3, signal.raise_signal, [signal.SIGINT]).start()
            call(swarm)
    finally:
        signal.signal(signal.SIGINT, previous)
    frames = swarm.status(0).frames
    swarm.step([0, 0])
    assert swarm.status(0).frames == frames + 24


def test_no_save_replaces_a_rom(tmp_path):
    rom = bytes(swarmboy.Cartridge("demo"))
    path = tmp_path / "game.bin"
    path.write_bytes(rom)
    swarm = swarmboy.Swarm(path)
    swarm.start_recording(0)
    recording = swarm.stop_recording(0)
    saves = [swarm.save_state(0).save, recording.save, swarmboy.Battery(b"1").save]
    for save in [*saves, lambda gif: recording.replay(path, gif=gif)]:
        with pytest.raises(ValueError, match="that would replace a ROM"):
            save(path)
    assert path.read_bytes() == rom


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_handler_of_the_program_may_use_the_swarm_and_cuts_no_step(number):
    swarm = swarmboy.Swarm("demo", envs=64, backend="cpu", threads=1)
    start, seen = swarm.status(0).frames, []
    previous = signal.signal(number, lambda *_: seen.append(swarm.status(0).frames - start))
    try:
        threading.Timer(0.1, signal.raise_signal, [number]).start()
        while not seen:
            swarm.step(0, frames=600)
    finally:
        signal.signal(number, previous)
    assert seen[0] % 600 == 0
