"""The panels in real front ends, in a window 1,024 pixels wide, with the internet cut off."""

import io
import math
import random
import re
import zlib
from contextlib import ExitStack

import numpy as np
import pytest
from front_ends import (
    CHROMIUM,
    NO_BROWSER,
    WINDOW,
    Hands,
    chromium,
    command,
    run_all,
    run_cells,
    server,
    window,
)
from PIL import Image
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
    spilling = """controls => controls.filter(control => [...control.children].some(part =>
        part.getBoundingClientRect().right > control.getBoundingClientRect().right + 1
    )).map(control => control.innerText)"""
    assert hands.panel.locator(".vae-group .widget-inline-hbox").evaluate_all(spilling) == []


def greys(element):
    return np.asarray(Image.open(io.BytesIO(element.screenshot())).convert("L"))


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


def test_readouts_show_the_values_in_use(hands):
    hands.type("β", 0.25)
    hands.type("Noise", 0.015)
    hands.type("Epochs", 15)
    hands.drag("Learning rate", 0.3)
    hands.button("Show as code").click()
    code = hands.panel.locator("pre")
    for label, text in {"β": "0.25", "Noise": "0.015", "Epochs": "15"}.items():
        expect(hands.readout(label)).to_have_text(text)
    rate = hands.readout("Learning rate").text_content()
    expect(code).to_contain_text(
        re.compile(rf"noise=0\.015,.*={rate}, epochs=15, beta=0\.25", re.S)
    )
    hands.button("Show as code").click()
    hands.type("β", 1)
    hands.type("Noise", 0.05)


def test_start_and_the_menus_arrows_are_light_in_the_dark_theme(hands):
    command(hands.page, "apputils:change-theme", theme="JupyterLab Dark")
    expect(hands.page.locator("body")).to_have_attribute("data-jp-theme-light", "false")
    expect(hands.page.locator("#jupyterlab-splash")).to_have_count(0)
    expect(hands.button("Start")).to_have_css("color", "rgb(255, 255, 255)")
    arrow = greys(hands.control("Latent size").locator("select"))[4:-4, -22:-4]
    assert np.median(arrow) < 100 < 200 < arrow.max()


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

        explorer = page.locator(".vae-widget:not(.vae-panel)").first
        picture = explorer.locator("img").screenshot()
        source = explorer.locator("img").get_attribute("src")
        explorer.get_by_role("slider").press("ArrowLeft")
        expect(explorer.locator("img")).not_to_have_attribute("src", source)
        assert explorer.locator("img").screenshot() != picture


def test_a_large_upload_arrives_survives_run_all_and_a_larger_is_refused(browser, lab, tmp_path):
    content = random.Random(0).randbytes(50_000_000)
    (tmp_path / "large.csv").write_bytes(content)
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(500_000_001)

    with window(browser, lab("upload.ipynb")) as page:
        status = page.locator(".vae-widget").get_by_role("status")

        def choose(name):
            with page.expect_file_chooser() as chooser:
                page.get_by_role("button", name="Choose a table").click()
            chooser.value.set_files(tmp_path / name)

        run_cells(page)
        choose("huge.csv")
        expect(status).to_contain_text("the limit is 500 MB")
        choose("large.csv")
        expect(status).to_contain_text("Got large.csv, 50,000,000 bytes")
        run_cells(page)
        expect(page.get_by_text(f"Checksum {zlib.crc32(content)}")).to_be_visible()
        expect(status).to_contain_text("Got large.csv")


def test_a_panel_whose_kernel_has_gone_says_so_and_reopens_as_its_snapshot(browser, lab):
    with window(browser, lab("explore.ipynb")) as page:
        snapshot = page.get_by_alt_text("A snapshot of the panel")
        run_cells(page)
        expect(page.get_by_role("slider")).to_be_visible()
        expect(snapshot).to_be_hidden()
        command(page, "docmanager:save")
        page.evaluate("jupyterapp.shell.currentWidget.sessionContext.restartKernel()")
        expect(page.locator(".vae-lost")).to_contain_text("Python is not connected")
    with window(browser, lab("explore.ipynb")) as page:
        error = page.get_by_text("model not found")
        expect(error).to_be_attached()
        expect(error).to_be_hidden()
        expect(page.get_by_alt_text("A snapshot of the panel")).to_be_visible()


def test_notebook_7(browser, tmp_path):
    with server("notebook", tmp_path) as address, window(browser, address("app.ipynb")) as page:
        hands = run_all(page)
        assert_fits(hands)
        start_pause_and_finish(hands)
        draw_and_train(hands)


def test_voila(browser, tmp_path):
    with ExitStack() as serving, ExitStack() as looking:
        address = serving.enter_context(server("voila", tmp_path))
        page = looking.enter_context(window(browser, address("app.ipynb")))
        hands = Hands(page)
        expect(page.get_by_role("heading", name="VAE playground")).to_be_visible()
        assert_fits(hands)
        start_pause_and_finish(hands)
        draw_and_train(hands)

        hands.choose("Data set", "Moons")
        hands.wait_for("Ready")
        hands.button("Start").click()
        hands.wait_for("Training")
        serving.close()
        expect(hands.panel.get_by_role("alert")).to_contain_text("Python is not connected")
        expect(hands.status).to_be_hidden()
