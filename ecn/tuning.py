"""Settings for a whole process of ours. Programs that import ECN are left as they are."""

import ctypes
import platform

import cv2
import numpy as np

_LARGE_BYTES = 30_000_000  # glibc goes no higher than 32 MiB
_M_TRIM_THRESHOLD, _M_MMAP_MAX = -1, -4


def tune_for_frames() -> None:
    cv2.setNumThreads(1)  # our images are too small to repay waking a pool, and the other cores have work
    # glibc maps fresh pages for every block that is larger than any it has freed, and they are slow to touch.
    np.empty(_LARGE_BYTES, np.uint8)


def tune_for_training() -> None:
    """Keeps freed memory of any size. Touching a batch's pages afresh is a tenth to a quarter of the time on a CPU."""
    if platform.libc_ver()[0] == "glibc":
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(_M_MMAP_MAX, 0)
        mallopt(_M_TRIM_THRESHOLD, 2**31 - 1)
