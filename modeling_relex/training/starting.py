"""What a run starts from, and the model that it builds on that."""

import copy
import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from ..core.backbones import keep_layers, pretrained_backbone
from ..core.document import Document, RelexError
from ..core.modeling_base import RelexModel
from ..core.processing_base import RelexProcessor
from ..loading import MODELS, load, load_tokenizer, opening
from .settings import CALIBRATIONS, Settings, config_defaults
from .transfer import copy_heads

Source = str | os.PathLike[str]


@dataclass(frozen=True)
class Start:
    """A pretrained backbone, a trained model, or the lowest `layers` of a trained model's encoder.

    Attributes:
        name: The kind of model to build.
        source: The name or folder of what it starts from.
    """

    name: str
    source: str
    trained: RelexModel | None = None
    layers: int | None = None

    @classmethod
    def of(cls, model: str | None, backbone: Source | None, from_model: Source | None, layers: int | None) -> Start:
        if model is not None and model not in MODELS:
            raise RelexError(f"There is no model {model!r}. Choose from {', '.join(MODELS)}.")
        if from_model is None:
            model = model or "span-pair"
            return cls(model, os.fspath(backbone or MODELS[model].default_backbone))
        trained = load(from_model, device="cpu", backend="torch").model
        name = next(name for name, kind in MODELS.items() if isinstance(trained, kind))
        if layers is not None:
            return cls(model or "span-pair", os.fspath(from_model), trained, layers)
        if backbone is not None or model not in (None, name):
            raise RelexError(f"{from_model} is a {name} model with its own backbone. Leave out --model and --backbone.")
        return cls(name, os.fspath(from_model), trained)

    @property
    def continued(self) -> RelexModel | None:
        """The model whose heads and labels go on."""
        return self.trained if self.layers is None else None

    def build(
        self, chosen: Settings, documents: list[Document], symmetric: Sequence[str]
    ) -> tuple[RelexModel, RelexProcessor]:
        """A new model for the documents. Training it leaves this start as it is."""
        kind, old = MODELS[self.name], self.continued
        tokenizer = load_tokenizer(self.source) if self.trained is None else self.trained.processor.tokenizer
        saved = {} if old is None else old.processor.to_dict()
        saved = {key: saved[key] for key in saved.keys() - {"processor_class", "auto_map", "format_version"}}
        processor, backbone = kind.processor_class(tokenizer, **saved | chosen.processor), self._backbone()
        if old is None:
            config = kind.default_settings(backbone.config, processor, chosen.arguments.get("frozen_layers"))
        else:
            names = [*config_defaults(kind), *(() if "relation_threshold" in chosen.config else CALIBRATIONS)]
            config = {name: getattr(old.config, name) for name in names}
        network = kind.from_backbone(backbone, processor.fit(documents, symmetric), **config | chosen.config)
        if old is not None:
            copy_heads(old, network)
        return network, processor

    def _backbone(self) -> Any:
        if self.trained is not None:
            backbone = copy.deepcopy(self.trained.backbone)
            return backbone if self.layers is None else _shortened(backbone, self.layers, self.source)
        with opening(self.source, "backbone"):
            backbone = pretrained_backbone(self.source)
        if isinstance(backbone, RelexModel):
            raise RelexError(f"{self.source} is a trained model. To continue from it, use --from-model.")
        return backbone


def _shortened(encoder: Any, layers: int, name: str) -> Any:
    config = encoder.config
    if config.is_encoder_decoder:
        raise RelexError(f"{name} has a decoder, and --layers shortens only an encoder. Give --backbone instead.")
    depth = config.num_hidden_layers
    if not 1 <= layers < depth:
        raise RelexError(f"--layers must be from 1 to {depth - 1}, since the encoder of {name} has {depth}.")
    return keep_layers(encoder, layers)
