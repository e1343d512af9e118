"""What the panel and the terminal say of each build."""

import base64
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import viser

from pipeline import BuildError, World, complain, relative_path, say, show_kept
from pipeline.stages.export.pages.markup import Markup, copyable, figure_label, figure_text, tag

MOST_ROWS = 60


class Status:
    """A refusal and what was told stay until the next change, and a failure until the next good world."""

    def __init__(self, gui: viser.GuiApi) -> None:
        gui.add_html(str(tag("style", Markup(Path(__file__).with_name("panel.css").read_text(encoding="utf-8")))))
        self._status = gui.add_html("")
        self.write_again = gui.add_button("Write this world's files again", color="orange", visible=False)
        with gui.add_folder("Command line", order=1e6):
            self._command = gui.add_html("")
        with gui.add_folder("Stages that ran", order=1e6 + 1):
            self._stages = gui.add_html("")
        with gui.add_folder("Figures", order=1e6 + 2):
            self._figures = gui.add_html("")
        self._drawn: list[dict[str, Any]] = []
        self._summary, self._files, self._work = "", "", "Starting…"
        self._failure: BuildError | None = None
        self._refusal: tuple[str, BuildError] | None = None
        self._told: list[str] = []
        self._breaches: list[str] = []
        self._kept: list[str] = []  # for as long as the editor runs
        self._notes: Sequence[str] | None = None
        self._paint()

    @property
    def is_failing(self) -> bool:
        return self._failure is not None

    def asked(self) -> None:
        self._refusal, self._told = None, []
        self.building("")

    def building(self, stage: str) -> None:
        self._work = f"Building {stage}…" if stage else "Building…"
        self._paint()

    def tell(self, words: str) -> None:
        if words:
            self._told.append(words)
            self._paint()
            say(words)

    def shown(self, world: World, summary: str, command: str) -> None:
        self._drawn, self._summary, self._files = _ran(world), summary, "Writing files…"
        self._work, self._failure, self._breaches = "", None, world.breaches
        # A note that this change brought, such as that the city no longer fits, is news.
        self._told += [note for note in world.notes if self._notes is not None and note not in self._notes]
        self._notes, self.write_again.visible = world.notes, False
        self._command.content = str(tag("div", copyable(command), id="command", class_="block"))
        self._list(world, self._drawn)
        self._paint()
        say(f"{summary} {command}")

    def written(self, world: World) -> None:
        self._files, self.write_again.visible = "Files are up to date.", False
        out = relative_path(str(world.out))
        self._kept += [f"Your edited {path} was moved to {out}/{place}." for path, place in world.changes.kept.items()]
        self._list(world, self._drawn + _ran(world))
        self._paint()
        show_kept(world.out, world.changes)
        say(f"Files in {world.out}: {len(world.changes.written):,} written.")

    def unwritten(self, error: BuildError) -> None:
        self._files, self.write_again.visible = "The files are not written.", True
        if not self._failure:
            self._refusal = "The files are not written.", error
            complain(f"error: {error}")
        self._paint()

    def replaced(self, out: Path, is_replaced: bool) -> None:
        name = relative_path(str(out))
        self._files = f"The files in {name} have been replaced or removed." if is_replaced else "Files are up to date."
        self.write_again.visible = is_replaced
        self._paint()

    def failed(self, error: BuildError) -> None:
        self._work, self._failure = "", error
        self._paint()
        complain(f"error: {error}")

    def refused(self, label: str, error: BuildError) -> None:
        self._work, self._refusal = "", (label and f"Refused: {label}.", error)
        self._told = [] if label else self._told
        self._paint()
        complain(f"error: {error}")

    def dismiss(self) -> None:
        self._refusal = None
        self._paint()

    def _paint(self) -> None:
        heading, error = self._refusal or ("", self._failure)
        last = " The last good world is shown." if self._summary else ""
        if self._work:
            state = self._work
        elif self._failure:
            state = f"The build failed.{last}"
        elif heading.startswith("Refused"):
            state = f"{heading}{last}"
        else:
            state = f"{self._files} {self._summary}"
        draft = ["This is a draft, which breaks rules.", *self._breaches] if self._breaches else []
        self._status.content = str(
            tag(
                "div",
                tag("div", state, id="state", class_="block"),
                error and tag("div", str(error), _pictures(error), id="error", role="alert", class_="block"),
                [
                    tag("div", "\n".join(lines), id=name, class_="block notice")
                    for name, lines in (("told", self._told), ("faults", draft), ("kept", self._kept))
                    if lines
                ],
                id="status",
            )
        )

    def _list(self, world: World, ran: Sequence[dict[str, Any]]) -> None:
        rows = [_row(stage["name"], f"{1000 * stage['seconds']:,.0f} ms", stage["reason"]) for stage in ran[:MOST_ROWS]]
        more = f"and {len(ran) - MOST_ROWS:,} more" if len(ran) > MOST_ROWS else None
        self._stages.content = str(tag("div", rows or "None: all were cached.", more, id="stages", class_="block"))
        figures = [_row(figure_label(name), figure_text(name, value)) for name, value in world.figures.items()]
        notes = [tag("p", note) for note in world.notes]
        self._figures.content = str(tag("div", figures, notes, id="figures", class_="block"))


def _pictures(error: BuildError) -> list[Markup]:
    return [
        tag("img", src=f"data:image/png;base64,{base64.b64encode(data).decode()}", alt=path)
        for path, data in error.files.items()
        if path.endswith(".png")
    ]


def _ran(world: World) -> list[dict[str, Any]]:
    return [stage for stage in world.stages if stage["status"] == "ran"]


def _row(name: str, value: str, hint: str | None = None) -> Markup:
    return tag("div", tag("span", name), tag("span", value), title=hint, class_="row")
