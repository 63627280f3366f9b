"""How a run stands, as a snapshot that any thread may read."""

from collections.abc import Mapping
from types import MappingProxyType

from msgspec import Struct

from ecn.checkpoint import Model
from ecn.view import View
from engines.predictor import EngineInfo
from live.media.events import SourceInfo, State
from live.pipeline.result import Tally, Visitor
from live.pipeline.settings import RunSettings
from live.transport.messages import Pace


class OtherModel(Struct, frozen=True):
    model: Model
    engine: EngineInfo
    was_trained_on: bool = False


class Status(Struct, frozen=True):
    model: Model
    engine: EngineInfo
    settings: RunSettings
    is_live: bool
    pace: Pace
    looping: bool
    visitor: Visitor
    #: None until the source has described itself.
    source: SourceInfo | None = None
    view: View | None = None
    state: State | None = None
    #: For the whole run, and for the present visitor.
    tally: Tally = Tally()
    visitor_tally: Tally = Tally()
    frames_predicted: int = 0  # repeats too
    #: Whether the model was trained on this source, so that its scores are no test.
    was_trained_on: bool = False
    #: The models after the first, by the names of their scores.
    others: Mapping[str, OtherModel] = MappingProxyType({})
    adapts: bool = False
    is_learning: bool = False
    notices: tuple[str, ...] = ()
    at_end: bool = False
    #: Whether the end has ever been reached, and (once the run is over) whether seeks left frames out.
    reached_end: bool = False
    has_gaps: bool = False
    stopped: bool = False
    #: Why the run failed. Only a sink that is being closed sees this set.
    failure: str | None = None

    @property
    def model_line(self) -> str:
        parts = [self.model.label]
        if self.adapts:
            parts.append("adapting to the wearer")
        if self.was_trained_on:
            parts.append("trained on this")
        if self.others:
            names = (f"{name} (trained on this)" if each.was_trained_on else name for name, each in self.others.items())
            parts.append(f"beside {', '.join(names)}")
        return ", ".join(parts)
