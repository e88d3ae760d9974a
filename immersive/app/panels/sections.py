"""The controls for place, time, light and comfort."""

from msgspec.structs import replace
from slimgui import imgui

from immersive.app.panels.form import LABEL_EM, NOTICE_COLOR, Form, buttons, labelled, row
from immersive.app.parsing import parse_numbers, parse_place
from immersive.geometry.body import az_el_deg, lat_lon_deg, level_axes
from immersive.geometry.triples import moved, normalised
from immersive.geometry.vectors import length
from immersive.scene import commands
from immersive.scene.exposure import MAX_EV100, MIN_EV100
from immersive.scene.rides import ride_names
from immersive.scene.sites import site_names
from immersive.scene.state import EYE_HEIGHT_M
from immersive.sky.time import format_time, parse_time

_HOUR_S, _DAY_S = 3600.0, 86400.0
_SKIPS_S = {"-7d": -7 * _DAY_S, "-1d": -_DAY_S, "-1h": -_HOUR_S}
_SKIPS_S |= {"+1h": _HOUR_S, "+1d": _DAY_S, "+7d": 7 * _DAY_S}
_RATE_FACTORS = {"Reverse": -1.0, "Slower": 0.1, "Faster": 10.0}
_MOST_DUST = 5.0
_HOPS_M = {"100 m": 1e2, "1 km": 1e3, "10 km": 1e4}


def place_section(form: Form) -> None:
    world, rig = form.visit.world, form.visit.state.rig
    if imgui.begin_combo(labelled("Site"), world.title):
        for name in site_names():
            if imgui.selectable(name)[0]:
                form.asked.sources = (name,)
        imgui.text_disabled("More: immersive fetch, or drop a DEM here")
        imgui.end_combo()
    lat_deg, lon_deg = lat_lon_deg(rig.floor_body_m)
    floor_m = length(rig.floor_body_m) - world.body.radius_m
    ground_m = world.footing.ground_under_m(normalised(rig.floor_body_m), floor_m)
    eye_m = floor_m + EYE_HEIGHT_M - ground_m
    heading_deg, _ = az_el_deg(rig.forward_body @ level_axes(rig.up))
    row("Place", f"{lat_deg:z.5f}, {lon_deg:.5f}")
    row("Ground", f"{ground_m:z,.1f} m, eye {eye_m:,.1f} m up")
    row("Facing", f"{round(heading_deg) % 360}°, pace {rig.speed_m_s:.1f} m/s")
    form.entry("Go to", "lat, lon[, height in m]", _go_to)
    labelled("Ahead")
    if hop := buttons(*_HOPS_M):
        there = lat_lon_deg(moved(rig.floor_body_m, rig.forward_body, _HOPS_M[hop]))
        form.send(commands.GoTo(*there, max(eye_m, 0.0) if rig.flying else None))
    imgui.same_line()
    if imgui.button("Walk" if rig.flying else "Fly "):
        form.send(commands.SetFlying(not rig.flying))
    _ride_row(form)
    if world.shape is not None:
        labelled("Shape")
        if imgui.checkbox("Source mesh", form.visit.state.shows_source)[0]:
            form.send(commands.ShowSource(not form.visit.state.shows_source))


def _ride_row(form: Form) -> None:
    ride, names = form.visit.state.ride, ride_names(form.visit.world)
    if names and imgui.begin_combo(labelled("Ride"), "nothing" if ride is None else ride.name):
        for index, name in enumerate((None, *names)):
            if imgui.selectable(f"{(name or 'nothing').replace('#', ' ')}##{index}")[0]:
                form.send(commands.SetRide(name))
        imgui.end_combo()


def time_section(form: Form) -> None:
    state, clock = form.visit.state, form.visit.state.clock
    playback = "paused" if clock.paused else f"x{clock.rate:g}"
    row("UTC", f"{format_time(clock.et_s).replace('T', ' ').rstrip('Z')}  {playback}")
    form.entry("Date", "YYYY-MM-DD hh:mm", lambda text: commands.SetTime(parse_time(text)))
    labelled("")
    if skip := buttons(*_SKIPS_S):
        form.send(commands.SetTime(clock.et_s + _SKIPS_S[skip]))
    form.entry("Rate", "times real time", _rate)
    labelled("")
    pressed = buttons("Play " if clock.paused else "Pause", *_RATE_FACTORS)
    if pressed in _RATE_FACTORS:
        form.send(commands.SetPlayback(clock.rate * _RATE_FACTORS[pressed], False))
    elif pressed:
        form.send(commands.SetPlayback(clock.rate, not clock.paused))
    lighting = form.visit.world.lighting(state)
    axes = level_axes(state.rig.up)
    for name, disc in ("Sun", lighting.sun), ("Earth", lighting.earth):
        if disc is not None:
            azimuth_deg, elevation_deg = az_el_deg(disc.toward_body @ axes)
            row(name, f"azimuth {azimuth_deg:6.2f}°, elev. {elevation_deg:z6.2f}°")
    if state.sun_body is not None or form.visit.world.spins:
        imgui.text_colored(NOTICE_COLOR, "This Sun is placed, not SPICE's.")


def light_section(form: Form) -> None:
    state, stage = form.visit.state, form.visit.world.stage
    exposure = state.exposure
    slider = labelled("EV100", spare_em=LABEL_EM + 1.0)
    slid, ev100 = imgui.slider_float(slider, exposure.ev100, MIN_EV100, MAX_EV100, "%.1f")
    imgui.same_line()
    toggled, automatic = imgui.checkbox("Auto", exposure.automatic)
    if toggled or slid:
        changed = replace(exposure, ev100=ev100, automatic=automatic and not slid)
        form.send(commands.SetExposure(changed))
    labelled("Lamps")
    if imgui.checkbox("Helmet", state.helmet_lamps)[0]:
        form.send(commands.SetHelmetLamps(not state.helmet_lamps))
    imgui.same_line()
    imgui.begin_disabled(not stage.has_lamps)
    if imgui.checkbox("Vehicles", stage.any_lit(state.vehicle_lamps))[0]:
        form.send(commands.SetVehicleLamps())
    imgui.end_disabled()
    labelled("Visor")
    for visor in "clear", "gold":
        if imgui.radio_button(visor.title(), exposure.visor == visor):
            form.send(commands.SetVisor(visor))
        imgui.same_line()
    if imgui.checkbox("Trails", state.shows_trails)[0]:
        form.send(commands.ShowTrails(not state.shows_trails))
    labelled("Shadow")
    if imgui.checkbox("My own", state.shows_suit)[0]:
        form.send(commands.ShowSuit(not state.shows_suit))
    imgui.same_line()
    if imgui.checkbox("Show pages", state.shows_pages)[0]:
        form.send(commands.ShowPages(not state.shows_pages))
    if (dust := form.visit.world.dust_in(state)) is not None:
        slid, dust = imgui.slider_float(labelled("Dust"), dust, 0.0, _MOST_DUST, "depth %.2f")
        if slid:
            form.send(commands.SetDust(dust))


def comfort_section(form: Form) -> None:
    old = form.visit.state.comfort
    _, seated = imgui.checkbox("Seated", old.seated)
    imgui.same_line()
    _, vignette = imgui.checkbox("Vignette", old.vignette)
    imgui.same_line()
    if imgui.button("Recentre"):
        form.send(commands.Recentre())
    shown = "snaps by %.0f°" if old.snap_turn_deg else "smooth"
    turned, snap_deg = imgui.slider_float(labelled("Turn"), old.snap_turn_deg, 0, 90, shown)
    comfort = replace(old, seated=seated, vignette=vignette)
    if turned or comfort != old:
        form.send(commands.SetComfort(replace(comfort, snap_turn_deg=snap_deg)))


def file_buttons(form: Form) -> None:
    form.asked.save |= imgui.button(f"Save scene{' *' * form.visit.unsaved}###Save")
    imgui.same_line()
    form.asked.screenshot |= imgui.button("Screenshot")


def _go_to(text: str) -> commands.GoTo:
    return commands.GoTo(*parse_place(text, "The place", third="HEIGHT"))


def _rate(text: str) -> commands.SetPlayback:
    return commands.SetPlayback(parse_numbers(text, "The rate", "N")[0], False)
