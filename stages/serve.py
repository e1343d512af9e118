"""`python -m pipeline serve [key=value ...]`. It stands over the layers, since the editor both draws and pins."""

import argparse
import importlib.util
import time
from collections.abc import Sequence
from typing import Any

import pipeline
from pipeline import InputError, command


@command
def serve(args: list[str]) -> int:
    """Edit the world in 3D in a browser. It is rebuilt as it or its files change."""
    parser = argparse.ArgumentParser("serve", description=serve.__doc__, parents=[pipeline.config_options()])
    parser.add_argument("overrides", nargs="*", help="any key=value")
    parser.add_argument("--port", type=int, default=8080, help="the first port to try (8080); 0 is any free one")
    options = parser.parse_intermixed_args(args)
    if not 0 <= options.port <= 65535:
        raise InputError(f"--port: expected 0 to 65535, got {options.port}.")
    if not all(map(importlib.util.find_spec, ("viser", "ruamel"))):
        raise InputError('serve needs the view extra: pip install ".[view]".')
    from pipeline import ConfigFiles
    from pipeline.stages.export.live.session import Session
    from pipeline.stages.export.live.viewer import Viewer

    session = Session(options.overrides, ConfigFiles(options.config_dir, options.config_name))
    viewer = Viewer(session, pinner, options.port)
    print(f"Open {viewer.address} in a browser. Ctrl-C stops.", flush=True)
    while True:
        time.sleep(3600)


def pinner(wanted: bool, name: str, order: Any) -> Sequence[str]:
    from pipeline.stages.pins.change import pin, unpin

    change = pin if wanted else unpin
    return change([name], *order.overrides, config_dir=order.files.folder, config_name=order.files.name).notes
