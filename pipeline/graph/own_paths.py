"""Which paths under `out` a cached result may name.

Whoever writes to a shared cache chooses an entry's paths. So an entry counts only if they are its stage's own, or if
this user's own run of the stage gave them.
"""

import fnmatch
import functools
import re

from pipeline.config.catalogue import Stage
from pipeline.home import recall, remember
from pipeline.store.cache import Trace

# Nothing that Python, a shell or git would run or obey, since `out` may be the working folder.
ASSETS = "bin|csv|exr|gd|gdshader|gif|glb|godot|html|jpg|json|jsonl|png|r16|raw|res|scn|tres|tscn|txt"
_ZARR = re.compile(r"([^/]+/)?(zarr\.json|c(/\d+)*)")


def is_own(stage: Stage, path: str) -> bool:
    """A dataset's paths start from its group."""
    return bool((_pattern(stage.target, tuple(stage.writes)) if stage.target else _ZARR).fullmatch(path))


@functools.cache
def _pattern(target: str, writes: tuple[str, ...]) -> re.Pattern[str]:
    return re.compile("|".join(map(fnmatch.translate, writes)) or rf"{re.escape(target)}(/.+)?\.({ASSETS})")


def vouch_for(stage: Stage, trace: Trace) -> None:
    """Called for a result that this process has made."""
    if strays := _strays(stage, trace):
        remember(("paths", trace.key), strays)


def keeps_to_its_paths(stage: Stage, trace: Trace) -> bool:
    strays = _strays(stage, trace)
    return not strays or recall(("paths", trace.key)) == strays


def _strays(stage: Stage, trace: Trace) -> list[str]:
    return sorted(path for path in trace.files if not is_own(stage, path))
