"""The settings that all models share."""

from dataclasses import fields
from typing import Any

from transformers import AutoConfig, PreTrainedConfig

from .document import RelexError
from .schema import Schema

FORMAT_VERSION = 1


class RelexConfig(PreTrainedConfig):
    """A backbone's config, the parts of the learned `Schema` that shape a model, and the relation threshold."""

    sub_configs = {"backbone_config": AutoConfig}

    format_version: int = FORMAT_VERSION
    backbone_config: dict | PreTrainedConfig | None = None
    relation_threshold: float = 0.5
    entity_labels: list[str] | None = None
    relation_labels: list[str] | None = None
    symmetric_labels: list[str] | None = None
    label_sets: list[list[str]] | None = None
    type_pairs: list[list[str]] | None = None
    max_span_width: int = 1
    nested: bool = False
    crossing: bool = False

    def __post_init__(self, **kwargs: Any) -> None:
        if self.format_version > FORMAT_VERSION:
            raise RelexError(
                f"This model has format version {self.format_version}, and this release of modeling_relex reads up to "
                f"version {FORMAT_VERSION}. Upgrade modeling_relex to a newer release."
            )
        if isinstance(self.backbone_config, dict):
            self.backbone_config = AutoConfig.for_model(**self.backbone_config)
        for name in self.learned_fields():
            if getattr(self, name) is None:
                setattr(self, name, [])
        self.check_settings()
        super().__post_init__(**kwargs)

    @classmethod
    def learned_fields(cls) -> list[str]:
        """The fields that come from the processor's schema."""
        return [field.name for field in fields(Schema) if field.name in cls.__dataclass_fields__]

    def check_settings(self) -> None:
        """Refuse values that make no sense."""
        self._require("relation_threshold", 0 <= self.relation_threshold <= 1, "between 0 and 1")

    def _require(self, name: str, holds: bool, expected: str) -> None:
        if not holds:
            raise RelexError(f"{name} must be {expected}, not {getattr(self, name)!r}.")
