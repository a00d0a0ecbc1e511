"""The `pgokit-fleet` command."""

import argparse
import itertools
import os
import signal
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any

from .flags import Stages, respell, sort_into_stages
from .tool import FleetError, Outcome, Tool, first_failure, unpack

BINARIES = {"sample": "sampleprof", "instr": "instrprof", "art": "artprof"}

EPILOG = """\
Any other flag is one of `sampleprof merge`, `instrprof merge` or `artprof merge`, and the result
is what that command gives on one machine.

examples:
  pgokit-fleet art --list devices.txt -o fleet.prof --skip-bad --min-percent 5
  pgokit-fleet sample --list servers.txt -o fleet.prof --sample-trim-cold-context
  pgokit-fleet instr --list runs.txt -o coverage.profdata --sparse --failure-mode=all
  pgokit-fleet sample --list servers.txt -o fleet.prof --scheduler tcp://127.0.0.1:8786
"""


def positive(text: str) -> int:
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


class Once(argparse.Action):
    """Refuses a second value, where argparse would drop the first."""

    def __call__(
        self,
        parser: argparse.ArgumentParser,
        namespace: argparse.Namespace,
        values: Any,  # noqa: ANN401
        option_string: str | None = None,
    ) -> None:
        if getattr(namespace, self.dest) is not None:
            parser.error(f"{option_string} may be given only once")
        setattr(namespace, self.dest, values)


def parser() -> argparse.ArgumentParser:
    own = argparse.ArgumentParser(
        prog="pgokit-fleet",
        usage="%(prog)s {sample,instr,art} --list FILE -o OUT [OPTION...] [MERGE-FLAG...]",
        description="Merge a fleet's profiles on a Dask cluster.",
        epilog=EPILOG,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    own.register("action", None, Once)
    add = own.add_argument
    add("kind", choices=BINARIES, help="LLVM sample or instrumentation, or Android ART profiles")
    add("--list", required=True, metavar="FILE", help="the inputs, as `merge -f` takes them")
    add("-o", "--output", required=True, metavar="OUT", help="the profile to write")
    add("--scheduler", metavar="ADDRESS", help="a running cluster (default: a local one)")
    add("--workers", type=positive, metavar="N", help="workers to start, or to wait for")
    add("--parts", type=positive, metavar="N", help="how many parts to cut the list into")
    add("--bin-dir", metavar="DIR", help="where every machine has the binaries (default: PATH)")
    add("--version", action="version", version=f"%(prog)s {version('pgokit-fleet')}")
    return own


def list_inputs(tool: Tool, options: argparse.Namespace, flags: Sequence[str]) -> list[bytes]:
    """Has the binary check the flags and the outputs and read the list, so that all of them mean
    what they do to it. A folder then does not yield the output."""
    flags = [flag for flag in flags if flag != "--"]
    command = tool.command("--dump-input-file-list", f"--output={options.output}", *flags)
    lines = subprocess.check_output([*command, "-f", options.list]).split(b"\n")[:-1]
    if subprocess.check_output([*command, "-f", os.devnull], stderr=subprocess.DEVNULL):
        raise FleetError("name every input in --list, not on the command line")
    if not lines:
        raise FleetError(f"{options.list}: there are no input files")
    return lines


def lines_naming(output: Path, tool: Tool, lines: Sequence[bytes]) -> set[bytes]:
    """The lines of the list that name the output itself."""
    target = output.resolve()
    # Resolving only the likely paths keeps this quick for a list of millions.
    names = (os.fsencode(output.name), os.fsencode(target.name))
    likely = (line for line in lines if line.endswith(names))
    return {line for line in likely if tool.input_path(line).resolve() == target}


def merge_on_cluster(
    options: argparse.Namespace, tool: Tool, stages: Stages, lines: Sequence[bytes]
) -> list[Outcome | bytes]:
    """Reduces the list to a few partial results. Lines that name the output stay as they are, for
    the last merge to read under its lock, so that merges onto one file lose no update."""
    rolling = lines_naming(Path(options.output), tool, lines)
    if rolling and stages.rewriting:
        raise FleetError(
            f"{stages.rewriting[0]} cannot be used when the list names the output; "
            f"merge into another file, and add that to {options.output}"
        )
    # Importing Dask takes a second, which `--help` and a mistyped flag should not wait for.
    from .cluster import connect, merge_to_few

    results: list[Outcome | bytes] = []
    with connect(options.scheduler, options.workers) as client:
        for is_output, run_of_lines in itertools.groupby(lines, lambda line: line in rolling):
            if is_output:
                results += run_of_lines
            else:
                results += merge_to_few(client, tool, stages, list(run_of_lines), options.parts)
    return results


def run(options: argparse.Namespace, flags: Sequence[str]) -> int:
    bin_dir = options.bin_dir and str(Path(options.bin_dir).absolute())
    tool = Tool(BINARIES[options.kind], bin_dir, str(Path.cwd()))
    stages = sort_into_stages(flags)
    results = merge_on_cluster(options, tool, stages, list_inputs(tool, options, flags))
    outcomes = [result for result in results if isinstance(result, Outcome)]
    if failure := first_failure(outcomes):
        sys.stderr.buffer.write(failure.messages)
        return failure.status
    # artprof's partial results carry what was skipped, and its last merge reports the totals.
    if options.kind != "art":
        sys.stderr.buffer.writelines(outcome.messages for outcome in outcomes)
        sys.stderr.flush()
    with tempfile.TemporaryDirectory(prefix="pgokit-fleet-") as scratch:
        partials = map(os.fsencode, unpack(outcomes, Path(scratch)))
        lines = [next(partials) if isinstance(result, Outcome) else result for result in results]
        listed = Path(scratch, "inputs.txt")
        listed.write_bytes(b"\n".join(lines))
        last = tool.command(*stages.root, f"--output={options.output}", "-f", str(listed))
        subprocess.check_call(last)
    return 0


def main() -> int:
    options, flags = parser().parse_known_args([respell(word) for word in sys.argv[1:]])
    # Unwinding, as on Ctrl-C, removes the temporary files.
    signal.signal(signal.SIGTERM, lambda number, _frame: sys.exit(128 + number))
    try:
        return run(options, flags)
    except subprocess.CalledProcessError as failed:
        # The binary has said what is wrong.
        return max(failed.returncode, 1)
    except (FleetError, OSError, ValueError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
