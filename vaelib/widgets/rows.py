"""A few rows of a table, shown whole."""

import html
from dataclasses import dataclass

import pandas as pd

MAX_ROWS = 200
_MARK = ' style="background: #FFE08A; color: black; font-weight: bold"'


def show_rows(rows: pd.DataFrame, marked: pd.DataFrame | None = None) -> "Rows":
    """Every column of `rows` as plain text, with empty gaps. Cells true in `marked` stand out."""
    if len(rows) > MAX_ROWS:
        raise ValueError(f"show_rows takes at most {MAX_ROWS} rows, not {len(rows):,}.")
    marks = (pd.DataFrame() if marked is None else marked).reindex_like(rows)
    return Rows(rows.astype(object).map(_text), marks.isin([True]))


@dataclass(frozen=True, repr=False, eq=False)
class Rows:
    cells: pd.DataFrame
    marks: pd.DataFrame

    def __repr__(self) -> str:
        return self.cells.mask(self.marks, "[" + self.cells + "]").to_string()

    def _repr_html_(self) -> str:
        names = [self.cells.index.name or "", *self.cells.columns]
        head = "".join(f"<th>{_inert(name)}</th>" for name in names)
        body = ""
        for (label, *cells), marks in zip(self.cells.itertuples(), self.marks.values, strict=True):
            row = (
                f"<td{_MARK * bool(m)}>{_inert(c)}</td>" for c, m in zip(cells, marks, strict=True)
            )
            body += f"<tr><th>{_inert(label)}</th>{''.join(row)}</tr>"
        table = (
            f'<table class="dataframe"><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>'
        )
        # These classes keep MathJax from setting the text between dollar signs as a formula.
        return f'<div class="tex2jax_ignore mathjax_ignore" style="overflow-x: auto">{table}</div>'


def _text(cell: object) -> str:
    if pd.isna(cell):
        return ""
    if isinstance(cell, float):
        return f"{cell:.6g}" if abs(cell) < 1e4 else f"{round(cell, 2):.15g}"
    return str(cell)


def _inert(text: object) -> str:
    return html.escape(str(text))
