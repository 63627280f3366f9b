"""What both generations share: states, queues and checks. Nothing here loads the SDK."""

import itertools
import pickle
import sys
from types import SimpleNamespace

import numpy as np
import pytest

from ecn import EcnError
from ecn.camera import AriaCamera
from live.gaze.eye_model import EyeModel, weights_path
from live.glasses import GlassesSource, checks, states
from live.glasses.certificates import pairing_folder, streaming_fault, streaming_folder
from live.glasses.frames import FrameQueue
from live.glasses.gen1 import _read_calibration
from live.glasses.inbox import Inbox
from live.glasses.relay import Relay
from live.media.events import Dropped, GazeSamples, Notice, SceneFrame, Skipped, SourceInfo, State
from tests.helpers.glasses import write_certificates
from tests.helpers.samples import GEN1, GEN2, real
from tests.helpers.shared import BEDROOM, OFFICE, provider
from tests.live.glasses.conftest import SCENE

MS = 1_000_000
EYES = np.random.default_rng(0).integers(0, 256, (240, 640), np.uint8)


def stream(**options):
    return GlassesSource(**options).stream(lambda: False)


def until(events, name):
    """The events up to and including the next state of that name."""
    passed = []
    for event in itertools.islice(events, 50):
        passed.append(event)
        if isinstance(event, State) and event.name == name:
            return passed
    pytest.fail(f"never {name}: {passed}")


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"ip": "glasses.local"}, "not an IPv4 address"),
        ({"generation": 3}, "Give 1 or 2"),
        ({"attach": True, "profile": "profile12"}, "Leave out --profile or --attach"),
        ({"profile": "absent.json"}, "There is no file absent.json"),
        ({"depth_m": 0}, "gaze depth"),
        ({"eye_weights": "absent.pth"}, "There is no file"),
    ],
)
def test_bad_options_are_refused_at_once(options, said):
    with pytest.raises(EcnError, match=said):
        GlassesSource(**options)


def test_without_the_sdk_the_cure_is_named(monkeypatch):
    for name in ("aria", "aria.sdk", "aria.sdk_gen2"):
        monkeypatch.setitem(sys.modules, name, None)
    with pytest.raises(EcnError, match=r'not installed.*pip install "\.\[glasses\]"'):
        list(pickle.loads(pickle.dumps(GlassesSource())).stream(lambda: False))


def test_no_frames_names_the_likely_causes_and_stops_the_stream(glasses):
    with pytest.raises(EcnError, match=r"Received 0 scene frames.*firewall.*VPN.*pairing.*certificates"):
        list(stream())
    assert glasses.calls[-3:] == ["stop", "stop_listening", "disconnect"]


def test_frames_that_cannot_be_decoded_are_not_a_stream(glasses):
    events = stream()
    until(events, "waiting for frames")
    glasses.send(b"\x00\x00\x01\x26\x01 not a picture")
    assert [type(event) for event in itertools.islice(events, 2)] == [SourceInfo, Skipped]
    with pytest.raises(EcnError, match="1 damaged"):
        next(events)


def test_a_failed_start_is_named_and_cleaned_up(glasses):
    glasses.failing = {"start"}
    with pytest.raises(EcnError, match=r"^Starting the stream failed \(\(9\) no start\)\. Check the profile"):
        list(stream())
    assert "stop" in glasses.calls


def test_a_stream_that_is_not_ours_is_left_alone(glasses):
    glasses.streaming = True
    with pytest.raises(EcnError, match=r"already streaming.*--attach"):
        list(stream())
    assert not {"start", "stop"} & set(glasses.calls)


def test_failing_to_stop_is_said_beside_the_first_fault(glasses):
    glasses.failing = {"stop"}
    with pytest.raises(EcnError, match=r"^No frames came.*Could not stop.*`aria_gen2 streaming stop`"):
        list(stream())


def test_giving_up_while_connecting_starts_nothing(glasses):
    list(GlassesSource().stream(lambda: "connect" in glasses.calls))
    assert glasses.calls == ["connect", "stop_listening", "disconnect"]


def test_every_state_is_passed_through_and_the_source_is_described_once(glasses):
    events = stream()
    seen = until(events, "waiting for frames")
    for _ in range(2):  # the second frame ends a stall without a restart
        glasses.send()
        seen += until(events, "stalled")
    glasses.failing = {"connect"}
    seen += until(events, "reconnecting") + until(events, "reconnecting")
    assert "Check the cable" in seen[-1].detail
    glasses.failing, glasses.inbox.calibration = set(), None  # it will be sent again
    seen += until(events, "waiting for frames")
    glasses.send()
    seen += until(events, "streaming")
    events.close()
    assert [event.name for event in seen if isinstance(event, State)] == [
        *("connecting", "starting", "waiting for frames", "streaming", "stalled", "streaming", "stalled"),
        *("reconnecting", "reconnecting", "starting", "waiting for frames", "streaming"),
    ]
    assert sum(isinstance(event, SourceInfo) for event in seen) == 1
    assert [call for call in glasses.calls if call in ("start", "stop")] == ["start", "stop", "start", "stop"]


def test_a_stream_that_cannot_be_restarted_is_still_listened_to(glasses):
    events = stream()
    until(events, "waiting for frames")
    glasses.send()
    until(events, "reconnecting")
    glasses.calls, glasses.failing = [], {"stop"}
    assert "Plug the glasses in" in until(events, "reconnecting")[-1].detail
    glasses.send()
    until(events, "streaming")
    assert "stop_listening" not in glasses.calls
    glasses.failing = set()
    events.close()


@pytest.mark.parametrize("names", [(GEN1, GEN2), real((BEDROOM, OFFICE))], ids=["made up", "real"])
def test_gen1_falls_back_on_the_profiles_calibration_and_refuses_gen2s(sample, names):
    def read(factory, profile):
        manager = SimpleNamespace(sensors_calibration=lambda: profile)
        return _read_calibration(SimpleNamespace(factory_calibration_json=factory, streaming_manager=manager))

    gen1_json, gen2_json = (provider(sample(name)).get_file_tags()["calib_json"] for name in names)
    recorded = AriaCamera(provider(sample(names[0])).get_device_calibration())
    assert AriaCamera(read("", gen1_json), (1408, 1408)).focal_px == pytest.approx(recorded.focal_px)
    with pytest.raises(EcnError, match="no Gen 1 calibration"):
        read(gen2_json, "not JSON")


def test_time_asleep_is_not_silence(glasses, monkeypatch):
    monkeypatch.setitem(states.PATIENCE_S, "waiting for frames", 30)
    hours = itertools.count(step=3600)
    monkeypatch.setattr(states, "time", SimpleNamespace(monotonic=lambda: next(hours)))
    asked = itertools.count()
    assert list(GlassesSource().stream(lambda: next(asked) > 10))[-1] == State("waiting for frames")


def test_the_newest_frame_wins_and_the_rest_are_counted():
    queue = FrameQueue()
    for time_ms in (0, 100, 200):
        queue.put(time_ms * MS, 0, np.full((1408, 1408, 3), (time_ms, 0, 9), np.uint8))
    arrival, dropped = queue.take()
    assert (arrival.time_ns, dropped, queue.take()) == (200 * MS, 2, (None, 0))
    assert arrival.decode().shape == (704, 704, 4)
    assert arrival.decode()[0, 0].tolist() == [9, 0, 200, 255]
    for time_ms, never_came in ((503, 2), (600, 0), (9_000_000, 0), (50, 0)):
        queue.put(time_ms * MS, 0, SCENE)
        assert queue.take()[1] == never_came


@pytest.fixture
def gen1(calibration):
    inbox = Inbox()
    inbox.calibration = calibration
    return inbox, Relay(inbox, 1, 3.0, EyeModel(lambda eyes: np.zeros((3, 2))), "")


@pytest.mark.parametrize("eyes_late_ms", [-40, 0, 150])
def test_fast_eye_cameras_cost_one_estimate_a_scene_frame_in_either_order(gen1, eyes_late_ms):
    inbox, relay = gen1
    scenes = [(time_ms, time_ms, False) for time_ms in range(100, 600, 100)]
    eyes = [(time_ms + eyes_late_ms, time_ms, True) for time_ms in range(0, 700, 11)]
    events = []
    for _, time_ms, is_eyes in sorted(scenes + eyes):
        inbox.add_eyes(time_ms * MS, EYES) if is_eyes else inbox.add_scene(time_ms * MS, SCENE, None)
        events += relay.events()
    assert [event.times_ns[0] / MS for event in events if isinstance(event, GazeSamples)] == [99, 198, 297, 396, 495]
    assert sum(isinstance(event, SceneFrame) for event in events) == 5


def test_drops_absent_gaze_and_the_sdks_complaints_are_passed_on(gen1):
    inbox, relay = gen1
    events = []
    for index in range(120):
        inbox.add_scene(index * 100 * MS, SCENE, None)
        inbox.complaints.append("Connection lost")
        events += relay.events() if index % 2 else []
    assert sum(event.count for event in events if isinstance(event, Dropped)) == 59
    complaint, no_gaze = (event.text for event in events if isinstance(event, Notice))
    assert "Connection lost" in complaint
    assert "0 eye frames" in no_gaze


def test_unusable_certificates_are_found(tmp_path):
    folder, other = write_certificates(tmp_path / "a"), write_certificates(tmp_path / "b")
    assert streaming_fault(folder) is None
    (other / "subscriber-key.pem").replace(folder / "subscriber-key.pem")
    assert "belongs to another certificate" in streaming_fault(folder)
    assert "subscriber-key.pem is missing" in streaming_fault(other)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("live.glasses.certificates.time", SimpleNamespace(time=lambda: 2**40))
        assert "has expired" in streaming_fault(folder)
    for name in ("subscriber-key.pem", "subscriber.pem", "root_ca.pem"):
        (folder / name).write_bytes((folder / name).read_bytes()[:100])
        assert f"{name} is damaged" in streaming_fault(folder)


def test_the_doctors_checks_read_only_files_and_metadata(tmp_path, monkeypatch):
    def failed():
        assert all(ok or cure for _, ok, _, cure in checks.glasses_checks())
        return {name: finding for name, ok, finding, _ in checks.glasses_checks() if not ok}

    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("ECN_CACHE_DIR", str(tmp_path))
    monkeypatch.setitem(sys.modules, "aria", None)
    assert set(failed()) == {"Pairing", "Eye model"}
    write_certificates(pairing_folder() / "serial")
    (write_certificates(streaming_folder("persistent")) / "root_ca.pem").unlink()
    weights_path().parent.mkdir()
    weights_path().write_bytes(b"cut short")
    monkeypatch.setattr(
        checks, "installed_version", {"projectaria-client-sdk": "1.1.0", "projectaria-tools": "2.3.0"}.get
    )
    found = failed()
    assert set(found) == {"Aria SDK", "Streaming certificates", "Eye model"}
    assert "untested pair" in found["Aria SDK"]
    assert "is damaged" in found["Eye model"]
