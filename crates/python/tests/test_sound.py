"""Sound, and what RAM holds at power-on, through Python."""

import pickle
import wave

import numpy as np
import pytest

import swarmboy

pytestmark = pytest.mark.filterwarnings("ignore:.*CPU")


@pytest.fixture
def tuning_fork(patched_rom):
    """A ROM that plays 440 Hz on channel 2 for ever."""
    writes = {0x25: 0xFF, 0x16: 0x80, 0x17: 0xF0, 0x18: 0xD6, 0x19: 0x86}
    code = b"".join(bytes([0x3E, value, 0xE0, register]) for register, value in writes.items())
    start = int.from_bytes(bytes(swarmboy.Cartridge("demo"))[0x102:0x104], "little")
    return patched_rom(start, code + b"\x18\xfe")


def test_a_note_is_heard_saved_and_replayed(tuning_fork, tmp_path):
    swarm = swarmboy.Swarm(tuning_fork, 3, backend="cpu")
    swarm.listen([2])
    swarm.start_recording(2)
    sound = swarmboy.Sound()
    for _ in range(3):
        swarm.step([0, 0, 0])
        sound += swarm.take_sound()[0]
    assert (sound.samples.shape, sound.samples.dtype) == ((len(sound), 2), np.int16)
    spectrum = np.abs(np.fft.rfft(sound.filtered()[:, 0]))
    assert spectrum.argmax() * sound.SAMPLE_RATE / len(sound) == pytest.approx(440, abs=1)
    assert pickle.loads(pickle.dumps(sound)) == sound
    sound.save(tmp_path / "a.wav")
    swarm.stop_recording(2).replay(tuning_fork, wav=tmp_path / "b.wav")
    assert (tmp_path / "a.wav").read_bytes() == (tmp_path / "b.wav").read_bytes()
    with wave.open(str(tmp_path / "a.wav")) as file:
        assert file.readframes(len(sound)) == sound.filtered().tobytes()


def test_sound_that_was_not_taken_in_time_is_an_error():
    swarm = swarmboy.Swarm("demo", 2, backend="cpu")
    swarm.listen()
    swarm.step([0, 0], frames=200)
    with pytest.raises(ValueError, match="since its sound was last taken"):
        swarm.take_sound()
    with pytest.raises(IndexError):
        swarm.listen([2])
    with pytest.raises(TypeError, match="not a mask"):
        swarm.listen([True, False])


def test_an_agent_sees_what_the_channels_play(tuning_fork, tmp_path):
    (tmp_path / "fork.gb").write_bytes(tuning_fork)
    (tmp_path / "fork.toml").write_text('rom = "fork.gb"\nobservation = ["screen", "sound"]')
    env = swarmboy.make_vec(tmp_path / "fork.toml", 2, backend="cpu")
    env.reset(seed=0)
    observations = env.step(np.zeros(2, np.int64))[0]
    assert observations in env.observation_space
    assert observations["sound"][:, 1, :2].tolist() == [[15, 69], [15, 69]]
    assert np.array_equal(env.swarm.gather([swarmboy.Register.SOUND]), observations["sound"].reshape(2, 12))


def test_random_ram_follows_the_seed():
    def ram(**options):
        return swarmboy.Swarm("demo", 2, backend="cpu", **options).gather([range(0xD000, 0xD010)])

    assert (ram() == 0).all() and (ram(initial_ram="ff") == 0xFF).all()
    first, second = (ram(initial_ram="random", seed=seed) for seed in (0, 1))
    assert np.array_equal(first[1], second[0]) and not np.array_equal(first[0], first[1])
    with pytest.raises(ValueError, match="zeros, ff, random"):
        ram(initial_ram="noise")
