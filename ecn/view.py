"""The view: the upright 224x224 pinhole image that every source is brought into."""

import copy
import functools
from typing import Any

import cv2
import numpy as np
from numpy.typing import ArrayLike

from ecn.arrays import Array, Image, Point
from ecn.camera import AriaCamera, Camera, PinholeCamera, angle_deg, sensor_points
from ecn.errors import EcnError

VIEW_SIZE = 224
DEFAULT_FOV_DEG = 110.0
#: Views this close in width count as the same. The width that a mask implies is no more certain.
SAME_VIEW_DEG = 3.0
# Bilinear sampling aliases once a view pixel spans more than about two frame pixels.
_MAX_PIXELS_PER_VIEW_PIXEL = 2.2
_BLANK_LEVELS = 6


class Remap:
    """Samples an image at fixed points (height, width, 2), giving black wherever `valid` is False."""

    def __init__(self, points_xy: Array, valid: Array) -> None:
        self._x, self._y = (np.where(valid, points_xy[..., axis], -16).astype(np.float32) for axis in (0, 1))

    def __call__(self, image: Array) -> Array:
        return cv2.remap(image, self._x, self._y, cv2.INTER_LINEAR)


class View:
    """Maps frames, points and rays between one camera and the view.

    Source points are pixels of the upright, full-size image.
    """

    def __init__(self, camera: Camera, fov_deg: float = DEFAULT_FOV_DEG) -> None:
        self.camera = camera
        self.fov_deg = fov_deg
        self.pinhole = PinholeCamera.from_fov((VIEW_SIZE, VIEW_SIZE), fov_deg)
        rays = self.pinhole.unproject(pixel_grid((VIEW_SIZE, VIEW_SIZE)))
        source_xy = camera.project(rays)
        self.lit: Array = camera.sees(rays, source_xy)
        self._frame_wh = camera.size_wh[::-1] if camera.sideways else camera.size_wh
        self._fractions = (sensor_points(camera, source_xy) + 0.5) / self._frame_wh
        self._remaps: dict[tuple[int, int], Remap] = {}

    @classmethod
    def from_aria(
        cls, device_calibration: Any, frame_wh: tuple[int, int] | None = None, fov_deg: float = DEFAULT_FOV_DEG
    ) -> "View":
        """From a projectaria-tools `DeviceCalibration` of either generation."""
        return cls(AriaCamera(device_calibration, frame_wh), fov_deg)

    @classmethod
    def from_pinhole(
        cls, size_wh: tuple[int, int], focal_xy: Point, centre_xy: Point, fov_deg: float = DEFAULT_FOV_DEG
    ) -> "View":
        return cls(PinholeCamera(size_wh, focal_xy, centre_xy), fov_deg)

    def render(self, frame: Image) -> Image:
        """The view of a frame as the camera delivers it (Gen 1: on its side), full-size or shrunken."""
        height, width = frame.shape[:2]
        full_width, full_height = self._frame_wh
        if abs(width * full_height / full_width - height) > 2:
            raise EcnError(
                f"The frame is {width}x{height}, but this view is for {full_width}x{full_height} frames. "
                "Build the view from the calibration of the camera that took it."
            )
        # Halving is several times faster than one area resize.
        while self.camera.focal_px * width / full_width > _MAX_PIXELS_PER_VIEW_PIXEL * self.pinhole.focal_px:
            width, height = max(width // 2, 1), max(height // 2, 1)
            frame = cv2.resize(frame, (width, height), interpolation=cv2.INTER_AREA)
            if width == 1:
                break
        if (width, height) not in self._remaps:
            points = np.clip(self._fractions * (width, height) - 0.5, 0, (width - 1, height - 1))
            self._remaps[width, height] = Remap(points, self.lit)
        return self._remaps[width, height](frame)

    def to_view(self, source_xy: ArrayLike) -> Array:
        return self.pinhole.project(self.camera.unproject(np.asarray(source_xy, float)))

    def to_source(self, view_xy: ArrayLike) -> Array:
        return self.camera.project(self.rays(view_xy))

    def rays(self, view_xy: ArrayLike) -> Array:
        """Upright unit rays through view points."""
        rays = self.pinhole.unproject(np.asarray(view_xy, float))
        return np.asarray(rays / np.linalg.norm(rays, axis=-1, keepdims=True))

    def angle_deg(self, view_a_xy: ArrayLike, view_b_xy: ArrayLike) -> Array:
        return angle_deg(self.rays(view_a_xy), self.rays(view_b_xy))

    def is_lit(self, view_xy: Point) -> bool:
        x, y = view_xy
        inside = -0.5 <= x < VIEW_SIZE - 0.5 and -0.5 <= y < VIEW_SIZE - 0.5
        return inside and bool(self.lit[round(y), round(x)])


_kept_view = functools.lru_cache(8)(View)


def view_of(camera: Camera, fov_deg: float) -> View:
    """A new `View`. An Aria lens takes a tenth of a second, so the work is kept for the next recording."""
    return copy.copy(_kept_view(camera, fov_deg)) if isinstance(camera, AriaCamera) else View(camera, fov_deg)


def is_blank(view_rgb: Image, lit: Array) -> bool:
    """Whether the lit part is one flat colour, like the lead-in frames of some exports."""
    # The sparse grid settles almost every frame. The fine one keeps a small target on a plain ground.
    grids = (view_rgb[::step, ::step][lit[::step, ::step]] for step in (28, 2))
    return not any(len(pixels) and np.ptp(pixels.T.copy(), axis=1).max() > _BLANK_LEVELS for pixels in grids)


def pixel_grid(size_wh: tuple[int, int]) -> Array:
    """The (x, y) of every pixel, shaped (height, width, 2)."""
    return np.stack(np.meshgrid(np.arange(size_wh[0]), np.arange(size_wh[1])), axis=-1).astype(float)
