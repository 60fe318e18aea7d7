"""The page of `swarmboy.watch`."""

import gymnasium
import pytest
from playwright.sync_api import expect

import swarmboy


def step_until_shown(env, page, text):
    for _ in range(10_000):
        env.step(env.action_space.sample())
        if text in page.locator("main").inner_text():
            return
    pytest.fail(f"the page never showed {text!r}")


def test_the_page_shows_the_episodes_that_end_while_it_is_open(page):
    env = swarmboy.make_vec("Demo", 20, max_episode_steps=3, reward="2", backend="cpu")
    url = swarmboy.watch(gymnasium.wrappers.vector.RecordEpisodeStatistics(env))
    env.reset(seed=0)
    for _ in range(8):
        env.step(env.action_space.sample())
    env.max_episode_steps = 5

    page.goto(url)
    expect(page.locator("#steps")).to_contain_text("Waiting")
    step_until_shown(env, page, "The mean is 10, and the mean length is 5 steps.")
    expect(page.locator(".mosaic img")).to_have_count(16)
    step_until_shown(env, page, "The mean return against the steps")
    env.close()
    expect(page.get_by_role("dialog")).to_contain_text("Swarmboy has stopped")


def test_an_env_that_draws_nothing_says_how_to_get_screens(page):
    env = swarmboy.make("Demo", observation="variables", backend="cpu")
    page.goto(swarmboy.watch(env))
    env.reset()
    step_until_shown(env.vector, page, 'render_mode="rgb_array"')


def test_what_cannot_be_watched_is_refused():
    env = swarmboy.make_vec("Demo", 1, backend="cpu")
    port = int(swarmboy.watch(env).split(":")[2].split("/")[0])
    with pytest.raises(OSError, match=f"cannot listen on port {port}"):
        swarmboy.watch(swarmboy.make("Demo"), port)
    with pytest.raises(TypeError, match="was given a Swarm"):
        swarmboy.watch(env.swarm)
