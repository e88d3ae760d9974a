"""The window's panel, with its notices and its help."""

from functools import partial
from typing import TYPE_CHECKING

from slimgui import imgui

from immersive.app.panels import sections
from immersive.app.panels.camera_section import camera_section
from immersive.app.panels.crew_section import crew_section
from immersive.app.panels.dig_section import arm_section, dig_button, dig_section
from immersive.app.panels.form import HINT_COLOR, NOTICE_COLOR, Form, Parse, labelled
from immersive.app.panels.help_sheet import draw_help
from immersive.app.panels.plan_sections import SECTIONS
from immersive.app.panels.rock_section import RockSection
from immersive.app.panels.wall_section import wall_section
from immersive.app.requests import Requests
from immersive.app.visit import Visit
from immersive.app.window_controls import WindowControls

if TYPE_CHECKING:
    from immersive.app.wall.master import Wall

_WIDTH_EM = 24.0
_FRAME_TIME_SMOOTHING = 0.1
_DIG_HINT = "Drag moves the tool. While dragging, the\nwheel lifts it and Z, X tip it. Esc stops."
_FIXED = imgui.WindowFlags.ALWAYS_AUTO_RESIZE | imgui.WindowFlags.NO_FOCUS_ON_APPEARING


class WindowPanel:
    def __init__(self, controls: WindowControls, wall: "Wall | None" = None) -> None:
        self._wall = wall
        self.visible, self.help_visible = True, False
        self._controls, self._rock_section = controls, RockSection()
        self._frame_s, self._digging, self._planning = 0.0, False, False
        self._typed: dict[str, str] = {}
        self._focus: str | None = None

    def type_in(self, label: str) -> None:
        """Give the keyboard to the field with this label."""
        self.visible, self._planning, self._focus = True, False, label

    def turn_page(self, asked: bool) -> None:
        """Change between the planning controls and the others."""
        if asked:
            self.visible, self._planning = True, not (self._planning and self.visible)

    def count_frame(self, dt_s: float) -> None:
        self._frame_s += (dt_s - self._frame_s) * (_FRAME_TIME_SMOOTHING if self._frame_s else 1)

    def draw(self, visit: Visit, headset: str | None, asked: Requests) -> None:
        width_px = _WIDTH_EM * imgui.get_font_size()
        form = Form(visit, asked, partial(self._entry, visit, asked))
        digging = visit.state.dig is not None
        if self.visible:
            imgui.set_next_window_pos((8, 8), imgui.Cond.FIRST_USE_EVER)
            imgui.set_next_window_size((width_px, 0))
            imgui.set_next_window_bg_alpha(0.88)
            # While a dig has a window of its own, this one folds away from the bin.
            if self._focus or self._digging != digging:
                imgui.set_next_window_collapsed(digging and not self._focus)
            self._digging = digging
            level = visit.governor.level if visit.governor else 0
            quality = visit.renderer.quality.name + f" -{level}" * bool(level)
            title = f"Immersive  {1e3 * self._frame_s:.1f} ms, {quality}###Immersive"
            if imgui.begin(title, flags=imgui.WindowFlags.NO_FOCUS_ON_APPEARING)[0]:
                imgui.push_style_color(imgui.Col.TEXT_DISABLED, HINT_COLOR)
                self._sections(form, headset)
                imgui.pop_style_color()
            imgui.end()
            if digging:
                self._dig_window(form, width_px)
            if self._wall is not None:
                self._wall_window(self._wall, asked, width_px)
        if self.help_visible:
            self.help_visible = draw_help(self._controls, digging, width_px + 16)
        if notice := visit.notice:
            screen_px = imgui.get_io().display_size
            imgui.set_next_window_pos((screen_px[0] / 2, screen_px[1] - 12), pivot=(0.5, 1.0))
            plain = imgui.WindowFlags.NO_DECORATION | imgui.WindowFlags.NO_INPUTS
            imgui.begin("Notice", flags=_FIXED | plain)
            imgui.push_text_wrap_pos(min(2 * width_px, screen_px[0] - 24))
            imgui.text_colored(NOTICE_COLOR, notice)
            imgui.pop_text_wrap_pos()
            imgui.end()

    def _dig_window(self, form: Form, width_px: float) -> None:
        """It keeps to the corner under the camera's screen."""
        right_px, bottom_px = imgui.get_io().display_size
        imgui.set_next_window_pos((right_px - 8, bottom_px - 8), pivot=(1.0, 1.0))
        imgui.set_next_window_size((width_px, 0))
        imgui.set_next_window_bg_alpha(0.88)
        if imgui.begin("Dig", flags=imgui.WindowFlags.NO_FOCUS_ON_APPEARING)[0]:
            imgui.push_style_color(imgui.Col.TEXT_DISABLED, HINT_COLOR)
            dig_section(form)
            arm_section(form)
            imgui.text_disabled(_DIG_HINT)
            imgui.pop_style_color()
        imgui.end()

    def _wall_window(self, wall: "Wall", asked: Requests, width_px: float) -> None:
        corner_px = imgui.get_io().display_size[0] - 8, 8
        imgui.set_next_window_pos(corner_px, imgui.Cond.FIRST_USE_EVER, pivot=(1.0, 0.0))
        imgui.set_next_window_size((width_px, 0))
        imgui.set_next_window_bg_alpha(0.88)
        if imgui.begin("Wall", flags=imgui.WindowFlags.NO_FOCUS_ON_APPEARING)[0]:
            imgui.push_style_color(imgui.Col.TEXT_DISABLED, HINT_COLOR)
            wall_section(wall, asked)
            imgui.pop_style_color()
        imgui.end()

    def _sections(self, form: Form, headset: str | None) -> None:
        if form.visit.state.duty is not None and not self._planning:
            crew_section(form)
            if imgui.collapsing_header("Place, time and light")[0] or self._focus:
                self._visit_sections(form, headset)
        elif self._planning:
            for title, section in SECTIONS.items():
                imgui.separator_text(title)
                section(form)
        else:
            self._visit_sections(form, headset)
        imgui.separator()
        self.turn_page(imgui.button("Back" if self._planning else "Plan"))
        imgui.same_line()
        sections.file_buttons(form)
        imgui.same_line()
        self.help_visible ^= imgui.button("Help")

    def _visit_sections(self, form: Form, headset: str | None) -> None:
        sections.place_section(form)
        imgui.separator_text("Time")
        sections.time_section(form)
        imgui.separator_text("Light")
        sections.light_section(form)
        imgui.separator_text("Camera")
        camera_section(form)
        imgui.separator_text("Rocks")
        self._rock_section(form)
        imgui.separator_text("Soil")
        dig_button(form)
        if headset is not None:
            imgui.separator_text(f"Headset: {headset}")
            sections.comfort_section(form)

    def _entry(self, visit: Visit, asked: Requests, label: str, hint: str, parse: Parse) -> None:
        """A field that sends a command on Enter, and keeps text that it cannot read."""
        name = labelled(label)
        if self._focus == label:
            self._focus = None
            imgui.set_keyboard_focus_here()
        entered, self._typed[label] = imgui.input_text_with_hint(
            name, hint, self._typed.get(label, ""), imgui.InputTextFlags.ENTER_RETURNS_TRUE
        )
        if entered and self._typed[label].strip():
            with visit.telling_refusals():
                asked.commands.append(parse(self._typed[label]))
                self._typed[label] = ""
