"""The names that parts claim, of which no two may be one."""

from typing import Any

from pipeline import BuildError
from pipeline.stages.model.names import node_name
from pipeline.stages.model.scene import Part

OUR_SECTIONS = ("format", "markers", "places", "roads", "paths")
SEEDS_SECTIONS = ("way", "town", "spur", "city")


class Names:
    """Nodes' names become files', so case does not tell two apart."""

    def __init__(self, seeds: bool) -> None:
        self._stages: dict[tuple[str, str], str] = {}
        self._nodes: dict[str, tuple[str, bool]] = {}  # its spelling, and whether parts may stand under it
        ours = OUR_SECTIONS if seeds else OUR_SECTIONS + SEEDS_SECTIONS
        self._sections: dict[str, Any] = dict.fromkeys(ours) | {"buildings": [], "junctions": []}

    def claim(self, stage: str, part: Part) -> None:
        steps = [node_name(step) for step in part.id.split("/")]
        holders = ["/".join(steps[:count]) for count in range(1, len(steps) + 1)]
        held = [each.name for each in part.paths] + [each.name for each in part.labels]
        held += [each.name for each in part.instances] + ["Meshes", "Solid"] * part.has_shapes
        leaves = [f"{holders[-1]}/{node_name(name)}" for name in held]
        claims = [
            *(("nodes", node.lower(), node) for node in (holders[-1], *leaves)),
            *(("markers", marker.name, marker.name) for marker in part.markers),
            *(("places", area.name, area.name) for area in part.areas),
            *(("roads", each.name, each.name) for each in part.paths if each.is_road),
        ]
        for kind, key, name in claims:
            if (kind, key) in self._stages:
                by = self._stages[kind, key]
                raise BuildError(f"Stage {stage}: the name {name!r} is already taken among the {kind}, by {by}.")
            self._stages[kind, key] = stage
        for node, holds in [*((each, True) for each in holders), *((each, False) for each in leaves)]:
            other, other_holds = self._nodes.setdefault(node.lower(), (node, holds))
            if other != node:
                raise BuildError(f"Stage {stage}: the nodes {other} and {node} differ only by case. Rename one.")
            if other_holds != holds:
                raise BuildError(f"Stage {stage}: the name {node!r} is already taken among the nodes.")
        for name, section in part.sections.items():
            if name in self._sections and not all(isinstance(each, list) for each in (section, self._sections[name])):
                raise BuildError(f"Stage {stage}: markers.json already has a section {name!r}. Give it another name.")
            self._sections[name] = section
