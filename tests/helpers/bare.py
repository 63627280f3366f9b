"""Environments in which some libraries are not installed."""

from ecn.extras import TRAIN_MODULES
from tests.helpers.startup import running_first

_MISSING = ("PySide6", "pyqtgraph", "openvino", "projectaria_tools", "pyvrs", "aria")


def without_optional_libraries(folder):
    """As on a GPU server, which has no Qt, OpenVINO or Aria library."""
    return _without(_MISSING, folder)


def without_extras(folder):
    """As after a plain `pip install .`."""
    return _without((*TRAIN_MODULES, "aria", "pylsl", "tensorrt", "tensorrt_rtx"), folder)


def _without(modules, folder):
    """Variables under which every Python process fails to import them."""
    return running_first(f"import sys\nsys.modules.update(dict.fromkeys({modules}))\n", folder)
