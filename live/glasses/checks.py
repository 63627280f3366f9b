"""What `ecn doctor` says about the glasses. It reads package metadata and files, and never loads the SDK."""

import os
import platform
from collections.abc import Iterator

from ecn.environment import installed_version
from ecn.extras import how_to_install
from live.gaze.eye_model import WEIGHTS_URL, is_published, weights_path
from live.glasses.certificates import pairing_folder, streaming_fault, streaming_folder, written_at

INSTALL = how_to_install("glasses")
_TESTED_PAIR = ("2.5.", "2.3.")
_Finding = tuple[bool, str, str]


def glasses_checks() -> Iterator[tuple[str, bool, str, str]]:
    """Each check's name, whether it passed, what it found, and what to do."""
    yield "Aria SDK", *_sdk()
    yield "Python for the SDK", *_python()
    yield "Pairing", *_pairing()
    yield "Streaming certificates", *_streaming_certificates()
    yield "Eye model", *_eye_weights()


def _sdk() -> _Finding:
    sdk, tools = installed_version("projectaria-client-sdk"), installed_version("projectaria-tools")
    if sdk is None:
        return False, "not installed; only `ecn live` needs it", INSTALL
    found = f"projectaria-client-sdk {sdk} with projectaria-tools {tools or 'missing'}"
    if sdk.startswith(_TESTED_PAIR[0]) and (tools or "").startswith(_TESTED_PAIR[1]):
        return True, found, ""
    return False, f"{found}: an untested pair, which may drop every frame", INSTALL


def _python() -> _Finding:
    version = platform.python_version()
    if version.startswith("3.12."):
        return True, f"{version}; if no frames arrive, try 3.11", ""
    if version.startswith(("3.10.", "3.11.")):
        return True, version, ""
    return False, f"{version}, which the SDK does not support", "Install ECN under Python 3.11."


def _pairing() -> _Finding:
    if written_at(pairing_folder()):
        return True, f"certificates are in {pairing_folder()}", ""
    cure = "Plug the glasses in, run `aria auth pair` (Gen 2: `aria_gen2 auth pair`), and approve in the phone app."
    return False, f"no certificates in {pairing_folder()}", cure


def _streaming_certificates() -> _Finding:
    folder = streaming_folder("persistent")
    if not written_at(folder):
        return True, "none are kept; they are made when a stream starts", ""
    if fault := streaming_fault(folder):
        return False, fault, "Plug the glasses in and run `aria streaming install-certs` (Gen 2: `aria_gen2`)."
    return True, f"in {folder}", ""


def _eye_weights() -> _Finding:
    path = weights_path()
    try:
        if is_published(path.read_bytes()):
            return True, f"Meta's weights are in {path}", ""
    except FileNotFoundError:
        if not os.environ.get("ECN_OFFLINE"):
            return True, "its weights will be downloaded when Gen 1 gaze is first needed", ""
        cure = f"For Gen 1 gaze, download {WEIGHTS_URL} and give it with --eye-weights."
        return False, "its weights are not on this machine, and ECN_OFFLINE is set", cure
    except OSError:
        pass
    return False, f"{path} is damaged", "Remove it, and it will be downloaded again."
