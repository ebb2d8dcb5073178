"""Training arguments, with the few that the recipes add."""

from dataclasses import dataclass

from transformers import TrainingArguments


@dataclass
class RelexTrainingArguments(TrainingArguments):
    """`TrainingArguments`, and what `RelexTrainer` reads besides.

    Args:
        head_learning_rate: The rate of the new layers; `learning_rate` is the backbone's. By default they are equal.
        freeze_embeddings: Leave the backbone's token embeddings as they are.
        frozen_layers: Leave this many of the encoder's lowest layers, and all below them, as they are.
        tune_threshold: Choose the relation threshold on the dev data at each evaluation.
    """

    head_learning_rate: float | None = None
    freeze_embeddings: bool = False
    frozen_layers: int = 0
    tune_threshold: bool = True
