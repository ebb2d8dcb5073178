"""`relex predict` on whole papers: sections, the gate, and what the summary says."""

import json
import shutil
from pathlib import Path

import pytest
import tiny
from command_line import relex_command
from gated import with_gate

import modeling_relex as relex
from modeling_relex.formats.papers.paper import Paper

DRIED, MIXED = (document.text for document in tiny.DOCUMENTS[1:3])
PAPER = f"""<article><front><article-meta><title-group><article-title>Nothing happens here.</article-title>
</title-group></article-meta></front><body><sec><title>Introduction</title><p>{MIXED}</p></sec>
<sec><title>Methods</title><p>{DRIED}</p></sec></body></article>"""
UNTAUGHT = "never taught on text with nothing to extract"


@pytest.fixture
def predict(trained, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    edit(
        shutil.copytree(trained("span-pair"), Path("model")) / "processor_config.json", "schema", knows_empty_text=False
    )
    Path("papers").mkdir()
    Path("papers/a.xml").write_text(PAPER, encoding="utf-8")

    def predict(*arguments, model="model", status=0):
        output = relex_command(capsys, "predict", model, *arguments, status=status)
        return [relex.Document.from_dict(json.loads(line)) for line in output.out.splitlines()], output.err

    return predict


def edit(path, part, **changes):
    stored = json.loads(path.read_bytes())
    path.write_text(json.dumps(stored | {part: stored[part] | changes}))


def kinds(document):
    return [document.section_at(entity.start).kind for entity in document.entities]


def test_the_summary_counts_results_by_section(predict):
    sections = [{"start": 0, "end": 31, "kind": "methods"}, {"start": 32, "end": len(MIXED), "kind": "results"}]
    relex.write([{"text": MIXED, "sections": sections}, {"text": DRIED}], "in.jsonl")
    assert predict("in.jsonl")[1].splitlines()[-4:] == [
        "Found 7 entities and 5 relations in 2 documents.",
        "  methods: 3 entities and 3 relations",
        "  results: 1 entity and 0 relations",
        "  no section: 3 entities and 2 relations",
    ]


def test_sections_limit_the_results_and_say_what_they_left_out(predict):
    Path("papers/plain.txt").write_text(DRIED, encoding="utf-8")
    (paper, plain), said = predict("papers", "--sections", "Methods, caption")
    assert set(kinds(paper)) == {"methods"} and MIXED in paper.text and not plain.entities
    assert "1 document had no sections" in said and UNTAUGHT not in said
    assert "1 document had no results section" in predict("papers", "--sections", "results")[1]
    (_, plain), said = predict("papers", "--sections", "other")
    assert len(plain.entities) == 3 and "nothing was predicted" not in said


def test_an_untaught_model_says_once_that_whole_papers_need_more(predict):
    Path("papers/b.xml").write_text(PAPER, encoding="utf-8")
    said = predict("papers")[1]
    assert said.count(UNTAUGHT) == 1 and "--negatives" in said and "--sections methods" in said
    said = predict("--text", "Nothing happens here. " * 700)[1]
    assert UNTAUGHT in said and "--sections" not in said
    assert UNTAUGHT not in predict("--text", DRIED)[1]


@pytest.mark.parametrize(
    ("file", "part", "change"),
    [
        ("processor_config.json", "schema", {"knows_empty_text": True}),
        ("training_summary.json", "data", {"negatives": {"documents": 9}}),  # all that a format 1 model has
    ],
)
def test_a_taught_model_says_nothing(predict, file, part, change):
    edit(Path("model", file), part, **change)
    assert UNTAUGHT not in predict("papers")[1]


def test_the_summary_says_how_much_the_gate_passed(predict, trained):
    model, texts = with_gate(trained("span-pair"), Path("gated")), ["--text", DRIED, "--text", MIXED]
    documents, said = predict(*texts, model=model)
    assert [len(document.entities) for document in documents] == [3, 0]
    assert f"The model read {len(DRIED) / len(DRIED + MIXED):.1%} of the text" in said
    documents, said = predict(*texts, "--set", "use_gate=false", model=model)
    assert [len(document.entities) for document in documents] == [3, 4] and "gate" not in said


def test_a_run_goes_on_past_bad_papers(predict):
    bad = {"b.pdf": b"%PDF-1.4\n1 0 obj\n<<", "c.xml": PAPER[:200].encode(), "d.pdf": b"", "e.xml.gz": b"\x1f\x8b\x08"}
    for name, content in bad.items():
        Path("papers", name).write_bytes(content)
    Path("papers/z.xml").write_text(PAPER, encoding="utf-8")
    _, said = predict("papers", "--output", "found.jsonl", status=1)
    assert [document.id for document in relex.read("found.jsonl")] == ["a", "z"]
    assert [said.count(name) for name in bad] == [1] * 4 and "Left out 4 bad records" in said


def test_a_run_goes_on_past_a_readers_own_failure(predict, monkeypatch):
    draft = Paper.draft
    monkeypatch.setattr(Paper, "draft", lambda paper, source: [][0] if source.id == "a" else draft(paper, source))
    Path("papers/b.xml").write_text(PAPER, encoding="utf-8")
    documents, said = predict("papers", status=1)
    assert [document.id for document in documents] == ["b"] and "a.xml: it could not be read (IndexError" in said
