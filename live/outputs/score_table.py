"""How scores are named and rounded, for the window and the terminal alike."""

import operator
from collections.abc import Iterable

from ecn.metrics import LIT_PIXELS, Scores
from ecn.names import printable
from live.pipeline.result import CENTRE_PRIOR, MODEL, NETWORK, WEARER_PRIOR, Tally

ROW_NAMES = {MODEL: "Model", NETWORK: "Network alone", WEARER_PRIOR: "Wearer prior", CENTRE_PRIOR: "Centre prior"}
#: The arrow points to better.
HEADINGS = ("Error ↓", "AUC ↑", "CC ↑", "KLD ↓", "SIM ↑", "NSS ↑")
#: Each column's score, its decimals, and the sign of better.
_COLUMNS = (("error_deg", 1, -1), ("auc", 3, 1), ("cc", 3, 1), ("kld", 2, -1), ("sim", 3, 1), ("nss", 2, 1))


def rows(tally: Tally, approximate_angles: bool) -> dict[str, list[str]]:
    """The models, then the priors."""
    order = sorted(tally.scores, key=lambda name: [*ROW_NAMES].index(name) if name in ROW_NAMES else 1.5)
    return {name: _cells(tally.scores[name].mean, approximate_angles) for name in order}


def label(name: str, first_model: str, among: Iterable[str]) -> str:
    """Among several models, the first goes by its own name too."""
    if name == MODEL and any(each not in ROW_NAMES for each in among):
        return printable(first_model)
    return ROW_NAMES.get(name) or printable(name)


def best(tally: Tally) -> set[str]:
    """The row that leads in the most columns as they are shown; in a tie, the leftmost column that differs decides.

    Rows that read the same share it.
    """
    merits = {
        name: [sign * round(getattr(mean, score), decimals) for score, decimals, sign in _COLUMNS]
        for name, total in tally.scores.items()
        if (mean := total.mean)
    }
    tops = [max(column) for column in zip(*merits.values(), strict=True)]
    ranks = {name: (sum(map(operator.eq, row, tops)), row) for name, row in merits.items()}
    return {name for name, rank in ranks.items() if rank == max(ranks.values())}


def _cells(scores: Scores | None, approximate_angles: bool) -> list[str]:
    if scores is None:
        return ["\N{EN DASH}"] * len(HEADINGS)
    error, *others = (f"{getattr(scores, score):.{decimals}f}" for score, decimals, _ in _COLUMNS)
    return [f"{'≈' if approximate_angles else ''}{error}°", *others]


def caption(scored: int, sigma_px: float, scored_over: str = LIT_PIXELS) -> str:
    return f"Mean of {scored:,} scored frame{'' if scored == 1 else 's'}, sigma {sigma_px:g} px, {scored_over}"
