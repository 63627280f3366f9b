"""Samples as batches of tensors."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from torch import Tensor
from torch.utils.data import Dataset, default_collate

from ecn.errors import EcnError
from ecn.network import Ecn
from live.walks.splits import SPLITS
from train.data.samples import FrameReader, WalkSamples
from train.fitting.features import FeatureCache

Batch = dict[str, Tensor]


class SampleSet(Dataset[dict[str, Any] | EcnError]):
    """One split. A sample has its `features` where they are cached, and the `frames` that are still needed."""

    def __init__(self, walks: list[WalkSamples], split: str, network: Ecn, cache: FeatureCache | None) -> None:
        self._walks, self._cache, self._reader = walks, cache, FrameReader()
        if cache is None:
            self._frames_needed = network.tokens_used
        else:  # beside a clip's features, the head reads the query frame itself
            self._frames_needed = 0 if network.encodes else 1
        chosen = [np.flatnonzero(walk.splits == SPLITS.index(split)) for walk in walks]
        self._walk_of = np.repeat(np.arange(len(walks)), [len(rows) for rows in chosen])
        self._row_of = np.concatenate(chosen)

    def __len__(self) -> int:
        return len(self._row_of)

    def __getitem__(self, index: int) -> dict[str, Any] | EcnError:
        walk, row = int(self._walk_of[index]), int(self._row_of[index])
        samples = self._walks[walk]
        sample = {"index": index, "gaze_xy": samples.gaze_xy[row]}
        try:
            sample |= {"lit": samples.walk.lit(), "counted": samples.counted()}
            if self._cache is not None:
                sample["features"] = self._cache.features(walk, row)
            if self._frames_needed:
                sample["frames"] = self._reader.frames(samples.walk, samples.clips[row, -self._frames_needed :])
        except EcnError as error:
            return error
        return sample


def collate(samples: Sequence[dict[str, Any] | EcnError]) -> Batch | EcnError:
    """A batch, or the first fault among its samples: see `unless_fault`."""
    fault = next((sample for sample in samples if isinstance(sample, EcnError)), None)
    return fault or dict(default_collate(list(samples)))
