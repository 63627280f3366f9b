"""What is learned about a wearer: five numbers that tilt the network's map, fitted by a Kalman filter.

The map is raised to a power and multiplied by a smooth slope and bowl along each axis. So its mass moves to where
this wearer looks, while its peaks stay on the things that the network found. With all five at zero it is unchanged.
"""

import numpy as np
from msgspec import Struct, field

from ecn.arrays import Array, Heatmap
from ecn.heatmap import PRIOR_SIGMA_PX
from live.pipeline.adaptation.wearer_prior import OFFSETS_PX

# The maps are smooth, so every eighth pixel is enough to learn from.
COARSE = np.s_[4::8]
#: Too small a share of a map's peak to matter, as a logarithm. Less would make denormal numbers, which are slow.
NOTHING = -30.0
# Slopes level off at this distance from the centre, so that they cannot pile a map's tails up on the border.
_REACH_PX = 80
_PLACES = _REACH_PX * np.tanh(OFFSETS_PX / _REACH_PX) / np.float32(PRIOR_SIGMA_PX)
_SLOPE_AND_BOWL = np.array([_PLACES, -(_PLACES**2) / 2], np.float32)
_ACROSS, _DOWN = np.broadcast_arrays(_SLOPE_AND_BOWL[:, None, COARSE], _SLOPE_AND_BOWL[:, COARSE, None])
_TERMS = np.concatenate([_ACROSS, _DOWN]).reshape(4, -1)
# The weights are: slope and bowl along x, the same along y, and the power less 1. These spreads were chosen on real
# traces of the eyes in the head and on simulated walks, each with cameras that point up to 20° off.
_PRIOR_COVARIANCE = np.diag(np.square([3.5, 2, 3.5, 2, 0.4]))
_LOWEST, _HIGHEST = (-40, -0.2, -40, -0.2, -1), (40, 8, 40, 8, 1)
#: Gaze samples closer together than this say much the same.
_INDEPENDENT_S = 1.0


class Tilt(Struct, frozen=True):
    weights: Array = field(default_factory=lambda: np.zeros(5))
    covariance: Array = field(default_factory=_PRIOR_COVARIANCE.copy)

    @classmethod
    def moving_by(cls, offsets_px: Array, seconds: float) -> "Tilt":
        """The tilt that moves a usual map by (x, y), as sure as that many seconds of gaze would make it."""
        weights, information = np.zeros(5), np.linalg.inv(_PRIOR_COVARIANCE)
        weights[[0, 2]] = offsets_px / PRIOR_SIGMA_PX
        information[[0, 2], [0, 2]] += seconds / _INDEPENDENT_S
        return cls(weights, np.linalg.inv(information))

    def applied(self, log_map: Array) -> Heatmap:
        """The tilted map's logarithm, up to a constant."""
        weights = self.weights.astype(np.float32)
        across, down = weights[:4].reshape(2, 2) @ _SLOPE_AND_BOWL
        tilted = log_map * (1 + weights[4])
        tilted += across
        tilted += down[:, None]
        return np.asarray(tilted)

    def taught(self, log_map: Array, lit: Array, truth: Array, seconds: float, kept: float) -> "Tilt":
        """One step towards the tilt under which `truth` is likeliest. The three maps are `COARSE`.

        `kept` is the share of the old evidence that remains.
        """
        weights, covariance = kept * self.weights, kept**2 * self.covariance + (1 - kept**2) * _PRIOR_COVARIANCE
        terms = np.vstack([_TERMS, log_map.ravel()])
        logits = log_map.ravel() + weights @ terms
        # Not quite zero where unlit, in case a very narrow camera lights no coarse pixel.
        predicted, wanted = np.where(lit.ravel(), 1, 1e-12) * (np.exp(logits - logits.max()), truth.ravel())
        predicted /= predicted.sum()
        terms = terms - (terms @ predicted)[:, None]
        worth = seconds / _INDEPENDENT_S
        covariance = np.linalg.inv(np.linalg.inv(covariance) + worth * (terms * predicted) @ terms.T)
        step = worth * covariance @ (terms @ wanted) / wanted.sum()
        return Tilt(np.clip(weights + step, _LOWEST, _HIGHEST), covariance)
