"""What the predictor needs from an engine."""

from typing import Protocol, runtime_checkable

from ecn.arrays import Array, Heatmap, Image
from ecn.errors import EcnError


class Engine(Protocol):
    """A compiled ECN with its store of tokens. `ecn.history.History` says which slots to use."""

    name: str
    precision: str
    device: str

    def remember(self, view_rgb: Image, slot: int) -> None:
        """Store a frame's token."""

    def run(self, view_rgb: Image, slots: Array) -> Heatmap:
        """Store a frame's token in the last of 16 slots, and decode them. The caller owns the result."""


@runtime_checkable
class CoolsDown(Protocol):
    """An engine that is slower after a rest, because it has left the CPU's caches."""

    def warm_up(self) -> Heatmap:
        """Compute the last heatmap again, changing nothing."""


class PrecisionError(EcnError):
    """An engine does not work in one precision. A safer one may."""

    def __init__(self, message: str, fault: str) -> None:
        """`fault` goes on from "In f16 this model"."""
        super().__init__(message)
        self.fault = fault


class UnbuildableError(PrecisionError):
    """The library cannot build the model in this precision, and would fail the same way again."""


def allowed_precisions(supported: tuple[str, ...], wanted: str) -> tuple[str, ...]:
    if wanted == "auto":
        return supported
    wanted = wanted.replace("fp", "f")  # NVIDIA writes fp32 where Intel writes f32
    if wanted not in supported:
        raise EcnError(f"This engine cannot run in {wanted} here. Choose from auto, {', '.join(supported)}.")
    return (wanted,)
