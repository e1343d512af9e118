"""Copies of a decoded result, made far faster than by decoding it again. They share only what cannot be changed."""

import functools
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from pipeline.store.datasets import is_dataset
from pipeline.store.packing import PLAIN, is_record
from pipeline.store.tiles import Tiled, TiledRecord

type Copier = Callable[[], Any]


class Unknown(Exception):
    """The value holds something that may not be safe to copy, such as tiles bound to one task's reader."""


def copier_of(value: Any) -> Copier | None:
    """None if the value can be shared as it is. Otherwise the value must not be handed out, but only its copies."""
    kind: Any = type(value)
    if kind in PLAIN:
        return None
    if kind is np.ndarray:
        return value.copy if value.flags.writeable else None
    if kind is dict:
        return _patching(value, _copiers(value.items()))
    if kind is list:
        return _patching(value, _copiers(enumerate(value)))
    if kind is tuple:
        as_list = _patching(list(value), copiers := _copiers(enumerate(value)))
        return (lambda: tuple(as_list())) if copiers else None
    if is_dataset(kind):
        return _dataset_copier(value)
    if is_record(kind) and hasattr(value, "__dict__") and not issubclass(kind, Tiled | TiledRecord):
        fields = _patching(vars(value), copiers := _copiers(vars(value).items()))
        return functools.partial(_record, kind, fields) if copiers or _has_state(kind) else None
    raise Unknown


def _copiers(entries: Iterable[tuple[Any, Any]]) -> list[tuple[Any, Copier]]:
    return [(key, copier) for key, each in entries if type(each) not in PLAIN and (copier := copier_of(each))]


def _patching(container: Any, copiers: list[tuple[Any, Copier]]) -> Copier:
    def copy() -> Any:
        made = container.copy()
        for key, copier in copiers:
            made[key] = copier()
        return made

    return copy if copiers else container.copy


def _record(kind: type, fields: Copier) -> Any:
    record: Any = object.__new__(kind)
    vars(record).update(fields())
    return record


def _dataset_copier(dataset: Any) -> Copier:
    if any(each.values.flags.writeable for each in dataset.data_vars.variables.values()):
        raise Unknown
    attrs = _patching(dataset.attrs, _copiers(dataset.attrs.items()))

    def copy() -> Any:
        made = dataset.copy(deep=False)
        made.attrs = attrs()
        return made

    return copy


@functools.lru_cache(maxsize=512)
def _has_state(kind: Any) -> bool:
    members = (member for each in kind.__mro__ for member in vars(each).values())
    return not kind.__dataclass_params__.frozen or any(isinstance(each, functools.cached_property) for each in members)
