"""Where chunks are scored: on threads, or on a Dask cluster."""

from __future__ import annotations

import contextlib
import os
import pickle
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Future
from typing import NamedTuple

from landsure.audit.scoring import Chunk, Scores, Settings, Wanted, score_chunk
from landsure.errors import InputError, LandsureError
from landsure.extras import require
from landsure.threads import thread_pool

_CONNECT_SECONDS = 10


class Workers(NamedTuple):
    """`submit(chunk, wanted)` starts `score_chunk`; `capacity` chunks keep the workers busy."""

    submit: Callable[[Chunk, Wanted], Future[Scores]]
    capacity: int


@contextlib.contextmanager
def on_threads(settings: Settings, threads: int) -> Iterator[Workers]:
    """Threads of this process."""
    with thread_pool(threads) as pool:
        yield Workers(
            lambda chunk, wanted: pool.submit(score_chunk, settings, chunk, wanted), threads + 1
        )


@contextlib.contextmanager
def on_dask(settings: Settings, address: str, sample_image: str) -> Iterator[Workers]:
    """The workers of a Dask scheduler, which must see `sample_image` at that path."""
    distributed = require("distributed")
    try:
        client = distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot reach a Dask scheduler at {address}: {error}") from None
    with client:
        try:
            client.wait_for_workers(1, timeout=6 * _CONNECT_SECONDS)
        except TimeoutError:
            raise InputError(f"the Dask scheduler at {address} has no workers") from None
        for worker, sees in client.run(os.path.exists, sample_image, on_error="ignore").items():
            if not sees:
                raise InputError(
                    f"the Dask worker {worker} cannot see {sample_image}: "
                    "workers need the images at the same paths as this machine"
                )
        # A task, unlike scattered data, is run again if the workers that held its result die.
        shared = client.submit(pickle.loads, pickle.dumps(settings), pure=False)
        executor = client.get_executor(pure=False)
        try:
            yield Workers(
                lambda chunk, wanted: executor.submit(score_chunk, shared, chunk, wanted),
                4 * max(1, sum(client.nthreads().values())),
            )
        except (CancelledError, distributed.KilledWorker) as error:
            raise LandsureError(
                f"the Dask cluster failed ({error!r}); run the same command again to resume"
            ) from error
        except ImportError as error:
            raise LandsureError(f"Dask's workers need this landsure installed: {error}") from error
        finally:
            executor.shutdown(wait=False)
