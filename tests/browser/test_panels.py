"""The panels in real front ends, in a window 1,280 pixels wide, with the internet cut off."""

import math
import re

import pytest
from front_ends import CHROMIUM, NO_BROWSER, WINDOW, Hands, chromium, run_all, server, window
from playwright.sync_api import expect

pytestmark = [pytest.mark.browser, pytest.mark.skipif(CHROMIUM is None, reason=NO_BROWSER)]


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    with server("jupyterlab", tmp_path_factory.mktemp("lab")) as address:
        yield address


@pytest.fixture(scope="module")
def lesson(browser, lab):
    with window(browser, lab("07_playground.ipynb")) as page:
        hands = run_all(page)
        hands.after_run_all = hands.status.text_content()
        yield hands


@pytest.fixture
def hands(lesson):
    """The lesson's first panel, untrained, on the semicircle."""
    lesson.choose("Data set", "Semicircle")
    lesson.wait_for("true density")
    lesson.type("Epochs", 400)
    lesson.type("Learning rate", 0.005)
    lesson.button("Reset").click()
    lesson.wait_for("Ready.*of 400")
    return lesson


def start_pause_and_finish(hands):
    hands.wait_for("Ready")
    hands.type("Epochs", 1000)
    hands.wait_for("of 1000")
    untrained = hands.picture()
    hands.button("Start").click()
    hands.wait_for(r"epoch \d\d+ ")
    hands.button("Pause").click()
    hands.wait_for("Paused")
    paused, picture = int(hands.number("epoch")), hands.picture()
    assert picture != untrained
    hands.button("Step").click()
    hands.wait_for(f"Paused.*epoch {paused + 1} ")
    assert hands.picture() != picture
    hands.button("Jump to end").click()
    hands.wait_for("Finished.*epoch 1000 ")
    assert 1.3 < hands.number("bound") < hands.number("true density") + 0.1


def draw_and_train(hands):
    hands.choose("Data set", "Draw your own")
    hands.wait_for("Draw in the dashed square")
    blank = hands.picture()
    hands.draw([(0.1 + 0.04 * i, 0.5 + 0.3 * math.sin(i / 4)) for i in range(21)])
    hands.wait_for("Ready")
    assert hands.picture() != blank
    hands.button("Jump to end").click()
    hands.wait_for("Finished")
    assert hands.number("bound") > 0.3  # Points spread over the whole square would score 0.
    hands.button("Erase drawing").click()
    hands.wait_for("Draw in the dashed square")


def assert_fits(hands):
    box = hands.panel.bounding_box()
    assert box["x"] >= 0 and box["x"] + box["width"] <= WINDOW["width"]
    assert box["height"] <= WINDOW["height"]
    cut_short = "parts => parts.filter(p => p.scrollWidth > p.clientWidth).map(p => p.innerText)"
    assert hands.panel.locator("label, button, .widget-readout").evaluate_all(cut_short) == []


def test_run_all_starts_nothing_and_the_panel_fits(lesson):
    assert re.match(r"Ready.*epoch 0 ", lesson.after_run_all)
    assert_fits(lesson)


def test_start_pause_step_and_jump(hands):
    start_pause_and_finish(hands)


def test_a_run_plays_to_its_end_in_one_unmoving_picture(hands):
    hands.type("Epochs", 20)
    hands.wait_for("of 20")
    hands.image.evaluate(
        """image => {
            window.sizes = [];
            new ResizeObserver(() => sizes.push(image.clientHeight)).observe(image);
        }"""
    )
    hands.button("Start").click()
    hands.wait_for("Finished.*epoch 20 ")
    assert len(hands.page.evaluate("sizes")) == 1  # An observer always reports once.


def test_sliders_steer_a_run_and_look_back_through_it(hands):
    hands.button("Jump to end").click()
    hands.wait_for("Finished")
    final, bound = hands.picture(), hands.number("bound")
    hands.drag("Look back", 0.9, 0.2, 0.7, 0.01)
    hands.wait_for(r"Looking back.*epoch \d ")
    assert hands.number("bound") < bound and hands.picture() != final

    hands.drag("Epochs", 1.1)
    hands.wait_for("Paused.*epoch 400 of 1000")
    hands.drag("β", 1.1)
    hands.button("Jump to end").click()
    hands.wait_for(r"Finished.*KL 0\.0")
    hands.button("Show as code").click()
    expect(hands.panel.locator("pre")).to_contain_text("run.beta = 5.0")
    hands.button("Show as code").click()
    hands.type("β", 1)


def test_drawing(hands):
    draw_and_train(hands)


def test_divergence_is_explained(hands):
    hands.drag("Learning rate", 1.1)
    hands.button("Start").click()
    expect(hands.panel.get_by_role("alert")).to_contain_text("Training diverged")


def test_the_keyboard_reaches_sliders_menus_buttons_and_the_pad(hands):
    keys = hands.page.keyboard
    hands.control("Epochs").get_by_role("slider").focus()
    keys.press("ArrowLeft")
    hands.wait_for("of 390")
    expect(hands.panel.get_by_role("slider", name="Epochs")).to_be_focused()
    hands.tab_to(hands.control("Data set").locator("select"))
    for _ in range(5):
        keys.press("ArrowDown")
    hands.wait_for("Draw in the dashed square")
    hands.tab_to(hands.panel.locator("canvas"))
    for key in "Space", "ArrowUp", "ArrowLeft", "ArrowLeft", "ArrowDown", "Space":
        keys.press(key)
    hands.wait_for("Ready")
    hands.tab_to(hands.button("Step"), "Shift+Tab")
    keys.press("Enter")
    hands.wait_for("epoch 1 ")
    hands.tab_to(hands.button("Erase drawing"))
    keys.press("Space")
    hands.wait_for("Draw in the dashed square")


def test_the_training_lessons_sliders_redraw_its_pictures(browser, lab):
    with window(browser, lab("03_training.ipynb")) as page:
        hands = run_all(page)
        assert_fits(hands)
        good, picture = hands.number("bound"), hands.picture()
        hands.drag("Epochs", 0.8, -0.1)
        hands.wait_for("Finished.*epoch 10 of 10 ")
        brief = hands.number("bound")
        assert brief < good and hands.picture() != picture
        hands.drag("Learning rate", -0.1)
        hands.wait_for("Finished.*bound −")
        assert hands.number("bound") < brief

        explorer = page.locator(".vae-keys:not(.vae-panel)").first
        picture = explorer.locator("img").screenshot()
        source = explorer.locator("img").get_attribute("src")
        explorer.get_by_role("slider").press("ArrowLeft")
        expect(explorer.locator("img")).not_to_have_attribute("src", source)
        assert explorer.locator("img").screenshot() != picture


def test_notebook_7(browser, tmp_path):
    with server("notebook", tmp_path) as address, window(browser, address("app.ipynb")) as page:
        hands = run_all(page)
        assert_fits(hands)
        start_pause_and_finish(hands)
        draw_and_train(hands)


def test_voila(browser, tmp_path):
    with server("voila", tmp_path) as address, window(browser, address("app.ipynb")) as page:
        hands = Hands(page)
        expect(page.get_by_role("heading", name="VAE playground")).to_be_visible()
        assert_fits(hands)
        start_pause_and_finish(hands)
        draw_and_train(hands)
