"""`SpanPairForJointRE`: one encoder pass, then every likely span, then every pair of the spans that were kept."""

import math
from collections.abc import Callable
from itertools import product
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers import PreTrainedModel

from .alignment import NUM_SHAPES
from .attributes import AttributeScorer
from .bilstm import BiLstm
from .configuration_span_pair import SpanPairConfig
from .modeling_base import (
    BUCKET_EDGES,
    SIGNED_BUCKETS,
    DistanceEmbedding,
    Encoded,
    EncoderModel,
    ZeroEmbedding,
    bucket,
    in_chunks,
    link_targets,
    pad_by_window,
    signed_bucket,
    take,
)
from .pooling import RangeMax, running_sums, span_states
from .processing_base import IGNORE, UNKNOWN
from .processing_span_pair import SpanPairProcessor
from .recipe import Recipe, is_small

EDGE_LOGIT = -4.0  # a span is scored if its first and last unit each reach this (a probability of 2%) as an edge
SHORT_SPAN = 8  # training also scores all spans up to this width
WIDE_SPANS_PER_UNIT = 2  # and of the wider ones at most so many: in the first steps, every edge is likely
ATTENTION_HEADS = 4
MAX_ENTITIES_PER_UNIT = 3  # bounds the pairs of a model that has not learned yet

Reader = Callable[[Tensor], Tensor]


class SpanScorer(nn.Module):
    """Classifies spans from their first unit, last unit, mean and width."""

    def __init__(self, config: SpanPairConfig, hidden_size: int, num_classes: int) -> None:
        super().__init__()
        self.edges = nn.Linear(hidden_size, 2)
        self.parts = nn.Linear(hidden_size, 3 * config.head_size)
        self.widths = nn.Embedding(len(BUCKET_EDGES) + 1, config.head_size)
        self.classifier = nn.Linear(config.head_size, num_classes)

    def forward(self, states: Tensor, spans: Tensor) -> Tensor:
        """(spans, classes) logits for (spans, 3) rows of (window, first unit, end unit)."""
        windows, units, _ = states.shape
        project = self._by_span(states) if 3 * len(spans) < 2 * windows * units else self._by_unit(states)

        def score(chunk: Tensor) -> Tensor:
            window, start, end = chunk.unbind(1)
            hidden = project(window, start, end)
            width = take(self.widths.weight, bucket(end - start)).to(hidden.dtype)
            return self.classifier(functional.gelu(hidden + width))

        return in_chunks(score, spans).float()

    def _by_unit(self, states: Tensor) -> Callable[..., Tensor]:
        """Projects each unit once, for all the spans that hold it."""
        units, (first, last, inner) = states.size(1), self.parts(states).chunk(3, -1)
        first, last, sums = first.flatten(0, 1).contiguous(), last.flatten(0, 1).contiguous(), running_sums(inner)

        def project(window: Tensor, start: Tensor, end: Tensor) -> Tensor:
            base = window * units
            mean = (take(sums, base + window + end) - take(sums, base + window + start)) / (end - start)[:, None]
            return take(first, base + start) + take(last, base + end - 1) + mean.to(first.dtype)

        return project

    def _by_span(self, states: Tensor) -> Callable[..., Tensor]:
        """The same sum with less work where spans are fewer than units, as they mostly are in prediction."""
        units, flat = states.size(1), states.flatten(0, 1)
        weight, bias = torch.cat(self.parts.weight.chunk(3), 1), self.parts.bias.view(3, -1).sum(0)

        def project(window: Tensor, start: Tensor, end: Tensor) -> Tensor:
            return functional.linear(span_states(flat, window * units + start, window * units + end), weight, bias)

        return project


class PairAttention(nn.Module):
    """Pools the units that both entities of a pair attend to. A pair's logits are its head's plus its tail's."""

    def __init__(self, hidden_size: int, size: int) -> None:
        super().__init__()
        inner = ATTENTION_HEADS * -(-size // ATTENTION_HEADS)
        self.queries = nn.Linear(size, 2 * inner)
        self.keys_and_values = nn.Linear(hidden_size, 2 * inner)
        self.places = ZeroEmbedding(SIGNED_BUCKETS, 2 * ATTENTION_HEADS)
        self.output = nn.Linear(inner, size, bias=False)

    def forward(
        self, states: Tensor, real: Tensor, vectors: Tensor, slots: Tensor, start: Tensor, end: Tensor
    ) -> Reader:
        """A function from (window, head, tail) rows, sorted by window, to (pairs, size).

        `slots` has the row in `vectors` of each of the (windows, most) entities from `start` to `end`.
        """
        keys, values = self.keys_and_values(states).unflatten(2, (2, ATTENTION_HEADS, -1)).permute(2, 0, 3, 1, 4)
        queries = take(self.queries(vectors), slots).unflatten(2, (2, ATTENTION_HEADS, -1)).permute(2, 0, 3, 1, 4)
        steps = torch.arange(states.size(1), device=states.device)
        distances = _gap(start[..., None], end[..., None], steps, steps + 1)
        places = take(8 * self.places.weight, signed_bucket(distances)).unflatten(3, (2, -1)).permute(3, 0, 4, 1, 2)
        logits = queries @ keys.mT * keys.size(-1) ** -0.5 + places  # (roles, windows, heads, entities, units)
        as_head, as_tail = logits.masked_fill(~real[:, None, None], -1e4).contiguous().flatten(1, 3)
        firsts = torch.arange(0, len(as_head), start.size(1), device=states.device).view(-1, ATTENTION_HEADS, 1)

        def read(pairs: Tensor) -> Tensor:
            windows, place = pairs[:, 0].unique_consecutive(return_inverse=True)
            head, tail = pad_by_window(place, pairs[:, 1:], len(windows), -1).unbind(2)
            rows = [firsts[windows] + end.clamp(min=0)[:, None] for end in (head, tail)]
            pooled = (take(as_head, rows[0]) + take(as_tail, rows[1])).softmax(-1) @ values[windows]
            return self.output(pooled.transpose(1, 2)[head >= 0].flatten(1))

        return read


class PairScorer(nn.Module):
    """Scores ordered pairs of entities from the two, their labels, their distance and the text between them."""

    def __init__(self, config: SpanPairConfig, hidden_size: int, num_types: int, num_labels: int) -> None:
        super().__init__()
        size, numbers = config.head_size, {label: number for number, label in enumerate(config.entity_labels)}
        joined = {pair for head, _, tail in config.type_pairs for pair in ((head, tail), (tail, head))}
        keys = product(numbers, numbers) if config.embed_all_type_pairs else joined
        self.pair_keys = sorted(keys, key=lambda pair: (numbers[pair[0]], numbers[pair[1]]))
        self.pair_codes = np.array([numbers[head] * num_types + numbers[tail] for head, tail in self.pair_keys], int)
        self.num_types = num_types
        self.entity = nn.Linear(3 * hidden_size, size)
        self.types = nn.Embedding(num_types, size)
        self.norm = nn.LayerNorm(size)
        self.roles = nn.Linear(size, 4 * size)
        self.between = nn.Linear(hidden_size, size)
        self.type_pairs = nn.Embedding(max(1, len(self.pair_keys)), size)
        self.distances = DistanceEmbedding(3, size)  # in units, in entities, in sentences
        self.hidden = nn.Linear(3 * size, size)
        self.attention = PairAttention(hidden_size, size) if config.use_attention else None
        self.dropout = nn.Dropout(config.head_dropout)
        self.classifier = nn.Linear(size, num_labels)
        self.inverse = nn.Linear(size, num_labels) if config.use_inverse else None

    def forward(self, states: Tensor, sentences: Tensor, entities: Tensor, pairs: Tensor) -> Tensor:
        """(pairs, readings, labels) logits for (window, head, tail) rows that index (windows, most, 3) `entities`.

        The second reading, if there is one, takes the pair from its tail and predicts each relation's inverse.
        """
        start, end, label = entities.clamp(min=0).unbind(-1)
        end = end.clamp(min=1)  # of padding
        present = entities[..., 0] != IGNORE
        present[:, 0] = True  # so that no table is empty
        slots, (window, row) = present.flatten().cumsum(0).view_as(present) - 1, present.nonzero(as_tuple=True)
        edges, (start, end, label) = (start, end), (part[window, row] for part in (start, end, label))
        spans = span_states(states.flatten(0, 1), window * states.size(1) + start, window * states.size(1) + end)
        vectors, sentence = self.norm(self.entity(spans) + self.types(label)), sentences[window, start]
        as_head, as_tail = (role.contiguous() for role in self.roles(self.dropout(vectors)).chunk(2, -1))
        read = self.attention and self.attention(states, sentences != IGNORE, self.dropout(vectors), slots, *edges)
        range_max = RangeMax(self.between(states).flatten(0, 1), states.size(1))
        codes = torch.from_numpy(self.pair_codes).to(states.device)

        def describe(chunk: Tensor, head: Tensor, tail: Tensor, pool: Tensor) -> Tensor:
            gap = _gap(start[head], end[head], start[tail], end[tail])
            known = self.distances(torch.stack([gap, tail - head, sentence[tail] - sentence[head]], 1))
            kinds = torch.searchsorted(codes, label[head] * self.num_types + label[tail])
            known = known + 4 * take(self.type_pairs.weight, kinds)
            (h_sum, h_product), (t_sum, t_product) = take(as_head, head).chunk(2, 1), take(as_tail, tail).chunk(2, 1)
            joined = [functional.gelu(h_sum + t_sum + known.to(pool.dtype)), h_product * t_product, pool]
            hidden = self.hidden(torch.cat(joined, 1))
            return self.dropout(functional.gelu(hidden if read is None else hidden + read(chunk)))

        def score(chunk: Tensor) -> Tensor:
            head, tail = (slots[chunk[:, :1], 0] + chunk[:, 1:]).unbind(1)
            base = chunk[:, 0] * states.size(1)
            pool = range_max(base + end[head].minimum(end[tail]), base + start[head].maximum(start[tail]))
            readings = [self.classifier(describe(chunk, head, tail, pool))]
            if self.inverse is not None:
                readings.append(self.inverse(describe(chunk[:, [0, 2, 1]], tail, head, pool)))
            return torch.stack(readings, 1)

        return in_chunks(score, pairs).float()


def _gap(start: Tensor, end: Tensor, other_start: Tensor, other_end: Tensor) -> Tensor:
    """How far the other span lies to the right: 1 for the next unit, -1 for the one before, and 0 if they overlap."""
    return (other_start - end + 1).clamp(min=0) - (start - other_end + 1).clamp(min=0)


class SpanPairForJointRE(EncoderModel):
    """The default model. It finds nested and overlapping entities, and several labels on one span or pair."""

    config_class = SpanPairConfig
    processor_class = SpanPairProcessor
    default_backbone = "FacebookAI/roberta-base"

    def __init__(self, config: SpanPairConfig, backbone: PreTrainedModel | None = None) -> None:
        super().__init__(config, backbone)
        # A span's class is the set of its labels: none, each label alone, then the sets that training has seen.
        self.span_classes = [(), *((label,) for label in config.entity_labels), *map(tuple, config.label_sets)]
        self.dropout = nn.Dropout(config.head_dropout)
        self.unit_shapes = ZeroEmbedding(NUM_SHAPES, self.hidden_size)
        self.lstm = BiLstm(self.hidden_size) if config.use_lstm else None
        self.spans = SpanScorer(config, self.hidden_size, len(self.span_classes))
        self.pairs = PairScorer(config, self.hidden_size, self.num_entity_labels, self.num_relation_labels)
        self.attributes = AttributeScorer(config, self.hidden_size) if config.attributes else None
        numbers = {label: number for number, label in enumerate(config.entity_labels)}
        self.members = np.zeros((len(self.span_classes), len(numbers)), np.float32)
        for row, labels in zip(self.members, self.span_classes, strict=True):
            row[[numbers[label] for label in labels]] = 1
        self.post_init()

    @classmethod
    def recipe(cls, backbone: Any) -> Recipe:
        """A deep encoder's lowest quarter is left alone, which saves their updates, and it bears less of a nudge."""
        if is_small(backbone):
            return Recipe(effort=240, rate_gain=1.8, lowest_rate_share=0.25, nudge_share=0.05)
        frozen = backbone.num_hidden_layers // 4
        return Recipe(effort=156, rate_gain=1.8, lowest_rate_share=0.25, nudge_share=0.02, frozen_layers=frozen)

    @classmethod
    def default_settings(cls, backbone: Any, processor: Any, frozen_layers: int | None = None) -> dict[str, Any]:
        """An encoder whose lowest layers are frozen is given shapes only if its tokenizer has lost the letter case."""
        frozen = cls.recipe(backbone).frozen_layers if frozen_layers is None else frozen_layers
        return {"use_shapes": not frozen or processor.aligner.loses_case}

    @classmethod
    def from_backbone(cls, backbone: Any, processor: Any, **settings: Any) -> Self:
        """Start from "nearly every span and pair is nothing". Learning that by gradient can flatten the states."""
        model = super().from_backbone(backbone, processor, **settings)
        with torch.no_grad():
            model.spans.classifier.bias[1:] = -3 - math.log(len(model.span_classes))
            model.spans.edges.bias.fill_(-1.5)
            for layer in filter(None, (model.pairs.classifier, model.pairs.inverse)):
                layer.bias.fill_(-3)
        return model

    def label_axes(self) -> dict[str, list[Any]]:
        entities, relations = self.config.entity_labels, self.config.relation_labels
        return {
            "spans.classifier": self.span_classes,
            "pairs.types": entities,
            "pairs.type_pairs": self.pairs.pair_keys,
            "pairs.classifier": relations,
            "pairs.inverse": relations,
            "attributes.types": entities,
            "attributes.classifier": self.attributes.values if self.attributes else [],
        }

    def encode(
        self, input_ids: Tensor, attention_mask: Tensor, shape_ids: Tensor, units: Tensor, nudges: Tensor | None = None
    ) -> Encoded:
        """The units' states, and (windows, units, 2) logits for each unit opening and closing an entity."""
        states = self.encode_units(input_ids, attention_mask, shape_ids, units, nudges)[:, 1:]
        states = self.dropout(states + self.unit_shapes(shape_ids.gather(1, units[..., 0].clamp(min=0))))
        if self.lstm is not None:
            states = self.lstm(states, (units[..., 0] != IGNORE).sum(1))
        return Encoded(states, self.spans.edges(states).float(), units)

    def summed_loss(self, encoded: Encoded, entities: Tensor, links: Tensor, usable: Tensor) -> Tensor:
        loss = self._entity_loss(encoded.states, encoded.logits, entities, usable)
        pairs, allowed = self.candidate_pairs(entities)
        logits = self.pairs(encoded.states, encoded.units[..., 2], entities, pairs)
        targets = link_targets(links, pairs, entities.size(1), self.num_relation_labels)[:, None].expand_as(logits)
        losses = functional.binary_cross_entropy_with_logits(logits, targets, reduction="none")
        return loss + (losses.mean(1) * allowed).sum()

    def attribute_loss(self, encoded: Encoded, entities: Tensor, labels: Tensor) -> Tensor:
        assert self.attributes is not None
        return self.attributes.loss(encoded.states, encoded.units[..., 2], entities, labels)

    def find_attributes(self, encoded: Encoded, entities: Tensor) -> Tensor | None:
        if self.attributes is None:
            return None
        return self.attributes.choose(encoded.states, encoded.units[..., 2], entities)

    def suspicion(self, logits: Tensor, units: Tensor) -> Tensor:
        return logits.masked_fill(units[..., :1] == IGNORE, -torch.inf).amax(1).amin(1).sigmoid()

    def find_entities(self, encoded: Encoded, given: Tensor | None) -> tuple[Tensor, Tensor]:
        return self._best_spans(encoded) if given is None else self._label_spans(encoded.states, given)

    def score_pairs(self, encoded: Encoded, entities: Tensor, entity_scores: Tensor, pairs: Tensor) -> Tensor:
        """A relation is right only if its entities are, so its score includes theirs."""
        window, head, tail = pairs.unbind(1)
        if not len(pairs):
            return entity_scores.new_zeros(0, self.num_relation_labels)
        parts = [encoded.states, encoded.units[..., 2], entities]
        used, place = window.unique_consecutive(return_inverse=True)
        if len(used) < len(entities):  # in a paper, most windows have no pair
            parts, pairs = [part[used] for part in parts], torch.stack([place, head, tail], 1)
        scores = self.pairs(*parts, pairs).mean(1).sigmoid()
        return scores * (entity_scores[window, head] * entity_scores[window, tail])[:, None]

    def _members(self, device: torch.device) -> Tensor:
        """(classes, entity labels): which labels each span class holds."""
        return torch.from_numpy(self.members).to(device)

    def _by_width(self, flags: Tensor) -> Tensor:
        """(windows, units) to (windows, units, widths): the flag of each span's last unit."""
        width = min(self.config.max_span_width, flags.size(1))
        return functional.pad(flags, (0, width - 1)).unfold(1, width, 1)

    def _likely(self, edges: Tensor, usable: Tensor) -> Tensor:
        """(windows, units, widths): the spans that open and close at likely edges."""
        opens, closes = ((edges > EDGE_LOGIT) & usable[..., None]).unbind(-1)
        return opens[..., None] & self._by_width(closes)

    def _entity_loss(self, states: Tensor, edges: Tensor, span_labels: Tensor, usable: Tensor) -> Tensor:
        chosen = self._likely(edges, usable)
        wide, room = chosen[..., SHORT_SPAN:], WIDE_SPANS_PER_UNIT * usable.numel()
        if wide.sum() > room:
            opens, closes = edges.detach().unbind(-1)
            merits = (opens[..., None] + self._by_width(closes))[..., SHORT_SPAN:]
            wide &= merits > merits[wide].topk(room + 1).values[-1]
        chosen[..., :SHORT_SPAN] = (usable[..., None] & self._by_width(usable))[..., :SHORT_SPAN]
        fits = (span_labels[..., 0] != IGNORE) & (span_labels[..., 1] - span_labels[..., 0] <= chosen.size(2))
        window, (start, end, label) = fits.nonzero()[:, 0], span_labels[fits].unbind(1)
        gold = torch.zeros(*chosen.shape, self.num_entity_labels, dtype=torch.bool, device=states.device)
        gold[window, start, end - start - 1, label] = True
        chosen[window, start, end - start - 1] = True
        members = self._members(states.device)
        with torch.autocast(states.device.type, enabled=False):  # the class with most right labels and fewest wrong
            classes = (gold[chosen].float() @ members.T * 2 - members.sum(1)).argmax(1)
        loss = functional.cross_entropy(self.spans(states, _as_spans(chosen)), classes, reduction="sum")
        edge_targets = torch.zeros_like(edges)
        edge_targets[window, start, 0] = edge_targets[window, end - 1, 1] = 1
        return loss + 0.5 * functional.binary_cross_entropy_with_logits(
            edges[usable], edge_targets[usable], reduction="sum"
        )

    def _best_spans(self, encoded: Encoded) -> tuple[Tensor, Tensor]:
        states, real = encoded.states, encoded.real
        spans = _as_spans(self._likely(encoded.logits, real))
        probabilities = self.spans(states, spans).softmax(1)
        kept = probabilities[:, 0] <= 1 - self.config.entity_threshold
        spans, probabilities, members = spans[kept], probabilities[kept], self._members(states.device)
        row, label = members[1:][probabilities[:, 1:].argmax(1)].nonzero(as_tuple=True)
        window, scores = spans[row, 0], (probabilities[row] * members.T[label]).sum(1).clamp(max=1)
        entities, room = torch.cat([spans[row, 1:], label[:, None]], 1), MAX_ENTITIES_PER_UNIT * real.sum(1)
        table = pad_by_window(window, scores, len(states), -1)
        if table.size(1) > room.min():
            kept = (table.argsort(dim=1, descending=True, stable=True).argsort(1) < room[:, None])[table >= 0]
            window, entities = window[kept], entities[kept]
            table = pad_by_window(window, scores[kept], len(states), -1)
        return pad_by_window(window, entities, len(states), IGNORE), table.clamp(min=0)

    def _label_spans(self, states: Tensor, given: Tensor) -> tuple[Tensor, Tensor]:
        entities, scores = given.clone(), torch.ones(given.shape[:2], device=given.device)
        window, row = (given[..., 2] == UNKNOWN).nonzero(as_tuple=True)
        logits = self.spans(states, torch.cat([window[:, None], given[window, row, :2]], 1))
        with torch.autocast(states.device.type, enabled=False):
            best = (logits[:, 1:].softmax(1) @ self._members(given.device)[1:]).max(1)
        scores[window, row], entities[window, row, 2] = best.values.clamp(max=1), best.indices
        return entities, scores


def _as_spans(chosen: Tensor) -> Tensor:
    """(windows, units, widths) flags to (spans, 3) rows of (window, first unit, end unit)."""
    spans = chosen.nonzero()
    spans[:, 2] += spans[:, 1] + 1
    return spans


SpanPairForJointRE.register_for_auto_class("AutoModel")
