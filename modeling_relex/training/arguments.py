"""Training arguments, with the few that the recipes add."""

from dataclasses import dataclass

from transformers import TrainingArguments


@dataclass
class RelexTrainingArguments(TrainingArguments):
    """`TrainingArguments`, and what `RelexTrainer` reads besides.

    With `load_best_model_at_end`, `metric_for_best_model` is by default "rank": strict relation F1, then entity F1.
    On little dev data, an early checkpoint ranks lower than its F1.

    Args:
        head_learning_rate: The rate of the new layers; `learning_rate` is the backbone's. By default they are equal.
        freeze_embeddings: Leave the backbone's token embeddings as they are.
        frozen_layers: Leave this many of the encoder's lowest layers, and all below them, as they are.
        lowest_rate_share: The encoder's rate falls layer by layer, from `learning_rate` at the top to this share of
            it at the embeddings.
        nudge_size: The size of adversarial nudges to each window's embeddings, as a share of one embedding's length.
        swap_share: The share of mentions that each epoch replaces by others of their type.
        tune_threshold: Choose the relation threshold on the dev data at each evaluation.
    """

    head_learning_rate: float | None = None
    freeze_embeddings: bool = False
    frozen_layers: int = 0
    lowest_rate_share: float = 1.0
    nudge_size: float = 0.0
    swap_share: float = 0.0
    tune_threshold: bool = True

    def __post_init__(self) -> None:
        for name in ("lowest_rate_share", "swap_share"):
            if not 0 <= getattr(self, name) <= 1:
                raise ValueError(f"{name} must be between 0 and 1, not {getattr(self, name)}.")
        if self.nudge_size < 0:
            raise ValueError(f"nudge_size must be at least 0, not {self.nudge_size}.")
        if self.load_best_model_at_end:
            self.metric_for_best_model: str | None = self.metric_for_best_model or "rank"
        super().__post_init__()
        if self.device.type == "cpu":  # torch warns if there is nothing to pin memory for
            self.dataloader_pin_memory = False
