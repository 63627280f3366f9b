"""Cameras: rays to pixels and back, always in the upright, full-size image.

Rays have x right, y down and z forward in that image. Pixel (0, 0) is the centre of the top-left pixel.
"""

import functools
import math
from dataclasses import dataclass, field
from typing import Any, ClassVar, Protocol

import numpy as np

from ecn.arrays import Array
from ecn.errors import EcnError
from ecn.lens import RGB_LABEL, is_possible, rgb_lens

_MAX_CAMERA_TILT_DEG = 30  # from straight ahead; real glasses have under 10
_TO_SIDEWAYS = np.array([[0.0, -1, 0], [1, 0, 0], [0, 0, 1]])
_MIRROR_X = np.array([-1.0, 1])


class Camera(Protocol):
    @property
    def lens(self) -> str:
        """Its kind, in a few words."""

    @property
    def size_wh(self) -> tuple[int, int]: ...

    @property
    def focal_px(self) -> float: ...

    @property
    def sideways(self) -> bool:
        """Whether frames arrive needing a quarter turn clockwise."""

    def project(self, rays: Array) -> Array:
        """Pixels (..., 2) of rays (..., 3), whether or not the camera sees them."""

    def unproject(self, points_xy: Array) -> Array:
        """Rays (..., 3), with z = 1, through pixels (..., 2)."""

    def sees(self, rays: Array, points_xy: Array) -> Array:
        """Which of these rays, with their projections, land on the picture."""


@dataclass(frozen=True)
class PinholeCamera:
    size_wh: tuple[int, int]
    focal_xy: tuple[float, float]
    centre_xy: tuple[float, float]
    #: For frames with black parts: where the picture is, as booleans of any resolution.
    lit: Array | None = field(default=None, compare=False, repr=False)
    lens: ClassVar[str] = "pinhole"
    sideways: ClassVar[bool] = False

    def __post_init__(self) -> None:
        size, focal, centre = (np.array(pair, float) for pair in (self.size_wh, self.focal_xy, self.centre_xy))
        if not (size.shape == focal.shape == centre.shape == (2,) and is_possible(size, focal, centre)):
            raise EcnError(
                f"No camera has a size of {self.size_wh}, focal lengths of {self.focal_xy} and a centre at "
                f"{self.centre_xy}. Give each as an (x, y) in pixels."
            )

    @classmethod
    def from_fov(cls, size_wh: tuple[int, int], fov_deg: float, lit: Array | None = None) -> "PinholeCamera":
        """A centred camera with square pixels, `fov_deg` wide."""
        if not 10 <= fov_deg <= 170:
            raise EcnError(f"A field of view of {fov_deg:g} is not usable. Give it in degrees, 10 to 170.")
        width, height = size_wh
        focal = width / 2 / math.tan(math.radians(fov_deg) / 2)
        return cls(size_wh, (focal, focal), ((width - 1) / 2, (height - 1) / 2), lit)

    @property
    def focal_px(self) -> float:
        return self.focal_xy[0]

    def project(self, rays: Array) -> Array:
        return np.asarray(rays[..., :2] / rays[..., 2:] * self.focal_xy + self.centre_xy)

    def unproject(self, points_xy: Array) -> Array:
        plane = (points_xy - self.centre_xy) / self.focal_xy
        return np.concatenate([plane, np.ones_like(plane[..., :1])], axis=-1)

    def sees(self, rays: Array, points_xy: Array) -> Array:
        inside = _inside(points_xy, self.size_wh)
        if self.lit is None:
            return inside
        lit_wh = np.array(self.lit.shape[::-1])
        cells = np.clip((points_xy + 0.5) / self.size_wh * lit_wh, 0, lit_wh - 1).astype(int)
        return np.asarray(inside & self.lit[cells[..., 1], cells[..., 0]])


class AriaCamera:
    """The RGB fisheye of Aria glasses. The lens model is projectaria-tools' own."""

    def __init__(self, device_calibration: Any, frame_wh: tuple[int, int] | None = None) -> None:
        """`frame_wh` is the size of the frames, where it may differ from the calibration's."""
        from projectaria_tools.core import calibration

        self._lens = lens = rgb_lens(device_calibration, frame_wh)
        self._arguments = (device_calibration, frame_wh)
        self.generation = 1 if device_calibration.get_device_version() == calibration.DeviceVersion.Gen1 else 2
        self.lens = f"Aria Gen {self.generation} fisheye"
        self.sideways = self.generation == 1
        width, height = (int(side) for side in lens.get_image_size())
        self.size_wh = (height, width) if self.sideways else (width, height)
        self.focal_px = float(lens.get_focal_lengths()[0])
        device_from_camera = device_calibration.get_transform_device_sensor(RGB_LABEL)
        sensor_from_cpf = device_from_camera.inverse() @ device_calibration.get_transform_device_cpf()
        self._sensor_from_cpf: Array = sensor_from_cpf.to_matrix()
        # For a device that the library has no drawing of, it puts the eyes at the origin, facing another way.
        ahead = self._sensor_from_cpf[2, 2] > math.cos(math.radians(_MAX_CAMERA_TILT_DEG))
        is_placed = not np.allclose(device_calibration.get_transform_device_cpf().to_matrix(), np.eye(4))
        self.knows_the_eyes = bool(is_placed and ahead and np.isfinite(self._sensor_from_cpf).all())

    def __reduce__(self) -> tuple[Any, ...]:
        return _aria_from_json, self._as_json

    def __eq__(self, other: object) -> bool:
        return isinstance(other, AriaCamera) and self._as_json == other._as_json

    def __hash__(self) -> int:
        return hash(self._as_json)

    @functools.cached_property
    def _as_json(self) -> tuple[str, tuple[int, int] | None]:
        from projectaria_tools.core import calibration

        device_calibration, frame_wh = self._arguments
        return calibration.device_calibration_to_json_string(device_calibration), frame_wh

    def project(self, rays: Array) -> Array:
        raw = np.array(list(map(self._lens.project_no_checks, sensor_rays(self, rays).reshape(-1, 3))))
        raw = raw.reshape(*rays.shape[:-1], 2)
        return np.asarray(raw[..., ::-1] * _MIRROR_X + (self.size_wh[0] - 1, 0)) if self.sideways else raw

    def unproject(self, points_xy: Array) -> Array:
        unproject = self._lens.unproject_no_checks
        rays = np.array([unproject(point) for point in sensor_points(self, points_xy).reshape(-1, 2)])
        return self._upright(rays.reshape(*points_xy.shape[:-1], 3))

    def sees(self, rays: Array, points_xy: Array) -> Array:
        off_axis = np.arctan2(np.hypot(rays[..., 0], rays[..., 1]), rays[..., 2])
        radius = np.linalg.norm(sensor_points(self, points_xy) - self._lens.get_principal_point(), axis=-1)
        in_lens = (off_axis <= self._lens.get_max_solid_angle()) & (
            radius <= (self._lens.get_valid_radius() or math.inf)
        )
        return np.asarray(in_lens & _inside(points_xy, self.size_wh))

    def rays_to(self, points_cpf: Array) -> Array:
        """Rays to points given in metres in the central pupil frame, where Aria reports gaze."""
        return self._upright(points_cpf @ self._sensor_from_cpf[:3, :3].T + self._sensor_from_cpf[:3, 3])

    def _upright(self, rays: Array) -> Array:
        return rays @ _TO_SIDEWAYS.T if self.sideways else rays


def sensor_rays(camera: Camera, rays: Array) -> Array:
    """Upright rays in the frame that the camera's calibration and extrinsics use."""
    return rays @ _TO_SIDEWAYS if camera.sideways else rays


def sensor_points(camera: Camera, points_xy: Array) -> Array:
    """Upright pixels as pixels of the frame that the camera delivers."""
    if not camera.sideways:
        return points_xy
    return np.stack([points_xy[..., 1], camera.size_wh[0] - 1 - points_xy[..., 0]], axis=-1)


def angle_deg(rays_a: Array, rays_b: Array) -> Array:
    unit_a, unit_b = (rays / np.linalg.norm(rays, axis=-1, keepdims=True) for rays in (rays_a, rays_b))
    return np.asarray(np.degrees(2 * np.arcsin(np.minimum(np.linalg.norm(unit_a - unit_b, axis=-1) / 2, 1))))


def horizontal_fov_deg(camera: Camera) -> float:
    """From the middle of the upright image's left edge to that of its right edge."""
    width, height = camera.size_wh
    left, right = camera.unproject(np.array([[-0.5, (height - 1) / 2], [width - 0.5, (height - 1) / 2]]))
    return float(angle_deg(left, right))


def _inside(points_xy: Array, size_wh: tuple[int, int]) -> Array:
    return np.asarray(np.all((points_xy >= -0.5) & (points_xy <= np.array(size_wh) - 0.5), axis=-1))


def _aria_from_json(text: str, frame_wh: tuple[int, int] | None) -> AriaCamera:
    from projectaria_tools.core import calibration

    return AriaCamera(calibration.device_calibration_from_json_string(text), frame_wh)
