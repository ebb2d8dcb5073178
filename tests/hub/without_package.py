"""Runs models in a fresh process in which modeling_relex cannot be imported."""

import io
import json
import os
import re
import subprocess
import sys
from contextlib import chdir, redirect_stdout
from pathlib import Path


def run(jobs, folder, environment):
    """For each key of `jobs`, what its (function's name, arguments...) gives in the fresh process."""
    (folder / "jobs.json").write_text(json.dumps(jobs, default=str))
    environment = os.environ | {"HF_MODULES_CACHE": str(folder / "modules")} | environment
    done = subprocess.run(
        [sys.executable, __file__],
        cwd=folder,
        env=environment,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    return json.loads((folder / "results.json").read_text()) | {"printed": done.stdout + done.stderr}


def predict(source, texts):
    from transformers import AutoModel, AutoProcessor, pipeline

    model = AutoModel.from_pretrained(source, trust_remote_code=True)
    processor = AutoProcessor.from_pretrained(source, trust_remote_code=True)
    assert type(model).__module__.startswith("transformers_modules.")
    extractor = pipeline("relation-extraction", model=source, trust_remote_code=True, device="cpu")
    return {"auto": processor.decode(texts, model.extract(**processor(texts))), "pipeline": extractor(texts)}


def save_again(source, target, texts):
    from transformers import AutoModel

    AutoModel.from_pretrained(source, trust_remote_code=True).save_pretrained(target)
    return predict(target, texts)


def refusal(source):
    try:
        predict(source, ["text"])
    except ValueError as error:
        return str(error)
    return None


def snippet(card, folder, text):
    """What the card's Python block prints for a text."""
    code = re.search("```python\n(.*?)```", card, re.DOTALL)[1]
    with chdir(folder), redirect_stdout(io.StringIO()) as output:
        exec(code.replace("Put your own text here.", text), {})
    return output.getvalue().splitlines()


if __name__ == "__main__":
    sys.modules["modeling_relex"] = None
    jobs = json.loads(Path("jobs.json").read_text())
    results = {key: globals()[function](*arguments) for key, (function, *arguments) in jobs.items()}
    Path("results.json").write_text(json.dumps(results))
