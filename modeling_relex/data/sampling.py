"""The windows of an epoch: all annotated ones, and a fresh draw of those with nothing to extract."""

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import torch

from ..core.gate import word_features
from ..core.processing_base import Feature, RelexProcessor
from .classifying import chance, fit_classifier, joined

FLOOR = 0.02  # the weight in the draw of a window that nothing speaks for
MISTAKE = 2.0  # and what is added where the model was sure to have found something


def window_key(input_ids: Any) -> str:
    """What a window is known by, in a dataset and in a batch."""
    return hashlib.sha256(np.ascontiguousarray(input_ids, np.int64)).hexdigest()


def batch_keys(batch: Mapping[str, torch.Tensor]) -> list[str]:
    rows, lengths = batch["input_ids"].cpu().numpy(), batch["attention_mask"].sum(1).tolist()
    return [window_key(row[:length]) for row, length in zip(rows, lengths, strict=True)]


def count_tokens(features: Iterable[Feature]) -> int:
    return sum(len(feature["input_ids"]) for feature in features)


def split_empty(processor: RelexProcessor, features: Sequence[Feature]) -> tuple[list[Feature], list[Feature]]:
    """The windows that hold an entity or part of one, and the others."""
    annotated: list[Feature] = []
    empty: list[Feature] = []
    for feature in features:
        arrays = {key: np.asarray(value) for key, value in feature.items()}
        (annotated if processor.read_targets(arrays).mentions or arrays["cut_mask"].any() else empty).append(feature)
    return annotated, empty


def draw_size(pool: Sequence[Feature], tokens: float) -> int:
    """How many windows of the pool have about so many tokens."""
    return min(len(pool), int(np.ceil(len(pool) * tokens / max(1, count_tokens(pool)))))


class EpochWindows:
    """A dataset of the `fixed` windows, then a set number from each pool of empty ones.

    The draw favours windows that resemble annotated ones, and those in which the model last found something.
    """

    def __init__(
        self, fixed: Any, annotated: Sequence[Feature], pools: Sequence[tuple[Sequence[Feature], int]], seed: int
    ) -> None:
        self.fixed, self.seed = fixed, seed
        self.empty = [feature for pool, _ in pools for feature in pool]
        self.pools = [(len(pool), size) for pool, size in pools]
        self.places = {window_key(feature["input_ids"]): place for place, feature in enumerate(self.empty)}
        features = joined([word_features(np.asarray(each["input_ids"])) for each in (*annotated, *self.empty)])
        is_annotated = np.arange(len(features.sizes)) < len(annotated)
        self.likeness = chance(fit_classifier(features, is_annotated, ~is_annotated).logits(features))[~is_annotated]
        self.drawn = torch.zeros(sum(size for _, size in pools), dtype=torch.long).share_memory_()  # workers see it
        self.epoch: int
        self.suspicion: np.ndarray
        self.load_state({})

    def __len__(self) -> int:
        return len(self.fixed) + len(self.drawn)

    def __getitem__(self, index: int) -> Feature:
        return self.fixed[index] if index < len(self.fixed) else self.empty[int(self.drawn[index - len(self.fixed)])]

    def draw(self, epoch: int) -> None:
        """Choose an epoch's windows. One that is resumed keeps those it had."""
        if epoch == self.epoch:
            return
        self.epoch, weights = epoch, FLOOR + self.likeness + MISTAKE * self.suspicion
        random, first, drawn = np.random.default_rng([self.seed, epoch]), 0, []
        for length, size in self.pools:
            part = weights[first : first + length]
            drawn.append(first + random.choice(length, size, replace=False, p=part / part.sum()))
            first += length
        self.drawn.copy_(torch.from_numpy(np.concatenate(drawn)))

    def note(self, keys: Sequence[str], suspicion: torch.Tensor) -> None:
        """Remember how likely the model was to find something in a batch's windows."""
        for key, value in zip(keys, suspicion.float().nan_to_num(0).tolist(), strict=True):
            if key in self.places:
                self.suspicion[self.places[key]] = value

    def state(self) -> dict[str, torch.Tensor]:
        return {"epoch": torch.tensor(self.epoch), "drawn": self.drawn, "suspicion": torch.from_numpy(self.suspicion)}

    def load_state(self, state: Mapping[str, torch.Tensor]) -> None:
        """Go on from a checkpoint's state, or start afresh with an empty one."""
        self.epoch, self.suspicion = -1, np.zeros(len(self.empty))
        if not state:
            self.draw(0)
            return
        self.epoch, self.suspicion = int(state["epoch"]), state["suspicion"].numpy().copy()
        self.drawn.copy_(state["drawn"])
