"""Aria's gaze, from MPS files and Gen 2's own tracker. It lives in the central pupil frame (CPF)."""

import zipfile
from pathlib import Path
from typing import Any

import numpy as np

from ecn.arrays import Array
from ecn.camera import AriaCamera
from ecn.errors import EcnError
from ecn.files import reading
from live.gaze.checks import check_times
from live.gaze.table import Table, read_columns
from live.media.events import GazeKind, GazeSamples

DEFAULT_DEPTH_M = 3.0
# In each pair, the second is the name that older MPS versions use.
_PERSONALISED, _GENERAL = ("personalized", "calibrated"), ("general", "generalized")
#: Best first.
MPS_FILES = [f"{kind}_eye_gaze.csv" for kind in (*_PERSONALISED, *_GENERAL)]
MPS_TIME = "tracking_timestamp_us"
USE_THE_VRS = "MPS gaze is angles, which only the recording's calibration can place. Give its VRS file instead."
_EYES = ("left", "right")
_PER_EYE = [
    name
    for eye in _EYES
    for name in (*(f"t{axis}_{eye}_eye_cpf" for axis in "xyz"), f"{eye}_yaw_rads_cpf", f"{eye}_pitch_rads_cpf")
]


def check_depth(depth_m: float) -> float:
    if not 0.1 <= depth_m <= 1000:
        raise EcnError(f"A gaze depth of {depth_m:g} is not usable. Give it in metres, 0.1 to 1000.")
    return depth_m


def mps_table(path: Path) -> Table:
    """The file itself, or the best one in a zip of MPS's output."""
    if path.suffix.lower() != ".zip":
        return path
    try:
        with reading(path):
            archive = zipfile.ZipFile(path)
    except zipfile.BadZipFile as error:
        raise EcnError(f"{path} is cut short or damaged. Download it again.") from error
    members = (member for name in MPS_FILES for member in archive.namelist() if member.rpartition("/")[2] == name)
    if (member := next(members, None)) is None:
        raise EcnError(f"{path} holds no eye gaze. Request it from MPS.")
    return zipfile.Path(archive, member)


def mps_kind(path: Table) -> GazeKind:
    """Only its name tells: both kinds have the same columns."""
    return "MPS personalised" if any(word in path.name.lower() for word in _PERSONALISED) else "MPS general"


def points_at_depth(yaw: Array, pitch: Array, depth_m: Array | float) -> Array:
    rays = np.stack([np.tan(yaw), np.tan(pitch), np.ones_like(yaw)], axis=-1)
    return np.asarray(rays * (depth_m / np.linalg.norm(rays, axis=-1))[..., None])


def read_mps_gaze(path: Table, camera: AriaCamera, depth_m: float, span_ns: tuple[int, int]) -> GazeSamples:
    """Any of the MPS layouts. `depth_m` serves the samples that have no depth of their own."""
    columns = read_columns(path, MPS_TIME, ("yaw_rads_cpf", "pitch_rads_cpf", "depth_m", *_PER_EYE))
    times_ns = check_times(path, columns[MPS_TIME], 1e3, "microseconds", span_ns)
    try:
        pitch = columns["pitch_rads_cpf"]
        if (yaw := columns.get("yaw_rads_cpf")) is None:
            # The two eyes' rays cross above the midpoint between them.
            yaw = np.arctan(sum(np.tan(columns[f"{eye}_yaw_rads_cpf"]) for eye in _EYES) / 2)
    except KeyError as error:
        raise EcnError(f"{path} has no yaw or no pitch column. Give an eye-gaze file as MPS wrote it.") from error
    impossible = np.maximum(np.abs(yaw), np.abs(pitch)) >= np.pi / 2
    if impossible.mean() > 0.2:
        raise EcnError(f"The angles in {path} are too large to be radians. Give the file as MPS wrote it.")
    own_depth_m = columns.get("depth_m", np.zeros_like(yaw))
    has_depth = np.isfinite(own_depth_m) & (own_depth_m > 0)
    points = points_at_depth(np.where(impossible, np.nan, yaw), pitch, np.where(has_depth, own_depth_m, depth_m))
    if all(name in columns for name in _PER_EYE):
        _use_vergence(points, np.stack([columns[name] for name in _PER_EYE], axis=1))
    return GazeSamples(times_ns, camera.rays_to(points))


def _use_vergence(points: Array, per_eye: Array) -> None:
    """Gen 2 files hold a ray per eye. Where the two meet, that is the point."""
    from projectaria_tools.core.mps import get_gaze_vergence_point

    for index in np.flatnonzero(np.isfinite(per_eye).all(axis=1) & np.isfinite(points[:, 0])):
        row = per_eye[index]
        point, they_meet = get_gaze_vergence_point(row[0:3], row[3], row[4], row[5:8], row[8], row[9])
        if they_meet:
            points[index] = point


def on_device_sample(gaze: Any, camera: AriaCamera, depth_m: float) -> GazeSamples:
    """One projectaria-tools `EyeGaze` from Gen 2's tracker."""
    if gaze.spatial_gaze_point_valid:
        point = np.asarray(gaze.spatial_gaze_point_in_cpf, float)
    elif gaze.combined_gaze_valid:
        point = points_at_depth(np.array(gaze.yaw), np.array(gaze.pitch), gaze.depth if gaze.depth > 0 else depth_m)
    else:
        point = np.full(3, np.nan)
    time_ns = 1000 * round(gaze.tracking_timestamp.total_seconds() * 1e6)
    return GazeSamples(np.array([time_ns]), camera.rays_to(point[None]))
