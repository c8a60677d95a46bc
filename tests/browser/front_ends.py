"""Real Jupyter servers on loopback, and a user's hands on a panel. The benchmark uses these too."""

import os
import re
import secrets
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import nbformat
from playwright.sync_api import expect, sync_playwright

ROOT = Path(__file__).resolve().parents[2]
CHROMIUM = shutil.which(os.environ.get("CHROMIUM", "chromium"))
NO_BROWSER = "no browser: put chromium on PATH, or set CHROMIUM to a Chromium or Chrome program"
PATIENCE = 120  # seconds: enough for a first compile on a slow machine
WINDOW = {"width": 1024, "height": 800}

_JUPYTER = [
    "--expose-app-in-browser",
    "--allow-root",
    "--ServerApp.ip=127.0.0.1",
    "--ServerApp.port_retries=0",
]
_ARGUMENTS = {
    "jupyterlab": [
        *_JUPYTER,
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
        "--LabApp.extension_manager=readonly",
    ],
    "notebook": _JUPYTER,
    "voila": [],
}
_ROUTES = {"jupyterlab": "lab/tree/{}?reset&", "notebook": "notebooks/{}?", "voila": "?"}
_SMALL_NOTEBOOKS = {
    "upload.ipynb": [
        "from vaelib import widgets\nupload = widgets.Upload()\nupload",
        "import zlib\nprint(upload.file and f'Checksum {zlib.crc32(upload.file.read())}')",
    ],
    "explore.ipynb": [
        "from vaelib import plots, widgets\n"
        "def draw(z): return plots.points([[0, z], [1, 1]])\n"
        "widgets.explore(draw, z=widgets.slider('Height', 0, 5))"
    ],
}


@contextmanager
def chromium():
    expect.set_options(timeout=PATIENCE * 1000)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM)
        yield browser
        browser.close()


def spare_port():
    with socket.create_server(("127.0.0.1", 0)) as spare:
        return spare.getsockname()[1]


@contextmanager
def server(front_end, folder, *options):
    """Serve copies of the notebooks from `folder`. Gives a function from a name to its address."""
    lessons = folder / "lessons"
    lessons.mkdir()
    for name, sources in _SMALL_NOTEBOOKS.items():
        notebook = nbformat.read(ROOT / "vaelib/widgets/app.ipynb", as_version=4)
        notebook.cells = [nbformat.v4.new_code_cell(source) for source in sources]
        nbformat.write(notebook, lessons / name)
    for notebook in [*ROOT.glob("notebooks/0[37]*.ipynb"), ROOT / "vaelib/widgets/app.ipynb"]:
        shutil.copy(notebook, lessons)
    port, token, log = spare_port(), secrets.token_hex(16), folder / "server.log"
    private = "JUPYTER_CONFIG_DIR", "JUPYTER_RUNTIME_DIR", "JUPYTER_DATA_DIR", "IPYTHONDIR"
    environment = os.environ | {name: str(folder / name) for name in private}
    environment |= {"JUPYTER_TOKEN": token, "PYTHONPATH": str(ROOT)}
    # Decline the offer of news, which would cover a corner of the panel.
    settings = folder / "JUPYTER_CONFIG_DIR/lab/user-settings/@jupyterlab/apputils-extension"
    settings.mkdir(parents=True)
    (settings / "notification.jupyterlab-settings").write_text('{"fetchNews": "false"}')
    module = ["vaelib", "playground"] if front_end == "voila" else [front_end]
    start = [sys.executable, "-m", *module, *_ARGUMENTS[front_end], *options, f"--port={port}"]
    with log.open("w") as stream:
        process = subprocess.Popen(
            [*start, "--no-browser"], cwd=lessons, env=environment, stdout=stream, stderr=stream
        )
    try:
        deadline = time.monotonic() + PATIENCE
        while f"127.0.0.1:{port}" not in log.read_text():
            if process.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError(f"{front_end} did not start:\n{log.read_text()}")
            time.sleep(0.1)
        yield lambda name: f"http://127.0.0.1:{port}/{_ROUTES[front_end].format(name)}token={token}"
    finally:
        process.terminate()
        process.wait(PATIENCE)


@contextmanager
def window(browser, address):
    """A page that can reach nothing but the server."""
    context = browser.new_context(viewport=WINDOW)
    context.set_default_timeout(PATIENCE * 1000)
    context.route(re.compile(r"^https?://(?!127\.0\.0\.1:)"), lambda route: route.abort())
    page = context.new_page()
    page.goto(address)
    yield page
    context.close()


def command(page, name, **arguments):
    """Do what one of Jupyter's menus does."""
    page.evaluate("async all => { await jupyterapp.commands.execute(...all) }", [name, arguments])


def run_all(page):
    """Run every cell of the open notebook, and return its training panel."""
    run_cells(page)
    return Hands(page)


def run_cells(page):
    page.wait_for_function(
        """() => {
            const file = window.jupyterapp?.shell.currentWidget?.context;
            return file?.isReady && file.sessionContext.kernelDisplayStatus == "idle";
        }"""
    )
    succeeded, errors = page.evaluate(
        """async () => {
            await jupyterapp.restored;
            const succeeded = await jupyterapp.commands.execute("notebook:run-all-cells");
            const {cells} = jupyterapp.shell.currentWidget.context.model.toJSON();
            return [succeeded, cells.flatMap(cell => cell.outputs ?? []).filter(out => out.ename)];
        }"""
    )
    assert succeeded and not errors, f"Run All failed: {errors}"


class Hands:
    """Finds a training panel's parts by their labels, and works them as a user would."""

    def __init__(self, page):
        self.page = page
        self.panel = page.locator(".vae-panel").first
        self.status = self.panel.locator(".vae-status")
        self.image = self.panel.locator("img")
        expect(self.status).to_contain_text("epoch")
        self.panel.scroll_into_view_if_needed()

    def button(self, label):
        return self.panel.get_by_role("button", name=label)

    def control(self, label):
        return self.panel.locator(".widget-inline-hbox", has_text=label)

    def choose(self, label, option):
        self.control(label).locator("select").select_option(label=option)

    def type(self, label, value):
        """Type into a slider's readout."""
        self.readout(label).fill(str(value))
        self.readout(label).press("Enter")

    def tab_to(self, target, key="Tab"):
        for _ in range(30):
            if target.evaluate("target => target == document.activeElement"):
                return
            self.page.keyboard.press(key)
        raise AssertionError(f"{key} does not reach {target}")

    def drag(self, label, *shares, release=True):
        """Take a slider's handle through these shares of its track."""
        self.control(label).get_by_role("slider").hover()
        track = self.control(label).locator(".noUi-base").bounding_box()
        self.page.mouse.down()
        for share in shares:
            self.page.mouse.move(track["x"] + share * track["width"], track["y"], steps=3)
        if release:
            self.page.mouse.up()

    def draw(self, points):
        """One stroke through points of the unit square."""
        pad = self.panel.locator("canvas")
        pad.hover()
        box = pad.bounding_box()
        for i, (x, y) in enumerate(points):
            self.page.mouse.move(box["x"] + x * box["width"], box["y"] + (1 - y) * box["height"])
            if i == 0:
                self.page.mouse.down()
        self.page.mouse.up()

    def wait_for(self, pattern):
        expect(self.status).to_contain_text(re.compile(pattern))

    def number(self, after):
        """The number that follows these words in the status line."""
        return float(re.search(rf"{after} (\S+)", self.status.text_content())[1].replace("−", "-"))

    def readout(self, label):
        return self.control(label).locator(".widget-readout")

    def picture(self):
        """The pixels on screen."""
        return self.image.screenshot()
