"""The benchmark of published results runs from end to end, here on a hundred shipped digits."""

import re
import runpy
import struct
from pathlib import Path

import numpy as np
import pytest

from vaelib import datasets

SCRIPT = Path(__file__).parent.parent / "benchmarks" / "published.py"


def run(monkeypatch, *args):
    monkeypatch.setattr("sys.argv", [str(SCRIPT), *map(str, args)])
    with pytest.raises(SystemExit) as stopped:
        runpy.run_path(str(SCRIPT), run_name="__main__")
    return stopped.value.code


@pytest.mark.parametrize("name", ["burda", "five-minutes", "thirty-minutes"])
def test_a_short_run_is_scored_and_fails_its_target(name, tmp_path, monkeypatch, capsys):
    for part in "train", "test":
        pixels = np.rint(255 * datasets.digits(part).x[:100]).astype(np.uint8)
        header = struct.pack(">4I", 0x803, 100, 28, 28)
        (tmp_path / f"{part}-images-idx3-ubyte").write_bytes(header + pixels.tobytes())
        (tmp_path / f"{part}-labels-idx1-ubyte").write_bytes(struct.pack(">2I100x", 0x801, 100))
    assert run(monkeypatch, tmp_path, "--only", name, "--epochs", 3, "--samples", 10) == 1
    report = capsys.readouterr().out
    bound, log_likelihood = map(float, re.findall(r"test \S+: (\S+) nats", report))
    assert 784 * np.log(0.5) < bound < log_likelihood < -88
    assert name in report and "MISSED" in report


def test_a_folder_without_the_files_gets_a_message(tmp_path, monkeypatch, capsys):
    assert run(monkeypatch, tmp_path) == 2
    assert "no file called train-images" in capsys.readouterr().err
