"""PubTator and BioC."""

import json
from dataclasses import replace

import pytest
from format_samples import BIOC, OURS, PUBTATOR, links, mentions, save

from modeling_relex import Document, Entity, RelexError, read, write


def test_pubtator(tmp_path, caplog):
    first, second = read(save(tmp_path, "corpus.txt", PUBTATOR))
    assert (first.id, first.text[:30]) == ("11", "Zorvex and rash. Zorvex caused")
    assert [(each.kind, each.end) for each in first.sections] == [("title", 16), ("abstract", len(first.text))]
    assert [entity.concept for entity in first.entities] == ["C1", "D1", "C1", "D1|D2", None, "D3"]
    assert [(each.head, each.tail) for each in first.relations] == [(0, 1), (2, 3), (2, 5)]
    assert second == Document("Only a title", id="12", sections=second.sections)
    assert set(caplog.messages) == {
        "Read relations between concepts: 3",
        "Linked their mentions that share a sentence, in pairs: 2",
        "Linked the nearest pair where none share a sentence: 1",
        "Left out relations between concepts that have no two mentions: 1",
    }


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("11\t0\t6", "11\t1\t7", "line 3: it quotes 'Zorvex'"),
        ("11\tCID\tC1\tD3", "12\tCID\tC1\tD3", "line 10: expected a mention or a relation"),
        ("11|a|", "13|a|", "its abstract has the id '13'"),
        ("caused rash", "caused\nrash", "line 3: expected a mention"),
    ],
)
def test_pubtator_faults(tmp_path, old, new, message):
    with pytest.raises(RelexError, match=message):
        read(save(tmp_path, "corpus.txt", PUBTATOR.replace(old, new)))


def test_spaces_after_a_title_count_only_if_the_mentions_say_so(tmp_path):
    for start in (4, 5):
        (document,) = read(save(tmp_path, "a.txt", f"1|t|Tin \n1|a|Wax\n1\t{start}\t{start + 3}\tWax\tM\n"))
        assert (document.entities[0].start, len(document.text)) == (start, start + 3)


def test_pubtator_is_written_as_it_was_read(tmp_path):
    documents = read(save(tmp_path, "corpus.txt", PUBTATOR))
    write(documents, tmp_path / "out.pubtator")
    assert (tmp_path / "out.pubtator").read_text() == PUBTATOR.replace("-1", "-").replace("11\tCID\tC1\tD9\n", "")


def test_pubtator_keeps_relations_between_mentions_without_concepts(tmp_path, caplog):
    document = replace(Document.from_dict(OURS), text="TiO2 was\ndried at 80 °C.\tThen sold.")
    write([document], tmp_path / "out.pubtator")
    (found,) = read(tmp_path / "out.pubtator")
    assert found.text == "TiO2 was dried at 80 °C. Then sold."
    assert (found.entities, found.relations) == (document.entities, document.relations)
    assert caplog.messages == [
        "Left out the meta of documents: 1",
        "Replaced tabs and line breaks with spaces in documents: 1",
    ]


def test_pubtator_counts_the_pairs_that_concepts_add(tmp_path, caplog):
    entities = [Entity(at, at + 1, "M", concept=concept) for at, concept in ((0, "A1"), (2, "B1"), (4, "B1"))]
    write([{**Document("a b b", entities).to_dict(), "relations": [OURS["relations"][0]]}], tmp_path / "a.pubtator")
    assert caplog.messages == ["Wrote relations between concepts, which link further pairs of mentions: 1"]


def test_bioc_xml(tmp_path):
    (document,) = read(save(tmp_path, "a.xml", BIOC))
    assert (document.id, document.text, document.meta) == ("11", "β-Zorvex. It caused no rash.", {"year": "2020"})
    assert [(each.concept, each.attributes) for each in document.entities] == [
        ("C1", {}),
        (None, {}),
        ("D1", {"negated": True}),
    ]
    assert links(document) == [("It", "Causes", "rash"), ("β-Zorvex", "CID", "rash")]
    assert [section.kind for section in document.sections] == ["title", "abstract"]


def annotation(id, offset, text):
    return {"id": id, "infons": {"type": "M"}, "text": text, "locations": [{"offset": offset, "length": len(text)}]}


def collection(*passages, **document):
    return {"source": "", "documents": [{"id": "7", "infons": {}, "passages": list(passages), **document}]}


@pytest.mark.parametrize(
    ("passage", "mention"), [(4, 6), (5, 8), (4, 2), (3, 5)], ids=["plain", "bytes", "own", "tight"]
)
def test_bioc_offsets_as_tools_count_them(passage, mention):
    second = {"offset": passage, "text": "α tin", "annotations": [annotation("0", mention, "tin")]}
    (document,) = read(collection({"offset": 0, "text": "β x", "annotations": [annotation("0", 2, "x")]}, second))
    assert mentions(document) == [("x", "M"), ("tin", "M")]


@pytest.mark.parametrize(
    "layout", [lambda each: each, lambda each: [each], lambda each: {"PubTator3": each["documents"]}]
)
def test_bioc_json_with_sentences_and_the_relations_of_pubtators_service(tmp_path, layout):
    found = [annotation(0, 0, "Tin"), annotation(1, 11, "Wax")]
    for each in found:
        each["infons"]["identifier"] = f"MESH:D{each['id']}"
    sentences = [{"offset": 0, "text": "Tin melts."}, {"offset": 11, "text": "Wax too."}]
    relation = {"infons": {"type": "With", "role1": {"identifier": "MESH:D1"}, "role2": "Chemical|MESH:D0"}}
    record = collection({"offset": 0, "sentences": sentences}, annotations=found, relations=[relation])
    (document,) = read(save(tmp_path, "a.json", json.dumps(layout(record))))
    assert (document.text, document.sentences) == ("Tin melts. Wax too.", ((0, 10), (11, 19)))
    assert links(document) == [("Wax", "With", "Tin")]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("</collection>", "", "cut off or damaged"),
        ('offset="23"', 'offset="22"', "document 1, id '11': annotation 3: it quotes 'rash'"),
        ('refid="2"', 'refid="9"', "links annotation 9, which does not exist"),
        ('id="1"', 'id="2"', "several have that id"),
        ("<node ", '<node refid="1"/><node ', "it has 4 nodes"),
    ],
)
def test_bioc_faults(tmp_path, old, new, message):
    with pytest.raises(RelexError, match=message):
        read(save(tmp_path, "a.xml", BIOC.replace(old, new)))


def test_bioc_loads_no_entity(tmp_path):
    secret = save(tmp_path, "secret", "hidden words")
    content = BIOC.replace("<collection>", f'<!DOCTYPE c [<!ENTITY x SYSTEM "{secret.as_uri()}">]><collection>')
    assert "hidden" not in read(save(tmp_path, "a.xml", content.replace("rash.<", "rash.&x;<")))[0].text


def full_text(*rows):
    return [{"offset": 0, "infons": infons, "text": text} for infons, text in rows]


def test_full_text_from_pubmed_central_is_a_paper(tmp_path):
    rows = [
        ("TITLE", "front", "On tin"),
        ("ABSTRACT", "abstract", "We melt it."),
        ("METHODS", "title_1", "What we did"),
        ("METHODS", "title_2", "Melting"),
        ("FIG", "fig_caption", "The pot."),
        ("TABLE", "table", "1 2 3"),
        ("METHODS", "paragraph", "It was melted."),
        ("REF", "title", "References"),
        ("REF", "ref", "Another paper"),
    ]
    passages = full_text(*(({"section_type": kind, "type": type}, text) for kind, type, text in rows))
    passages[0]["infons"]["article-id_doi"] = "10.1234/tin"
    (paper,) = read(save(tmp_path, "PMC1.json", json.dumps([collection(*passages)])))
    assert (paper.id, paper.meta) == ("PMC1", {"title": "On tin", "doi": "10.1234/tin"})
    assert [(each.kind, paper.text[each.start : each.end]) for each in paper.sections] == [
        ("title", "On tin"),
        ("abstract", "We melt it."),
        ("methods", "What we did"),
        ("methods", "Melting\n\nIt was melted."),
        ("caption", "The pot."),
    ]


def test_full_texts_whose_passages_repeat_their_headings(tmp_path):
    passages = full_text(
        ({"iao_name_1": "document title"}, "On tin"),
        ({"section_title_1": "Methods", "section_title_2": "Melting"}, "First."),
        ({"section_title_1": "Methods", "section_title_2": "Melting"}, "Second."),
        ({"section_title_1": "References"}, "Another paper"),
    )
    papers = read(save(tmp_path, "all.jsonl", [collection(*passages), collection(*passages, id="8")]))
    assert [paper.id for paper in papers] == ["7", "8"]
    assert papers[0].text.split("\n\n") == ["On tin", "Methods", "Melting", "First.", "Second."]


def test_pubtator_counts_the_relations_whose_concepts_it_must_choose(tmp_path, caplog):
    text = "1|t|A and B.\n1|a|\n1\t0\t1\tA\tGene\t649,650\n1\t6\t7\tB\tGene\t7\n1\tBind\t649\t7\n"
    write(read(save(tmp_path, "a.pubtator", text)), tmp_path / "b.pubtator")
    assert "perhaps not as the source did, in relations: 1" in caplog.text


def test_predictions_written_as_pubtator_are_no_gold(tmp_path):
    predicted = Document("Urea dissolves.", [Entity(0, 4, "Chemical", score=0.75)], id="1")
    write([predicted], path := tmp_path / "found.pubtator")
    assert read(path)[0].entities[0].score == 0.75
    with pytest.raises(RelexError, match="nobody has corrected"):
        read(path, gold=True)
    path.write_text(path.read_text().replace("\trelex:score=0.7500", ""))
    assert read(path, gold=True)[0].entities == (Entity(0, 4, "Chemical"),)
