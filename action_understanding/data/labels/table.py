"""Find the header and the rows of a label table."""

from __future__ import annotations

import csv
import io
import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from action_understanding.data.labels.cells import normalise_name
from action_understanding.errors import LabelError

REQUIRED = ("source", "action", "start", "end")
SEPARATORS = ",;\t|"
MAX_BYTES = 50_000_000
HEADER_WITHIN = 100
"""The header is looked for in this many rows."""


@dataclass(frozen=True)
class Row:
    """One row's cells by column name. `number` is the one that a spreadsheet shows."""

    path: Path
    number: int
    cells: Mapping[str, str]

    def __getitem__(self, column: str) -> str:
        return self.cells.get(column, "")

    def error(self, column: str, problem: str) -> LabelError:
        """Return an error that says where the problem is."""
        return LabelError(f"{self.path}, row {self.number}, column {column}: {problem}")


def read_rows(path: Path) -> list[Row]:
    """Return the rows below the header, less the empty ones, comments and repeated headers."""
    text = _read_text(path)
    separator, header_number, header = _find_header(path, text)
    if twice := [name for name in header if name and header.count(name) > 1]:
        raise LabelError(
            f"{path}, row {header_number}: there are two columns {twice[0]}: rename or remove one"
        )
    rows = []
    number = 0
    try:
        for number, record in enumerate(_records(text, separator, strict=True), 1):
            cells = [cell.strip() for cell in record]
            if number <= header_number or not any(cells) or _is_comment(path, cells[0]):
                continue
            if any(cells[len(header) :]):
                raise LabelError(
                    f"{path}, row {number} has more cells than the header: "
                    f"put quotes around any cell that holds {separator!r}"
                )
            if _column_names(cells) != header:
                named = {name: cell for name, cell in zip(header, cells, strict=False) if name}
                rows.append(Row(path, number, named))
    except csv.Error as error:
        raise LabelError(f"{path}, row {number + 1}: {error}: check its quotes") from error
    if not rows:
        raise LabelError(f"{path} has no rows below its header: add one for each action performed")
    return rows


def _read_text(path: Path) -> str:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise LabelError(f"{path} is over 50 MB: give the label table, a CSV file")
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise LabelError(f"cannot read {path} ({error.strerror}): give a CSV file") from error
    except UnicodeDecodeError as error:
        raise LabelError(f"{path} is not UTF-8 text: save it as CSV UTF-8") from error


def _records(text: str, separator: str, *, strict: bool = False) -> Iterator[list[str]]:
    return csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=strict)


def _is_comment(path: Path, first_cell: str) -> bool:
    """Whether a row starts with a `#` that is neither a row's number nor part of a file's name."""
    return bool(re.match(r"#(?!\d+$)", first_cell)) and not os.access(
        path.parent / first_cell, os.F_OK
    )


def _column_names(cells: list[str]) -> list[str]:
    """Return the names in a header, without units such as the one in `Start (s)`."""
    units = re.compile(r"(?i)[(\[](s|sec|seconds|px|pixels)[)\]]")
    return [normalise_name(units.sub("", cell)) for cell in cells]


def _find_header(path: Path, text: str) -> tuple[str, int, list[str]]:
    """Return the separator, number and names of the first row with the required columns."""
    missing = list(REQUIRED)
    for separator in SEPARATORS:
        try:
            for number, record in zip(
                range(1, HEADER_WITHIN + 1), _records(text, separator), strict=False
            ):
                names = _column_names(record)
                absent = [name for name in REQUIRED if name not in names]
                if not absent:
                    return separator, number, names
                missing = min(missing, absent, key=len)
        except csv.Error:
            continue
    raise LabelError(
        f"{path} has no column {', '.join(missing)}: begin it with the header {','.join(REQUIRED)}"
    )
