"""Finding a dataset's walks, checking them, and saying what was found."""

import hashlib
import math
import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ecn.arrays import Array
from ecn.checkpoint import Cameras
from ecn.errors import EcnError
from ecn.view import SAME_VIEW_DEG, VIEW_SIZE
from live.walks.folder import RELEASED_SKIP, Walk, find_walk_folders, open_walk
from live.walks.keys import UNBLURRED, frame_keys
from live.walks.splits import split_walks

TRAIN_PATHS = frozenset((*range(2, 10), 14, 15, 16, 20, 21, 23, 25))
#: Every seventh training path, from the second.
VALIDATION_PATHS = frozenset((3, 14))
TEST_PATHS = frozenset((10, 11, 12, 13, 17, 18, 19, 22, 24))
_LEFT_OUT_SUBJECTS = frozenset(("a", "b", "c", "2"))
_RELEASED_PLACE = re.compile(r"path0*(\d+)/subject0*(\w+)/(forward|reverse)")


@dataclass(frozen=True)
class Dataset:
    root: Path
    walks: list[Walk]
    fov_deg: float
    #: What was found and what was left out, a line each.
    summary: list[str]
    #: The split of each frame, in those of our own walks that have one.
    splits: dict[Walk, Array]

    @property
    def contents(self) -> str:
        return describe_walks(self.walks)

    def name(self, walk: Walk) -> str:
        return walk.folder.relative_to(self.root).as_posix()


def released_place(folder: Path) -> tuple[int, str] | None:
    """The path number and subject id in a released walk's folder names."""
    match = _RELEASED_PLACE.fullmatch("/".join(folder.resolve().parts[-3:]).lower())
    return (int(match[1]), match[2]) if match else None


def open_dataset(root: Path, view_fov_deg: float | None = None) -> Dataset:
    """`view_fov_deg` says how wide EgoCampus's own frames are, in place of what the mask implies."""
    if not root.is_dir():
        cure = "Unzip it first." if root.suffix.lower() == ".zip" else "Give the dataset's folder."
        raise EcnError(f"{root} is not a folder. {cure}")
    walks, faults, by_the_paper = [], [], 0
    for folder in find_walk_folders(root):
        try:
            walk = open_walk(folder)
            if walk.is_released and not _is_in_the_papers_split(folder):
                by_the_paper += 1
            else:
                walks.append(walk)
        except EcnError as error:
            faults.append(str(error))
    if not walks:
        why = faults[0] if faults else "Give the EgoCampus download, or what `ecn prepare` wrote."
        raise EcnError(f"{root} holds no usable walk. " + ("The paper leaves them all out." if by_the_paper else why))
    splits = split_walks(root, walks)
    walks = _without_copies(walks, faults)
    summary = [_totals(walks)]
    summary += _pairing([walk for walk in walks if walk.is_released])
    fov_deg, view_line = _view(walks, view_fov_deg)
    summary.append(view_line)
    if by_the_paper:
        summary.append(f"Left out, as in the paper (paths 1 and 26; subjects a, b, c and 2): {by_the_paper} walk(s).")
    summary += [f"Left out: {fault}" for fault in faults]
    return Dataset(root, walks, fov_deg, summary + splits.notes, splits.frames)


def cameras_of(walks: list[Walk]) -> Cameras:
    """EgoCampus's own frames come with no calibration."""
    widths = [walk.description.camera_fov_deg if walk.description else walk.known_fov_deg for walk in walks]
    known = [width for width in widths if width]
    guessed = any(walk.description is None or walk.description.approximate_angles for walk in walks)
    return Cameras(min(known, default=None), max(known, default=None), guessed)


def _without_copies(walks: list[Walk], faults: list[str]) -> list[Walk]:
    firsts: dict[object, Walk] = {}
    for walk in walks:
        content: object = walk
        if not walk.is_released:
            content = hashlib.sha256(frame_keys(walk)[:, UNBLURRED].tobytes() + walk.gaze_xy().tobytes()).digest()
        if (first := firsts.setdefault(content, walk)) is not walk:
            faults.append(f"{walk.folder} is a copy of {first.folder}.")
    return list(firsts.values())


def _totals(walks: list[Walk]) -> str:
    seconds = frames = lost = 0.0
    for walk in walks:
        steps_s = np.diff(walk.times_ns()) / 1e9
        seconds += steps_s[(steps_s > 0) & (steps_s < 2)].sum()
        frames += walk.frames
        lost += np.isnan(walk.gaze_xy()[walk.row_offset :, 0]).sum()
    length = f"{seconds / 3600:.1f} hours" if seconds >= 3600 else f"{seconds / 60:.1f} minutes"
    return f"{describe_walks(walks)}: {length}, {frames:,.0f} frames, {lost / frames:.1%} of them without gaze."


def _is_in_the_papers_split(folder: Path) -> bool:
    if (place := released_place(folder)) is None:
        raise EcnError(
            f"{folder} has no walk.json, and is not in Path<n>/Subject<id>/forward or reverse. Move it there."
        )
    return place[0] in TRAIN_PATHS | TEST_PATHS and place[1] not in _LEFT_OUT_SUBJECTS


def describe_walks(walks: list[Walk]) -> str:
    kinds = Counter(
        "EgoCampus" if walk.is_released else "simulated" if walk.simulated else "recorded" for walk in walks
    )
    return " and ".join(f"{count:,} {kind} walk{'' if count == 1 else 's'}" for kind, count in kinds.items())


def _pairing(released: list[Walk]) -> list[str]:
    ways = {
        0: "as many gaze rows as images (or nearly), so row i belongs to image i, not i+5 as the authors load it",
        RELEASED_SKIP: "five fewer gaze rows than images (or nearly), so row i belongs to image i+5",
    }
    counts = Counter(walk.row_offset for walk in released)
    return [f"Pairing: {count:,} walk(s) have {ways[offset]}." for offset, count in sorted(counts.items())]


def _view(walks: list[Walk], given_deg: float | None) -> tuple[float, str]:
    """The field of view that all the walks must share, and a line that says how it is known."""
    released = next((walk for walk in walks if walk.is_released), None)
    fov_deg = given_deg or (released or walks[0]).fov_deg
    for walk in walks:
        if not (walk.is_released and given_deg) and abs(walk.fov_deg - fov_deg) > SAME_VIEW_DEG:
            cure = "Move it to a dataset of its own."
            if walk.description and walk.description.origin:
                cure = f"{'Simulate' if walk.simulated else 'Prepare'} it again with --view-fov {fov_deg:g}."
            raise EcnError(
                f"{walk.folder} is {walk.fov_deg:g}° wide, but the model's view would be {fov_deg:g}°. {cure}"
            )
    if released is None:
        how = "from walk.json"
    elif released.known_fov_deg is None:
        how = "assumed, since no mask with a lit disc was found; --view-fov overrides"
    else:
        focal_px = VIEW_SIZE / 2 / math.tan(math.radians(released.known_fov_deg) / 2)
        how = f"the mask implies a focal length of {focal_px:.1f} px at 224, or {released.known_fov_deg:g}°"
    return fov_deg, f"View: {fov_deg:g}° wide ({'given; ' if given_deg else ''}{how})."
