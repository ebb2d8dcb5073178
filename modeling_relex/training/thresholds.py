"""Choosing the relation threshold on dev data, and how far to trust little of it."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..metrics.scoring import judge

LOWEST = 0.02  # dev data is predicted once, with this threshold
ENOUGH_RELATIONS = 300  # so many decide alone
PULL = 8  # how strongly fewer are drawn to the usual choice


def luck_margin(gold_count: int, distance: Any) -> Any:
    """The F1 that a choice must gain on so many gold relations, if it lies `distance` (0 to 1) from the usual one."""
    return PULL * max(0, 1 / (gold_count or ENOUGH_RELATIONS) - 1 / ENOUGH_RELATIONS) * distance**2


def best_threshold(predictions: Sequence[Any], gold: Sequence[Any], symmetric: Sequence[str], default: float) -> float:
    """The threshold with the best strict relation F1, chosen so that a few lucky items do not decide.

    The curve is smoothed, and the fewer gold relations there are, the more a move away from `default` must gain.
    """
    judged, gold_count = judge(predictions, gold, "relations", symmetric)
    if not any(right for _, right in judged):
        return default
    scores, right = np.array(judged).T
    grid = np.linspace(LOWEST, 0.96, 48).round(2)
    kept = scores >= grid[:, None]
    f1 = 2 * (kept @ right) / (kept.sum(1) + gold_count)
    weights = np.exp(-0.5 * ((grid - grid[:, None]) / 0.08) ** 2)
    merit = (weights @ f1 / weights.sum(1) - luck_margin(gold_count, grid - default)).round(6)
    return float(min(grid[merit == merit.max()], key=lambda value: abs(value - default)))


def apply_threshold(prediction: dict[str, Any], threshold: float) -> dict[str, Any]:
    """The prediction without its relations below the threshold."""
    return prediction | {"relations": [item for item in prediction["relations"] if item["score"] >= threshold]}
