"""Decoded results and tiles kept in memory, so that the next stage, or the next build here, need not read them."""

import threading
import weakref
from collections import OrderedDict
from collections.abc import Callable
from typing import Any

MOST_BYTES = 160 * 2**20
LEAST_CHARGE = 2**15  # bytes that the smallest entry counts for, which bounds their number

_guard = threading.Lock()
_kept: OrderedDict[str, tuple[Any, int]] = OrderedDict()
_total = 0
_extra = 0  # bytes of room made for the tiles of a large array
_oversize: list[Any] = []  # the latest that was too large for `_kept`
_in_use: weakref.WeakValueDictionary[str, Any] = weakref.WeakValueDictionary()
_locks: weakref.WeakValueDictionary[str, Any] = weakref.WeakValueDictionary()


def shared(key: str, read: Callable[[], Any]) -> Any:
    """What is kept under the key, or else what `read` gives. Two threads do not both read it."""
    with lock_for(key):
        with _guard:
            value = _in_use.get(key)
        if value is None:
            value = read()
        keep(key, value)
        return value


def keep(key: str, value: Any) -> None:
    """Of those too large to keep, the latest stays all the same: a dozen stages in a row may read one."""
    global _total
    charge = max(value.nbytes, LEAST_CHARGE)
    with _guard:
        _in_use[key] = value
        if charge > MOST_BYTES:
            _oversize[:] = [value]
            return
        _total += charge - _kept.pop(key, (None, 0))[1]
        _kept[key] = value, charge
        while _total > MOST_BYTES + _extra:
            _total -= _kept.popitem(last=False)[1][1]


def make_room(size: int) -> bool:
    """Whether all the tiles of an array of so many bytes can now be kept, as one a little too large to keep whole can.

    A dozen stages in a row may pass over such an array, and each would decode all of it again.
    """
    global _extra
    if fits := MOST_BYTES < size <= 2 * MOST_BYTES:
        with _guard:
            _extra = max(_extra, size - MOST_BYTES // 4)
    return fits


def lock_for(key: str) -> Any:
    """Held while one result is read or rebuilt, so that two threads do not both do it."""
    with _guard:
        return _locks.setdefault(key, threading.RLock())


def clear() -> None:
    global _total, _extra
    with _guard:
        _total = _extra = 0
        _kept.clear()
        _oversize.clear()
        _in_use.clear()
