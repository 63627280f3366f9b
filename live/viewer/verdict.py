"""What the booth view says: one sentence of how close the prediction is, and what must be known to judge it."""

import math

from ecn.metrics import Scores
from live.media.events import SourceInfo
from live.pipeline.result import CENTRE_PRIOR, MODEL
from live.pipeline.status import Status
from live.viewer import theme
from live.viewer.bars import is_frozen
from live.viewer.theme import Words

_HOLD_S = 3.0
_FEWEST_FRAMES = 10


class Verdict:
    """Holds a sentence's figures long enough for it to be read. Any other change shows at once."""

    def __init__(self) -> None:
        self._about: object = None
        self._words: Words = []
        self._since_s = -math.inf

    def sentence(self, status: Status, now_s: float) -> Words:
        source, scores = status.source, status.visitor_tally.scores
        model, guess = scores[MODEL].mean, scores[CENTRE_PRIOR].mean
        if (plain := _without_figures(status)) or not (source and model and guess):
            self._about = None
            return [(plain, theme.TEXT)]
        about = status.visitor.number, status.pace.paused, status.reached_end
        if about != self._about or now_s - self._since_s >= _HOLD_S:
            self._about, self._since_s, self._words = about, now_s, _comparison(source, model, guess)
        return self._words


def notes(status: Status) -> Words:
    """The small print. Warnings come first."""
    source, shown = status.source, []
    if not status.model.card.trained_on:
        shown.append(("This model is untrained.", theme.WARNING))
    if status.was_trained_on:
        shown.append(("The model was trained on this recording, so this is no test.", theme.WARNING))
    if source and source.gaze_source:
        if source.gaze_kind == "eye model" and not status.visitor.offset_deg:
            shown.append(("Gaze is an uncalibrated estimate.", theme.WARNING))
        if status.adapts:
            shown.append(("The model learns from this gaze.", theme.MUTED))
        shown.append(("Misses are averages so far.", theme.MUTED))
        shown.append(("10° is a fist at arm's length.", theme.MUTED))
    return shown


def _without_figures(status: Status) -> str:
    """What to say while there is nothing to compare, or else nothing."""
    if is_frozen(status):
        return "The picture has stopped. Waiting for the glasses…"
    if status.source is None or (status.is_live and not status.frames_predicted):
        return "Connecting to the glasses…" if status.is_live else "Opening the recording…"
    if not status.source.gaze_source:
        return "The cross predicts where the wearer looks. There is no measured gaze to check it against."
    fewest = min(_FEWEST_FRAMES, status.tally.scored) if status.reached_end else _FEWEST_FRAMES
    if not fewest:
        return "No frame of this recording could be checked against measured gaze."
    return "Measuring how close the prediction is…" if status.visitor_tally.scored < fewest else ""


def _comparison(source: SourceInfo, model: Scores, guess: Scores) -> Words:
    ours, theirs = round(model.error_deg), round(guess.error_deg)
    opening = "On this simulated walk, the" if source.simulated else "The"
    about = "about\N{NO-BREAK SPACE}" if source.approximate_angles else ""
    words = [(f"{opening} prediction misses by {about}", theme.TEXT), (f"{ours}°", theme.PREDICTED)]
    # Rounding alone must not name a winner.
    if ours == theirs or abs(model.error_deg - guess.error_deg) < 0.5:
        return [*words, (", much the same as a fixed guess.", theme.TEXT)]
    link = ", and a fixed guess by" if ours < theirs else ", but a fixed guess is closer, at"
    return [*words, (f"{link} {about}{theirs}°.", theme.TEXT)]
