"""`hydra.main`, which cannot start under Python 3.14: argparse now refuses the help text of one of its options."""

import argparse

from hydra import main

argparse.ArgumentParser._check_help = lambda self, action: None  # type: ignore[attr-defined]

__all__ = ["main"]
