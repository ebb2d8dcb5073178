import random

import pytest

from modeling_relex import Document, Entity, Relation
from modeling_relex.metrics.explain import bootstrap, explain
from modeling_relex.metrics.scoring import Outcome, pair_up

TEXT = "x" * 20
A, B, C = Entity(0, 2, "A"), Entity(4, 6, "B"), Entity(8, 10, "C")
GOLD = Document(TEXT, (A, B, C), (Relation(0, 1, "r"),))


def errors(entities, relations, symmetric=()):
    predicted = Document(TEXT, entities, [Relation(*relation) for relation in relations])
    found = explain(pair_up([predicted], [GOLD], symmetric))["strict"]["relations"]["errors"]
    return {cause: (row["fn"], row["fp"]) for cause, row in found.items() if row["fn"] or row["fp"]}


@pytest.mark.parametrize(
    ("entities", "relations", "expected"),
    [
        ((A, B), [(0, 1, "r")], {}),
        ((A,), [], {"entity_missed": (1, 0)}),
        ((A, Entity(4, 7, "B")), [(0, 1, "r")], {"entity_missed": (1, 0), "entity_spurious": (0, 1)}),
        ((A, Entity(4, 6, "C")), [(0, 1, "r")], {"entity_mistyped": (1, 1)}),
        ((A, B), [(0, 1, "s")], {"wrong_label": (1, 1)}),
        ((A, B), [(1, 0, "s")], {"wrong_label": (1, 1)}),
        ((A, B), [(1, 0, "r")], {"wrong_direction": (1, 1)}),
        ((A, B, C), [(0, 2, "r")], {"link_missed": (1, 0), "link_spurious": (0, 1)}),
        ((A, B), [(0, 1, "r"), (1, 0, "r"), (0, 1, "s")], {"link_spurious": (0, 2)}),
    ],
)
def test_each_error_has_its_cause(entities, relations, expected):
    assert errors(entities, relations) == expected


def test_a_symmetric_label_has_no_wrong_direction():
    assert errors((A, B), [(1, 0, "r")], symmetric=["r"]) == {}


def test_causes_add_up_to_the_errors():
    rng = random.Random(0)

    def document():
        entities = [Entity(start, start + rng.choice((1, 1, 1, 2)), rng.choice("AAAB")) for start in (0, 4, 8)]
        return Document(TEXT, entities, [Relation(*rng.sample(range(3), 2), rng.choice("rs")) for _ in range(3)])

    pairs = pair_up([document() for _ in range(200)], [document() for _ in range(200)], ["s"])
    relations = explain(pairs)["strict"]["relations"]
    assert all(row["fn"] + row["fp"] for row in relations["errors"].values())
    for column in ("fn", "fp"):
        assert sum(row[column] for row in relations["errors"].values()) == relations[column]


def outcomes(right, wrong, size=1):
    items = [(0, 1, "A")] * size
    return [Outcome(items, [], [])] * right + [Outcome([], items, items)] * wrong


def test_the_interval_is_that_of_a_binomial_share():
    margin = 1.96 * (0.8 * 0.2 / 400) ** 0.5
    assert bootstrap(outcomes(320, 80))["f1"] == pytest.approx([0.8 - margin, 0.8 + margin], abs=0.006)


def test_the_interval_resamples_documents_whatever_their_size_and_order():
    assert bootstrap(outcomes(16, 4, size=50)) == bootstrap(outcomes(16, 4)[::-1])


def test_empty_documents_do_not_widen_a_perfect_score():
    assert bootstrap(outcomes(2, 0) + outcomes(50, 0, size=0))["f1"] == [1.0, 1.0]


def test_one_document_gives_no_interval():
    assert bootstrap(outcomes(1, 0, size=9)) is None


def test_score_bands_hold_their_lower_edge_and_leave_out_the_unscored():
    scored = [Entity(0, 2, "A", 1.0), Entity(4, 6, "X", 0.9), Entity(8, 10, "C", 0.3), Entity(11, 12, "C")]
    strict = explain(pair_up([Document(TEXT, scored)], [GOLD]))["strict"]
    assert strict["entities"]["score_bands"] == [
        {"low": 0.9, "high": 1.0, "precision": 0.5, "tp": 1, "fp": 1},
        {"low": 0.3, "high": 0.4, "precision": 1.0, "tp": 1, "fp": 0},
    ]
    assert strict["relations"]["score_bands"] == []
