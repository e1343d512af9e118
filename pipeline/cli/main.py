"""The command line."""

import argparse
import inspect
import io
import os
import sys
from collections.abc import Sequence
from typing import Any, NoReturn

from pipeline import __version__
from pipeline.cli.build import build
from pipeline.cli.check import check
from pipeline.cli.explain import explain
from pipeline.cli.terminal import columns, complain, say
from pipeline.cli.upkeep import gc, verify
from pipeline.config.catalogue import Catalogue
from pipeline.config.compose import ConfigFiles
from pipeline.config.jobs import Request, job_configs
from pipeline.config.parameters import ABSENT, lookup
from pipeline.errors import BuildError, InputError, did_you_mean
from pipeline.privacy import without_secrets
from pipeline.run.tuning import tune_process

COMMANDS = {each.__name__: each for each in (build, explain, check, verify, gc)}


def config_options() -> argparse.ArgumentParser:
    """The options that say where the config is, as a parent for any command's parser."""
    parser = argparse.ArgumentParser(add_help=False)
    parser.add_argument(
        "--config-dir", "--config-path", "-cd", "-cp", metavar="DIR", help="a further folder of config files"
    )
    parser.add_argument("--config-name", "-cn", metavar="NAME", default="config", help="the config to start from")
    return parser


def _parser() -> argparse.ArgumentParser:
    usage = "python -m pipeline [COMMAND] [options] [key=value ...]"
    parser = argparse.ArgumentParser("worldbake", usage, parents=[config_options()], add_help=False, allow_abbrev=False)
    parser.add_argument("overrides", nargs="*", help=argparse.SUPPRESS)
    parser.add_argument("--multirun", "-m", action="store_true", help="sweep: a job for each combination of values")
    parser.add_argument("--cfg", "-c", choices=["job", "hydra", "all"], help="show the config and build nothing")
    parser.add_argument("--resolve", action="store_true", help="with --cfg: resolve each ${...}")
    parser.add_argument("--package", "-p", metavar="KEY", help="with --cfg: show only this part")
    parser.add_argument("--version", action="store_true", help="show worldbake's version")
    parser.add_argument("--help", "-h", action="store_true", help="show the commands, targets and config")
    return parser


def main(arguments: Sequence[str] | None = None) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")  # a narrow console must not fail a finished build
    try:
        return _dispatch(list(sys.argv[1:] if arguments is None else arguments))
    except BuildError as error:
        complain(f"error: {error}")
        return error.exit_status
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except KeyboardInterrupt:
        complain("Stopped. What was finished is cached.")
        os._exit(130)  # a compiled kernel cannot be interrupted, and nothing unfinished is ever trusted


def run() -> NoReturn:
    """The program: `main`, in a process that has nothing else to do."""
    tune_process()
    sys.exit(main())


def _dispatch(arguments: list[str]) -> int:
    if arguments and arguments[0].isidentifier() and arguments[0] not in COMMANDS:
        catalogue = Catalogue(Request().run, [])
        if arguments[0] not in catalogue.commands:
            names = [*COMMANDS, *catalogue.commands]
            hint = did_you_mean(arguments[0], names)
            raise InputError(f"{arguments[0]} is neither key=value nor a command.{hint} Commands: {', '.join(names)}.")
        return catalogue.commands[arguments[0]].load(catalogue.sources)(arguments[1:])
    options = _parser().parse_intermixed_args(arguments)
    name = options.overrides.pop(0) if options.overrides and options.overrides[0] in COMMANDS else "build"
    request = Request(options.overrides, options.multirun, ConfigFiles(options.config_dir, options.config_name))
    if options.version:
        say(f"worldbake {__version__}")
        return 0
    if options.help:
        return _show_help(request)
    if options.cfg:
        return _show_config(request, options.cfg, options.resolve, options.package)
    return COMMANDS[name](request)


def _as_yaml(config: Any) -> str:
    import yaml

    return without_secrets(yaml.safe_dump(config, sort_keys=False, allow_unicode=True)).removesuffix("...\n").rstrip()


def _show_config(request: Request, part: str, resolve: bool, package: str | None) -> int:
    job = next(job_configs(request, resolve))
    shown = {"job": job.config, "hydra": {"hydra": job.hydra}, "all": {"hydra": job.hydra, **job.config}}[part]
    if package and package != "_global_":
        shown = lookup(shown, package)
        if shown is ABSENT:
            raise InputError(f"--package: {package} is not a key.{did_you_mean(package, job.config)}")
        say(f"# @package {package}")
    say(_as_yaml(shown))
    return 0


def _show_help(request: Request) -> int:
    job = next(job_configs(request, resolve=False))
    catalogue = job.catalogue
    functions = COMMANDS | {name: each.load(catalogue.sources) for name, each in catalogue.commands.items()}
    groups = sorted({path.parent.name for folder in request.files.folders for path in folder.glob("*/*.yaml")})
    stages = catalogue.stages
    say(_parser().format_help())
    say("commands:")
    say(columns((name, (inspect.getdoc(each) or "").partition("\n")[0]) for name, each in functions.items()))
    say("\nconfig groups (group=option):")
    say(columns((group, ", ".join(request.files.options(group))) for group in groups))
    say(f"\ntargets that are files:\n  {', '.join(sorted({stage.target for stage in stages if stage.target}))}")
    say(f"\ntargets that are datasets:\n  {', '.join(sorted({stage.name for stage in stages if not stage.target}))}")
    say(f"\nconfig (key=value):\n{_as_yaml(job.config)}")
    return 0
