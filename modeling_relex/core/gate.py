"""The gate: a linear classifier of sentences on hashed words and word pairs, which decides what the encoder sees."""

import base64
import zlib
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

BITS = 18  # of a feature's number
NEIGHBOURS = 2  # sentences on each side that have a say, since results come in clusters
NEIGHBOURHOOD_SHARE = 0.4  # of the logit that decides

_ALPHABETS = 0x2000  # above this code point, each character is a word
_SPACE, _LETTER, _DIGIT, _MARK = range(4)
_CHARACTERS = [chr(code) for code in range(_ALPHABETS)]
_KINDS = np.full(0x110000, _MARK, np.uint8)
_KINDS[:_ALPHABETS] = [_LETTER if c.isalpha() else _DIGIT if c.isdigit() else _MARK for c in _CHARACTERS]
_KINDS[[code for code in range(0x3001) if chr(code).isspace()]] = _SPACE
_LOWER = np.array([ord(character.lower()[0]) for character in _CHARACTERS], np.uint32)
_MIX = np.uint64(0x9E3779B97F4A7C15)
_BY_PLACE = np.full(32, _MIX).cumprod()  # the factor of a word's first letter, its second, and so on


class Features(NamedTuple):
    """The features of a text's sentences, and how many words and marks each sentence has."""

    numbers: np.ndarray
    sentences: np.ndarray  # the sentence of each number
    sizes: np.ndarray

    def distinct(self) -> "Features":
        """Each feature once in a sentence, so that a table's row does not count for its many numbers."""
        keys = np.sort(self.sentences << BITS | self.numbers)
        keys = keys[np.diff(keys, prepend=-1) != 0]
        return Features(keys % 2**BITS, keys >> BITS, self.sizes)


def sentence_features(text: str, starts: np.ndarray) -> Features:
    """Words in lower case, marks and pairs of them, with all numbers alike. `starts` has each sentence's offset."""
    codes = np.frombuffer(text.encode("utf-32-le"), np.uint32)
    kinds = _KINDS[codes]
    opens = (np.diff(kinds, prepend=np.uint8(_MARK)) != 0) | (kinds == _MARK)
    firsts = np.flatnonzero(opens)
    places = np.arange(len(codes)) - firsts.repeat(np.diff(firsts, append=len(codes)))
    lower = np.where(codes < _ALPHABETS, _LOWER[codes % _ALPHABETS], codes)
    words = np.add.reduceat(lower * _BY_PLACE[places % 32], firsts)
    words[kinds[firsts] == _DIGIT] = 1
    visible = kinds[firsts] != _SPACE
    return word_features(words[visible], starts.searchsorted(firsts[visible], "right") - 1, len(starts))


def word_features(words: np.ndarray, sentences: np.ndarray | None = None, count: int = 1) -> Features:
    """The features of numbered words, which lie in `count` sentences, or all in one."""
    words = _scrambled(words.astype(np.uint64))
    sentences = np.zeros(len(words), np.int64) if sentences is None else sentences
    together = sentences[1:] == sentences[:-1]
    pairs = _scrambled(words[:-1] * _MIX + words[1:])[together]
    numbers = (np.concatenate([words, pairs]) >> np.uint64(64 - BITS)).astype(np.int64)
    sizes = np.bincount(sentences, minlength=count)
    return Features(numbers, np.concatenate([sentences, sentences[1:][together]]), sizes)


def _scrambled(values: np.ndarray) -> np.ndarray:
    return (values ^ (values >> np.uint64(29))) * _MIX


@dataclass(frozen=True)
class Gate:
    """A sentence's logit is the bias, plus its features' int8 weights times `scale` over the root of its size."""

    weights: np.ndarray
    scale: float
    bias: float
    threshold: float = 0.0  # the least logit that passes

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> "Gate":
        weights = zlib.decompressobj().decompress(base64.b64decode(stored["weights"]), 2**BITS)
        return cls(np.frombuffer(weights, np.int8), stored["scale"], stored["bias"], stored["threshold"])

    def to_dict(self) -> dict[str, Any]:
        weights = base64.b64encode(zlib.compress(self.weights.tobytes())).decode()
        return {"threshold": self.threshold, "bias": self.bias, "scale": self.scale, "weights": weights}

    def logits(self, features: Features) -> np.ndarray:
        sums = np.bincount(features.sentences, self.weights[features.numbers], len(features.sizes))
        return self.bias + self.scale * sums / np.sqrt(np.maximum(1, features.sizes))

    def passes(self, features: Features, paragraphs: np.ndarray, reach: int) -> np.ndarray:
        """Which sentences pass, or lie less than `reach` words and marks from one of their paragraph that does."""
        passed = _with_neighbours(self.logits(features.distinct())) >= self.threshold
        if not reach or not passed.any():
            return passed
        ends = features.sizes.cumsum() + reach * paragraphs  # which puts other paragraphs out of reach
        starts = ends - features.sizes
        behind = np.maximum.accumulate(np.where(passed, ends, -reach))
        ahead = np.minimum.accumulate(np.where(passed, starts, ends[-1] + reach)[::-1])[::-1]
        return (starts - behind < reach) | (ahead - ends < reach)


def _with_neighbours(logits: np.ndarray) -> np.ndarray:
    """Each logit, drawn towards the mean of those around it."""
    sums, places = np.append(0, logits.cumsum()), np.arange(len(logits))
    firsts, ends = (places - NEIGHBOURS).clip(min=0), (places + NEIGHBOURS + 1).clip(max=len(logits))
    return logits + NEIGHBOURHOOD_SHARE * ((sums[ends] - sums[firsts]) / (ends - firsts) - logits)
