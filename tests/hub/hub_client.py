"""What the publishing tests do in their worker process. Nothing is imported before `connect` has set the endpoint."""

import io
import os
import sys
from contextlib import redirect_stderr, redirect_stdout
from unittest.mock import patch


def connect(environment):
    assert "huggingface_hub" not in sys.modules
    os.environ.update(environment)
    from huggingface_hub import constants

    assert constants.ENDPOINT.startswith("http://127.0.0.1:")


def command(*arguments, **environment):
    """The status, output and errors of a `relex` command."""
    from modeling_relex.cli import main

    with (
        patch.dict(os.environ, environment),
        redirect_stdout(io.StringIO()) as out,
        redirect_stderr(io.StringIO()) as err,
    ):
        try:
            main([str(argument) for argument in arguments])
        except SystemExit as stop:
            return stop.code, out.getvalue(), err.getvalue()
    raise AssertionError("The command did not exit.")


def push_loaded(folder, repo_id, through="model", change=None, **options):
    import modeling_relex as relex

    extractor = relex.load(folder, **({"relation_threshold": 0.123} if change == "settings" else {}))
    if change == "weights":
        next(extractor.model.parameters()).data.add_(1)
    if through == "save":
        extractor.model.save_pretrained(folder.parent / "again", push_to_hub=True, repo_id=repo_id, **options)
    else:
        (extractor.model if through == "model" else extractor).push_to_hub(repo_id, **options)


def push_new(repo_id, keep_processor=True):
    import tiny

    model, _ = tiny.build("span-pair")
    model.processor = model.processor if keep_processor else None
    model.push_to_hub(repo_id)


def save_and_push(folder, repo_id):
    """Other weights than the model's own, in shards."""
    import tiny

    model, _ = tiny.build("span-pair")
    weights = {name: value * 0 + 7 for name, value in model.state_dict().items()}
    model.save_pretrained(folder, True, weights, True, "1MB", repo_id=repo_id)


def first_weight(repo_id):
    import modeling_relex as relex

    return next(relex.load(repo_id).model.parameters()).flatten()[0].item()


def push_tagged(folder, repo_id, through):
    import tiny

    import modeling_relex as relex

    model, processor = tiny.build("span-pair")
    model.add_model_tags("chemistry")
    if through == "model":
        model.push_to_hub(repo_id, tags="synthesis")
    else:
        arguments = relex.RelexTrainingArguments(str(folder), use_cpu=True, hub_model_id=repo_id)
        relex.RelexTrainer(model, arguments, processing_class=processor).push_to_hub(tags="synthesis")


def push_trainer(folder, **arguments):
    import tiny
    from transformers import TrainingArguments

    import modeling_relex as relex

    model, processor = tiny.build("span-pair")
    arguments = TrainingArguments(str(folder), max_steps=2, save_steps=1, use_cpu=True, report_to="none", **arguments)
    trainer = relex.RelexTrainer(model, arguments, processing_class=processor, train_dataset=tiny.DOCUMENTS)
    trainer.train()
    if not arguments.push_to_hub:
        trainer.push_to_hub()


def train(folder, backbone, then_push_to=None, **settings):
    import tiny

    import modeling_relex as relex

    settings = tiny.settings("span-pair", 2) | settings
    extractor = relex.train(tiny.DOCUMENTS, tiny.DOCUMENTS, output_dir=folder, backbone=backbone, **settings)
    if then_push_to:
        extractor.push_to_hub(then_push_to)


def entity_labels(repo_id):
    import modeling_relex as relex

    return relex.load(repo_id).processor.learned.entity_labels
