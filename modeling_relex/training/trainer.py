"""The Hugging Face Trainer, evaluating whole documents through the pipeline."""

import logging
import math
import re
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, nullcontext
from typing import Any

import torch
from accelerate.utils import gather_object

from ..document import RelexError, as_document
from ..hub.publishing import PublishingTrainer
from ..metrics.scoring import score
from ..modeling_base import EncoderModel
from ..models import as_pipeline, quiet
from .adversary import Adversary
from .arguments import RelexTrainingArguments
from .fast_dropout import FastDropout
from .swapping import SwappedWindows
from .thresholds import LOWEST, apply_threshold, best_threshold

_ENCODER_LAYER = re.compile(r"backbone\.(?!decoder)(?:\w+\.)?(?:layer|layers|block)\.(\d+)\.")


def _height(name: str) -> float:
    """A parameter's place in the encoder: 0 in the embeddings, 1 in the lowest layer, and infinite above the top."""
    layer = _ENCODER_LAYER.match(name)
    return int(layer[1]) + 1 if layer else 0 if name.startswith("backbone.embeddings.") else math.inf


class RelexTrainer(PublishingTrainer):
    """A Trainer that takes documents.

    Give the fitted processor as `processing_class`. `train_dataset` holds documents or the processor's features, and
    `eval_dataset` holds documents. Evaluation reports `eval_entity_f1`, `eval_relation_f1` and their precision and
    recall, all strict. `RelexTrainingArguments` add the rest of what `relex train` does.
    """

    optimizer: Any

    def __init__(
        self,
        model: Any,
        args: Any = None,
        *,
        processing_class: Any,
        train_dataset: Iterable[Any] | None = None,
        eval_dataset: Iterable[Any] | None = None,
        **kwargs: Any,
    ) -> None:
        examples = None if train_dataset is None else list(train_dataset)
        if examples and not (isinstance(examples[0], Mapping) and "input_ids" in examples[0]):
            examples = processing_class.features(examples)
        super().__init__(
            model=model,
            args=args,
            train_dataset=examples,
            eval_dataset=None if eval_dataset is None else [as_document(item) for item in eval_dataset],
            processing_class=processing_class,
            **{"data_collator": processing_class.collate, **kwargs},
        )
        self.last_predictions: list[dict[str, Any]] = []
        self._freeze()
        self.adversary = Adversary(self._setting("nudge_size"))
        if self.adversary.size:
            if not isinstance(self.model, EncoderModel):
                raise RelexError(f"{type(self.model).__name__} takes no nudges. Leave out nudge_size.")
            self.add_callback(self.adversary)
        if examples and (share := self._setting("swap_share")):
            self.train_dataset: Any = SwappedWindows(processing_class, examples, share, self.args.seed)
            self.add_callback(self.train_dataset)

    def _setting(self, name: str) -> Any:
        return getattr(self.args, name, getattr(RelexTrainingArguments, name))

    def _freeze(self) -> None:
        if self._setting("freeze_embeddings"):
            self.model.get_input_embeddings().requires_grad_(False)
        if frozen := self._setting("frozen_layers"):
            for name, parameter in self.model.named_parameters():
                if _height(name) <= frozen:
                    parameter.requires_grad_(False)

    def create_optimizer(self, model: Any = None) -> torch.optim.Optimizer:
        """One group for each rate and weight decay. Fusion layers are BERT layers, and learn at the backbone's rate."""
        if self.optimizer is None:
            decayed = set(self.get_decay_parameter_names(self.model))
            groups: dict[tuple[float, float], list[torch.nn.Parameter]] = {}
            heights = {name: _height(name) for name, _ in self.model.named_parameters()}
            top = max({1, *heights.values()} - {math.inf})
            for name, parameter in self.model.named_parameters():
                rate = self.args.learning_rate * self._setting("lowest_rate_share") ** max(0, 1 - heights[name] / top)
                if not name.startswith(("backbone.", "fusion.")) or ".tables." in name:
                    rate = self._setting("head_learning_rate") or rate
                if parameter.requires_grad:
                    groups.setdefault((rate, self.args.weight_decay * (name in decayed)), []).append(parameter)
            kind, options = self.optimizer_cls_and_kwargs or self.get_optimizer_cls_and_kwargs(self.args, self.model)
            rows = [{"params": group, "lr": rate, "weight_decay": decay} for (rate, decay), group in groups.items()]
            self.optimizer = kind(rows, **options)
        return self.optimizer

    def compute_loss(self, model: Any, inputs: Any, *args: Any, **kwargs: Any) -> Any:
        if self.adversary.size and model.training:
            nudges = self.adversary.nudges(
                self.model.get_input_embeddings(), inputs["input_ids"], inputs["attention_mask"]
            )
            inputs = {**inputs, "nudges": nudges}
        # Checkpointed layers are run again in the backward pass, outside any mode, and must draw the same numbers.
        fast = self.args.device.type == "cpu" and not (self.args.gradient_checkpointing or self.args.torch_compile)
        with FastDropout() if fast else nullcontext():
            return super().compute_loss(model, inputs, *args, **kwargs)

    def floating_point_ops(self, inputs: Any) -> int:
        return 0  # the inherited estimate walks over all parameters at every step

    def save_model(self, *args: Any, **kwargs: Any) -> None:
        with quiet():
            super().save_model(*args, **kwargs)

    def evaluate(
        self, eval_dataset: Iterable[Any] | None = None, ignore_keys: Any = None, metric_key_prefix: str = "eval"
    ) -> dict[str, float]:
        """Score documents. Only the trainer's own dev data is used to choose the threshold."""
        gold = self.eval_dataset if eval_dataset is None else [as_document(item) for item in eval_dataset]
        config, started = self.model.config, time.perf_counter()
        tune = eval_dataset is None and self._setting("tune_threshold")
        predictions = self.predict_documents(gold, min(LOWEST, self._default_threshold()) if tune else None)
        if tune:
            chosen = best_threshold(predictions, gold, config.symmetric_labels, self._default_threshold())
            config.relation_threshold, predictions = chosen, [apply_threshold(item, chosen) for item in predictions]
        self.last_predictions = predictions
        scores = score(predictions, gold, symmetric=config.symmetric_labels)
        metrics = {name: value for name, value in scores.items() if isinstance(value, float)}
        # Checkpoints are ranked by relation F1. Entity F1 breaks ties, and then the later one wins.
        rank = scores["relation_f1"] + 1e-6 * scores["entity_f1"] + 1e-14 * self.state.global_step
        metrics.update(rank=rank, threshold=config.relation_threshold, runtime=time.perf_counter() - started)
        metrics = {f"{metric_key_prefix}_{name}": value for name, value in metrics.items()}
        self.log(metrics)
        self.control: Any = self.callback_handler.on_evaluate(self.args, self.state, self.control, metrics)
        return metrics

    def predict_documents(self, documents: list[Any], threshold: float | None = None) -> list[dict[str, Any]]:
        """Run the pipeline, each process on its share. During training it uses the training precision."""
        extractor = as_pipeline(self.model, self.processing_class, self.model.device)
        rank, size = self.args.process_index, self.args.world_size
        with self._predicting():
            share = extractor(documents[rank::size], threshold=threshold)
        merged = dict(gather_object(list(zip(range(rank, len(documents), size), share, strict=True))))
        return [merged[index] for index in range(len(documents))]

    def _default_threshold(self) -> float:
        return type(self.model.config).relation_threshold

    @contextmanager
    def _predicting(self) -> Iterator[None]:
        # A half-trained decoder runs into its limits often, which is no news.
        logger, was_training = logging.getLogger(type(self.model).__module__), self.model.training
        logger.disabled = self.is_in_train
        self.model.eval()
        try:
            with self.accelerator.autocast() if self.is_in_train else nullcontext():
                yield
        finally:
            logger.disabled = False
            self.model.train(was_training)
