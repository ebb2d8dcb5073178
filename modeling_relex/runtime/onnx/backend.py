"""Putting an ONNX export in the place of a pipeline's encoder step."""

import hashlib
import importlib.util
import logging
import math
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import groupby
from pathlib import Path
from typing import Any

import torch
from torch import Tensor
from transformers.utils import cached_file

from ...core.document import RelexError
from ...core.modeling_base import EncoderModel
from ...core.pipeline import RelationExtractionPipeline
from ...core.uploading import EXPORT_NAME, RECORD_NAME, read_json

logger = logging.getLogger(__name__)

INPUT = "embeddings"
FORMAT = 2  # of an export. The first had no number, and its int8 scales were shared by a batch.
CALL_TOKENS = 256  # for each thread: few enough for the states to stay in a core's cache
STREAM_TOKENS = 1024  # in a batch: few enough for the streams to finish at about the same time
BACKENDS = ("auto", "torch", "onnx")
INSTALL = 'Install the extra with `pip install ".[onnx]"` in the project\'s folder.'


class OnnxEncoder:
    """The encoder step on ONNX Runtime. One batch gets all threads; several run side by side, one stream a thread.

    Only windows of one length run together, so there is no padding and no mask, and a window's arithmetic is the same
    in any company. It must be, to the last bit: rounding to int8 turns a last bit into a whole step.
    """

    def __init__(self, path: str | Path, threads: int) -> None:
        self.path, self.threads = str(path), threads
        self._sessions: dict[int, Any] = {}
        self._local = threading.local()
        self._pool = ThreadPoolExecutor(threads, initializer=self._become_stream)

    def __call__(self, embeddings: Tensor, lengths: list[int]) -> Tensor:
        threads = getattr(self._local, "threads", self.threads)
        session, calls = self._session(threads), equal_rows(embeddings, lengths, CALL_TOKENS * threads)
        return torch.cat(
            [torch.from_numpy(session.run(None, {INPUT: rows.numpy()})[0]).flatten(0, 1) for rows in calls]
        )

    def attach(self, extractor: RelationExtractionPipeline) -> None:
        """Take over the pipeline's encoder step, and its batches."""
        extractor.model.encoder_runtime = self
        if self.threads > 1:
            extractor.streams = self._map
            extractor.batch_tokens = STREAM_TOKENS
            extractor.batches_ahead = 8 * self.threads

    def _map(self, function: Callable[[Any], Any], batches: Sequence[Any]) -> Iterator[Any]:
        if len(batches) < max(2, self.threads // 2):
            return map(function, batches)
        self._session(1)
        results = self._results([self._pool.submit(function, batch) for batch in batches])
        next(results)
        return results

    def _results(self, futures: list[Future[Any]]) -> Iterator[Any]:
        """None, and then the results. Once it has given that None, dropping it drops the work that is left."""
        try:
            yield None
            yield from (future.result() for future in futures)
        finally:
            for future in futures:
                future.cancel()
            torch.set_num_threads(self.threads)  # a new stream also changes the count that new threads start with

    def _become_stream(self) -> None:
        self._local.threads = 1
        torch.set_num_threads(1)

    def _session(self, threads: int) -> Any:
        if threads not in self._sessions:
            import onnxruntime

            options = onnxruntime.SessionOptions()
            options.intra_op_num_threads = threads
            options.add_session_config_entry("session.force_spinning_stop", "1")  # torch needs the cores next
            self._sessions[threads] = onnxruntime.InferenceSession(
                self.path,
                options,
                ["CPUExecutionProvider"],
                disabled_optimizers=["SkipLayerNormFusion"],  # its kernel is far slower than the two that it replaces
            )
        return self._sessions[threads]


def equal_rows(embeddings: Tensor, lengths: list[int], tokens: int) -> Iterator[Tensor]:
    """Windows that lie end to end, in their order, as (windows, length, size) batches of about `tokens` at most."""
    runs = [(len(list(run)), length) for length, run in groupby(lengths)]
    for (count, length), run in zip(runs, embeddings.split([count * length for count, length in runs]), strict=True):
        yield from run.view(count, length, -1).tensor_split(min(count, math.ceil(len(run) / tokens)))


def file_digest(path: str | Path) -> str:
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def fingerprint(name: str) -> str:
    """What ties an export to the weights in a folder or repository."""
    return file_digest(cached_file(name, "model.safetensors"))


def use_export(extractor: RelationExtractionPipeline, name: str, required: bool) -> None:
    """Attach the model's export if it has one that may be used. Otherwise torch stays, unless `required`."""
    record_path = cached_file(name, RECORD_NAME, _raise_exceptions_for_missing_entries=False)
    if not required and (record_path is None or extractor.device.type != "cpu"):
        return
    export = record_path and cached_file(name, EXPORT_NAME, _raise_exceptions_for_missing_entries=False)
    if export is None:
        possible = isinstance(extractor.model, EncoderModel)
        remedy = "Make one with `relex optimize`" if possible else "bart-ner cannot have one"
        problem = f"{name} has no ONNX export. {remedy}."
    elif extractor.device.type != "cpu":
        problem = "The ONNX export runs on the CPU only."
    elif importlib.util.find_spec("onnxruntime") is None:
        problem = f"{name} has an ONNX export, but ONNX Runtime is missing. {INSTALL}"
    elif (record := read_json(Path(record_path))).get("format") != FORMAT:
        reason = "another release" if "format" in record else "an earlier release, and its results depend on the batch"
        problem = f"The ONNX export in {name} is from {reason}. Run `relex optimize` again."
    elif record.get("digests") != [fingerprint(name), file_digest(export)]:
        problem = f"The ONNX export in {name} was not made from its present weights. Run `relex optimize` again."
    else:
        OnnxEncoder(export, torch.get_num_threads()).attach(extractor)
        logger.info("Using the model's %s ONNX export.", record.get("kept"))
        return
    if required:
        raise RelexError(problem)
    logger.warning("%s Using torch.", problem)
