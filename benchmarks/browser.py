"""How the panels behave in JupyterLab in Chromium: python benchmarks/browser.py

Times are taken inside the page, from the input event to the browser having the result.
Without a browser, only memory is measured.
"""

import gc
import statistics
import sys
import tempfile
from pathlib import Path

import psutil

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "tests" / "browser"))

from front_ends import CHROMIUM, NO_BROWSER, Hands, chromium, run_all, server, window

from vaelib import datasets, engine, widgets

TRIALS = 10
WATCH = """panel => {
    const image = panel.querySelector("img"), status = panel.querySelector(".vae-status");
    const seen = window.seen = {frames: [], blank: 0, released: 0, paused: 0};
    const height = image.clientHeight;
    image.addEventListener("load", () => seen.frames.push(performance.now()));
    addEventListener("pointerup", event => seen.released = event.timeStamp, true);
    new MutationObserver(() => {
        if (status.textContent.includes("Paused")) seen.paused = performance.now();
    }).observe(status, {childList: true, subtree: true});
    (function check() {
        seen.blank += !image.naturalWidth || image.clientHeight != height;
        requestAnimationFrame(check);
    })();
}"""
SINCE_RELEASE = "seen.frames.at(-1) - seen.released"


def report(what: str, milliseconds: list[float]) -> None:
    median, worst = statistics.median(milliseconds), max(milliseconds)
    print(f"{what}: median {median:.0f} ms, worst of {len(milliseconds)} {worst:.0f} ms")


def playground(hands: Hands) -> None:
    page = hands.page
    hands.panel.evaluate(WATCH)
    hands.button("Start").click()
    hands.wait_for("Finished")
    frames, blank = page.evaluate("[seen.frames, seen.blank]")
    seconds = (frames[-1] - frames[0]) / 1000
    print(f"Default run: {(len(frames) - 1) / seconds:.1f} frames a second for {seconds:.1f} s")
    print(f"Screen refreshes with a blank or resized picture: {blank}")

    backlog = []
    for _ in range(TRIALS):
        hands.drag("Look back", *[0.9, 0.1] * 10, 0.5)
        page.wait_for_timeout(1000)
        backlog.append(max(page.evaluate(SINCE_RELEASE), 0))
    report("End of a fast drag to its last picture", backlog)

    pauses = []
    for trial in range(TRIALS):
        hands.button("Start").click()
        hands.wait_for("Training")
        page.wait_for_timeout(100 + 7 * trial)  # Meet the loop at different points of a frame.
        hands.button("Pause").click()
        hands.wait_for("Paused")
        pauses.append(page.evaluate("seen.paused - seen.released"))
    report("Pause", pauses)


def training_lesson(hands: Hands) -> None:
    def release(label: str, share: float) -> float:
        hands.drag(label, share)
        hands.page.wait_for_function(f"{SINCE_RELEASE} > 0")
        return hands.page.evaluate(SINCE_RELEASE)

    hands.panel.evaluate(WATCH)
    rates = [0.2 + 0.3 * trial / TRIALS for trial in range(TRIALS)]
    times = [release("Learning rate", share) for share in rates]
    report("Release to finished picture, the lesson's own epochs", times)
    times = [release("Epochs", 1.1), *(release("Learning rate", share) for share in rates[1:])]
    report("Release to finished picture, 1,000 epochs", times)


def memory() -> None:
    panel, shapes = widgets.Playground(), list(datasets.SHAPES)
    sizes = []
    for run in range(1, 201):
        panel.set(dataset=shapes[run % len(shapes)], n_latent=1 + run % 2, seed=run % 21)
        panel.finish()
        if run in (20, 100, 200):
            gc.collect()
            sizes.append(f"{psutil.Process().memory_info().rss / 1e6:.0f} MB after {run}")
    print("Memory over full runs:", ", ".join(sizes))


if __name__ == "__main__":
    print(engine.NAME, engine.VERSION)
    if CHROMIUM is None:
        print(NO_BROWSER)
    else:
        with (
            tempfile.TemporaryDirectory() as folder,
            chromium() as browser,
            server("jupyterlab", Path(folder)) as address,
        ):
            print("Chromium", browser.version)
            for lesson, measure in ("07_playground", playground), ("03_training", training_lesson):
                with window(browser, address(f"{lesson}.ipynb")) as page:
                    measure(run_all(page))
    memory()
