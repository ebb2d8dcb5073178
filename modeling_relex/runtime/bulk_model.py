"""The model of a bulk run: opening it with the user's settings, and telling whether it has changed."""

import hashlib
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from transformers.utils import cached_file

from .. import models
from ..backends import file_digest
from ..document import RelexError
from ..training.settings import config_defaults, parse_assignments, sort_settings

# The other config fields shape the network, so the saved weights fit only their saved values.
SETTABLE = ("relation_threshold", "entity_threshold", "beam_size", "constrained", "use_pair_vote", "max_decoding_steps")
_FILES = ("config.json", "processor_config.json", "tokenizer*.json", "*.safetensors", "*.onnx*")


def prediction_settings(assignments: Iterable[str]) -> dict[str, Any]:
    """`KEY=VALUE` strings as config fields in their own types. `models.load` refuses those of another model."""
    settings: dict[str, Any] = {}
    for key, value in parse_assignments(assignments).items():
        if key not in SETTABLE:
            raise RelexError(f"{key!r} is not a setting for prediction. --set takes {', '.join(SETTABLE)}.")
        kind = next(kind for kind in models.MODELS.values() if key in config_defaults(kind))
        settings |= sort_settings({key: value}, kind).config
    return settings


def model_digest(model: str) -> str:
    """A digest of the files that decide the predictions, for a folder or a Hub repository that has been loaded."""
    folder = Path(cached_file(model, "config.json", local_files_only=True)).parent
    digest = hashlib.sha256()
    for path in sorted(path for pattern in _FILES for path in folder.glob(pattern) if path.is_file()):
        digest.update(file_digest(path).encode())
    return digest.hexdigest()
