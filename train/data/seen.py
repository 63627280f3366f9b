"""Which walks a model has seen. Its card lists a few frames of each, and every frame of a walk is looked for there."""

import math

import numpy as np

from ecn.arrays import Array
from ecn.checkpoint import ModelCard
from ecn.identity import NO_KEY, pack_keys
from live.walks.keys import IMAGE, frame_keys, image_keys
from live.walks.splits import SPLITS, TRAIN, VAL
from train.data.samples import WalkSamples

_LISTED_EVERY_NS = 500_000_000
_RELEASED_KEYS = 4


def keys_seen(start: ModelCard, walks: list[WalkSamples]) -> str:
    """The `seen` of a model that starts from another, and trains and validates on these."""
    keys = [start.seen_keys()]
    for samples in walks:
        if samples.walk.is_released:
            keys.append(_released_keys(samples))
            continue
        walk_keys = frame_keys(samples.walk)
        used = np.flatnonzero(np.isin(samples.frame_splits, (TRAIN, VAL)) & (walk_keys[:, IMAGE] != NO_KEY))
        _, firsts = np.unique(samples.walk.times_ns()[used] // _LISTED_EVERY_NS, return_index=True)
        keys += [walk_keys[used[firsts]].ravel(), walk_keys[used[-1:]].ravel()]
    return pack_keys(np.concatenate(keys))


def seen_among(card: ModelCard, walks: list[WalkSamples], split: str) -> set[str]:
    """The names of the walks whose frames in this split it has seen."""
    listed = set(card.seen_keys().tolist())

    def keys(samples: WalkSamples) -> Array:
        if samples.walk.is_released:
            return _released_keys(samples)
        return frame_keys(samples.walk)[slice(None) if split == "all" else samples.frame_splits == SPLITS.index(split)]

    def was_seen(samples: WalkSamples) -> bool:
        description = samples.walk.description
        if description and description.simulated and card.saw_simulated(description.source or ""):
            return True
        return bool(listed) and not listed.isdisjoint(keys(samples).ravel().tolist())

    return {samples.name for samples in walks if was_seen(samples)}


def _released_keys(samples: WalkSamples) -> Array:
    """EgoCampus's walks are never cut, so a few of their millions of images will do."""
    frames = samples.walk.frames
    return image_keys(samples.walk, range(0, frames, math.ceil(frames / _RELEASED_KEYS)))
