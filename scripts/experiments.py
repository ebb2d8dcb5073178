"""The experiments of tables.yaml, and the documents that their views are scored on."""

import platform
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import yaml

from modeling_relex import Document, Entity, Relation, read

HERE = Path(__file__).parent
PLAN = yaml.safe_load((HERE / "tables.yaml").read_bytes())
SPLITS = ("train", "dev", "test", "negatives", "unlabelled")


@dataclass(frozen=True)
class Row:
    """One line of a table: a run, and how it is scored."""

    label: str
    recipe: str
    corpus: str
    set: dict[str, Any]
    view: str = "plain"
    mode: str = "strict"
    published: Sequence[float] | None = None
    teachers: str | None = None
    teacher_count: int = 1

    @property
    def recipe_path(self) -> Path:
        return HERE / "recipes" / f"{self.recipe}.yaml"

    @property
    def run(self) -> str:
        """The run's name. Rows that train the same model share it."""
        recipe = yaml.safe_load(self.recipe_path.read_bytes())
        changes = {key: value for key, value in sorted(self.set.items()) if recipe.get(key) != value}
        changes |= {"teachers": self.teacher_count} if self.teacher_count > 1 else {}
        names = (f"{key}-{str(value).rpartition('/')[2]}".lower() for key, value in changes.items())
        return "_".join([self.recipe, self.corpus, *names])


def rows_of(*tables: str) -> Iterator[Row]:
    for name in tables:
        table = PLAN["tables"][name]
        yield from (Row(**{"set": {}} | table["every"] | row) for row in table["rows"])


def paths_of(corpus: str, split: str, data: Path) -> list[Path]:
    """The files of a corpus's split, if it has that split."""
    names = PLAN["corpora"][corpus].get(split, [])
    return [data / name for name in ([names] if isinstance(names, str) else names)]


def splits_of(corpus: str, seed: int, data: Path) -> dict[str, list[Document]]:
    """The documents of each split that a corpus has, changed as its entry says."""
    entry = PLAN["corpora"][corpus]
    splits = {split: read(paths) for split in SPLITS if (paths := paths_of(corpus, split, data))}
    if entry.get("unbroken"):
        splits = {split: unbroken(documents) for split, documents in splits.items()}
    if size := entry.get("sets_of"):
        splits["train"] = splits["train"][size * (seed - 1) : size * seed]
    return splits


def unbroken(documents: Sequence[Document]) -> list[Document]:
    return [replace(document, text=document.text.replace("\n", " ")) for document in documents]


def join_documents(documents: Sequence[Document], count: int) -> list[Document]:
    """Raw articles of `count` documents each: a space follows final punctuation, and otherwise a line break."""
    articles = []
    for first in range(0, len(documents), count):
        text = ""
        entities: list[Entity] = []
        relations: list[Relation] = []
        for document in documents[first : first + count]:
            if text:
                text += " " if text[-1] in ".!?" else "\n"
            known = len(entities)
            relations += [replace(item, head=item.head + known, tail=item.tail + known) for item in document.relations]
            entities += [Entity(item.start + len(text), item.end + len(text), item.label) for item in document.entities]
            text += document.text
        articles.append(Document(text, tuple(entities), tuple(relations)))
    return articles


def hardware() -> str:
    """The processor, and the GPU if there is one."""
    import torch

    described: dict[str, Any] = getattr(torch.cpu, "get_capabilities", dict)()
    cpu = f"{described.get('cpu_name', platform.machine())} ({torch.backends.cpu.get_cpu_capability()})"
    return f"{torch.cuda.get_device_name()}, {cpu}" if torch.cuda.is_available() else cpu
