"""The report of `relex evaluate`, as tables for a terminal."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from rich import box
from rich.console import Group
from rich.table import Column, Table
from rich.text import Text

from ..metrics.explain import RATES
from ..metrics.scoring import KINDS

_FIGURES = ("Precision", "Recall", "F1")
_COUNTS = ("Correct", "Spurious", "Missed")


def score_tables(report: Mapping[str, Any], documents: int) -> Group:
    """The details first and the totals last, where a terminal leaves them in view."""
    strict = report["strict"]
    tables = [
        *(_by_label(kind, strict[kind]) for kind in KINDS),
        *(_by_score(kind, strict[kind]["score_bands"]) for kind in KINDS),
        _by_cause(strict["relations"]["errors"]),
        _totals(report, documents),
    ]
    return Group(*(part for table in tables if table.rows for part in (Text(), table)))


def _by_label(kind: str, result: Mapping[str, Any]) -> Table:
    labels = sorted(result["per_label"].items(), key=lambda item: -item[1]["tp"] - item[1]["fn"])
    rows = ([label, *(_percent(row[name]) for name in RATES), *_counts(row, "tp", "fp", "fn")] for label, row in labels)
    return _table(f"{kind.capitalize()} by label (strict, %)", ["Label", *_FIGURES, *_COUNTS], rows)


def _by_score(kind: str, bands: Sequence[Mapping[str, float]]) -> Table:
    rows = (
        [f"{band['low']:.1f} to {band['high']:.1f}", _percent(band["precision"]), *_counts(band, "tp", "fp")]
        for band in bands
    )
    return _table(f"{kind.capitalize()} by score (strict, %)", ["Score", "Precision", *_COUNTS[:2]], rows)


def _by_cause(errors: Mapping[str, Mapping[str, int]]) -> Table:
    rows = ([cause.replace("_", " "), *_counts(row, "fp", "fn")] for cause, row in errors.items())
    return _table("Relation errors by cause (strict)", ["Cause", *_COUNTS[1:]], rows)


def _totals(report: Mapping[str, Any], documents: int) -> Table:
    rows = []
    for mode, results in report.items():
        for kind, result in results.items():
            interval = " to ".join(map(_percent, result["interval"]["f1"])) if result["interval"] else "-"
            figures = (_percent(result[name]) for name in RATES)
            rows.append([f"{mode} {kind}", *figures, interval, _percent(result["macro_f1"])])
    title = f"Scores on {documents:,} document{'s' * (documents != 1)} (%)"
    return _table(title, ["Match", *_FIGURES, "95% interval", "Macro F1"], rows)


def _table(title: str, headers: Sequence[str], rows: Iterable[Sequence[str]]) -> Table:
    columns = [
        Column(headers[0], overflow="fold"),
        *(Column(name, justify="right", no_wrap=True) for name in headers[1:]),
    ]
    table = Table(*columns, title=title, title_justify="left", title_style="bold", box=box.SIMPLE_HEAD, show_edge=False)
    for row in rows:
        table.add_row(*(Text("".join(c if c.isprintable() else repr(c)[1:-1] for c in cell)) for cell in row))
    return table


def _percent(fraction: float) -> str:
    return f"{100 * fraction:.1f}"


def _counts(row: Mapping[str, float], *names: str) -> list[str]:
    return [f"{row[name]:,}" for name in names]
