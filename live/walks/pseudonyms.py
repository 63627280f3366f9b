"""The key to the pseudonyms in datasets. They are random, so only this file, which stays with the user, tells."""

import secrets
from collections.abc import Sequence
from pathlib import Path

import msgspec

from ecn.errors import EcnError
from ecn.files import locked, reading
from ecn.folders import data_folder
from ecn.stored import Stored, read_stored, write_stored

OWNER_ONLY = 0o700


class Subject(msgspec.Struct, frozen=True, omit_defaults=True):
    """Whom a pseudonym stands for: a `--wearer` name, or whoever made a recording."""

    wearer: str | None = None
    recording: str | None = None
    #: Where a video's gaze lay, which tells a mended file from another viewer's.
    gaze_file: str | None = None


class _Key(Stored, kw_only=True):
    subjects: dict[str, Subject]


def key_path() -> Path:
    return data_folder() / "pseudonyms" / "key.json"


def read_key() -> dict[str, Subject]:
    cure = "Restore it, or move it away to start a new key."
    with reading(key_path(), cure):
        return read_stored(key_path(), _Key, cure).subjects if key_path().exists() else {}


def pseudonyms_for(subjects: Sequence[Subject], dataset: Path) -> list[str]:
    """A subject has one pseudonym, in every dataset."""
    path = key_path()
    if path.resolve().is_relative_to(dataset.resolve()):
        raise EcnError(f"{dataset} would hold the key to its own pseudonyms. Choose another folder, or ECN_DATA_DIR.")
    try:
        path.parent.mkdir(OWNER_ONLY, parents=True, exist_ok=True)
    except OSError as error:
        raise EcnError(f"Cannot write {path}: {error.strerror}. Set ECN_DATA_DIR to a writable folder.") from error
    with locked(path.with_suffix(".lock"), None):
        key = read_key()
        known = {subject: pseudonym for pseudonym, subject in key.items()}
        if new := {subject: secrets.token_hex(6) for subject in subjects if subject not in known}:
            write_stored(path, _Key(subjects=key | {pseudonym: subject for subject, pseudonym in new.items()}))
    known |= new
    return [known[subject] for subject in subjects]
