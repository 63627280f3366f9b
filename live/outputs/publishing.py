"""`--publish`: each prediction, to other programs, the moment that it is made."""

import contextlib
import ipaddress
import math
import os
import re
import socket
import time
from collections.abc import Callable, Iterator, Sequence

import msgspec

from ecn.errors import EcnError, NotInstalledError
from ecn.extras import how_to_install
from ecn.terminal import log
from live.outputs.sink import Sink
from live.pipeline.result import MODEL, Result

#: It never waits: a subscriber that falls this far behind loses messages.
Publisher = Callable[[Result], None]
_BACKLOG = 1000
_LAST_MESSAGES_MS = 200
_ADDRESS = re.compile(r"(?:tcp://)?(?:(?P<host>[^:/\s]*|\[[\da-f:]+\]):)?(?P<port>\d{1,5})/?", re.IGNORECASE)
_POINT_CHANNELS = {"source_x": "pixels", "source_y": "pixels", "yaw_deg": "degrees", "pitch_deg": "degrees"}
_CHANNELS = {
    "time_ns": "nanoseconds",
    "unix_ns": "nanoseconds",
    **_POINT_CHANNELS,
    **{f"gaze_{name}": unit for name, unit in _POINT_CHANNELS.items()},
}


class PublishingSink(Sink):
    def __init__(self, publishers: Sequence[Publisher]) -> None:
        self._publishers = publishers
        #: The frames that the first of several models had not finished when they were shown.
        self._owed: set[int] = set()

    def predicted(self, result: Result) -> None:
        if MODEL in result.stale:
            self._owed.add(result.due_ns)
        else:
            for publish in self._publishers:
                publish(result)

    def scored(self, result: Result) -> None:
        if result.due_ns in self._owed:
            self._owed.remove(result.due_ns)
            if MODEL not in result.stale:
                self.predicted(result)


@contextlib.contextmanager
def publishing(addresses: list[str]) -> Iterator[list[Publisher]]:
    """They last for the whole command, so that subscribers stay connected from one recording to the next."""
    with contextlib.ExitStack() as stack:
        yield [stack.enter_context(_lsl() if each.lower() == "lsl" else _zeromq(each)) for each in addresses]


@contextlib.contextmanager
def _zeromq(address: str) -> Iterator[Publisher]:
    import zmq

    host, port = _host_and_port(address)
    endpoint = f"tcp://[{host}]:{port}" if host.version == 6 else f"tcp://{host}:{port}"
    with zmq.Context() as context, context.socket(zmq.PUB) as outlet:
        outlet.sndhwm, outlet.linger, outlet.ipv6 = _BACKLOG, _LAST_MESSAGES_MS, host.version == 6
        try:
            outlet.bind(endpoint)
        except zmq.ZMQError as error:
            cure = "Give another port" if error.errno != zmq.EADDRNOTAVAIL else "Give an address of this machine"
            raise EcnError(f"Cannot publish on {endpoint}: {zmq.strerror(error.errno or 0)}. {cure}.") from error
        log.info("Publishing on %s%s.", endpoint, "" if host.is_loopback else ", to anyone who can reach it")

        def publish(result: Result) -> None:
            times = {"time_ns": result.time_ns, "unix_ns": result.unix_ns}
            outlet.send(
                msgspec.json.encode(times | msgspec.structs.asdict(result.direction) | {"gaze": result.gaze_direction})
            )

        yield publish


def _host_and_port(address: str) -> tuple[ipaddress.IPv4Address | ipaddress.IPv6Address, int]:
    found = _ADDRESS.fullmatch(address.strip())
    if not found or not 0 < int(found["port"]) < 1 << 16:
        raise EcnError(f"Cannot publish on {address}. Give lsl, or a port as in tcp://127.0.0.1:5555.")
    name = (found["host"] or "localhost").strip("[]").lower()
    try:
        host = ipaddress.ip_address({"localhost": "127.0.0.1", "*": "0.0.0.0"}.get(name, name))
    except ValueError as error:
        raise EcnError(
            f"Cannot publish on {address}. Give this machine's IP address, or no host for loopback."
        ) from error
    return host, int(found["port"])


@contextlib.contextmanager
def _lsl() -> Iterator[Publisher]:
    try:
        import pylsl
    except ImportError as error:
        raise NotInstalledError("--publish lsl needs the lsl extra.", how_to_install("lsl")) from error
    except RuntimeError as error:  # some of its wheels come without the library
        raise NotInstalledError("pylsl cannot find liblsl.", "Run: conda install -c conda-forge liblsl") from error
    name = f"ecn-{socket.gethostname()}-{os.getpid()}"
    info = pylsl.StreamInfo("ECN", "Gaze", len(_CHANNELS), pylsl.IRREGULAR_RATE, pylsl.cf_double64, name)
    info.set_channel_labels(list(_CHANNELS))
    info.set_channel_units(list(_CHANNELS.values()))
    try:
        outlet = pylsl.StreamOutlet(info, max_buffered=_BACKLOG // 100)  # its unit, for an irregular rate
    except RuntimeError as error:
        raise EcnError("LSL cannot open an outlet. Check that a network interface is up, and lsl_api.cfg.") from error
    log.info("Publishing the LSL stream ECN, to the local network.")

    def publish(result: Result) -> None:
        sample: list[float] = [result.time_ns, result.unix_ns]
        for each in (result.direction, result.gaze_direction):
            sample += (*each.source_xy, each.yaw_deg, each.pitch_deg) if each else [math.nan] * len(_POINT_CHANNELS)
        outlet.push_sample(sample, pylsl.local_clock() - (time.monotonic_ns() - result.due_ns) / 1e9)

    yield publish
