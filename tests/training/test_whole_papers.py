"""Learning from sparse annotations, doing well on unseen text, and the gate and the scores that come of it."""

import json
import random

import invented
import numpy as np
import pytest
import tiny
import torch

import modeling_relex as relex
from modeling_relex.core.calibration import calibrated, calibrated_score, raw_score
from modeling_relex.data.sampling import EpochWindows, split_empty, window_key
from modeling_relex.loading import MODELS
from modeling_relex.training import pacing, watching
from modeling_relex.training.calibrating import fit_calibration


def papers(seed, count):
    luck = random.Random(seed)
    return [invented.paper(luck) for _ in range(count)]


@pytest.fixture(scope="module")
def folder(tmp_path_factory, backbone_folder):
    folder = tmp_path_factory.mktemp("papers")
    settings = tiny.settings("span-pair", 300) | {"per_device_train_batch_size": 8}
    relex.train(papers(1, 10), papers(2, 10), output_dir=folder, backbone=backbone_folder("bert"), **settings)
    return folder


@pytest.mark.parametrize("use_gate", [True, False])
def test_a_model_does_well_on_papers_that_it_has_not_seen(folder, use_gate):
    gold = papers(3, 10)
    scores = relex.score(relex.load(folder)(gold, use_gate=use_gate), gold)
    assert min(scores[kind]["f1"] for kind in ("entities", "relations", "attributes")) > 0.9


def test_the_gate_keeps_most_text_from_the_encoder_unless_it_is_off_or_entities_are_given(folder):
    extractor, gold = relex.load(folder), papers(3, 2)
    assert json.loads((folder / "training_summary.json").read_bytes())["gate"]
    assert extractor.processor.learned.knows_empty_text
    extractor(gold, use_gate=False), extractor(gold, given="spans")
    assert not extractor.tally
    extractor(gold)
    assert 0 < extractor.tally["passed"] < 0.2 * extractor.tally["characters"]
    assert extractor(invented.remark(random.Random(0)))["entities"] == extractor("")["entities"] == []


def test_the_gate_keeps_the_context_that_relations_reach_across_within_a_paragraph(folder):
    processor, luck = relex.load(folder).processor, random.Random(0)
    parts = [invented.remark(luck), invented.remark(luck), invented.step(luck).text, invented.remark(luck)]
    sentences = processor.sentences(" ".join(parts[:3]) + "\n\n" + parts[3])
    assert processor.passes(sentences, processor.gate).tolist() == [False, False, True, False]
    processor.learned.links_sentences, processor.learned.reach = True, 5
    assert processor.passes(sentences, processor.gate).tolist() == [False, True, True, False]


def test_little_dev_data_gives_no_gate(tmp_path, backbone_folder, capsys):
    options = {"backbone": backbone_folder("bert"), "max_steps": 1}
    assert relex.train(papers(1, 10), papers(2, 1), output_dir=tmp_path, **options).processor.gate is None
    assert "it takes 100 dev relations to trust one, not 10" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("dev", "settings", "expected"),
    [
        (tiny.DOCUMENTS[:1], {}, list(range(2, 21, 2))),
        (papers(2, 3), {}, [10, 20]),
        (papers(2, 3), {"eval_steps": 5}, [5, 10, 15, 20]),
    ],
)
def test_large_dev_data_is_scored_less_often(dev, settings, expected, tmp_path, backbone_folder, monkeypatch):
    monkeypatch.setattr(pacing, "FEW_TOKENS", 1)
    options = {"backbone": backbone_folder("bert"), "epochs": 20, "per_device_train_batch_size": 64, **settings}
    relex.train(tiny.DOCUMENTS, dev, output_dir=tmp_path, **options)
    history = json.loads((tmp_path / "training_summary.json").read_bytes())["history"]
    assert sorted({entry["step"] for entry in history}) == expected


@pytest.mark.parametrize("name", MODELS)
def test_an_epoch_is_sized_by_the_annotated_part(name, tmp_path):
    def plan(empty_papers):
        luck = random.Random(0)
        documents = papers(1, 4) + [relex.Document(invented.remark(luck)) for _ in range(50 * empty_papers)]
        model, processor = tiny.build(name, documents)
        arguments = relex.RelexTrainingArguments.from_recipe(model, documents, tmp_path, use_cpu=True)
        trainer = relex.RelexTrainer(model, arguments, processing_class=processor, train_dataset=documents)
        return len(trainer.train_dataset), arguments.num_train_epochs

    (windows, epochs), (more_windows, more_epochs) = plan(0), plan(20)
    assert 20 < windows < 60 and more_windows == pytest.approx(windows, abs=2) and more_epochs == epochs


def test_empty_windows_are_drawn_anew_and_mistakes_come_back():
    _, processor = tiny.build("span-pair", papers(1, 4))
    annotated, empty = split_empty(processor, processor.features(papers(1, 4)))
    windows, draws = EpochWindows(annotated, annotated, [(empty, 20)], seed=0), []
    windows.note([window_key(empty[7]["input_ids"])], torch.ones(1))
    for epoch in range(1, 11):
        windows.draw(epoch)
        draws += windows.drawn.tolist()
    assert len(windows) == len(annotated) + 20 and len(set(draws)) > 80 and draws.count(7) >= 9


@pytest.mark.parametrize("name", MODELS)
def test_a_run_that_learns_nothing_stops_early_and_says_why(name, tmp_path, backbone_folder, monkeypatch):
    monkeypatch.setattr(watching, "FIRST_STEP", 4)
    options = {"model": name, "backbone": backbone_folder(tiny.BACKBONE_OF[name]), "max_steps": 20, "holdout": 0}
    with pytest.raises(relex.RelexError, match="Stopped at step 4, since the model is learning nothing"):
        relex.train(tiny.DOCUMENTS, output_dir=tmp_path, learning_rate=1e30, head_learning_rate=1e30, **options)
    assert not (tmp_path / "config.json").exists()


def test_calibration_brings_too_sure_scores_to_their_precision_and_keeps_their_order():
    luck = np.random.default_rng(0)
    chances = np.sort(luck.uniform(0.05, 0.95, 4000))
    scores = torch.tensor(chances).logit().mul(3).add(1).sigmoid()
    weights = fit_calibration(list(zip(scores.tolist(), (luck.random(4000) < chances).tolist(), strict=True)))
    mended = calibrated(scores, weights).numpy()
    assert np.abs(scores.numpy() - chances).mean() > 0.1 > 0.02 > np.abs(mended - chances).mean()
    assert (np.diff(mended) >= 0).all()
    assert raw_score(calibrated_score(0.7, weights), weights) == pytest.approx(0.7, abs=0.002)


@pytest.mark.parametrize("name", MODELS)
def test_each_model_reports_calibrated_scores(name, trained):
    weights, text = [0.5, 0.1, -1.0], tiny.DOCUMENTS[1].text
    plain, changed = (
        relex.load(trained(name), entity_calibration=each, relation_calibration=each, relation_threshold=0.01)(text)
        for each in ([], weights)
    )
    assert tiny.structure(plain) == tiny.structure(changed) and plain["relations"]
    assert tiny.scores(changed) == pytest.approx([calibrated_score(x, weights) for x in tiny.scores(plain)], abs=0.01)
