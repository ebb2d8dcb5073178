"""`relex.distill`: a small model from large ones, and what it costs and gains."""

import os
import time
from collections.abc import Container, Mapping, Sequence
from typing import Any

from accelerate import PartialState

from ..core.document import Document, RelexError
from ..core.pipeline import RelationExtractionPipeline
from ..data.splits import as_documents
from ..loading import load
from ..metrics.scoring import score
from . import run
from .margins import read_margins, text_key
from .progress import say
from .starting import Source

SMALL_BACKBONE = "sentence-transformers/all-MiniLM-L6-v2"


def distill(
    teachers: Source | Sequence[Source],
    train: Any,
    dev: Any,
    unlabelled: Any,
    *,
    output_dir: Source,
    backbone: Source | None = None,
    layers: int | None = None,
    reading: Mapping[str, Any] | None = None,
    **options: Any,
) -> RelationExtractionPipeline:
    """Teach a student with the teachers' labels for `unlabelled`, save it, and compare it with them on `dev`.

    Args:
        backbone: The student's encoder. By default it is MiniLM-L6.
        layers: Instead, so many of the lowest layers of the first teacher's encoder.
        options: Those of `relex.train`. The symmetric labels are the teachers'.
    """
    names = [teachers] if isinstance(teachers, str | os.PathLike) else list(teachers)
    if not names or dev is None or unlabelled is None:
        raise RelexError("Distilling takes a teacher, unlabelled texts, and dev data that no teacher was trained on.")
    if backbone is not None and layers is not None:
        raise RelexError("The student is either --backbone, or --layers of the teacher. Give only one of them.")
    gold = as_documents(dev, "dev", **reading or {})
    symmetric = set[str]()
    for name in names:
        teacher = load(name, device="cpu", backend="torch").model  # whole, so that a broken one is refused at once
        symmetric.update(teacher.config.symmetric_labels)
        _say_if_flattered(name, read_margins(teacher.source_folder), gold)
        del teacher
    start = {"backbone": backbone or SMALL_BACKBONE} if layers is None else {"from_model": names[0], "layers": layers}
    options = {"symmetric": sorted(symmetric), "reading": reading, **start, **options}
    student = run.train(train, dev, output_dir=output_dir, unlabelled=unlabelled, teachers=names, **options)
    if PartialState().is_main_process:
        say(f"{'On the dev data':<17}{'entity F1':>10}{'relation F1':>13}{'sentences/s':>13}  model")
        for role, name in [*(("teacher", name) for name in names), ("student", output_dir)]:
            entities, relations, speed = _trial(load(name, device=student.device, backend="torch"), gold)
            say(f"{role:<17}{100 * entities:>10.1f}{100 * relations:>13.1f}{speed:>13,.0f}  {name}")
        say("These speeds are torch's. On a CPU, `relex optimize` makes either faster.")
    return student


def _say_if_flattered(name: Source, learned: Container[str], dev: list[Document]) -> None:
    """`learned` has the keys of the texts that a teacher was trained on."""
    if (seen := sum(text_key(document) in learned for document in dev)) and PartialState().is_main_process:
        say(f"{name} was trained on {seen} of the {len(dev)} dev texts, which flatters its dev score.")


def _trial(extractor: RelationExtractionPipeline, gold: list[Document]) -> tuple[float, float, float]:
    """Entity F1, relation F1 and sentences a second."""
    extractor(gold[:8])
    started = time.perf_counter()
    predictions = extractor(gold)
    seconds = time.perf_counter() - started
    scores = score(predictions, gold, symmetric=extractor.model.config.symmetric_labels)
    sentences = sum(len(extractor.processor.sentences(document)) for document in gold)
    return scores["entity_f1"], scores["relation_f1"], sentences / seconds
