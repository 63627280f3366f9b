"""Running each of several models in a process of its own. In threads, one that kept the GIL would stall them all."""

import contextlib
import logging
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from ecn.arrays import Array, Heatmap, Image
from ecn.children import link_to_parent, sending_faults, start_child
from ecn.errors import EcnError
from ecn.terminal import log, show_messages
from ecn.tuning import tune_for_frames
from engines.predictor import Predictor
from engines.selection import open_engine


@contextlib.contextmanager
def running_apart(models: Sequence[str | Path], engine: str, precision: str) -> Iterator[list[Predictor]]:
    """They load side by side. A thread that waits for one of these predictors holds nothing up."""
    with contextlib.ExitStack() as stack:
        remotes = [stack.enter_context(contextlib.closing(_RemoteEngine(each, engine, precision))) for each in models]
        yield [remote.predictor() for remote in remotes]


class _RemoteEngine:
    name = precision = device = ""

    def __init__(self, model: str | Path, engine: str, precision: str) -> None:
        self._model = model
        self._process, self._link = start_child(__name__)
        self._link.send((model, engine, precision, log.isEnabledFor(logging.DEBUG)))

    def predictor(self) -> Predictor:
        model, notes, self.name, self.precision, self.device = self._answer()
        return Predictor(model, self, notes)

    def remember(self, view_rgb: Image, slot: int) -> None:
        self._answer(("remember", view_rgb, slot))

    def run(self, view_rgb: Image, slots: Array) -> Heatmap:
        heatmap: Heatmap = self._answer(("run", view_rgb, slots))
        return heatmap

    def close(self) -> None:
        self._process.kill()
        self._process.wait()

    def _answer(self, question: object = None) -> Any:
        try:
            if question:
                self._link.send(question)
            answer = self._link.recv()
        except (EOFError, OSError) as error:
            raise EcnError(f"The model {self._model} ended its process. Try it by itself to see why.") from error
        if isinstance(answer, EcnError):
            raise answer
        return answer


def main() -> None:
    tune_for_frames()
    link = link_to_parent()
    with contextlib.suppress(EOFError, ConnectionError):  # the main process has gone
        named, engine_name, precision, verbose = link.recv()
        show_messages(verbose)
        with sending_faults(link):
            model, engine, notes = open_engine(named, engine_name, precision, threads=None)
            link.send((model, tuple(notes), engine.name, engine.precision, engine.device))
            while True:
                method, *arguments = link.recv()
                with sending_faults(link):  # the next recording of a folder may go well
                    link.send(getattr(engine, method)(*arguments))
