"""`relex publish`."""

import sys
from pathlib import Path
from typing import Annotated

import typer


def publish(
    model: Annotated[Path, typer.Argument(metavar="MODEL", help="Folder of a trained model.")],
    repo_id: Annotated[str, typer.Argument(metavar="REPO_ID", help="Repository on the Hub: OWNER/NAME.")],
    public: Annotated[bool, typer.Option("--public", help="Let anyone see it. By default it is private.")] = False,
) -> None:
    """Upload a model to the Hugging Face Hub, in one commit."""
    from ..hub import publishing

    repository, commit = publishing.publish(model, repo_id, public)
    print(f"Published {repository.id}, which is {'public' if repository.public else 'private'}.", file=sys.stderr)
    print(commit.commit_url)
