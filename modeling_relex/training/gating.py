"""Fitting the gate on the training data, and choosing its threshold by the model's own scores on the dev data."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ..core.document import Document
from ..core.gate import Gate
from ..core.passages import Sentences
from ..core.processing_base import RelexProcessor
from ..data.classifying import fit_classifier, joined
from ..metrics.scoring import score

FEW_EMPTY = 200  # sentences
FEW_IN_DEV = 100  # relations, or entities for a model without relations
THRESHOLDS = np.arange(-40, 1) / 10  # above even odds, it drops passages that are worded unlike the dev data
MOST_LOSS = 0.005  # of dev relation F1 against no gate, and of the mean of both F1 against the best gate
MOST_PASSED = 0.7  # of the empty text; a gate that passes more is not worth its risk


def fit_gate(
    processor: RelexProcessor, data: Mapping[str, list[Document]], predictions: Sequence[Any]
) -> tuple[Gate | None, str]:
    """The gate, or None, and a sentence for the user. `predictions` are those of the dev data without a gate."""
    train, dev, negatives = (list(map(processor.sentences, data[name])) for name in ("train", "dev", "negatives"))
    unseen = len(negatives) // 5  # these show how much empty text passes
    taught = train + negatives[unseen:]
    annotated = np.concatenate([each.annotated() for each in taught])
    if (~annotated).sum() < max(FEW_EMPTY, annotated.sum() / 2):
        return None, ""
    kind = "relations" if processor.learned.relation_labels else "entities"
    if (count := sum(len(getattr(document, kind)) for document in data["dev"])) < FEW_IN_DEV:
        return None, f"There is no gate to skip empty text: it takes {FEW_IN_DEV} dev {kind} to trust one, not {count}."
    gate = fit_classifier(joined([each.features.distinct() for each in taught]), annotated, ~annotated)
    texts, found = dev + negatives[:unseen], list(map(Document.from_dict, predictions))
    empty = np.concatenate([np.diff(each.edges) * ~each.annotated() for each in texts])

    def trial(threshold: float) -> tuple[float, float, float]:
        """Relation F1, its mean with entity F1, and the share of the empty text that passes."""
        passed = [processor.passes(each, replace(gate, threshold=threshold)) for each in texts]
        kept = [_within(*triple) for triple in zip(found, dev, passed, strict=False)]
        scores = score(kept, data["dev"], symmetric=processor.learned.symmetric_labels)
        share = empty[np.concatenate(passed)].sum() / max(1, empty.sum())
        return scores["relation_f1"], (scores["entity_f1"] + scores["relation_f1"]) / 2, share

    trials = {float(threshold): trial(threshold) for threshold in (-np.inf, *THRESHOLDS)}
    harmless = [threshold for threshold, (f1, _, _) in trials.items() if f1 >= trials[-np.inf][0] - MOST_LOSS]
    least = max(trials[threshold][1] for threshold in harmless) - MOST_LOSS
    best = max(threshold for threshold in harmless if trials[threshold][1] >= least)
    if not empty.sum() > 0 or trials[best][2] > MOST_PASSED:
        return None, "There is no gate to skip empty text: none skipped much of it without costing dev F1."
    return replace(gate, threshold=best), f"The gate passes {trials[best][2]:.0%} of the held-out empty text."


def _within(found: Document, sentences: Sentences, passed: np.ndarray) -> Document:
    """What was found in the sentences that pass."""
    kept = np.flatnonzero(passed[sentences.at([entity.start for entity in found.entities])]).tolist()
    places = {old: new for new, old in enumerate(kept)}
    links = (link for link in found.relations if link.head in places and link.tail in places)
    relations = tuple(replace(link, head=places[link.head], tail=places[link.tail]) for link in links)
    return replace(found, entities=tuple(found.entities[index] for index in kept), relations=relations)
