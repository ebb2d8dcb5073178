"""PubTator: `ID|t|title`, `ID|a|abstract`, then a line for each mention and for each relation between concepts."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from ...core.document import Document, RelexError, Section
from ...core.sentences import sentence_spans
from ..concepts import LOCAL, between_concepts, stated_concept
from ..draft import ANY_COUNTING, Draft
from ..fields import typed
from ..output import Output, document_name
from ..source import Source

SUFFIXES = (".pubtator", ".txt")

_PASSAGE = re.compile(r"\s*([^|\t]+)\|([taTA])\|(.*)", re.S)
_MENTION = re.compile(r"[^\t]*\t([0-9]{1,18})\t[0-9]+\t([^\t]+)")
_SCORE = re.compile(r"\s*relex:score=([01](?:\.[0-9]+)?)\s*$")  # a further column of a predicted mention
_NUMBER = re.compile(r"\s*-?[0-9]+\s*")
_BREAK = re.compile(r"[\t\n\v\f\r\x1c-\x1e\x85\u2028\u2029]")

Lines = list[tuple[int, str]]


def recognises(source: Source) -> bool:
    found = [match for line in source.head if (match := _PASSAGE.match(line))]
    # One row of a table that bars part may look like a title. The next line must go on with the same id.
    goes_on = bool(found) and any(re.match(rf"{re.escape(found[0][1])}(\t|\|[aA]\|)", line) for line in source.head)
    is_title = bool(found) and found[0][2] in "tT" and (goes_on or len(found) == len(source.head))
    return source.suffix == ".pubtator" or (is_title and source.suffix not in (".csv", ".md"))


def read(source: Source) -> Iterator[Draft]:
    for lines in _blocks(source):
        draft = Draft(f"{source.name}, line {lines[0][0]}", source.reading)
        with draft.record():
            rest = _lay_out(draft, [(number, source.check(line, number)) for number, line in lines])
            for number, line in () if source.reading.text_only else rest:
                with draft.annotation(f"line {number}") as name:
                    _annotate(draft, name, line.split("\t"))
        yield draft


def _blocks(source: Source) -> Iterator[Lines]:
    """A document begins at its title, with or without a blank line before it."""
    lines: Lines = []
    is_empty = True
    for number, line in source.lines():
        passage = _PASSAGE.match(line)
        if lines and passage and passage[2] in "tT":
            yield lines
            lines = []
        # Within a document, such a line may be the rest of an abstract.
        is_stray = not passage and "\t" not in line and (not lines or line.startswith(("#", "//", "```")))
        source.reading.note("Skipped lines that are no annotation", is_stray and not line.isspace())
        if line.strip() and not is_stray:
            lines.append((number, line.rstrip("\r\n")))
            is_empty = False
    if lines:
        yield lines
    if is_empty and source.head:
        raise RelexError("it has no line like ID|t|title, so it is not PubTator. Check --from.")


def _lay_out(draft: Draft, lines: Lines) -> Lines:
    """Set the text, and return the lines of annotations."""
    title, abstract = (_PASSAGE.match(line) for _, line in [*lines, (0, "")][:2])
    if not title or title[2] not in "tT":
        raise RelexError("a document must begin with a line like ID|t|title.")
    draft.id = title[1].strip()
    if abstract and abstract[1].strip() != draft.id:
        raise RelexError(f"its abstract has the id {abstract[1]!r:.40}. Restore the title line before it.")
    body, rest = abstract[3] if abstract else "", lines[1 + bool(abstract) :]
    # Spaces after the title count, unless the mentions show that they were added later.
    head = max(dict.fromkeys((title[3], title[3].rstrip())), key=lambda each: _fits(f"{each} {body}", rest))
    draft.text, draft.countings = f"{head} {body}" if body else head, ANY_COUNTING
    draft.sections = _sections(len(head), len(draft.text))
    return rest


def _fits(text: str, lines: Lines) -> int:
    mentions = (_MENTION.match(line) for _, line in lines)
    return sum(text.startswith(mention[2], int(mention[1])) for mention in mentions if mention)


def _sections(title_end: int, end: int) -> tuple[Section, ...]:
    sections = Section(0, title_end, "title"), Section(title_end + 1, end, "abstract")
    return tuple(section for section in sections if section.start < section.end)


def _annotate(draft: Draft, name: str, cells: list[str]) -> None:
    if len(cells) < 4 or cells[0].strip() != draft.id:
        raise RelexError(
            f"expected a mention or a relation, with tabs, after the id {draft.id}, not {' '.join(cells)!r:.60}."
        )
    if not _NUMBER.fullmatch(cells[1]):
        draft.concept_relation(cells[2].strip(), cells[1], cells[3].strip())
        draft.reading.note("Left out further columns of PubTator's relations", any(map(str.strip, cells[4:])))
        return
    _, start, end, quote, label, concept, *others = [*cells, *[""] * (6 - len(cells))]
    score = next((float(match[1]) for match in map(_SCORE.match, others) if match), None)
    span = typed(start, int, "its start"), typed(end, int, "its end")
    draft.entity(name, [span], label, quote=quote or None, score=score)
    if stated := stated_concept(concept):
        draft.concept(name, stated)
    is_unread = any(cell.strip() and not _SCORE.match(cell) for cell in others)
    draft.reading.note("Left out further columns of PubTator's mentions", is_unread)


def write(documents: Iterable[Document], output: Output) -> None:
    with output.text() as file:
        for number, document in enumerate(documents, 1):
            output.leave_out(document, "meta", "sentences", "pages", "fragments", "attributes", "relations' scores")
            file.write("".join(f"{line}\n" for line in _lines(document, number, output)) + "\n")


def _lines(document: Document, number: int, output: Output) -> Iterator[str]:
    name = document_name(document, number)
    id = re.sub(r"[|\s]", "_", name) or "_"
    output.notes["Changed ids that PubTator cannot hold"] += id != name
    text = _BREAK.sub(" ", document.text)
    output.notes["Replaced tabs and line breaks with spaces in documents"] += text != document.text
    if any(section.kind not in ("title", "abstract") for section in document.sections or ()):
        output.leave_out(document, "sections")
    cut = _title_end(document, text)
    yield from (f"{id}|t|{text[:cut]}", f"{id}|a|{text[cut + 1 :]}")
    # A relation can name only concepts, so a linked mention without one gets an id of its own.
    linked = {index for relation in document.relations for index in (relation.head, relation.tail)}
    concepts = [
        _BREAK.sub(" ", entity.concept or "").strip() or (f"{LOCAL}{index + 1}" if index in linked else "")
        for index, entity in enumerate(document.entities)
    ]
    for entity, concept in zip(document.entities, concepts, strict=True):
        cells = entity.start, entity.end, text[entity.start : entity.end], _BREAK.sub(" ", entity.label), concept or "-"
        score = [] if entity.score is None else [f"relex:score={entity.score:.4f}"]
        yield "\t".join([id, *map(str, cells), *score])
    entities = [replace(each, concept=concept) for each, concept in zip(document.entities, concepts, strict=True)]
    as_read = Document(text, tuple(entities), document.relations, sections=_sections(cut, len(text)))
    for head, label, tail in between_concepts(as_read, output.notes):
        if _NUMBER.fullmatch(label):
            raise RelexError(f"PubTator cannot hold the relation label {label!r}, which reads as an offset. Rename it.")
        yield "\t".join([id, _BREAK.sub(" ", label), head, tail])


def _title_end(document: Document, text: str) -> int:
    """The space that parts title and abstract: after the title, else after the first sentence, else none."""
    titles = [section.end for section in document.sections or () if section.kind == "title"]
    ends = titles or (end for _, end in document.sentences or sentence_spans(document.text))
    return next((end for end in ends if text[end : end + 1] == " " and end + 1 < len(text)), len(text))
