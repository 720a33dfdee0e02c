"""Key points without a model: where they come from, and which of them a reply states."""

from medbench.metrics.keypoints.matching import met
from medbench.metrics.keypoints.points import clauses_of, points_of

__all__ = ["clauses_of", "met", "points_of"]
