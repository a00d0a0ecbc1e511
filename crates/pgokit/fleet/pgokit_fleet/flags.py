"""Which of a merge's flags belong to which stage of the tree."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from .tool import FleetError

# These act on each input as it is read. Given again further up, they would act twice.
READING_WITH_VALUE = {"-r", "--remapping-file", "--fs-discriminator-pass"}
READING = {"--profile-isfs"}
EVERY_STAGE = {"--skip-bad", "--no-limits"}
EVERY_STAGE_WITH_VALUE = {
    "--temporal-profile-max-trace-length",
    "--temporal-profile-trace-reservoir-size",
}
# These name the programs that raw profiles need. The root gets them too, to keep outputs off them.
PROGRAMS = {"--debug-info", "--binary-file", "--correlate", "--debug-file-directory"}
# The driver gives these itself.
RESERVED = {"-f", "--input-files", "--weighted-input", "--dump-input-file-list"}


@dataclass
class Stages:
    """Flags for the merges of inputs, of partial results, and the last merge."""

    leaves: list[str] = field(default_factory=list)
    middle: list[str] = field(default_factory=list)
    root: list[str] = field(default_factory=list)
    # The flags among the leaves' that change an input as it is read.
    rewriting: list[str] = field(default_factory=list)


def respell(word: str) -> str:
    """Gives LLVM's `-text` its second dash, so that `-output=x` is not taken for `-o`."""
    return f"-{word}" if re.fullmatch(r"-[a-z][a-z][a-z0-9-]*(=.*)?", word) else word


def sort_into_stages(flags: Sequence[str]) -> Stages:
    """Trimming, thresholds and the output format must see all the data, so they go to the root."""
    stages = Stages()
    words = iter(flags)
    for word in words:
        name, equals, value = word.partition("=")
        if name in RESERVED:
            raise FleetError(f"{name} cannot be used here: name every input in --list")
        # Only the last merge can tell that there was no good input at all.
        if name == "--failure-mode" or name in PROGRAMS:
            value = value if equals else next(words, "")
            stages.leaves += [name, value]
            stages.root += [name, value]
        elif name in EVERY_STAGE_WITH_VALUE:
            value = value if equals else next(words, "")
            for stage in (stages.leaves, stages.middle, stages.root):
                stage += [name, value]
        elif name in READING_WITH_VALUE:
            stages.leaves += [name, value if equals else next(words, "")]
            stages.rewriting.append(name)
        elif name in READING:
            stages.leaves.append(word)
            stages.rewriting.append(name)
        elif name in EVERY_STAGE:
            for stage in (stages.leaves, stages.middle, stages.root):
                stage.append(word)
        elif word != "--":
            stages.root.append(word)
    return stages
