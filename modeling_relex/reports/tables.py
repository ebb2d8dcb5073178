"""Tables for a terminal, in which users' texts and labels are never taken for markup or escapes."""

from collections.abc import Iterable, Sequence

from rich import box
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text


def printable(text: str) -> str:
    """The text with its control characters spelt out, as in a Python string."""
    return text if text.isprintable() else "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)


def table(title: str, headers: Sequence[str], rows: Iterable[Sequence[str]], text_columns: int = 1) -> Table:
    """The first `text_columns` columns hold words, and the others figures."""
    columns = [
        *(Column(Text(printable(name)), overflow="fold") for name in headers[:text_columns]),
        *(Column(Text(printable(name)), justify="right", no_wrap=True) for name in headers[text_columns:]),
    ]
    heading = Text(printable(title), "bold") if title else None
    result = Table(*columns, title=heading, title_justify="left", box=box.SIMPLE_HEAD, show_edge=False)
    for row in rows:
        result.add_row(*(Text(printable(cell)) for cell in row))
    return result


def report_console() -> Console:
    """Standard output. A file has room for long labels."""
    console = Console()
    console.width = console.width if console.is_terminal else 200
    return console


def counted(number: int, one: str, many: str | None = None) -> str:
    """Such as "1 text" or "1,200 texts"."""
    return f"{number:,} {one if number == 1 else many or one + 's'}"
