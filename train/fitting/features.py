"""The feature cache: what the frozen trunk makes of a walk, computed once and kept on disk as float16."""

import hashlib
import io
import itertools
import math
import shutil
from pathlib import Path
from typing import TypeVar

import numpy as np
import torch
from torch.utils.data import DataLoader, Dataset

from ecn.arrays import Array
from ecn.errors import EcnError
from ecn.files import reading, write_whole, writing
from ecn.network import Ecn
from ecn.terminal import log, progress_bar
from ecn.view import VIEW_SIZE
from train.data.samples import FrameReader, WalkSamples

_FRAMES_PER_BATCH, _CLIPS_PER_GPU_BATCH = 32, 8
Loaded = TypeVar("Loaded")


class FeatureCache:
    """A file per walk, with a row per frame where frames are encoded singly, and else a row per clip."""

    def __init__(self, folder: Path, network: Ecn, trunk_sha256: str, walks: list[WalkSamples]) -> None:
        self._folder, self._walks, self._per_frame = folder, walks, network.encodes
        self._inputs = [np.unique(walk.clips) if self._per_frame else walk.clips for walk in walks]
        self._paths = [
            folder / f"{_fingerprint(trunk_sha256, *pair)}.npy" for pair in zip(walks, self._inputs, strict=True)
        ]
        with torch.no_grad():
            blank = torch.zeros(1, *self._inputs[0].shape[1:], VIEW_SIZE, VIEW_SIZE, 3, dtype=torch.uint8)
            self._row_shape = tuple(network.frozen_features(blank).shape[1:])

    def announce(self) -> None:
        """State the size, and refuse at once if it will not fit."""
        total = sum(map(self._bytes, range(len(self._walks))))
        needed = sum(map(self._bytes, self._missing()))
        log.info("Feature cache: %s in %s, of which %s is still to compute.", _size(total), self._folder, _size(needed))
        with writing(self._folder):
            self._folder.mkdir(parents=True, exist_ok=True)
        if needed > (free := shutil.disk_usage(self._folder).free):
            raise EcnError(
                f"{self._folder} has {_size(free)} free, too little for the feature cache. "
                "Choose another --feature-cache folder, or add --no-cache."
            )

    def fill(self, network: Ecn, device: torch.device, workers: int, rank: int = 0, ranks: int = 1) -> None:
        """Compute this process's share of what is missing."""
        clips_per_batch = _CLIPS_PER_GPU_BATCH if device.type == "cuda" else 1
        per_batch = _FRAMES_PER_BATCH if self._per_frame else clips_per_batch
        batches = [
            (index, self._inputs[index][start : start + per_batch])
            for index in self._missing()
            if index % ranks == rank
            for start in range(0, len(self._inputs[index]), per_batch)
        ]
        if not batches:
            return
        network.trunk.to(device)
        loader = DataLoader(_Pixels(self._walks, batches), batch_size=None, num_workers=workers)
        loaded = progress_bar(loader, "Computing features", len(batches)) if rank == 0 else loader
        for index, group in itertools.groupby(zip(batches, loaded, strict=True), key=lambda pair: pair[0][0]):
            with torch.no_grad():
                rows = [network.frozen_features(unless_fault(pixels).to(device)).half().cpu() for _, pixels in group]
            content = io.BytesIO()
            np.save(content, torch.cat(rows).contiguous().numpy())
            write_whole(self._paths[index], content.getvalue())

    def features(self, walk: int, sample: int) -> Array:
        clip = self._walks[walk].clips[sample]
        rows = self._inputs[walk].searchsorted(clip) if self._per_frame else sample
        return np.array(np.load(self._paths[walk], mmap_mode="r")[rows])

    def _bytes(self, index: int) -> int:
        return 2 * len(self._inputs[index]) * math.prod(self._row_shape)

    def _missing(self) -> list[int]:
        paths = enumerate(self._paths)
        return [index for index, path in paths if not (path.is_file() and path.stat().st_size > self._bytes(index))]


class _Pixels(Dataset[Array | EcnError]):
    def __init__(self, walks: list[WalkSamples], batches: list[tuple[int, Array]]) -> None:
        self._walks, self._batches, self._reader = walks, batches, FrameReader()

    def __len__(self) -> int:
        return len(self._batches)

    def __getitem__(self, index: int) -> Array | EcnError:
        walk, frames = self._batches[index]
        try:
            return self._reader.frames(self._walks[walk].walk, frames)
        except EcnError as error:
            return error


def unless_fault(loaded: Loaded | EcnError) -> Loaded:
    """Loaders return their faults, because one that a worker raises comes back buried in its traceback."""
    if isinstance(loaded, EcnError):
        raise loaded
    return loaded


def _fingerprint(trunk: str, samples: WalkSamples, inputs: Array) -> str:
    """Changes with the trunk, the frames chosen, the mask or any image file."""
    walk = samples.walk
    digest = hashlib.sha256(f"{trunk} {samples.name} {inputs.shape}".encode() + inputs.tobytes() + walk.lit().tobytes())
    for index in np.unique(inputs).tolist():
        with reading(walk.image_path(index), "Copy it again."):
            status = walk.image_path(index).stat()
        digest.update(b"%d %d," % (status.st_size, status.st_mtime_ns))
    return digest.hexdigest()[:32]


def _size(count: int) -> str:
    return f"{count / 1e9:.1f} GB" if count >= 1e9 else f"{count / 1e6:.1f} MB"
