"""A panel and the export's formulas in a stock Firefox, which Playwright cannot drive."""

import shutil

import nbformat
import pytest
from front_ends import PATIENCE, server, spare_port
from nbformat.v4 import new_markdown_cell, new_notebook

from vaelib.course.site import write_site

FIREFOX = shutil.which("firefox-esr") or shutil.which("firefox")
pytestmark = [pytest.mark.browser, pytest.mark.skipif(not FIREFOX, reason="no Firefox on PATH")]
marionette = pytest.importorskip("marionette_driver.marionette")


@pytest.fixture(scope="module")
def firefox(tmp_path_factory):
    folder = tmp_path_factory.mktemp("firefox")
    browser = marionette.Marionette(
        bin=FIREFOX,
        port=spare_port(),
        headless=True,
        workspace=str(folder),
        gecko_log=str(folder / "gecko.log"),
        startup_timeout=PATIENCE,
    )
    try:
        browser.start_session()
        browser.timeout.implicit = PATIENCE
        yield browser
    finally:
        browser.cleanup()


def test_the_playground_trains_on_a_drawing(firefox, tmp_path):
    def find(path):
        return firefox.find_element("xpath", path)

    def wait_for(words):
        return find(f"//*[contains(@class, 'vae-status')][contains(., '{words}')]").text

    with server("voila", tmp_path) as address:
        firefox.navigate(address("app.ipynb"))
        wait_for("Ready")
        find("//option[contains(., 'Draw')]").click()
        wait_for("Draw in the dashed square")
        pad = find("//canvas")
        firefox.execute_script("arguments[0].scrollIntoView()", [pad])
        mouse = firefox.actions.sequence("pointer", "mouse", {"pointerType": "mouse"})
        mouse.pointer_move(-80, 0, origin=pad).pointer_down()
        mouse.pointer_move(0, 60, origin=pad).pointer_move(80, 0, origin=pad).pointer_up().perform()
        wait_for("Ready")
        untrained = firefox.screenshot(find("//img"), format="hash")
        find("//button[contains(., 'Jump to end')]").click()
        bound = wait_for("Finished").partition("bound")[2].split()[0]
        assert float(bound) > 0.3  # Points spread over the whole square would score 0.
        assert firefox.screenshot(find("//img"), format="hash") != untrained


def test_an_exported_formula_is_set_in_two_dimensions_in_its_own_font(firefox, tmp_path):
    cell = new_markdown_cell("# Sums\n\n" + r"$$\left( \frac{a}{b} \right) (c)$$")
    nbformat.write(new_notebook(cells=[cell]), tmp_path / "sums.ipynb")
    write_site(tmp_path / "site", [tmp_path / "sums.ipynb"])
    firefox.navigate((tmp_path / "site/sums.html").as_uri())
    fonts = "document.fonts.ready.then(all => arguments[0](Array.from(all, font => font.status)))"
    assert "loaded" in firefox.execute_async_script(fonts, sandbox=None)
    above, below = (part.rect for part in firefox.find_elements("css selector", "mfrac > *"))
    assert above["y"] + above["height"] < below["y"]
    stretched, *_, plain = (part.rect for part in firefox.find_elements("css selector", "mo"))
    assert stretched["height"] > 1.5 * plain["height"]
