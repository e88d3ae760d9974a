"""The controls for what a camera sends."""

from slimgui import imgui

from immersive.app.panels.form import Form, buttons, labelled, row
from immersive.scene import commands

_EYE = "The eye"


def camera_section(form: Form) -> None:
    state, finder = form.visit.state, form.visit.viewfinder
    if imgui.begin_combo(labelled("View", spare_em=6.0), state.camera or _EYE):
        for name in None, *form.visit.world.mounts.names:
            if imgui.selectable(name or _EYE, name == state.camera)[0]:
                form.send(commands.SetCamera(name))
        imgui.end_combo()
    imgui.same_line()
    if pressed := buttons("Next", "Eye"):
        form.send(commands.NextCamera() if pressed == "Next" else commands.SetCamera(None))
    if state.camera is None or finder is None:
        return
    spec, exposure_ms = finder.live.spec, 1e3 * finder.live.exposure_s
    row("Frame", f"{spec.width} x {spec.height}, {spec.adc.bits} bits, {exposure_ms:,.2f} ms")
    labelled("")
    if imgui.checkbox("Histogram", state.shows_histogram)[0]:
        form.send(commands.ShowHistogram(not state.shows_histogram))
