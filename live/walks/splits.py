"""Deciding each frame's split, once. It is kept in the walk's split.json, and in the dataset's ledger."""

import contextlib
import math
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
from msgspec import Meta

from ecn.arrays import Array
from ecn.errors import EcnError
from ecn.files import locked
from ecn.history import SPAN_NS
from ecn.stored import Stored, read_stored, write_stored
from live.walks.folder import Walk, usable_walks
from live.walks.keys import MOMENT, frame_keys
from live.walks.ledger import UNKNOWN, Ledger

SPLIT_FILE = "split.json"
SPLITS = ("train", "val", "test")
#: A frame in a gap is only history, for the split that follows.
TRAIN, VAL, TEST, GAP = range(4)
Part = Literal["train", "val", "test", "gap"]
_PARTS: tuple[Part, ...] = ("train", "val", "test", "gap")
_TIME_SHARES = (0.7, 0.15, 0.15)
_FORMAT_1_CYCLE = (TRAIN, VAL, TEST, *[TRAIN] * 7)
# Less in common than this, such as a title card, does not make two walks one recording.
_RELATED_SHARE = 0.1


class _StoredSplit(Stored, kw_only=True):
    #: Each part's first frame. It lasts until the next.
    parts: Annotated[list[tuple[Annotated[int, Meta(ge=0)], Part]], Meta(min_length=1)]


@dataclass
class Splits:
    ledger: Ledger
    #: Each frame's split. `UNKNOWN` where it has none yet, or where the dataset has that frame in another.
    frames: dict[Walk, Array] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    decided: dict[Walk, Array] = field(default_factory=dict)
    #: How many walks have frames in each split.
    counts: Array = field(default_factory=lambda: np.zeros(len(SPLITS), int))

    def copy(self) -> "Splits":
        return Splits(self.ledger.copy(), dict(self.frames), list(self.notes), dict(self.decided), self.counts.copy())

    def enter(self, walk: Walk, keys: Array, wanted: Array) -> None:
        known = _by_frame(self.ledger.look_up(keys)["split"])
        clashes = (known != UNKNOWN) & (known != wanted)
        self.frames[walk] = splits = np.where(clashes, UNKNOWN, wanted).astype(np.int8)
        self.ledger.add(keys, splits)
        self.counts += np.isin(range(len(SPLITS)), splits)
        if clashes.any():
            self.notes.append(f"Left out: {clashes.sum():,} frame(s) of {walk.folder} that another split has.")

    def decide(self, walk: Walk, keys: Array, splits: Array | None) -> None:
        if splits is not None:
            self.decided[walk] = splits
            self.enter(walk, keys, splits)

    def inherited(self, keys: Array) -> Array | None:
        """The split of a recording that is known. Its new frames go with the known ones before them."""
        found = self.ledger.look_up(keys)
        splits = _by_frame(found["split"])
        known = np.flatnonzero(splits != UNKNOWN)
        shorter = min(len(keys), found["walk_frames"].max())
        if not len(known) or (len(known) < _RELATED_SHARE * shorter and not found["walk_frames"][:, MOMENT].any()):
            return None
        return _spread(known, splits[known], len(keys))

    def most_wanted(self) -> int:
        """An empty split, or else what keeps a tenth of the walks in validation and a tenth in the test."""
        total = self.counts.sum()
        short = (split for split in (VAL, TEST) if self.counts[split] < math.ceil((total + 1 - split) / 10))
        return next(short, TRAIN) if self.counts.all() else int(self.counts.argmin())


def settle(dataset: Path) -> None:
    """Store the splits that can be decided. One or two walks wait until they are used, as more may follow."""
    split_walks(dataset, usable_walks(dataset), may_split_by_time=False)


def split_walks(dataset: Path, walks: list[Walk], may_split_by_time: bool = True) -> Splits:
    """EgoCampus's own walks have the paper's split, and are passed over."""
    walks = [walk for walk in walks if not walk.is_released]
    if not walks or _is_inside_a_dataset(dataset, walks[0]):
        return _decide(Ledger(), walks, may_split_by_time)
    with contextlib.ExitStack() as stack:
        with contextlib.suppress(EcnError):  # it is read-only
            stack.enter_context(locked(dataset / ".splits.lock", None))
        splits = _decide(Ledger.read(dataset), walks, may_split_by_time)
        try:
            if splits.ledger.has_changed:
                splits.ledger.write(dataset)
            for walk, frames in splits.decided.items():
                starts = np.flatnonzero(np.diff(frames, prepend=UNKNOWN)).tolist()
                write_stored(walk.folder / SPLIT_FILE, _StoredSplit(parts=[(i, _PARTS[frames[i]]) for i in starts]))
        except EcnError as error:
            if splits.decided:
                splits.notes.append(
                    f"The split is not stored, so it holds only while the walks stay as they are. {error}"
                )
    return splits


def _decide(ledger: Ledger, walks: list[Walk], may_split_by_time: bool) -> Splits:
    splits, keys = Splits(ledger), {walk: frame_keys(walk, may_store=True) for walk in walks}
    is_first_sight = not ledger.blocks
    for walk in walks:
        if (stored := _stored(walk)) is not None:
            splits.enter(walk, keys[walk], stored)
    if is_first_sight:  # format 1 split by position
        old = [walk for walk in walks if walk.description and walk.description.format_version == 1]
        for index, walk in enumerate(old):
            if walk not in splits.frames:
                by_position = np.full(walk.frames, _FORMAT_1_CYCLE[index % len(_FORMAT_1_CYCLE)])
                splits.decide(walk, keys[walk], by_position if len(old) >= len(SPLITS) else _by_time(walk))
    for walk in walks:  # before any new walk, which is to fill what these leave empty
        if walk not in splits.frames:
            splits.decide(walk, keys[walk], splits.inherited(keys[walk]))
    new, by_walk = [walk for walk in walks if walk not in splits.frames], splits.copy()
    for walk in new:
        inherited = by_walk.inherited(keys[walk])
        wanted = np.full(walk.frames, by_walk.most_wanted()) if inherited is None else inherited
        by_walk.decide(walk, keys[walk], wanted)
    if by_walk.counts.all():
        return by_walk
    if may_split_by_time:  # whole walks would leave a split empty
        for walk in new:
            inherited = splits.inherited(keys[walk])
            splits.decide(walk, keys[walk], _by_time(walk) if inherited is None else inherited)
    return splits


def _stored(walk: Walk) -> Array | None:
    if not (path := walk.folder / SPLIT_FILE).exists():
        return None
    parts = sorted(read_stored(path, _StoredSplit, "Remove it, and the dataset's own record restores it.").parts)
    return _spread(np.array([start for start, _ in parts]), np.array([_PARTS.index(p) for _, p in parts]), walk.frames)


def _by_time(walk: Walk) -> Array | None:
    """Train, validation and test in turn, 2 s apart so that no clip holds another split's frames. None if too short."""
    elapsed_ns = np.concatenate([[0], np.cumsum(np.clip(np.diff(walk.times_ns()), 0, SPAN_NS))])
    gap_ns = SPAN_NS + np.median(np.diff(elapsed_ns, prepend=0))
    splits, start_ns = np.full(walk.frames, GAP), 0.0
    for split, share in enumerate(_TIME_SHARES):
        end_ns = start_ns + share * (elapsed_ns[-1] - 2 * gap_ns)
        splits[(elapsed_ns >= start_ns) & (elapsed_ns <= end_ns + 1)] = split
        start_ns = end_ns + gap_ns
    return splits if TRAIN in splits else None


def _by_frame(by_key: Array) -> Array:
    """What the first known key of each frame says."""
    return np.asarray(by_key[np.arange(len(by_key)), (by_key != UNKNOWN).argmax(axis=1)])


def _spread(starts: Array, splits: Array, frames: int) -> Array:
    """Each frame gets the split of the last start at or before it. Frames before the first start get the first."""
    return np.asarray(splits[(starts.searchsorted(np.arange(frames), "right") - 1).clip(0)])


def _is_inside_a_dataset(root: Path, walk: Walk) -> bool:
    """What is decided for one `Path<n>` alone must not bind the dataset around it."""
    place = "/".join(walk.folder.resolve().parts[-3:])
    return len(walk.folder.relative_to(root).parts) < 3 and bool(re.fullmatch(r"Path\d+/Subject\w+/forward", place))
