"""Every format, by the name that `--from` and `--to` take."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from ..document import Document, RelexError
from . import brat, columns, dygie, jsonl, spert, text
from .draft import Draft
from .output import Output
from .source import Source


@dataclass(frozen=True)
class Format:
    """A format of files has `read`. A format of records, which JSON, Parquet or a dataset may carry, has `parse`.

    `recognises` takes what those take first: an open source, or a record.
    """

    read: Callable[[Source], Iterator[Draft]] | None = None
    parse: Callable[[Mapping[str, Any], Draft], None] | None = None
    recognises: Callable[[Any], bool] | None = None
    write: Callable[[Iterable[Document], Output], None] | None = None
    suffixes: tuple[str, ...] = ()  # which files of a folder `read` takes when the user names the format


# The first format that recognises an input reads it.
FORMATS = {
    "jsonl": Format(parse=jsonl.parse, write=jsonl.write),
    "text": Format(read=text.read, suffixes=(".txt", ".text", ".md")),
    "brat": Format(read=brat.read, recognises=brat.recognises, suffixes=(".ann", ".txt")),
    "columns": Format(read=columns.read, recognises=columns.recognises, suffixes=(".txt", ".tsv", ".conll")),
    "spert": Format(parse=spert.parse, recognises=spert.recognises),
    "dygie": Format(parse=dygie.parse, recognises=dygie.recognises),
}
READABLE = [name for name, format in FORMATS.items() if format.read or format.parse]
WRITABLE = [name for name, format in FORMATS.items() if format.write]


def format_named(name: str, choices: list[str], action: str) -> str:
    """The format that a user means, however they spell it."""
    for choice in choices:
        if choice.replace("-", "") == name.lower().replace("-", "").replace("_", ""):
            return choice
    raise RelexError(f"cannot {action} the format {name!r}. Choose one of {', '.join(choices)}.")
