"""`python -m vaelib`, and the mishaps that a room full of computers will meet."""

import os
import shutil
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

from vaelib import widgets
from vaelib.__main__ import main
from vaelib.course import check, files
from vaelib.engine.folders import writable


def test_training_needs_no_home_no_compiler_and_no_room_on_the_disk(tmp_path):
    code = """
        import resource, signal
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        from vaelib import VAE, datasets, fit
        resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))  # Every write to a file now fails.
        assert fit(VAE(2, 1, seed=0), datasets.semicircle(500, seed=0), seed=0).elbo[-1] > 1
    """
    pytest.importorskip("resource")
    (nowhere := tmp_path / "file").touch()  # Not even an administrator can make a folder in a file.
    child = subprocess.run(
        [sys.executable, "-c", textwrap.dedent(code)],
        env=os.environ | {"HOME": str(nowhere / "home"), "PATH": ""},
        cwd=files.ROOT, capture_output=True,
    )  # fmt: skip
    assert (child.returncode, child.stderr) == (0, b"")


def test_the_first_fit_imports_nothing_that_an_interrupt_could_leave_half_loaded():
    code = """
        import sys
        from vaelib import VAE, datasets, fit
        x, vae = datasets.semicircle(100, seed=0), VAE(2, 1, seed=0)
        before = set(sys.modules)
        fit(vae, x, epochs=1, seed=0)
        new = {name.split(".")[0] for name in set(sys.modules) - before}
        assert new <= sys.stdlib_module_names, new
    """
    subprocess.run([sys.executable, "-c", textwrap.dedent(code)], cwd=files.ROOT, check=True)


def test_a_folder_that_cannot_be_made_has_a_stand_in(tmp_path):
    (tmp_path / "file").touch()
    assert writable(tmp_path / "new") == tmp_path / "new"
    stand_in = writable(tmp_path / "file" / "new")
    assert stand_in.is_dir()
    assert tmp_path not in stand_in.parents


def test_a_folder_that_refuses_files_is_asked_once(tmp_path, monkeypatch):
    """As under a Windows access control list, where `os.access` says yes."""
    real, tries = os.open, []

    def refuse(path, *args, **options):
        if tmp_path in (Path(path), Path(path).parent):
            tries.append(path)
            raise PermissionError(13, "Access is denied")
        return real(path, *args, **options)

    with monkeypatch.context() as patch:
        patch.setattr(os, "open", refuse)
        assert writable(tmp_path) != tmp_path
    assert len(tries) == 1
    assert writable(tmp_path) == tmp_path
    assert not [*tmp_path.iterdir()]


def test_notebooks_adds_what_is_missing_and_keeps_the_learners_work(tmp_path, capsys):
    folder = tmp_path / "Zoë's work" / "vae"
    assert main(["notebooks", str(folder)]) == 0
    (folder / "00_welcome.ipynb").write_text("my answers")
    (folder / "01_dataset.ipynb").unlink()
    assert main(["notebooks", str(folder)]) == 0
    assert (folder / "00_welcome.ipynb").read_text() == "my answers"
    assert "kept   00_welcome.ipynb" in capsys.readouterr().out
    for lesson in files.lessons()[1:]:
        assert (folder / lesson.name).read_bytes() == lesson.read_bytes()


def test_notebooks_explains_a_folder_that_it_cannot_make(tmp_path, capsys):
    (tmp_path / "taken").write_text("mine")
    assert main(["notebooks", str(tmp_path / "taken")]) == 1
    assert "taken" in capsys.readouterr().err
    assert (tmp_path / "taken").read_text() == "mine"


def test_warming_says_what_it_is_for(capsys):
    assert main(["warm"]) == 0
    assert "no lesson waits" in capsys.readouterr().out


def test_check_passes_here(capsys):
    assert main(["check"]) == 0, capsys.readouterr().out
    assert "learned the semicircle" in capsys.readouterr().out


def test_check_names_each_fault_and_its_remedy(tmp_path, monkeypatch, capsys):
    shutil.copytree(files.ROOT / "requirements", tmp_path / "requirements")
    (tmp_path / "requirements/course.txt").write_text(
        "numpy<1\nabsent-package>=2\nforeign; os_name == 'none'\n"
    )
    monkeypatch.setattr(files, "ROOT", tmp_path)
    monkeypatch.setattr(check, "_training", lambda: 1 / 0)
    assert main(["check"]) == 1
    report = capsys.readouterr().out
    failed = [line.split()[1] for line in report.splitlines() if line.startswith("FAIL")]
    assert failed == ["Packages", "Training"]
    for words in ["absent-package is missing", 'install "numpy<1"', "ZeroDivision"]:
        assert words in report
    assert "foreign" not in report


def test_the_welcome_button_answers_a_click():
    hello = widgets.Hello()
    assert "Widgets work" not in hello.reply.value
    hello.button.click()
    assert "Widgets work" in hello.reply.value
