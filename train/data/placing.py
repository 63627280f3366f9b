"""Putting a newly written walk into a dataset: as a new walk, in place of an old one, or not at all."""

import contextlib
import math
import shutil
from collections import defaultdict
from pathlib import Path
from typing import Literal

import numpy as np

from ecn.arrays import Array
from ecn.errors import EcnError
from ecn.files import writing
from ecn.identity import NO_KEY
from ecn.stored import write_stored
from ecn.view import VIEW_SIZE
from live.walks.folder import Walk, find_walk_folders, load_array, open_walk, read_description
from live.walks.keys import IMAGE, frame_keys, image_keys, shared_frames
from live.walks.pseudonyms import Subject
from live.walks.writer import KEYS_FILE, KEYS_PER_FRAME, WALK_FILE, WalkDescription, new_walk_folder

Placed = Literal["new", "replaced", "there", "longer there"]
_INDEX_EVERY = 8
# Not all, because a damaged copy may have a few frames of its own.
_CONTAINED_SHARE = 0.9
_SAME_GAZE_PX = 0.05


class Shelf:
    """The walks of a dataset, damaged ones too, found by what they were made from and by their frames."""

    def __init__(self, dataset: Path, subjects: dict[str, Subject]) -> None:
        """`subjects` is the key to the pseudonyms."""
        self._dataset, self._subjects = dataset, subjects
        self._index: defaultdict[int | str, list[Path]] = defaultdict(list)
        #: Where each of `WalkDescription.made_from` has gone.
        self.made: dict[str, Path] = {}
        for folder in find_walk_folders(dataset):
            self._add(folder)

    def place(self, written: Path, subject: str) -> tuple[Path, Placed]:
        new, description = open_walk(written), read_description(written)
        keys, outdone = frame_keys(new), []
        for folder in self._related(description, keys):
            old, old_description, old_keys = _what_is_left(folder)
            here, there = shared_frames(keys, old_keys)
            if old_description and not (
                _gaze_agrees(new, old, here, there) or self._same_viewer(description, old_description)
            ):
                continue
            same_file = old_description is not None and old_description.recording == description.recording
            if not same_file and len(here) < max(_CONTAINED_SHARE * min(_pictures(keys), _pictures(old_keys)), 1):
                continue
            if old and old_description and _is_identical(new, old) and is_sound(folder):
                old_description.made_from = sorted({*old_description.made_from, *description.made_from})
                write_stored(folder / WALK_FILE, old_description)
                return folder, "there"
            if same_file or len(keys) >= len(old_keys):
                outdone.append(folder)
            elif old:
                return folder, "longer there"
        folder = self._in_place_of(outdone[0], subject) if outdone else new_walk_folder(self._dataset, subject)
        with writing(folder):
            aside = written.with_name("outdone")
            for each in outdone:  # moved first, so that no half of a walk is ever in the dataset
                shutil.rmtree(aside, ignore_errors=True)
                shutil.move(each, aside)
                with contextlib.suppress(OSError):  # its name may be a person's
                    if each.parent.name.startswith("Subject") and each.parent != self._dataset:
                        each.parent.rmdir()
            if not outdone:
                folder.rmdir()
            folder.parent.mkdir(exist_ok=True)
            shutil.move(written, folder)
        self._add(folder)
        return folder, "replaced" if outdone else "new"

    def _related(self, description: WalkDescription, keys: Array) -> list[Path]:
        """The walks that are of the same recording, or that share a frame with it."""
        clues = [description.recording or "", *keys.ravel().tolist()]
        folders = dict.fromkeys(folder for clue in clues for folder in self._index.get(clue, ()))
        return [folder for folder in folders if folder.exists()]

    def _in_place_of(self, old: Path, subject: str) -> Path:
        """Format 1 named the folder after the recording, and that name goes."""
        name, description = old.parent.name.removeprefix("Subject"), _what_is_left(old)[1]
        is_pseudonym = name in self._subjects or (description is not None and description.format_version > 1)
        if is_pseudonym or name == old.parent.name or len(old.relative_to(self._dataset).parts) < 2:
            return old
        return old.parent.with_name(f"Subject{subject}") / old.name

    def _same_viewer(self, new: WalkDescription, old: WalkDescription) -> bool:
        """Other gaze is a mended copy if it comes from the same file, and else another person's."""
        subject, old_subject = (self._subjects.get(each.source or "", Subject()) for each in (new, old))
        if subject.gaze_file is None:  # only a video can have several viewers
            return True
        if (new.origin or "").split("/")[1:2] == (old.origin or "").split("/")[1:2]:  # the gaze file's content
            return True
        gaze = Path(subject.gaze_file)
        if old_subject.gaze_file is None:  # format 1, or another user's pseudonym
            return (Path(subject.recording or "").name, gaze.name) == (old.source, old.gaze_source) or not old.complete
        old_gaze = Path(old_subject.gaze_file)
        return gaze == old_gaze or (old_gaze.name == gaze.name and not old_gaze.exists())  # it may have moved

    def _add(self, folder: Path) -> None:
        _, description, keys = _what_is_left(folder)
        for key in keys[::_INDEX_EVERY].ravel().tolist():
            if key != NO_KEY:
                self._index[key].append(folder)
        if description and description.recording:
            self._index[description.recording].append(folder)
            self.made |= dict.fromkeys(description.made_from, folder)


def is_sound(folder: Path) -> bool:
    """Whether the walk opens, and every image is still the one that was written."""
    try:
        walk, keys = open_walk(folder), load_array(folder / KEYS_FILE)
        if keys.shape != (walk.frames, KEYS_PER_FRAME):
            return False
        found = image_keys(walk, range(walk.frames))
    except EcnError:
        return False
    return bool(((found == keys[:, IMAGE]) | (keys[:, IMAGE] == NO_KEY)).all())


def _what_is_left(folder: Path) -> tuple[Walk | None, WalkDescription | None, Array]:
    """As much as can be read of a walk that may be damaged. The array is its frames' keys."""
    walk, description, keys = None, None, np.zeros((0, KEYS_PER_FRAME), np.uint64)
    with contextlib.suppress(EcnError, ValueError):
        keys = np.array(load_array(folder / KEYS_FILE)).reshape(-1, KEYS_PER_FRAME)
    with contextlib.suppress(EcnError):
        description = read_description(folder)
        walk = open_walk(folder)
        keys = frame_keys(walk)
    return walk, description, keys


def _pictures(keys: Array) -> int:
    return int(np.count_nonzero(keys[:, IMAGE]))


def _gaze_agrees(new: Walk, old: Walk | None, here: Array, there: Array) -> bool:
    """On the frames that both label, whatever the fields of view."""
    if old is None or old.description is None or new.description is None:
        return False

    def half_width(fov_deg: float | None) -> float:
        return math.tan(math.radians(fov_deg or 90) / 2)

    camera_deg = new.description.camera_fov_deg
    scale = half_width(old.fov_deg) / half_width(new.fov_deg)
    scale *= half_width(camera_deg) / half_width(old.description.camera_fov_deg or camera_deg)
    centre = (VIEW_SIZE - 1) / 2
    apart = np.abs(new.gaze_xy()[here] - centre - scale * (old.gaze_xy()[there] - centre))
    return bool(np.isfinite(apart).any() and np.nanmax(apart) < _SAME_GAZE_PX)


def _is_identical(new: Walk, old: Walk) -> bool:
    return (
        np.array_equal(frame_keys(new)[:, : IMAGE + 1], frame_keys(old)[:, : IMAGE + 1])
        and np.allclose(new.gaze_xy(), old.gaze_xy(), rtol=0, atol=1e-3, equal_nan=True)
        and np.allclose(np.diff(new.times_ns()), np.diff(old.times_ns()), rtol=0, atol=2e6)
        and new.fov_deg == old.fov_deg
        and new.faces_blurred == old.faces_blurred
    )
