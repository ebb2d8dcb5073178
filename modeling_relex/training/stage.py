"""One stage of a run: building a model, fitting it and saving it. A plain run has only one."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from transformers import PrinterCallback, set_seed

from ..core.document import Document, RelexError
from ..core.uploading import SUMMARY_NAME
from ..data.negatives import negative_features
from ..hub.card import write_card
from ..loading import quiet
from . import recipes
from .announcing import announce, new_labels, say_scores
from .arguments import RelexTrainingArguments
from .gating import fit_gate
from .margins import RecordMargins
from .output import OutputFolder
from .pacing import FinishWithCheckpoint, SpareEvaluations
from .progress import ShowProgress, say
from .settings import Settings
from .starting import Start
from .summary import summarize
from .trainer import RelexTrainer


@dataclass(frozen=True)
class Stage:
    """What to train.

    Attributes:
        data: The documents under "train", "dev" and "negatives".
        held_out: Whether the dev data was drawn from the training data.
        labelled: Model-labelled documents to learn too. They add nothing to the scheme.
        effort: The share of the recipe's epochs to take.
        record: What the summary says of earlier stages.
    """

    start: Start
    chosen: Settings
    data: Mapping[str, list[Document]]
    symmetric: Sequence[str]
    held_out: bool
    labelled: Sequence[Document] = ()
    effort: float = 1.0
    record: Mapping[str, Any] = field(default_factory=dict)

    def trainer(self, folder: OutputFolder) -> RelexTrainer:
        """Build the model and its trainer, which refuses bad settings. Nothing is written yet."""
        data, chosen = self.data, self.chosen
        set_seed(chosen.arguments["seed"])
        network, processor = self.start.build(chosen, data["train"], self.symmetric)
        features = processor.features([*data["train"], *self.labelled])
        own = {"hub_model_id": folder.path.resolve().name, "tune_threshold": "relation_threshold" not in chosen.config}
        if (old := self._old_config()) and (self.held_out or new_labels(old, network.config)):
            # Dev data that the model may have learned, or that has few of the new labels, favours the least change.
            own["load_best_model_at_end"] = "metric_for_best_model" in chosen.arguments
        values = recipes.arguments(network, processor, features, bool(data["dev"]), own | chosen.arguments, self.effort)
        try:
            arguments = RelexTrainingArguments(str(folder.checkpoints), **values)
        except (ValueError, TypeError) as error:
            raise RelexError(f"The training settings do not fit together: {error}") from error
        trainer = RelexTrainer(
            network,
            arguments,
            processing_class=processor,
            train_dataset=features,
            eval_dataset=data["dev"] or None,
            negatives=negative_features(processor, data["negatives"], data["train"], arguments.seed),
            callbacks=[FinishWithCheckpoint()],
        )
        if data["dev"] and not chosen.arguments.keys() & {"eval_strategy", "eval_steps", "save_strategy", "save_steps"}:
            trainer.add_callback(SpareEvaluations(trainer))
        return trainer

    def run(self, trainer: RelexTrainer, folder: OutputFolder) -> None:
        """Train, and put the finished model into a folder that is being held for writing."""
        start, old = self.start, self._old_config()
        if trainer.is_world_process_zero():
            source = f"the lowest {start.layers} layers of {start.source}" if start.layers else start.source
            announce(trainer, start.name, source, old, {**self.data, "model-labelled": list(self.labelled)})
        trainer.accelerator.wait_for_everyone()
        margins = RecordMargins(trainer, self.data["train"], start.continued)
        _fit(trainer, folder.last_checkpoint())
        _score_and_gate(trainer, self.data)
        if trainer.is_world_process_zero():
            summary = summarize(trainer, start.name, start.source, old is not None, self.data)
            summary |= {"layers": start.layers, **self.record}
            with folder.finishing() as staged, quiet():
                trainer.model.save_pretrained(staged, processor=trainer.processing_class)
                Path(staged, SUMMARY_NAME).write_text(json.dumps(summary, indent=2) + "\n", encoding="utf-8")
                margins.save(staged)
                write_card(staged, folder.path)
            say_scores(summary)
        trainer.accelerator.wait_for_everyone()

    def _old_config(self) -> Any:
        """That of a model which an earlier run trained, and this one continues."""
        return None if self.record or self.start.continued is None else self.start.continued.config


def _fit(trainer: RelexTrainer, checkpoint: str | None) -> None:
    progress = ShowProgress()
    trainer.push_after_training = False  # `_finish` publishes, when the threshold and the card are there
    trainer.remove_callback(PrinterCallback)
    if trainer.is_world_process_zero():
        trainer.add_callback(progress)
        if checkpoint is not None:
            say(f"Resuming from {checkpoint}.")
    try:
        with quiet():
            trainer.train(resume_from_checkpoint=checkpoint)
    finally:
        if not progress.bar.disable:
            progress.bar.stop()
    trainer.callback_handler.pop_callback(progress)
    trainer.accelerator.unwrap_model(trainer.model, keep_fp32_wrapper=False).requires_grad_(True)


def _score_and_gate(trainer: RelexTrainer, data: Mapping[str, list[Document]]) -> None:
    """Score the kept weights in full precision. With a gate, tune and score again on what it passes."""
    processor = trainer.processing_class
    if data["dev"]:
        trainer.evaluate()
    if trainer.model.config.use_gate:
        processor.gate, message = fit_gate(processor, data, trainer.last_predictions)
        if message and trainer.is_world_process_zero():
            say(message)
    if processor.gate is not None:
        trainer.tune()
        trainer.evaluate()
