"""The city's traffic, played back in the scene."""

# mypy does not see the setter of a viser control's value.
# mypy: disable-error-code="misc"

import threading
import time
from collections.abc import Callable

import numpy as np
import viser
import xarray as xr

from pipeline import BuildError
from pipeline.stages.export.live.builds import Order, as_build_error
from pipeline.stages.export.shapes import FACES
from pipeline.stages.model.mesh import linear

FRAME = 1 / 15  # s
PERSON, PERSON_HEIGHT, CAR_HEIGHT = (255, 255, 255), 1.8, 1.6  # the heights in m
CARS = np.array([(250, 200, 40), (232, 66, 54), (70, 170, 250), (90, 214, 120), (250, 130, 220)])
CORNERS = np.indices((2, 2, 2)).reshape(3, -1).T - [0.5, 0, 0.5]
TRIANGLES = FACES[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3)


def poses_at(traffic: xr.Dataset, seconds: float) -> tuple[np.ndarray, np.ndarray]:
    """Each mover's (x, z) and yaw between two samples. The place is NaN for one that has left the road."""
    times = traffic["time"].values
    sample = float(np.interp(seconds, times, np.arange(len(times))))
    pair, share = [int(sample), min(int(sample) + 1, len(times) - 1)], sample % 1
    at, yaw = traffic["at"].values[pair], traffic["yaw"].values[pair]
    turn = (yaw[1] - yaw[0] + np.pi) % (2 * np.pi) - np.pi
    return at[0] + share * (at[1] - at[0]), yaw[0] + share * turn


class Replay:
    """The traffic is simulated only once someone asks to see it, and in this thread, so that no deck waits for it."""

    def __init__(
        self,
        server: viser.ViserServer,
        failed: Callable[[BuildError], None],
    ) -> None:
        self._server, self._failed = server, failed
        self._shown = server.gui.add_checkbox("Show traffic", False, disabled=True)
        self._working = server.gui.add_html('<div class="block notice">Simulating the traffic…</div>', visible=False)
        self._speed = server.gui.add_slider("Speed", 0.0, 8.0, 0.5, 1.0, hint="0 pauses")
        self._time = server.gui.add_slider("Time (s)", 0.0, 1.0, 0.1, 0.0)
        self._wanted: tuple[Order, list[float]] | None = None
        self._traffic: xr.Dataset | None = None
        self._movers: viser.BatchedMeshHandle | None = None
        self._stopped = threading.Event()
        self._thread = threading.Thread(target=self._play, daemon=True)
        self._thread.start()

    def follow(self, order: Order, city: dict | None) -> None:
        self._wanted = (order, city["origin"]) if city else None
        self._shown.disabled = not city
        self._shown.hint = "Simulated when first shown" if city else "This world has no city: give it city.at"

    def stop(self) -> None:
        self._stopped.set()
        self._thread.join()

    def _play(self) -> None:
        loaded, posed, clock, last = None, None, 0.0, time.perf_counter()
        while not self._stopped.wait(FRAME):
            wanted = self._wanted if self._shown.value else None
            if wanted is not loaded:
                loaded, posed = wanted, None
                self._load(wanted)
                last = time.perf_counter()
            passed, last = time.perf_counter() - last, time.perf_counter()
            if self._traffic is not None and self._server.get_clients():
                if self._time.value != round(clock, 1):  # someone has moved the slider
                    clock = self._time.value
                clock += passed * self._speed.value
                clock = clock if clock <= self._time.max else 0.0
                self._time.value = round(clock, 1)
                if clock != posed:
                    self._pose(self._traffic, posed := clock)

    def _load(self, wanted: tuple[Order, list[float]] | None) -> None:
        self._traffic = None
        if self._movers:
            self._movers.visible = False
        if wanted is None:
            return
        self._working.visible = True
        try:
            traffic = wanted[0].build("targets=[traffic]")["traffic"]
        except Exception as error:
            self._shown.value = False
            self._failed(as_build_error(error))
            return
        finally:
            self._working.visible = False
        kinds, count = traffic["type"].values, traffic.sizes["mover"]
        people = kinds == "person"
        self._sizes = np.insert(traffic["size"].values, 1, np.where(people, PERSON_HEIGHT, CAR_HEIGHT), axis=1)
        colours = np.where(people[:, None], PERSON, CARS[np.unique(kinds, return_inverse=True)[1] % len(CARS)])
        self._movers = self._server.scene.add_batched_meshes_simple(
            "/traffic",
            CORNERS,
            TRIANGLES,
            batched_wxyzs=np.tile([1.0, 0, 0, 0], (count, 1)),
            batched_positions=np.zeros((count, 3)),
            batched_scales=np.zeros((count, 3)),
            batched_colors=(255 * linear(colours / 255)).round().astype(np.uint8),  # as viser takes them
            position=np.array(wanted[1]),
            lod="off",
            flat_shading=True,
            cast_shadow=False,
        )
        self._time.max = float(traffic["time"].values[-1])
        self._traffic = traffic

    def _pose(self, traffic: xr.Dataset, seconds: float) -> None:
        assert self._movers
        at, yaw = poses_at(traffic, seconds)
        turns = np.zeros((len(yaw), 4), np.float32)
        turns[:, 0], turns[:, 2] = np.cos(yaw / 2), np.sin(yaw / 2)
        with self._server.atomic():
            self._movers.batched_positions = np.insert(np.nan_to_num(at), 1, 0, axis=1).astype(np.float32)
            self._movers.batched_wxyzs = turns
            self._movers.batched_scales = (self._sizes * np.isfinite(at[:, :1])).astype(np.float32)
