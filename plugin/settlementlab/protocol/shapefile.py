"""What a shapefile can hold."""

NAME_BYTES = 10
TEXT_BYTES = 254


def shortened(name: str, attempt: int = 0) -> str:
    """The name as a shapefile can hold it. Later attempts end in a number."""
    tail = f"~{attempt}" if attempt else ""
    head = name.replace(":", "_").encode()[: NAME_BYTES - len(tail)]
    return head.decode(errors="ignore").strip() + tail
