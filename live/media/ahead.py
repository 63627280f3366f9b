"""Decoding frames on other threads, before their turn."""

from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor

from msgspec.structs import replace

from live.media.events import Event, SceneFrame

_EVENTS_PER_THREAD = 6  # there may be several others to each frame


def decoding_ahead(
    events: Iterator[Event], threads: int, is_wanted: Callable[[], bool] = lambda: True
) -> Iterator[Event]:
    """The same events, in order. It reads ahead only over frames that stand alone, and only while `is_wanted`."""
    held: deque[Event] = deque()
    is_ahead = False
    with ThreadPoolExecutor(threads, "decoder") as pool:
        try:
            for event in events:
                if isinstance(event, SceneFrame) and (is_ahead := event.stands_alone and is_wanted()):
                    event = replace(event, decode=pool.submit(event.decode).result)
                held.append(event)
                while len(held) > (_EVENTS_PER_THREAD * threads if is_ahead else 0):
                    yield held.popleft()
        except Exception:
            yield from held  # what came before a fault still counts
            raise
        yield from held
