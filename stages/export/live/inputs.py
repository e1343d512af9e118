"""How the panel's inputs reach the editor. viser runs coroutines in turn on its loop, so all the panel runs there."""

import asyncio
from collections.abc import Callable
from typing import Any

import viser

PAUSE = 0.4  # s without a further value before a number counts, since viser sends each keystroke
TYPING = 1.2  # s, for text, and for a number that has shown itself to be half typed

type Act = Callable[..., None]
"""Calls a function with these arguments, says why if that is refused, and brings the panel up to date."""


def on_click(button: Any, act: Act, function: Callable[[], None]) -> None:
    @button.on_click
    async def _(event: viser.GuiEvent) -> None:
        act(function)


class Input:
    """Takes what a person enters once they pause, if it is `whole`, and never overwrites what they are typing."""

    def __init__(
        self,
        control: Any,
        act: Act,
        function: Callable[[Any], None],
        pause: float = 0.0,
        whole: Callable[[Any], bool] = lambda value: True,
    ) -> None:
        self.control = control
        self._timer: asyncio.TimerHandle | None = None
        self._wait = pause

        def enter(value: Any) -> None:
            self._timer, self._wait = None, pause
            act(function, value)

        @control.on_update
        async def _(event: viser.GuiEvent) -> None:
            if not event.client:
                return
            if self._timer:
                self._timer.cancel()
            if whole(control.value):
                self._timer = asyncio.get_running_loop().call_later(self._wait, enter, control.value)
            else:
                self._timer, self._wait = None, TYPING

    def show(self, value: Any) -> None:
        if not self._timer and self.control.value != value:
            self.control.value = value
