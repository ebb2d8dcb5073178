"""What a training run shows while it works."""

import time
from datetime import timedelta
from typing import Any

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn
from transformers import TrainerCallback

QUIET_SECONDS = 60  # without a terminal, a line is printed at least this often


def say(message: str) -> None:
    """Print a line of progress to standard error, as plain text."""
    Console(stderr=True).print(message, markup=False, highlight=False, emoji=False, soft_wrap=True)


class ShowProgress(TrainerCallback):
    """A bar on a terminal and lines elsewhere, with the time left, and a line with each dev score."""

    def __init__(self) -> None:
        console = Console(stderr=True)
        columns = BarColumn(), TaskProgressColumn(), TextColumn("{task.description}")
        self.bar = Progress(*columns, console=console, transient=True, disable=not console.is_terminal)
        self.task = self.bar.add_task("")
        self.loss = ""

    def on_train_begin(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        self.started = self.printed = time.monotonic()
        self.first_step = state.global_step
        self.epochs = args.num_train_epochs if args.max_steps <= 0 else state.num_train_epochs  # which is rounded up
        self.bar.start()

    def on_step_end(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        self.bar.update(self.task, total=state.max_steps, completed=state.global_step, description=self._status(state))
        if self.bar.disable and time.monotonic() - self.printed > QUIET_SECONDS:
            self._print(self._status(state))

    def on_log(self, args: Any, state: Any, control: Any, logs: dict[str, float], **kwargs: Any) -> None:
        if "loss" in logs:
            self.loss = f"  loss {logs['loss']:.3g}"
            if args.eval_strategy == "no":
                self._print(self._status(state))

    def on_evaluate(self, args: Any, state: Any, control: Any, metrics: dict[str, float], **kwargs: Any) -> None:
        entities, relations = 100 * metrics["eval_entity_f1"], 100 * metrics["eval_relation_f1"]
        self._print(f"{self._status(state)}  dev F1: entities {entities:.1f}, relations {relations:.1f}")

    def _status(self, state: Any) -> str:
        pace = (time.monotonic() - self.started) / max(1, state.global_step - self.first_step)
        left = timedelta(seconds=round(pace * (state.max_steps - state.global_step)))
        return f"Epoch {state.epoch or 0:4.1f}/{self.epochs:g}  {left} left{self.loss}"

    def _print(self, line: str) -> None:
        self.printed = time.monotonic()
        self.bar.console.print(line, markup=False, highlight=False, soft_wrap=True)
