"""start.py, with a real virtual environment. Only the slow commands in it are recorded instead."""

import importlib.util
import json
import os
import platform
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).resolve().parent.parent
FULL_SET_UP = ["ensurepip", "pip", "vaelib"]


class Checkout:
    """A folder with start.py and the requirements in it."""

    def __init__(self, folder, monkeypatch):
        self.folder, self.monkeypatch = folder, monkeypatch
        self.version = None  # What the environment's Python claims to be, if not the truth.
        shutil.copytree(ROOT / "requirements", folder / "requirements")
        for path in [ROOT / "start.py", *ROOT.glob("requirements*.txt")]:
            shutil.copy(path, folder)

    def start(self, *arguments, fail=None):
        """Run start.py. Returns the modules that its set-up ran."""
        spec = importlib.util.spec_from_file_location("start", self.folder / "start.py")
        self.module = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(self.module)
        self.calls = []

        def call(command, **_):
            self.calls.append(command[2:])
            return int(command[2] == fail)

        def hand_over(environment, module):
            self.environment, self.opened = environment, module

        with self.monkeypatch.context() as patch:
            patch.setattr(subprocess, "call", call)
            patch.setattr(self.module.Environment, "hand_over", hand_over)
            if self.version:
                patch.setattr(self.module.Environment, "version", lambda _: self.version)
            patch.setattr(sys, "argv", ["start.py", *arguments])
            self.module.main()
        return [call[0] for call in self.calls]

    @property
    def site(self):
        return next(self.folder.glob(".venv/**/vaelib.pth")).parent


@pytest.fixture
def checkout(tmp_path, monkeypatch):
    return Checkout(tmp_path / "Zoë's course", monkeypatch)


def test_the_second_start_installs_nothing(checkout):
    assert checkout.start() == FULL_SET_UP
    assert checkout.start() == []
    assert checkout.opened[0] == "jupyterlab"


def test_help_after_a_command_is_that_commands(checkout, capsys):
    assert checkout.start("--help") == [] and "--pinned" in capsys.readouterr().out
    checkout.start("homework", "--help")
    assert checkout.opened[-1] == "--help"


@pytest.mark.parametrize("step", FULL_SET_UP)
def test_a_failed_set_up_is_resumed(checkout, step):
    with pytest.raises(SystemExit, match="Run this again"):
        checkout.start("setup", fail=step)
    assert checkout.start("setup") == FULL_SET_UP


def test_a_failed_upgrade_is_not_mistaken_for_the_earlier_success(checkout):
    checkout.start("setup")
    with pytest.raises(SystemExit):
        checkout.start("setup", "--pinned", fail="pip")
    assert checkout.start("setup") == FULL_SET_UP


def test_changed_requirements_are_installed_and_half_installed_packages_forgotten(checkout):
    checkout.start("setup")
    for name, file in [("whole-1.dist-info", "INSTALLER"), ("half-1.dist-info", "METADATA")]:
        (checkout.site / name).mkdir()
        (checkout.site / name / file).touch()
    (checkout.folder / "requirements/course.txt").write_text("numpy\n")
    assert checkout.start("setup") == FULL_SET_UP
    assert [path.name for path in checkout.site.glob("*.dist-info")] == ["whole-1.dist-info"]


@pytest.mark.parametrize("lost", ["pyvenv.cfg", "python"])
def test_a_broken_environment_is_made_again(checkout, lost):
    checkout.start()
    environment = checkout.environment
    (environment.python if lost == "python" else environment.folder / lost).unlink()
    assert checkout.start() == FULL_SET_UP


def test_a_moved_folder_runs_its_own_code_without_installing(checkout):
    (checkout.folder / "here.py").write_text("print(__import__('json').dumps(__file__))")
    checkout.start("setup")
    checkout.folder = checkout.folder.rename(checkout.folder.with_name("moved, été"))
    assert checkout.start() == []
    found = json.loads(subprocess.check_output([checkout.environment.python, "-c", "import here"]))
    assert Path(found).samefile(checkout.folder / "here.py")


def test_a_pinned_set_up_from_wheels_serves_a_plain_start(checkout, tmp_path):
    checkout.start("setup")
    assert checkout.start("setup", "--pinned", "--wheels", str(tmp_path)) == FULL_SET_UP
    assert {"requirements/pinned.txt", "--no-index", tmp_path.as_uri()} <= {*checkout.calls[1]}
    assert checkout.start() == []


def test_other_arguments_reach_pytest(checkout):
    checkout.start("test", "-k", "setup", "tests", "--pin")
    assert checkout.opened == ["pytest", "-k", "setup", "tests", "--pin"]


@pytest.mark.parametrize("arguments", [["tset"], ["setup", "--thano"], ["--wheels", "nowhere"]])
def test_a_mistyped_command_does_nothing(checkout, arguments):
    with pytest.raises(SystemExit, match="2"):
        checkout.start(*arguments)
    assert not (checkout.folder / ".venv").exists()


@pytest.mark.parametrize(
    ("version", "arguments", "advice"),
    [((3, 10), [], "3.15 start.py"), ((3, 12), ["--theano"], "3.11 start.py --theano")],
)
def test_an_unsupported_python_is_refused(checkout, monkeypatch, version, arguments, advice):
    with monkeypatch.context() as patch, pytest.raises(SystemExit) as refusal:
        patch.setattr(sys, "version_info", version)
        checkout.start(*arguments)
    assert advice in str(refusal.value)
    assert not [*checkout.folder.glob(".venv*")]


def test_an_intel_mac_is_told_which_python_has_numba(checkout, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(SystemExit, match=r"(?s)Numba.*3\.13 start"):
        patch.setattr(sys, "version_info", (3, 14))
        patch.setattr(sys, "platform", "darwin")
        patch.setattr(platform, "machine", lambda: "x86_64")
        checkout.start()


def test_an_untried_python_is_tried_and_can_be_given_up(checkout, monkeypatch, capsys):
    checkout.version = 3, 99
    with monkeypatch.context() as patch:
        patch.setattr(sys, "version_info", (3, 99, 0))
        with pytest.raises(SystemExit, match=r"(?s)3\.99 is newer.*3\.15 start\.py"):
            checkout.start(fail="pip")
        assert "Trying it" in capsys.readouterr().out
        (leftover := checkout.site / "leftover").touch()
        patch.setattr(sys, "version_info", (3, 15, 0))
        assert checkout.start() == FULL_SET_UP
        assert not leftover.exists()


def test_an_environment_that_worked_is_kept_whichever_python_starts_it(checkout, monkeypatch):
    checkout.start()
    with pytest.raises(SystemExit):
        checkout.start("--with", "torch", fail="pip")
    (kept := checkout.site / "kept").touch()
    with monkeypatch.context() as patch:
        patch.setattr(sys, "version_info", (3, 99, 0))
        assert checkout.start() == FULL_SET_UP
    assert kept.exists()


def test_extras_add_up_and_are_installed_once(checkout):
    checkout.start("setup", "--with", "torch")
    assert "--requirement=requirements/homework.txt" not in checkout.calls[1]
    assert checkout.start("setup", "--with", "homework") == FULL_SET_UP
    assert "--requirement=requirements/homework.txt" in checkout.calls[1]
    assert checkout.start("--with", "homework", "--with", "torch") == []


def test_a_home_that_only_seems_writable_is_not_used(checkout, tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setattr(Path, "home", lambda: tmp_path / "file")
    monkeypatch.delenv("MPLCONFIGDIR", raising=False)
    checkout.start()
    assert checkout.folder in Path(checkout.environment.variables["MPLCONFIGDIR"]).parents


def test_relative_paths_mean_the_users_folder(checkout, tmp_path):
    """The real start.py, handing over to modules that say what they were given."""
    checkout.start("setup")
    echo = "import json, os, sys; print(json.dumps([os.getcwd(), os.getenv('VAELIB_DATA'), "
    for module in ("vaelib", "pytest"):
        (checkout.folder / f"{module}.py").write_text(echo + "*sys.argv[1:]]))")
    (mine := tmp_path / "mine").mkdir()
    (mine / "json.py").write_text("raise SystemExit('imported from the working folder')")
    (mine / "a.py").touch()

    def start(*arguments):
        command = [sys.executable, checkout.folder / "start.py", *arguments]
        variables = os.environ | {"VAELIB_DATA": "cache", "PYTHONPATH": ""}
        return json.loads(subprocess.check_output(command, cwd=mine, env=variables))

    assert start("export", "pages") == [str(mine), str(mine / "cache"), "export", "pages"]
    folder, _, *arguments = start("test", "a.py::b", "tests", "-k", "a.py", "--junitxml=out.xml")
    assert checkout.folder.samefile(folder)
    assert arguments == [
        f"{mine / 'a.py'}::b",
        "tests",
        "-k",
        "a.py",
        f"--junitxml={mine / 'out.xml'}",
    ]


def test_the_kernel_is_the_environments_whatever_others_exist(checkout, tmp_path, monkeypatch):
    from jupyter_client.kernelspec import KernelSpecManager

    monkeypatch.setenv("JUPYTER_PATH", str(tmp_path / "other"))
    checkout.start()
    ours = checkout.environment.folder / "share/jupyter/kernels/python3"
    for kernel in (ours, tmp_path / "other/kernels/python3"):
        kernel.mkdir(parents=True)
        (kernel / "kernel.json").write_text("{}")
    monkeypatch.setitem(os.environ, "JUPYTER_PATH", checkout.environment.variables["JUPYTER_PATH"])
    assert ours.samefile(KernelSpecManager().find_kernel_specs()["python3"])


def requirements_in(path):
    for line in path.read_text().splitlines():
        if line.startswith("-r "):
            yield from requirements_in(path.parent / line[3:])
        elif line := line.partition("#")[0].strip():
            yield Requirement(line)


LINUX = {"sys_platform": "linux", "platform_machine": "x86_64"}
INTEL_MAC = {"sys_platform": "darwin", "platform_machine": "x86_64"}


@pytest.mark.parametrize(("suffix", "system"), [("", LINUX), ("", INTEL_MAC), ("-theano", LINUX)])
def test_the_pinned_versions_lie_within_the_tested_bounds(suffix, system):
    def read(name):
        found = requirements_in(ROOT / name)
        return [line for line in found if not line.marker or line.marker.evaluate(system)]

    pins = read(f"requirements/pinned{suffix}.txt")
    for wanted in read(f"requirements{suffix}.txt"):
        name = canonicalize_name(wanted.name)
        versions = [str(pin.specifier)[2:] for pin in pins if pin.name == name]
        assert versions, f"{wanted.name} is not pinned: see the top of pinned{suffix}.txt"
        assert all(version in wanted.specifier for version in versions), wanted
