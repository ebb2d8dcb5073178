"""The user's settings: reading them, checking them, and sorting them by owner."""

import difflib
import inspect
import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

import yaml
from transformers import PreTrainedConfig

from ..document import RelexError
from ..modeling_base import RelexModel
from .arguments import RelexTrainingArguments

DATA_DEFAULTS = {"holdout": 0.15, "negative_share": 0.5}
_POSITIVE = ("num_train_epochs", "per_device_train_batch_size", "gradient_accumulation_steps")
_OPTIONAL = {"head_learning_rate": 0.0, "max_length": 0, "normalize_states": False, "warmup_steps": 0.0}


@dataclass
class Settings:
    """The values that the user chose for the config, the processor, the training arguments and the data."""

    config: dict[str, Any]
    processor: dict[str, Any]
    arguments: dict[str, Any]
    data: dict[str, Any]


def parse_assignments(assignments: Iterable[str]) -> dict[str, Any]:
    """`KEY=VALUE` strings as a dict. Values stay text until `sort_settings` knows their type."""
    pairs = [assignment.partition("=") for assignment in assignments]
    for key, sign, _ in pairs:
        if not sign:
            raise RelexError(f"--set takes KEY=VALUE, and {key!r} has no '='.")
    return {key.strip(): value.strip() for key, _, value in pairs}


def read_recipe(path: str | Path) -> dict[str, Any]:
    """A YAML file of settings, which may also name `model`, `backbone` and `symmetric`."""
    try:
        recipe = yaml.safe_load(Path(path).read_bytes())
    except yaml.YAMLError as error:
        raise RelexError(f"{path} is not valid YAML: {error}") from error
    if not isinstance(recipe, dict):
        raise RelexError(f"{path} must hold one `setting: value` a line.")
    return recipe


def config_defaults(kind: type[RelexModel]) -> dict[str, Any]:
    """The config fields that a user may set, with their defaults."""
    config = kind.config_class
    fixed = {*PreTrainedConfig.__dataclass_fields__, *config.learned_fields(), "format_version", "backbone_config"}
    return {field.name: field.default for field in fields(config) if field.name not in fixed}


def sort_settings(values: Mapping[str, Any], kind: type[RelexModel]) -> Settings:
    """Give each value to its owner, in its owner's type. An unknown key is an error."""
    parameters = inspect.signature(kind.processor_class).parameters
    owners = [
        config_defaults(kind),
        {name: item.default for name, item in parameters.items() if name not in ("tokenizer", "schema")},
        {field.name: field.default for field in fields(RelexTrainingArguments) if field.name != "output_dir"},
        DATA_DEFAULTS,
    ]
    known = [name for owner in owners for name in owner]
    for key in values:
        if key not in known:
            close = difflib.get_close_matches(str(key), known, 1)
            hint = f"Did you mean {close[0]!r}?" if close else "docs/training.md lists the settings."
            raise RelexError(f"{key!r} is not a setting of {kind.__name__}, its processor or TrainingArguments. {hint}")
    return Settings(
        *(
            {key: _convert(key, values[key], _OPTIONAL.get(key, own[key])) for key in own if key in values}
            for own in owners
        )
    )


def _convert(key: str, value: Any, example: Any) -> Any:
    if isinstance(value, str) and not (isinstance(example, str) and value[:1] not in "[{"):
        try:
            value = json.loads(value.lower() if value.lower() in ("true", "false", "null") else value)
        except json.JSONDecodeError:
            value = float(value) if value.replace(".", "", 1).isdecimal() else value
    if isinstance(example, bool):
        fits, expected = isinstance(value, bool), "true or false"
    elif isinstance(example, int) and not key.endswith("_steps"):
        fits, expected = type(value) is int, "a whole number"
    elif isinstance(example, int | float):
        fits, expected = type(value) in (int, float), "a number"
        value = float(value) if fits and isinstance(example, float) else value
    else:
        return value
    if not fits:
        raise RelexError(f"{key} must be {expected}, not {value!r}.")
    if key in _POSITIVE and not value > 0:
        raise RelexError(f"{key} must be above 0, not {value!r}.")
    return value
