import os
import signal

import pytest
from hypothesis import HealthCheck, settings

from ecn.tuning import tune_for_training
from tests.helpers.shared import CLOSED

os.environ["QT_QPA_PLATFORM"] = "offscreen"
os.environ["ECN_OFFLINE"] = "1"
os.environ[CLOSED] = "1"
tune_for_training()
signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell starts its background jobs with Ctrl-C ignored
settings.register_profile(
    "seeded",
    derandomize=True,
    max_examples=60,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")


def pytest_cmdline_main(config):
    """`pytest -m gpu` must run on a server with no Qt, where this plugin would stop it."""
    if config.option.markexpr == "gpu":
        config.pluginmanager.set_blocked("pytest-qt")


def pytest_ignore_collect(collection_path, config):
    """Nor may it import the other tests, which need Qt, OpenVINO and the Aria libraries."""
    if config.option.markexpr == "gpu" and collection_path.match("test_*.py"):
        return collection_path.name != "test_gpu.py"
    return None


def pytest_collection_modifyitems(items):
    """Markers go into the JUnit report, by which CI judges the skips."""
    for item in items:
        item.user_properties += [("needs", name) for name in ("gpu", "recordings") if item.get_closest_marker(name)]


@pytest.hookimpl(wrapper=True)
def pytest_fixture_setup(fixturedef):
    """A fixture that outlives a marked test would carry the shared folder to unmarked ones."""
    with pytest.MonkeyPatch.context() as patch:
        if fixturedef.scope != "function":
            patch.setenv(CLOSED, "1")
        return (yield)


@pytest.fixture(autouse=True)
def _shared_folder(request):
    with pytest.MonkeyPatch.context() as patch:
        if request.node.get_closest_marker("recordings"):
            patch.delenv(CLOSED)
        yield


@pytest.fixture(scope="session", autouse=True)
def _own_folders(tmp_path_factory, request):
    """Tests share one engine cache, across workers too, and never touch the user's."""
    base = tmp_path_factory.getbasetemp()
    with pytest.MonkeyPatch.context() as patch:
        cache = (base.parent if hasattr(request.config, "workerinput") else base) / "cache"
        patch.setenv("ECN_CACHE_DIR", os.environ.get("ECN_TEST_CACHE", str(cache)))
        patch.setenv("ECN_DATA_DIR", str(tmp_path_factory.mktemp("data")))
        yield


@pytest.fixture(scope="session", autouse=True)
def _made_up_face_detector(tmp_path_factory):
    """So that every test stores its pixels through the face filter, with nothing to download."""
    from tests.helpers.face_detector import write_detector

    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ECN_FACE_WEIGHTS", str(write_detector(tmp_path_factory.mktemp("faces") / "made-up.onnx")))
        yield


@pytest.fixture(scope="session")
def sample(tmp_path_factory):
    """The path of a short recording, by its name in `helpers/samples.py` or `helpers/shared.py`."""
    from tests.helpers.samples import find_sample

    folder = tmp_path_factory.mktemp("samples")
    return lambda name: find_sample(name, folder)


@pytest.fixture(scope="session")
def lively_checkpoint(tmp_path_factory):
    """The path of a checkpoint, by backbone, whose heatmap depends on every frame of its clip."""
    from tests.helpers.networks import save_lively

    folder = tmp_path_factory.mktemp("models")
    return lambda backbone: save_lively(backbone, folder)


@pytest.fixture(scope="session")
def long_vrs(tmp_path_factory):
    """Four seconds of Gen 1 at 30 fps, with MPS gaze at 10 Hz."""
    from tests.helpers.vrs_writer import write_vrs

    return write_vrs(tmp_path_factory.mktemp("walk") / "walk.vrs", 4)


@pytest.fixture(scope="session")
def egocampus(tmp_path_factory):
    from tests.helpers.egocampus import write_download

    return write_download(tmp_path_factory.mktemp("data"))
