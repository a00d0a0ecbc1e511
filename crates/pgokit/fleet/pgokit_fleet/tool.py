"""Running a tool's `merge`, on a worker or on the driver."""

import os
import shutil
import subprocess
import sys
import tempfile
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

MESSAGE_LIMIT = 1 << 16


class FleetError(Exception):
    """A failure to report in one line."""


@dataclass(frozen=True)
class Outcome:
    """What merging some consecutive inputs gave. `partial` is empty unless `status` is 0."""

    status: int
    messages: bytes
    partial: bytes = b""


@dataclass(frozen=True)
class Tool:
    """One of the binaries, and the folder that relative input paths start from."""

    name: str
    bin_dir: str | None
    folder: str

    def command(self, *flags: str) -> list[str]:
        beside_python = str(Path(sys.executable).parent)
        path = self.bin_dir or os.pathsep.join([*os.get_exec_path(), beside_python])
        program = shutil.which(self.name, path=path)
        if program is None:
            where = self.bin_dir or "PATH"
            raise FleetError(f"{self.name} is not in {where}; install pgokit or give --bin-dir")
        return [str(Path(program).absolute()), "merge", *flags]

    def input_path(self, line: bytes) -> Path:
        """The file on a line of `--dump-input-file-list`, which may have a weight first."""
        path = line.partition(b",")[2] if self.name != "artprof" else line
        return Path(os.fsdecode(path))

    def merge_part(self, packed_list: bytes, flags: Sequence[str]) -> Outcome:
        """Merges the files in one compressed part of the list."""
        with tempfile.TemporaryDirectory(prefix="pgokit-fleet-") as scratch:
            listed = Path(scratch, "inputs.txt")
            listed.write_bytes(zlib.decompress(packed_list))
            return self._write_partial(Path(scratch), [*flags, "-f", str(listed)])

    def merge_partials(self, outcomes: Sequence[Outcome], flags: Sequence[str]) -> Outcome:
        """Merges neighbouring partial results, or passes on the first failure among them."""
        if failure := first_failure(outcomes):
            return failure
        with tempfile.TemporaryDirectory(prefix="pgokit-fleet-") as scratch:
            own = self._write_partial(Path(scratch), [*flags, *unpack(outcomes, Path(scratch))])
        if own.status != 0:
            return own
        messages = b"".join(outcome.messages for outcome in [*outcomes, own])
        return Outcome(0, clip(messages), own.partial)

    def _write_partial(self, scratch: Path, arguments: Sequence[str]) -> Outcome:
        output = scratch / "result"
        # Dask runs one task on each core, so a task has no use for more threads.
        flags = ["--write-partial", "--quiet", "--threads=1", f"--output={output}"]
        command = self.command(*flags, *arguments)
        folder = self.folder if Path(self.folder).is_dir() else None
        done = subprocess.run(command, cwd=folder, stdin=subprocess.DEVNULL, capture_output=True)
        if done.returncode < 0:
            # Unlike bad input, this may go better next time, and raising makes Dask try again.
            raise FleetError(f"{self.name} was ended by signal {-done.returncode}")
        if done.returncode != 0:
            return Outcome(done.returncode, done.stderr[-MESSAGE_LIMIT:])
        return Outcome(0, clip(done.stderr), output.read_bytes())


def clip(messages: bytes) -> bytes:
    if len(messages) <= MESSAGE_LIMIT:
        return messages
    return messages[:MESSAGE_LIMIT].rpartition(b"\n")[0] + b"\n(more warnings are left out)\n"


def first_failure(outcomes: Sequence[Outcome]) -> Outcome | None:
    return next((outcome for outcome in outcomes if outcome.status != 0), None)


def unpack(outcomes: Sequence[Outcome], folder: Path) -> list[str]:
    """Writes partial results to files, and returns their paths in order."""
    paths = [folder / f"part-{number}" for number in range(len(outcomes))]
    for path, outcome in zip(paths, outcomes, strict=True):
        path.write_bytes(outcome.partial)
    return [str(path) for path in paths]
