"""A document in the format that a file's extension names."""

from .document import Document


def write_document(document: Document, extension: str) -> bytes:
    from .page import render

    return render(document).encode()
