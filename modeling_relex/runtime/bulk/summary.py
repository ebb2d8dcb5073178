"""Count what a bulk run finds, and say it at the end."""

import logging
from collections import Counter
from typing import Any

from ...core.document import SECTION_KINDS, Document
from ...reports.tables import counted
from .job import Job
from .journal import Outcome

logger = logging.getLogger(__name__)

Tally = Counter[str]

_OUTSIDE = "no section"


def count(tally: Tally, outcome: Outcome, job: Job) -> None:
    tally["bad"] += bool(outcome.faults)
    if (found := outcome.document) is None:
        return
    tally.update(documents=1, entities=len(found["entities"]), relations=len(found["relations"]))
    kinds = section_kinds(found)
    tally["sectioned"] += bool(kinds)
    tally["other sections"] += bool(kinds and job.sections and kinds.isdisjoint(job.sections))
    places = [_OUTSIDE] * len(found["entities"])
    if kinds:
        document = Document.from_dict(found)
        sections = (document.section_at(entity.start) for entity in document.entities)
        places = [section.kind if section else _OUTSIDE for section in sections]
    tally.update(f"entities in {place}" for place in places)
    tally.update(f"relations in {places[relation['head']]}" for relation in found["relations"])


def section_kinds(document: dict[str, Any]) -> set[str]:
    return {section["kind"] for section in document.get("sections") or ()}


def summarize(tally: Tally, job: Job) -> None:
    logger.info("Found %s in %s.", _results(tally), counted(tally["documents"], "document"))
    if tally["sectioned"]:
        for place in (*SECTION_KINDS, _OUTSIDE):
            if tally[f"entities in {place}"]:
                logger.info("  %s: %s", place, _results(tally, f" in {place}"))
    if tally["characters"]:
        text = "the text since resuming" if tally["resumed"] else "the text"
        share = tally["passed"] / tally["characters"]
        rest = "Its gate skipped the rest as unlikely to hold results; --set use_gate=false reads all."
        logger.info("The model read %s of %s. %s", f"{share:.1%}", text, rest)
    if job.sections and "other" not in job.sections:  # which covers all text outside sections
        _say_what_sections_left_out(tally, " or ".join(job.sections))
    if job.given and tally["documents"] and not tally["entities"]:
        logger.warning("--given takes entities from the data, which has none. Leave it out to find them.")
    if tally["bad"]:
        what = "Dropped what is faulty in" if job.skip_invalid else "Left out"
        logger.warning("%s %s, listed above.", what, counted(tally["bad"], "bad record"))


def _results(tally: Tally, where: str = "") -> str:
    entities, relations = tally[f"entities{where}"], tally[f"relations{where}"]
    return f"{counted(entities, 'entity', 'entities')} and {counted(relations, 'relation')}"


def _say_what_sections_left_out(tally: Tally, kinds: str) -> None:
    if bare := tally["documents"] - tally["sectioned"]:
        logger.warning("--sections: %s had no sections, so nothing was predicted there.", counted(bare, "document"))
    if other := tally["other sections"]:
        logger.warning(
            "--sections: %s had no %s section, so nothing was predicted there.", counted(other, "document"), kinds
        )
