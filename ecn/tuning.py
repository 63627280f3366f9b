"""Settings for a whole process that handles frames. Programs that import ECN are left as they are."""

import cv2
import numpy as np

_LARGE_BYTES = 30_000_000  # glibc goes no higher than 32 MiB


def tune_for_frames() -> None:
    cv2.setNumThreads(1)  # our images are too small to repay waking a pool, and the other cores have work
    # glibc maps fresh pages for every block that is larger than any it has freed, and they are slow to touch.
    np.empty(_LARGE_BYTES, np.uint8)
