"""The playground and the training panel, driven from code."""

import ast
import asyncio
import gc
import threading
import weakref

import nbformat
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from vaelib import VAE, datasets, fit, widgets
from vaelib.course import files
from vaelib.plots import dashboard
from vaelib.training import Run, defaults
from vaelib.widgets import ticker, training_panel
from vaelib.widgets.session import Session
from vaelib.widgets.settings import Settings


@pytest.fixture(autouse=True, scope="module")
def hurry():
    """Skip the trial of starting weights and the wait between frames."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(defaults, "starts", lambda *_: 1)
        patch.setattr(ticker, "FRAME_SECONDS", 0)
        yield


@pytest.fixture
def panel():
    return widgets.Playground(epochs=10)


def run_code(code):
    exec(code, names := {})
    return names


def same_weights(first, second):
    return all(np.array_equal(first.params[name], second.params[name]) for name in first.params)


def assert_the_code_gives_the_picture(panel):
    pasted = run_code(panel.code)
    assert np.array_equal(pasted["shown_x"], panel.scene.x)
    assert np.array_equal(pasted["shown_vae"].reconstruct(panel.x), panel.scene.reconstruction)
    assert np.array_equal(pasted["history"].elbo, panel.history.elbo[: panel.scene.epoch])


def pixels(panel):
    return np.asarray(panel.picture)


async def until(condition):
    async with asyncio.timeout(120):
        while not condition():
            await asyncio.sleep(0.001)


def test_the_buttons_step_finish_and_reset(panel):
    untrained = panel.vae
    assert len(panel.history) == 0
    panel.buttons["step"].click()
    assert len(panel.history) == 1
    panel.buttons["finish"].click()
    finished = panel.history
    assert len(finished) == 10 and finished.elbo[-1] > finished.elbo[0]
    panel.buttons["reset"].click()
    assert len(panel.history) == 0 and same_weights(panel.vae, untrained)
    assert np.array_equal(panel.scene.previous.elbo, finished.elbo)


def test_live_settings_keep_the_run_and_the_others_start_a_new_one(panel):
    panel.step()
    panel.set(learning_rate=0.02, epochs=20, beta=0.5)
    panel.step()
    assert list(panel.history.beta) == pytest.approx([1, 0.5])
    for change in {"width": 5}, {"n_latent": 2}, {"optimizer": "adagrad"}, {"seed": 3}:
        panel.set(**change)
        assert len(panel.history) == 0 and panel.scene.previous is not None
        panel.step()
    assert (panel.vae.hidden, panel.vae.n_latent) == ((5, 5), 2)
    panel.set(dataset="ring", noise=0.1)
    assert np.array_equal(panel.x, datasets.ring(1000, noise=0.1, seed=3))
    assert panel.scene.previous is None  # Scores on other data are not comparable.
    panel.finish()
    assert same_weights(run_code(panel.code)["shown_vae"], panel.vae)


def test_the_ceiling_is_the_true_densitys_score(panel):
    height = 0.5 - np.sqrt(0.25 - (panel.x[:, 0] - 0.5) ** 2)
    squares = ((panel.x[:, 1] - height) / 0.05) ** 2
    assert panel.ceiling == pytest.approx(-squares.mean() / 2 - np.log(0.05 * np.sqrt(2 * np.pi)))


def test_looking_back_shows_that_epochs_model_and_loses_nothing(panel):
    panel.step()
    early = panel.vae
    panel.finish()
    final, picture = panel.vae, pixels(panel)
    panel.set(epoch=1)
    assert np.array_equal(panel.scene.reconstruction, early.reconstruct(panel.x))
    assert same_weights(panel.vae, final) and not np.array_equal(pixels(panel), picture)
    panel.set(epoch=10)
    assert np.array_equal(pixels(panel), picture)


def test_look_back_rests_on_the_epoch_that_is_shown():
    panel = widgets.Playground(epochs=130)
    panel.finish()
    panel.set(epochs=200)
    for asked, shown in (123, 123), (124, 124), (180, 130):
        panel.set(epoch=asked)
        assert panel.values["epoch"] == panel.scene.epoch == shown
        assert_the_code_gives_the_picture(panel)


def test_the_code_follows_the_screen_and_binds_none_of_the_lessons_names(panel):
    lesson = nbformat.read(next(p for p in files.lessons() if "playground" in p.name), 4)
    trees = [ast.parse(cell.source) for cell in lesson.cells if cell.cell_type == "code"]
    names = [node for tree in trees for node in ast.walk(tree) if isinstance(node, ast.Name)]
    taken = {name.id for name in names if isinstance(name.ctx, ast.Store)} | {"x", "vae", "run"}
    for act in panel.pause, panel.step, panel.finish, lambda: panel.draw([[0.1, 0.2], [0.5, 1]]):
        act()
        assert_the_code_gives_the_picture(panel)
        assert not taken & set(run_code(panel.code))


def test_the_prior_and_k_reach_the_model_the_status_and_the_code():
    panel = widgets.Playground(epochs=10, prior="mixture", samples=5)
    panel.finish()
    vae = VAE(2, 1, prior="mixture", seed=0)
    settings = {"learning_rate": 0.005, "schedule": "constant", "seed": 0}
    history = fit(vae, panel.x, epochs=10, samples=5, **settings)
    assert same_weights(panel.vae, vae)
    assert f"K samples <b>{history.iwae[-1]:.2f}".replace("-", "−") in panel._console.status.value
    assert_the_code_gives_the_picture(panel)


def test_the_codes_are_draws_from_the_posterior(panel):
    panel.finish()
    mu, sd = panel.vae.encode(panel.x)
    assert stats.kstest(((panel.scene.codes - mu) / sd).ravel(), "norm").pvalue > 0.01


def test_epochs_cannot_be_taken_back_but_more_can_be_added():
    panel = widgets.Playground(epochs=20)
    panel.finish()
    panel.set(epochs=10)
    assert panel.scene.epochs == len(panel.history) == 20
    assert "the next run has 10 epochs" in panel._console.status.value
    panel.set(epochs=30)
    panel.finish()
    assert len(panel.history) == 30


CHANGES = st.fixed_dictionaries(
    {},
    optional={
        "learning_rate": st.floats(1e-4, 0.03) | st.just(10.0),
        "beta": st.floats(0, 5),
        "epochs": st.integers(1, 12),
    },
)


@settings(derandomize=True, deadline=None, max_examples=12)
@given(
    dataset=st.sampled_from(list(datasets.SHAPES)),
    n_latent=st.integers(1, 2),
    stages=st.lists(st.tuples(st.integers(1, 3), CHANGES), max_size=3),
)
def test_the_code_repeats_any_run(dataset, n_latent, stages):
    session = Session(Settings(dataset, n_latent=n_latent, epochs=6), np.empty((0, 2)), None)
    for epochs, change in stages:
        session.advance(epochs)
        session.steer(**change)
    session.advance(12)
    pasted = run_code(session.code(session.epoch))
    assert np.array_equal(pasted["history"].elbo, session.run.history.elbo)
    assert same_weights(pasted["shown_vae"], session.model(session.epoch))


def test_drawn_points_lie_around_the_strokes_and_the_code_holds_the_strokes(panel):
    panel.set(dataset="drawn", noise=0.01)
    assert panel.buttons["start"].disabled
    with pytest.raises(ValueError, match="Nothing has been drawn"):
        panel.finish()
    panel.draw([[0.2, 0.9]])
    panel.draw([[0.8, 0.1]])
    with pytest.raises(ValueError, match="between 0 and 1"):
        panel.draw([[2, 0]])
    left = panel.x[:, 0] < 0.5
    assert 0.4 < left.mean() < 0.6 and panel.ceiling is None
    assert np.abs(panel.x - np.where(left[:, None], [0.2, 0.9], [0.8, 0.1])).max() < 0.05
    panel.finish()
    assert same_weights(run_code(panel.code)["shown_vae"], panel.vae)
    panel.erase()
    assert len(panel.scene.x) == 0


def test_a_dot_is_painted_where_the_pad_was_touched(panel):
    panel.set(noise=0.01)
    panel.draw([[0.2, 0.9]])
    picture = pixels(panel)
    left, top, width, height = dashboard.DATA_AREA * np.tile(picture.shape[1::-1], 2)
    inside = picture[
        round(top) + 2 : round(top + height) - 2, round(left) + 2 : round(left + width)
    ]
    down, across = np.argwhere(inside.min(axis=2) < 200).mean(axis=0) + 2
    assert (across / width, 1 - down / height) == pytest.approx((0.2, 0.9), abs=0.01)


def test_a_divergence_goes_back_to_the_good_model_and_can_go_on_from_it(panel):
    panel.finish()
    good, scores, code = panel.vae, panel.history.elbo, panel.code
    panel.set(epochs=30)
    panel.set(learning_rate=10)
    for press in panel.finish, panel.start:
        press()
        assert "diverged" in panel.error and "back at epoch 10" in panel.error
        assert same_weights(panel.vae, good) and np.array_equal(panel.history.elbo, scores)
    panel.set(learning_rate=0.01)
    assert panel.error == "" and panel.code == code
    panel.finish()
    assert len(panel.history) == 30 and panel.history.elbo[-1] > scores[-1]
    assert_the_code_gives_the_picture(panel)


def test_a_run_that_diverges_from_its_start_begins_again(panel):
    panel.set(learning_rate=10)
    panel.finish()
    assert "back at the start" in panel.error
    assert_the_code_gives_the_picture(panel)
    panel.set(learning_rate=0.01)
    panel.finish()
    assert same_weights(panel.vae, run_code(panel.code)["shown_vae"]) and len(panel.history) == 10


def interrupt(*_, **__):
    raise KeyboardInterrupt


def test_an_interrupted_change_leaves_the_controls_at_the_run_on_screen(panel, monkeypatch):
    panel.finish()
    monkeypatch.setattr(Run, "__init__", interrupt)
    with pytest.raises(KeyboardInterrupt):
        panel.set(optimizer="adagrad")
    assert panel.values["optimizer"] == "adam" and "Finished" in panel._console.status.value


def test_an_interrupted_training_panel_says_so(monkeypatch):
    panel = widgets.TrainingPanel(datasets.moons(200, seed=0), epochs=10)
    monkeypatch.setattr(training_panel, "fit", interrupt)
    with pytest.raises(KeyboardInterrupt):
        panel.controls["epochs"].value = 500
    assert "Finished" in panel._status.value and "Interrupted" in panel.error
    assert panel.values["epochs"] == len(panel.history) == 10


def test_the_background_loop_waits_for_start_and_hears_pause_from_another_thread():
    async def use():
        panel = widgets.Playground(epochs=20)
        await asyncio.sleep(0.02)
        assert len(panel.history) == 0
        clicker = threading.Thread(target=panel.buttons["start"].click)
        clicker.start()
        await until(lambda: len(panel.history) >= 2)
        await asyncio.to_thread(panel.buttons["pause"].click)
        paused = len(panel.history)
        await asyncio.sleep(0.05)
        assert len(panel.history) == paused and not panel.running
        panel.start()
        await until(lambda: not panel.running)
        assert same_weights(run_code(panel.code)["shown_vae"], panel.vae)

    asyncio.run(use())


def test_a_new_panel_stops_the_old_loop():
    async def use():
        old = widgets.Playground()
        old.start()
        await until(lambda: len(old.history))
        widgets.Playground()
        reached = len(old.history)
        await asyncio.sleep(0.05)
        assert not old.running and len(old.history) == reached

    asyncio.run(use())


def test_a_crash_in_the_background_is_shown_and_stops_the_loop(monkeypatch):
    async def use():
        panel = widgets.Playground()
        monkeypatch.setattr(Run, "advance", lambda *_: 1 / 0)
        panel.start()
        await until(lambda: not panel.running)
        assert "division by zero" in panel.error
        assert "Training" not in panel._console.status.value

    asyncio.run(use())


def test_without_the_background_start_plays_every_frame_before_it_returns():
    async def use():
        panel, frames = widgets.Playground(epochs=10, background=False), []
        panel.image.observe(frames.append, "value")
        panel.start()
        assert len(panel.history) == len(frames) == 10

    asyncio.run(use())


def test_old_runs_are_let_go(panel):
    panel.finish()
    model = weakref.ref(panel._session.run)
    panel.reset()
    gc.collect()
    assert model() is None


def test_the_training_panel_gives_what_fit_gives():
    x = datasets.moons(200, seed=0)
    panel = widgets.TrainingPanel(x, epochs=10)
    first, picture = panel.history, pixels(panel)
    panel.controls["epochs"].value = 20
    panel.set(learning_rate=0.1, optimizer="adagrad")
    vae = VAE(2, 1, seed=0)  # With no trial of starts, these are the panel's first weights.
    fit(vae, x, epochs=20, learning_rate=0.1, optimizer="adagrad", seed=0)
    assert len(first) == 10 and same_weights(panel.vae, vae)
    assert pixels(panel).shape == picture.shape and not np.array_equal(pixels(panel), picture)
    panel.set(learning_rate=10, optimizer="adam")
    assert "diverged" in panel.error


def test_the_training_panel_refuses_other_widths():
    with pytest.raises(ValueError, match="2 columns"):
        widgets.TrainingPanel(np.ones((10, 3)))
