"""`ErprMhsForJointRE`: Zhao, Yan, Cao and Li, "Entity Relative Position Representation based Multi-head Selection
for Joint Entity and Relation Extraction". Equation numbers are theirs. Their tokens are our units."""

from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers import PreTrainedModel, initialization

from .backbones import keep_layers
from .bilstm import BiLstm
from .configuration_erpr_mhs import ErprMhsConfig
from .crf import BioCrf, spans_to_tags, tags_to_spans
from .modeling_base import DistanceEmbedding, Encoded, EncoderModel, in_chunks, link_targets, pad_by_window, take
from .processing_base import IGNORE, UNKNOWN
from .processing_erpr_mhs import ErprMhsProcessor
from .recipe import Recipe, is_small
from .relative_attention import FusionLayer, RelativeTables
from .type_pairs import AllowedRelations


class Items(NamedTuple):
    """The units among which the selection chooses. Each field starts with (windows, items)."""

    states: Tensor
    tags: Tensor
    places: Tensor  # the unit's number
    ranks: Tensor  # how many entities have begun by then


class ErprMhsForJointRE(EncoderModel):
    """An encoder, a BIO CRF, fusion layers, multi-head selection and a global relation classifier."""

    config_class = ErprMhsConfig
    processor_class = ErprMhsProcessor
    default_backbone = "google-bert/bert-base-cased"

    def __init__(self, config: ErprMhsConfig, backbone: PreTrainedModel | None = None) -> None:
        super().__init__(config, backbone)
        size, num_tags = self.hidden_size, 2 * self.num_entity_labels + 1
        self.allowed = AllowedRelations(config, config.restrict_type_pairs)
        self.dropout = nn.Dropout(config.head_dropout)
        self.lstm = nn.ModuleList(BiLstm(size) for _ in range(config.lstm_layers))
        if config.lstm_layers:
            config.backbone_config = keep_layers(self.backbone, 0).config
        self.emissions = nn.Linear(size, num_tags)
        self.crf = BioCrf(self.num_entity_labels)
        distance = config.max_relative_distance if config.fusion == "erpr" else None
        self.fusion = nn.ModuleList(
            FusionLayer(size, self.backbone.config.num_attention_heads, distance, config.head_dropout)
            for _ in range(0 if config.fusion == "none" else config.num_fusion_layers)
        )
        self.tag_embeddings = nn.Embedding(num_tags, config.label_embedding_size)
        self.as_head = nn.Linear(size + config.label_embedding_size, config.selection_size)  # W and b of equation 9
        self.as_tail = nn.Linear(size + config.label_embedding_size, config.selection_size, bias=False)  # U
        self.distances = DistanceEmbedding(2, config.selection_size) if config.use_distances else None
        self.selection = nn.Linear(config.selection_size, self.num_relation_labels, bias=False)  # V
        self.global_classifier = nn.Linear(size, self.num_relation_labels) if config.grc_weight > 0 else None
        self.post_init()

    @classmethod
    def recipe(cls, backbone: Any) -> Recipe:
        return Recipe(effort=200 if is_small(backbone) else 130)

    @torch.no_grad()
    def _init_weights(self, module: nn.Module) -> None:
        if isinstance(module, RelativeTables):
            for table in (module.keys, module.values):
                initialization.xavier_uniform_(table)
        elif isinstance(module, BioCrf):
            initialization.zeros_(module.transitions)
        elif module is self.tag_embeddings:
            initialization.normal_(module.weight)
        else:
            super()._init_weights(module)

    def label_axes(self) -> dict[str, list[Any]]:
        tags = ["O", *((prefix, label) for label in self.config.entity_labels for prefix in "BI")]
        return {
            **dict.fromkeys(["emissions", "crf", "tag_embeddings"], tags),
            **dict.fromkeys(["selection", "global_classifier"], self.config.relation_labels),
        }

    def encode(
        self, input_ids: Tensor, attention_mask: Tensor, shape_ids: Tensor, units: Tensor, nudges: Tensor | None = None
    ) -> Encoded:
        """The states of each window's first token and its units, and the CRF's emissions."""
        states = self.dropout(self.encode_units(input_ids, attention_mask, shape_ids, units, nudges))
        for layer in self.lstm:
            states = self.dropout(layer(states, 1 + (units[..., 0] != IGNORE).sum(1)))
        return Encoded(states, self.emissions(states[:, 1:]).float(), units)

    def summed_loss(self, encoded: Encoded, entities: Tensor, links: Tensor, usable: Tensor) -> Tensor:
        """Equation 14."""
        tags = spans_to_tags(entities, usable.size(1))
        allowed = functional.one_hot(tags, encoded.logits.size(2)).bool() | ~usable[..., None]
        loss = self.crf.loss(encoded.logits, encoded.real, allowed).sum()
        fused = self._fuse(encoded.states, encoded.real, tags)
        loss = loss + self._selection_loss(fused[:, 1:], tags, entities, links, usable)
        if self.global_classifier is None:
            return loss
        present = (links[..., 2:] == torch.arange(self.num_relation_labels, device=tags.device)).any(1).float()
        logits = self.global_classifier(fused[:, 0]).float()  # equation 12
        global_loss = functional.binary_cross_entropy_with_logits(logits, present, reduction="sum")
        return loss + self.config.grc_weight * global_loss

    def suspicion(self, logits: Tensor, units: Tensor) -> Tensor:
        return (1 - logits.softmax(2)[..., 0]).masked_fill(units[..., 0] == IGNORE, 0).amax(1)

    def find_entities(self, encoded: Encoded, given: Tensor | None) -> tuple[Tensor, Tensor]:
        """Viterbi's entities, scored by the CRF's marginals. A given span takes its likeliest label."""
        if given is None:
            spans = tags_to_spans(self.crf.decode(encoded.logits, encoded.real))
            entities = pad_by_window(spans[:, 0], spans[:, 1:], len(encoded.states), IGNORE)
        else:
            entities = given.clone()
        window, row = (entities[..., 0] != IGNORE).nonzero(as_tuple=True)
        spans, labels = torch.cat([window[:, None], entities[window, row, :2]], 1), entities[window, row, 2]
        marginals = self.crf.span_log_probabilities(encoded.logits, encoded.real, spans)
        entities[window, row, 2] = labels = torch.where(labels == UNKNOWN, marginals.argmax(1), labels)
        marginals = marginals if given is None else marginals.log_softmax(1)
        scores = marginals.gather(1, labels[:, None])[:, 0].exp().clamp(max=1)
        return entities, pad_by_window(window, scores, len(entities), 0)

    def score_pairs(self, encoded: Encoded, entities: Tensor, entity_scores: Tensor, pairs: Tensor) -> Tensor:
        """Equation 10, for the last units of entities."""
        fused = self._fuse(encoded.states, encoded.real, spans_to_tags(entities, encoded.units.size(1)))
        return self._select(self._last_units(fused[:, 1:], entities), pairs).sigmoid()

    def _fuse(self, states: Tensor, real: Tensor, tags: Tensor) -> Tensor:
        """The fusion layers, over each window's first token and its units."""
        mask, is_entity = functional.pad(real, (1, 0), value=True), functional.pad(tags > 0, (1, 0))
        for layer in self.fusion:
            states = layer(states, mask, is_entity)
        return states

    def _last_units(self, fused: Tensor, entities: Tensor) -> Items:
        start, end, label = entities.clamp(min=0).unbind(-1)
        last = (end - 1).clamp(min=0)
        states = fused.gather(1, last[..., None].expand(-1, -1, fused.size(2)))
        return Items(states, 2 * label + 1 + (last > start), last, torch.ones_like(last).cumsum(1))

    def _select(self, items: Items, pairs: Tensor) -> Tensor:
        """Equations 8 and 9: (pairs, labels) logits for (window, head, tail) rows that index `items`."""
        tags = self.tag_embeddings(items.tags).to(items.states.dtype)
        inputs = self.dropout(torch.cat([tags, items.states], -1)).flatten(0, 1)
        heads, tails = self.as_head(inputs), self.as_tail(inputs)
        places = torch.stack([items.places, items.ranks], -1).flatten(0, 1)

        def score(chunk: Tensor) -> Tensor:
            head, tail = (chunk[:, :1] * items.tags.size(1) + chunk[:, 1:]).unbind(1)
            hidden = take(heads, head) + take(tails, tail)
            if self.distances is not None:
                hidden = hidden + self.distances(places[tail] - places[head])
            return self.selection(hidden.relu())

        return in_chunks(score, pairs).float()

    def _selection_loss(self, fused: Tensor, tags: Tensor, entities: Tensor, links: Tensor, usable: Tensor) -> Tensor:
        """Equation 11 as full binary cross-entropy."""
        weight = None
        if self.config.selection_pairs == "all":
            items = Items(
                fused, tags, torch.arange(tags.size(1), device=tags.device).expand_as(tags), (tags % 2).cumsum(1)
            )
            pairs = (usable[:, :, None] & usable[:, None, :]).nonzero()
            ends = (entities[..., 1] - 1).gather(1, links[..., :2].clamp(min=0).flatten(1)).view(len(links), -1, 2)
            links = torch.where(links == IGNORE, links, torch.cat([ends, links[..., 2:]], 2))
        else:
            pairs, allowed = self.candidate_pairs(entities)
            items, weight = self._last_units(fused, entities), allowed.float()
        targets = link_targets(links, pairs, items.tags.size(1), self.num_relation_labels)
        return functional.binary_cross_entropy_with_logits(self._select(items, pairs), targets, weight, reduction="sum")


ErprMhsForJointRE.register_for_auto_class("AutoModel")
