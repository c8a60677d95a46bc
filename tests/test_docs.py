"""The manual's Python examples run, its commands are understood, and its names and links exist."""

import argparse
import json
import pkgutil
import re
import runpy
import shlex
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import matplotlib.pyplot as plt
import mistune
import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_notebook
from PIL import Image
from traitlets.config import Config

import start
from vaelib import course

ROOT = Path(__file__).parent.parent
MANUAL = [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/*.md"))]
LESSONS = sorted(ROOT.glob("notebooks/*.ipynb"))
PYTHONS = ("python", "python3", ".venv/bin/python")
# These set up a hub, as root.
SYSTEM = {"npm", "groupadd", "useradd", "passwd", "install", "cp", "cd", "/opt/vae/bin/jupyterhub"}


def prose(page):
    text = page.read_text("utf-8")
    if page.suffix == ".ipynb":
        cells = json.loads(text)["cells"]
        return "\n".join("".join(c["source"]) for c in cells if c["cell_type"] == "markdown")
    return text


def pieces(page, kind):
    """Those of one kind, as Markdown sees them: in lists, quotations and tables too."""

    def walk(tokens):
        for token in tokens:
            yield token
            yield from walk(token.get("children", []))

    tokens = mistune.create_markdown(renderer=None, plugins=["table"])(prose(page))
    return [token for token in walk(tokens) if token["type"] == kind]


def language(block):
    return block.get("attrs", {}).get("info")


def blocks(page, wanted):
    return [block["raw"] for block in pieces(page, "block_code") if language(block) == wanted]


def spans(page):
    return [span["raw"] for span in pieces(page, "codespan")]


def commands(page):
    """Each line of a shell block, and each command in the text that has arguments."""
    lines = [line for block in blocks(page, "sh") for line in block.splitlines() if line]
    starts = tuple(f"{program} " for program in (*PYTHONS, "bash"))
    lines += [span for span in spans(page) if span.startswith(starts)]
    lines = [command for line in lines for command in line.split("&&")]
    return {tuple(shlex.split(line, comments=True)) for line in lines} - {
        ("python", "-m", "vaelib")  # The program's name, and no command.
    }


def each(pages):
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.name)


@pytest.fixture
def home(tmp_path, monkeypatch):
    """Work in a reader's home, with the folders that the examples name."""
    shutil.copytree(ROOT / "vaelib/datasets/digit_files", tmp_path / "Downloads/fashion-mnist")
    (leaves := tmp_path / "Pictures/leaves").mkdir(parents=True)
    for colour in "green", "olive", "brown":
        Image.new("RGB", (60, 40), colour).save(leaves / f"{colour}.jpg")
    for name in "HOME", "USERPROFILE":
        monkeypatch.setenv(name, str(tmp_path))
    monkeypatch.chdir(tmp_path)
    yield
    plt.close("all")


@each(MANUAL)
def test_every_block_is_of_a_kind_that_is_tested(page):
    assert {language(block) for block in pieces(page, "block_code")} <= {"python", "sh"}


@each([page for page in MANUAL if blocks(page, "python")])
def test_examples_run_and_their_assertions_hold(page, home, monkeypatch):
    monkeypatch.setattr(course, "CHECKING", True)
    names = {"c": Config()} if page.name == "install.md" else {}  # JupyterHub provides it.
    for number, block in enumerate(blocks(page, "python"), 1):
        exec(compile(block, f"{page.name}, example {number}", "exec"), names)


class Parsed(Exception):
    """Stops a program once it has understood its arguments."""


def parse(run, arguments, monkeypatch):
    def stop(parser, *args, **options):
        patch.undo()  # A subcommand has a parser of its own.
        raise Parsed(*parser.parse_known_args(*args, **options)[1])

    monkeypatch.setattr(sys, "argv", list(arguments))
    with monkeypatch.context() as patch, pytest.raises(Parsed) as stopped:
        patch.setattr(argparse.ArgumentParser, "parse_known_args", stop)
        run(arguments[0], run_name="__main__")
    assert not stopped.value.args, "The parser does not know these arguments."


def check_start(arguments, monkeypatch):
    handed = []
    monkeypatch.setattr(start.Environment, "set_up", lambda *_: None)
    monkeypatch.setattr(start.Environment, "hand_over", lambda _, module: handed.append(module))
    monkeypatch.setattr(sys, "argv", list(arguments))
    Path("wheels").mkdir()
    start.main()
    for module in handed:
        check_module(module, monkeypatch)


def check_module(arguments, monkeypatch):
    if arguments[0] in ("vaelib", "homework"):
        parse(runpy.run_module, arguments, monkeypatch)
    elif arguments[0] == "pip":
        project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))
        hook = project["tool"]["hatch"]["metadata"]["hooks"]["requirements_txt"]
        for extras in re.findall(r"\[(.*?)\]", " ".join(arguments)):
            assert set(extras.split(",")) <= set(hook["optional-dependencies"])
    else:
        assert arguments[0] in ("pytest", "jupyterlab", "venv")


def check_script(arguments, monkeypatch):
    script = ROOT / arguments[0]
    source = script.read_text("utf-8")
    monkeypatch.syspath_prepend(script.parent)
    if "ArgumentParser" in source:
        parse(runpy.run_path, [str(script), *arguments[1:]], monkeypatch)
    else:
        runpy.run_path(str(script))  # Its imports, without its work.
        assert not arguments[1:] or "sys.argv" in source
        assert not any(argument.startswith("-") for argument in arguments)


@pytest.mark.parametrize("command", sorted(set().union(*map(commands, MANUAL))), ids=" ".join)
def test_a_command_names_real_files_and_its_parser_accepts_it(command, tmp_path, monkeypatch):
    program, *arguments = command
    for argument in arguments:
        if re.match(r"(\.ci|benchmarks|hub|notebooks|requirements|tests|tools)[/.-]", argument):
            assert (ROOT / argument).exists()
    monkeypatch.chdir(tmp_path)
    if program.endswith("/pip"):
        check_module(["pip", *arguments], monkeypatch)
    elif program not in PYTHONS:
        assert program in {"bash", *SYSTEM}
    elif arguments[0] == "-m":
        check_module(arguments[1:], monkeypatch)
    elif arguments[0] == "start.py":
        check_start(arguments, monkeypatch)
    else:
        check_script(arguments, monkeypatch)


def test_the_refreshing_command_stores_a_lessons_outputs(tmp_path, monkeypatch):
    lesson = tmp_path / "lesson.ipynb"
    nbformat.write(new_notebook(cells=[new_code_cell("print(6 * 7)")]), lesson)
    monkeypatch.setattr(sys, "argv", ["refresh.py", str(lesson)])
    runpy.run_path(str(ROOT / "tools/refresh.py"), run_name="__main__")
    assert nbformat.read(lesson, 4).cells[0].outputs[0].text == "42\n"


def test_the_command_for_random_graphs_compares_them():
    command = [sys.executable, "tests/engine/random_graphs.py", "0", "2"]
    assert "'agree': 2" in subprocess.check_output(command, cwd=ROOT, text=True)


@each(MANUAL)
def test_the_names_and_source_files_in_the_text_exist(page):
    folders = [folder for folder in ROOT.glob("[a-z]*") if folder.is_dir()]
    files = [*ROOT.iterdir(), *(file for folder in folders for file in folder.rglob("*.*"))]
    for span in spans(page) if page.name != "CHANGELOG.md" else []:  # It names what has gone.
        if re.fullmatch(r"[\w/-]+\.(py|js|txt)", span):
            assert any(file.match(span) for file in files), span
        elif name := re.match(
            r"(vaelib|VAE|baselines|datasets|exercises|original|plots|widgets)(\.\w+)+", span
        ):
            pkgutil.resolve_name(f"vaelib.{name[0].removeprefix('vaelib.')}")


@each(MANUAL + LESSONS)
def test_links_lead_to_files_and_headings(page):
    for name, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", prose(page)):
        target = page.parent / name if name else page
        assert target.exists(), name
        if anchor:
            headings = re.findall(r"^#+ (.*)", prose(target), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
