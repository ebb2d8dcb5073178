"""Read and write documents. Each format is one module, and one line in `registry`."""

from .reading import iter_documents, read

__all__ = ["iter_documents", "read"]
