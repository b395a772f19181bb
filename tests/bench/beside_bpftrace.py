"""In the guest: sdtprobe beside the bpftrace of a Debian 13.

usage: beside_bpftrace.py ROOT [ROW...]
"""
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from measure import medians, once_with_peak

sys.path.insert(0, str(Path(__file__).parents[1] / "support"))
from common import FIXTURES, STATIC_TOOL, TOOL, output_of  # noqa: E402

ROOT = sys.argv[1]
HITS = 2_000_000

for folder in ("proc", "sys", "dev", "tmp"):
    output_of("mount", "--rbind", f"/{folder}", f"{ROOT}/{folder}")
# Files on the shared folders are slow to open.
os.chdir("/tmp")
tool, burst = (shutil.copy(path, "/tmp")
               for path in (TOOL, FIXTURES / "burst"))
builds = {"sdtprobe": tool}
if STATIC_TOOL.exists():
    builds["sdtprobe-static"] = shutil.copy(STATIC_TOOL, "/tmp")


def bpftrace(script, *command):
    return ["chroot", ROOT, "bpftrace", "-e", script, "-c", " ".join(command)]


def compare(work, theirs, arguments, runs):
    """Once run, bpftrace's files are in the guest's page cache."""
    subprocess.run(theirs, check=True, capture_output=True)
    their_ms, *our_ms = medians(
        [theirs, *([path, *arguments] for path in builds.values())], runs)
    for name, ms in zip(builds, our_ms):
        print(f"{work}: {name} is {their_ms / ms:.1f} times as fast "
              f"({ms / 1000:.2f} s against {their_ms / 1000:.2f} s)")


def twelve_hits():
    command = (burst, "1", "12")
    compare("a command with 12 hits",
            bpftrace(f'uprobe:{burst}:tick {{ printf("%d\\n", arg0); }}',
                     *command),
            ["-x", burst, "--trace", "tick n", "--", *command], 5)


def wildcard():
    compare("tcp_* in `true`",
            bpftrace('kprobe:tcp_* { printf("%s\\n", func); }', "/bin/true"),
            ["--trace", "tcp_*", "--", "true"], 3)


def counting():
    """At -O0 a function starts with a push, which the kernel need not step."""
    program = shutil.copy(FIXTURES / "burst.gcc-O0", "/tmp/unoptimised")
    command = (program, "1", str(HITS))
    rounds = [[once_with_peak(each) for each in (
        bpftrace(f"uprobe:{program}:tick {{ @[arg0 & 15] = count(); }}",
                 *command),
        [tool, "-x", program, "--count", "tick key=($arg1 & 15)", "--",
         *command])] for _ in range(3)]
    for run in sum(rounds, []):
        assert len(re.findall(rf"\b{HITS // 16}\b", run.output)) == 16, run
    theirs, ours = (sorted(runs)[1] for runs in zip(*rounds))
    print(f"{HITS} hits by key: sdtprobe is {theirs.ms / ours.ms:.2f} times "
          f"as fast ({ours.ms / 1000:.1f} s), in {ours.mib:.1f} MiB against "
          f"{theirs.mib:.1f}")


print(os.uname().release)
for row in (twelve_hits, wildcard, counting):
    if row.__name__ in sys.argv or len(sys.argv) == 2:
        row()
