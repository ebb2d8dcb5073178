"""Learning from text that teachers label: the stages before the last, in distilling and in self-training."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from accelerate import PartialState
from accelerate.utils import broadcast_object_list

from ..core.document import Document, RelexError
from ..data.labels import label_counts
from ..data.voting import majority
from ..loading import load
from .output import OutputFolder
from .progress import say
from .stage import Stage
from .starting import Source, Start
from .summary import count_labels

SELF_EFFORT = 0.5  # the share of the recipe's epochs for a student that its own first model teaches
LAST_EFFORT = 0.25  # and for the last stage, on the annotations alone


@dataclass(frozen=True)
class Lessons:
    """Unlabelled texts, and the models that label them. Without teachers, a first model of the run's own does."""

    texts: Sequence[Document]
    teachers: Sequence[Source] = ()

    def teach(self, stage: Stage, folder: OutputFolder, description: dict[str, Any], device: Any) -> Stage:
        """Train a student on the annotations and the teachers' labels. Return the last stage, which goes on from it.

        The last stage matters: the student alone takes over its teachers' mistakes, which outnumber the annotations.
        """
        early = replace(stage, chosen=replace(stage.chosen, arguments=stage.chosen.arguments | {"push_to_hub": False}))
        teachers = self.teachers or [_finished(early, folder, "teacher", description)]
        labelled = self._labelled(teachers, stage.data["train"], device)
        early = replace(early, labelled=labelled, effort=1.0 if self.teachers else SELF_EFFORT)
        student = _finished(early, folder, "student", description)
        record: Mapping[str, Any] = {
            "model_labelled": count_labels(labelled) | {"teachers": len(self.teachers)},
            "layers": stage.start.layers,
            "continued": stage.start.continued is not None,
        }
        _say("Last stage: the annotations alone.")
        return replace(stage, start=Start.of(None, None, student, None), effort=LAST_EFFORT, record=record)

    def _labelled(self, teachers: Sequence[Source], train: Sequence[Document], device: Any) -> list[Document]:
        """The teachers' vote. One process makes it for all, which must take the same number of steps."""
        opinions = []
        for name in teachers if PartialState().is_main_process else ():
            teacher = load(name, device=device)
            if unknown := sorted(label_counts(train)["entities"].keys() - set(teacher.model.config.entity_labels)):
                say(f"The teacher {name} will label nothing as {', '.join(unknown)}, which it does not know.")
            say(f"Labelling {len(self.texts):,} texts with {name}.")
            opinions.append(list(map(Document.from_dict, teacher(iter(self.texts)))))
        (labelled,) = broadcast_object_list([list(map(majority, zip(*opinions, strict=True)))])
        if not any(document.entities for document in labelled):
            raise RelexError("No entity was found in the unlabelled texts. Give texts like the annotated ones.")
        return labelled


def _finished(stage: Stage, folder: OutputFolder, role: str, description: dict[str, Any]) -> Path:
    """The folder of an early stage's model, which is trained unless a stopped run has finished it."""
    place = folder.stage(role)
    if not place.finished:
        _say(f"Next stage: the {role}.")
        trainer = stage.trainer(place)
        with place.writing(description, trainer.is_world_process_zero()):
            stage.run(trainer, place)
    return place.path


def _say(message: str) -> None:
    if PartialState().is_main_process:
        say(message)
