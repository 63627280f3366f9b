"""`ecn doctor`, and the GPU tests' promise to need no optional library."""

import ctypes
import os
import re
import subprocess
import sys
import types

import pytest
import tomli
from packaging.requirements import Requirement

from engines import gpu
from engines.tensorrt import library
from live.cli import doctor
from tests.helpers import tensorrt
from tests.helpers.bare import without_optional_libraries
from tests.helpers.cli import ecn
from tests.helpers.shared import ROOT


def statuses(table):
    return {name: status for status, name in re.findall(r"^(ok|warn|fail) +(.+?)  ", table, re.MULTILINE)}


def fake_driver(monkeypatch, init_status=0):
    """The driver's C interface, for an H100 and CUDA 12.8."""

    def store(pointer, value):
        pointer._obj.value = value
        return 0

    driver = types.SimpleNamespace(
        cuInit=lambda flags: init_status,
        cuDeviceGet=store,
        cuDeviceGetName=lambda name, size, device: setattr(name, "value", b"NVIDIA H100"),
        cuDeviceGetAttribute=lambda pointer, attribute, device: store(pointer, {75: 9, 76: 0}[attribute]),
        cuDriverGetVersion=lambda pointer: store(pointer, 12080),
    )
    monkeypatch.setattr(gpu, "ctypes", types.SimpleNamespace(**vars(ctypes) | {"CDLL": lambda name: driver}))


def test_a_whole_install_passes(capsys):
    doctor.doctor()
    found = statuses(capsys.readouterr().out)
    assert {found[name] for name in ("Python", "PyTorch", "OpenVINO", "Qt", "Model", "Cache")} == {"ok"}
    assert {"GPU", "TensorRT", "Display", "Published weights", "Aria SDK", "Eye model"} <= found.keys()


def test_whatever_is_missing_is_named_with_its_cure(tmp_path):
    (tmp_path / "file").touch()
    env = {"ECN_CACHE_DIR": str(tmp_path / "file/cache"), "CUDA_VISIBLE_DEVICES": "", "COLUMNS": "300"}
    done = ecn("doctor", status=1, env=without_optional_libraries(tmp_path) | env)
    expected = {"Qt": "warn", "Aria tools": "warn", "GPU": "warn", "OpenVINO": "fail", "Cache": "fail"}
    assert expected.items() <= statuses(done.stdout).items()
    for cure in ("pip install openvino", "pip install .", "Set ECN_CACHE_DIR"):
        assert cure in done.stdout
    assert "These checks failed: OpenVINO, Cache" in done.stderr


def test_a_gpu_that_pytorch_cannot_use(monkeypatch):
    fake_driver(monkeypatch)
    monkeypatch.setattr("torch.cuda.is_available", lambda: False)
    checks = {check.name: check for check in doctor.all_checks()}
    assert checks["GPU"][1:3] == ("ok", "NVIDIA H100 (SM90), with a driver for CUDA 12.8")
    assert checks["CUDA"].status == "warn"
    assert "built for CUDA 12.8 or older" in checks["CUDA"].cure


def installed(monkeypatch, cuda):
    """Plain TensorRT, from pip's build for this CUDA. TensorRT-RTX does its work."""
    posing = tensorrt.library(library.TENSORRT, "11.4.0")

    def imported(name):
        if cuda is None or name != library.TENSORRT:
            raise ModuleNotFoundError(name=name)
        return posing

    monkeypatch.setattr(library, "_imported", imported)
    monkeypatch.setattr(library, "installed_version", {f"tensorrt-cu{cuda}-libs": "11.4.0"}.get)
    return posing


@pytest.mark.filterwarnings("ignore::DeprecationWarning")  # TensorRT-RTX deprecates timing caches
@pytest.mark.parametrize(
    ("cuda", "driver", "status", "said"),
    [
        (13, "12.8", "warn", r"needs driver r580.*uninstall -y .*tensorrt-cu13-libs.* && pip install -U tensorrt-cu12"),
        (None, "12.8", "warn", "not installed. Run: pip install -U tensorrt-cu12 or"),
        (None, "13.0", "warn", r'not installed. .* pip install "\.\[tensorrt\]" .*"\.\[rtx\]"'),
        (12, "12.8", "ok", "built a trial plan"),
        (13, "13.0", "ok", "built a trial plan"),
    ],
)
def test_tensorrt_must_suit_the_driver(monkeypatch, cuda, driver, status, said):
    installed(monkeypatch, cuda)
    check = doctor._tensorrt(gpu.Gpu("NVIDIA H100", 90, driver))
    assert check.status == status
    assert re.search(said, f"{check.finding} {check.cure}")


def test_a_tensorrt_that_imports_but_cannot_start_is_not_ok(monkeypatch):
    def no_builder(logger):
        raise TypeError("factory function returned nullptr")

    monkeypatch.setattr(installed(monkeypatch, 13).trt, "Builder", no_builder)
    check = doctor._tensorrt(gpu.Gpu("NVIDIA H100", 90, "13.0"))
    assert (check.status, "could not start" in check.finding) == ("warn", True)


@pytest.mark.parametrize(("machine", "has_wheel"), [("aarch64", False), ("x86_64", True)])
def test_vrs_is_left_out_where_it_has_no_wheel(monkeypatch, machine, has_wheel):
    listed = map(Requirement, tomli.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"])
    (vrs,) = (one for one in listed if one.name == "vrs")
    assert vrs.marker.evaluate({"sys_platform": "linux", "platform_machine": machine}) == has_wheel
    monkeypatch.setitem(sys.modules, "pyvrs", None)
    monkeypatch.setattr(doctor, "sys", types.SimpleNamespace(platform="linux"))
    monkeypatch.setattr(doctor.platform, "machine", lambda: machine)
    cure = doctor._libraries("Aria tools", "VRS files", None, {"pyvrs": "vrs"}).cure
    assert cure.endswith("pip install ." if has_wheel else "pip install vrs")


@pytest.mark.parametrize(("status", "reason"), [(100, "the driver finds none"), (803, "CUDA error 803")])
def test_a_driver_is_not_yet_a_gpu(monkeypatch, status, reason):
    fake_driver(monkeypatch, status)
    with pytest.raises(gpu.NoGpuError, match=reason):
        gpu.find_gpu()


def test_the_gpu_tests_need_no_optional_library(tmp_path):
    env = os.environ | without_optional_libraries(tmp_path) | {"CUDA_VISIBLE_DEVICES": ""}
    command = [sys.executable, "-m", "pytest", "-m", "gpu", "-p", "no:cacheprovider", "--basetemp", tmp_path / "runs"]
    done = subprocess.run(command, cwd=ROOT, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "There is no NVIDIA GPU here" in done.stdout
