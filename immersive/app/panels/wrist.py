"""The wrist panel: the window's sections, a tab each, and a keypad in place of a keyboard."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import TYPE_CHECKING, TypeVar

from slimgui import imgui

from displays.texture_panel import TexturePanel
from immersive.app.panels import sections
from immersive.app.panels.camera_section import camera_section
from immersive.app.panels.crew_section import crew_section
from immersive.app.panels.dig_section import arm_section, dig_section
from immersive.app.panels.form import HINT_COLOR, NOTICE_COLOR, Form, Parse, labelled
from immersive.app.panels.plan_sections import SECTIONS
from immersive.app.panels.rock_section import RockSection
from immersive.app.panels.wall_section import wall_section
from immersive.app.requests import Requests
from immersive.app.visit import Visit

if TYPE_CHECKING:
    from immersive.app.wall.master import Wall

T = TypeVar("T")
SIZE_PX = 680, 578
_SCALE = 2.0
_INTERVAL_S = 1 / 15
_KEYS = (
    ("7", "8", "9", "Erase"),
    ("4", "5", "6", "Space"),
    ("1", "2", "3", "Cancel"),
    ("-", "0", ".", ":", ",", "Enter"),
)
_MAX_CHARACTERS = 40


def _light_and_camera(form: Form) -> None:
    sections.light_section(form)
    camera_section(form)


class WristPanel:
    """The GL context must be current."""

    def __init__(self, wall: "Wall | None" = None) -> None:
        self._surface = TexturePanel(SIZE_PX, _SCALE)
        self._tabs: dict[str, Callable[[Form], None]] = {
            "Place": sections.place_section,
            "Time": sections.time_section,
            "Light": _light_and_camera,
            "Rocks": RockSection(),
            "Dig": lambda form: dig_section(form, "The grip steers. A stick's click stops."),
            "Arm": arm_section,
            "Comfort": sections.comfort_section,
        }
        if wall is not None:
            self._tabs["Wall"] = lambda form: wall_section(wall, form.asked, rows=4)
        self._field: tuple[str, str, Parse] | None = None
        self._typed, self._planning, self._with_crew = "", False, True
        self._waited_s, self._pressed = _INTERVAL_S, False
        self._shown_by: Visit | None = None

    def close(self) -> None:
        self._surface.close()

    def draw(
        self,
        visit: Visit,
        pointer: tuple[float, float] | None,
        pressed: bool,
        dt_s: float,
        asked: Requests,
    ) -> None:
        """Redraw now and then, and at once for a press or a release, so that none is missed."""
        self._waited_s += dt_s
        if self._waited_s < _INTERVAL_S and pressed == self._pressed and visit is self._shown_by:
            return
        form = Form(visit, asked, self._entry)
        self._surface.draw(lambda: self._build(form), pointer, pressed, self._waited_s)
        self._waited_s, self._pressed = 0.0, pressed
        if visit is not self._shown_by:
            self._shown_by = visit
            visit.renderer.finish.overlays.use_panel(self._surface.texture)

    def _build(self, form: Form) -> None:
        imgui.push_style_color(imgui.Col.TEXT_DISABLED, HINT_COLOR)
        if self._field is not None:
            self._keypad(form, *self._field)
        elif self._narrowly(lambda: imgui.begin_tab_bar("Sections")):
            for title, section in self._page(form).items():
                if self._narrowly(partial(imgui.begin_tab_item, title))[0]:
                    section(form)
                    imgui.end_tab_item()
            imgui.end_tab_bar()
            imgui.separator()
            sections.file_buttons(form)
            imgui.same_line()
            self._planning ^= imgui.button("Back" if self._planning else "Plan")
            if form.visit.state.duty is not None and not self._planning:
                imgui.same_line()
                self._with_crew ^= imgui.button("More" if self._with_crew else "Crew")
        imgui.push_text_wrap_pos(0.0)
        imgui.text_colored(NOTICE_COLOR, form.visit.notice)
        imgui.pop_text_wrap_pos()
        imgui.pop_style_color()

    def _page(self, form: Form) -> Mapping[str, Callable[[Form], None]]:
        if self._planning:
            return SECTIONS
        if form.visit.state.duty is None or not self._with_crew:
            return self._tabs
        return {"Crew": crew_section} | {
            tab: self._tabs[tab] for tab in ("Light", "Dig", "Comfort")
        }

    def _narrowly(self, draw: Callable[[], T]) -> T:
        """A wall's tab fits only if all are narrower."""
        x_px, y_px = imgui.get_style().frame_padding
        x_px *= 0.3 if "Wall" in self._tabs else 1.0
        imgui.push_style_var(imgui.StyleVar.FRAME_PADDING, (x_px, y_px))
        drawn = draw()
        imgui.pop_style_var()
        return drawn

    def _entry(self, label: str, hint: str, parse: Parse) -> None:
        if imgui.button(f"{hint}{labelled(label)}", (-1, 0)):
            self._field, self._typed = (label, hint, parse), ""

    def _keypad(self, form: Form, label: str, hint: str, parse: Parse) -> None:
        imgui.text_disabled(f"{label}: {hint}")
        imgui.text(f"{self._typed}_")
        gap_px = imgui.get_style().item_spacing[0]
        for keys in _KEYS:
            width_px = (imgui.get_content_region_avail()[0] + gap_px) / len(keys) - gap_px
            for key in keys:
                if imgui.button(key, (width_px, 2.5 * imgui.get_font_size())):
                    self._press(form, key, parse)
                imgui.same_line()
            imgui.new_line()

    def _press(self, form: Form, key: str, parse: Parse) -> None:
        if key == "Enter":
            with form.visit.telling_refusals():
                form.send(parse(self._typed))
                self._field = None
        elif key == "Cancel":
            self._field = None
        elif key == "Erase":
            self._typed = self._typed[:-1]
        else:
            self._typed = (self._typed + (" " if key == "Space" else key))[:_MAX_CHARACTERS]
