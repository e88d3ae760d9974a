"""Choosing the displays, and running on them."""

import dataclasses
import logging
import tomllib
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import replace

from displays.context import OffscreenContext, has_desktop
from displays.errors import DisplayError
from displays.headset import Headset
from displays.headset.frame import USUAL_PERIOD_S
from immersive.app.folders import check_folder
from immersive.app.planning.staging import mapping_from, opening, staged
from immersive.app.report import RunReport, report_of
from immersive.app.training.options import Sharing
from immersive.app.training.session import Session
from immersive.errors import ImmersiveError
from immersive.files import read_text, shipped
from immersive.render.quality import quality_named
from immersive.scene import commands
from immersive.scene.dig_spec import DigSpec
from immersive.scene.sites import Source
from immersive.scene.state import Comfort, State
from immersive.scene.viewpoint import Viewpoint, place
from immersive.scene.world import World
from immersive.simulation.step import apply

if TYPE_CHECKING:
    from displays.stream.far_window import FarWindow
    from displays.window import Window
    from immersive.app.visit import Visit
    from immersive.app.wall.options import WallOptions

DISPLAYS = ("auto", "xr", "window", "browser", "none")
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class RunOptions:
    """Beside a `wall`, `display` is the master's own."""

    display: str
    frames: int | None
    rate: float
    fov_deg: float
    size_px: tuple[int, int]
    quality: str | None
    seated: bool
    folder: Path
    scene_file: Path | None = None
    wall: "WallOptions | None" = None
    dig: DigSpec = dataclasses.field(default_factory=DigSpec)
    demo: bool = False
    camera: str | None = None
    trick: Source | None = None
    sharing: Sharing = dataclasses.field(default_factory=Sharing)
    governor: bool | None = None


def launch(world: World, viewpoint: Viewpoint, options: RunOptions) -> RunReport:
    if options.display not in DISPLAYS:
        raise ImmersiveError(
            f"--console {options.display!r} is not known. Use auto, xr, window, browser or none."
        )
    if options.frames is not None and options.frames < 1:
        raise ImmersiveError("--frames must be 1 or more.")
    world.mounts.check()
    if options.trick is not None:
        mapping_from(options.trick)
    state = place(world, viewpoint).state
    state = apply(world, state, commands.SetPlayback(options.rate, False), None)
    state = apply(world, state, commands.SetCamera(options.camera), None)
    state = replace(state, comfort=Comfort(seated=options.seated))
    if not world.ephemeris.available and viewpoint.sun is None and viewpoint.sun_dir is None:
        _log.warning("No kernel places this body, so its Sun is made up. See --kernel and --sun.")

    with ExitStack() as stack:
        session = Session(world, options.sharing, options.folder, options.display == "browser")
        stack.callback(session.close)
        window = _open_context(stack, options, session)
        headset = None
        if options.display in ("auto", "xr"):
            headset = open_headset(stack, required=options.display == "xr")
        if window is None and headset is None and options.wall is None and not session.active:
            # This imports OpenGL, which has to wait for the context.
            from immersive.app.tour import write_tour

            check_folder(options.folder, "Give another --out.")
            _log.info("There is no headset and no desktop, so here are some views of the site.")
            if options.dig.device or options.dig.emulate:
                _log.warning("Views need no haptic device. `immersive haptics test` tries one.")
            quality = quality_named(options.quality or "high")
            with staged(world, state, options.trick) as still:
                return write_tour(world, still, quality, options)
        report = _run(stack, world, state, options, session, window, headset)
    return session.concluded(report)


def _run(
    stack: ExitStack,
    world: World,
    state: State,
    options: RunOptions,
    session: Session,
    window: "Window | FarWindow | None",
    headset: Headset | None,
) -> RunReport:
    from immersive.app.errands import Errands
    from immersive.app.loop import Loop

    desk = wrist = wall = None
    if options.wall is not None:
        from immersive.app.wall.master import Wall

        wall = stack.enter_context(closing(Wall(options.wall, options.folder, options.quality)))
        # The nodes load while the master does.
        wall.enter(world)
    if window is not None:
        from immersive.app.desk import Desk

        desk = Desk(window, wall)
    if headset is not None:
        from immersive.app.panels.wrist import WristPanel

        wrist = stack.enter_context(closing(WristPanel(wall)))
    errands = stack.enter_context(closing(Errands(world, options.scene_file, options.folder)))
    visit = _fitted_visit(world, opening(world, state), options, headset)
    loop = Loop(visit, headset, desk, errands, wrist, wall)
    stack.callback(lambda: loop.visit.close())
    visit.keep_company(session.company(stack, bool(desk or headset), wall))
    stack.enter_context(session.remembering(loop))
    visit.begin(options.demo)
    if options.trick is not None:
        visit.planner.connect(options.trick, state)
    if desk or headset:
        visit.arrive()
    _log.info("Standing in %s.", world.title)
    try:
        loop.run(options.frames)
    except KeyboardInterrupt:
        _log.info("Stopped.")
    finally:
        loop.visit.end_dig()
        errands.rescue(loop.visit)
    own = options.display if options.display == "browser" else "window" if window else "none"
    display = "wall" if wall else "xr" if headset else own
    report = report_of(loop.visit.world, loop.visit.state, display, loop.frames, loop.views)
    written = None if errands.scene_file is None else str(errands.scene_file)
    return dataclasses.replace(report, scene_file=written, dig=loop.visit.cockpit.digger.summary)


def _fitted_visit(
    world: World, state: State, options: RunOptions, headset: Headset | None
) -> "Visit":
    from immersive.app.governor import Governor
    from immersive.app.presets import candidates, first_in_time
    from immersive.app.visit import WINDOW_PERIOD_S, Visit
    from immersive.render.gl.driver import current_driver

    software, worn = current_driver().software, headset is not None
    if software and options.quality is None:
        _log.info("No GPU was found, so the quality is low. `immersive doctor` says more.")
    visit = first_in_time(
        candidates(options.quality),
        lambda quality: Visit(world, state, quality, options.fov_deg, worn, options.dig),
        options.size_px if headset is None else headset.size_px,
        worn,
        USUAL_PERIOD_S if worn else WINDOW_PERIOD_S,
    )
    # No step would bring a software renderer near a display's rate.
    if not software if options.governor is None else options.governor:
        visit.governor = Governor()
    return visit


def _open_context(
    stack: ExitStack, options: RunOptions, session: Session
) -> "Window | FarWindow | None":
    if options.display not in ("none", "browser") and has_desktop():
        from displays.window import Window

        return stack.enter_context(closing(Window("Immersive", options.size_px)))
    if options.display == "window":
        raise ImmersiveError(
            "There is no desktop to open a window on: DISPLAY is not set, or does not answer. "
            "`immersive render` needs none."
        )
    stack.enter_context(closing(OffscreenContext()))
    if options.display != "browser" or (portal := session.kit.portal) is None:
        return None
    from displays.stream.far_window import FarWindow

    far = FarWindow(options.size_px, portal.events, session.kit.stream)
    return stack.enter_context(closing(far))


def open_headset(stack: ExitStack, required: bool) -> Headset | None:
    bindings = tomllib.loads(read_text(shipped("config") / "bindings" / "headset.toml"))
    try:
        return stack.enter_context(closing(Headset(bindings, "Immersive")))
    except DisplayError as error:
        if required:
            raise
        _log.debug("No headset: %s", error)
        return None
