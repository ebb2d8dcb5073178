"""`relex optimize`, and prediction through its export."""

import itertools
import json
import random
import shutil

import onnx
import onnxruntime
import pytest
import tiny
import torch

import modeling_relex as relex
from modeling_relex.cli import main
from modeling_relex.loading import as_pipeline
from modeling_relex.runtime.onnx import optimize as runtime
from modeling_relex.runtime.onnx.backend import OnnxEncoder, equal_rows
from modeling_relex.runtime.onnx.export import export_encoder
from modeling_relex.runtime.onnx.int8 import int8_layers, round_weights

TEXTS = [document.text for document in tiny.DOCUMENTS]
ENOUGH = tiny.DOCUMENTS * 4  # 44 entities and 32 relations


def pretend(monkeypatch, seconds, spoil=lambda found: found):
    """Predict as usual, in the given times: a tiny model's are noise. `spoil` changes what int8 found."""
    predict = runtime._predict

    def timed(extractor, texts, kind):
        found = predict(extractor, texts, kind)[1]
        return seconds.get(kind, 1), spoil(found) if kind == "int8" else found

    monkeypatch.setattr(runtime, "_predict", timed)


@pytest.fixture(scope="module")
def optimized(trained, tmp_path_factory):
    folder = shutil.copytree(trained("span-pair"), tmp_path_factory.mktemp("optimized") / "model")
    with pytest.MonkeyPatch.context() as monkeypatch:
        pretend(monkeypatch, {"torch": 2})
        assert runtime.optimize(folder, ENOUGH)["kept"] == "int8"
    return folder


@pytest.fixture
def folder(optimized, tmp_path, monkeypatch):
    """A copy of the optimised model, for which exporting takes no time."""
    monkeypatch.setattr(runtime, "_export", lambda *args: shutil.copy(optimized / "encoder.onnx", args[-1]))
    return shutil.copytree(optimized, tmp_path / "model")


def uses_onnx(extractor):
    return isinstance(extractor.model.encoder_runtime, OnnxEncoder)


def exported(architecture, int8, path):
    """A function from texts to their units' states in torch, and one through an export. Channel 3 has outliers."""
    model, processor = tiny.build("span-pair", architecture=architecture)
    for name, parameter in model.backbone.requires_grad_(False).named_parameters():
        parameter.add_(0.1 * torch.randn_like(parameter))
        if "norm" in name.lower() and name.endswith("weight"):
            parameter[3] = 5
    sample = runtime.sample_windows(as_pipeline(model, processor, "cpu"), TEXTS)
    export_encoder(model.backbone, path, int8_layers(model.backbone, sample) if int8 else {})

    def states_through(encoder):
        @torch.no_grad()
        def states(texts):
            model.encoder_runtime, batch = encoder, processor(texts)
            return model.encode_units(**batch)[:, 1:][batch["units"][..., 0] >= 0]

        return states

    return states_through(None), states_through(OnnxEncoder(path, 1)), states_through(OnnxEncoder(path, 2))


def test_the_fp32_export_gives_torchs_states_for_other_shapes(tmp_path):
    in_torch, in_onnx, _ = exported("modernbert", False, tmp_path / "encoder.onnx")  # it has local attention too
    for texts in (sorted(TEXTS * 3), ["urea"]):
        torch.testing.assert_close(in_onnx(texts), in_torch(texts), atol=1e-4, rtol=1e-3)


@pytest.mark.parametrize("architecture", ["roberta", "modernbert", "mpnet"])
def test_int8_is_near_torch_and_the_same_to_the_bit_in_any_company(architecture, tmp_path):
    in_torch, in_onnx, on_two_threads = exported(architecture, True, tmp_path / "encoder.onnx")
    texts = ["It was dried at 60 °C.", "It was dried at 25 °C.", "It was mixed at 90 °C.", "urea", *TEXTS[:1] * 20]
    expected, together = in_torch(texts), in_onnx(texts)
    assert 1e-4 < (together - expected).norm() / expected.norm() < 0.02
    assert torch.equal(together, torch.cat([in_onnx([text]) for text in texts]))
    assert torch.equal(together, on_two_threads(texts))


def test_only_windows_of_one_length_run_together_and_not_too_many():
    embeddings = torch.arange(48.0).view(24, 2)
    calls = list(equal_rows(embeddings, [9, 3, 3, 3, 3, 2, 1], tokens=6))
    assert [tuple(rows.shape[:2]) for rows in calls] == [(1, 9), (2, 3), (2, 3), (1, 2), (1, 1)]
    assert torch.equal(torch.cat([rows.flatten(0, 1) for rows in calls]), embeddings)


@pytest.mark.parametrize("width", [7, 256])
def test_no_pair_of_weights_can_overflow_16_bits(width):
    weight = torch.randn(500, width, generator=torch.Generator().manual_seed(0))
    weight[0], weight[1], weight[2] = 1, -1, 0
    codes, steps = round_weights(weight)
    pairs = torch.nn.functional.pad(codes.long(), (0, width % 2)).view(500, -1, 2)
    sums = pairs @ torch.tensor([[255, 0, 255], [0, 255, 255]])  # the largest that unsigned bytes can give
    assert 0.99 * 2**15 < sums.abs().max() < 2**15
    assert ((codes * steps[:, None] - weight).abs() <= 0.501 * steps[:, None]).all()


def test_this_cpu_multiplies_the_largest_codes_exactly():
    """Without VNNI, ONNX Runtime adds neighbouring products in 16 bits. Other pairs of these weights would overflow."""
    weight = torch.randn(64, 256, generator=torch.Generator().manual_seed(0)).sign()
    weight[:32, 1::2] = -weight[:32, ::2]
    codes = round_weights(weight)[0].T.contiguous()
    inputs = torch.cat([255 * (codes.T > 0), torch.full((1, 256), 255)]).to(torch.uint8)
    model = onnx.parser.parse_model(
        '<ir_version: 10, opset_import: ["": 21]> f (uint8[n, 256] a) => (int32[n, 64] y) { y = MatMulInteger(a, b) }'
    )
    model.graph.initializer.append(onnx.numpy_helper.from_array(codes.numpy(), "b"))
    session = onnxruntime.InferenceSession(model.SerializeToString(), providers=["CPUExecutionProvider"])
    assert session.run(None, {"a": inputs.numpy()})[0].tolist() == (inputs.long() @ codes.long()).tolist()


def test_the_export_is_int8_throughout_unmasked_and_free_of_paths(optimized):
    nodes = onnx.load(optimized / "encoder.onnx").graph.node
    count = [node.op_type for node in nodes].count
    assert (count("MatMul"), count("MatMulIntegerToFloat"), count("QuantizeLinear")) == (0, 2 * 6, 2 * 4)
    assert [len(list(filter(None, node.input))) for node in nodes if node.op_type == "Attention"] == [3, 3]
    assert b"site-packages" not in (optimized / "encoder.onnx").read_bytes()


def test_auto_uses_the_export_in_streams_and_keeps_the_order(optimized):
    threads = torch.get_num_threads()
    extractor = relex.load(optimized, device="cpu", threads=2)
    results = extractor(TEXTS * 60)
    torch.set_num_threads(threads)
    assert uses_onnx(extractor) and not uses_onnx(relex.load(optimized, backend="torch"))
    expected = [(d.text, d.entities, tuple(sorted(d.relations, key=repr))) for d in tiny.DOCUMENTS]
    assert [tiny.structure(result) for result in results] == expected * 60
    tiny.assert_same(results[:4], [extractor(text) for text in TEXTS])


def test_streams_lose_no_result_to_a_later_bad_input(optimized):
    extractor, found = relex.load(optimized, device="cpu"), []
    OnnxEncoder(optimized / "encoder.onnx", 2).attach(extractor)
    threads, groups = torch.get_num_threads(), [TEXTS[0] * 28] * 3  # each of these fills one
    with pytest.raises(relex.RelexError, match="position 3"):
        found.extend(extractor(iter([*groups, None]), batch_tokens=16))
    torch.set_num_threads(threads)
    assert [document["text"] for document in found] == groups


@pytest.mark.parametrize("backend", ["torch", "onnx"])
def test_shards_and_batch_sizes_give_the_whole_runs_results(optimized, backend):
    """Shuffled words leave the model in doubt, so that many scores lie near a threshold."""
    chance, words = random.Random(0), " ".join(TEXTS).split()
    texts = [" ".join(chance.choices(words, k=chance.randrange(1, 40))) for _ in range(48)]
    extractor = relex.load(optimized, device="cpu", backend=backend)
    whole = extractor(texts, threshold=0.01)
    assert sum(0.1 < score < 0.9 for document in whole for score in tiny.scores(document)) > 50
    for shard, batch_tokens in enumerate((1, 100, 10_000)):
        tiny.assert_same(extractor(texts[shard::3], threshold=0.01, batch_tokens=batch_tokens), whole[shard::3])


def test_an_export_of_other_weights_is_never_used(optimized, folder):
    extractor = relex.load(optimized, backend="torch")
    with torch.no_grad():
        extractor.model.backbone.encoder.layer[0].output.dense.bias += 1
    extractor.save_pretrained(folder)
    assert not uses_onnx(relex.load(folder, device="cpu"))
    with pytest.raises(relex.RelexError, match="not made from its present weights"):
        relex.load(folder, backend="onnx")


def test_predict_says_when_it_uses_the_export(optimized, capsys):
    for backend, expected in (("auto", True), ("torch", False)):
        with pytest.raises(SystemExit, match="0"):
            main(["predict", str(optimized), "--text", TEXTS[0], "--device", "cpu", "--backend", backend])
        assert ("Using the model's int8 ONNX export." in capsys.readouterr().err) == expected


def test_an_export_that_depends_on_the_batch_is_never_used(folder, caplog):
    record = json.loads((folder / "optimized.json").read_text())
    del record["format"]
    (folder / "optimized.json").write_text(json.dumps(record))
    assert not uses_onnx(relex.load(folder, device="cpu"))
    assert "depend on the batch. Run `relex optimize` again. Using torch." in caplog.text
    with pytest.raises(relex.RelexError, match="depend on the batch"):
        relex.load(folder, backend="onnx")


def test_an_export_that_is_slower_or_finds_other_things_is_not_kept(optimized, folder, monkeypatch):
    pretend(
        monkeypatch, {"int8": 0.1, "fp32": 1.1}, lambda found: [d | {"relations": []} for d in found[:2]] + found[2:]
    )
    record = runtime.optimize(folder, ENOUGH)
    assert (record["kept"], list(record["trials"])) == (None, ["torch", "int8", "fp32"])
    assert record["trials"]["int8"]["relation_agreement"] == pytest.approx(2 * 27 / (27 + 32))
    assert {path.name for path in optimized.iterdir()} - {path.name for path in folder.iterdir()} == {
        "encoder.onnx",
        "optimized.json",
    }
    with pytest.raises(relex.RelexError, match="has no ONNX export"):
        relex.load(folder, backend="onnx")


def test_the_record_holds_what_was_measured(optimized):
    record = json.loads((optimized / "optimized.json").read_text())
    assert (record["dev_documents"], record["entities"], record["relations"]) == (16, 44, 32)
    assert (record["trials"]["int8"]["relation_agreement"], record["trials"]["int8"]["relation_f1"]) == (1.0, 1.0)


def test_plain_texts_are_enough(folder, tmp_path, monkeypatch, capsys):
    pretend(monkeypatch, {"torch": 2})
    (papers := tmp_path / "papers").mkdir()
    for number, document in enumerate(ENOUGH):
        (papers / f"{number}.txt").write_text(document.text, encoding="utf-8")
    with pytest.raises(SystemExit, match="0"):
        main(["optimize", str(folder), "--dev", str(papers)])
    output = capsys.readouterr().out
    assert "44 entities and 32 relations" in output and "Kept the int8" in output and "F1" not in output


def test_only_the_start_of_the_data_is_read(folder, monkeypatch):
    monkeypatch.setattr(runtime, "MOST_CHARACTERS", 5 * sum(map(len, TEXTS)) + 9)
    record = runtime.optimize(folder, itertools.cycle(tiny.DOCUMENTS))
    assert (record["dev_documents"], record["characters"]) == (21, runtime.MOST_CHARACTERS)
    assert record["trials"]["torch"]["relation_f1"] == 1  # the text that was cut is not scored


def test_int8_is_not_judged_by_too_little(folder, monkeypatch, caplog):
    for dev in ([], tiny.DOCUMENTS[3:]):
        with pytest.raises(relex.RelexError, match="finds no entities"):
            runtime.optimize(folder, dev)
    assert uses_onnx(relex.load(folder, device="cpu"))
    pretend(monkeypatch, {"torch": 2})
    assert list(runtime.optimize(folder, tiny.DOCUMENTS)["trials"]) == ["torch", "fp32"]
    assert "too few relations to judge it (8)" in caplog.text


def test_the_pointer_model_is_refused(tmp_path):
    tiny.build("bart-ner")[0].save_pretrained(tmp_path)
    with pytest.raises(relex.RelexError, match="decoder"):
        runtime.optimize(tmp_path, tiny.DOCUMENTS)
