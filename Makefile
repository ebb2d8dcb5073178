PYTHON ?= python3
BIN := .venv/bin
EXAMPLES := modeling_relex/examples

.PHONY: install demo test lint

install: .venv/installed

.venv/installed: setup.py constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable ".[onnx,plots,dev]"
	touch $@

demo: install
	$(BIN)/relex train $(EXAMPLES)/train.jsonl --backbone sentence-transformers/all-MiniLM-L6-v2 --epochs 20 \
		--output demo/model --overwrite
	$(BIN)/relex predict demo/model $(EXAMPLES)/dev.jsonl --output demo/dev.jsonl --overwrite
	$(BIN)/relex evaluate $(EXAMPLES)/dev.jsonl --predictions demo/dev.jsonl
	$(BIN)/relex view demo/dev.jsonl --gold $(EXAMPLES)/dev.jsonl --output demo/page.html --overwrite
	$(BIN)/relex predict demo/model $(EXAMPLES)/unseen.txt
	@echo "Open demo/page.html to see the predictions beside the labels."

test: install
	$(BIN)/pytest -q --numprocesses 2 --dist loadfile

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
