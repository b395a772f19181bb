"""In the guest: listing, adding, deleting and tracing, beside the kernel's own cost."""
import os
import shutil
import statistics
import subprocess
import sys
import time
from pathlib import Path

from measure import medians, once

sys.path.insert(0, str(Path(__file__).parents[1] / "support"))
from common import FIXTURES, STATIC_TOOL, TOOL, objects, output_of  # noqa: E402
from guest import TRACEFS, defined, write  # noqa: E402

# Files on the shared folders are slow to open, which is no part of what is measured.
os.chdir("/tmp")
tool, wide, burst, python = (shutil.copy(path, "/tmp") for path in (TOOL, FIXTURES / "wide", FIXTURES / "burst", "/usr/bin/python3-dbg"))
output_of("strip", "-g", "-R", ".note.gnu.build-id", python)


def listing():
    output_of(tool, "-q", "-x", wide, "many_*")
    theirs, ours = medians([["cat", TRACEFS / "uprobe_events"], [tool, "-l"]], 9)
    write("uprobe_events", "")
    print(f"-l with 1,000 probes: {ours / theirs:.1f} times cat")


def raw_writes(lines):
    batches = ["".join(f"{line}\n" for line in lines[at:at + 25]).encode() for at in range(0, len(lines), 25)]
    fd, start = os.open(TRACEFS / "uprobe_events", os.O_WRONLY | os.O_APPEND), time.perf_counter()
    for batch in batches:
        os.write(fd, batch)
    os.close(fd)
    return (time.perf_counter() - start) * 1000


def adding_and_deleting():
    pattern = "[_A-Za-c]*"
    lines = output_of(tool, "-q", "-x", python, "-D", pattern).splitlines()
    removals = [f"-:{name}" for name in dict.fromkeys(line.split()[0][2:] for line in lines)]
    rounds = []
    for _ in range(9):
        raw = [raw_writes(lines), raw_writes(removals)]
        ours = [once([tool, "-x", python, pattern]), once([tool, "-d", "probe_python3:*"])]
        assert not defined() and not any(status for _ms, status in ours)
        rounds.append(raw + [ms for ms, _status in ours])
    # Under emulation the same writes can take twice as long from one round to the next.
    for name, pick in (("median", statistics.median), ("fastest", min)):
        raw_add, raw_delete, add, delete = map(pick, zip(*rounds))
        print(f"adding, then deleting, {len(removals)} functions at {len(lines)} sites, {name} of {len(rounds)}: "
              f"{(add + delete) / (raw_add + raw_delete):.2f} times raw writes")


def tracing():
    workload = [burst, "4", "50000"]
    script = f"{tool} -q -x {burst} 'tick n'; trace-cmd record -c -e probe_burst -F {' '.join(workload)}; trace-cmd report >text; {tool} -d '*'"
    theirs, ours = medians([["sh", "-ec", script], [tool, "-x", burst, "--trace", "--json", "-o", "hits", "tick n", "--", *workload]], 2)
    print(f"--trace of 200,000 hits: {ours / theirs:.2f} times trace-cmd record and report;", objects(output_of("tail", "-n1", "hits"))[0])


def ending_a_trace():
    tracer = subprocess.Popen([tool, "-x", wide, "--trace", "many_*"], stderr=subprocess.PIPE)
    tracer.stderr.readline()
    tracer.stderr.readline()
    start = time.perf_counter()
    tracer.terminate()
    tracer.wait()
    print(f"ending a trace of 1,000 functions: {time.perf_counter() - start:.2f} s")


def ending_a_trace_of_libc():
    """From when the command tells the time. Only the dynamic build calls the probed functions itself."""
    builds = [tool, *([shutil.copy(STATIC_TOOL, "/tmp")] if STATIC_TOOL.exists() else [])]
    for engine in ("bpf", "tracefs"):
        for build in builds:
            ran = float(output_of(build, "-q", "--engine", engine, "--no-inlines", "-x", "libc", "-o", "hits", "--trace", "*", "--", "date", "+%s.%N"))
            print(f"ending a trace of all of libc, {engine}, {Path(build).name}: {time.time() - ran:.1f} s")


for row in (listing, adding_and_deleting, tracing, ending_a_trace, ending_a_trace_of_libc):
    if row.__name__ in sys.argv or len(sys.argv) == 1:
        row()
