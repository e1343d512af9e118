"""Writes overrides into a config file, leaving its comments and its layout as they are."""

import io
import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from pipeline.config.compose import BUILT_IN_NAME, ConfigFiles
from pipeline.config.jobs import Request, job_configs
from pipeline.config.overrides import Override, parse_override
from pipeline.config.patch import Patch, difference
from pipeline.config.rebuild import config_arguments
from pipeline.errors import BuildError
from pipeline.records import write_whole

NEW = "defaults: [config, _self_]\n"


def save_config(overrides: Sequence[str], files: ConfigFiles, path: Path) -> ConfigFiles:
    """Make `path` build alone what these build. Returns how to name it. `out`, `cache` and the like are left out."""
    try:
        from ruamel.yaml import YAMLError
    except ImportError:
        raise BuildError('Saving needs the view extra: pip install ".[view]".') from None
    portable = next(job_configs(Request(overrides, files=files), resolve=False)).overrides
    portable = portable[len(config_arguments(files)) :]
    wanted = _config(portable, files)
    source = files.own_file or files.folders[0] / f"{files.name.removesuffix('.yaml')}.yaml"
    try:
        is_stock = not files.own_file and source.stem == BUILT_IN_NAME
        document = _Document(NEW if is_stock else source.read_bytes().decode())
        for each in map(parse_override, portable):
            if files.options(each.key) and not (each.text or "").startswith("{") and "defaults" in document.root:
                document.choose(each)
        path.parent.mkdir(parents=True, exist_ok=True)
        saved = files if files.own_file else ConfigFiles(str(path.parent), path.stem)
        document.apply(difference(_tried(document, saved), wanted))
        if left := difference(_tried(document, saved), wanted):
            raise BuildError(
                f"{path} is not saved: {next(iter(left)).removeprefix('~')} is set by another file of its defaults "
                "list. Change it there, or put _self_ last in that list."
            )
        _replace(path.resolve(), document.encoded())
    except (OSError, YAMLError) as error:
        raise BuildError(f"{path} is not saved: {error}") from None
    return saved


def _config(overrides: Sequence[str], files: ConfigFiles) -> dict[str, Any]:
    return next(job_configs(Request(overrides, files=files), resolve=False)).config


def _tried(document: _Document, files: ConfigFiles) -> dict[str, Any]:
    """What the document gives, from a hidden file beside the one that it is to become."""
    name = Path(files.name).with_name(f".saving-{os.urandom(4).hex()}.yaml")
    trial = files.folders[-1] / name
    try:
        trial.write_bytes(document.encoded())
        return _config([], replace(files, name=name.as_posix()))
    finally:
        trial.unlink(missing_ok=True)


def _replace(path: Path, data: bytes) -> None:
    mode = path.stat().st_mode if path.exists() else None
    write_whole(path, data)
    if mode is not None:
        path.chmod(mode)


class _Document:
    def __init__(self, text: str) -> None:
        from ruamel.yaml import YAML
        from ruamel.yaml.comments import CommentedMap
        from ruamel.yaml.util import load_yaml_guess_indent

        self._ending = "\r\n" if "\r\n" in text else "\n"
        text = text.replace("\r\n", "\n")
        self._yaml = yaml = YAML()
        yaml.preserve_quotes, yaml.width = True, 2**20
        yaml.representer.add_representer(
            type(None), lambda to, _: to.represent_scalar("tag:yaml.org,2002:null", "null")
        )
        self.root, indent, dash = load_yaml_guess_indent(text, yaml=yaml)
        nested = (
            each.lc.col for each in self.root.values() if isinstance(each, CommentedMap) and not each.fa.flow_style()
        )
        yaml.indent(mapping=next(nested, 2) or 2, sequence=indent or 2, offset=dash or 0)

    def encoded(self) -> bytes:
        text = io.StringIO()
        self._yaml.dump(self.root, text)
        return text.getvalue().replace("\n", self._ending).encode()

    def choose(self, choice: Override) -> None:
        """Hydra wants an `override` after the file that it overrides."""
        defaults, option = self.root["defaults"], None if choice.text in (None, "null") else choice.text
        for entry in defaults:
            for name in entry if isinstance(entry, dict) else ():
                if name.split()[-1] == choice.key:
                    entry[name] = option
                    return
        if choice.prefix.startswith("+") and not ConfigFiles().options(choice.key):
            defaults.insert(defaults.index("_self_") if "_self_" in defaults else 0, {choice.key: option})
        else:
            defaults.insert(len(defaults) - (defaults[-1] == "_self_"), {f"override {choice.key}": option})

    def apply(self, patch: Patch) -> None:
        from ruamel.yaml.comments import CommentedMap

        for key, value in patch.items():
            *sections, last = key.removeprefix("~").split(".")
            holder = self.root
            for name in sections:
                if not isinstance(holder.get(name := _as_written(holder, name)), dict):
                    holder[name] = CommentedMap()
                holder = holder[name]
            if key.startswith("~"):
                _remove(holder, _as_written(holder, last))
            else:
                _put(holder, _as_written(holder, last), value, len(sections))


def _as_written(holder: Any, name: str) -> Any:
    """YAML reads the key 1984 as a number."""
    return next((each for each in holder if str(each) == name), name)


def _put(holder: Any, name: Any, value: Any, depth: int) -> None:
    """What is there already is changed as little as can be, since comments hang on it."""
    old = holder[name] if isinstance(holder, list) else holder.get(name)
    if isinstance(old, dict) and isinstance(value, dict):
        for gone in [each for each in old if str(each) not in value]:
            _remove(old, gone)
        for inner, each in value.items():
            _put(old, inner := _as_written(old, inner), each, depth + 1)
            old.move_to_end(inner)  # type: ignore[attr-defined]
    elif isinstance(old, list) and isinstance(value, list):
        while len(old) > len(value):
            # The item that goes is the one that the user deleted, if the rest are as they were.
            del old[next((at for at, each in enumerate(value) if old[at] != each), len(value))]
        for index, each in enumerate(value):
            _put(old, index, each, depth + 1) if index < len(old) else old.append(_styled(each, depth + 1))
    elif old != value or old is None:
        if isinstance(holder, dict) and not holder and depth < 2:
            holder.fa.set_block_style()  # type: ignore[attr-defined]
        holder[name] = _styled(value, depth)


def _remove(holder: Any, name: Any) -> None:
    """The library hangs the comments that follow an entry on that entry, though they tell of what comes next."""
    from ruamel.yaml.error import CommentMark
    from ruamel.yaml.tokens import CommentToken

    if name not in holder:
        return
    inner, key = _last_entry(holder, name)
    token = inner.ca.items.get(key, [None] * 4)[2 * isinstance(inner, dict)]
    following, index = token.value.partition("\n")[2] if token else "", list(holder).index(name)
    del holder[name]
    holder.ca.items.pop(name, None)
    if following and index:
        inner, key = _last_entry(holder, list(holder)[index - 1])
        comments, slot = inner.ca.items.setdefault(key, [None] * 4), 2 * isinstance(inner, dict)
        comments[slot] = comments[slot] or CommentToken("\n", CommentMark(0))
        comments[slot].value += following
    elif following:
        holder.ca.comment = holder.ca.comment or [None, None]
        holder.ca.comment[1] = holder.ca.comment[1] or []
        holder.ca.comment[1].append(CommentToken(following, CommentMark(0)))


def _last_entry(holder: Any, name: Any) -> tuple[Any, Any]:
    """The innermost entry that ends on the same line as this one."""
    while isinstance(inner := holder[name], dict | list) and inner and not inner.fa.flow_style():  # type: ignore[union-attr]
        holder, name = inner, list(inner)[-1] if isinstance(inner, dict) else len(inner) - 1
    return holder, name


def _styled(value: Any, depth: int) -> Any:
    """A section has a line for each entry, and all that is deeper stays on its line."""
    import yaml
    from ruamel.yaml.comments import CommentedMap, CommentedSeq
    from ruamel.yaml.scalarstring import DoubleQuotedScalarString

    if isinstance(value, str):  # Hydra reads YAML 1.1, in which a bare `no` is false
        return value if yaml.safe_dump(value, allow_unicode=True)[0] not in "'\"" else DoubleQuotedScalarString(value)
    if isinstance(value, dict):
        made: Any = CommentedMap({name: _styled(inner, depth + 1) for name, inner in value.items()})
    elif isinstance(value, list):
        made = CommentedSeq(_styled(inner, depth + 1) for inner in value)
    else:
        return value
    if depth or isinstance(value, list):
        made.fa.set_flow_style()
    return made
