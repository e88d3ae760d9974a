"""A real image and its render, side by side."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from immersive.files import atomic_write
from immersive.geometry.vectors import Array

# Each image is stretched between these percentiles, as their units seldom agree.
_STRETCH = 0.5, 99.5
_BINS = np.linspace(0.0, 1.0, 65)


@dataclass(frozen=True)
class Comparison:
    """Both images are of one size, and stretched from 0 to 1."""

    real: Array
    render: Array

    def figures(self) -> dict[str, Any]:
        """`shift_px` is how far right and down the render must move to fit best."""
        real, render = (each - each.mean() for each in (self.real, self.render))
        scale = float(np.sqrt((real**2).sum() * (render**2).sum()))
        # Half-whitened: edges count for more than broad shading, and noise does not take over.
        window = np.outer(*map(np.hanning, real.shape))
        cross = np.fft.rfft2(real * window) * np.fft.rfft2(render * window).conj()
        likeness = np.fft.irfft2(cross / np.sqrt(abs(cross) + 1e-30), real.shape)
        peak, size = np.unravel_index(likeness.argmax(), real.shape), np.array(real.shape)
        shares = [np.histogram(each, _BINS)[0] / each.size for each in (self.real, self.render)]
        return {
            "correlation": float((real * render).sum()) / scale if scale else 0.0,
            "shift_px": ((peak + size // 2) % size - size // 2)[::-1].tolist(),
            "histogram_overlap": float(np.minimum(*shares).sum()),
        }

    def summary(self) -> str:
        found = self.figures()
        return (
            f"Correlation {found['correlation']:.3f}; best fit at {tuple(found['shift_px'])} px; "
            f"the histograms overlap by {found['histogram_overlap']:.0%}."
        )

    def save(self, path: Path, title: str) -> None:
        from matplotlib.figure import Figure

        height, width = self.real.shape
        figure = Figure((12, 12 * min(max(height / width, 0.4), 1.4) + 1), layout="constrained")
        (first, second), (third, fourth) = figure.subplots(2, 2)
        overlay = np.stack((self.real, self.render, self.real), axis=2)
        for axes, image, name in (
            (first, self.real, title),
            (second, self.render, "Render"),
            (third, overlay, "Magenta: the real one is brighter. Green: the render is."),
        ):
            axes.imshow(image, "gray", vmin=0, vmax=1)
            axes.set_title(name, parse_math=False)
            axes.set_axis_off()
        for image, name, colour in (
            (self.real, "Real", "#b0209c"),
            (self.render, "Render", "#1a8a2e"),
        ):
            fourth.stairs(np.histogram(image, _BINS)[0], _BINS, label=name, color=colour, lw=1.5)
        fourth.set(xlabel="Stretched value", ylabel="Pixels", yscale="log", xlim=(0, 1))
        fourth.legend()
        figure.suptitle(self.summary())
        with atomic_write(path) as partial:
            figure.savefig(partial, dpi=110)


def compare(real: np.ndarray, render: np.ndarray) -> Comparison:
    """The render is resampled if its size differs."""
    from PIL import Image

    real, render = _stretched(real), _stretched(render)
    if render.shape != real.shape:
        image = Image.fromarray(render.astype(np.float32))
        render = np.asarray(image.resize(real.shape[::-1], Image.Resampling.BILINEAR), np.float64)
    return Comparison(real, render)


def _stretched(image: np.ndarray) -> Array:
    low, high = np.percentile(image[np.isfinite(image)], _STRETCH)
    return np.clip(np.nan_to_num((image - low) / (high - low or 1.0)), 0.0, 1.0)
