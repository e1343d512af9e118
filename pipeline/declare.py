"""What a module uses to declare stages, their config, and commands."""

import os
from collections.abc import Callable, Mapping, Sequence
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any, overload

Files = dict[str, bytes]
"""What a stage with a `target` returns: contents by path under `out`, with forward slashes."""

MARK = "__worldbake__"


@dataclass(frozen=True)
class Key:
    """In `Annotated`: read this parameter or field from another config key, such as `Key("grade")`."""

    path: str


@dataclass(frozen=True, kw_only=True)
class Range:
    """In `Annotated`: bounds on a number, checked before anything runs."""

    gt: float | None = None
    ge: float | None = None
    lt: float | None = None
    le: float | None = None


@dataclass(frozen=True)
class InputFile:
    """In `Annotated[Path, ...]`: the endings of the sidecars, such as ".prj", that count with the file.

    Any `Path` parameter counts by its name and content. A folder counts by all that it holds.
    """

    sidecars: tuple[str, ...] = ()


class Dims:
    """In `Annotated[np.ndarray, ...]`, on a field of a stage's result: the dimensions of the variable that it is."""

    def __init__(self, *names: str) -> None:
        self.names = names


@dataclass(frozen=True)
class Item[V]:
    """A piece of work that a stage has found. It returns them as a list, or as its result's field `items`.

    key:   a number, a string or a tuple of them, which should stay the same when other items come and go.
    value: what the stages over the list receive as `item`: numbers, text, small arrays, lists, dicts or dataclasses.
    needs: for inputs that fan out, the keys that this item takes. For a collection, the members that it takes.
    """

    key: Any
    value: V | None = None
    needs: Mapping[str, Sequence[Any]] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class StageOptions:
    name: str | None = None
    config: str | None = None
    when: Mapping[str, Any] = field(default_factory=dict)
    target: str | None = None
    writes: Sequence[str] = ()
    assets: Sequence[str] = ()
    joins: str | None = None
    gathers: Sequence[str] = ()
    guards: Sequence[str] = ()
    over: str | None = None
    each: Callable[..., Sequence[Any]] | None = None


@overload
def stage[F: Callable[..., Any]](function: F, /) -> F: ...
@overload
def stage[F: Callable[..., Any]](**options: Any) -> Callable[[F], F]: ...
def stage(function: Any = None, /, **options: Any) -> Any:
    """Declare a pure function as a stage. It stays an ordinary function.

    Positional parameters name upstream stages and receive their results, read-only. Keyword-only parameters are its
    config. It returns an `xarray.Dataset`, whose `figures` (a dict) and `notes` (a list) attributes every build shows,
    or a frozen dataclass, which is stored as one. With `breaches` (a list) the build is a draft: written, but failed.
    A parameter annotated with a dataclass receives that.

    name:    the stage's name, if not the function's.
    config:  the config section that holds its parameters, if not the stage's name.
    when:    config values that select this function among several of one name: `{"source.kind": "file"}`.
             A list stands for any of its values. A namesake in the same module that has no `when` serves otherwise.
    target:  it returns `Files`, written when this target is asked for. Several stages may share a target.
    writes:  globs of its paths under `out`, if they are not `<target>.json`, `<target>/...` and the like. A cached
             result with any other path is used only by the user who made it.
    assets:  globs, relative to its module, of files that it reads and that count as its code.
    joins:   the collection to which its result is added.
    gathers: positional parameters that are collections. Each receives `{stage name: result}`, sorted by name.
             Annotated `dict[str, Result]`, it has an entry such as `stage[key]` for each item of a member.
    guards:  stages that are never built without this one, so that its failure keeps them from being written.
    over:    a stage that lists `Item`s. This one runs once for each, and may take the keyword-only parameters `key`
             and `item`, its value. The lister is not an input, so a change to one item reruns that item alone.
             An input named in the item's `needs` arrives as `{key: result}` of those keys, and may be this stage
             itself. One over the same lister arrives for the same key, and any other that fans out as `{key: result}`.
    each:    in place of `over`, a function from keyword-only config to a list of keys.
    """
    lists: dict[str, Any] = {
        name: [options[name]]
        for name in ("writes", "assets", "gathers", "guards")
        if isinstance(options.get(name), str)
    }
    chosen = StageOptions(**options | lists)

    def mark[F](marked: F) -> F:
        setattr(marked, MARK, chosen)
        return marked

    return mark(function) if function else mark


def command(function: Callable[[list[str]], int]) -> Callable[[list[str]], int]:
    """Declare `python -m pipeline NAME ...`, named for the function. It takes the arguments and returns the status."""
    setattr(function, MARK, "command")
    return function


@dataclass(frozen=True)
class JobSummary:
    """One job of a sweep. `axes` holds its value of each swept key, and `files` the paths under its `folder`."""

    folder: str
    axes: dict[str, str]
    figures: dict[str, Any]
    files: list[str]
    error: str | None
    overrides: list[str] = field(default_factory=list)  # the arguments that build it alone
    world: str = ""  # a digest of its whole config, which is the same in any sweep


def overview(function: Callable[[list[JobSummary]], Files]) -> Callable[[list[JobSummary]], Files]:
    """Declare a function that makes files about a whole sweep. It runs after every sweep, so keep its module light."""
    setattr(function, MARK, "overview")
    return function


type Comparison = Callable[[bytes, bytes], list[str]]


def comparison(path: str) -> Callable[[Comparison], Comparison]:
    """Declare a function that tells, a line a change, how a build changed the file at `path` under `out`."""

    def mark(function: Comparison) -> Comparison:
        setattr(function, MARK, f"comparison of {path}")
        return function

    return mark


def on_config[F: Callable[[dict[str, Any], Any], None]](function: F) -> F:
    """Declare a function that completes a resolved config in place, given it and its `ConfigFiles`.

    Every command runs it, even with nothing to build, so keep its module light.
    """
    setattr(function, MARK, "on_config")
    return function


def on_plan[F: Callable[[dict[str, Any], Any, list[str]], None]](function: F) -> F:
    """As `on_config`, but only for a job about to be planned. It takes the config, the path of `out`, and the recipe.

    The recipe is the config, before any of these changed it, as overrides of the built-in one. It may be shortened.
    """
    setattr(function, MARK, "on_plan")
    return function


files_read: ContextVar[Callable[[str], None]] = ContextVar("files_read", default=lambda path: None)


def depends_on(path: str | os.PathLike[str]) -> None:
    """Called by a running stage before it reads a file that its config does not name, such as a mosaic's tile.

    Call it for a file that is absent too, if the stage would have read it: its appearing then reruns the stage.
    """
    files_read.get()(os.fspath(path))


pieces: ContextVar[Callable[..., list[Any]] | None] = ContextVar("pieces", default=None)


def reused[R](function: Callable[..., list[R]], each: Sequence[Any], *shared: Any) -> list[R]:
    """`function(each, *shared)`, which gives a result for each piece, called only with those not in the cache.

    It is for dear work whose inputs a stage learns only as it runs, so that no item could list them. The function is
    pure, lies at the top of its module and has a return annotation. It takes and gives what an item's value may be.
    """
    results = pieces.get()
    return results(function, each, shared) if results else function(list(each), *shared)
