"""The benchmark runs and reports each of its rows. Its times are not asserted."""

import benchmark
import pytest
import tiny
from typer.testing import CliRunner

import modeling_relex as relex


@pytest.fixture
def rows(tmp_path):
    relex.write(tiny.DOCUMENTS, tmp_path / "data.jsonl")

    def run(command):
        command = command.replace("DATA", str(tmp_path / "data.jsonl"))
        output = CliRunner().invoke(benchmark.app, command, catch_exceptions=False).stdout
        return [line.strip("| ").split(" | ") for line in output.splitlines() if line.startswith("|")][2:]

    return run


def test_prediction_is_timed_beside_its_f1(rows, trained, backbone_folder):
    options = f"--sentences DATA --paragraphs DATA --baseline {backbone_folder('bert')} --long-characters 900"
    baseline, model = rows(f"predict {trained('span-pair')} {options}")
    assert (baseline[0], model[1:3], len(model)) == ("baseline", ["torch", "100.0"], 12)


def test_training_and_decoding_are_timed_against_their_plain_forms(rows, trained, backbone_folder):
    timed = rows(f"train DATA --backbone {backbone_folder('bert')} --steps 4") + rows(
        f"decode {trained('bart-ner')} DATA"
    )
    assert [row[0] for row in timed] == [
        "plain Trainer",
        "relex train",
        "one at a time, no cache",
        "batched and cached",
    ]


def test_streaming_counts_what_is_found_and_shards_agree_under_torch(rows, trained):
    assert rows(f"stream {trained('span-pair')} --data DATA --copies 2")[0][3] == "2.8"
    assert rows(f"shards {trained('span-pair')} DATA --count 3")[2] == ["agreement", "100.0", "100.0"]
