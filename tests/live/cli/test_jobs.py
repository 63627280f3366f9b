"""`--jobs`: the same results as one at a time, however the run ends."""

import signal
from types import SimpleNamespace

import psutil
import pytest

from ecn import EcnError, environment
from engines import open_predictor
from live.cli import jobs
from live.cli.options import PlayOptions, ReadOptions
from tests.helpers.cli import ecn, finish, is_gone, outputs, rows, start, wait_for_rows, wait_until
from tests.helpers.startup import running_first
from tests.helpers.videos import write_pixel_gaze, write_video

# The main process holds its first recording back until another job has played the last, so both surely take part.
MAIN_WAITS = """
import pathlib, sys, time
if "replay" in sys.argv:
    from live.cli.play import Player

    def waiting(self, source, out, play=Player.play_one_of_many):
        while not (out.parent / "d.mp4/summary.json").exists():
            time.sleep(0.02)
        return play(self, source, out)

    Player.play_one_of_many = waiting
"""


@pytest.fixture
def lab(tmp_path):
    (lab := tmp_path / "lab").mkdir()
    for number, name in enumerate("abcd"):
        video = write_video(lab / f"{name}.mp4", 40 - number, (320, 240 - 20 * number))
        write_pixel_gaze(video.with_suffix(".csv"), [(0.04 * i, 100 + 30 * number + i, 100) for i in range(35)])
    return lab


def without_times(out):
    return [row | {"latency_ms": ""} for name in "acd" for row in rows(out / f"{name}.mp4")]


def test_the_results_are_those_of_one_job_and_a_bad_file_stops_no_other(lab, tmp_path):
    (lab / "b.mp4").write_text("no video")
    (lab / "c.csv").unlink()
    ecn("replay", lab, "--headless", "--jobs", "1", "--out", tmp_path / "one", status=1)
    waiting = running_first(MAIN_WAITS, tmp_path)
    done = ecn("replay", lab, "--headless", "--jobs", "2", "--out", tmp_path / "two", status=1, env=waiting)
    assert rows(tmp_path / "two", "results.csv") == rows(tmp_path / "one", "results.csv")
    assert without_times(tmp_path / "two") == without_times(tmp_path / "one")
    assert "4/4 a.mp4: 40 frames" in done.stdout
    assert "c.mp4: No scores." in done.stderr
    assert "1 of 4 recordings could not be played" in done.stderr
    assert ecn("replay", lab, "--headless", "--out", tmp_path / "two", status=1).stdout.count("done before") == 3


def test_a_recording_plays_the_same_in_a_source_process_that_has_played_others(lab, tmp_path):
    ecn("replay", lab, "--headless", "--jobs", "1", "--out", tmp_path / "all")
    ecn("replay", lab / "d.mp4", "--headless", "--speed", "max", "--out", tmp_path / "alone")
    assert outputs(tmp_path / "all/d.mp4")[0]["scores"] == outputs(tmp_path / "alone")[0]["scores"]


@pytest.mark.parametrize(("number", "status"), [(signal.SIGINT, 130), (signal.SIGKILL, -9)])
def test_ending_the_run_ends_every_job(lab, tmp_path, number, status):
    main = start("replay", lab, "--headless", "--speed", "0.01", "--jobs", "2", "--out", out := tmp_path / "out")
    for name in "ab":
        wait_for_rows(out / f"{name}.mp4", 1)
    family = psutil.Process(main.pid).children(recursive=True)
    main.send_signal(number)
    finish(main, status)
    wait_until(lambda: all(map(is_gone, family)))
    assert len(family) == 3
    if status > 0:
        assert [row["ended"] for row in rows(out, "results.csv")] == [*["stopped"] * 2, *["not played"] * 2]


def test_a_job_that_dies_costs_only_its_recording(lab, tmp_path):
    main = start("replay", lab, "--headless", "--speed", "0.01", "--jobs", "2", "--out", out := tmp_path / "out")
    for name in "ab":
        wait_for_rows(out / f"{name}.mp4", 1)
    (job,) = (each for each in psutil.Process(main.pid).children() if each.children())
    job.kill()
    assert any("b.mp4: The job's process died" in line for line in main.stderr)
    main.terminate()
    finish(main, 143)
    assert [row["ended"][:7] for row in rows(out, "results.csv")] == ["stopped", "failed:", "not pla", "not pla"]


def test_a_job_that_gets_another_model_plays_nothing():
    options = PlayOptions(["gbvs"], headless=True)
    with jobs.Job(options, options.settings("max"), ReadOptions()) as job, open_predictor() as starter:
        job.wait_until_ready(SimpleNamespace(predictors=[starter]))
        assert not job.can_play


@pytest.mark.parametrize(
    ("models", "speed", "memory_gb", "options", "expected"),
    [
        (["starter"], "max", 64, {}, 16),
        (["starter", "gbvs"], "max", 64, {}, 8),
        (["starter"], "max", 3, {}, 3),
        (["starter"], "max", 0.5, {}, 1),
        (["starter"], 1, 64, {}, 1),
        (["starter"], "max", 64, {"wearer": "one"}, 1),
        (["starter"], "max", 64, {"publish": ["lsl"]}, 1),
        ([lambda views: views[-1, ..., 0]], "max", 64, {}, 1),
    ],
)
def test_by_default_there_are_as_many_as_are_safe(monkeypatch, models, speed, memory_gb, options, expected):
    monkeypatch.setattr(jobs, "usable_cores", lambda: 16)
    monkeypatch.setattr(jobs, "usable_memory_bytes", lambda: int(memory_gb * 1e9))
    player, options = (
        SimpleNamespace(windowed=False, predictors=list(map(open_predictor, models))),
        PlayOptions(**options),
    )
    assert jobs.how_many_jobs(None, player, options, options.settings(speed)) == expected


@pytest.mark.parametrize(("windowed", "options"), [(True, PlayOptions()), (False, PlayOptions(wearer="one"))])
def test_what_needs_an_order_refuses_several(windowed, options):
    with pytest.raises(EcnError, match="one recording at a time"):
        jobs.how_many_jobs(2, SimpleNamespace(windowed=windowed), options, options.settings("max"))


@pytest.mark.parametrize(
    ("cpu", "memory", "is_limited"), [("50000 100000", "1000", True), ("max 100000", "max", False)]
)
def test_a_containers_limits_count(monkeypatch, tmp_path, cpu, memory, is_limited):
    (tmp_path / "cpu.max").write_text(f"{cpu}\n")
    (tmp_path / "memory.max").write_text(f"{memory}\n")
    monkeypatch.setattr(environment, "_CGROUP", tmp_path)
    monkeypatch.setattr("os.sched_getaffinity", lambda process: range(8), raising=False)
    assert environment.usable_cores() == (1 if is_limited else 8)
    assert (environment.usable_memory_bytes() == 1000) == is_limited
