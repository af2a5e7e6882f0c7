"""Runs the job in a folder, and leaves its reply there."""

from collections.abc import Callable
from pathlib import Path

from ..protocol import wire
from ..protocol.errors import Refusal
from ..protocol.messages import JobMessage
from ..protocol.text import use_language
from ..tools.analysis import Request, analyse
from .reply import build_reply, read_settings


def run_job(folder: Path, send: Callable[[str, float | str], None]) -> None:
    message: JobMessage = wire.decode(wire.read(folder / wire.JOB_FILE))
    use_language(message["locale"])
    request = Request(
        message["destinations"], message["threads"], message["versions"], send, message["scheduler"]
    )
    try:
        reply = build_reply(message, analyse(read_settings(message), request))
        wire.write(folder / wire.REPLY_FILE, wire.encode(reply))
    except Refusal as refusal:
        send("refusal", str(refusal))
