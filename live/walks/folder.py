"""Reading a walk folder. Its gaze rows are paired with its images once, here, or the walk is refused."""

import contextlib
import functools
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import simplejpeg

from ecn.arrays import Array, Image
from ecn.camera import PinholeCamera
from ecn.errors import EcnError
from ecn.files import reading
from ecn.stored import read_stored
from ecn.view import DEFAULT_FOV_DEG, VIEW_SIZE
from live.media.decoding import decode_jpeg
from live.media.events import DamagedFrameError
from live.walks.mask import at_view_size, find_mask, implied_fov_deg, read_mask
from live.walks.writer import GAZE_FILE, IMAGES, IMU_FILE, KEYS_FILE, LIT_FILE, TIMES_FILE, WALK_FILE, WalkDescription

RELEASED_FPS = 30
RELEASED_SKIP = 5
_ROWS_SHORT = 2  # the authors' loader takes a walk whose last rows are missing
_IMAGE_NAME = re.compile(r"(\d+)\.jpe?g", re.IGNORECASE)
_MAX_DEPTH = 6


class ImageNames:
    """A folder's images in numeric order. Evenly numbered ones, the usual case, take no memory."""

    def __init__(self, names: list[str]) -> None:
        names = sorted(filter(_IMAGE_NAME.fullmatch, names), key=lambda name: int(name.partition(".")[0]))
        self.count = len(names)
        number, _, suffix = (names[0] if names else "0.jpg").partition(".")
        self._first, self._pattern = int(number), f"%0{len(number)}d.{suffix}"
        even = names == [self._pattern % n for n in range(self._first, self._first + self.count)]
        self.has_gaps = not even
        self._names = None if even else np.array(names, "S")

    def __getitem__(self, index: int) -> str:
        return self._pattern % (self._first + index) if self._names is None else str(self._names[index], "ascii")


@dataclass(frozen=True, eq=False)
class Walk:
    folder: Path
    images_folder: Path
    image_names: ImageNames
    gaze_path: Path
    frames: int
    #: Gaze row i belongs to image i plus this.
    row_offset: int
    mask_path: Path | None
    #: None for a released walk whose mask does not tell.
    known_fov_deg: float | None
    #: walk.json; None for a walk of EgoCampus itself.
    description: WalkDescription | None

    @property
    def is_released(self) -> bool:
        return self.description is None

    @property
    def simulated(self) -> bool:
        return bool(self.description and self.description.simulated)

    @property
    def faces_blurred(self) -> bool:
        """EgoCampus's were blurred by its authors."""
        return self.description is None or self.description.faces_blurred

    @property
    def shows_faces(self) -> bool:
        return not (self.faces_blurred or self.simulated)

    @property
    def fov_deg(self) -> float:
        return self.known_fov_deg or DEFAULT_FOV_DEG

    def times_ns(self) -> Array:
        if self.is_released:
            return np.rint(np.arange(self.frames) * 1e9 / RELEASED_FPS).astype(np.int64)
        return load_array(self.folder / TIMES_FILE)[: self.frames].astype(np.int64)

    def gaze_xy(self) -> Array:
        """A point in view pixels for each image. NaN where it is lost, missing or out of range."""
        rows = load_array(self.gaze_path)[: self.frames - self.row_offset].astype(float)
        rows[~((rows >= 0) & (rows <= 1)).all(axis=1)] = np.nan
        gaze_xy = np.full((self.frames, 2), np.nan)
        gaze_xy[self.row_offset : self.row_offset + len(rows)] = rows * VIEW_SIZE - 0.5
        return gaze_xy

    def lit(self) -> Array:
        return np.ones((VIEW_SIZE, VIEW_SIZE), bool) if self.mask_path is None else _mask(self.mask_path)[0]

    def camera(self, fov_deg: float | None = None) -> PinholeCamera:
        for index in range(self.frames):
            try:
                height, width, *_ = simplejpeg.decode_jpeg_header(self.image_path(index).read_bytes())
            except (OSError, ValueError):
                continue
            if height != width:
                raise EcnError(f"{self.image_path(index)} is not square, so it is not a view. Use `ecn prepare`.")
            return PinholeCamera.from_fov((width, height), fov_deg or self.fov_deg, self.lit())
        raise EcnError(f"No image in {self.images_folder} can be read. Copy the walk again.")

    def image_path(self, index: int) -> Path:
        return self.images_folder / self.image_names[index]

    def picture(self, index: int) -> Image:
        try:
            return decode_jpeg(self.image_path(index).read_bytes())
        except OSError as error:
            raise DamagedFrameError from error


def children(folder: Path) -> list[Path]:
    """What a folder holds, without hidden entries and macOS's archive metadata."""
    with reading(folder):
        return sorted(path for path in folder.iterdir() if not path.name.startswith((".", "__MACOSX")))


def entries(folder: Path) -> dict[str, Path]:
    """A folder's children by their names in lower case, for looking one up. Two may share a name."""
    return {path.name.lower(): path for path in children(folder)}


def natural_order(path: Path) -> list[Any]:
    return [int(part) if index % 2 else part for index, part in enumerate(re.split(r"(\d+)", str(path).lower()))]


def is_walk(inside: dict[str, Path]) -> bool:
    """Also one that has lost its gaze, so that it is reported. Any folder may have an `images` in it."""
    if GAZE_FILE in inside or WALK_FILE in inside:
        return True
    return IMAGES in inside and (IMU_FILE in inside or inside[IMAGES].parent.name.lower() in ("forward", "reverse"))


def find_walk_folders(root: Path, depth: int = _MAX_DEPTH) -> Iterator[Path]:
    inside = entries(root)
    if is_walk(inside):
        yield root
    elif depth:
        for path in sorted(filter(Path.is_dir, children(root)), key=natural_order):
            yield from find_walk_folders(path, depth - 1)


def read_description(folder: Path) -> WalkDescription:
    return read_stored(folder / WALK_FILE, WalkDescription, "Copy or prepare the walk again.")


def open_walk(folder: Path) -> Walk:
    inside = entries(folder)
    description = read_description(folder) if WALK_FILE in inside else None
    if description and not description.complete and description.origin:
        raise EcnError(f"{folder} is unfinished. Run the command that was writing it again.")
    if description and description.view.fov_deg is None:
        raise EcnError(f"{folder / WALK_FILE} does not say how wide the view is. Copy or prepare the walk again.")
    if description is None and inside.keys() & {TIMES_FILE, KEYS_FILE}:  # or it would get EgoCampus's split
        raise EcnError(f"{folder / WALK_FILE} is missing. Copy or prepare the walk again.")
    if missing := next((name for name in (GAZE_FILE, IMAGES) if name not in inside), None):
        raise EcnError(f"{folder / missing} is missing. Copy the walk again.")
    names, gaze_path = ImageNames(os.listdir(inside[IMAGES])), inside[GAZE_FILE]  # noqa: PTH208 (3x faster)
    gaze = load_array(gaze_path)
    if gaze.ndim != 2 or gaze.shape[1] != 2 or gaze.dtype.kind not in "fiu":
        raise EcnError(f"{gaze_path} is {gaze.dtype} shaped {gaze.shape}, not an (x, y) per frame. Copy it again.")
    if np.count_nonzero(np.abs(gaze) > 2) > gaze.size / 2 and np.nanmedian(gaze) > 2:
        raise EcnError(f"{gaze_path} seems to hold pixels. Divide them by the image's size, to run from 0 to 1.")
    frames, rows = names.count, len(gaze)
    if description is None:
        mask_path = find_mask(folder)
        fov_deg = _mask(mask_path)[1] if mask_path else None
        offset = RELEASED_SKIP if frames - rows >= RELEASED_SKIP else 0
        # With an image gone, the counts could be those of either pairing.
        paired = bool(rows) and 0 <= frames - rows - offset <= (0 if names.has_gaps else _ROWS_SHORT)
    else:
        mask_path, fov_deg = folder / LIT_FILE, description.view.fov_deg
        counts = (frames, rows, len(load_array(folder / TIMES_FILE)))
        # A recording that was killed may have got one frame further in one file than in another.
        paired = max(counts) - min(counts) <= (0 if description.complete else 1)
        frames, offset = min(counts), 0
        paired &= not frames or names[frames - 1] == f"{frames - 1}.jpg"
    if not paired or not frames:
        raise EcnError(
            f"{gaze_path} has {len(gaze)} rows for {names.count} images, which cannot be paired. Copy the walk again."
        )
    return Walk(folder, inside[IMAGES], names, gaze_path, frames, offset, mask_path, fov_deg, description)


def usable_walks(dataset: Path) -> list[Walk]:
    walks = []
    for folder in find_walk_folders(dataset):
        with contextlib.suppress(EcnError):
            walks.append(open_walk(folder))
    return walks


def load_array(path: Path) -> Array:
    try:
        return np.atleast_1d(np.load(path, mmap_mode="r", allow_pickle=False))
    except (OSError, ValueError, EOFError) as error:
        raise EcnError(f"{path} is missing, damaged or not a plain array of numbers. Copy it again.") from error


def _mask(path: Path) -> tuple[Array, float | None]:
    return _read_once(path, path.stat().st_mtime_ns if path.exists() else 0)


@functools.lru_cache(maxsize=16)
def _read_once(path: Path, modified_ns: int) -> tuple[Array, float | None]:
    """`modified_ns` is for the cache, so that a mask which has changed is read again."""
    mask = read_mask(path)
    return at_view_size(mask), implied_fov_deg(mask)
