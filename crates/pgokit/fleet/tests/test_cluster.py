"""The installed `pgokit-fleet` against one-machine merges, on real Dask workers.

`cargo xtask e2e fleet` runs this, with the binaries' folder in PGOKIT_BIN_DIR.
"""

import os
import random
import shlex
import subprocess
import sys
import tempfile
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from pgokit_fleet.cluster import connect

BIN_DIR = Path(os.environ["PGOKIT_BIN_DIR"])
DRIVER = Path(sys.executable).with_name("pgokit-fleet")
BINARIES = {"sample": "sampleprof", "instr": "instrprof", "art": "artprof"}
TRIM = (
    "--sample-merge-cold-context --sample-trim-cold-context "
    "--sample-frame-depth-for-cold-context=2 --profile-summary-cutoff-cold=700000"
)


def server_profile(chance: random.Random, build: int) -> str:
    """Contexts of one program. Builds differ in the checksum of `f0`."""
    contexts = {(chance.randrange(3), chance.randrange(4), chance.randrange(5)) for _ in range(9)}
    lines = []
    for line, caller, callee in sorted(contexts):
        count = chance.randrange(1, 1000)
        lines += [f"[main:{line} @ g{caller}:1 @ f{callee}]:{count}:1", f" 1: {count}"]
        lines.append(f" !CFGChecksum: {100 + (build if callee == 0 else 0)}")
    return "\n".join(lines) + "\n"


def counted_profile(chance: random.Random, build: int) -> str:
    """A trace, and a function with one indirect call. Builds differ in its number of counters."""
    lines = [":ir", ":temporal_prof_traces", 1, 1, 1, ",".join(chance.sample(["f1", "f2", "g"], 3))]
    lines += ["f1", 7, build, *(chance.randrange(99) for _ in range(build))]
    lines += [1, 0, 1, 1, f"{chance.choice(['g', '** External Symbol **'])}:{chance.randrange(9)}"]
    lines += ["f2", 7, 1, chance.randrange(2), "g", 7, 1, 0]
    return "".join(f"{line}\n" for line in lines)


def device_events(chance: random.Random, build: int) -> str:
    """Low indices are popular and high ones rare."""
    lines = [f"dex base.apk checksum={build} types=200 methods=200"]
    for index in (index for index in range(200) if chance.random() > index / 200):
        lines += [f"method {index} {chance.choice(['H', 'S', 'HP'])}", f"class {index}"]
    lines.append(f"inline {chance.randrange(4)} 2 types {chance.randrange(6)}")
    return "\n".join(lines) + "\n"


class FleetTest(unittest.TestCase):
    folder: Path
    address: str

    @classmethod
    def setUpClass(cls) -> None:
        cls.folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        cls.address = cls.enterClassContext(connect(None, 2)).scheduler_info()["address"]
        chance = random.Random(1)
        servers, devices = [], []
        for number in range(40):
            # The build that comes first is not the commonest, and some parts begin with each.
            build = 1 if number < 7 or number % 5 == 0 else 2
            (cls.folder / f"{number}.txt").write_text(server_profile(chance, build))
            servers.append(f"{1 + number % 3},{number}.txt")
            save = [str(BIN_DIR / "artprof"), "save", "-o", str(cls.folder / f"{number}.prof")]
            events = device_events(chance, build)
            subprocess.run(save, input=events, text=True, check=True, capture_output=True)
            devices.append(f"{number}.prof")
        runs = ["junk"]
        for number in range(40):
            (cls.folder / f"{number}.run").write_text(counted_profile(chance, 1 + (number > 6)))
            runs.append(f"{1 + number % 3},{number}.run")
        (cls.folder / "instr.list").write_text("\n".join(runs))
        (cls.folder / "junk").write_text("junk")
        (cls.folder / "renames").write_text("f1 f2\nf2 f3\n")
        (cls.folder / "sample.list").write_text("\n".join(["junk", "junk", *servers]))
        (cls.folder / "art.list").write_text("\r\n".join(["# all", *devices, "junk"]), "utf-16")
        (cls.folder / "clash.list").write_text("\n".join(devices))

    def call(self, program: Path, words: str) -> subprocess.CompletedProcess[str]:
        command = [str(program), *shlex.split(words)]
        return subprocess.run(command, cwd=self.folder, text=True, capture_output=True)

    def on_cluster(self) -> str:
        return f"--scheduler {self.address} --bin-dir {shlex.quote(str(BIN_DIR))}"

    def assert_equal_to_one_machine(self, kind: str, flags: str, placement: str) -> str:
        (self.folder / "one").unlink(missing_ok=True)
        one = self.call(BIN_DIR / BINARIES[kind], f"merge -f {kind}.list -o one {flags}")
        self.assertEqual(one.returncode, 0, one.stderr)
        (self.folder / "many").unlink(missing_ok=True)
        many = self.call(DRIVER, f"{kind} --list {kind}.list -o many {flags} {placement}")
        self.assertEqual(many.returncode, 0, many.stderr)
        self.assertEqual((self.folder / "many").read_bytes(), (self.folder / "one").read_bytes())
        self.assertIn("junk", many.stderr)
        return one.stderr

    def test_weights_trimming_renames_and_clashing_checksums(self) -> None:
        for flags, parts in [(TRIM, 5), (f"-text -r renames {TRIM}", 42)]:
            placement = f"{self.on_cluster()} --parts {parts}"
            said = self.assert_equal_to_one_machine(
                "sample", f"--failure-mode=all {flags}", placement
            )
            self.assertIn("hash mismatch", said)
            self.assertIn("trimmed", said)

    def test_counters_call_targets_and_a_sample_of_traces(self) -> None:
        sample = "--temporal-profile-trace-reservoir-size 5"
        for flags, parts in [(sample, 5), ("--sparse -r renames", 41)]:
            placement = f"{self.on_cluster()} --parts {parts}"
            said = self.assert_equal_to_one_machine(
                "instr", f"--failure-mode=all {flags}", placement
            )
            self.assertIn("counter mismatch", said)

    def test_thresholds_and_other_builds(self) -> None:
        flags = "--skip-bad --min-percent 40"
        said = self.assert_equal_to_one_machine("art", flags, f"{self.on_cluster()} --parts 20")
        self.assertIn("13 other build", said)

    def test_a_failure_names_its_file_and_leaves_the_output(self) -> None:
        (self.folder / "kept").write_text("old")
        for listed, culprit in [("art.list", "error: junk:"), ("clash.list", "first: 7.prof")]:
            done = self.call(DRIVER, f"art --list {listed} -o kept {self.on_cluster()}")
            self.assertEqual(done.returncode, 1)
            self.assertIn(culprit, done.stderr)
        self.assertEqual((self.folder / "kept").read_text(), "old")

    def test_a_folder_does_not_yield_the_output(self) -> None:
        (self.folder / "week").mkdir()
        (self.folder / "week" / "a").write_text("f:5:0\n")
        (self.folder / "week.list").write_text("week")
        for _ in range(2):
            self.call(DRIVER, f"sample --list week.list -o week/all --text {self.on_cluster()}")
            self.assertEqual((self.folder / "week" / "all").read_text(), "f:5:0\n")

    def test_merges_onto_one_file_lose_no_update(self) -> None:
        (self.folder / "sum").write_text("f:100:0\n")
        (self.folder / "new").write_text("f:1:0\n")
        (self.folder / "sum.list").write_text("new\nsum\n2,new")
        words = f"sample --list sum.list -o sum --text --failure-mode=all {self.on_cluster()}"
        with ThreadPoolExecutor() as pool:
            list(pool.map(self.call, [DRIVER] * 3, [words] * 3))
        self.assertEqual((self.folder / "sum").read_text(), "f:109:0\n")
        (self.folder / "sum").write_text("f:100:0\n damaged\n")
        self.assertIn("error: sum:2", self.call(DRIVER, words).stderr)

    def test_bad_outputs_and_repeated_flags_are_refused_before_any_work(self) -> None:
        for words, cause in [
            ("-o sample.list", "would overwrite this input"),
            ("-o 0.prof", "an ART profile"),
            ("-o a -o b", "only once"),
        ]:
            done = self.call(DRIVER, f"sample --list sample.list {words} {self.on_cluster()}")
            self.assertNotEqual(done.returncode, 0)
            self.assertIn(cause, done.stderr)

    def test_a_worker_killed_in_mid_run_changes_nothing(self) -> None:
        # This stand-in for the binary kills the worker that runs it, at the part with `25.prof`.
        shim = self.folder / "shim" / "artprof"
        shim.parent.mkdir()
        shim.write_text(
            "#!/bin/sh\n"
            "for last; do :; done\n"
            'if [ "$2" = --write-partial ] && grep -qx 25.prof "$last" && mkdir killed; then\n'
            "  kill -9 $PPID; exit 1\n"
            "fi 2>/dev/null\n"
            f'exec {shlex.quote(str(BIN_DIR / "artprof"))} "$@"\n'
        )
        shim.chmod(0o755)
        flags = "--skip-bad --min-percent 40"
        self.assert_equal_to_one_machine("art", flags, "--workers 2 --parts 20 --bin-dir shim")
        self.assertTrue((self.folder / "killed").exists())


if __name__ == "__main__":
    unittest.main()
