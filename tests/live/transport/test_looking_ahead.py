"""Work that is done early changes no result: decoding ahead, and warming the model up."""

import threading

import numpy as np
import pytest

import live
from ecn import EcnError
from engines import open_predictor
from live.media.ahead import decoding_ahead
from live.media.events import DamagedFrameError, Notice, SceneFrame
from tests.helpers.clips import FRAMES


def damaged():
    raise DamagedFrameError


def test_events_keep_their_order_and_a_fault_loses_none_before_it():
    def events():
        for number in range(20):
            yield Notice(str(number))
            yield SceneFrame(number, damaged if number == 7 else threading.get_ident, stands_alone=True)
        raise EcnError("The rest is unreadable.")

    found = []
    with pytest.raises(EcnError):
        found.extend(decoding_ahead(events(), 2))
    assert (
        [each.text for each in found[::2]] == [str(each.time_ns) for each in found[1::2]] == list(map(str, range(20)))
    )
    assert found[1].decode() != threading.get_ident()
    with pytest.raises(DamagedFrameError):
        found[15].decode()


@pytest.mark.parametrize(("stands_alone", "is_wanted"), [(False, True), (True, False)])
def test_other_frames_are_neither_read_nor_decoded_early(stands_alone, is_wanted):
    frames = [SceneFrame(number, damaged, stands_alone=stands_alone) for number in range(3)]
    ahead = decoding_ahead(rest := iter(frames), 2, lambda: is_wanted)
    assert next(ahead) is frames[0]
    assert list(rest) == frames[1:]


def test_warming_up_changes_no_prediction():
    with open_predictor() as plain, open_predictor() as warmed:
        for number, frame in enumerate(FRAMES[:20]):
            warmed.warm_up()
            assert np.array_equal(*(each.predict(frame, number * 10**8).heatmap for each in (plain, warmed)))


def test_only_a_paced_run_warms_up(long_vrs, monkeypatch):
    calls = []
    monkeypatch.setattr("live.pipeline.lane.Lane.warm_up", lambda lane, within_ns: calls.append(within_ns))
    assert len(list(live.results(long_vrs, speed="max", seconds=0.5))) == 15
    assert not calls
    assert any(calls for _ in live.results(long_vrs, speed=0.25))
