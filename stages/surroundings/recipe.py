"""The command that a report offers for building its world again."""

from pathlib import Path
from typing import Any

from pipeline import on_plan, parse_override


@on_plan
def offer_recipe(config: dict[str, Any], out: Path, recipe: list[str]) -> None:
    """How strictly a world is built is no part of it, and the seeds' world has no pins."""
    idle = {"draft", "pins"} if config.get("places") is None else {"draft"}
    recipe[:] = [word for word in recipe if parse_override(word).key not in idle]
    if config["report"]["overrides"] is None:
        config["report"]["overrides"] = recipe
