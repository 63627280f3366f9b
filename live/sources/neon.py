"""Pupil Labs' Neon, in the folder that the device writes. Their own library reads its gaze and its lens."""

import re
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from ecn.arrays import Array
from ecn.errors import EcnError
from ecn.files import reading
from live.gaze.checks import check_times
from live.gaze.pixels import worn_samples
from live.media.calibration import Calibration
from live.media.clocked_frames import COPY_AGAIN, ClockedFrames, Part
from live.media.events import GazeSamples
from live.sources.contract import StoredRecording
from live.sources.footage import FootageReader

if TYPE_CHECKING:
    from pupil_labs.neon_recording import NeonRecording

SCENE = "Neon Scene Camera v1 ps"
_LENS = "calibration.bin"
_READ = re.compile(rf"{SCENE}\d+\.(mp4|time)|(gaze|worn)( ps\d+|_200hz)?\.(raw|time|dtype)|{_LENS}")
# A stream's files are not closed together, so one may be up to a second ahead.
_SPARE_FRAMES, _SPARE_SAMPLES = 30, 200
_HARMLESS_SHIFT = 2  # samples, which is 10 ms
_BYTES_PER_SAMPLE = 8  # a point's two float32, or a time's int64


class NeonReader(FootageReader):
    usual_fov_deg = 103.0

    @staticmethod
    def claims(path: Path, named: bool) -> bool:
        has_video = path.is_dir() and any(path.glob(f"{SCENE}*"))
        return has_video and (any(path.glob(f"{SCENE}*.time")) or any(path.glob("gaze ps*.raw")))

    @staticmethod
    def companions(path: Path) -> list[Path]:
        return sorted(file for file in path.iterdir() if _READ.fullmatch(file.name))

    @staticmethod
    def is_part(file: Path) -> bool:
        return bool(_READ.fullmatch(file.name)) and NeonReader.claims(file.parent, False)

    @staticmethod
    def passes_over(path: Path) -> str | None:
        """Neon Player writes inside the recording's folder."""
        theirs = (folder for folder in (path, *path.parents[:4]) if folder.name in ("neon_player", "exports"))
        return "copy of a recording" if any(NeonReader.claims(folder.parent, False) for folder in theirs) else None

    def __init__(self, source: StoredRecording) -> None:
        from pupil_labs.neon_recording import NeonRecording

        folder, faults = source.path, {}
        parts: list[Part] = []
        for video in _numbered(folder, SCENE, ".mp4"):
            try:
                if part := _part(video):
                    parts.append(part)
            except EcnError as error:
                faults[video] = error
        if faults and not parts:
            raise next(iter(faults.values()))
        recording = NeonRecording(folder)
        self._open(source, ClockedFrames(folder, parts), _lens(recording, folder / _LENS))
        for video in faults:
            self._is_missing_part_of(video)
        self._add_gaze("Neon", "Neon", lambda: self._read_gaze(recording, folder))

    def _read_gaze(self, recording: "NeonRecording", folder: Path) -> GazeSamples:
        # The library prefers the cloud's 200 Hz gaze too.
        cloud = folder / "gaze_200hz.raw"
        files = [cloud] if cloud.is_file() and cloud.with_suffix(".time").is_file() else _numbered(folder, "gaze ps")
        if not files:
            raise EcnError(f"{folder} has no gaze. Download it from Pupil Cloud, which computes it.")
        self._check_whole(files)
        try:
            times_ns, points = np.asarray(recording.gaze.time), np.asarray(recording.gaze.point, float)
            order = np.argsort(times_ns, kind="stable")
            times_ns, points = times_ns[order], points[order]
            worn = _worn_at(recording, folder, times_ns)
        except (recording.SensorError, ValueError, IndexError) as error:
            raise EcnError(f"The gaze files in {folder} are damaged. {COPY_AGAIN}") from error
        if not len(times_ns):
            raise EcnError(f"The gaze files in {folder} are empty. Download it from Pupil Cloud, which computes gaze.")
        times_ns = check_times(files[0], times_ns, 1, "nanoseconds", self._frames.span_ns)
        return worn_samples(files[0], times_ns, points, worn, self.info.camera)

    def _check_whole(self, files: list[Path]) -> None:
        """The library joins all points and all times before it pairs them, so a short file shifts those after it."""
        for points in files:
            pair = points, points.with_suffix(".time")
            counts = {file: file.stat().st_size // _BYTES_PER_SAMPLE if file.is_file() else 0 for file in pair}
            shorter, lacking = min(pair, key=counts.__getitem__), max(counts.values()) - min(counts.values())
            if not all(map(Path.is_file, pair)):
                self._is_missing_part_of(shorter)
            elif lacking > _HARMLESS_SHIFT and points != files[-1]:
                raise EcnError(f"{shorter} is cut short, so the gaze after it has the wrong times. {COPY_AGAIN}")
            elif lacking > _SPARE_SAMPLES:
                self._is_missing_part_of(shorter)


def _numbered(folder: Path, stem: str, suffix: str = ".raw") -> list[Path]:
    """A stream's parts from the first to the last, with any that are missing."""
    found = (re.fullmatch(rf"{stem}(\d{{1,4}})(\{suffix}|\.time)", file.name) for file in folder.iterdir())
    last = max((int(match[1]) for match in found if match), default=0)
    return [folder / f"{stem}{number}{suffix}" for number in range(1, last + 1)]


def _part(video: Path) -> Part | None:
    """None for one that ended before its first frame."""
    clock = video.with_suffix(".time")
    with reading(clock, COPY_AGAIN):
        times_ns = np.fromfile(clock, "<i8")
    if not len(times_ns) and (not video.is_file() or video.stat().st_size < 4096):
        return None
    return Part.of(video, clock, times_ns, _SPARE_FRAMES)


def _lens(recording: "NeonRecording", path: Path) -> Calibration | None:
    try:
        with reading(path):
            found = recording.calibration
    except IndexError as error:
        raise EcnError(f"{path} is cut short. {COPY_AGAIN}") from error
    if found is None:
        return None
    return Calibration(path, found.scene_camera_matrix, found.scene_distortion_coefficients)


def _worn_at(recording: "NeonRecording", folder: Path, times_ns: Array) -> Array:
    """The flags may be the device's own while the gaze is the cloud's, so they are matched by time."""
    if not any(file.stat().st_size for file in folder.glob("worn*.raw")):
        return np.ones(len(times_ns))
    flags = recording.worn
    return np.asarray(flags.worn)[np.maximum(np.searchsorted(flags.time, times_ns, "right") - 1, 0)]
