"""Names that users' text cannot break."""

import hashlib
import re

IN_GAME = ("res://", "uid://")  # how the path of a file in a Godot game begins


def node_name(text: str) -> str:
    """`text` if it is plain. Otherwise its plain characters and a hash of it, which no other node's name affects."""
    return _marked(text, re.sub(r"[^\w-]", "_", text, flags=re.ASCII)[:64])


def identifier(text: str) -> str:
    """As `node_name`, for a key of Godot's metadata."""
    return _marked(text, re.sub(r"\W|^\d", "_", text, flags=re.ASCII)[:64])


def _marked(text: str, plain: str) -> str:
    return text if text and plain == text else f"{plain}_{hashlib.sha256(text.encode()).hexdigest()[:8]}"
