"""Parts as the tree of nodes that their ids spell."""

from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

from pipeline.stages.export.shapes import poses
from pipeline.stages.model.names import node_name
from pipeline.stages.model.scene import Part


@dataclass
class Node:
    """A node that only holds others has no `part`."""

    name: str
    part: Part | None = None
    children: dict[str, Node] = field(default_factory=dict)

    def child(self, name: str) -> Node:
        """It is made if it is new."""
        return self.children.setdefault(name, Node(name))

    def pose(self, parent: np.ndarray) -> np.ndarray:
        """Its place in the world, given its parent's."""
        return parent if self.part is None else poses(np.array(self.part.at), self.part.yaw, self.part.scale)


def tree_of(parts: Iterable[Part], root: str) -> Node:
    """A part that only adds markers, areas or sections has no node."""
    top = Node(root)
    for part in parts:
        if part.has_shapes or part.paths or part.labels or part.metadata or part.scene:
            node = top
            for name in map(node_name, part.id.split("/")):
                node = node.child(name)
            node.part = part
    return top
