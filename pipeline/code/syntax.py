"""What a Python file does and imports, read from its syntax tree. Comments and docstrings do not count."""

import ast
import sys
from collections.abc import Iterator
from pathlib import Path

from pipeline.errors import InputError
from pipeline.home import memo
from pipeline.records import sha256

DECORATORS = {"stage", "command", "overview", "comparison", "on_config", "on_plan"}
IMPORTERS = ("import_module", "__import__")
BLOCKS = ("body", "orelse", "finalbody", "handlers", "cases")
_THIS_PARSER = sha256(Path(__file__).read_bytes())


def summary_of(path: Path, data: bytes) -> dict:
    return memo(("source", _THIS_PARSER, sys.version, sha256(data)), lambda: _summarise(path, data))


def parse(path: Path, data: bytes) -> ast.Module:
    """Without docstrings."""
    try:
        tree = ast.parse(data, filename=path)
    except (SyntaxError, ValueError) as error:
        raise InputError(f"{path} is not valid Python: {error}") from None
    for node in _statements(tree):
        if isinstance(body := getattr(node, "body", None), list):
            body[:] = [statement for statement in body if not _is_docstring(statement)]
    return tree


def _statements(node: ast.AST) -> Iterator[ast.AST]:
    """The node and the statements within it, which are a tenth of its nodes."""
    yield node
    for block in BLOCKS:
        for inner in getattr(node, block, ()):
            yield from _statements(inner)


def _summarise(path: Path, data: bytes) -> dict:
    tree, imports, declares = parse(path, data), set(), False
    code = ast.dump(tree)
    for node in ast.walk(tree) if any(name in code for name in IMPORTERS) else _statements(tree):
        match node:
            case ast.Import(names=names):
                imports |= {alias.name for alias in names}
            case ast.ImportFrom(module=module, names=names, level=level):
                base = "." * level + (module or "")
                imports |= {base} | {f"{base}{'.' if module else ''}{alias.name}" for alias in names}
                declares |= base == "pipeline" and any(alias.name in DECORATORS for alias in names)
            case ast.Call(func=function, args=[ast.Constant(value=str(name)), *_]):
                if ast.unparse(function).endswith(IMPORTERS):
                    imports.add(name)
    return {"code": sha256(code.encode()), "imports": sorted(imports), "declares": declares}


def _is_docstring(node: ast.AST) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant) and isinstance(node.value.value, str)
