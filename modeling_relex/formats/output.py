"""Where a writer writes, and a count of what its format could not hold."""

import io
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO

from ..document import Document, RelexError
from ..files import atomic_path


@dataclass
class Output:
    """A path, or standard output for None, with the user's settings."""

    path: Path | None
    overwrite: bool = False
    row_label: str | None = None
    notes: Counter[str] = field(default_factory=Counter)

    def leave_out(self, document: Document, *parts: str) -> None:
        """Count those of the document's `meta`, `sentences`, `fragments` and `scores` that the format cannot hold."""
        counts = {
            "meta": bool(document.meta),
            "sentences": bool(document.sentences),
            "fragments": any(entity.fragments for entity in document.entities),
            "scores": any(
                item.score is not None for items in (document.entities, document.relations) for item in items
            ),
        }
        self.notes.update(f"Left out the {part} of documents" for part in parts if counts[part])

    @contextmanager
    def binary(self) -> Iterator[IO[bytes]]:
        if self.path is None:
            sys.stdout.flush()
            yield sys.stdout.buffer
            sys.stdout.buffer.flush()
            return
        if self.path.is_dir():
            raise RelexError(f"{self.path} is a folder, and this format is one file. Name a file as the output.")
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
