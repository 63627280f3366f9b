"""The commands that play a stream."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from ecn.errors import EcnError
from ecn.terminal import show_messages
from live.cli.folder import replay_folder
from live.cli.jobs import MAX_JOBS
from live.cli.options import DepthOption, EyeWeightsOption, PlayOptions, ReadOptions, SpeedOption, with_option_groups
from live.cli.play import play
from live.cli.playlist import play_round_and_round
from live.gaze.aria import DEFAULT_DEPTH_M
from live.glasses import GlassesSource
from live.sources import is_collection
from live.sources.simulated import SimulatedSource
from live.viewer.display import find_display


@with_option_groups
def demo(
    options: PlayOptions,
    seed: Annotated[int, Option(metavar="N", min=0, help="Which campus and walker.")] = 19,
    speed: SpeedOption = None,
) -> None:
    """Watch a simulated walk. It needs no glasses, GPU or data."""
    show_messages(options.verbose)
    if options.seconds is None and (options.headless or not find_display()):
        options = replace(options, seconds=20)  # the walk is endless, and there is no window to close
    play(SimulatedSource(seed), options, options.settings(speed or 1), ReadOptions())


@with_option_groups
def replay(
    path: Annotated[Path, Argument(help="A VRS file, a video, a tracker's or walk's folder, or many.")],
    options: PlayOptions,
    reading: ReadOptions,
    speed: SpeedOption = None,
    start: Annotated[float, Option(metavar="S", help="Begin this many seconds into the recording.")] = 0,
    loop: Annotated[
        bool, Option("--loop", help="Start again at the end; a folder plays round and round. Frames count only once.")
    ] = False,
    jobs: Annotated[
        int | None,
        Option(metavar="N", min=1, max=MAX_JOBS, help="Recordings of a headless folder at a time. [default: by cores]"),
    ] = None,
) -> None:
    """Play a recording as a stream. A headless folder runs at --speed max, into one table."""
    show_messages(options.verbose)
    if not is_collection(path):
        play(reading.source(path), options, options.settings(speed or 1, loop, start), reading)
    elif reading.gaze:
        raise EcnError(f"--gaze is for one recording, but {path} is a folder of them. Leave it out.")
    elif loop:
        play_round_and_round(path, reading, options, options.settings(speed or 1, start_s=start))
    else:
        speed = speed or ("max" if options.headless else "1")
        replay_folder(path, reading, options, options.settings(speed, start_s=start), jobs)


@with_option_groups
def live(
    options: PlayOptions,
    ip: Annotated[str | None, Option(metavar="ADDRESS", help="Glasses on Wi-Fi. By default, USB.")] = None,
    generation: Annotated[int | None, Option(metavar="1|2", min=1, max=2, help="By default, either.")] = None,
    profile: Annotated[str | None, Option(metavar="NAME", help="The streaming profile.")] = None,
    attach: Annotated[bool, Option("--attach", help="Join a stream that is already running.")] = False,
    record: Annotated[Path | None, Option(metavar="DIR", help="Save the walk here, ready for `ecn train`.")] = None,
    depth: DepthOption = DEFAULT_DEPTH_M,
    eye_weights: EyeWeightsOption = None,
) -> None:
    """Stream from Aria glasses."""
    show_messages(options.verbose)
    glasses = GlassesSource(ip, generation, profile, attach, depth, eye_weights)
    play(glasses, options, options.settings(1), ReadOptions(depth=depth, eye_weights=eye_weights), record)
