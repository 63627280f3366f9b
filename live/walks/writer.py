"""Writing a walk folder in EgoCampus's layout, frame by frame, so that a kill loses nothing already added."""

import contextlib
import itertools
import math
import os
from pathlib import Path
from typing import Annotated, Literal

import cv2
import msgspec
import numpy as np
import simplejpeg
from msgspec import Meta

from ecn.arrays import Array, Image, Point
from ecn.camera import horizontal_fov_deg
from ecn.environment import ecn_version
from ecn.files import write_whole, writing
from ecn.identity import KEY_TYPE, NO_KEY, key_of, picture_key
from ecn.stored import Stored, write_stored
from ecn.view import VIEW_SIZE, View, is_blank
from live.media.decoding import decode_jpeg
from live.media.events import SourceInfo

WALK_FILE, GAZE_FILE, TIMES_FILE, IMU_FILE, LIT_FILE = "walk.json", "gaze.npy", "times_ns.npy", "imu.npy", "lit.png"
IMAGES, KEYS_FILE = "images", "keys.npy"
KEYS_PER_FRAME = 4


class _StoredView(msgspec.Struct):
    size_px: Literal[224] = 224
    fov_deg: Annotated[float, Meta(ge=10, le=170)] | None = None


class Correction(msgspec.Struct):
    """Frames whose gaze is not as it was measured."""

    #: It was turned by this rotation vector, in the upright camera's frame.
    offset_rad: tuple[float, float, float]
    first_frame: int
    #: None in a walk that was never finished, where it lasts to the end.
    frames: int | None = None


class WalkDescription(Stored, kw_only=True):
    """walk.json. Format 1 has files' names in `source`, `origin` and `gaze_source`, and its faces are not blurred."""

    format_version: Annotated[int, Meta(ge=1)] = 2
    ecn_version: str | None = None
    #: A recording's pseudonym, or else the kind of glasses or the simulated walk.
    source: str | None = None
    #: A simulated walk's seed, or "<the recording's hash>/<its gaze file's>". None if recorded live.
    origin: str | None = None
    #: A hash of the inputs and settings of each job that gives this walk, so that one run again can tell it is done.
    made_from: list[str] = msgspec.field(default_factory=list)
    simulated: bool = False
    faces_blurred: bool = False
    view: _StoredView = msgspec.field(default_factory=_StoredView)
    lit_mask: Literal["lit.png"] = "lit.png"
    gaze_source: str | None = None
    corrections: list[Correction] = msgspec.field(default_factory=list)
    depth_m: Annotated[float, Meta(ge=0.1, le=1000)] | None = None
    #: How wide the camera sees, and whether that was guessed.
    camera_fov_deg: Annotated[float, Meta(gt=0, lt=360)] | None = None
    approximate_angles: bool = False
    complete: bool = False

    @property
    def recording(self) -> str | None:
        return self.origin and self.origin.partition("/")[0]


def stored_image(view_rgb: Image) -> tuple[bytes, int]:
    """A view's JPEG, and the key of what that decodes to."""
    jpeg = simplejpeg.encode_jpeg(view_rgb, 95, colorsubsampling="444", fastdct=False)
    return jpeg, picture_key(decode_jpeg(jpeg))


def moment_key(recording: str | None, time_ns: int) -> int:
    return key_of(ascii((recording, int(time_ns))).encode()) if recording else NO_KEY


def _nameless_gaze_source(info: SourceInfo) -> str | None:
    if info.gaze_source is None or info.gaze_kind == "eye model":  # its words name no file, and carry a caveat
        return info.gaze_source
    return info.gaze_kind or "measured"


def new_walk_folder(dataset: Path, subject: str, mode: int = 0o777) -> Path:
    """Claim `Path<n>/Subject<subject>/forward` for the first free n. Each of our walks is a path of its own."""
    with writing(dataset):
        dataset.mkdir(mode, parents=True, exist_ok=True)
        for number in itertools.count(1):
            with contextlib.suppress(FileExistsError):
                (dataset / f"Path{number}").mkdir(mode)
                break
        folder = dataset / f"Path{number}" / f"Subject{subject}" / "forward"
        folder.mkdir(parents=True)
    return folder


def _append_row(path: Path, row: Array, rows_before: int) -> None:
    """The .npy file is valid after every row: NumPy pads its header so that the length can grow."""
    with path.open("r+b") as file:
        file.seek(0, os.SEEK_END)
        file.write(row.tobytes())
        file.seek(0)  # which flushes the row first
        header = {"descr": row.dtype.str, "fortran_order": False, "shape": (rows_before + 1, *row.shape)}
        np.lib.format.write_array_header_1_0(file, header)


class WalkWriter:
    def __init__(
        self,
        folder: Path,
        view: View,
        info: SourceInfo,
        source: str,
        faces_blurred: bool,
        origin: str | None = None,
        made_from: str | None = None,
    ) -> None:
        """Nothing of `info` is stored that could hold a file's name."""
        self.folder, self._lit = folder, view.lit
        self.frames = self.labelled = 0
        self._offset_rad = (0.0, 0.0, 0.0)
        self._description = WalkDescription(
            ecn_version=ecn_version(),
            source=source,
            origin=origin,
            made_from=[made_from] if made_from else [],
            faces_blurred=faces_blurred,
            simulated=info.simulated,
            view=_StoredView(fov_deg=view.fov_deg),
            gaze_source=_nameless_gaze_source(info),
            depth_m=info.depth_m,
            camera_fov_deg=round(horizontal_fov_deg(info.camera), 3),
            approximate_angles=info.approximate_angles,
        )
        write_stored(folder / WALK_FILE, self._description)
        write_whole(folder / LIT_FILE, cv2.imencode(".png", view.lit * np.uint8(255))[1].tobytes())
        with writing(folder):
            (folder / IMAGES).mkdir()
            np.save(folder / TIMES_FILE, np.empty(0, "<i8"))
            np.save(folder / GAZE_FILE, np.empty((0, 2), "<f4"))
            np.save(folder / KEYS_FILE, np.empty((0, KEYS_PER_FRAME), KEY_TYPE))

    def correct_by(self, offset_rad: tuple[float, float, float]) -> None:
        """Says how the gaze of the frames that follow has been corrected."""
        if offset_rad != self._offset_rad:
            self._end_correction()
            self._offset_rad = offset_rad
            if any(offset_rad):
                self._description.corrections.append(Correction(offset_rad, self.frames))
            write_stored(self.folder / WALK_FILE, self._description)

    def add(
        self,
        time_ns: int,
        view_rgb: Image,
        gaze_view_xy: Point | None,
        source_key: int = NO_KEY,
        unblurred_key: int | None = None,
    ) -> None:
        """The keys are of the picture that the view was made from, and of the image as it would be with its faces."""
        jpeg, image_key = stored_image(view_rgb)
        moment = moment_key(self._description.recording, time_ns)
        keys = [source_key, image_key, unblurred_key or image_key, moment]
        if is_blank(view_rgb, self._lit):  # any walk may have such a frame, so only its moment identifies it
            gaze_view_xy, keys = None, [NO_KEY, NO_KEY, NO_KEY, moment]
        fractions = (np.array(gaze_view_xy or (math.nan, math.nan)) + 0.5) / VIEW_SIZE
        # The image goes first, so that every row has its image.
        path = self.folder / IMAGES / f"{self.frames}.jpg"
        with writing(path):
            path.write_bytes(jpeg)
            _append_row(self.folder / KEYS_FILE, np.array(keys, KEY_TYPE), self.frames)
            _append_row(self.folder / TIMES_FILE, np.array(time_ns, "<i8"), self.frames)
            _append_row(self.folder / GAZE_FILE, fractions.astype("<f4"), self.frames)
        self.frames += 1
        self.labelled += gaze_view_xy is not None

    def finish(self, imu: Array | None = None) -> None:
        """`imu` is a row per frame: three accelerations, then three angular rates. Without it, they are NaN."""
        with writing(self.folder / IMU_FILE):
            np.save(self.folder / IMU_FILE, np.full((self.frames, 6), np.nan, np.float32) if imu is None else imu)
        self._end_correction()
        self._description.complete = True
        write_stored(self.folder / WALK_FILE, self._description)

    def _end_correction(self) -> None:
        if any(self._offset_rad):
            last = self._description.corrections[-1]
            last.frames = self.frames - last.first_frame
