import json
import pickle

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ecn import EcnError, View
from ecn.camera import AriaCamera, PinholeCamera, sensor_rays
from ecn.view import is_blank, view_of
from live.media.decoding import render_view
from live.media.events import SceneFrame
from live.sources import find_source
from tests.helpers.aria import aria_view
from tests.helpers.calibrations import GEN1_JSON
from tests.helpers.samples import GEN1, GEN2, real
from tests.helpers.shared import BEDROOM, KITCHEN, OFFICE, provider, raw_frames

view_points = st.tuples(st.floats(0, 223), st.floats(0, 223))


def reference_view(path, frame):
    """projectaria-tools' rectification at four times the size, then averaged down."""
    from projectaria_tools.core import calibration

    lens = provider(path).get_device_calibration().get_camera_calib("camera-rgb")
    pinhole = calibration.get_linear_camera_calibration(896, 896, 448 / np.tan(np.radians(55)))
    rectified = cv2.resize(
        calibration.distort_by_calibration(frame, pinhole, lens), (224, 224), interpolation=cv2.INTER_AREA
    )
    return np.rot90(rectified, -1) if frame.shape[0] == frame.shape[1] else rectified  # only Gen 1 is square


@pytest.mark.parametrize("name", [GEN1, GEN2, real(BEDROOM), real(KITCHEN), real(OFFICE)])
def test_the_view_matches_distort_by_calibration(sample, name):
    path = sample(name)
    view, frame = aria_view(path), raw_frames(path)[0][1]
    expected = reference_view(path, frame).astype(float)
    replayed = next(event for event in find_source(path).open().events() if isinstance(event, SceneFrame))
    inner = cv2.erode(view.lit.view(np.uint8), np.ones((5, 5))).astype(bool)
    for found in (view.render(frame), render_view(view, replayed.decode())):
        error = np.abs(found - expected)[inner].mean()
        assert error < 2
        for shift in ((0, 1), (1, 0), (0, -1), (-1, 0)):
            assert np.abs(np.roll(found, shift, (0, 1)) - expected)[inner].mean() > 2 * error
        assert not found[~view.lit].any()
    white = reference_view(path, np.full_like(frame, 255))[..., 0] > 127
    assert np.mean(white != view.lit) < 0.005


@pytest.mark.parametrize("name", [GEN1, GEN2, real(BEDROOM), real(OFFICE)])
def test_a_spot_in_the_frame_lands_where_its_point_does(sample, name):
    view = aria_view(sample(name))
    upright = np.zeros((*view.camera.size_wh[::-1], 3), np.uint8)
    cv2.circle(upright, (900, 500), 20, (255, 255, 255), -1)
    moments = cv2.moments(view.render(upright if name in (GEN2, OFFICE) else np.rot90(upright).copy())[..., 0])
    centre = moments["m10"] / moments["m00"], moments["m01"] / moments["m00"]
    assert centre == pytest.approx(view.to_view((900, 500)), abs=0.1)


@pytest.mark.parametrize("name", [GEN1, GEN2, real(BEDROOM), real(OFFICE)])
@given(point=view_points)
def test_points_survive_the_round_trip_through_a_fisheye(sample, name, point):
    view = aria_view(sample(name))
    tolerance_px = 1e-3 if view.is_lit(point) else 0.5
    assert view.to_view(view.to_source(point)) == pytest.approx(point, abs=tolerance_px)


@given(st.tuples(st.integers(16, 4096), st.integers(16, 4096)), st.floats(20, 160), view_points)
def test_points_survive_the_round_trip_through_a_pinhole(size_wh, fov_deg, point):
    view = View(PinholeCamera.from_fov(size_wh, fov_deg))
    assert view.to_view(view.to_source(point)) == pytest.approx(point, abs=1e-6)


def test_a_ray_is_in_the_frame_of_the_calibration(sample):
    view = aria_view(sample(GEN1))
    lens = provider(sample(GEN1)).get_device_calibration().get_camera_calib("camera-rgb")
    raw_x, raw_y = lens.project(sensor_rays(view.camera, view.rays((60, 90))))
    assert view.to_source((60, 90)) == pytest.approx((1407 - raw_y, raw_x))


def test_a_view_crosses_to_the_source_process_unchanged(sample):
    view = aria_view(sample(GEN1))
    assert pickle.loads(pickle.dumps(view)).to_source((20, 99)) == pytest.approx(view.to_source((20, 99)))


def test_angles_and_the_lit_part_of_a_pinhole():
    view = View.from_pinhole((640, 480), (320, 320), (319.5, 239.5))
    assert view.angle_deg(view.to_view((-0.5, 239.5)), view.to_view((639.5, 239.5))) == pytest.approx(90)
    assert [view.is_lit(point) for point in ((112, 112), (112, 20), (500, 3))] == [True, False, False]


def test_a_frame_from_another_camera_is_refused(sample):
    with pytest.raises(EcnError, match="1920x1080, but this view is for 1408x1408"):
        aria_view(sample(GEN1)).render(np.zeros((1080, 1920, 3), np.uint8))


def test_a_flat_frame_is_blank_but_a_small_dot_on_it_is_not():
    view = View.from_pinhole((640, 480), (320, 320), (319.5, 239.5))
    frame = np.random.default_rng(0).integers(-2, 3, (480, 640, 3)) + np.array([128, 60, 200])
    view_rgb = view.render(frame.astype(np.uint8))
    assert is_blank(view_rgb, view.lit)
    view_rgb[101:103, 101:103] = 255
    assert not is_blank(view_rgb, view.lit)


def test_a_kept_view_serves_only_its_own_lens():
    from projectaria_tools.core.calibration import device_calibration_from_json_string

    def camera(focal_gain):
        device = json.loads(GEN1_JSON)
        (rgb,) = (each for each in device["CameraCalibrations"] if each["Label"] == "camera-rgb")
        rgb["Projection"]["Params"][0] *= focal_gain
        return AriaCamera(device_calibration_from_json_string(json.dumps(device)))

    first, again, other, narrower = (
        view_of(camera(gain), fov) for gain, fov in ((1, 110), (1, 110), (1.01, 110), (1, 90))
    )
    assert again is not first
    assert again.lit is first.lit
    assert other.to_source((50, 50)) == pytest.approx(View(camera(1.01)).to_source((50, 50)))
    assert other.to_source((50, 50)) != pytest.approx(first.to_source((50, 50)))
    assert narrower.fov_deg == 90
