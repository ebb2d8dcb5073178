import math

import pytest
import tiny
import torch

import modeling_relex as relex
from modeling_relex.core.relative_attention import RelativeAttention
from modeling_relex.loading import as_pipeline

ABLATION = {
    "row 2": {"fusion": "none", "grc_weight": 0.0},
    "row 3": {"fusion": "apr", "grc_weight": 0.0},
    "row 4": {"fusion": "erpr", "grc_weight": 0.0},
    "row 5": {"fusion": "apr"},
    "row 6": {"fusion": "erpr"},
    "no distance": {"max_relative_distance": 0},
}


@pytest.mark.parametrize("delta", [None, 0, 2, 9])
@torch.no_grad()
def test_attention_equals_a_plain_loop_over_equations_5_to_7(delta):
    torch.manual_seed(0)
    attention = RelativeAttention(size=8, num_heads=2, max_distance=delta, dropout=0.0)
    for parameter in attention.parameters():
        parameter.normal_(std=0.5)
    states, lengths, is_entity = torch.randn(2, 7, 8), [7, 4], torch.rand(2, 7) < 0.5
    output = attention(states, torch.arange(7) < torch.tensor(lengths)[:, None], is_entity)
    query, key, value = attention.query_key_value(states).chunk(3, -1)
    for row, length in enumerate(lengths):
        for head in (slice(0, 4), slice(4, 8)):
            for i in range(length):
                a_key, a_value = torch.zeros(length, 4), torch.zeros(length, 4)
                for j in range(length if delta is not None and is_entity[row, i] else 0):
                    clipped = max(-delta, min(j - i, delta)) + delta
                    a_key[j], a_value[j] = attention.tables.keys[clipped], attention.tables.values[clipped]
                scores = [query[row, i, head] @ (key[row, j, head] + a_key[j]) / math.sqrt(4) for j in range(length)]
                alpha = torch.stack(scores).softmax(0)
                expected = sum(alpha[j] * (value[row, j, head] + a_value[j]) for j in range(length))
                torch.testing.assert_close(output[row, i, head], expected)


@pytest.mark.parametrize("settings", ABLATION.values(), ids=ABLATION)
def test_each_switch_builds_and_trains_exactly_its_parts(settings):
    model, processor = tiny.build("erpr-mhs", **settings)
    model(**processor.collate(processor.features(tiny.DOCUMENTS))).loss.backward()
    names = [name for name, parameter in model.named_parameters() if parameter.grad is not None]
    assert len(names) == len(list(model.parameters()))
    assert len(model.fusion) == (0 if settings.get("fusion") == "none" else 2)
    assert any(".tables." in name for name in names) == (settings.get("fusion", "erpr") == "erpr")
    assert any("global_classifier" in name for name in names) == ("grc_weight" not in settings)


def test_lambda_weighs_the_global_loss():
    def loss(weight):
        model, processor = tiny.build("erpr-mhs", grc_weight=weight)
        return model(**processor.collate(processor.features(tiny.DOCUMENTS))).loss.item()

    low, middle, high = loss(0.2), loss(0.6), loss(1.0)
    assert high - middle == pytest.approx(middle - low, rel=1e-3)
    assert high - low == pytest.approx(0.8 * 3 * math.log(2), rel=0.2)  # three labels, each near one half


def test_training_on_all_pairs_learns_the_links_of_last_units():
    model, processor = tiny.build("erpr-mhs", selection_pairs="all")
    extractor = as_pipeline(tiny.fit(model, processor, tiny.DOCUMENTS), processor, "cpu")
    assert relex.score(extractor(tiny.DOCUMENTS), tiny.DOCUMENTS)["relation_f1"] == 1.0


def test_row_1_has_a_bilstm_in_place_of_the_encoders_layers(tmp_path):
    model, processor = tiny.build("erpr-mhs", lstm_layers=2, fusion="none", grc_weight=0.0)
    assert len(model.lstm) == 2 and not model.backbone.encoder.layer
    tiny.fit(model, processor, tiny.DOCUMENTS).save_pretrained(tmp_path, processor=processor)
    extractor = relex.load(tmp_path, device="cpu")
    assert relex.score(extractor(tiny.DOCUMENTS), tiny.DOCUMENTS)["relation_f1"] == 1.0
    tiny.assert_same(extractor(tiny.DOCUMENTS), [extractor(document) for document in tiny.DOCUMENTS])


def test_a_wrong_switch_is_refused():
    with pytest.raises(relex.RelexError, match="fusion must be erpr, apr or none, not 'rpr'"):
        tiny.build("erpr-mhs", fusion="rpr")
