"""Writers, safe outputs, and `relex convert`."""

import csv
import json
import logging
import subprocess
import sys

import pytest
from format_samples import OURS, case_files, links, save

from modeling_relex import Document, Entity, Relation, RelexError, load_dataset, read, write
from modeling_relex.cli import main
from modeling_relex.files import atomic_path
from modeling_relex.formats.registry import WRITABLE


def rows(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def names(folder):
    return sorted(path.name for path in folder.iterdir())


def test_csv_has_one_row_a_relation_with_its_sentences(tmp_path):
    text = "Tin was dried. It rained. Then it was fired. The end."
    entities = [Entity(0, 3, "Material"), Entity(8, 13, "Operation"), Entity(38, 43, "Operation")]
    write([Document(text, entities, [Relation(1, 0, "Input", 0.5), Relation(1, 2, "Next")])], tmp_path / "a.csv")
    first, second = rows(tmp_path / "a.csv")
    assert list(first.values()) == [
        *("1", "dried", "Operation", "8", "13", "Input", "Tin", "Material", "0", "3", "0.5", "Tin was dried.")
    ]
    assert second["sentence"] == "Tin was dried. … Then it was fired."


@pytest.mark.parametrize("format", ["csv", "table"])
def test_no_cell_is_a_formula(tmp_path, format):
    document = Document("=1+1 -78", [Entity(0, 4, "+A"), Entity(5, 8, "@B")], [Relation(0, 1, "-R")], id="=cmd")
    write([document], tmp_path / "a.csv", format)
    (row,) = rows(tmp_path / "a.csv")
    assert {"'=1+1", "'=cmd", "-78"} <= set(row.values())
    assert [cell for cell in [*row, *row.values()] if cell.startswith(tuple("=+-@"))] == ["-78"]


def test_table_has_one_row_an_entity_and_one_column_a_kind_of_link(tmp_path, caplog):
    spans = [(0, 3, "M"), (4, 8, "M"), (9, 14, "Op"), (15, 20, "Op"), (21, 23, "Number"), (24, 26, "Unit")]
    edges = [(2, 1, "Input"), (2, 0, "Input"), (2, 3, "Next"), (5, 3, "Condition"), (4, 5, "Number_of")]
    document = Document("tin zinc mixed fired 80 °C", [Entity(*s) for s in spans], [Relation(*e) for e in edges])
    write([document], tmp_path / "a.csv", "table")
    columns = ["Op", "Input", "Condition", "Next (in)", "Next (out)"]
    assert [[row[name] for name in columns] for row in rows(tmp_path / "a.csv")] == [
        ["mixed", "tin; zinc", "", "", "fired"],
        ["fired", "", "80 °C", "mixed", ""],
    ]
    assert "Left out relations that touch no Op: 1" in caplog.messages
    write([document], tmp_path / "b.csv", row_label="M")
    assert [(row["M"], row["Input"]) for row in rows(tmp_path / "b.csv")] == [("tin", "mixed"), ("zinc", "mixed")]
    with pytest.raises(RelexError, match="takes M, Number, Op, Unit"):
        write([document], tmp_path / "c.csv", row_label="op")


def test_graphml_has_one_node_a_mention(tmp_path):
    import networkx

    document = Document(
        "<a>\0 b", [Entity(0, 4, "A&", 0.5), Entity(5, 6, "B")], [Relation(0, 1, "R"), Relation(0, 1, "S")]
    )
    write([document, document], tmp_path / "a.graphml")
    graph = networkx.read_graphml(tmp_path / "a.graphml")
    assert graph.nodes["d2e0"] == {
        "text": "<a>\ufffd",
        "label": "A&",
        "score": 0.5,
        "document": "2",
        "start": 0,
        "end": 4,
    }
    assert list(graph.edges(data="label"))[2:] == [("d2e0", "d2e1", "R"), ("d2e0", "d2e1", "S")]


def test_brat_keeps_hostile_ids_inside_and_breaks_out_of_quotes(tmp_path, caplog):
    entities = [Entity(0, 5, "Two words", 0.5)]
    ids = ["../x", "/etc/x", "A", "a", "", "é" * 300]
    write([Document("a\tb\nc", entities, id=id, meta={"a": 1}) for id in ids], tmp_path / "out", "brat")
    assert names(tmp_path) == ["out"]
    assert (tmp_path / "out" / "_._x.ann").read_text() == "T1\tTwo_words 0 1;2 3;4 5\ta b c\n"
    assert [document.entities for document in read(tmp_path / "out")] == [(Entity(0, 5, "Two_words"),)] * 6
    assert {
        "Changed ids that cannot be a file's name: 5",
        "Left out the meta of documents: 6",
        "Left out the scores of documents: 6",
        "Replaced whitespace in labels with _: 6",
    } <= set(caplog.messages)


def test_overwriting_brat_replaces_our_files_and_keeps_the_users(tmp_path):
    write([Document("old", id="a"), Document("old", id="b")], tmp_path, "brat")
    for name in ("notes.md", "mine.txt", "mine.ann", "inner/a.md"):
        save(tmp_path, name, "")
    write([Document("new", id="b")], tmp_path, "brat", overwrite=True)
    assert [(document.id, document.text) for document in read(tmp_path)] == [("b", "new"), ("mine", "")]
    assert (tmp_path / "notes.md").exists() and (tmp_path / "inner/a.md").exists()


def test_label_studio_tasks_can_be_corrected_and_read_again(tmp_path, caplog):
    caplog.set_level("INFO", "modeling_relex")
    write([OURS], tmp_path / "tasks.json", "label-studio")
    assert '<Relation value="Condition_of"/>' in caplog.text
    (task,) = json.loads((tmp_path / "tasks.json").read_bytes())
    assert "annotations" not in task
    corrected = {**task, "id": 901, "annotations": [{"result": task["predictions"][0]["result"][:-1]}]}
    (document,) = read([corrected])
    assert (document.id, document.meta, links(document)) == ("p1", {"paper": 7}, [("dried", "Input", "TiO2")])


def test_load_dataset(tmp_path):
    records = [{**OURS, "id": 1}, {"id": 2, "text": "", "meta": {"other": [None]}}]
    dataset = load_dataset(save(tmp_path, "a.jsonl", records))
    assert (dataset[0]["id"], dataset[0]["meta"], dataset[0]["entities"][1]["label"]) == (1, {"paper": 7}, "Operation")
    assert read(dataset) == [Document.from_dict(record) for record in records]


def test_json_lines_are_valid_whatever_the_metadata(tmp_path):
    write([Document("a\u2028NaN", meta={"year": float("nan"), "name": "\ud800"})], tmp_path / "a.jsonl")
    (line,) = (tmp_path / "a.jsonl").read_text(encoding="utf-8").splitlines()
    assert (json.loads(line)["text"], json.loads(line)["meta"]) == ("a\u2028NaN", {"year": None, "name": "\ud800"})


@pytest.mark.parametrize("format", WRITABLE)
def test_an_output_is_whole_or_untouched(tmp_path, format):
    def failing():
        yield OURS
        raise KeyboardInterrupt

    def contents():
        return {path: path.is_file() and path.read_bytes() for path in tmp_path.rglob("*")}

    with pytest.raises(KeyboardInterrupt):
        write(failing(), tmp_path / "out", format)
    assert contents() == {}
    assert write([], tmp_path / "out", format) == 0
    before = contents()
    with pytest.raises(RelexError, match="--overwrite"):
        write(failing(), tmp_path / "out", format)
    with pytest.raises(KeyboardInterrupt):
        write(failing(), tmp_path / "out", format, overwrite=True)
    assert contents() == before


def test_a_kill_leaves_the_old_output(tmp_path):
    path = save(tmp_path, "a.jsonl", "old")
    code = (
        "import os, sys, modeling_relex as r\n"
        "r.write(('a' * 9999 if n < 99 else os._exit(9) for n in range(100)), sys.argv[1], overwrite=True)"
    )
    assert subprocess.run([sys.executable, "-c", code, path], check=False).returncode == 9
    assert path.read_text() == "old"


def test_atomic_path_follows_links_keeps_modes_and_never_swaps_a_folder_for_a_file(tmp_path):
    target = save(tmp_path, "folder/real", "old")
    target.chmod(0o600)
    (tmp_path / "link").symlink_to(target)
    with atomic_path(tmp_path / "link", overwrite=True) as staged:
        staged.write_text("new")
    with pytest.raises(RelexError, match="is a folder"), atomic_path(tmp_path / "folder", overwrite=True) as staged:
        staged.write_text("file")
    assert (target.read_text(), target.stat().st_mode & 0o777, names(target.parent)) == ("new", 0o600, ["real"])


def convert(*arguments):
    """The command's exit status. It runs apart from the logging that other tests watch."""
    logger = logging.getLogger("modeling_relex")
    handlers, level = logger.handlers, logger.level
    with pytest.raises(SystemExit) as stop:
        main(["convert", *map(str, arguments)])
    logger.handlers = handlers
    logger.setLevel(level)
    return stop.value.code


def test_convert(tmp_path, capsys):
    path = save(tmp_path, "a.jsonl", [OURS])
    assert convert(path, "--output", tmp_path / "new/a.parquet") == 0
    assert convert(tmp_path / "new/a.parquet") == 0
    assert json.loads(capsys.readouterr().out) == OURS
    for arguments, message in [
        ((path, "--output", path), "--overwrite"),
        ((path, "--output", tmp_path / "a.xlsx"), "--to"),
        ((path, "--to", "brat"), "Name a folder"),
        (case_files("brat-dangling-id"), "T9"),
    ]:
        assert convert(*arguments) == 2
        captured = capsys.readouterr()
        assert message in captured.err and not captured.out
