"""Writing one recording as a walk, through the live path's own view and gaze pairing."""

import hashlib
import itertools
import shutil
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ecn.errors import EcnError
from ecn.files import file_sha256, reading, writing
from ecn.view import View, view_of
from engines.faces import FaceDetector
from live.faces.policy import FacePolicy
from live.gaze.track import GazeTrack
from live.media.events import Event, GazeSamples, Notice, SceneFrame, Skipped, SourceInfo
from live.sources.contract import Recording, StoredRecording
from live.sources.simulated import SimulatedSource
from live.sources.vrs import VrsReader
from live.walks.folder import open_walk, read_description
from live.walks.pseudonyms import Subject
from live.walks.writer import WalkWriter
from train.data.frames import Rendered, rendered, without_faces
from train.data.imu import imu_per_frame
from train.data.placing import Placed, is_sound

_UNIX_TIME_NS = 10**18  # 2001. No device has been on for so long


@dataclass(frozen=True)
class Job:
    name: str
    source: Recording
    #: See `WalkDescription`.
    origin: str
    #: None for a simulated walk.
    subject: Subject | None = None

    @classmethod
    def of_file(cls, source: StoredRecording) -> "Job":
        """Of one file, or of a folder that is one recording."""
        path, is_folder = source.path, source.path.is_dir()
        companions = list(filter(Path.is_file, source.kind.companions(path)))
        parts = companions if is_folder else [path]
        if source.gaze:
            gaze = source.gaze if source.gaze.is_file() else None
        else:
            gaze = companions[0] if companions and not is_folder else None
        origin = f"{_sample_hash(parts)}/{_sample_hash([gaze] if gaze else parts)}"
        has_one_viewer = source.kind is VrsReader or is_folder
        gaze_file = None if has_one_viewer else str((gaze or path).resolve())
        return cls(str(path), source, origin, Subject(recording=str(path.resolve()), gaze_file=gaze_file))

    @classmethod
    def simulated(cls, source: SimulatedSource) -> "Job":
        return cls(f"simulated{source.seed}", source, f"simulated {source.seed}")


@dataclass(frozen=True)
class Outcome:
    name: str
    folder: Path | None = None
    frames: int = 0
    labelled: int = 0
    notes: tuple[str, ...] = ()
    error: str | None = None
    #: None while the walk is written, but not yet in the dataset.
    placed: Placed | None = None


def write_walk(
    job: Job,
    pseudonym: str | None,
    staging: Path,
    made: dict[str, Path],
    fov_deg: float,
    faces: FacePolicy,
    threads: int,
) -> Outcome:
    """Into a folder under `staging`, unless `made` has a sound walk of the same inputs."""
    reader = job.source.open()
    if reader.info.cut_short:
        raise EcnError(f"{reader.info.cut_short} No walk is made from a part of {job.name}.")
    if reader.info.gaze_source is None:
        raise EcnError(f"{job.name} has no gaze to learn from. {reader.info.no_gaze_reason}")
    events, opening = reader.events(), []
    for first in events:
        opening.append(first)
        if isinstance(first, SceneFrame):
            break
    detector = faces.detector(reader.info, threads)
    stamp = _stamp(job, reader.info, opening, fov_deg, detector)
    if stamp in made and is_sound(made[stamp]):
        return Outcome(job.name, made[stamp], placed="there")
    folder = staging / stamp
    outcome = Outcome(job.name, folder)
    source = pseudonym or reader.info.name
    if not (is_sound(folder) and read_description(folder).source == source):  # else a stopped run has written it
        shutil.rmtree(folder, ignore_errors=True)
        with writing(folder):
            folder.mkdir(parents=True)
        view = view_of(reader.info.camera, fov_deg)
        writer = WalkWriter(folder, view, reader.info, source, bool(detector), job.origin, stamp)
        frames = rendered(itertools.chain(opening, events), view, threads)
        first_ns = reader.info.span_ns[0] if reader.info.span_ns else 0
        epoch_ns = first_ns if first_ns > _UNIX_TIME_NS else 0  # a date and an hour can tell who was there
        times_ns, notes = _fill(writer, without_faces(frames, view, detector) if detector else frames, view, epoch_ns)
        if not writer.labelled:
            raise EcnError(f"No frame of {job.name} has valid gaze within 20 ms. Check its gaze with `ecn replay`.")
        writer.finish(imu_per_frame(reader.path, np.array(times_ns)) if isinstance(reader, VrsReader) else None)
        outcome = replace(outcome, notes=tuple(notes))
    walk = open_walk(folder)
    return replace(outcome, frames=walk.frames, labelled=int(np.isfinite(walk.gaze_xy()[:, 0]).sum()))


def _fill(
    writer: WalkWriter, events: Iterator[Event | Rendered], view: View, epoch_ns: int
) -> tuple[list[int], list[str]]:
    """Returns the frames' times, and what to tell the user."""
    track, times_ns, notes, damaged = GazeTrack(), [], [], 0
    for event in events:
        match event:
            case GazeSamples():
                track.add(event)
            case Rendered(time_ns, _, view_rgb, source_key, unblurred_key):
                writer.add(time_ns - epoch_ns, view_rgb, track.label_at(time_ns, view), source_key, unblurred_key)
                times_ns.append(time_ns)
            case Skipped(count):
                damaged += count
            case Notice(text):
                notes.append(text)
    if damaged:
        notes.append(f"Damaged frames skipped: {damaged}.")
    return times_ns, notes


def _stamp(job: Job, info: SourceInfo, opening: list[Event], fov_deg: float, detector: FaceDetector | None) -> str:
    """Changes with anything that the walk depends on. A gaze file that is found elsewhere is in the opening events."""
    inputs: object = job.source
    if isinstance(source := job.source, StoredRecording):
        named = [value for value in vars(source).values() if isinstance(value, Path)]  # the recording and the options
        with reading(source.path):
            files = filter(Path.is_file, (*named, *source.kind.companions(source.path)))
            inputs = list(map(file_sha256, files)), source.fov_deg, detector and detector.sha256
    digest = hashlib.sha256(ascii((inputs, info.span_ns, info.depth_m, float(fov_deg))).encode())
    for event in opening:
        if isinstance(event, GazeSamples):
            digest.update(event.times_ns.tobytes() + event.rays.tobytes())
    return digest.hexdigest()[:32]


def _sample_hash(paths: list[Path]) -> str:
    """Of each file's size, start and end."""
    digest = hashlib.sha256()
    for path in paths:
        with reading(path), path.open("rb") as file:
            size, start = path.stat().st_size, file.read(1 << 20)
            file.seek(max(size - (1 << 20), 0))
            digest.update(b"%d" % size + start + file.read())
    return digest.hexdigest()[:32]
