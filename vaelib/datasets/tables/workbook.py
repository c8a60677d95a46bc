"""Read the records of one sheet of a spreadsheet."""

import io
import zipfile

from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from .cells import is_number
from .records import Record
from .report import Report, TableError, check_size, quoted, some

ZIPPED = b"PK\x03\x04"  # how xlsx and ods files begin
SIGNATURES = (ZIPPED, b"\xd0\xcf\x11\xe0")  # and xls files


def sheet_records(data: bytes, sheet: str | int | None, report: Report) -> list[Record]:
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
            raise TableError(f"it has no sheet {sheet!r}, only {some([*map(quoted, names)])}.")
        rows = _rows(book, str(sheet))
    except (CalamineError, zipfile.BadZipFile) as error:
        raise TableError(f"it cannot be opened as a spreadsheet ({error}).") from error
    others = [quoted(name) for name in names if name != sheet]
    left = f", and not {some(others)}" if others else ""
    report.notes.append(f"Read the sheet {quoted(str(sheet))}{left}.")
    return list(enumerate(rows, 1))


def _only_table(book: CalamineWorkbook) -> str:
    names = [
        sheet.name
        for sheet in book.sheets_metadata
        if sheet.typ == SheetTypeEnum.WorkSheet and sheet.visible == SheetVisibleEnum.Visible
    ]
    if len(names) > 1:
        heads = {name: _rows(book, name, 200) for name in names}
        filled = [name for name, rows in heads.items() if any(map(any, rows))]
        counts = {name: sum(any(map(is_number, row)) for row in heads[name]) for name in filled}
        names = [name for name in filled if counts[name] >= min(max(counts.values()), 2)]
    if not names:
        raise TableError("it is empty.")
    if len(names) > 1:
        raise TableError(
            f"it has tables on the sheets {some([*map(quoted, names)])}. "
            f"Choose one, as in sheet={names[0]!r}."
        )
    return names[0]


def _rows(book: CalamineWorkbook, name: str, count: int | None = None) -> list[list[str]]:
    sheet = book.get_sheet_by_name(name, load_merged_cells=False)
    if sheet.end is None:
        return []
    height, width = sheet.end[0] + 1, sheet.end[1] + 1
    check_size(columns=width, cells=height * width)
    rows = sheet.to_python(skip_empty_area=False, nrows=count)
    return [[_spelled(value) for value in row] for row in rows]


def _spelled(value: object) -> str:
    """A cell as text, so that sheets and text files share every later step."""
    if not isinstance(value, float):
        return str(value).strip()
    text = repr(value).removesuffix(".0")
    return text + "0" if text[-4:-3] == "." and "e" not in text else text  # 1.234 is ambiguous
