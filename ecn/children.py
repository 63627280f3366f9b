"""Child processes of this Python, each with a link to its parent."""

import contextlib
import logging
import multiprocessing
import subprocess
import sys
from collections.abc import Iterator
from multiprocessing.connection import Connection
from typing import Any, NamedTuple

from ecn.errors import EcnError
from ecn.terminal import log, log_causes


class Logged(NamedTuple):
    """A message for the terminal, from a child whose own output is hidden."""

    level: int
    text: str


def python_command(module: str, *arguments: object) -> list[str]:
    """Runs a module's `main`, with this process's import path rather than the working folder.

    `multiprocessing` would run the user's script again.
    """
    code = f"import sys; sys.path[:] = {list(map(str, sys.path))!a}; from {module} import main; main()"
    return [sys.executable, "-c", code, *map(str, arguments)]


def start_child(module: str, *descriptors: int, **streams: Any) -> "tuple[subprocess.Popen[bytes], Connection]":
    """Its arguments are its end of the link, and then `descriptors`. Ctrl-C reaches only the parent."""
    link, far_end = multiprocessing.Pipe()
    with far_end:
        passed = far_end.fileno(), *descriptors
        streams = {"stdin": subprocess.DEVNULL} | streams
        child = subprocess.Popen(python_command(module, *passed), pass_fds=passed, start_new_session=True, **streams)
    return child, link


def link_to_parent() -> Connection:
    return Connection(int(sys.argv[1]))


@contextlib.contextmanager
def sending_faults(link: Connection) -> Iterator[None]:
    """An `EcnError` goes to the parent, in place of an answer."""
    try:
        yield
    except EcnError as error:
        log_causes(error)
        link.send(EcnError(str(error)))


def forward_messages(link: Connection) -> None:
    """From now on, whatever is logged goes to the parent as `Logged`."""

    class Forwarder(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            with contextlib.suppress(ConnectionError):
                link.send(Logged(record.levelno, record.getMessage()))

    log.handlers = [Forwarder()]
    log.setLevel(logging.DEBUG)
