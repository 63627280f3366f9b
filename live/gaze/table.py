"""Reading the number columns of a gaze CSV, as trackers write it or a spreadsheet saves it again."""

import contextlib
import csv
import itertools
import math
import re
import textwrap
import zipfile
import zlib
from array import array
from collections.abc import Collection, Iterator
from decimal import Decimal
from pathlib import Path

import numpy as np

from ecn.arrays import Array
from ecn.errors import EcnError

MAX_GAZE_FILE_BYTES = 512 << 20
_MAX_LINES_ABOVE_HEADER = 50
_NO_VALUE = {"", "na", "n/a", "#n/a", "null", "none", "-"}
_COMMENT = re.compile(r"\s*#(?![A-Z/0]+[!?]?$)")  # but not a spreadsheet's #DIV/0!
_MAYBE_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")
_MILLIONS = re.compile(r"[1-9]\d{0,2}([,.\s])\d{3}(\1\d{3})+")  # two marks cannot be decimal points
_ROUNDED_BY_SPREADSHEET = re.compile(r"\d([.,]\d{1,7})?E\+\d+", re.IGNORECASE)


Table = Path | zipfile.Path


class NoTimeColumnError(EcnError):
    def __init__(self, path: Table, time_column: str, cells: list[str]) -> None:
        """`cells` are the row that is most like a header."""
        self.columns = [_column_name(cell) for cell in cells]
        row = ", ".join(cell.strip() for cell in cells)
        if not row.isprintable() or row.count("\N{REPLACEMENT CHARACTER}") > len(row) / 10:
            self.finding = f"{path} is not UTF-8 text."
        else:
            found = textwrap.shorten(row, 200, placeholder=" ...") or "nothing"
            self.finding = f"{path} has no {time_column} column. It has: {found}."
        super().__init__(f"{self.finding} Give the file as it was exported, or save it as UTF-8 CSV.")


def check_gaze_size(path: Table, size: int) -> None:
    if size > MAX_GAZE_FILE_BYTES:
        raise EcnError(f"{path} holds over 512 MiB, too much for a gaze file. Cut it to the recording's times.")


def read_columns(path: Table, time_column: str, wanted: Collection[str]) -> dict[str, Array]:
    """The time column and those of `wanted` that the file has, sorted by time. An empty cell is NaN.

    Times in a column of `[ns]` are integers: a float cannot hold the nanoseconds since 1970.
    """
    with _opened(path, time_column) as (header_line, header, rows):
        names = [name for name in (time_column, *wanted) if name in header]
        if twice := next((name for name in names if header.count(name) > 1), None):
            raise EcnError(f"{path} has two columns named {twice}. Remove or rename one.")
        columns = _Rows(path, header, names).read(rows, header_line)
    if not len(columns[0]):
        raise EcnError(f"{path} has a header but no gaze samples. Export it again.")
    order = np.argsort(columns[0], kind="stable")
    return {name: column[order] for name, column in zip(names, columns, strict=True)}


def first_cell(path: Table, time_column: str, column: str) -> str:
    """The first text in a column, if the file has it."""
    with _opened(path, time_column) as (_, header, rows):
        if column not in header:
            return ""
        position = header.index(column)
        cells = (row[position].strip().lower() for row in rows if position < len(row))
        return next((cell for cell in cells if cell and not _COMMENT.match(cell)), "")


@contextlib.contextmanager
def _opened(path: Table, time_column: str) -> Iterator[tuple[int, list[str], Iterator[list[str]]]]:
    """The header's line number, its names, and the rows under it."""
    try:
        check_gaze_size(path, path.stat().st_size if isinstance(path, Path) else path.root.getinfo(path.at).file_size)
        with path.open("r", encoding="utf-8-sig", errors="replace", newline="") as file:
            header_line, delimiter, header = _find_header(path, file, time_column)
            yield header_line, header, csv.reader(file, delimiter=delimiter)
    except OSError as error:
        raise EcnError(f"Cannot read the gaze file {path}: {error.strerror}. Check the path.") from error
    except (zipfile.BadZipFile, zlib.error) as error:
        raise EcnError(f"{path} is damaged. Download it again.") from error
    except csv.Error as error:
        raise EcnError(f"{path} is not a readable CSV file ({error}). Save it again as UTF-8 CSV.") from error


def _find_header(path: Table, lines: Iterator[str], time_column: str) -> tuple[int, str, list[str]]:
    widest: list[str] = []
    for number, line in enumerate(itertools.islice(lines, _MAX_LINES_ABOVE_HEADER), start=1):
        line = line.replace("\0", "\1")  # Python 3.10's csv refuses NUL, of which UTF-16 is full
        for delimiter in ",;\t|":
            cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
            header = [_column_name(cell) for cell in cells]
            if len(header) > 1 and time_column in header:
                return number, delimiter, header
            widest = max(widest, cells, key=len)
    raise NoTimeColumnError(path, time_column, widest)


def _column_name(cell: str) -> str:
    return "_".join(cell.strip().lstrip("#").lower().replace("-", " ").split())


def _ungrouped(cell: str) -> str:
    text = cell.strip().replace("\N{MINUS SIGN}", "-")
    return text.replace(grouped[1], "") if (grouped := _MILLIONS.fullmatch(text)) else text


class _Rows:
    """Parses the rows under a header, and makes sure that a comma in a number has one meaning."""

    def __init__(self, path: Table, header: list[str], names: list[str]) -> None:
        self._path, self._header, self._names = path, header, names
        self._doubtful_comma: tuple[int, str] | None = None
        self._comma_is_decimal = False

    def read(self, rows: Iterator[list[str]], header_line: int) -> list[Array]:
        positions = [self._header.index(name) for name in self._names]
        width, values, whole_times = len(self._header), array("d"), array("q")
        is_in_ns = self._names[0].endswith("[ns]")
        needs_digits = is_in_ns or "_us" in self._names[0]
        for line, row in enumerate(rows, start=header_line + 1):
            if len(row) != width:
                if "".join(row[width:]).strip() and not _COMMENT.match(row[0]):
                    raise self._error(line, "more cells than the header. Use dots for decimals, or semicolons")
                row = row + [""] * (width - len(row))
            cells = [row[position] for position in positions]
            if "+" in cells[0] and _ROUNDED_BY_SPREADSHEET.fullmatch(cells[0].strip()) and needs_digits:
                raise self._error(line, f"the time {cells[0]}, rounded by a spreadsheet. Use the original file")
            try:
                numbers = list(map(float, cells))
            except ValueError:
                if _COMMENT.match(row[0]) or _column_name(cells[0]) == self._names[0]:
                    continue  # a comment, or the header again where files were joined
                numbers = [self._number(cell, line) for cell in cells]
            if math.isfinite(numbers[0]):
                values.extend(numbers)
                if is_in_ns:
                    whole_times.append(self._whole(cells[0], numbers[0], line))
            elif any(map(math.isfinite, numbers)):
                raise self._error(line, "gaze but no time. Fill it in, or remove the row")
            elif len(numbers) == 1 and "".join(row).strip():  # in a list of times, the rest would move up
                raise self._error(line, "no time. Use the original file")
        if self._doubtful_comma and not self._comma_is_decimal:
            line, cell = self._doubtful_comma
            raise self._error(line, f"{cell}, whose comma may mark decimals or thousands. Use dots for decimals")
        times, *others = np.frombuffer(values).reshape(-1, len(positions)).T
        return [np.frombuffer(whole_times, np.int64) if is_in_ns else times, *others]

    def _whole(self, cell: str, number: float, line: int) -> int:
        if abs(number) >= 1 << 62:
            raise self._error(line, f"the time {cell.strip()[:40]}, which is not in nanoseconds. Use the original file")
        return int(Decimal(_ungrouped(cell).replace(",", ".")))

    def _number(self, cell: str, line: int) -> float:
        text = _ungrouped(cell)
        if text.lower() in _NO_VALUE:
            return math.nan
        if _MAYBE_THOUSANDS.fullmatch(text):
            self._doubtful_comma = self._doubtful_comma or (line, text)
        elif "," in text:
            self._comma_is_decimal = True
        try:
            return float(text.replace(",", "."))
        except ValueError:
            fault = f"{text[:40]!r} where a number belongs. Write plain numbers, and leave lost samples empty"
            raise self._error(line, fault) from None

    def _error(self, line: int, fault_and_cure: str) -> EcnError:
        return EcnError(f"Line {line} of {self._path} has {fault_and_cure}.")
