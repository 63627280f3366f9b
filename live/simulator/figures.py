"""Draws people as tapered capsules on a walking skeleton."""

import numpy as np

from live.simulator.crowd import FACE_M, Crowd, People
from live.simulator.mesh import Polygons, presence
from live.simulator.pose import Floats, HeadPose, Ints

REACH_M = 60.0
RADIUS_M = 0.55
POSES = 24  # to a stride
SKIN, HAIR, SHIRT, FOREARM, THIGH, SHIN, SHOE, PACK = range(8)
LONG_HAIR_PART, BACKPACK_PART = 0, 1
FIRST_FEATURE_PART = 19  # the eyes, brows and mouth come last
FEATURE_REACH_M = 9.0
_CAP = np.exp(1j * np.linspace(-np.pi / 2, np.pi / 2, 6))


def _skeleton(phase: float, swing: float) -> Floats:
    """A row for each part: both ends as (forward, left, up, radius), then the columns of `_PARTS`."""
    parts: list[tuple[float, ...]] = [
        (-0.05, 0, FACE_M + 0.02, 0.112, -0.08, 0, FACE_M - 0.17, 0.1, HAIR, 1, 1, 0.0, -0.05, 0),
        (-0.19, 0, 1.29, 0.12, -0.2, 0, 1.08, 0.13, PACK, 1, 1.2, 0.0, -0.2, 0),
        (0, 0, 1.52, 0.045, 0, 0, 1.42, 0.05, SKIN, 0.85, 1, -0.01, 0, 0),
        (0, 0, 0.97, 0.11, 0, 0, 0.9, 0.11, THIGH, 1, 1.5, -0.5, 0, 0),
        (0.01, 0, 1.33, 0.125, 0, 0, 1.01, 0.112, SHIRT, 1, 1.58, 0.0, 0, 0),
        (-0.02, 0, FACE_M + 0.035, 0.108, -0.03, 0, FACE_M, 0.1, HAIR, 1, 1, 0.1, -0.02, 0),
        (0.025, 0, FACE_M - 0.002, 0.087, 0.035, 0, FACE_M - 0.05, 0.074, SKIN, 1, 1, 0.1, 0.02, 0),
    ]
    for side in (-1, 1):
        step = phase + np.pi * (side > 0)
        thigh_rad = swing * (0.08 + 0.4 * np.sin(step))
        shin_rad = thigh_rad - swing * (0.1 + 0.85 * max(np.cos(step + 0.5), 0) ** 2)
        arm_rad = -0.38 * swing * np.sin(step)
        # Points in the plane of the stride, as up + 1j * forward.
        knee = 0.92 - 0.43 * np.exp(-1j * thigh_rad)
        ankle = knee - 0.42 * np.exp(-1j * shin_rad)
        toe = ankle - 0.02 + 0.15j * np.exp(-0.6j * shin_rad)
        elbow = 1.38 - 0.28 * np.exp(-1j * arm_rad)
        wrist = elbow - 0.25 * np.exp(-1j * (arm_rad + 0.15 + 0.3 * swing))
        for a, left_a, radius_a, b, left_b, radius_b, paint, light, layer in (
            (knee, 0.09, 0.064, ankle, 0.085, 0.044, SHIN, 0.92, -1.02),
            (ankle - 0.02, 0.085, 0.05, toe, 0.1, 0.04, SHOE, 1, -1.01),
            (0.92 + 0j, 0.085, 0.086, knee, 0.09, 0.066, THIGH, 0.97 + 0.05 * side, -1.0),
            (wrist, 0.24, 0.036, wrist - 0.05, 0.24, 0.036, SKIN, 1, 0.0),
            (elbow, 0.24, 0.045, wrist, 0.24, 0.035, FOREARM, 0.9, 0.001),
            (1.38 + 0j, 0.18, 0.06, elbow, 0.24, 0.048, SHIRT, 0.88, 0.002),
        ):
            ends = (a.imag, side * left_a, a.real, radius_a, b.imag, side * left_b, b.real, radius_b)
            parts.append((*ends, paint, light, 1, layer, 0, side * (0.09 if layer < 0 else 0.2)))
    for side in (-1, 1):
        eye, brow = (0.095, side * 0.034, FACE_M + 0.005, 0.008), (0.095, side * 0.02, FACE_M + 0.036, 0.002)
        parts.append((*eye, *eye, SKIN, 0.15, 1, 0.13, 0.03, side * 0.012))
        parts.append((*brow, 0.085, side * 0.052, FACE_M + 0.034, 0.002, SKIN, 0.5, 1, 0.13, 0.03, side * 0.012))
    parts.append((0.09, -0.02, FACE_M - 0.068, 0.004, 0.09, 0.02, FACE_M - 0.068, 0.004, SKIN, 0.55, 1, 0.13, 0.03, 0))
    skeleton = np.array(parts)
    skeleton[:, [2, 6]] -= skeleton[:, 6].min() - 0.04  # the lower foot is on the ground
    return skeleton


_STANDING = _skeleton(0, 0)
_ENDS = np.array([*(_skeleton(2 * np.pi * pose / POSES, 1) for pose in range(POSES)), _STANDING])[..., :8]
# Each part's paint, brightness, and breadth seen from the front. Parts are painted by their layer, plus how
# far their anchor (forward, left) lies towards the viewer.
_PARTS = _STANDING[:, 8:].T


def bodies(pose: HeadPose, crowd: Crowd, people: People, chosen: Ints, ranks: Ints) -> tuple[Polygons, Floats]:
    """The polygons of some people, and each polygon's distance."""
    paints, lights, breadths, layers, anchors_forward, anchors_left = _PARTS
    offsets = people.places[chosen] - pose.place
    distances_m = np.abs(offsets)
    away = offsets / distances_m
    turn = (people.headings[chosen] / away)[:, None]  # from a person's frame to (away, viewer's left)
    poses, between = np.divmod(people.strides[chosen] * POSES, 1)
    pairs = np.where(crowd.moving[chosen], np.array([poses, poses + 1], int) % POSES, POSES)
    towards_viewer = -((anchors_forward + 1j * anchors_left) * turn).real
    order = np.argsort(layers + towards_viewer, axis=1)
    detail = presence(distances_m, FEATURE_REACH_M)
    worn = (order < FIRST_FEATURE_PART) | ((detail[:, None] > 0) & (np.take_along_axis(towards_viewer, order, 1) > 0))
    worn[order == LONG_HAIR_PART] = crowd.long_hair[chosen]
    worn[order == BACKPACK_PART] = crowd.backpacks[chosen]
    owners, parts = np.nonzero(worn)[0], order[worn]

    earlier, later = _ENDS[pairs[:, owners], parts]
    ends = (earlier + (later - earlier) * between[owners, None]).reshape(-1, 2, 4)
    seen = (ends[..., 0] + 1j * ends[..., 1]) * turn[owners]
    # A shoe that points away would twist when seen from above, so keep both its ends at the heel's depth.
    shoes = paints[parts] == SHOE
    seen.real[shoes, 1] = seen.real[shoes, 0]
    axis = seen[:, 0].imag - seen[:, 1].imag + 1j * (ends[:, 0, 2] - ends[:, 1, 2] + 1e-6)
    caps = (axis / np.abs(axis))[:, None, None] * (ends[..., 3] * [1, -1])[..., None] * _CAP
    breadth = np.hypot(breadths[parts] * turn[owners, 0].real, turn[owners, 0].imag)[:, None, None]
    scales = (crowd.scales[chosen] * presence(distances_m, REACH_M))[owners, None, None]
    on_ground = (seen[..., None] + 1j * breadth * caps.real) * scales * away[owners, None, None]
    on_ground += offsets[owners, None, None]
    up_m = (ends[..., 2, None] + caps.imag) * scales - pose.eye_m[2]
    vertices_m = np.stack([on_ground.real, on_ground.imag, up_m], axis=-1, dtype=np.float32).reshape(-1, 3)
    light = np.where(parts < FIRST_FEATURE_PART, lights[parts], 1 + (lights[parts] - 1) * detail[owners])
    colours = crowd.outfits[chosen[owners], paints[parts].astype(int)] * light[:, None]
    sizes = np.full(len(parts), 2 * len(_CAP))
    return Polygons(vertices_m, sizes, colours, ranks[owners]), distances_m[owners]


def shadows(pose: HeadPose, people: People, shadow_per_m: complex, level: float, neutral: float) -> Polygons:
    """Grey capsules on the ground, for the people near enough to show one."""
    offsets = people.places - pose.place
    strengths = presence(np.abs(offsets), 26)
    offsets, strengths = offsets[strengths > 0], strengths[strengths > 0]
    ring, length_m = np.append(_CAP, -_CAP), 1.7 * abs(shadow_per_m)
    capsule = np.repeat([length_m, 0], len(_CAP)) + 0.19 * ring
    outlines = (offsets[:, None] + capsule * shadow_per_m / abs(shadow_per_m)).ravel()
    vertices_m = np.stack([outlines.real, outlines.imag, np.full(len(outlines), -pose.eye_m[2])], axis=-1)
    levels = neutral + (level - neutral) * strengths[:, None]
    return Polygons(vertices_m, np.full(len(offsets), len(ring)), levels, np.zeros(len(offsets), int))
