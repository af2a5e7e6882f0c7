"""A document in the format that a file's extension names."""

from ..protocol.text import speaking
from .document import Document


def write_document(document: Document, extension: str) -> bytes:
    """Word for .docx, Excel for .xlsx, and otherwise a web page."""
    with speaking(document.language):
        return _write(document, extension)


def _write(document: Document, extension: str) -> bytes:
    # Each writer's library is slow to load.
    if extension == ".docx":
        from .word import word_file

        return word_file(document)
    if extension == ".xlsx":
        from .workbook import workbook_file

        return workbook_file(document)
    from .page import render

    return render(document).encode()
