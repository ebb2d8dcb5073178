"""Every recipe trains on a tiny backbone, and the tables are built from what the runs measured."""

import json
import shutil
from pathlib import Path

import pytest
import reproduce
import tiny
from experiments import HERE, PLAN, SPLITS, paths_of, rows_of, splits_of
from typer.testing import CliRunner

import modeling_relex as relex
from modeling_relex.loading import MODELS
from modeling_relex.training.settings import read_recipe, sort_settings

ROWS = list(rows_of(*PLAN["tables"]))
ROOT = Path(__file__).parents[1]


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    """Stand-ins for the corpora. ACE05's are DyGIE files."""
    folder = tmp_path_factory.mktemp("data")
    dygie = {"doc_key": "a", "sentences": [["urea", "was", "dried"]], "ner": [[[0, 0, "A"], [2, 2, "B"]]]}
    for name in PLAN["corpora"]:
        for path in (path for split in SPLITS for path in paths_of(name, split, folder)):
            if path.exists():
                continue
            if name == "ace05":
                path.parent.mkdir(exist_ok=True)
                path.write_text(json.dumps(dygie | {"relations": [[[0, 0, 2, 2, "R"]]]}))
            elif name == "conll04-columns":
                path.parent.mkdir(exist_ok=True)
                path.write_text("#doc 1\n0\turea\tB-A\t['R']\t[1]\n1\tdried\tB-B\t['N']\t[1]\n")
            elif path.stem in ("news", "negatives"):
                texts = [document.text.replace(".", " here.") for document in tiny.DOCUMENTS]
                relex.write(texts, path if path.suffix else path / "all.jsonl", "jsonl")
            else:
                relex.write(tiny.DOCUMENTS, path if path.suffix else path / "all.jsonl", "jsonl")
    return folder


def run_tiny(row, seed, data, output, backbone_folder):
    name = read_recipe(row.recipe_path)["model"]
    backbone = backbone_folder("t5" if "t5" in row.recipe else tiny.BACKBONE_OF[name])
    options = {"max_steps": 2, "bf16": False} | ({"max_decoding_steps": 20} if name == "bart-ner" else {})
    reproduce.run_once(row, seed, data, output / row.run, backbone=backbone, **options)
    return json.loads((output / row.run / f"seed-{seed}.json").read_text())


def test_every_row_has_valid_settings_and_every_recipe_a_row():
    assert {row.recipe_path for row in ROWS} == set((HERE / "recipes").iterdir())
    for row in ROWS:
        values = read_recipe(row.recipe_path) | row.set
        kind, _ = MODELS[values.pop("model")], values.pop("backbone", None)
        values.pop("layers", None)
        kind.config_class(**sort_settings(values, kind).config)
        assert row.view in PLAN["views"] and row.corpus in PLAN["corpora"]
        assert row.teachers in (None, *(other.run for other in ROWS))


@pytest.mark.parametrize(
    "row",
    [
        *{row.recipe: row for row in reversed(ROWS)}.values(),
        *(next(row for row in ROWS if row.corpus == name) for name in ("ace05", "conll04-train-dev", "mspt-negatives")),
    ],
    ids=lambda row: row.run,
)
def test_each_recipe_trains_and_is_scored_against_all_gold(row, data, tmp_path, backbone_folder, trained):
    for teacher in reproduce.teachers_of(row, tmp_path):
        shutil.copytree(trained("span-pair"), teacher)
    result = run_tiny(row, 1, data, tmp_path, backbone_folder)
    gold = relex.read(data / PLAN["corpora"][row.corpus]["test"])
    counts = result["test"]["plain"]["strict"]["relations"]
    assert counts["tp"] + counts["fn"] == sum(len(document.relations) for document in gold) > 0
    recipe = read_recipe(row.recipe_path)
    for key in ("num_train_epochs", "max_decoding_steps"):  # `run_tiny` has its own
        recipe.pop(key, None)
    assert all(result["settings"][key] == recipe[key] for key in recipe.keys() & result["settings"].keys())


def test_a_corpus_may_lose_its_line_breaks_or_give_each_seed_other_documents(tmp_path):
    documents = [relex.Document(f"Line\nnumber {number}.") for number in range(25)]
    for split in ("train", "dev", "test"):
        relex.write(documents, tmp_path / "sofc" / f"{split}.jsonl")
        relex.write(documents, tmp_path / "mspt" / split / "all.jsonl")
    assert splits_of("sofc-unbroken", 1, tmp_path)["test"][0].text == "Line number 0."
    assert splits_of("mspt-ten", 2, tmp_path)["train"] == documents[10:20]


def test_the_gap_is_the_mean_over_bins_of_score_against_precision():
    assert reproduce.gap([(0.5, index % 2 == 0) for index in range(20)]) == 0
    assert reproduce.gap([(0.9, True)] * 10 + [(0.3, False)] * 10) == 0.2


def test_finished_runs_are_skipped_and_reported_with_their_spread(data, tmp_path, backbone_folder):
    row, runs, page = list(rows_of("erpr-figure-5"))[1], tmp_path / "runs", tmp_path / "results.md"
    for seed, f1 in ((1, 0.6), (2, 0.7)):
        result = run_tiny(row, seed, data, runs, backbone_folder)
        result["test"]["plain"]["strict"]["relations"]["f1"] = f1
        (runs / row.run / f"seed-{seed}.json").write_text(json.dumps(result))
    page.write_text("# Mine\n")
    for command in (
        f"run erpr-figure-5 --only {row.run} --seed 1 --seed 2 --data {data} --output {runs}",
        f"collect {runs} {tmp_path / 'cards'}",
        f"report {tmp_path / 'cards'} --output {page}",
    ):
        assert CliRunner().invoke(reproduce.app, command, catch_exceptions=False).exit_code == 0
    assert page.read_text().startswith("# Mine\n") and "| 65.0 ± 7.1 |" in page.read_text()
    assert (tmp_path / "erpr-figure-5.png").read_bytes().startswith(b"\x89PNG")
    assert "model-index" in (tmp_path / "cards" / row.run / "README.md").read_text()


def test_the_results_page_is_what_the_cards_give(tmp_path):
    page = tmp_path / "results.md"
    page.write_bytes((ROOT / "docs" / "results.md").read_bytes())
    reproduce.report(ROOT / "hub_cards", page)
    assert page.read_text() == (ROOT / "docs" / "results.md").read_text()
