"""The image streams of a VRS file, read as compressed bytes so that we choose how and when to decode."""

import contextlib
import functools
import itertools
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from ecn.arrays import Array, Image
from ecn.errors import EcnError, NotInstalledError
from live.media.decoding import decode_jpeg, decode_raw
from live.media.events import DamagedFrameError, SceneFrame
from live.media.frame_times import check_frame_times
from live.media.hevc import RecordedHevc

_INDEX_ROUNDING_NS = 1000  # the index holds times as floating-point seconds
_RUNS, _RUN_RECORDS = 8, 4
USE_THE_ORIGINAL = "Use the recording as the glasses made it."


class ImageStream:
    def __init__(self, path: Path, vrs: Any, stream_id: str, grey: bool = False) -> None:
        self._path, self._grey = path, grey
        self._records = vrs.filtered_by_fields(stream_ids=stream_id, record_types="data")
        self._configurations = vrs.filtered_by_fields(stream_ids=stream_id, record_types="configuration")
        self.times_ns = record_times_ns(vrs, stream_id)

    def check_times(self) -> None:
        """The library sorts records by time, so a clock that restarts shows as frames shuffled together."""
        check_frame_times(self._path, self.times_ns, USE_THE_ORIGINAL)
        self._configurations[0]
        count, steps_back = len(self.times_ns), 0
        for start in range(0, count, max(count // _RUNS, _RUN_RECORDS)):
            numbers, times_ns = [], []
            for index in range(start, min(start + _RUN_RECORDS, count)):
                with contextlib.suppress(DamagedFrameError):
                    _, _, time_ns, number = self._read(index)
                    numbers.append(number)
                    times_ns.append(time_ns)
            check_frame_times(self._path, np.array(times_ns), USE_THE_ORIGINAL)
            steps_back += sum(later < earlier for earlier, later in itertools.pairwise(numbers))
        if steps_back > 1:  # one may be damage, or a counter that wraps
            raise EcnError(f"The frames of {self._path} are out of order: its clock restarts. {USE_THE_ORIGINAL}")

    def size_wh(self) -> tuple[int, int]:
        settings = self._configurations[0].metadata_blocks[0]
        return settings["image_width"], settings["image_height"]

    def index_at(self, time_ns: int | None) -> int:
        """The last frame at or before a time, or else the first."""
        return 0 if time_ns is None else max(int(self.times_ns.searchsorted(time_ns + _INDEX_ROUNDING_NS)) - 1, 0)

    def frames(self, start: int = 0) -> Iterator[SceneFrame]:
        self._configurations[0]  # the library takes the image format from the last one it read
        hevc = functools.cache(lambda: RecordedHevc(self._packet, len(self.times_ns), self._grey))
        for index in range(start, len(self.times_ns)):
            try:
                spec, data, time_ns, _ = self._read(index)
            except DamagedFrameError:
                yield SceneFrame(int(self.times_ns[index]), _damaged)
                continue
            if spec.image_format == "jpg":
                yield SceneFrame(time_ns, functools.partial(decode_jpeg, data.tobytes(), self._grey), stands_alone=True)
            elif spec.image_format == "raw" and data.dtype == np.uint8 and data.shape[2:] in ((), (3,)):
                yield SceneFrame(time_ns, functools.partial(decode_raw, data.copy(), self._grey), stands_alone=True)
            elif spec.codec_name == "H.265":
                keyframe = index - spec.key_frame_index
                is_whole = keyframe == index or self._is_keyframe_of(keyframe, spec)
                yield SceneFrame(time_ns, functools.partial(hevc().decode, index, keyframe) if is_whole else _damaged)
            else:
                raise EcnError(
                    f"{self._path} stores its images as {spec}, not JPEG, H.265 or 8-bit RAW. {USE_THE_ORIGINAL}"
                )

    def _is_keyframe_of(self, index: int, spec: Any) -> bool:
        """Counting back finds another record if some were lost, and the decoder cannot always tell."""
        if index < 0:
            return False
        if abs(int(self.times_ns[index]) - spec.key_frame_timestamp * 1e9) < _INDEX_ROUNDING_NS:
            return True
        try:
            found = self._read(index)[0]
        except DamagedFrameError:
            return False
        return (found.key_frame_index, found.key_frame_timestamp) == (0, spec.key_frame_timestamp)

    def _read(self, index: int) -> tuple[Any, Array, int, int]:
        """A record's image format, bytes, capture time and frame number."""
        try:
            record = self._records[index]
            fields, indexed_ns = record.metadata_blocks[0], int(self.times_ns[index])
            captured_ns = fields.get("capture_timestamp_ns", indexed_ns)
            # The index is the check on a record whose own header is garbled.
            time_ns = captured_ns if abs(captured_ns - indexed_ns) < 1_000_000_000 else indexed_ns
            return record.image_specs[0], record.image_blocks[0], time_ns, fields.get("frame_number", 0)
        except (RuntimeError, IndexError, ValueError) as error:
            raise DamagedFrameError from error

    def _packet(self, index: int) -> bytes:
        return self._read(index)[1].tobytes()


def open_vrs(path: Path) -> Any:
    try:
        import pyvrs
    except ImportError as error:
        finding = "Reading VRS files needs the vrs package, which on Linux on Arm is built from C++ source."
        raise NotInstalledError(finding, "Run: pip install vrs") from error
    vrs = pyvrs.SyncVRSReader(str(path), auto_read_configuration_records=False)
    vrs.set_image_conversion(pyvrs.ImageConversion.OFF)
    return vrs


def record_times_ns(vrs: Any, stream_id: str) -> Array:
    """From the index, without reading a record."""
    times_s = vrs.filtered_by_fields(stream_ids=stream_id, record_types="data").get_timestamp_list()
    return np.asarray(np.rint(np.array(times_s) * 1e9), np.int64)


def _damaged() -> Image:
    raise DamagedFrameError
