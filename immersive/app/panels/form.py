"""What the sections of a panel are drawn with, in the window and on the wrist alike."""

from collections.abc import Callable
from dataclasses import dataclass

from slimgui import imgui

from immersive.app.requests import Requests
from immersive.app.visit import Visit
from immersive.scene.commands import Command

LABEL_EM = 4.0
NOTICE_COLOR = (1.0, 0.8, 0.35, 1.0)
GOOD_COLOR, BAD_COLOR = (0.5, 0.9, 0.55, 1.0), (1.0, 0.45, 0.4, 1.0)
HINT_COLOR = (0.68, 0.72, 0.78, 1.0)
Parse = Callable[[str], Command]


@dataclass(frozen=True)
class Form:
    """`entry` draws a field for text, from its label, a hint and what makes a command of it."""

    visit: Visit
    asked: Requests
    entry: Callable[[str, str, Parse], None]

    def send(self, command: Command) -> None:
        self.asked.commands.append(command)


def labelled(label: str, spare_em: float = 0.0, framed: bool = True) -> str:
    """Start a row whose next widget fills it. Return that widget's hidden name."""
    if framed:
        imgui.align_text_to_frame_padding()
    _label(label)
    imgui.set_next_item_width(-1 - spare_em * imgui.get_font_size())
    return f"##{label}"


def row(label: str, text: str) -> None:
    _label(label)
    imgui.text(text)


def buttons(*labels: str) -> str | None:
    """Draw buttons side by side, and return the one that was pressed."""
    pressed = None
    for index, label in enumerate(labels):
        if index:
            imgui.same_line()
        if imgui.button(label):
            pressed = label
    return pressed


def _label(label: str) -> None:
    imgui.text_disabled(label)
    imgui.same_line(LABEL_EM * imgui.get_font_size() + imgui.get_style().window_padding[0])
