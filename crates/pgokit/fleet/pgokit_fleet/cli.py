"""The `pgokit-fleet` command."""

import argparse
import os
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path

from .flags import respell, sort_into_stages
from .tool import FleetError, Tool, first_failure, unpack

BINARIES = {"sample": "sampleprof", "art": "artprof"}

EPILOG = """\
Any other flag is one of `sampleprof merge` or `artprof merge`, and the result is what that
command gives on one machine.

examples:
  pgokit-fleet art --list devices.txt -o fleet.prof --skip-bad --min-percent 5
  pgokit-fleet sample --list servers.txt -o fleet.prof --sample-trim-cold-context
  pgokit-fleet sample --list servers.txt -o fleet.prof --scheduler tcp://127.0.0.1:8786
"""


def positive(text: str) -> int:
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def parser() -> argparse.ArgumentParser:
    own = argparse.ArgumentParser(
        prog="pgokit-fleet",
        usage="%(prog)s {sample,art} --list FILE -o OUT [OPTION...] [MERGE-FLAG...]",
        description="Merge a fleet's profiles on a Dask cluster.",
        epilog=EPILOG,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    add = own.add_argument
    add("kind", choices=BINARIES, help="LLVM sample profiles, or Android ART profiles")
    add("--list", required=True, metavar="FILE", help="the inputs, as `merge -f` takes them")
    add("-o", "--output", required=True, metavar="OUT", help="the profile to write")
    add("--scheduler", metavar="ADDRESS", help="a running cluster (default: a local one)")
    add("--workers", type=positive, metavar="N", help="workers to start, or to wait for")
    add("--parts", type=positive, metavar="N", help="how many parts to cut the list into")
    add("--bin-dir", metavar="DIR", help="where every machine has the binaries (default: PATH)")
    add("--version", action="version", version=f"%(prog)s {version('pgokit-fleet')}")
    return own


def list_inputs(tool: Tool, listed: str, flags: Sequence[str]) -> list[bytes]:
    """Has the binary check the flags and read the list, so that both mean what they do to it."""
    command = tool.command("--dump-input-file-list", *flags)
    if subprocess.check_output([*command, "-f", os.devnull]):
        raise FleetError("name every input in --list, not on the command line")
    lines = subprocess.check_output([*command, "-f", listed]).split(b"\n")[:-1]
    if not lines:
        raise FleetError(f"{listed}: there are no input files")
    return lines


def run(options: argparse.Namespace, flags: Sequence[str]) -> int:
    bin_dir = options.bin_dir and str(Path(options.bin_dir).absolute())
    tool = Tool(BINARIES[options.kind], bin_dir, str(Path.cwd()))
    stages = sort_into_stages(flags)
    lines = list_inputs(tool, options.list, [flag for flag in flags if flag != "--"])
    if not Path(options.output).parent.is_dir():
        raise FleetError(f"cannot write {options.output}: there is no such folder")

    # Importing Dask takes a second, which `--help` and a mistyped flag should not wait for.
    from .cluster import connect, merge_to_few

    with connect(options.scheduler, options.workers) as client:
        outcomes = merge_to_few(client, tool, stages, lines, options.parts)
    if failure := first_failure(outcomes):
        sys.stderr.buffer.write(failure.messages)
        return failure.status
    # artprof's partial results carry what was skipped, and its last merge reports the totals.
    if options.kind == "sample":
        sys.stderr.buffer.writelines(outcome.messages for outcome in outcomes)
        sys.stderr.flush()
    with tempfile.TemporaryDirectory(prefix="pgokit-fleet-") as scratch:
        partials = unpack(outcomes, Path(scratch))
        subprocess.check_call(tool.command(*stages.root, f"--output={options.output}", *partials))
    return 0


def main() -> int:
    options, flags = parser().parse_known_args([respell(word) for word in sys.argv[1:]])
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
