"""VTK's full mesh of the DEM, lit by the Sun, with no shadows."""

import vtkmodules.vtkRenderingOpenGL2  # noqa: F401 - It registers the window's class.
from vtkmodules.util import numpy_support
from vtkmodules.vtkCommonCore import vtkFloatArray, vtkPoints, vtkUnsignedCharArray
from vtkmodules.vtkCommonDataModel import vtkStructuredGrid
from vtkmodules.vtkFiltersCore import vtkPolyDataNormals
from vtkmodules.vtkFiltersGeometry import vtkStructuredGridGeometryFilter
from vtkmodules.vtkRenderingCore import (
    vtkActor,
    vtkLight,
    vtkPolyDataMapper,
    vtkRenderer,
    vtkRenderWindow,
)

from benchmarks.peers.site import (
    FAR_M,
    FOV_DEG,
    NEAR_M,
    SUN_DEG,
    depths_from_buffer_m,
    level_direction,
)


class Vtk:
    def __init__(self, site, size_px):
        posts_m, points, grid = site.posts_m()[::-1], vtkPoints(), vtkStructuredGrid()
        points.SetData(numpy_support.numpy_to_vtk(posts_m.reshape(-1, 3).astype("f4"), deep=True))
        grid.SetDimensions(*posts_m.shape[1::-1], 1)
        grid.SetPoints(points)
        mesh = (grid >> vtkStructuredGridGeometryFilter() >> vtkPolyDataNormals(splitting=False))()
        sun = vtkLight(position=level_direction(*SUN_DEG), focal_point=(0, 0, 0), intensity=3)
        self._size_px, self._renderer = size_px, vtkRenderer(two_sided_lighting=False)
        self._renderer.AddActor(vtkActor(mapper=vtkPolyDataMapper(input_data=mesh, static=True)))
        self._renderer.AddLight(sun)
        self._window = vtkRenderWindow(size=size_px, multi_samples=0, off_screen_rendering=True)
        self._window.AddRenderer(self._renderer)
        self._window.Render()
        lines = self._window.ReportCapabilities().splitlines()
        self.driver = (
            next(line for line in lines if "renderer string" in line).split(":")[1].strip()
        )

    def aim(self, shot):
        camera, (_, down, forward) = self._renderer.GetActiveCamera(), shot.axes
        camera.SetPosition(0, 0, shot.height_m)
        camera.SetFocalPoint(*(100 * forward + (0, 0, shot.height_m)))
        camera.SetViewUp(*-down)
        camera.UseHorizontalViewAngleOn()
        camera.SetViewAngle(FOV_DEG)
        camera.SetClippingRange(NEAR_M, FAR_M)

    def draw(self):
        self._window.Render()
        self._window.WaitForCompletion()

    def read(self):
        (width, height), depths, colors = self._size_px, vtkFloatArray(), vtkUnsignedCharArray()
        self._window.GetZbufferData(0, 0, width - 1, height - 1, depths)
        self._window.GetPixelData(0, 0, width - 1, height - 1, 0, colors, 0)
        return (
            numpy_support.vtk_to_numpy(colors).reshape(height, width, 3)[::-1],
            depths_from_buffer_m(numpy_support.vtk_to_numpy(depths).reshape(height, width)),
        )
