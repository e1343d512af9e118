"""Files that are not what their names say."""

from pathlib import Path

from pipeline import InputError

STAND_INS = {
    b"version https://git-lfs": "a Git LFS pointer, not the file itself. Fetch the file with `git lfs pull`",
    b"/annex/objects/": "a git-annex pointer, not the file itself. Fetch the file with `git annex get`",
    b"<!doctype html": "a web page, perhaps saved in the file's place. Download the file again",
    b"<html": "a web page, perhaps saved in the file's place. Download the file again",
}
# Nothing in a headerless file could show that these were misread.
SIGNATURES = {
    b"\x89PNG\r\n": ".png",
    b"II*\0\x08\0\0\0": ".tif",
    b"MM\0*\0\0\0\x08": ".tif",
    b"v/1\x01\x02": ".exr",
    b"\x93NUMPY": ".npy",
    b"PK\x03\x04": ".zip",
    b"TERRAGEN": ".ter",
}


def refuse_impostor(path: Path, bare: bool = False) -> None:
    """`bare`: it is about to be read as samples with no header."""
    if not path.is_file():
        return
    with path.open("rb") as file:
        start = file.read(64)
    if not start:
        raise InputError("the file is empty.")
    for mark, what in STAND_INS.items():
        if start.lstrip(b"\xef\xbb\xbf \r\n").lower().startswith(mark):
            raise InputError(f"it is {what}.")
    for mark, ending in SIGNATURES.items():
        if bare and start.startswith(mark):
            raise InputError(
                f"it is a {ending} file, not bare samples. Give it that ending, and leave out terrain.sample_type."
            )
