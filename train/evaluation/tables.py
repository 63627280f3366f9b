"""What a report's tables hold."""

from typing import Any

from ecn.names import printable
from train.evaluation.methods import CENTRE_PRIOR, FITTED_PRIOR
from train.evaluation.typesetting import Cell, Table

#: Heading and decimals.
_COLUMNS = {
    "auc": ("AUC-J ↑", 3),
    "cc": ("CC ↑", 3),
    "kld": ("KLD ↓", 3),
    "sim": ("SIM ↑", 3),
    "nss": ("NSS ↑", 2),
    "ig": ("IG ↑", 2),
    "error_deg": ("Error° ↓", 1),
}
_THE_PAPERS, _OURS = ("auc", "cc", "kld", "sim", "nss"), ("ig", "error_deg")
_NAMES = {CENTRE_PRIOR: "Centre prior", FITTED_PRIOR: "Fitted prior"}


def display_name(method: str) -> str:
    return printable(_NAMES.get(method, method))


def _method(report: dict[str, Any], name: str) -> str:
    return _starred(display_name(name), bool(report["methods"][name]["walks_seen"]))


def _starred(text: str, was_seen: bool) -> str:
    """`seen_notes` explains the star."""
    return f"{text}*" if was_seen else text


def _heading(report: dict[str, Any], metric: str) -> str:
    heading = _COLUMNS[metric][0]
    return f"~{heading}" if metric == "error_deg" and report["cameras"]["approximate_angles"] else heading


def seen_notes(report: dict[str, Any]) -> str:
    """What keeps these scores from being a plain test."""
    notes = ""
    for name, about in report["methods"].items():
        if count := about["walks_seen"]:
            notes += f" * {display_name(name)} was trained or validated on {count:,} of these walks: this is no test."
        if about.get("unlisted_walks"):
            notes += f" {display_name(name)} does not list all the walks that it learned from, and may have seen these."
    if count := len(report["left_out_as_seen"]):
        notes += f" Left out, since a model has learned from them: {count:,} walk(s)."
    return notes


def _angle_note(report: dict[str, Any]) -> str:
    guessed = " ~ Angles are approximate: the field of view was not calibrated."
    return guessed if report["cameras"]["approximate_angles"] else ""


def protocol_line(report: dict[str, Any]) -> str:
    split = "All splits" if report["split"] == "all" else f"The {report['split']} split"
    return (
        f"{split} of {report['dataset']}: {report['frames']:,} frames. "
        f"Protocol: {report['protocol']} (sigma {report['sigma_px']:g} px), over {report['scored_over']}."
    )


def comparison_table(report: dict[str, Any]) -> Table:
    """The paper's columns, in its order."""
    scores = _score_rows(report, _THE_PAPERS)
    rows = [
        [*row, Cell(_count(about.get("parameters")))]
        for row, about in zip(scores, report["methods"].values(), strict=True)
    ]
    groups = f"{report['groups']} {report['resampled']}"
    intervals = f"95% intervals resample {groups}." if report["groups"] > 1 else "One path or walk gives no intervals."
    caption = f"{protocol_line(report)} {intervals} The best is in bold.{seen_notes(report)}"
    return Table(["Method", *(_heading(report, metric) for metric in _THE_PAPERS), "Params"], rows, caption)


def gain_and_error_table(report: dict[str, Any]) -> Table:
    caption = (
        f"IG is bits over the prior fitted to {report['methods'][FITTED_PRIOR]['fitted_to']}.{_angle_note(report)}"
    )
    return Table(["Method", *(_heading(report, metric) for metric in _OURS)], _score_rows(report, _OURS), caption)


def _score_rows(report: dict[str, Any], metrics: tuple[str, ...]) -> list[list[Cell]]:
    columns = []
    for metric in metrics:
        cells = [_cell(means, report["intervals"][name], metric) for name, means in report["scores"].items()]
        best = (min if "↓" in _COLUMNS[metric][0] else max)(float(cell.value) for cell in cells)
        columns.append([cell._replace(is_best=float(cell.value) == best) for cell in cells])
    return [[Cell(_method(report, name)), *cells] for name, *cells in zip(report["scores"], *columns, strict=True)]


def _count(parameters: int | None) -> str:
    if not parameters:
        return "\N{EN DASH}"
    if parameters >= 950_000:
        return f"{parameters / 1e6:.1f}M"
    return f"{parameters / 1e3:.0f}k" if parameters >= 1000 else str(parameters)


def difference_table(report: dict[str, Any]) -> Table:
    metrics = ("cc", "kld", "error_deg")
    rows = [
        [
            Cell(f"{_method(report, entry['method'])} minus {_method(report, entry['minus'])}"),
            *(_cell(entry["mean"], entry["interval"], metric, "+") for metric in metrics),
        ]
        for entry in report["differences"]
    ]
    headings = ["Paired difference", *(_heading(report, metric) for metric in metrics)]
    return Table(headings, rows, protocol_line(report) + seen_notes(report) + _angle_note(report))


def walk_table(report: dict[str, Any]) -> Table:
    rows = []
    for name, walk in report["walks"].items():
        row = [Cell(printable(name)), Cell(f"{walk['frames']:,}")]
        for method, means in walk["scores"].items():
            row.append(Cell(_starred(_cell(means, None, "cc").value, method in walk["seen_by"])))
        rows.append(row)
    headings = ["Walk", "Frames", *map(display_name, report["scores"])]
    return Table(headings, rows, f"CC by walk. {protocol_line(report)}{seen_notes(report)}")


def _cell(means: dict[str, float], intervals: dict[str, list[float]] | None, metric: str, sign: str = "") -> Cell:
    form = f"{sign}.{_COLUMNS[metric][1]}f"
    bounds = intervals[metric] if intervals else []
    return Cell(format(means[metric], form), tuple(format(bound, form) for bound in bounds))
