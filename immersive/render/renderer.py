"""The one renderer: a world, a state and some views in, a picture out."""

from collections.abc import Hashable, Sequence

from msgspec.structs import replace
from OpenGL import GL

from immersive.errors import ImmersiveError
from immersive.geometry.view import View
from immersive.render.air import Air
from immersive.render.camera import Camera
from immersive.render.clipmap import Clipmap
from immersive.render.finish import Finish
from immersive.render.focus import Focus, focus_of
from immersive.render.gl.driver import current_driver
from immersive.render.gl.resources import Resources
from immersive.render.gl.timing import PassTimer
from immersive.render.grain import Grain
from immersive.render.ground import Ground, HeightGround
from immersive.render.ground_mesh import GroundMesh
from immersive.render.inset import Inset
from immersive.render.lamps import LampBlock
from immersive.render.macros import shader_macros
from immersive.render.meter import Meter
from immersive.render.objects.objects import Objects
from immersive.render.plan_drawing import PlanDrawing
from immersive.render.quality import Quality
from immersive.render.raster import Queues
from immersive.render.savings import NONE, Savings
from immersive.render.shading import Shading
from immersive.render.shape.ground import ShapeBasis, ShapeGround
from immersive.render.skyline import Skyline
from immersive.render.soil.digging import Digging
from immersive.render.target import Target, TargetProgram
from immersive.render.trails import Trails
from immersive.render.views import ViewBlock
from immersive.render.vision import Vision
from immersive.scene.state import Editing, State
from immersive.scene.world import World


class Renderer:
    """Draws one group of views, which share their ground. Its GL context must be current.

    It keeps the images for the last `sizes` sizes of picture.
    """

    def __init__(self, world: World, quality: Quality, sizes: int = 1) -> None:
        self.world, self.quality = world, quality
        self.driver = current_driver()
        self.owner = owner = Resources()
        try:
            self.timer = PassTimer(owner)
            shape, software = world.shape, self.driver.software
            self.basis = basis = (
                ShapeBasis(owner, shape, quality)
                if shape
                else Clipmap(owner, world.surface, quality)
            )
            self.macros = macros = shader_macros(world, quality, self.driver, basis)
            self._queues = queues = Queues(owner, macros)
            self.shading = Shading(owner, basis, world.material, macros, software)
            self.objects = Objects(owner, world, basis, quality, macros, queues)
            self.ground: Ground
            if isinstance(basis, Clipmap):
                mesh = GroundMesh(owner, basis, macros, queues)
                self.ground = HeightGround(basis, Skyline(owner, basis, quality, macros), mesh)
            elif shape is not None:
                self.ground = ShapeGround(owner, shape, basis, self.objects, quality, software)
            self.digging = Digging(owner, world, basis, self.objects, macros, quality, software)
            self.meter = Meter(owner, macros)
            self.vision = Vision(owner, macros)
            self.finish = Finish(owner, basis, macros, software)
            self._grain = None if world.surface.detail is None else Grain(owner, macros)
            self._air = Air(owner, world) if macros["AIR"] else None
            self._trails = Trails(owner, world, basis, macros)
            self.plan = PlanDrawing(owner, world, basis, macros, software)
            self._coarse_depth = TargetProgram(owner, "coarse_depth.comp.glsl", macros)
            self._views, self._lamps = ViewBlock(owner), LampBlock(owner)
        except BaseException:
            owner.close()
            raise
        # Whether the layers of a bare picture are traced again on the DEMs themselves.
        self.exact = quality.exact_layers and world.surface.detail is None and shape is None
        self._sizes, self._targets = sizes, dict[tuple[object, ...], Target]()
        self._target: Target | None = None
        self._camera: Camera | None = None

    def close(self) -> None:
        while self._targets:
            self._targets.popitem()[1].owner.close()
        self.owner.close()

    def target(self, size_px: tuple[int, int], layers: int, precise: bool = False) -> Target:
        """Return the images for a size, and draw into them from now on."""
        key = size_px, layers, precise
        if key not in self._targets:
            samples = self.quality.live_samples
            most_px = self.driver.max_size_px // (1 if precise or samples == 1 else 2)
            if max(size_px) > most_px:
                raise ImmersiveError(
                    f"A picture of {size_px[0]} x {size_px[1]} is beyond this GPU's limit of "
                    f"{most_px} pixels a side. Give a smaller --size, or --scale for a wall."
                )
            if len(self._targets) >= self._sizes:
                self._targets.pop(next(iter(self._targets))).owner.close()
            self._targets[key] = Target(Resources(), size_px, layers, precise, samples)
        return self._use(self._targets[key])

    def settle(
        self, state: State, views: Sequence[View], wholly: bool = True, for_stills: bool = False
    ) -> None:
        """Wait until the ground, the rocks and their light are complete for these views.

        Unless `wholly`, wait for the ground, its shadows and a few rocks. The rest streams in.
        `for_stills` promises that only precise targets will be drawn until the next call.
        """
        # Dust is lit at places that no depth shows.
        self.ground.gather_lazily(for_stills and not state.loose_version)
        self.settle_shapes(state, views, wholly)
        self.shading.set_lighting(self.world.lighting(state), state.exposure.gain)
        self.ground.finish_light(bounce=wholly or not self.driver.software)

    def keep_up(self, state: State, views: Sequence[View]) -> None:
        """Do as `settle` for the next draw alone, and let the bounce light lag a slow Sun."""
        self.ground.gather_lazily(True)
        self.settle_shapes(state, views)
        self.shading.set_lighting(self.world.lighting(state), 1.0)
        self.ground.keep_up()

    def settle_shapes(self, state: State, views: Sequence[View], wholly: bool = True) -> Focus:
        """Do as `settle`, but leave the light as it is."""
        self._rebind()
        self.plan.view = views[0]
        focus, lighting = focus_of(self.world.surface, views), self.world.lighting(state)
        while True:
            self.ground.stream(state, focus, hurry=True)
            self.ground.follow_light(lighting, settling=True)
            self.ground.follow_soil(lighting, settling=True)
            self.objects.rocks.take_in()
            self.objects.update(state, focus)
            # With any objects, the first draw compiles their shaders, and no later frame has to.
            rocks_awaited = self.objects.rocks.busy and (wholly or not self.objects.any)
            if not (self.ground.busy or rocks_awaited):
                break
            self.ground.wait()
            if rocks_awaited:
                self.objects.rocks.wait()
        self.objects.pages.forget()
        self.digging.forget()
        return focus

    def start_afresh(self) -> None:
        """Have the next picture have the very bits that a new renderer's would.

        Otherwise what is kept from earlier frames is right, but may be rounded otherwise.
        """
        self.ground.forget_light()
        self.objects.start_afresh()

    def draw(
        self,
        state: State,
        views: Sequence[View],
        size_px: tuple[int, int],
        with_depth: bool = False,
        savings: Savings = NONE,
    ) -> Target:
        """Draw a live frame with whatever has streamed in. This never waits.

        `with_depth` also fills the target's `coarse_depth`.
        """
        target, focus = self.target(size_px, len(views)), focus_of(self.world.surface, views)
        self.plan.view = views[0]
        self.timer.mark("start")
        self.ground.stream(state, focus, hurry=False)
        self.timer.mark("upload")
        self.draw_ground(views, target, savings=savings)
        self._follow(state, focus)
        self._finish(state, target)
        if with_depth:
            self.draw_coarse_depth(target)
        self._prepare_next(state)
        return target

    def draw_camera(self, state: State, view: View, size_px: tuple[int, int]) -> Target:
        """Draw a second view of the frame just drawn, for State.screen to show from the next on.

        It borrows that frame's ground, light and shadow pages. The first size is kept.
        """
        if self._camera is None:
            self._camera = Camera(size_px, self.quality.live_samples, state.exposure.ev100)
            self.owner.callback(self._camera.target.owner.close)
        self.finish.overlays.use_screen(self._camera.target.color.name)
        target = self._use(self._camera.target)
        exposure = self._camera.exposure(self.meter.light(part=Camera).radiance_w_m2_sr)
        bare = replace(state, aim=None, pointer=None, panel=None, screen=None, editing=Editing())
        with self.timer.as_one("arm's camera"):
            self.shading.set_lighting(self.world.lighting(state), exposure.gain)
            self.draw_ground([view], target)
            bare = replace(bare, exposure=exposure, vignette=0.0, board=None, duty=None)
            self._finish(bare, target, part=Camera)
        return target

    def stream(self, state: State, views: Sequence[View]) -> None:
        """Begin a live frame of several insets, which together show these views."""
        self._rebind()
        self.plan.view, focus = views[0], focus_of(self.world.surface, views)
        self.ground.stream(state, focus, hurry=False)
        self._follow(state, focus)
        self._prepare_next(state)

    def draw_inset(
        self,
        state: State,
        views: Sequence[View],
        size_px: tuple[int, int],
        inset: Inset,
        part: Hashable,
    ) -> Target:
        """Draw one screen of the frame that `stream` began. The meter knows it as `part`."""
        target = self.target(size_px, len(views))
        self.draw_ground(views, target, inset)
        self._finish(state, target, inset.cell_px, part)
        return target

    def draw_ground(
        self,
        views: Sequence[View],
        target: Target,
        inset: Inset | None = None,
        savings: Savings = NONE,
    ) -> None:
        """Fill the target's depth."""
        frame = self.basis.render_from_body, self.basis.origin_body_m
        self._views.send(views, target.size_px, *frame, inset, savings)
        self._queues.begin(target.size)
        self.ground.draw_depth()
        self.timer.mark("ground")

    def draw_objects(self, state: State, target: Target) -> None:
        """After `draw_ground`, find what is seen of the objects, without lighting anything."""
        self.digging.update(state, target)
        self.objects.place(self.world.lighting(state).sun.toward_body, (), False)
        self.ground.place()
        self.digging.shape(self.timer)
        self.objects.draw(target, self.timer, shadows=False)

    def draw_coarse_depth(self, target: Target) -> None:
        target.coarse_depth.bind_image(0)
        self._coarse_depth.run(target, target.coarse_depth.size)

    def draw_radiance(self, state: State, target: Target) -> None:
        """Fill the target's radiance, for the views of the last `draw_ground`."""
        basis, timer = self.basis, self.timer
        sun_body = self.world.lighting(state).sun.toward_body
        if self._grain is not None:
            self._grain.update(basis.render_from_body @ sun_body)
        if self._air is not None:
            self._air.update(self.world.dust_in(state))
        lamps = self._lamps.send(state.lamps, basis.render_from_body, basis.origin_body_m)
        self.digging.update(state, target)
        self.objects.place(sun_body, lamps, state.shows_pages)
        self.ground.place()
        self.digging.shape(timer)
        self.objects.draw(target, timer)
        GL.glFlush()  # The GPU has done the ground by now, and would stand idle.
        self.ground.trace_seen(target, timer)
        self.digging.request_pages()
        self.objects.draw_shadows(timer)
        self.shading.draw(target, self._views, bool(lamps), self.objects.any, state.shows_pages)
        timer.mark("ground shading")
        GL.glFlush()  # The longest pass runs while Python issues the rest.
        self.digging.shade(target, timer)
        self.objects.shade(target, timer)
        timer.mark("object shading")
        self.digging.draw_dust(target, timer)

    def draw_color(self, state: State, target: Target) -> None:
        """Fill the target's colour from its radiance, once that has been exposed."""
        self.finish.draw(state, target)
        self.timer.mark("finish")
        if state.shows_trails:
            self._trails.draw(state, target)
            self.timer.mark("trails")
        if state.board is not None or (state.duty is not None and state.duty.shows_cuff):
            self.plan.draw(state, target)
            self.timer.mark("plan")
        self.digging.draw_ghosts(target, self.timer)

    def _use(self, target: Target) -> Target:
        if self.owner.rebind() or target is not self._target:
            target.owner.bind()
        self._target = target
        return target

    def _rebind(self) -> None:
        if self.owner.rebind() and self._target is not None:
            self._target.owner.bind()

    def _prepare_next(self, state: State) -> None:
        """This comes last, for the next frame, so that the GPU never waits for its Python."""
        self.ground.follow_soil(self.world.lighting(state), settling=False)
        self.timer.mark("soil patches")
        self.ground.take_in()
        self.objects.rocks.take_in()

    def _follow(self, state: State, focus: Focus) -> None:
        """Bring the light and the objects up to the ground."""
        lighting = self.world.lighting(state)
        self.shading.set_lighting(lighting, state.exposure.gain, state.exposure)
        self.ground.follow_light(lighting, settling=False)
        self.timer.mark("skyline")
        GL.glFlush()  # The GPU starts while Python prepares the rest.
        self.objects.update(state, focus)

    def _finish(
        self, state: State, target: Target, cell_px: int | None = None, part: Hashable = None
    ) -> None:
        self.draw_radiance(state, target)
        self.vision.find_glare(target, len(state.lamps))
        self.meter.measure(part=part)
        self.vision.expose(target, state.exposure, cell_px)
        self.timer.mark("glare")
        self.draw_color(state, target)
