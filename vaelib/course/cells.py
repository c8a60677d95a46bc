"""Turn a stored cell into HTML that needs no network, no kernel and no script."""

import html
import re
from collections.abc import Collection
from urllib.parse import urlsplit

from math_core import LatexError, LatexToMathML
from nbconvert.filters import strip_ansi
from nbconvert.filters.markdown_mistune import IPythonRenderer, MarkdownWithMath
from nbformat import NotebookNode


class Cells(IPythonRenderer):
    """Renders cells for a site that has these `lessons`, whose pages are in `folder`."""

    def __init__(self, lessons: Collection[str], folder: str = "") -> None:
        super().__init__(escape=False, anchor_link_text="#")
        self.lessons, self.folder = lessons, folder
        self.markdown = MarkdownWithMath(renderer=self).render

    def cell(self, cell: NotebookNode) -> str:
        if cell.cell_type != "code":
            return self.markdown(cell.source)
        outputs = (self._output(output, cell) for output in cell.outputs)
        return self.block_code(cell.source, "python") + "".join(outputs)

    def on_slide(self, cell: NotebookNode) -> str:
        """The same, but a panel appears without the code that wires up its sliders."""
        panels = filter(_is_panel, cell.get("outputs", []))
        return "".join(self._output(panel, cell) for panel in panels) or self.cell(cell)

    def _output(self, output: NotebookNode, cell: NotebookNode) -> str:
        data = output.get("data", {})
        if "image/png" in data:
            if not (alt := cell.metadata.get("alt", "").strip()):
                raise ValueError(f'this cell has a picture but no "alt" metadata:\n{cell.source}')
            png = html.escape(data["image/png"].strip())
            shown = f'<img alt="{html.escape(alt)}" src="data:image/png;base64,{png}">'
            if _is_panel(output):
                shown += '<p class="note">A snapshot. In Jupyter, this panel is live.</p>'
        elif "text/html" in data:
            shown = data["text/html"]
        else:
            text = output.get("text") or data.get("text/plain") or output.get("evalue", "")
            shown = f"<pre>{html.escape(strip_ansi(text))}</pre>"
        return f'<div class="output">{shown}</div>'

    def link(self, text: str, url: str, title: str | None = None) -> str:
        address = urlsplit(url)
        if address.scheme or not address.path:
            return super().link(text, url, title)
        if address.path in self.lessons:
            return super().link(text, self.folder + url.replace(".ipynb", ".html", 1), title)
        # Only the lessons are exported, so say where any other file is.
        path = html.escape(re.sub(r"^\.\./", "", address.path))
        return text if path in text else f"{text} (<code>{path}</code> in the repository)"

    def inline_math(self, body: str) -> str:
        return _mathml(body, block=False)

    def block_math(self, body: str) -> str:
        return _mathml(body, block=True)

    def latex_environment(self, name: str, body: str) -> str:
        return _mathml(rf"\begin{{{name}}}{body}\end{{{name}}}", block=True)


def _is_panel(output: NotebookNode) -> bool:
    return output.get("data", {}).get("text/plain", "").startswith("<Interactive panel")


def _mathml(latex: str, block: bool) -> str:
    try:
        return LatexToMathML().convert_with_local_state(latex, displaystyle=block)
    except LatexError as error:
        raise ValueError(f"the formula {latex} cannot be set:\n{error}") from error
