"""Turn one sheet of a spreadsheet into CSV, with one line for each of its rows."""

import csv
import io
import zipfile
from unicodedata import normalize

from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from .cells import is_number
from .report import Report, TableError, check_size, listed, quoted

ZIPPED = b"PK\x03\x04"  # how xlsx and ods files begin
SIGNATURES = (ZIPPED, b"\xd0\xcf\x11\xe0")  # and xls files


def sheet_as_csv(data: bytes, sheet: str | int | None, report: Report) -> bytes:
    """Read the sheet asked for, or else the only visible one that holds a table."""
    try:
        if data.startswith(ZIPPED):
            check_size(bytes=sum(f.file_size for f in zipfile.ZipFile(io.BytesIO(data)).filelist))
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        names = book.sheet_names
        if sheet is None:
            sheet = _only_table(book)
        elif isinstance(sheet, int) and 0 <= sheet < len(names):
            sheet = names[sheet]
        if sheet not in names:
            raise TableError(f"it has no sheet {sheet!r}, only {listed(names)}.")
        rows = _rows(book, str(sheet))
    except (CalamineError, zipfile.BadZipFile) as error:
        raise TableError(f"it cannot be opened as a spreadsheet ({error}).") from error
    left = f", and not {listed(name for name in names if name != sheet)}" if names[1:] else ""
    report.notes.append(f"Read the sheet {quoted(str(sheet))}{left}.")
    csv.writer(text := io.StringIO(), quoting=csv.QUOTE_ALL, lineterminator="\n").writerows(rows)
    return normalize("NFC", text.getvalue()).encode()


def _only_table(book: CalamineWorkbook) -> str:
    names = [
        sheet.name
        for sheet in book.sheets_metadata
        if sheet.typ == SheetTypeEnum.WorkSheet and sheet.visible == SheetVisibleEnum.Visible
    ]
    if len(names) > 1:
        heads = {name: rows for name in names if any(map(any, rows := _rows(book, name, 200)))}
        counts = {name: sum(any(map(is_number, row)) for row in heads[name]) for name in heads}
        names = [name for name in heads if counts[name] >= min(max(counts.values()), 2)]
    if not names:
        raise TableError("it is empty.")
    if len(names) > 1:
        raise TableError(f"the sheets {listed(names)} hold tables. Pass one: sheet={names[0]!r}.")
    return names[0]


def _rows(book: CalamineWorkbook, name: str, count: int | None = None) -> list[list[str]]:
    sheet = book.get_sheet_by_name(name, load_merged_cells=False)
    height, width = (last + 1 for last in sheet.end or (0, 0))
    check_size(columns=width, cells=height * width)
    return [[*map(_spelled, row)] for row in sheet.to_python(skip_empty_area=False, nrows=count)]


def _spelled(value: object) -> str:
    if not isinstance(value, float):
        return str(value).replace("\r\n", "\n").replace("\n", "\r").strip()
    text = repr(value).removesuffix(".0")
    return text + "0" if text[-4:-3] == "." and "e" not in text else text  # 1.234 is ambiguous
