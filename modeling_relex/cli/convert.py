"""`relex convert`: read any format and write another."""

import logging
from typing import Annotated

import typer

from .. import formats
from ..files import check_free
from .options import Encoding, From, Offsets, Output, Overwrite, RowLabel, SkipInvalid, TextColumn, To

logger = logging.getLogger(__name__)


def convert(
    data: Annotated[list[str], typer.Argument(metavar="DATA...", help="Files, folders, or - for standard input.")],
    output: Output = "-",
    to: To = None,
    row_label: RowLabel = None,
    overwrite: Overwrite = False,
    from_: From = None,
    encoding: Encoding = "utf-8",
    offsets: Offsets = None,
    text_column: TextColumn = None,
    skip_invalid: SkipInvalid = False,
) -> None:
    """Convert annotations or predictions to another format."""
    to = formats.output_format(output, to, row_label)
    if output != "-":
        check_free(output, overwrite)
    documents = formats.read(
        data, from_, encoding=encoding, offsets=offsets, text_column=text_column, skip_invalid=skip_invalid
    )
    formats.write(documents, output, to, overwrite=overwrite, row_label=row_label)
    entities = sum(len(document.entities) for document in documents)
    relations = sum(len(document.relations) for document in documents)
    logger.info(f"Converted to {to}. Documents: {len(documents):,}, entities: {entities:,}, relations: {relations:,}.")
