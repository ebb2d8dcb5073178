"""Joint entity and relation extraction, tied to characters, as standard Hugging Face models."""

from importlib import import_module
from pathlib import Path
from typing import Any

from .document import Document, Entity, Relation, RelexError

METRIC_PATH = str(Path(__file__).parent / "metrics" / "strict_re_f1.py")

# Names are imported on first use, so that work without a model never waits for torch.
_MODULES = {
    "formats": ["read", "write", "load_dataset"],
    "metrics.scoring": ["score"],
    "reports.page": ["view"],
    "training.run": ["train"],
    "training.trainer": ["RelexTrainer"],
    "models": [
        "load",
        "RelationExtractionPipeline",
        *("SpanPairConfig", "SpanPairForJointRE", "SpanPairProcessor"),
        *("ErprMhsConfig", "ErprMhsForJointRE", "ErprMhsProcessor"),
        *("BartNerConfig", "BartNerPositionForRE", "BartNerProcessor"),
    ],
}
_HOMES = {name: module for module, names in _MODULES.items() for name in names}

__all__ = ["METRIC_PATH", "Document", "Entity", "Relation", "RelexError", *_HOMES]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f".{_HOMES[name]}", __name__), name)


def __dir__() -> list[str]:
    return sorted(__all__)
