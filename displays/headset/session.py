"""One OpenXR session, from its creation to its exit or loss."""

import contextlib
import ctypes as ct

import xr
from xr import raw_functions as raw

from displays.errors import DisplayError
from displays.frame import Eye, Picture
from displays.headset.bindings import Bindings
from displays.headset.calls import Calls, check
from displays.headset.controllers import Controllers
from displays.headset.frame import Actions, Hand, HeadsetFrame, Status
from displays.headset.graphics import GlContext
from displays.headset.mask import Masks
from displays.headset.poses import matrix_of, tangents_of
from displays.headset.runtime import DEPTH_EXTENSION, STEREO, Runtime
from displays.headset.swapchains import ProjectionLayer

# LOCAL space starts at the user's head and knows of no floor, so a standing adult's is assumed.
_ASSUMED_EYE_HEIGHT_M = 1.6
_LONGEST_PERIOD_S = 1 / 60

_State, _Type, _Space = xr.SessionState, xr.StructureType, xr.ReferenceSpaceType
_STATUS: dict[int, Status] = {
    _State.FOCUSED: "focused",
    _State.VISIBLE: "visible",
    _State.EXITING: "exited",
}
_VIEWS_VALID = int(xr.VIEW_STATE_ORIENTATION_VALID_BIT | xr.VIEW_STATE_POSITION_VALID_BIT)
_NO_INPUT = (Hand(), Hand()), Actions()


class Session:
    """Creation raises DisplayError. After that, any xr.XrException means that it is lost."""

    def __init__(self, app_name: str, bindings: Bindings, context: GlContext) -> None:
        self._calls = Calls(context)
        self._cleanup = contextlib.ExitStack()
        self._cleanup.callback(self._calls.reclaim_context)
        try:
            self._open(app_name, bindings, context)
        except xr.XrException as failure:
            self.close()
            raise DisplayError(
                f"The OpenXR runtime refuses a session ({type(failure).__name__}). Restart it, "
                "and check that this program runs on the graphics card that drives the headset."
            ) from failure
        except DisplayError:
            self.close()
            raise

        self._state = _State.IDLE
        self._running = False
        self._frame_is_open = False
        self._has_views = False
        self._space_changes_ns: int | None = None
        self._period_s = _LONGEST_PERIOD_S

        self._event = xr.EventDataBuffer()
        self._wait_info, self._begin_info = xr.FrameWaitInfo(), xr.FrameBeginInfo()
        self._frame_state = xr.FrameState()
        self._locate_info = xr.ViewLocateInfo(STEREO, 0, self._space)
        self._view_state, self._view_count = xr.ViewState(), ct.c_uint32()
        self._views = (xr.View * 2)(xr.View(), xr.View())
        self._end_info = xr.FrameEndInfo(
            environment_blend_mode=self._blend_mode, layers=[ct.byref(self._layer.header)]
        )

    def begin_frame(self) -> HeadsetFrame:
        self._calls.seconds = 0.0
        self._frame_is_open = self._has_views = False
        self._handle_events()
        status = _STATUS.get(self._state, "idle")
        if not self._running:
            return HeadsetFrame(status, self.size_px)

        result = check(raw.xrWaitFrame(self._handle, self._wait_info, self._frame_state))
        if result == xr.Result.SESSION_LOSS_PENDING:
            raise xr.SessionLossPending()
        self._calls.with_gl(raw.xrBeginFrame, self._handle, self._begin_info)
        self._frame_is_open = True
        time_ns = self._frame_state.predicted_display_time
        if (period_ns := self._frame_state.predicted_display_period) > 0:
            # The least, since a runtime that throttles a slow program reports a multiple.
            self._period_s = min(self._period_s, 1e-9 * period_ns)

        hands, actions = self._controllers.read(time_ns) if status == "focused" else _NO_INPUT
        # Last, so that the prediction is as short as it can be.
        eyes = self._locate_eyes(time_ns) if self._frame_state.should_render else ()
        self._has_views = bool(eyes)
        recentred = False
        if eyes and self._space_changes_ns is not None and time_ns >= self._space_changes_ns:
            recentred, self._space_changes_ns = True, None
        return HeadsetFrame(
            status, self.size_px, eyes, True, hands, actions, recentred, self._period_s
        )

    def end_frame(self, picture: Picture | None) -> float:
        """Return the seconds that this frame spent in OpenXR, waiting excluded."""
        if self._frame_is_open:
            self._frame_is_open = False
            self._end_info.layer_count = 0
            if picture is not None and self._has_views:
                self._layer.fill(picture, self._views)
                self._end_info.layer_count = 1
            self._end_info.display_time = self._frame_state.predicted_display_time
            # These spoil one frame, after a long stall or a tracking glitch, and not the session.
            with contextlib.suppress(xr.TimeInvalidError, xr.PoseInvalidError):
                self._calls.with_gl(raw.xrEndFrame, self._handle, self._end_info)
        return self._calls.seconds

    def vibrate(self, side: int, amplitude: float, seconds: float) -> None:
        if self._state == _State.FOCUSED:
            self._controllers.vibrate(side, amplitude, seconds)

    def request_exit(self) -> bool:
        """Return False if the session is not running, and so has nothing to wind down."""
        if self._running:
            xr.request_exit_session(self._handle)
        return self._running

    def close(self) -> None:
        self._cleanup.close()

    def _open(self, app_name: str, bindings: Bindings, context: GlContext) -> None:
        runtime = Runtime(app_name, context.extensions)
        self._cleanup.callback(runtime.close)
        self._instance = instance = runtime.instance
        self.size_px = runtime.description.size_px
        modes = list(xr.enumerate_environment_blend_modes(instance, runtime.system, STEREO))
        opaque = xr.EnvironmentBlendMode.OPAQUE
        self._blend_mode = opaque if opaque in modes else modes[0]

        runtime.check_opengl()
        binding = ct.c_void_p(ct.addressof(context.binding))
        self._calls.reclaim_context()
        description = xr.SessionCreateInfo(system_id=runtime.system, next=binding)
        self._handle = xr.create_session(instance, description)
        # Takes the session's spaces with it, as the instance does its actions.
        self._cleanup.callback(raw.xrDestroySession, self._handle)
        self._calls.reclaim_context()

        self._create_floor_space()
        self._masks = Masks(runtime, self._handle)
        self._controllers = Controllers(instance, self._handle, self._space, bindings, self._calls)
        with_depth = DEPTH_EXTENSION in runtime.extensions
        self._layer = ProjectionLayer(
            self._handle, self._space, self.size_px, with_depth, self._calls
        )
        self._cleanup.callback(self._layer.close)

    def _create_floor_space(self) -> None:
        offered = list(xr.enumerate_reference_spaces(self._handle))
        with_floor = (kind for kind in (_Space.STAGE, _Space.LOCAL_FLOOR) if kind in offered)
        self._space_type = next(with_floor, _Space.LOCAL)
        floor_y_m = -_ASSUMED_EYE_HEIGHT_M if self._space_type == _Space.LOCAL else 0.0
        origin = xr.Posef(position=xr.Vector3f(0.0, floor_y_m, 0.0))
        description = xr.ReferenceSpaceCreateInfo(self._space_type, origin)
        self._space = xr.create_reference_space(self._handle, description)

    def _handle_events(self) -> None:
        event = self._event
        while True:
            event.type = _Type.EVENT_DATA_BUFFER
            event.next = None
            result = self._calls.timed(raw.xrPollEvent, self._instance, event)
            if result == xr.Result.EVENT_UNAVAILABLE:
                return
            # Read as a number: a newer runtime may send types that pyopenxr has no name for.
            kind = ct.c_int.from_buffer(event).value
            if kind == _Type.EVENT_DATA_SESSION_STATE_CHANGED:
                self._enter(xr.EventDataSessionStateChanged.from_buffer(event).state)
            elif kind == _Type.EVENT_DATA_REFERENCE_SPACE_CHANGE_PENDING:
                change = xr.EventDataReferenceSpaceChangePending.from_buffer(event)
                if change.reference_space_type == self._space_type:
                    self._space_changes_ns = change.change_time
            elif kind == _Type.EVENT_DATA_VISIBILITY_MASK_CHANGED_KHR:
                self._masks.forget()
            elif kind == _Type.EVENT_DATA_INSTANCE_LOSS_PENDING:
                raise xr.InstanceLostError()

    def _enter(self, state: int) -> None:
        self._state = state
        if state == _State.READY:
            self._calls.with_gl(raw.xrBeginSession, self._handle, xr.SessionBeginInfo(STEREO))
            self._running = True
        elif state == _State.STOPPING:
            self._running = False
            self._calls.with_gl(raw.xrEndSession, self._handle)
        elif state == _State.LOSS_PENDING:
            raise xr.SessionLossPending()

    def _locate_eyes(self, time_ns: int) -> tuple[Eye, ...]:
        self._locate_info.display_time = time_ns
        results = self._view_state, 2, self._view_count, self._views
        self._calls.timed(raw.xrLocateViews, self._handle, self._locate_info, *results)
        if int(self._view_state.view_state_flags) & _VIEWS_VALID != _VIEWS_VALID:
            return ()
        return self._eye(0), self._eye(1)

    def _eye(self, index: int) -> Eye:
        view = self._views[index]
        tangents = tangents_of(view.fov)
        return Eye(matrix_of(view.pose), tangents, self._masks.spans(index, tangents))
