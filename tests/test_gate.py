"""What the gate's decision for a sentence rests on."""

import numpy as np
import pytest

import modeling_relex as relex
from modeling_relex.core.gate import BITS, Gate, sentence_features
from modeling_relex.core.passages import Sentences

EMPTY, DOUBTFUL, PLAIN = "See the text.", "It was 5.", "It was dried."  # with logits of -1, -0.5 and 9


def passes(*parts):
    weights = np.zeros(2**BITS, np.int8)
    for word, weight in (("dried", 20), ("5", 1)):
        weights[sentence_features(word, np.array([0])).numbers] = weight
    sentences = Sentences.of(relex.Document(" ".join(parts)))
    return Gate(weights, scale=1.0, bias=-1.0).passes(sentences.features, sentences.paragraphs, reach=0).tolist()


@pytest.mark.parametrize(("text", "expected"), [(PLAIN, True), (DOUBTFUL, False), ("", False)])
def test_a_lone_sentence_is_judged_by_itself(text, expected):
    assert passes(text) == [expected]


def test_a_doubtful_sentence_passes_near_a_plain_one_and_an_empty_one_does_not():
    parts = DOUBTFUL, EMPTY, EMPTY, EMPTY, EMPTY, PLAIN, EMPTY, DOUBTFUL, EMPTY, EMPTY
    assert np.flatnonzero(passes(*parts)).tolist() == [5, 7]


def test_a_row_of_a_table_does_not_pass_for_its_many_numbers():
    assert passes("12 " * 50) == [False]
