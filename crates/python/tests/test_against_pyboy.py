"""The observations and hooks of the real PyBoy, as training code computes them."""

import io

import numpy as np
import pytest

import swarmboy

pyboy = pytest.importorskip("pyboy")


@pytest.fixture
def game():
    """PyBoy in the middle of the demo, and its state."""
    game = pyboy.PyBoy(io.BytesIO(bytes(swarmboy.Cartridge("demo"))), window="null", cgb=False)
    game.set_emulation_speed(0)
    game.tick(500)
    state = io.BytesIO()
    game.save_state(state)
    return game, state.getvalue()


def grey(game):
    return game.screen.ndarray[:, :, 0]


def packed(game):
    levels = np.digitize(grey(game)[::2, ::2], [1, 86, 154])
    return (levels.reshape(72, 20, 4) << [6, 4, 2, 0]).sum(-1)


def area(*section):
    def read(game):
        game.game_area_dimensions(*section)
        return game.game_area()

    return read


@pytest.mark.parametrize(
    ("observation", "theirs"),
    [
        ("full", grey),
        ("half_mean", lambda game: grey(game).reshape(72, 2, 80, 2).sum((1, 3)) // 4),
        ("half", lambda game: grey(game)[::2, ::2]),
        ("half_packed", packed),
        ("tiles", area(0, 0, 20, 18, True)),
        (swarmboy.TileGrid(0, 2, 20, 16), area(0, 2, 20, 16, True)),
        (swarmboy.TileGrid(0, 0, 32, 32, follow_scroll=False), area(0, 0, 32, 32, False)),
    ],
)
def test_each_observation_is_the_same_bytes(game, observation, theirs):
    game, state = game
    swarm = swarmboy.Swarm("demo", state=state, observation=observation)
    for name in ["up", "a", "down", "down", "right", "b"]:
        assert np.array_equal(swarm.observations()[0], theirs(game))
        game.button(name, 8)
        game.tick(24)
        swarm.step(swarmboy.Buttons[name.upper()])


def test_a_watchpoint_sees_what_a_hook_does(game):
    game, state = game
    seen = []
    game.hook_register(0, 0x40, lambda _: seen.append(list(game.memory[0xC000:0xC006])), None)
    swarm = swarmboy.Swarm(
        "demo", state=state, watchpoints=[swarmboy.Watchpoint((0, 0x40), [range(0xC000, 0xC006)])]
    )
    game.tick(24)
    swarm.step(0)
    assert (swarm.hits().tolist(), swarm.captures().tolist()) == ([[len(seen)]], [seen[-1]])
