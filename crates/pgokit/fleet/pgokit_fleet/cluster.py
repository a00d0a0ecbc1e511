"""The tree of merges, on Dask."""

import logging
import math
import sys
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from distributed import Client, KilledWorker, LocalCluster, progress

from .flags import Stages
from .tool import FleetError, Outcome, Tool

LOOPBACK = "127.0.0.1"
FAN_IN = 16
PARTS_PER_THREAD = 4
# A lost worker then costs seconds, however long the list.
LARGEST_PART = 20_000
WORKER_WAIT_SECONDS = 600


@contextmanager
def connect(scheduler: str | None, workers: int | None) -> Iterator[Client]:
    """Joins a cluster and waits for its workers, or starts one that listens on loopback only."""
    if scheduler is not None:
        with Client(scheduler) as client:
            client.wait_for_workers(workers or 1, timeout=WORKER_WAIT_SECONDS)
            yield client
        return
    with (
        LocalCluster(
            n_workers=workers,
            threads_per_worker=1,
            host=LOOPBACK,
            dashboard_address=f"{LOOPBACK}:0",
            worker_dashboard_address=f"{LOOPBACK}:0",
            scheduler_kwargs={"dashboard": False},
            silence_logs=logging.CRITICAL,
        ) as cluster,
        Client(cluster) as client,
    ):
        yield client


def split(lines: Sequence[bytes], parts: int) -> Iterator[bytes]:
    """Cuts the list into runs of nearly equal length. Order matters where checksums clash."""
    parts = min(parts, len(lines))
    for part in range(parts):
        run = lines[part * len(lines) // parts : (part + 1) * len(lines) // parts]
        yield zlib.compress(b"\n".join(run) + b"\n", 1)


def merge_to_few(
    client: Client, tool: Tool, stages: Stages, lines: Sequence[bytes], parts: int | None
) -> list[Outcome]:
    """Reduces the list to at most `FAN_IN` partial results, in list order.

    Results travel through Dask, not through shared files, so it makes a lost one again.
    """
    threads = sum(client.nthreads().values())
    parts = parts or max(PARTS_PER_THREAD * threads, math.ceil(len(lines) / LARGEST_PART))
    level = [
        client.submit(tool.merge_part, part, stages.leaves, pure=False, retries=2)
        for part in split(lines, parts)
    ]
    while len(level) > FAN_IN:
        groups = [level[start : start + FAN_IN] for start in range(0, len(level), FAN_IN)]
        level = [
            client.submit(tool.merge_partials, group, stages.middle, pure=False, retries=2)
            for group in groups
        ]
    if sys.stderr.isatty() and sys.stdout.isatty():
        progress(level)
    try:
        outcomes: list[Outcome] = client.gather(level)
    except KilledWorker as error:
        raise FleetError(f"one part keeps killing its worker: {error}") from error
    return outcomes
