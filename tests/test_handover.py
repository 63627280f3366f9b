"""The product on other people's machines: installed, offline, in a container, and twice at once."""

import os
import re
import shutil
import subprocess
import sys
from collections import namedtuple

from engines import open_predictor
from tests.helpers.bare import without_extras
from tests.helpers.cli import ecn, finish, outputs, start
from tests.helpers.glasses import isolated
from tests.helpers.machine import usable
from tests.helpers.shared import ROOT

DEMO = ("demo", "--speed", "max", "--seconds", "1", "--out")


def test_a_built_wheel_runs_from_a_folder_with_the_users_own_scripts(tmp_path):
    source, site, work = tmp_path / "source", tmp_path / "site", tmp_path / "work"
    shutil.copytree(ROOT, source, ignore=shutil.ignore_patterns(".*", "runs", "build", "*.egg-info", "__pycache__"))
    for step in (["wheel", source, "-w", tmp_path], ["install", "--no-index", "-f", tmp_path, "ecn-gaze", "-t", site]):
        subprocess.run([sys.executable, "-m", "pip", *step, "--no-deps", "-q"], check=True)
    assert (site / "live/glasses/gen2_profile.json").is_file()
    work.mkdir()
    for name in ("train", "live", "engines", "ecn"):
        (work / f"{name}.py").write_text("raise SystemExit('the user\\'s own script ran')")
    (site / "ecn/terminal.py").write_text((site / "ecn/terminal.py").read_text() + "output.print('from the wheel')")
    env = os.environ | without_extras(site) | {"ECN_CACHE_DIR": str(tmp_path / "cache")}
    for arguments in ((*DEMO, "out"), ("simulate", "--walks", "1", "--seconds", "1", "--out", "walks")):
        command = [sys.executable, site / "bin/ecn", *arguments]
        assert "from the wheel" in subprocess.check_output(command, cwd=work, env=env, text=True)
    assert outputs(work / "out")[0]["model"]["name"] == "starter"


def test_a_run_with_a_warm_cache_works_offline_and_opens_no_connection(long_vrs, tmp_path):
    strace = (*isolated(), "strace", "-f", "--seccomp-bpf", "-e", "trace=%network")
    watched = (*usable(strace, "needs `strace`, and leave to trace"), "-o", tmp_path / "calls")
    open_predictor().close()
    unguarded = {"ECN_OFFLINE": None, "CI": None}  # OpenVINO holds its telemetry back where CI is set
    ecn("replay", long_vrs, "--speed", "max", "--out", tmp_path / "out", prefix=watched, env=unguarded)
    calls = (tmp_path / "calls").read_text()
    assert "socketpair(AF_UNIX" in calls
    assert not re.search("AF_INET", calls)
    assert outputs(tmp_path / "out")[0]["scored"] == 40


def test_a_tiny_dev_shm_is_no_limit(tmp_path):
    tiny = ("unshare", "-m", "sh", "-c", 'mount -t tmpfs -o size=64k tmpfs /dev/shm && exec "$@"', "sh")
    ecn(*DEMO, tmp_path, prefix=usable((*isolated(), *tiny), "needs leave to mount a /dev/shm of its own"))
    assert outputs(tmp_path)[0]["frames"] == 30


def test_training_uses_no_more_workers_than_dev_shm_has_room_for(monkeypatch):
    from train.fitting.fit import default_workers
    from train.settings import TrainSettings

    monkeypatch.setattr("train.fitting.fit.usable_cores", lambda: 16)
    for free, workers in ((64 << 20, 0), (8 << 30, 4)):
        monkeypatch.setattr(shutil, "disk_usage", lambda path, free=free: namedtuple("Usage", "free")(free))
        assert default_workers(TrainSettings(device="cpu")) == workers


def test_two_first_runs_at_once_share_one_cache(tmp_path):
    exporting, env = ("--model", "untrained:none", "--headless"), {"ECN_CACHE_DIR": str(tmp_path / "cache")}
    runs = [start(*DEMO, tmp_path / name, *exporting, env=env) for name in "ab"]
    for run in runs:
        finish(run)
    assert outputs(tmp_path / "a")[0]["scores"] == outputs(tmp_path / "b")[0]["scores"]
    assert len(list((tmp_path / "cache/engines").iterdir())) == 1
