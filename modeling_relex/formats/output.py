"""Where a writer writes, and a count of what its format could not hold."""

import io
import re
import sys
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any, Protocol

from ..core.document import Document, Entity
from ..files import atomic_path


class Scheme(Protocol):
    """All that a model can predict, as its processor's `learned` has it."""

    entity_labels: list[str]
    relation_labels: list[str]
    type_pairs: list[list[str]]  # [head's label, relation's label, tail's label]
    attributes: list[list[Any]]  # [entity's label, attribute's name, True or a string]


@dataclass
class Output:
    """A path, or standard output for None, with the user's settings."""

    path: Path | None
    overwrite: bool = False
    row_label: str | None = None
    quantities: Mapping[str, str] = field(default_factory=dict)  # a column's name to its unit
    scheme: Scheme | None = None
    notes: Counter[str] = field(default_factory=Counter)

    @property
    def is_terminal(self) -> bool:
        return self.path is None and sys.stdout.isatty()

    def leave_out(self, document: Document, *parts: str) -> None:
        """Count those of the named parts that the document has, and the format cannot hold."""
        counts = {
            "text": bool(document.text),
            "meta": bool(document.meta),
            "sentences": bool(document.sentences),
            "sections": bool(document.sections),
            "pages": bool(document.pages),
            "attributes": any(entity.attributes for entity in document.entities),
            "fragments": any(entity.fragments for entity in document.entities),
            "scores": any(
                item.score is not None for items in (document.entities, document.relations) for item in items
            ),
            "relations' scores": any(relation.score is not None for relation in document.relations),
        }
        named = {"attributes": "attributes, such as negations,"}
        self.notes.update(f"Left out the {named.get(part, part)} of documents" for part in parts if counts[part])

    @contextmanager
    def binary(self) -> Iterator[IO[bytes]]:
        if self.path is None:
            sys.stdout.flush()
            yield sys.stdout.buffer
            sys.stdout.buffer.flush()
            return
        with atomic_path(self.path, self.overwrite) as staged, staged.open("wb") as file:
            yield file

    @contextmanager
    def text(self) -> Iterator[IO[str]]:
        """UTF-8 whatever the locale, with line ends as they are written."""
        if self.path is None and not hasattr(sys.stdout, "buffer"):  # as in a notebook
            yield sys.stdout
            return
        with self.binary() as file:
            # Half a UTF-16 pair in an id or in metadata comes out as its JSON escape.
            text = io.TextIOWrapper(file, "utf-8", "backslashreplace", newline="", line_buffering=self.path is None)
            try:
                yield text
            finally:
                text.detach()


def document_name(document: Document, number: int) -> str:
    """What to call a document where it needs a name: its id, or else its position from 1."""
    return str(number if document.id is None else document.id)


def mention(document: Document, entity: Entity) -> str:
    """An entity's text. That of a discontinuous one is its fragments, parted by spaces."""
    return " ".join(document.text[start:end] for start, end in entity.fragments or [(entity.start, entity.end)])


def name_order(name: str) -> str:
    """The key that sorts the files of a folder: by name, with numbers in it by their value."""
    return re.sub("[0-9]+", lambda run: run[0].zfill(20), name) + "\0" + name
