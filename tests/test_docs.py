"""The manual's examples run, and its links lead somewhere."""

import json
import re
from pathlib import Path

import matplotlib.pyplot as plt
import pytest

ROOT = Path(__file__).parent.parent
PAGES = [
    ROOT / "README.md",
    *sorted(ROOT.glob("docs/*.md")),
    *sorted(ROOT.glob("notebooks/*.ipynb")),
]


def prose(page):
    text = page.read_text("utf-8")
    if page.suffix == ".ipynb":
        cells = json.loads(text)["cells"]
        return "\n".join("".join(c["source"]) for c in cells if c["cell_type"] == "markdown")
    return text


@pytest.mark.parametrize("page", ["README.md", "docs/api.md", "docs/changing.md", "docs/tables.md"])
def test_examples_run_and_their_assertions_hold(page, tmp_path, monkeypatch):
    code = "\n".join(re.findall(r"```python\n(.*?)```", prose(ROOT / page), re.DOTALL))
    assert "assert" in code
    monkeypatch.chdir(tmp_path)
    exec(compile(code, page, "exec"), {"CHECKING": False})  # A lesson's check is only shown.
    plt.close("all")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files_and_headings(page):
    for name, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", prose(page)):
        target = page.parent / name if name else page
        assert target.exists(), name
        if anchor:
            headings = re.findall(r"^#+ (.*)", prose(target), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
