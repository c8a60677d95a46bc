"""nbgrader's feedback page, with our notes at the top, and a student's HTML shown as text."""

import re
from typing import Any

import jinja2
from nbconvert.exporters import HTMLExporter
from nbconvert.filters.markdown_mistune import IPythonRenderer, MarkdownWithMath
from nbformat import NotebookNode, v4
from traitlets import List, Unicode

UNMARKED = "A written answer counts 0 here until a person has marked it."


class Page(HTMLExporter):
    notes = List(Unicode()).tag(config=True)

    def from_notebook_node(self, nb: NotebookNode, resources: Any = None, **options: Any) -> tuple:
        for cell in nb.cells:
            for output in cell.get("outputs", []):
                for kind in set(output.get("data", {})) - {"text/plain", "image/png"}:
                    del output.data[kind]
        plain = [re.sub(r"([^\w\s])", r"\\\1", note) for note in [*self.notes, UNMARKED]]
        nb.cells.insert(0, v4.new_markdown_cell("\n".join(f"- {note}" for note in plain)))
        return super().from_notebook_node(nb, resources, **options)

    @jinja2.pass_context
    def markdown2html(self, context: Any, source: str) -> str:
        pictures = context.get("cell", {}).get("attachments", {})
        renderer = _Renderer(
            escape=True,
            allow_harmful_protocols=False,
            attachments=pictures,
            exclude_anchor_links=True,
        )
        return MarkdownWithMath(renderer=renderer).render(source)


class _Renderer(IPythonRenderer):
    def image(self, text: str, url: str, title: str | None = None) -> str:
        try:
            return super().image(text, url, title)
        except Exception:  # A picture that was pasted in, and then lost.
            return "[a missing picture]"
