"""Fetch the public corpora, run the tables of tables.yaml on them, and report them.

python scripts/reproduce.py fetch                   # into data/
python scripts/reproduce.py run erpr-table-2        # three seeds a row, into runs/
python scripts/reproduce.py report runs --output runs/results.md
"""

import json
import statistics
import subprocess
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import typer
from experiments import HERE, PLAN, SPLITS, Row, hardware, join_documents, paths_of, rows_of, splits_of, unbroken
from fetching import SOURCES, fetch_corpus

import modeling_relex as relex
from modeling_relex.files import atomic_path
from modeling_relex.metrics.scoring import KINDS, MODES, judge

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False, help=__doc__)
MARKER = "<!-- scripts/reproduce.py writes everything below this line. -->"
SEEDS = (1, 2, 3)
BINS = 10
Data = Annotated[Path, typer.Option(help="The folder that holds the corpora, laid out as tables.yaml says.")]


@app.command()
def fetch(
    corpora: Annotated[list[str] | None, typer.Argument(help=f"Any of: {', '.join(SOURCES)}. By default, all.")] = None,
    data: Data = Path("data"),
) -> None:
    """Get corpora from their repositories at pinned commits, and check their digests. No file is replaced."""
    if unknown := [name for name in corpora or () if name not in SOURCES]:
        raise typer.BadParameter(f"there is no corpus {unknown[0]} to fetch. Choose from {', '.join(SOURCES)}.")
    failed = False
    for name in corpora or SOURCES:
        try:
            state = "Fetched" if fetch_corpus(SOURCES[name], data / name) else "Checked"
            typer.echo(f"{state} {data / name}, labelled by {SOURCES[name]['labelled_by']}")
        except (relex.RelexError, OSError) as error:
            typer.echo(f"Error: {error}", err=True)
            failed = True
    raise typer.Exit(int(failed))


@app.command()
def run(
    tables: Annotated[list[str], typer.Argument(help=f"Any of: {', '.join(PLAN['tables'])}.")],
    data: Data = Path("data"),
    output: Annotated[Path, typer.Option(help="The folder for models and their results.")] = Path("runs"),
    seeds: Annotated[
        list[int] | None, typer.Option("--seed", help="Repeat for several. By default 1, 2 and 3.")
    ] = None,
    only: Annotated[str | None, typer.Option(help="The name of one run, such as erpr-mhs_conll04-columns.")] = None,
) -> None:
    """Train and score each row. Finished runs are skipped, and stopped ones resumed."""
    if unknown := [name for name in tables if name not in PLAN["tables"]]:
        raise typer.BadParameter(f"there is no table {unknown[0]}. Choose from {', '.join(PLAN['tables'])}.")
    runs = {row.run: row for row in rows_of(*tables) if only in (None, row.run)}
    if not runs:
        raise typer.BadParameter(f"these tables have no run {only}.")
    missing = False
    for name, row in runs.items():
        needed = [path for split in SPLITS for path in paths_of(row.corpus, split, data)] + teachers_of(row, output)
        if absent := [path for path in needed if not path.exists()]:
            typer.echo(f"Skipped {name}: {absent[0]} is missing. `fetch` gets the public corpora.", err=True)
            missing = True
            continue
        for seed in seeds or SEEDS:
            if not (output / name / f"seed-{seed}.json").exists():
                run_once(row, seed, data, output / name)
    raise typer.Exit(int(missing))


def teachers_of(row: Row, runs: Path) -> list[Path]:
    return [runs / row.teachers / f"seed-{seed}" for seed in SEEDS[: row.teacher_count]] if row.teachers else []


def run_once(row: Row, seed: int, data: Path, folder: Path, **overrides: Any) -> None:
    """Train one seed, and score it once on the test split in each view that some table asks for."""
    corpus, model = PLAN["corpora"][row.corpus], folder / f"seed-{seed}"
    commit = subprocess.run(["git", "rev-parse", "--short=12", "HEAD"], cwd=HERE, capture_output=True, text=True)
    options = {"recipe": row.recipe_path, "seed": seed, "symmetric": corpus.get("symmetric", ()), "resume": True}
    splits = splits_of(row.corpus, seed, data)
    test, views = splits.pop("test"), {}
    teachers = teachers_of(row, folder.parent)
    fit: Callable[..., Any] = partial(relex.distill, teachers) if teachers else relex.train
    fit(**splits, output_dir=model, **options | ({} if "dev" in splits else {"holdout": 0}) | row.set | overrides)
    for name in sorted({"plain"} | {other.view for other in rows_of(*PLAN["tables"]) if other.run == row.run}):
        view = PLAN["views"][name]
        gold = join_documents(test, view["join"]) if "join" in view else test
        gold = unbroken(gold) if view.get("unbroken") else gold
        if "texts" in view:
            gold = [relex.Document(item.text) for item in relex.read(paths_of(view["texts"], "test", data)[0])]
        extractor = relex.load(model, backend="torch", **view.get("load", {}))
        predictions = extractor(gold, given=view.get("given"))
        views[name] = {mode: counts(relex.score(predictions, gold, mode, options["symmetric"])) for mode in MODES}
        views[name]["gap"] = {kind: gap(judge(predictions, gold, kind, options["symmetric"])[0]) for kind in KINDS}
        views[name]["faults"] = dict(getattr(extractor.model, "faults", {}))
    summary = json.loads((model / "training_summary.json").read_bytes())
    result = {
        "recipe": row.recipe,
        "set": row.set,
        "corpus": corpus["name"],
        "seed": seed,
        "commit": commit.stdout.strip() or None,
        "hardware": hardware(),
        **{key: summary[key] for key in ("backbone", "settings", "versions", "steps", "kept_step")},
        "test": views,
    }
    if "dev" in splits:
        result["dev"] = counts(summary["dev"]["strict"])
    save(folder / f"seed-{seed}.json", json.dumps(result, indent=1))


def gap(verdicts: list[tuple[Any, bool]]) -> float | None:
    """How far score and precision differ: the mean over bins that hold equally many results."""
    if len(verdicts) < BINS:
        return None
    bins = np.array_split(np.array(sorted(verdicts, key=lambda verdict: verdict[0]), dtype=float), BINS)
    return round(statistics.fmean(abs(np.mean(each[:, 0] - each[:, 1])) for each in bins), 4)


def counts(scores: dict[str, Any]) -> dict[str, Any]:
    return {kind: {key: scores[kind][key] for key in ("precision", "recall", "f1", "tp", "fp", "fn")} for kind in KINDS}


@app.command()
def collect(runs: Path, cards: Path) -> None:
    """Add the finished seeds in RUNS to each model's results.json in CARDS, with the card of its first seed."""
    from modeling_relex.hub.card import Evaluation, model_card

    for folder in sorted({path.parent for path in runs.glob("*/seed-*.json")}):
        results = load_results(cards / folder.name) | load_results(folder)
        save(cards / folder.name / "results.json", json.dumps([results[seed] for seed in sorted(results)], indent=1))
        first = results[min(results)]
        if (model := folder / f"seed-{first['seed']}").is_dir():
            test = Evaluation(first["corpus"], "test", first["test"]["plain"]["strict"])
            save(
                cards / folder.name / "README.md", model_card(model, [test], name=folder.name, dataset=first["corpus"])
            )


@app.command()
def report(results: Path, output: Annotated[Path, typer.Option(help="A Markdown page. Plots go beside it.")]) -> None:
    """Write each table that has results of its own in RESULTS. What the page has above its marker line stays."""
    page = output.read_text(encoding="utf-8") if output.exists() else "# Results"
    lines, waiting = [page.partition(MARKER)[0].rstrip(), "", MARKER], []
    shown: set[tuple[str, str]] = set()
    for name, table in PLAN["tables"].items():
        rows = [(row, load_results(results / row.run)) for row in rows_of(name)]
        if not (new := {(row.run, row.view) for row, seeds in rows if seeds} - shown):
            waiting.append(f"`{name}`")
            continue
        shown |= new
        lines += ["", f"## {table['title']}", "", *LAYOUTS[table.get("shows", "f1")](rows)]
        if "plot" in table:
            plot(rows, table["plot"], output.with_name(f"{name}.png"))
            lines += ["", f"![F1 against {table['plot']}]({name}.png)"]
    if waiting:
        lines += ["", "## Not run", "", f"These tables have recipes, and no runs of their own: {', '.join(waiting)}."]
    save(output, "\n".join(lines))


def load_results(folder: Path) -> dict[int, Any]:
    """The results by seed, in a folder of runs or of cards."""
    results = [json.loads(path.read_bytes()) for path in folder.glob("seed-*.json")]
    if (folder / "results.json").exists():
        results += json.loads((folder / "results.json").read_bytes())
    return {result["seed"]: result for result in sorted(results, key=lambda result: result["seed"])}


def f1_values(row: Row, seeds: dict[int, Any], kind: str) -> list[float]:
    return [100 * result["test"][row.view][row.mode][kind]["f1"] for result in seeds.values()]


def table_lines(rows: list[tuple[Row, dict[int, Any]]]) -> Iterator[str]:
    yield "| Test F1 | Entities | Relations | Seed: entities / relations | Published |"
    yield "|---|---|---|---|---|"
    for row, seeds in rows:
        values = [f1_values(row, seeds, kind) for kind in KINDS]
        each = "; ".join(f"{seed}: {a:.1f} / {b:.1f}" for seed, a, b in zip(seeds, *values, strict=True))
        published = " / ".join(f"{value:.2f}" for value in row.published or ())
        yield f"| {row.label} | {' | '.join(map(mean_and_spread, values))} | {each} | {published} |"


def found_lines(rows: list[tuple[Row, dict[int, Any]]]) -> Iterator[str]:
    yield "| Found in | Entities | Relations |"
    yield "|---|---|---|"
    for row, seeds in rows:
        found = [[f"{result['test'][row.view]['strict'][kind]['fp']:,}" for result in seeds.values()] for kind in KINDS]
        yield f"| {row.label} | {' | '.join('; '.join(values) or 'not run' for values in found)} |"


def gap_lines(rows: list[tuple[Row, dict[int, Any]]]) -> Iterator[str]:
    yield "| Gap between score and precision, each seed | Entities | Relations |"
    yield "|---|---|---|"
    for row, seeds in rows:
        gaps = [[f"{result['test'][row.view]['gap'][kind]:.3f}" for result in seeds.values()] for kind in KINDS]
        yield f"| {row.label} | {' | '.join('; '.join(values) or 'not run' for values in gaps)} |"


LAYOUTS = {"f1": table_lines, "found": found_lines, "gap": gap_lines}


def mean_and_spread(values: list[float]) -> str:
    if not values:
        return "not run"
    return f"{statistics.mean(values):.1f}" + (f" ± {statistics.stdev(values):.1f}" if len(values) > 1 else "")


def plot(rows: list[tuple[Row, dict[int, Any]]], setting: str, path: Path) -> None:
    from matplotlib.figure import Figure

    figure, done = Figure(figsize=(9, 3.2), layout="constrained"), [(row, seeds) for row, seeds in rows if seeds]
    for axes, kind in zip(figure.subplots(1, 2), KINDS, strict=True):
        values = [f1_values(row, seeds, kind) for row, seeds in done]
        spreads = [statistics.stdev(group) if len(group) > 1 else 0 for group in values]
        places = [str(row.set[setting]) for row, _ in done]
        axes.errorbar(places, list(map(statistics.mean, values)), spreads, marker="o", capsize=3)
        axes.set(xlabel=setting, ylabel=f"Test F1 of {kind}")
    path.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(path)


def save(path: Path, text: str) -> None:
    with atomic_path(path, overwrite=True) as staged:
        staged.write_text(text.rstrip() + "\n", encoding="utf-8")


if __name__ == "__main__":
    app()
