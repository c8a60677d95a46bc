"""`python -m vaelib`, and the mishaps that a room full of computers will meet."""

import ctypes
import os
import shutil
import subprocess
import sys
import textwrap
from pathlib import Path

import numba
import pytest

from vaelib import widgets
from vaelib.__main__ import main
from vaelib.course import check, files
from vaelib.engine import cache
from vaelib.engine.folders import writable

SOURCE = "def kernel(args):\n    args[0] = args[0] + 1\n"


@pytest.fixture
def odd_cache(tmp_path, monkeypatch):
    folder = tmp_path / "Zoë's cache, été"
    folder.mkdir()
    monkeypatch.setattr(cache, "folder", lambda: folder)
    return folder


def load_afresh(monkeypatch):
    """Load a kernel as a new process would, and check it. Returns whether it came from the disk."""
    monkeypatch.setattr(cache, "_loaded", {})
    (kernel,) = cache.load([(SOURCE, "kernel")])
    number = ctypes.c_int64(41)
    kernel.ctypes(ctypes.pointer(number))
    assert number.value == 42
    return bool(kernel.cache_hits)


@pytest.mark.parametrize("pattern", ["*.nbi", "*.nbc", "kernel.py", "seal"])
@pytest.mark.parametrize("kept", [0, 0.5])
def test_a_damaged_cache_heals_itself(odd_cache, monkeypatch, pattern, kept):
    assert not load_afresh(monkeypatch)
    (victim,) = odd_cache.rglob(pattern)
    os.truncate(victim, int(kept * victim.stat().st_size))
    assert not load_afresh(monkeypatch)
    assert load_afresh(monkeypatch)


def test_numbas_own_cache_folder_is_left_alone(odd_cache, tmp_path, monkeypatch):
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path / "numba"))
    load_afresh(monkeypatch)
    assert [*odd_cache.rglob("*.nbc")]
    assert str(tmp_path / "numba") == numba.config.CACHE_DIR


def test_a_kill_in_mid_compile_with_no_home_and_no_compiler_does_no_harm(odd_cache, monkeypatch):
    """The child dies holding the lock, after Numba's index is written and before its code is."""
    code = f"""
        import os, numba.core.caching
        from vaelib.engine import cache
        numba.core.caching.IndexDataCacheFile._save_data = lambda *_: os._exit(9)
        cache.load([({SOURCE!r}, "kernel")])
    """
    # Not even an administrator can make a folder inside a file.
    nowhere = odd_cache / "file"
    nowhere.touch()
    variables = {"VAELIB_CACHE": str(odd_cache), "HOME": str(nowhere / "home"), "PATH": ""}
    child = subprocess.run(
        [sys.executable, "-c", textwrap.dedent(code)],
        env=os.environ | variables, cwd=files.ROOT, capture_output=True,
    )  # fmt: skip
    assert (child.returncode, child.stderr) == (9, b"")
    assert [*odd_cache.rglob("*.nbi")]
    assert not load_afresh(monkeypatch)
    assert load_afresh(monkeypatch)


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


def test_after_warming_the_usual_models_need_no_other_kernel():
    code = """
        from vaelib import VAE, datasets, elbo, fit, original
        from vaelib.course import warm
        from vaelib.engine import cache
        warm.warm()
        before = set(cache._loaded)
        x, vae = datasets.semicircle(1000, seed=0), VAE(2, 1, seed=0)
        fit(vae, x, seed=0)
        elbo(vae, x)
        elbo(original.replay(epochs=1).vae, x)
        assert set(cache._loaded) == before
    """
    subprocess.run([sys.executable, "-c", textwrap.dedent(code)], cwd=files.ROOT, check=True)


def test_check_passes_here(capsys):
    assert main(["check"]) == 0, capsys.readouterr().out
    assert "learned the semicircle" in capsys.readouterr().out


def test_check_names_each_fault_and_its_remedy(tmp_path, monkeypatch, capsys):
    shutil.copytree(files.ROOT / "requirements", tmp_path / "requirements")
    (tmp_path / "requirements/course.txt").write_text(
        "numpy<1\nabsent-package>=2\nforeign; os_name == 'none'\n"
    )
    monkeypatch.setattr(files, "ROOT", tmp_path)
    monkeypatch.setattr(cache, "preferred", lambda: tmp_path / "read-only")
    monkeypatch.setattr(cache, "folder", lambda: tmp_path)
    monkeypatch.setattr(check, "_training", lambda: 1 / 0)
    assert main(["check"]) == 1
    report = capsys.readouterr().out
    failed = [line.split()[1] for line in report.splitlines() if line.startswith("FAIL")]
    assert failed == ["Packages", "Cache", "Training"]
    for words in ["absent-package is missing", 'install "numpy<1"', "VAELIB_CACHE", "ZeroDivision"]:
        assert words in report
    assert "foreign" not in report


def test_the_welcome_button_answers_a_click():
    hello = widgets.Hello()
    assert "Widgets work" not in hello.reply.value
    hello.button.click()
    assert "Widgets work" in hello.reply.value
