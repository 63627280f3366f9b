"""Finding out whether Qt can open a window. Qt itself would abort, with a misleading message."""

import ctypes
import os
import sys

from ecn.errors import NotInstalledError

# Shared libraries, with the Debian and Ubuntu packages that hold them.
_QT_NEEDS = {
    "libEGL.so.1": "libegl1",
    "libGL.so.1": "libgl1",
    "libdbus-1.so.3": "libdbus-1-3",
    "libfontconfig.so.1": "libfontconfig1",
    "libglib-2.0.so.0": "libglib2.0-0",
    "libxkbcommon.so.0": "libxkbcommon0",
}
_X11_NEEDS = {
    "libX11-xcb.so.1": "libx11-xcb1",
    "libxcb-cursor.so.0": "libxcb-cursor0",
    "libxcb-icccm.so.4": "libxcb-icccm4",
    "libxcb-image.so.0": "libxcb-image0",
    "libxcb-keysyms.so.1": "libxcb-keysyms1",
    "libxcb-randr.so.0": "libxcb-randr0",
    "libxcb-render-util.so.0": "libxcb-render-util0",
    "libxcb-shape.so.0": "libxcb-shape0",
    "libxcb-sync.so.1": "libxcb-sync1",
    "libxcb-xfixes.so.0": "libxcb-xfixes0",
    "libxcb-xkb.so.1": "libxcb-xkb1",
    "libxkbcommon-x11.so.0": "libxkbcommon-x11-0",
}


def find_display() -> bool:
    """Whether there is a display. Raises if there is one that Qt lacks the libraries to use."""
    if sys.platform == "darwin":
        return True
    platform = os.environ.get("QT_QPA_PLATFORM") or ("wayland" if os.environ.get("WAYLAND_DISPLAY") else "xcb")
    uses_x11 = platform == "xcb"
    if uses_x11 and not os.environ.get("DISPLAY"):
        return False
    check_qt_libraries(uses_x11)
    return not uses_x11 or _x_server_answers()


def check_qt_libraries(x11: bool = False) -> None:
    needs = _QT_NEEDS | _X11_NEEDS if x11 else _QT_NEEDS
    if sys.platform == "linux" and (packages := [package for library, package in needs.items() if not _loads(library)]):
        finding = "The window and --video need system libraries that are missing."
        raise NotInstalledError(finding, f"Run: sudo apt install {' '.join(packages)}")


def _loads(library: str) -> bool:
    try:
        return bool(ctypes.CDLL(library))
    except OSError:
        return False


def _x_server_answers() -> bool:
    xcb = ctypes.CDLL("libxcb.so.1")
    xcb.xcb_connect.restype = ctypes.c_void_p
    connection = ctypes.c_void_p(xcb.xcb_connect(None, None))
    # Left open: an X server resets when its last client leaves, and would refuse Qt meanwhile.
    return not xcb.xcb_connection_has_error(connection)
