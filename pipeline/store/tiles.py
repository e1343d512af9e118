"""Large two-dimensional arrays, stored a tile at a time and read only where they are looked at.

A tile is stored once under the digest of its bytes, however many arrays hold it, and is published as a zarr chunk.
"""

import functools
import hashlib
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np
from numpy.typing import DTypeLike

from pipeline.records import digest_of, sha256
from pipeline.store import memory
from pipeline.store.chunks import Shape, Window, decode_chunk, encode_chunk, extent_of, windows

TILE = 513  # samples a side: sides of 2ⁿ and of 2ⁿ + 1 both divide with no sliver left over
CHUNKS = (TILE, TILE)
MOST_COMPARED = 100  # tiles of an array whose windows count by their samples; a larger one would be read at every edit

type Fetch = Callable[[str], bytes]


class Stored(NamedTuple):
    digest: str
    rows: int
    cols: int

    @property
    def shape(self) -> Shape:
        return self.rows, self.cols


class Deferred(NamedTuple):
    make: Callable[[], np.ndarray]
    shape: Shape


type Tile = Stored | Deferred | np.ndarray


@dataclass(frozen=True, eq=False)
class Tiled:
    """A read-only array whose first sample lies at `offset` in tile (0, 0). Slicing it reads the tiles touched.

    One that is `borrowed` came in an item that does not count by all of its tiles, so a result may not refer to them.
    """

    shape: Shape
    dtype: np.dtype
    tiles: Mapping[Shape, Tile] = field(repr=False)
    offset: Shape = (0, 0)
    fetch: Fetch | None = field(default=None, repr=False)
    cut_from: int = 0  # how many tiles the array has of which this is a window
    borrowed: bool = False

    @staticmethod
    def of(values: np.ndarray | Tiled) -> Tiled:
        if isinstance(values, Tiled):
            return values
        tiled = Tiled(
            values.shape, values.dtype, {at: values[part] for at, part in windows(values.shape, CHUNKS).items()}
        )
        if values.flags.c_contiguous:
            vars(tiled)["whole"] = read_only(values)
        return tiled

    @staticmethod
    def lazy(shape: Shape, dtype: DTypeLike, make: Callable[[slice, slice], np.ndarray]) -> Tiled:
        """Each tile is made from its rows and columns as it is read or stored, and is not kept."""
        tiles = {
            at: Deferred(functools.partial(make, *part), extent_of(part)) for at, part in windows(shape, CHUNKS).items()
        }
        return Tiled(shape, np.dtype(dtype), tiles)

    @staticmethod
    def lazy_by_rows(shape: Shape, dtype: DTypeLike, make: Callable[[slice], np.ndarray]) -> Tiled:
        """As `lazy`, where whole rows are made at once. The latest are kept for the tiles beside."""
        band = functools.lru_cache(maxsize=1)(make)
        return Tiled.lazy(shape, dtype, lambda rows, cols: band(rows)[:, cols])

    @staticmethod
    def zeros(shape: Shape, dtype: DTypeLike) -> Tiled:
        blank = functools.cache(lambda extent: np.broadcast_to(np.zeros((), dtype), extent))
        return Tiled(
            shape, np.dtype(dtype), {at: blank(extent_of(part)) for at, part in windows(shape, CHUNKS).items()}
        )

    @functools.cached_property
    def digest(self) -> str | None:
        """None unless every tile is stored."""
        stored = [tile for tile in self.tiles.values() if isinstance(tile, Stored)]
        return digest_of(self.shape, self.dtype.str, self.offset, stored) if len(stored) == len(self.tiles) else None

    @functools.cached_property
    def whole(self) -> np.ndarray:
        return self.every(1)

    @property
    def is_read(self) -> bool:
        return "whole" in vars(self)

    def places(self, least: int = 1) -> dict[Shape, Window]:
        """The rows and columns of each tile as it would be stored, or of each block of them at least so wide."""
        return windows(self.shape, (-(-least // TILE) * TILE,) * 2)

    def every(self, step: int) -> np.ndarray:
        """Every nth row and column. Stages that ask for the same share one array."""
        if self.digest is None:
            return read_only(self[::step, ::step])
        return memory.shared(f"{self.digest}/{step}", lambda: read_only(self[::step, ::step]))

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> np.ndarray:
        return np.array(self.whole, dtype, copy=copy)

    def __getitem__(self, window: Window) -> np.ndarray:
        rows, cols = (range(side)[part] for side, part in zip(self.shape, window, strict=True))
        if self.is_read:
            return self.whole[window].copy()
        found = np.zeros((len(rows), len(cols)), self.dtype)  # it takes no memory where it is not written
        # A pass over much of the array would push everything else out of memory.
        is_glance = len(rows) * rows.step * len(cols) * cols.step <= (3 * TILE) ** 2
        keep = memory.make_room(math.prod(self.shape) * self.dtype.itemsize) or is_glance
        for i, tile_rows, found_rows in _pieces(rows, self.offset[0]):
            for j, tile_cols, found_cols in _pieces(cols, self.offset[1]):
                if getattr(tile := self.tiles[i, j], "digest", None) != _blank_digest(self.dtype):
                    found[found_rows, found_cols] = self._samples(tile, keep)[tile_rows, tile_cols]
        return found

    def at(self, rows: np.ndarray, cols: np.ndarray) -> np.ndarray:
        """The samples at these rows and columns, which broadcast together."""
        if self.is_read:
            return self.whole[rows, cols]
        rows, cols = np.broadcast_arrays(rows, cols)
        found = np.empty(rows.shape, self.dtype)
        rows, cols = rows.ravel(), cols.ravel()
        for index, chosen in self.group(rows, cols).items():
            within = (rows[chosen] + self.offset[0]) % TILE, (cols[chosen] + self.offset[1]) % TILE
            found.flat[chosen] = self._samples(self.tiles[index], True)[within]
        return found

    def group(self, rows: np.ndarray, cols: np.ndarray) -> dict[Shape, np.ndarray]:
        """For each tile, which of these samples lie in it."""
        i, j = (rows + self.offset[0]) // TILE, (cols + self.offset[1]) // TILE
        number = i * (j.max(initial=0) + 1) + j
        order = np.argsort(number.astype(np.min_scalar_type(number.max(initial=0))), kind="stable")  # a radix sort
        groups = np.split(order, np.flatnonzero(np.diff(number[order])) + 1)
        return {(int(i[group[0]]), int(j[group[0]])): group for group in groups if len(group)}

    def window(self, rows: slice, cols: slice) -> Tiled:
        """A part, which refers to the tiles under it alone. Nothing is read."""
        down, across = range(self.shape[0])[rows], range(self.shape[1])[cols]
        (top, row), (left, col) = divmod(down.start + self.offset[0], TILE), divmod(across.start + self.offset[1], TILE)
        tiles: dict[Shape, Tile] = {
            (i - top, j - left): self.tiles[i, j]
            for i, _, _ in _pieces(down, self.offset[0])
            for j, _, _ in _pieces(across, self.offset[1])
        }
        cut_from = self.cut_from or len(self.tiles)
        return Tiled((len(down), len(across)), self.dtype, tiles, (row, col), self.fetch, cut_from, self.borrowed)

    def identity(self) -> str | None:
        """As `digest`, but a tile that it holds little of counts only by those samples. Most edits miss a halo."""
        if not (self.digest and self.fetch and 0 < self.cut_from <= MOST_COMPARED):
            return self.digest
        pieces = []
        for i, rows, _ in _pieces(range(self.shape[0]), self.offset[0]):
            for j, cols, _ in _pieces(range(self.shape[1]), self.offset[1]):
                tile = self.tiles[i, j]
                assert isinstance(tile, Stored)
                if 2 * math.prod(extent_of((rows, cols))) > math.prod(tile.shape):
                    pieces.append(tile.digest)
                elif tile.digest == _blank_digest(self.dtype):
                    pieces.append("")
                else:
                    samples = np.ascontiguousarray(self._samples(tile, True)[rows, cols]).view(np.uint8)
                    pieces.append(hashlib.sha256(samples).hexdigest() if samples.any() else "")
        is_whole = pieces == [getattr(tile, "digest", None) for tile in self.tiles.values()]
        return self.digest if is_whole else digest_of(self.shape, self.dtype.str, self.offset, pieces)

    def patched(self, patches: Mapping[Shape, Tiled]) -> Tiled:
        """With each patch laid at its first row and column. One that covers a tile exactly is not read or copied."""
        places = self.places()
        tiles = {index: self._tile(window) for index, window in places.items()}
        fetch = next(filter(None, (each.fetch for each in (self, *patches.values()))), None)
        for (top, left), patch in patches.items():
            down, across = range(top, top + patch.shape[0]), range(left, left + patch.shape[1])
            if min(top, left) < 0 or down.stop > self.shape[0] or across.stop > self.shape[1]:
                raise ValueError(f"a patch of {patch.shape} at {top, left} does not lie within {self.shape}")
            for i, tile_rows, rows in _pieces(down, 0):
                for j, tile_cols, cols in _pieces(across, 0):
                    extent = extent_of(places[i, j])
                    if extent_of((rows, cols)) == extent and patch.dtype == self.dtype:
                        tiles[i, j] = patch._tile((rows, cols))
                    else:
                        old = replace(self, fetch=fetch)._samples(tiles[i, j], True)
                        tiles[i, j] = mixed = old[: extent[0], : extent[1]].copy()
                        mixed[tile_rows, tile_cols] = patch[rows, cols]
        return Tiled(self.shape, self.dtype, tiles, fetch=fetch)

    def stored(self, put: Callable[[bytes], str]) -> Tiled:
        """The same array, once `put` has been given each tile that is not stored yet. It returns their digests."""
        tiles: dict[Shape, Stored] = {}
        repeats: dict[int, Stored] = {}  # the tiles of a blank array are one object
        own = set(map(id, self.tiles.values()))
        for index, window in self.places().items():
            tile = self._tile(window)
            if isinstance(tile, Stored):
                tiles[index] = tile
            else:
                tiles[index] = repeats.get(id(tile)) or Stored(
                    put(encode_chunk(self._samples(tile, False), CHUNKS)), *tile.shape
                )
                if id(tile) in own:
                    repeats[id(tile)] = tiles[index]
        made = Tiled(self.shape, self.dtype, tiles)
        if self.is_read and self.whole.nbytes <= memory.MOST_BYTES:  # a larger one may never be needed whole again
            memory.keep(f"{made.digest}/1", self.whole)
        return made

    def _tile(self, window: Window) -> Tile:
        """The tile that is exactly this window, or else its samples."""
        part = self.window(*window)
        first = part.tiles[0, 0]
        return first if part.offset == (0, 0) and first.shape == part.shape else self[window]

    def _samples(self, tile: Tile, keep: bool) -> np.ndarray:
        if isinstance(tile, np.ndarray):
            return tile
        if isinstance(tile, Deferred):
            return np.asarray(tile.make(), self.dtype)

        def read() -> np.ndarray:
            assert self.fetch
            return decode_chunk(self.fetch(tile.digest), self.dtype, CHUNKS)

        return memory.shared(f"{tile.digest}/{self.dtype.str}", read) if keep else read()


@functools.cache
def _blank_digest(dtype: np.dtype) -> str:
    return sha256(encode_chunk(np.zeros(CHUNKS, dtype), CHUNKS))


def _pieces(samples: range, offset: int) -> list[tuple[int, slice, slice]]:
    """Along one axis, for each tile that holds some of the samples: its index, and where they are in it and in all."""
    pieces, done = [], 0
    while done < len(samples):
        index, start = divmod(samples[done] + offset, TILE)
        count = min(len(range(start, TILE, samples.step)), len(samples) - done)
        within = slice(start, start + (count - 1) * samples.step + 1, samples.step)
        pieces.append((index, within, slice(done, done + count)))
        done += count
    return pieces


def read_only(values: np.ndarray) -> np.ndarray:
    view = values.view()
    view.flags.writeable = False
    return view


class TiledRecord:
    """The base of a frozen dataclass whose two-dimensional variables are stored by tile.

    Such a field holds an array or a `Tiled`. As an attribute it is always the whole array, read on first use.
    """

    if not TYPE_CHECKING:

        def __getattribute__(self, name: str) -> Any:
            value = object.__getattribute__(self, name)
            return value.whole if type(value) is Tiled else value

    def tiled(self, name: str) -> Tiled:
        """A field, without reading it."""
        return Tiled.of(vars(self)[name])

    def replaced(self, **changes: Any) -> Self:
        """As `dataclasses.replace`, which would read every array."""
        return type(self)(**vars(self) | changes)
