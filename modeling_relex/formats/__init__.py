"""Read and write documents. Each format has its own module, and one entry in `registry`."""

from .reading import iter_documents, load_dataset, read
from .writing import output_format, write

__all__ = ["iter_documents", "load_dataset", "output_format", "read", "write"]
