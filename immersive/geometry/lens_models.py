"""Distortion models, as maps of the plane z = 1 onto itself."""

from collections.abc import Callable

import numpy as np

Plane = tuple[np.ndarray, np.ndarray]
Terms = tuple[float, ...]

TERM_NAMES = {
    "opencv": ("k1", "k2", "p1", "p2", "k3", "k4", "k5", "k6", "s1", "s2", "s3", "s4"),
    "equidistant": ("k1", "k2", "k3", "k4"),
    "cahvor": ("r0", "r1", "r2"),
    "pangu": ("k1", "k2", "p1", "p2", "k3"),
}
_TOLERANCE = 1e-9
_MAX_STEPS = 40
_PROBE = 1e-7


def distorted(model: str, terms: Terms, axis: Terms, x: np.ndarray, y: np.ndarray) -> Plane:
    """Return where the lens puts the ray (x, y, 1)."""
    if model == "equidistant":
        radius = np.hypot(x, y)
        angle = np.arctan(radius)
        scale = np.where(radius == 0, 1.0, angle / radius) * _series(terms, angle * angle)
        return x * scale, y * scale
    if model == "cahvor":
        return _cahvor(terms, axis, x, y)
    if model == "pangu":
        radial, tangential = _pangu_parts(terms)
        return _inverse(tangential, *radial(x, y))
    return _opencv(terms, x, y)


def undistorted(model: str, terms: Terms, axis: Terms, x: np.ndarray, y: np.ndarray) -> Plane:
    """Return the ray that the lens puts at (x, y); NaN where none is found."""
    if model == "equidistant":

        def bent(a: np.ndarray, b: np.ndarray) -> Plane:
            scale = _series(terms, a * a + b * b)
            return a * scale, b * scale

        a, b = _inverse(bent, x, y)
        angle = np.hypot(a, b)
        scale = np.where(angle == 0, 1.0, np.tan(angle) / angle)
        scale = np.where(angle < np.pi / 2, scale, np.nan)
        return a * scale, b * scale
    if model == "pangu":
        radial, tangential = _pangu_parts(terms)
        return _inverse(radial, *tangential(x, y))
    return _inverse(lambda a, b: distorted(model, terms, axis, a, b), x, y)


def _series(terms: Terms, s: np.ndarray) -> np.ndarray:
    """Return 1 + terms[0] s + terms[1] s² + ..."""
    total = np.zeros_like(s)
    for term in reversed(np.trim_zeros(terms, "b")):
        total = (total + term) * s
    return 1 + total


def _opencv(terms: Terms, x: np.ndarray, y: np.ndarray) -> Plane:
    k1, k2, p1, p2, k3, k4, k5, k6, s1, s2, s3, s4 = terms
    s = x * x + y * y
    scale = _series((k1, k2, k3), s) / _series((k4, k5, k6), s)
    cross = 2 * x * y
    return (
        x * scale + p1 * cross + p2 * (s + 2 * x * x) + s * (s1 + s2 * s),
        y * scale + p1 * (s + 2 * y * y) + p2 * cross + s * (s3 + s4 * s),
    )


def _cahvor(terms: Terms, axis: Terms, x: np.ndarray, y: np.ndarray) -> Plane:
    """Radial distortion about the optical axis O, which need not be normal to the detector."""
    along = x * axis[0] + y * axis[1] + axis[2]
    off_x, off_y, off_z = x - along * axis[0], y - along * axis[1], 1 - along * axis[2]
    tau = (off_x * off_x + off_y * off_y + off_z * off_z) / (along * along)
    gain = terms[0] + tau * (terms[1] + tau * terms[2])
    depth = 1 + gain * off_z
    return (x + gain * off_x) / depth, (y + gain * off_y) / depth


def _pangu_parts(terms: Terms) -> tuple[Callable[..., Plane], Callable[..., Plane]]:
    """Return the radial map, from ray to picture, and the tangential one, from picture to ray."""
    k1, k2, p1, p2, k3 = terms
    rest = (0.0,) * 7
    return (
        lambda x, y: _opencv((k1, k2, 0, 0, k3, *rest), x, y),
        lambda x, y: _opencv((0, 0, p1, p2, 0, *rest), x, y),
    )


def _inverse(forward: Callable[..., Plane], x: np.ndarray, y: np.ndarray) -> Plane:
    """Solve forward(a, b) = (x, y) by Newton's method, from the axis outward.

    A step that does not bring a point closer is halved, which keeps it on the branch that starts
    at the axis. Only the points still unsolved are worked on.
    """
    shape = np.shape(x)
    want = np.stack([np.ravel(x), np.ravel(y)])
    found = np.full_like(want, np.nan)
    open_ = np.flatnonzero(np.isfinite(want).all(axis=0))
    want = want[:, open_]
    at = np.zeros_like(want)
    step = miss = want - np.stack(forward(*at))  # A tilted axis moves the middle too.
    for _ in range(_MAX_STEPS):
        trial = at + step
        value = np.stack(forward(*trial))
        dx = (np.stack(forward(trial[0] + _PROBE, trial[1])) - value) / _PROBE
        dy = (np.stack(forward(trial[0], trial[1] + _PROBE)) - value) / _PROBE
        area = dx[0] * dy[1] - dx[1] * dy[0]
        left = want - value
        error = np.hypot(*left)
        better = (error <= np.hypot(*miss) + _TOLERANCE) & (area > 0) & (dx[0] + dy[1] > 0)
        newton = np.stack([dy[1] * left[0] - dy[0] * left[1], dx[0] * left[1] - dx[1] * left[0]])
        at, miss = np.where(better, trial, at), np.where(better, left, miss)
        step = np.where(better, newton / area, step / 2)
        # The last step is taken unchecked: from so near it can only help.
        done = better & (error < _TOLERANCE)
        found[:, open_[done]] = (at + step)[:, done]
        if done.all():
            break
        open_, want, at, miss, step = (part[..., ~done] for part in (open_, want, at, miss, step))
    return found[0].reshape(shape), found[1].reshape(shape)
