"""`relex distill` and `relex train --unlabelled`."""

import json
import random
import shutil

import invented
import pytest
import tiny

import modeling_relex as relex
from modeling_relex.cli import main
from modeling_relex.data.raw_text import choose_unlabelled
from modeling_relex.data.voting import majority
from modeling_relex.training import lessons
from modeling_relex.training.margins import MARGINS_NAME, text_key


def steps(seed, count):
    luck = random.Random(seed)
    return [invented.step(luck) for _ in range(count)]


def summary(folder):
    return json.loads((folder / "training_summary.json").read_bytes())


@pytest.fixture(scope="module")
def teacher(tmp_path_factory, backbone_folder):
    folder, settings = tmp_path_factory.mktemp("teacher"), tiny.settings("span-pair", 200)
    relex.train(steps(1, 60), steps(2, 10), output_dir=folder, backbone=backbone_folder("bert"), **settings)
    return folder


def test_a_student_with_fewer_layers_learns_what_only_the_teacher_knew(teacher, tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    raw = [relex.Document(each.text) for each in steps(4, 60)]
    for name, documents in {"train": steps(1, 3), "dev": steps(2, 30), "raw": raw}.items():
        relex.write(documents, f"{name}.jsonl")
    settings = [f"--set={key}={value}" for key, value in tiny.settings("span-pair", 120).items()]
    data = ["--train=train.jsonl", "--dev=dev.jsonl", "--unlabelled=raw.jsonl"]
    with pytest.raises(SystemExit, match="0"):
        main(["distill", str(teacher), *data, "--output=student", "--layers=1", *settings])
    student, said = relex.load("student"), capsys.readouterr().err
    assert len(student.model.backbone.encoder.layer) == student.model.config.backbone_config.num_hidden_layers == 1
    assert relex.score(student(steps(5, 30)), steps(5, 30))["relation_f1"] > 0.9
    assert "sentences/s" in said and "\nteacher " in said and "\nstudent " in said and "too high" not in said
    assert not summary(tmp_path / "student")["continued"] and not (tmp_path / "student" / "checkpoints").exists()
    card = (tmp_path / "student" / "README.md").read_text(encoding="utf-8")
    assert "model-labelled texts" in card and "only the lowest 1 of the layers" in card
    assert "from the lowest 1 layers of" in said and " model-labelled. " in said and "was trained on" not in said


def test_dev_texts_that_the_teacher_learned_are_counted(teacher, tmp_path, capsys):
    copy, dev = shutil.copytree(teacher, tmp_path / "teacher"), steps(2, 5)
    (copy / MARGINS_NAME).write_text(json.dumps({text_key(dev[0]): []}))
    settings = tiny.settings("span-pair", 1)
    relex.distill(copy, steps(1, 3), dev, steps(3, 9), output_dir=tmp_path / "student", layers=1, **settings)
    assert "was trained on 1 of the 5 dev texts" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("options", "words"),
    [({"layers": 2}, "from 1 to 1"), ({"layers": 1, "backbone": "x"}, "only one"), ({"output_dir": None}, "input")],
)
def test_a_student_that_cannot_be_is_refused(options, words, teacher, tmp_path):
    options = options | {"output_dir": options.get("output_dir", tmp_path / "new") or teacher}
    with pytest.raises(relex.RelexError, match=words):
        relex.distill(teacher, steps(1, 3), steps(2, 3), steps(3, 3), **options)
    assert not (tmp_path / "new").exists()


def test_self_training_resumes_after_its_finished_stages(tmp_path, backbone_folder, monkeypatch, capsys):
    def train(**options):
        options |= tiny.settings("span-pair", 60) | {"backbone": backbone_folder("bert")}
        return relex.train(steps(1, 8), steps(2, 4), unlabelled=steps(3, 20), output_dir=tmp_path, **options)

    def interrupt(_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(lessons, "majority", interrupt)
        train()
    assert "the teacher" in capsys.readouterr().err
    train(resume=True)
    said = capsys.readouterr().err
    assert "the teacher" not in said and "the student" in said
    assert summary(tmp_path)["model_labelled"]["documents"] == 20
    assert summary(tmp_path)["data"]["train"]["documents"] == 8


def test_unlabelled_text_loses_its_labels_and_the_sentences_of_the_dev_data():
    dev = [tiny.annotate("Then [urea|Salt] was dried.")]
    raw = [relex.Document("It began. THEN urea was\ndried. It ended."), tiny.annotate("[Zinc|Salt] is cheap.")]
    chosen = choose_unlabelled(raw, dev, seed=0)
    assert [each.text.strip() for each in chosen] == ["It began.", "It ended.", "Zinc is cheap."]
    assert not any(each.entities for each in chosen)


def test_the_majority_decides_and_the_first_teacher_breaks_ties():
    long = tiny.annotate("[zinc nitrate|Salt] was [dried|Step]", [(0, 1, "In")])
    short = tiny.annotate("[zinc|Salt] nitrate was [dried|Step]", [(0, 1, "In")])
    assert majority([long]) == majority([long, short]) == majority([short, long, long]) == long
    assert majority([short, long]) == short
    assert majority([long, short, relex.Document(long.text)]) == tiny.annotate("zinc nitrate was [dried|Step]")
