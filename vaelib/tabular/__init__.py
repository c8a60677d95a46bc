"""A VAE for tables with categories and gaps. See docs/tables.md.

`schema`, `columns`, `warps` and `links` carry a DataFrame to a matrix and back. `parts` is the
graph, `inference` finds the codes that suit part of a row, and `model` is what users hold.
"""

from .model import TableVAE
from .schema import Schema

__all__ = ["Schema", "TableVAE"]
