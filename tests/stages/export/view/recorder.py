import queue
import threading


class Recorder:
    """Stands for the page."""

    def __init__(self):
        self.events, self.shown, self.free = queue.Queue(), [], threading.Event()
        self.sketches, self.told, self.stages = [], [], []
        self.free.set()

    def asked(self):
        self.stages = []

    def building(self, stage):
        self.stages.append(stage)

    def sketch(self, level):
        self.sketches.append((level, list(self.stages)))

    def tell(self, words):
        self.told.append(words)

    def show(self, world, order, began):
        self.shown.append(world.config["grade"])
        self.events.put(("shown", world))
        self.free.wait()

    def written(self, world):
        self.events.put(("written", world))

    def unwritten(self, error):
        self.events.put(("unwritten", str(error)))

    def replaced(self, out, is_replaced):
        self.events.put(("replaced", is_replaced))

    def failed(self, error):
        self.events.put(("failed", str(error)))

    def refused(self, label, error):
        self.events.put(("refused", f"{label}: {error}"))

    def next(self, expected):
        kind, value = self.events.get(timeout=300)
        assert kind == expected, value
        return value

    def world(self):
        self.next("shown")
        return self.next("written")

    def latest_world(self):
        """After several edits at once: a world that the next edit overtakes is shown, but not written."""
        kind, value = "shown", self.next("shown")
        while kind == "shown":
            kind, value = self.events.get(timeout=300)
        assert kind == "written", value
        return value
