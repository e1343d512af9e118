"""The materials that a user's game has in place of ours."""

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Annotated

from pipeline import InputError, Key, did_you_mean
from pipeline.stages.model.names import IN_GAME


@dataclass(frozen=True)
class OwnArt:
    """With `stand_ins`, nothing that lies in the game is used, so that the world loads without it."""

    materials: dict[str, str | None] = field(default_factory=dict)
    stand_ins: bool = False

    @property
    def replaced(self) -> dict[str, str]:
        return {name: path for name, given in self.materials.items() if (path := self.usable(given))}

    def usable(self, path: str | None) -> str | None:
        return None if self.stand_ins and (path or "").startswith(IN_GAME) else path

    def check(self, known: Collection[str]) -> None:
        for name, path in self.materials.items():
            if name not in known:
                raise InputError(
                    f"export.materials.{name}: there is no such material.{did_you_mean(name, known)} "
                    f"Materials: {', '.join(sorted(known))}."
                )
            if path is not None and not path.startswith(IN_GAME):
                raise InputError(f"export.materials.{name}: expected a res:// path in your game, got {path}.")


OwnArtConfig = Annotated[OwnArt, Key("export")]
