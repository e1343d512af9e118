"""Decoded results kept in memory, so that the next stage, or the next build in this process, need not read them."""

import threading
import weakref
from collections import OrderedDict
from typing import Any

MOST_BYTES = 160 * 2**20

_guard = threading.Lock()
_kept: OrderedDict[str, Any] = OrderedDict()
_oversize: list[Any] = []  # the latest that was too large for `_kept`
_in_use: weakref.WeakValueDictionary[str, Any] = weakref.WeakValueDictionary()
_locks: weakref.WeakValueDictionary[str, Any] = weakref.WeakValueDictionary()


def get(blob: str) -> Any:
    with _guard:
        if blob in _kept:
            _kept.move_to_end(blob)
        return _in_use.get(blob)


def keep(blob: str, frozen: Any) -> None:
    """Of those too large to keep, the latest stays all the same: a dozen stages in a row read a large terrain."""
    with _guard:
        _in_use[blob] = frozen
        if frozen.size <= MOST_BYTES:
            _kept[blob] = frozen
        else:
            _oversize[:] = [frozen]
        while len(_kept) > 256 or sum(each.size for each in _kept.values()) > MOST_BYTES:
            _kept.popitem(last=False)


def lock_for(key: str) -> Any:
    """Held while one result is read or rebuilt, so that two threads do not both do it."""
    with _guard:
        return _locks.setdefault(key, threading.RLock())


def clear() -> None:
    with _guard:
        _kept.clear()
        _oversize.clear()
        _in_use.clear()
