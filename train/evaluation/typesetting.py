"""A table, set for the terminal, in Markdown and in LaTeX."""

import re
from dataclasses import dataclass
from typing import NamedTuple

from rich import box
from rich.console import Console
from rich.table import Table as RichTable
from rich.text import Text

_LATEX = {
    **{character: f"\\{character}" for character in "&%$#_{}"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": "$<$",
    ">": "$>$",
    "|": "$|$",
    "[": "{[}",
    "↑": r"$\uparrow$",
    "↓": r"$\downarrow$",
    "°": r"$^\circ$",
    "\N{EN DASH}": "--",
}
# pdfLaTeX stops at a character that it has no glyph for. These letters of Latin-1 need no package.
_BEYOND_LATEX = re.compile(r"[^ -~À-ÏÑ-ÖØ-Ýß-ïñ-öø-ýÿ]")


class Cell(NamedTuple):
    value: str
    #: Its 95% interval, if it has one.
    bounds: tuple[str, ...] = ()
    is_best: bool = False

    @property
    def interval(self) -> str:
        return f" [{', '.join(self.bounds)}]" if self.bounds else ""

    @property
    def margin(self) -> str:
        """To the farther bound."""
        if not self.bounds:
            return ""
        reach = max(abs(float(bound) - float(self.value)) for bound in self.bounds)
        decimals = len(self.value.partition(".")[2])
        return "±" + f"{reach:.{decimals}f}".removeprefix("0")


@dataclass(frozen=True)
class Table:
    headings: list[str]
    rows: list[list[Cell]]
    caption: str

    @property
    def has_bounds(self) -> bool:
        return any(cell.bounds for row in self.rows for cell in row)


def print_table(table: Table, console: Console) -> None:
    """Where the terminal is too narrow for the intervals, each is shown as a margin."""

    def styled(cell: Cell, narrow: bool) -> Text:
        spread = cell.margin if narrow else cell.interval
        return Text.assemble((cell.value, "bold" if cell.is_best else ""), (spread, "dim"))

    def laid_out(narrow: bool) -> RichTable:
        padding = (0, 0, 0, 0 if narrow else 1)
        shown = RichTable(table.headings[0], box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False, padding=padding)
        shown.columns[0].overflow = "fold"
        for heading in table.headings[1:]:
            shown.add_column(heading, justify="right", no_wrap=True)
        for row in table.rows:
            shown.add_row(*(styled(cell, narrow) for cell in row))
        return shown

    needed = console.measure(laid_out(narrow=False), options=console.options.update_width(10_000)).maximum
    is_narrow = needed > console.width
    console.print("", laid_out(is_narrow), soft_wrap=False)
    if is_narrow and table.has_bounds:
        console.print("± reaches the interval's farther bound.", style="dim")


def as_markdown(table: Table) -> str:
    def plain(text: str) -> str:
        return re.sub(r"([\\`*_|<>\[\]$&~])", r"\\\1", text)

    def marked(cell: Cell) -> str:
        value = plain(cell.value)
        return (f"**{value}**" if cell.is_best else value) + cell.interval

    rows = [list(map(marked, row)) for row in table.rows]
    lines = [list(map(plain, table.headings)), ["---", *["---:"] * (len(table.headings) - 1)], *rows]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines) + f"\n{plain(table.caption)}\n"


def as_latex(table: Table) -> str:
    """Needs the booktabs package."""

    def line(cells: list[str]) -> str:
        return "    " + " & ".join(cells) + r" \\"

    def plain(text: str) -> str:
        return _BEYOND_LATEX.sub("?", "".join(_LATEX.get(character, character) for character in text))

    def number(cell: Cell) -> str:
        if not re.fullmatch(r"[-+]?[\d.]+", cell.value):
            return plain(cell.value)
        value = rf"\mathbf{{{cell.value}}}" if cell.is_best else cell.value
        return rf"${value}{{\,}}_{{{cell.bounds[0]}}}^{{{cell.bounds[1]}}}$" if cell.bounds else f"${value}$"

    caption = plain(table.caption)
    if table.has_bounds:
        caption += r" Small figures bound the 95\% interval."
    return "\n".join(
        [
            r"\begin{table*}",
            r"  \centering\small\setlength{\tabcolsep}{4pt}\renewcommand{\arraystretch}{1.3}",
            rf"  \begin{{tabular}}{{l{'r' * (len(table.headings) - 1)}}}",
            r"    \toprule",
            line(list(map(plain, table.headings))),
            r"    \midrule",
            *(line([plain(name.value), *map(number, cells)]) for name, *cells in table.rows),
            r"    \bottomrule",
            r"  \end{tabular}",
            rf"  \caption{{{caption}}}",
            r"\end{table*}",
            "",
        ]
    )
