"""The exported pages and slides."""

from urllib.parse import urlsplit

import nbformat
import pytest
from bs4 import BeautifulSoup
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output

from vaelib.__main__ import main
from vaelib.course import files
from vaelib.course.site import write_site


def parse(path):
    return BeautifulSoup(path.read_text("utf-8"), "html.parser")


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    assert main(["export", str(folder)]) == 0
    return folder


@pytest.fixture(scope="module")
def pages(site):
    return {path: parse(path) for path in site.rglob("*.html")}


@pytest.fixture
def export(tmp_path):
    def export(*cells):
        nbformat.write(new_notebook(cells=list(cells)), tmp_path / "01_a.ipynb")
        write_site(tmp_path / "site", [tmp_path / "01_a.ipynb"])
        return tmp_path / "site"

    return export


def picture(**metadata):
    output = new_output("display_data", {"image/png": "AAAA"})
    return new_code_cell("draw()", outputs=[output], metadata=metadata)


@pytest.mark.parametrize("lesson", files.lessons(), ids=lambda path: path.stem)
def test_every_figure_has_its_alternative_text(site, pages, lesson):
    wanted = [
        cell.metadata.alt
        for cell in nbformat.read(lesson, as_version=4).cells
        for output in cell.get("outputs", [])
        if any(kind.startswith("image/") for kind in output.get("data", {}))
    ]
    assert wanted
    assert all(len(alt.split()) >= 5 for alt in wanted)
    assert [image["alt"] for image in pages[site / f"{lesson.stem}.html"]("img")] == wanted


def test_the_index_leads_to_every_lesson_and_to_slides_of_the_core_and_part_three(site, pages):
    links = {link["href"] for link in pages[site / "index.html"]("a")}
    assert {f"{lesson.stem}.html" for lesson in files.lessons()} <= links
    for lesson in files.lessons():
        if int(lesson.name[:2]) in [*range(1, 7), *range(12, 20)]:
            assert f"slides/{lesson.stem}.html" in links
            assert len(pages[site / "slides" / f"{lesson.stem}.html"]("section")) >= 5, lesson.name


def test_links_lead_somewhere_and_nothing_is_loaded_from_the_network(pages):
    for path, page in pages.items():
        for tag in page.select("[href], [src]"):
            address = urlsplit(tag.get("href") or tag["src"])
            if address.scheme:
                assert address.scheme == "data" or tag.name == "a", (path.name, address)
            elif address.path:
                assert (path.parent / address.path).is_file(), (path.name, address)


def test_every_formula_is_set(pages):
    assert sum(len(page("math")) for page in pages.values()) > 100
    for path, page in pages.items():
        prose = (text for text in page(string=True) if not text.find_parent(["code", "pre"]))
        assert not [text for text in prose if "$" in text or "\\" in text], path.name


def test_slides_follow_the_metadata(export):
    kinds = ["slide", "fragment", "-", "skip", "subslide"]
    cells = [
        new_markdown_cell(f"cell{i}", metadata={"slideshow": {"slide_type": kind}})
        for i, kind in enumerate(kinds)
    ]
    deck = parse(export(*cells) / "slides/01_a.html")
    shown = [slide.text.split() for slide in deck("section")]
    assert shown == [["cell0", "cell1", "cell2"], ["cell4"]]
    assert [step.text.split() for step in deck.select(".fragment")] == [["cell1", "cell2"]]


def test_checks_are_left_out(export):
    slide = new_markdown_cell("# Title", metadata={"slideshow": {"slide_type": "slide"}})
    check = new_code_cell("if CHECKING: assert True", metadata={"tags": ["check"]})
    site = export(slide, check, new_code_cell("kept"))
    for name in ("01_a.html", "slides/01_a.html"):
        text = parse(site / name).text
        assert "kept" in text and "CHECKING" not in text


def test_a_slide_shows_a_panel_without_its_code(export):
    cell = picture(alt="A panel.", slideshow={"slide_type": "slide"})
    cell.outputs[0].data["text/plain"] = "<Interactive panel: noise>"
    site = export(cell)
    page, deck = parse(site / "01_a.html"), parse(site / "slides/01_a.html")
    assert page.pre and not deck.pre and deck.img


def test_text_stays_text(export):
    text = '"><b>bold</b> & more'
    printed = new_code_cell(f"# {text}", outputs=[new_output("stream", text=text)])
    page = parse(export(new_markdown_cell("# Title"), picture(alt=text), printed) / "01_a.html")
    assert page.img["alt"] == text
    assert page.text.count(text) == 2
    assert not page.b


@pytest.mark.parametrize(
    ("cell", "cause"), [(picture(), '"alt"'), (new_markdown_cell(r"$\nosuch x$"), "nosuch")]
)
def test_a_fault_names_its_lesson_and_writes_nothing(export, tmp_path, cell, cause):
    with pytest.raises(ValueError, match=f"01_a.ipynb.*{cause}"):
        export(cell)
    assert not (tmp_path / "site").exists()


def test_only_an_earlier_export_is_written_over(export, tmp_path, capsys):
    export(new_markdown_cell("first"))
    assert "second" in parse(export(new_markdown_cell("second")) / "01_a.html").text
    (tmp_path / "index.html").write_text("mine")
    assert main(["export", str(tmp_path)]) == 1
    assert "other files" in capsys.readouterr().err
    assert (tmp_path / "index.html").read_text() == "mine"
