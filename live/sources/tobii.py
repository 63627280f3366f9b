"""Tobii Pro Glasses 3, in the folder that the device writes."""

import contextlib
import gzip
import json
import math
import zlib
from array import array
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from ecn.arrays import Array
from ecn.errors import EcnError
from ecn.files import reading
from live.gaze.checks import OVERHANG_NS, check_times
from live.gaze.pixels import pixel_samples
from live.gaze.table import MAX_GAZE_FILE_BYTES, check_gaze_size
from live.media.calibration import Calibration, read_small
from live.media.clocked_frames import COPY_AGAIN
from live.media.events import GazeSamples
from live.media.video_frames import VideoFrames
from live.sources.contract import EYE_VIDEO, StoredRecording
from live.sources.footage import FootageReader

_VIDEO, _DESCRIPTION = "scenevideo.mp4", "recording.g3"
_GAZE = ("gazedata.gz", "gazedata")  # as written, and unpacked


class _Data(msgspec.Struct):
    #: Fractions of the frame, from its top left. A lost sample has none.
    gaze2d: tuple[float | None, float | None] | None = None


class _Line(msgspec.Struct):
    type: str
    #: Seconds on the video's presentation clock.
    timestamp: float
    data: _Data | None = None

    def row(self) -> tuple[float, ...]:
        """The time, x and y, with NaN for what is lost. Empty for a line that is not gaze."""
        point = self.data.gaze2d if self.data else None
        if point is None and self.type != "gaze":
            return ()
        x, y = point or (None, None)
        return self.timestamp, math.nan if x is None else x, math.nan if y is None else y


class TobiiReader(FootageReader):
    usual_fov_deg = 95.0

    @staticmethod
    def claims(path: Path, named: bool) -> bool:
        return (path / _DESCRIPTION).is_file() or ((path / _VIDEO).is_file() and bool(_gaze_file(path)))

    @staticmethod
    def companions(path: Path) -> list[Path]:
        return [file for name in (*_GAZE, _VIDEO, _DESCRIPTION) if (file := path / name).is_file()]

    @staticmethod
    def is_part(file: Path) -> bool:
        return TobiiReader.claims(file.parent, False) and file in TobiiReader.companions(file.parent)

    @staticmethod
    def passes_over(path: Path) -> str | None:
        with contextlib.suppress(EcnError, KeyError, TypeError):
            if _description(path.parent)["eyecameras"]["file"] == path.name:
                return EYE_VIDEO
        return None

    def __init__(self, source: StoredRecording) -> None:
        folder = source.path
        if not (folder / _VIDEO).is_file():
            raise EcnError(f"{folder} has no {_VIDEO}. {COPY_AGAIN}")
        self._open(source, VideoFrames(folder / _VIDEO), _lens(folder))
        self._add_gaze("Tobii Glasses 3", "Tobii Glasses 3", lambda: self._read_gaze(folder))

    def _read_gaze(self, folder: Path) -> GazeSamples:
        if (path := _gaze_file(folder)) is None:
            raise EcnError(f"{folder} has no {_GAZE[0]}. {COPY_AGAIN}")
        rows, is_whole = _read_rows(path)
        times_ns = check_times(path, rows[:, 0], 1e9, "seconds", self._frames.span_ns)
        # Every recording starts at 0 s. But lost samples are written too, so its own gaze ends when its video does.
        early_ns = self._frames.span_ns[1] - times_ns[-1]
        if (early_ns > OVERHANG_NS and is_whole) or (-early_ns > OVERHANG_NS and not self.info.cut_short):
            raise EcnError(
                f"{path} ends at {times_ns[-1] / 1e9:.1f} s and {_VIDEO} at {self._frames.span_ns[1] / 1e9:.1f} s, "
                f"so they are not of one recording. {COPY_AGAIN}"
            )
        if not is_whole:
            self._is_missing_part_of(path)
        return pixel_samples(path, times_ns, rows[:, 1:] * self.info.camera.size_wh, self.info.camera)


def _gaze_file(folder: Path) -> Path | None:
    return next((folder / name for name in _GAZE if (folder / name).is_file()), None)


def _description(folder: Path) -> Any:
    if not (path := folder / _DESCRIPTION).is_file():
        return {}
    try:
        return json.loads(read_small(path))
    except (ValueError, RecursionError) as error:
        raise EcnError(f"{path} is damaged ({error}). {COPY_AGAIN}") from error


def _lens(folder: Path) -> Calibration | None:
    path, description = folder / _DESCRIPTION, _description(folder)
    try:
        if not description or not (lens := description["scenecamera"].get("camera-calibration")):
            return None
        (focal_x, focal_y), (centre_x, centre_y) = lens["focal-length"], lens["principal-point"]
        k1, k2, k3 = lens["radial-distortion"]
        matrix = [[focal_x, lens.get("skew", 0), centre_x], [0, focal_y, centre_y], [0, 0, 1]]
        return Calibration(path, matrix, [k1, k2, *lens["tangential-distortion"], k3], lens.get("resolution"))
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise EcnError(f"The scene camera's calibration in {path} is incomplete. {COPY_AGAIN}") from error


def _read_rows(path: Path) -> tuple[Array, bool]:
    """Each sample's time, x and y, in order; and whether the file is whole."""
    values, is_whole, decoder = array("d"), True, msgspec.json.Decoder(_Line, strict=False)
    with reading(path), path.open("rb") as stored:
        is_packed = stored.peek(2).startswith(b"\x1f\x8b")  # a browser may unpack it and keep its name
        file = gzip.GzipFile(fileobj=stored) if is_packed else stored
        try:
            with contextlib.suppress(EOFError):
                check_gaze_size(path, file.seek(MAX_GAZE_FILE_BYTES + 1) if is_packed else path.stat().st_size)
            file.seek(0)
            for number, text in enumerate(file, start=1):
                try:
                    line = None if text.isspace() else decoder.decode(text.removeprefix(b"\xef\xbb\xbf"))
                except (msgspec.DecodeError, UnicodeError) as error:
                    if not text.endswith(b"\n") and values:
                        raise EOFError from error
                    raise EcnError(f"Line {number} of {path} is not a Tobii sample ({error}). {COPY_AGAIN}") from error
                if line:
                    values.extend(line.row())
        except EOFError:
            is_whole = False
        except (gzip.BadGzipFile, zlib.error) as error:
            raise EcnError(f"{path} is damaged. {COPY_AGAIN}") from error
    if not values:
        raise EcnError(f"{path} holds no gaze samples. {COPY_AGAIN}")
    rows = np.frombuffer(values).reshape(-1, 3)
    return rows[np.argsort(rows[:, 0], kind="stable")], is_whole
