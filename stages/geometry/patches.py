"""The connected patches of a mask that comes a strip of rows at a time, and is never labelled whole."""

import functools
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

ACROSS_SIDES = ((0, 1, 0), (1, 1, 1), (0, 1, 0))
ACROSS_CORNERS = ((1, 1, 1), (1, 1, 1), (1, 1, 1))


@dataclass(frozen=True)
class Strip:
    """`labels` numbers the strip's own pieces from 1. The other arrays tell, by label, of the patch that each is in.

    A patch's name is the same in every strip, and rises in the order in which rows first meet them. Label 0 has name 0.
    """

    rows: slice
    labels: np.ndarray
    names: np.ndarray
    sizes: np.ndarray
    on_edge: np.ndarray
    ends: np.ndarray  # the row past the last strip that it reaches


def patches(masks: Iterable[np.ndarray], structure: ArrayLike) -> Iterator[Strip]:
    """`structure` says which of a sample's eight neighbours touch it. All masks are read before a strip is given."""
    packed = [(np.packbits(mask, axis=1), mask.shape[1]) for mask in masks]
    alone = functools.partial(_alone, packed, np.array(structure))
    if len(packed) == 1:
        yield from alone()
        return
    pieces, whole = _across_seams(alone(), np.array(structure))
    for strip in alone():
        first, last = np.searchsorted(pieces, [strip.names[:2].max(), strip.names[-1] + 1])
        labels = np.searchsorted(strip.names, pieces[first:last])
        for own, joined in zip((strip.names, strip.sizes, strip.on_edge, strip.ends), whole, strict=True):
            if len(own) > 1:
                own[labels] = joined[first:last]
        yield strip


def names_at(masks: Iterable[np.ndarray], structure: ArrayLike, rows: ArrayLike, cols: ArrayLike) -> np.ndarray:
    """The name of the patch at each sample, or 0 for none."""
    down, across = np.broadcast_arrays(rows, cols)
    names = np.zeros(down.shape, np.int64)
    for strip in patches(masks, structure):
        here = (down >= strip.rows.start) & (down < strip.rows.stop)
        names[here] = strip.names[strip.labels[down[here] - strip.rows.start, across[here]]]
    return names


def _alone(packed: list[tuple[np.ndarray, int]], structure: np.ndarray) -> Iterator[Strip]:
    """Each strip, as if none of its pieces went on in another."""
    from scipy import ndimage

    top = named = 0
    for index, (bits, cols) in enumerate(packed):
        mask = np.unpackbits(bits, axis=1, count=cols).view(bool)
        marked = np.count_nonzero(mask)
        labels, count = ndimage.label(mask, structure) if 0 < marked < mask.size else (mask.view(np.uint8), marked > 0)
        sizes = np.bincount(labels[mask]) if count > 1 else np.array([0, marked][: count + 1])
        on_edge = np.zeros(len(sizes), bool)
        on_edge[labels[:, [0, -1]]] = True
        on_edge[labels[[0] * (index == 0) + [-1] * (index == len(packed) - 1)]] = True
        names, rows = np.r_[0, named + 1 : named + len(sizes)], slice(top, top + len(mask))
        yield Strip(rows, labels, names, sizes, on_edge, np.full(len(sizes), rows.stop))
        top, named = rows.stop, named + len(sizes) - 1


def _across_seams(strips: Iterable[Strip], structure: np.ndarray) -> tuple[np.ndarray, list[np.ndarray]]:
    """The pieces at the strips' borders, by their own names in order, and what a `Strip` tells of their patches."""
    from scipy.sparse import coo_array, csgraph

    told, links, above = [], [], None
    for strip in strips:
        bordering = np.setdiff1d(strip.labels[[0, -1]], 0)
        told.append([each[bordering] for each in (strip.names, strip.sizes, strip.on_edge, strip.ends)])
        below = strip.names[strip.labels[0]]
        padded = np.pad(0 * below if above is None else above, 1)
        for shift in np.flatnonzero(structure[0]):
            pairs = np.stack([padded[shift : shift + len(below)], below])
            links.append(pairs[:, pairs.all(axis=0) & np.diff(pairs, prepend=0).any(axis=0)])
        above = strip.names[strip.labels[-1]]
    pieces, *facts = map(np.concatenate, zip(*told, strict=True))
    ends = np.searchsorted(pieces, np.hstack(links))
    graph = coo_array((np.ones(ends.shape[1], bool), tuple(ends)), shape=(len(pieces), len(pieces)))
    patch = csgraph.connected_components(graph, directed=False)[1]
    whole = [pieces[np.unique(patch, return_index=True)[1]][patch]]
    for fact, join in zip(facts, (np.add, np.logical_or, np.maximum), strict=True):
        join.at(joined := np.zeros_like(fact), patch, fact)
        whole.append(joined[patch])
    return pieces, whole
