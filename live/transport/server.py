"""The source process: opens a source, and sends its frames to the main process until that goes away."""

import contextlib
import gc
import itertools
import sys
import time
import traceback

from ecn.children import forward_messages, link_to_parent
from ecn.errors import EcnError
from ecn.terminal import log_causes
from ecn.tuning import tune_for_frames
from live.media.events import DamagedFrameError, SceneFrame, Skipped, SourceInfo
from live.sources.contract import LiveSource
from live.transport.messages import EYE_ENTRY_BYTES, SCENE_ENTRY_BYTES, Coming, Cue, Ended
from live.transport.playback import Playback
from live.transport.ring import Ring
from live.transport.sender import Sender


def _stream_live(source: LiveSource, sender: Sender) -> None:
    indices, decoding_ns = itertools.count(), 0
    # Closing the generator stops the glasses, even when the main process has been killed.
    with contextlib.closing(source.stream(sender.stopping)) as events:
        for event in events:
            if isinstance(event, SourceInfo):
                if not sender.announce(event):
                    break
            elif isinstance(event, SceneFrame):
                due_ns, index = event.due_ns or time.monotonic_ns(), next(indices)
                sender.link.send(Coming(decoding_ns))
                began_ns = time.monotonic_ns()
                try:
                    pixels = event.decode()
                    sender.send_scene(event.time_ns, pixels, sender.pictures(pixels), due_ns, index=index)
                    decoding_ns = time.monotonic_ns() - began_ns
                except DamagedFrameError:
                    sender.link.send(Skipped())
            else:
                sender.send_other(event)
    sender.link.send(Ended())


def main() -> None:
    tune_for_frames()
    link = link_to_parent()
    rings = Ring(SCENE_ENTRY_BYTES, int(sys.argv[2])), Ring(EYE_ENTRY_BYTES, int(sys.argv[3]))
    forward_messages(link)
    with contextlib.suppress(EOFError, BrokenPipeError, ConnectionResetError):  # the main process has gone
        try:
            while not isinstance(source := link.recv(), LiveSource):
                Playback(source.open(), Sender(link, *rings)).run()
                gc.collect()  # some readers' decoders and files are held in cycles
                gc.freeze()  # so that the next collection passes over the libraries
                link.send(Cue.NEXT)
            _stream_live(source, Sender(link, *rings))
        except EcnError as error:
            log_causes(error)
            link.send(Ended(str(error)))
        except Exception as error:
            if not isinstance(error, EOFError):
                traceback.print_exc()
            link.send(Ended(f"Reading the source failed ({error!r}). Run again with --verbose for details."))
        # Closing first, with messages unread, would reset the link and lose the last ones we sent.
        while True:
            link.recv()
