"""Bring every kind of file to one form: lines of delimited text."""

import io
import os
import re
from functools import partial
from pathlib import Path
from typing import BinaryIO
from unicodedata import normalize

import chardet

from .records import Text, find_separator
from .report import MAX_BYTES, Report, TableError, check_size

# A table has too few words to tell the old regional code pages apart: offered more of them, every
# detector tried takes short French or German headers for Polish, Russian or Chinese.
ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")
_detect = partial(chardet.detect, include_encodings=ENCODINGS, compat_names=False)


def read_bytes(path: str | os.PathLike[str] | BinaryIO) -> bytes:
    if isinstance(path, str | os.PathLike):
        with Path(path).expanduser().open("rb") as file:
            check_size(bytes=os.fstat(file.fileno()).st_size)
            return read_bytes(file)
    data = path.read(MAX_BYTES + 1)
    if not isinstance(data, bytes):
        raise TypeError("read_table takes a path, or a file opened in binary mode ('rb').")
    check_size(bytes=len(data))
    return data


def as_text(data: bytes, sep: str | None, encoding: str | None, report: Report) -> Text:
    """Decode a text file, end every line with a line feed, and settle the separator."""
    newlines = io.IncrementalNewlineDecoder(None, translate=True)
    data = normalize("NFC", newlines.decode(_decode(data, encoding, report), True)).encode()
    if not data.endswith(b"\n"):
        data += b"\n"
    if b"\0" in data:
        line = data.count(b"\n", 0, data.index(b"\0")) + 1
        raise TableError(f"line {line} holds a zero byte: it is damaged, or needs encoding=.")
    if re.match(rb'(?i)\s*(<!doctype html|<html|<\?xml|(\[\s*)?\{\s*"[^"]*"\s*:)', data):
        raise TableError("it is a web page, XML or JSON. Download or export the table as CSV.")
    if declared := re.match(rb'(?i)"?sep=(.)"?\1*(?=\n)', data):  # a hint for Excel
        data, sep = data[declared.end() :], sep or declared[1].decode()
    if arff := re.match(rb"(?is)(?:\s|%[^\n]*+)*+@relation.*?\n[ \t]*@data[^\n]*", data):
        data, sep = _arff_as_csv(arff[0], data[arff.end() :]), sep or ","
    sep = sep or find_separator(data, report)
    report.notes.append(f"Split cells at {repr(sep) if sep.strip(' ') else 'spaces'}.")
    return Text(data, sep)


def _arff_as_csv(declarations: bytes, rows: bytes) -> bytes:
    """Put the attributes' names on the @data line, and turn single quotes into double ones."""
    if re.search(rb"\n *\{", rows):
        raise TableError("it is sparse ARFF. Save it with every value written out.")
    names = re.findall(rb"""(?im)^[ \t]*@attribute\s+('.*?'|".*?"|[^\s{]+)""", declarations)
    data = b"\n" * declarations.count(b"\n") + b",".join(names) + rows
    return re.sub(
        rb"(?m)(?:^|(?<=,)) *'((?:\\.|[^'\\\n])*)'",
        lambda cell: b'"%s"' % re.sub(rb"\\(.)", rb"\1", cell[1]).replace(b'"', b'""'),
        data,
    )


def _decode(data: bytes, encoding: str | None, report: Report) -> str:
    encoding = encoding or _detect(data, max_bytes=MAX_BYTES + 1)["encoding"]
    if encoding is None:
        raise TableError("it is neither text nor a spreadsheet. If it is compressed, unpack it.")
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise TableError(
            f"line {line} is not {encoding} text. Pass its encoding, as in encoding='shift_jis'."
        ) from error
    if not text.isascii() and not encoding.lower().startswith("utf"):
        report.notes.append(f"Decoded as {encoding}. If letters look wrong, pass encoding=.")
    return text.removeprefix("\ufeff")
