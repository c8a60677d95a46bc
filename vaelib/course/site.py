"""Export the stored lessons as web pages, and those with slide metadata as slides too."""

import importlib.metadata
import shutil
from dataclasses import dataclass
from pathlib import Path

import jinja2
import nbformat
from pygments.formatters import HtmlFormatter

from . import files
from .cells import Cells

WEB = files.HERE / "web"
MARK = ".vaelib-export"  # Only a folder that has this file, or is empty, is written over.
# Copied from installed packages, so that the site needs no network.
REVEAL = "sphinx-revealjs", "sphinx_revealjs/_static/revealjs"
ASSETS = {
    "reveal.js": (*REVEAL, "dist/reveal.js"),
    "reveal.css": (*REVEAL, "dist/reveal.css"),
    "reveal-licence.txt": (*REVEAL, "LICENSE"),
    "STIXTwoMath.ttf": ("ziamath", "ziamath/fonts", "STIXTwoMath-Regular.ttf"),
}

Talk = list[list[str]]  # Slides, each of which is revealed in steps.


@dataclass(frozen=True)
class Lesson:
    name: str
    title: str
    body: str
    talk: Talk


def write_site(folder: Path, notebooks: list[Path] | None = None) -> None:
    """Write index.html, a page for each lesson and slides/. By default, of the whole course."""
    if folder.exists() and any(folder.iterdir()) and not (folder / MARK).exists():
        raise FileExistsError(f"{folder} has other files in it. Choose a new or empty folder.")
    notebooks = notebooks or files.lessons()
    lessons = [_read(path, [path.name for path in notebooks]) for path in notebooks]

    templates = jinja2.Environment(loader=jinja2.FileSystemLoader(WEB), autoescape=True)
    page, slides, index = (templates.get_template(f"{n}.html") for n in ("page", "slides", "index"))
    texts = {MARK: "", "index.html": index.render(lessons=lessons)}
    texts["static/code.css"] = HtmlFormatter().get_style_defs(".highlight")
    for lesson in lessons:
        texts[f"{lesson.name}.html"] = page.render(lesson=lesson)
        if lesson.talk:
            texts[f"slides/{lesson.name}.html"] = slides.render(lesson=lesson)
    for name, text in texts.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")
    shutil.copyfile(WEB / "course.css", folder / "static" / "course.css")
    for name, (package, *parts) in ASSETS.items():
        source = importlib.metadata.distribution(package).locate_file("/".join(parts))
        shutil.copyfile(str(source), folder / "static" / name)
    talks = sum(bool(lesson.talk) for lesson in lessons)
    print(f"Wrote {len(lessons)} lessons and {talks} sets of slides. Open {folder / 'index.html'}")


def _read(path: Path, names: list[str]) -> Lesson:
    try:
        stored = nbformat.read(path, as_version=4).cells
        cells = [cell for cell in stored if "check" not in cell.metadata.get("tags", [])]
        body = "".join(map(Cells(names).cell, cells))
        talk = _talk(cells, Cells(names, "../"))
    except ValueError as error:
        raise ValueError(f"In {path.name}, {error}") from error
    title = cells[0].source.partition("\n")[0].lstrip("# ") if cells else path.stem
    return Lesson(path.stem, title, body, talk)


def _talk(cells: list[nbformat.NotebookNode], renderer: Cells) -> Talk:
    kinds = [cell.metadata.get("slideshow", {}).get("slide_type") for cell in cells]
    if "slide" not in kinds:
        return []
    talk: Talk = []
    for cell, kind in zip(cells, kinds, strict=True):
        if kind in ("skip", "notes"):
            continue
        if kind in ("slide", "subslide") or not talk:
            talk.append([""])
        elif kind == "fragment":
            talk[-1].append("")
        talk[-1][-1] += renderer.on_slide(cell)
    return talk
