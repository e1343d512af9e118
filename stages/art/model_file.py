"""A user's glTF model, with the buffers and textures that it names."""

import json
import os
import re
import struct
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from pipeline import InputError, depends_on

SUFFIXES = (".gltf", ".glb")
ADDRESS = re.compile(r"[A-Za-z][\w+.-]*:|[/\\]")  # a scheme, a drive or a root
UNREADABLE = {"KHR_draco_mesh_compression", "EXT_meshopt_compression", "KHR_texture_basisu"}


@dataclass(frozen=True)
class ModelFile:
    """`files` holds the model, at `name`, and all that it names, by path from the folder that holds them all.

    `named` gives the same files by the addresses that the model uses.
    """

    name: str
    files: dict[str, bytes]
    named: dict[str, bytes]


def read_model_file(path: Path, key: str) -> ModelFile:
    """Each file that is read counts in the running stage's cache key."""
    depends_on(path)
    if path.suffix.lower() not in SUFFIXES or not path.is_file():
        raise InputError(f"{key}: expected an existing {' or '.join(SUFFIXES)} file, got {path}.")
    data = path.read_bytes()
    try:
        document = _document(data)
        addresses = [entry.get("uri", "data:") for kind in ("buffers", "images") for entry in document.get(kind, ())]
        compressed = sorted(UNREADABLE.intersection(document.get("extensionsRequired", ())))
    except (ValueError, struct.error, AttributeError, TypeError) as error:
        raise InputError(f"{key}: {path.name} is not a glTF 2.0 file ({error}).") from None
    if compressed:
        raise InputError(f"{key}: {path.name} needs {compressed[0]}. Export it again without compression.")
    places = {address: _place(address, path, key) for address in addresses if not address.startswith("data:")}
    named = {address: place.read_bytes() for address, place in places.items()}
    whole = {os.path.abspath(path): data} | {os.path.abspath(places[each]): named[each] for each in named}  # noqa: PTH100
    root = os.path.commonpath([Path(each).parent for each in whole])
    files = {Path(each).relative_to(root).as_posix(): content for each, content in whole.items()}
    return ModelFile(next(iter(files)), files, named)


def _document(data: bytes) -> dict[str, Any]:
    if data[:4] == b"glTF":
        (length,) = struct.unpack_from("<I", data, 12)
        data = data[20 : 20 + length]
    document: dict[str, Any] = json.loads(data)
    if not str(document.get("asset", {}).get("version")).startswith("2"):
        raise ValueError("it states no such version")
    return document


def _place(address: str, model: Path, key: str) -> Path:
    if ADDRESS.match(unquote(address)):
        raise InputError(
            f"{key}: {model.name} refers to the address {address}. Put that file beside the model, and name it by a "
            "relative path."
        )
    place = model.parent / unquote(address)
    depends_on(place)
    if not place.is_file():
        raise InputError(f"{key}: {model.name} needs {unquote(address)}, which is missing from beside it.")
    return place
