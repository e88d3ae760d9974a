"""The OpenXR instance and its headset, and what to tell a user who has neither."""

import contextlib
import ctypes as ct
import logging
import os
import sys
import tempfile
from collections.abc import Iterator, Sequence

import xr

from displays.errors import DisplayError
from displays.headset.calls import check
from displays.headset.frame import RuntimeDescription

STEREO = xr.ViewConfigurationType.PRIMARY_STEREO
DEPTH_EXTENSION = "XR_KHR_composition_layer_depth"
MASK_EXTENSION = "XR_KHR_visibility_mask"
_OPTIONAL_EXTENSIONS = (DEPTH_EXTENSION, MASK_EXTENSION, "XR_EXT_local_floor")

_log = logging.getLogger(__name__)


class Runtime:
    """An instance with the `required` extensions and a headset. Raises DisplayError otherwise."""

    def __init__(self, app_name: str, required: Sequence[str]) -> None:
        if os.environ.get("IMMERSIVE_XR_VALIDATE") == "1":
            xr.api_layer.activate_core_validation_layer()
            if sys.platform == "linux":  # It would write to stdout, where results go.
                os.environ.setdefault("XR_CORE_VALIDATION_FILE_NAME", "/dev/stderr")
        with _stderr_withheld():
            self._create_instance(app_name, required)
            try:
                self._find_headset()
            except xr.XrException as failure:
                self.close()
                raise DisplayError(
                    f"The OpenXR runtime has no headset ({type(failure).__name__}). "
                    "Plug it in, switch it on and check that the runtime's own window shows it."
                ) from failure

    def check_opengl(self) -> None:
        """OpenXR refuses a session until this has been asked."""
        # By hand, because pyopenxr's module for the extension does not import on Linux.
        address = xr.get_instance_proc_addr(self.instance, "xrGetOpenGLGraphicsRequirementsKHR")
        ask = ct.cast(address, xr.PFN_xrGetOpenGLGraphicsRequirementsKHR)
        check(xr.Result(ask(self.instance, self.system, xr.GraphicsRequirementsOpenGLKHR())))

    def close(self) -> None:
        with contextlib.suppress(xr.XrException):
            xr.destroy_instance(self.instance)

    def _create_instance(self, app_name: str, required: Sequence[str]) -> None:
        try:
            listed = xr.enumerate_instance_extension_properties()
            offered = {extension.extension_name.decode() for extension in listed}
            _insist_on(required, offered)
            self.extensions = [*required, *(e for e in _OPTIONAL_EXTENSIONS if e in offered)]
            self.instance = xr.create_instance(
                xr.InstanceCreateInfo(
                    application_info=xr.ApplicationInfo(application_name=app_name),
                    enabled_extension_names=self.extensions,
                )
            )
        except xr.RuntimeUnavailableError as failure:
            raise DisplayError(
                "No OpenXR runtime is available. Install and start one (SteamVR, Meta Quest Link, "
                "Monado) and make it the active runtime, or name its manifest in XR_RUNTIME_JSON."
            ) from failure
        except xr.XrException as failure:
            raise DisplayError(
                f"The OpenXR runtime does not answer ({type(failure).__name__}). "
                "Start it (SteamVR, Meta Quest Link, monado-service) with the headset connected."
            ) from failure

    def _find_headset(self) -> None:
        wanted = xr.SystemGetInfo(xr.FormFactor.HEAD_MOUNTED_DISPLAY)
        self.system = xr.get_system(self.instance, wanted)
        runtime = xr.get_instance_properties(self.instance)
        headset = xr.get_system_properties(self.instance, self.system)
        views = xr.enumerate_view_configuration_views(self.instance, self.system, STEREO)
        self.description = RuntimeDescription(
            runtime_name=runtime.runtime_name.decode(errors="replace"),
            runtime_version=str(runtime.runtime_version),
            headset_name=headset.system_name.decode(errors="replace"),
            size_px=(
                max(view.recommended_image_rect_width for view in views),
                max(view.recommended_image_rect_height for view in views),
            ),
        )


def _insist_on(required: Sequence[str], offered: set[str]) -> None:
    for extension in required:
        if extension not in offered:
            remedy = (
                "Run from an X11 or XWayland desktop."
                if "egl" in extension
                else "Make one that takes OpenGL active, such as SteamVR or Monado."
            )
            raise DisplayError(f"The OpenXR runtime lacks {extension}. {remedy}")


@contextlib.contextmanager
def _stderr_withheld() -> Iterator[None]:
    """Divert what C libraries print to the debug log.

    The loader and the runtime both complain at length about what is, for most users, simply the
    absence of a headset. Setting the loader's own XR_LOADER_DEBUG lets them.
    """
    if "XR_LOADER_DEBUG" in os.environ or sys.stderr is None:
        yield
        return
    sys.stderr.flush()
    with tempfile.TemporaryFile() as sink:
        stderr = os.dup(2)
        os.dup2(sink.fileno(), 2)
        try:
            yield
        finally:
            os.dup2(stderr, 2)
            os.close(stderr)
            sink.seek(0)
            if said := sink.read().decode(errors="replace").strip():
                _log.debug("OpenXR said: %s", said)
