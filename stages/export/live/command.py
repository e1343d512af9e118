"""`python -m pipeline serve [key=value ...]`"""

import argparse
import importlib.util
import time

import pipeline
from pipeline import InputError, command


@command
def serve(args: list[str]) -> int:
    """Show the world in 3D in a browser, and rebuild it as its controls and files change."""
    parser = argparse.ArgumentParser("serve", description=serve.__doc__, parents=[pipeline.config_options()])
    parser.add_argument("overrides", nargs="*", help="any key=value")
    parser.add_argument("--port", type=int, default=8080, help="the first port to try (8080); 0 is any free one")
    options = parser.parse_intermixed_args(args)
    if not 0 <= options.port <= 65535:
        raise InputError(f"--port: expected 0 to 65535, got {options.port}.")
    if not importlib.util.find_spec("viser"):
        raise InputError('serve needs the view extra: pip install ".[view]".')
    from pipeline import ConfigFiles
    from pipeline.stages.export.live.session import Session
    from pipeline.stages.export.live.viewer import Viewer

    viewer = Viewer(Session(options.overrides, ConfigFiles(options.config_dir, options.config_name)), options.port)
    print(f"Open {viewer.address} in a browser. Ctrl-C stops.", flush=True)
    while True:
        time.sleep(3600)
