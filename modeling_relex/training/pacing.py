"""At which of its checkpoints a run scores the dev data."""

import math
from typing import Any

from transformers import TrainerCallback

from ..data.sampling import count_tokens
from .trainer import RelexTrainer

SCORING_SHARE = 0.1  # of the work of learning
LEARNING_COST = 3  # of a token, against reading it
LONGEST_GAP = 5  # in checkpoints
FEW_TOKENS = 20_000  # less dev data is scored in seconds, and always


class FinishWithCheckpoint(TrainerCallback):
    """Evaluates and saves the last step, whatever the interval."""

    def on_step_end(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        if state.global_step >= state.max_steps:
            control.should_log, control.should_evaluate = True, args.eval_strategy != "no"
            control.should_save = args.save_strategy != "no"


class SpareEvaluations(TrainerCallback):
    """Scores only some checkpoints, counted from the last, where the dev data is large beside an epoch.

    Whole papers are: an epoch reads little of their empty text, and an evaluation reads all of it.
    """

    def __init__(self, trainer: RelexTrainer) -> None:
        processor = trainer.processing_class
        self.dev = sum(count_tokens(processor.encode(processor.layout(document))) for document in trainer.eval_dataset)
        self.cost = self.dev / (LEARNING_COST * count_tokens(trainer.train_dataset))  # of an evaluation, in epochs

    def on_step_end(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        if control.should_evaluate and self.dev >= FEW_TOKENS:
            checkpoints = math.ceil(state.max_steps / state.eval_steps)
            gap = math.ceil(checkpoints * self.cost / (SCORING_SHARE * state.num_train_epochs))
            to_come = checkpoints - math.ceil(state.global_step / state.eval_steps)
            control.should_evaluate = to_come % min(max(1, gap), LONGEST_GAP) == 0
