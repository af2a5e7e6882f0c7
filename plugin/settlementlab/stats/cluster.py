"""Sends `fan_out`'s work to a Dask cluster, where the user has given a scheduler's address.

It talks to Dask directly. joblib's backend for Dask scatters the data, and scattered data is lost
with the worker that holds it. Here the data is a task, which the scheduler can give out again.
"""

from collections.abc import Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from functools import cached_property, partial
from typing import Any, TypeVar

from .. import __version__
from ..protocol.errors import Refusal
from ..protocol.text import language, tr, use_language
from .progress import Progress

T = TypeVar("T")
R = TypeVar("R")

CONNECT_SECONDS = 10
# Dask would advise scattering.
_NO_SIZE_WARNING = {"distributed.admin.large-graph-warning-threshold": "1 TB"}


class Cluster:
    """It connects at the first work that it is given, so a run with none sends nothing."""

    def __init__(self, address: str, closing: ExitStack) -> None:
        self._address, self._closing = address, closing
        self._held: list[Any] = []

    def map(self, work: partial[R], items: Sequence[T], progress: Progress) -> list[R]:
        client = self._client
        from distributed import KilledWorker, as_completed

        try:
            shared = [self._hold(part) for part in (work.func, work.keywords, *work.args)]
            futures = [
                client.submit(_call, language(), _Sealed(item), *shared, pure=False)
                for item in items
            ]
            for done, future in enumerate(as_completed(futures, loop=client.loop), 1):
                if future.status != "finished":
                    future.result()
                progress.reach(done / len(items))
            return list(client.gather(futures))
        except (CancelledError, KilledWorker, OSError) as error:
            raise Refusal(
                tr(
                    "The Dask cluster at {address} did not finish its work ({error}).",
                    address=self._address,
                    error=error,
                )
            ) from error

    def _hold(self, value: object) -> Any:
        """Dask names a task after its content, so equal data is sent once in a run."""
        self._held.append(self._client.submit(_keep, _Sealed(value)))
        return self._held[-1]

    @cached_property
    def _client(self) -> Any:
        try:
            import dask
            from distributed import Client
        except ImportError as error:
            raise Refusal(
                tr(
                    "A Dask scheduler is given, but Dask is not installed. Run “Install libraries” "
                    "with “Add Dask” ticked, or in Python install the extra “cluster”."
                )
            ) from error
        self._closing.enter_context(dask.config.set(_NO_SIZE_WARNING))
        try:
            client = Client(self._address, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise Refusal(
                tr(
                    "The Dask scheduler at {address} could not be reached. Check the address, or "
                    "clear it to work on this computer.",
                    address=self._address,
                )
            ) from error
        self._closing.callback(client.close)
        # Dask itself would wait for ever for a worker, and another version gives other results.
        versions = client.run(_version, on_error="return").values()
        if not versions or any(version != __version__ for version in versions):
            raise Refusal(
                tr(
                    "The Dask cluster at {address} needs at least one worker, and Settlement Lab "
                    "{version} on each.",
                    address=self._address,
                    version=__version__,
                )
            )
        return client


_CURRENT: ContextVar[Cluster | None] = ContextVar("cluster", default=None)


@contextmanager
def using_cluster(address: str) -> Iterator[None]:
    """With no address, all work stays on this computer."""
    with ExitStack() as closing:
        token = _CURRENT.set(Cluster(address.strip(), closing) if address.strip() else None)
        closing.callback(_CURRENT.reset, token)
        yield


def cluster_for(work: partial[Any]) -> Cluster | None:
    """Only a `partial` of a module's function travels: a closure may write to what is around it."""
    return None if "<" in work.func.__qualname__ else _CURRENT.get()


class _Sealed:
    """Dask would read tuples and texts inside an argument as tasks and their names."""

    def __init__(self, value: Any) -> None:
        self.value = value


def _keep(sealed: _Sealed) -> _Sealed:
    return sealed


def _call(speech: str, item: _Sealed, work: _Sealed, keywords: _Sealed, *shared: _Sealed) -> Any:
    use_language(speech)
    return work.value(*(part.value for part in shared), item.value, **keywords.value)


def _version() -> str:
    return __version__
