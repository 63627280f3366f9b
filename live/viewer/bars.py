"""The words round the scene: the header's badges, the status bar and the banner."""

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from ecn.checkpoint import Model
from live.outputs.recorder import Recorder
from live.pipeline.result import MODEL
from live.pipeline.status import Status
from live.viewer import theme
from live.viewer.theme import Words

#: The starter's mean CC on real people's clips, and the centre prior's, as in docs/figures.md.
_STARTER_CLIPS, _STARTER_CC, _FIXED_GUESS_CC = 3, 0.69, 0.60
_STARTER_BADGE = (
    "Trained on real gaze in photographs and VR, never on a real walk. "
    f"On {_STARTER_CLIPS} real clips: CC {_STARTER_CC:.2f}, fixed guess {_FIXED_GUESS_CC:.2f}"
)


def model_badge(model: Model) -> tuple[str, QColor]:
    if model.is_starter:
        return _STARTER_BADGE, theme.MUTED
    if not model.is_an_ecn:
        return model.label[:60], theme.MUTED
    if model.card.trained_on:
        return f"Trained on {model.card.trained_on[:60]}", theme.MUTED
    return "Untrained model: it shows the centre prior", theme.WARNING


def badges(status: Status) -> Words:
    shown = []
    if status.source and status.source.simulated:
        shown.append(("Simulated walk", theme.MUTED))
    if status.was_trained_on:
        shown.append(("Trained on this recording: no test", theme.WARNING))
    if seen := [name for name, each in status.others.items() if each.was_trained_on]:
        shown.append((f"{', '.join(seen)[:40]} trained on this: no test", theme.WARNING))
    if status.adapts:
        learning = status.is_learning and not (status.at_end or status.pace.paused)
        shown.append(("Learning this wearer", theme.LEARNING) if learning else ("Learning paused", theme.MUTED))
    return shown


def recording(recorder: Recorder | None) -> Words:
    if recorder is None:
        return []
    return [("Recording stopped", theme.WARNING) if recorder.failure else ("● Recording", theme.RECORDING)]


def facts(status: Status) -> dict[str, str]:
    info, model, wearer = status.source, status.model, status.visitor
    source = [info.name if info else "", status.state.name if status.state else ""]
    shown = {
        "Source": ", ".join(filter(None, source)),
        "Gaze": (info and info.gaze_source) or "none",
        "Model": f"{model.name} ({model.card.backbone})",
        "Engine": str(status.engine),
    }
    if wearer.name or wearer.offset_deg or wearer.number > 1:
        offset = f", corrected by {wearer.offset_deg:.1f}°" if wearer.offset_deg else ""
        shown["Wearer"] = f"{wearer.name or f'visitor {wearer.number}'}{offset}"
    return shown


def figures(status: Status, fps: float) -> str:
    tally = status.tally
    shown = [f"{fps:.1f} fps", f"{tally.dropped:,} dropped"]
    if tally.skipped:
        shown.append(f"{tally.skipped:,} damaged")
    if tally.dropped_by:
        name, count = max(tally.dropped_by.items(), key=lambda dropped: dropped[1])
        shown.append(f"{count:,} by {(status.model.name if name == MODEL else name)[:16]}")
    return "  ·  ".join(shown)


def state_line(status: Status) -> str:
    if status.state and status.state.name != "streaming":
        return f"{status.state.name.capitalize()}\n{status.state.detail}".strip()
    return "End of the recording" if status.at_end and status.settings.hold_at_end and not status.looping else ""


def is_frozen(status: Status) -> bool:
    """Whether the glasses have sent pictures, and send none now."""
    return bool(status.frames_predicted and status.state and status.state.name != "streaming")


class Header(QWidget):
    """The name, and badges for what an onlooker must know, such as that the model is untrained."""

    def __init__(self) -> None:
        super().__init__()
        #: Right to left.
        self.badges: Words = []

    def set_badges(self, badges: Words) -> None:
        if badges != self.badges:
            self.badges = badges
            self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        unit, line = self.height() / 48, QRectF(self.rect())
        with QPainter(self) as painter:
            for size in range(17, 10, -1):  # every badge must be seen whole, beside the name
                painter.setFont(theme.font(size * unit))
                needed = sum(painter.fontMetrics().horizontalAdvance(text) + 44 * unit for text, _ in self.badges)
                if needed < line.width() - 80 * unit:
                    break
            for text, colour in self.badges:
                width = painter.fontMetrics().horizontalAdvance(text) + 32 * unit
                pill = QRectF(line.right() - width - 1, 6 * unit, width, 36 * unit)
                theme.draw_panel(painter, pill, 18 * unit, theme.faded(colour, 0.1), colour)
                painter.drawText(pill, Qt.AlignmentFlag.AlignCenter, text)
                line.setRight(pill.left() - 12 * unit)
            for text, colour, typeface in (
                ("ECN", theme.TEXT, theme.font(32 * unit, bold=True)),
                ("Predicted and measured gaze", theme.MUTED, theme.font(22 * unit)),
            ):
                painter.setFont(typeface)
                if (width := painter.fontMetrics().horizontalAdvance(text)) < line.width():
                    theme.draw_text(painter, line, theme.LEFT, text, colour)
                line.setLeft(line.left() + width + 18 * unit)


class StatusBar(QWidget):
    """Named facts on the left, shortened to fit; running figures on the right."""

    def __init__(self) -> None:
        super().__init__()
        self.facts: dict[str, str] = {}
        self.figures = ""

    def show_status(self, facts: dict[str, str], figures: str) -> None:
        if (facts, figures) != (self.facts, self.figures):
            self.facts, self.figures = facts, figures
            self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        unit, line = self.height() / 30, QRectF(self.rect())
        with QPainter(self) as painter:
            painter.setFont(theme.font(17 * unit))
            metrics = painter.fontMetrics()
            theme.draw_text(painter, line, theme.RIGHT, self.figures, theme.TEXT)
            gap = 26 * unit
            names = sum(metrics.horizontalAdvance(f"{name}  ") + gap for name in self.facts)
            room = line.width() - metrics.horizontalAdvance(self.figures) - names
            widths = [metrics.horizontalAdvance(text) + 1 for text in self.facts.values()]
            limit = max(widths, default=0)
            while limit > 20 and sum(min(width, limit) for width in widths) > room:
                limit -= 10
            for name, text in self.facts.items():
                shortened = metrics.elidedText(text, Qt.TextElideMode.ElideMiddle, limit)
                for part, colour, after in ((f"{name}  ", theme.MUTED, 0), (shortened, theme.TEXT, gap)):
                    line.setLeft(line.left() + theme.draw_text(painter, line, theme.LEFT, part, colour) + after)
