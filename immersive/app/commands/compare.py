"""`immersive compare`: a real image beside its render."""

from pathlib import Path
from typing import Annotated

import typer

from immersive.app import options
from immersive.app.commands import sensor_options
from immersive.app.folders import check_folder
from immersive.sensors.comparison import compare as compared
from immersive.sensors.image_files import check_suffix
from immersive.sensors.real_images import has_camera_model, read_image


def compare(
    real: Annotated[Path, typer.Argument(help="A FITS, PDS, TIFF, PNG or JPEG image.")],
    out: Annotated[Path, typer.Option(metavar="FILE", help="The sheet: .png, .jpg or .pdf.")],
    sources: options.Sources = None,
    render: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A render made before, to use instead.")
    ] = None,
    camera: sensor_options.CameraName = None,
    changes: sensor_options.Changes = None,
    instrument: sensor_options.Instrument = None,
    roll: sensor_options.Roll = None,
    time: options.Time = None,
    at: options.At = None,
    height: options.Height = None,
    sun: options.Sun = None,
    sun_dir: options.SunDir = None,
    look: options.Look = None,
    eye: options.Eye = None,
    target: options.Target = None,
    models: options.Models = None,
    fov: options.Fov = None,
    quality: options.Quality = None,
    surface: options.Surface = None,
    detail: options.Detail = None,
    catalogues: options.Catalogues = None,
    seed: options.Seed = None,
    kernels: options.Kernels = None,
    as_json: options.Json = False,
) -> None:
    """Set a real image beside its render, with an overlay and histograms."""
    given = dict(locals())
    check_suffix(out, (".png", ".jpg", ".pdf"))
    check_folder(out.parent, "Give another --out.")
    pixels = read_image(real)
    if render is not None:
        drawn = read_image(render)
    else:
        if camera is None and instrument is None and has_camera_model(real):
            camera = str(real)
        keys = {"size": pixels.shape[::-1], **sensor_options.changes_from(given)}
        if camera is None and instrument is None:  # Square pixels, whatever the frame's shape.
            keys = {"height": pixels.shape[0], "width": pixels.shape[1], **keys}
        with options.simulator_from(given) as simulator:
            made = simulator.camera(camera, instrument=instrument, quality=quality, **keys)
            drawn = made.capture(roll=roll, **options.viewpoint_from(given)).dn.astype(float)
    comparison = compared(pixels, drawn)
    comparison.save(out, real.name)
    figures = comparison.figures()
    if as_json:
        options.print_json({"files": [str(out.absolute())], **figures})
    else:
        print(f"Wrote {out}. {comparison.summary()}")
