"""In the guest: what each engine costs the traced process, and others."""
import contextlib
import os
import shutil
import statistics
import subprocess
import sys
from pathlib import Path

from measure import medians

sys.path.insert(0, str(Path(__file__).parents[1] / "support"))
from common import FIXTURES, TOOL, output_of  # noqa: E402

ENGINES = ("tracefs", "bpf")
ROUNDS = 9

# Files on the shared folders are slow to open.
os.chdir("/tmp")
tool, family = (shutil.copy(path, "/tmp")
                for path in (TOOL, FIXTURES / "family"))


@contextlib.contextmanager
def another_process_traced(engine):
    with subprocess.Popen([family], stdin=subprocess.PIPE,
                          stdout=subprocess.PIPE) as traced:
        traced.stdout.readline()
        with subprocess.Popen(
                [tool, "--engine", engine, "-p", str(traced.pid), "--trace",
                 "tick who"], stderr=subprocess.PIPE, text=True) as tracer:
            assert any("racing" in line for line in tracer.stderr)
            yield
            assert tracer.poll() is None
            tracer.terminate()
            tracer.communicate()
        traced.kill()


def time_of_calls(*tracer, part="time"):
    return min(int(output_of(*tracer, family, part)) for _ in range(3))


def bystander():
    for engine in ENGINES:
        ratios = []
        for _ in range(ROUNDS):
            untraced = time_of_calls()
            with another_process_traced(engine):
                ratios.append(time_of_calls() / untraced)
        print(f"a bystander's calls, {engine}: "
              f"{statistics.median(ratios):.2f} times untraced")


def one_hit():
    for name, probe in (("kept", "tick who"),
                        ("rejected", "tick who if who > 100")):
        tracefs, bpf = (
            time_of_calls(tool, "-q", "--engine", engine, "-x", family, "-o",
                          "/dev/null", "--trace", probe, "--")
            for engine in ENGINES)
        print(f"a hit that is {name}: BPF takes {bpf / tracefs:.2f} times "
              "as long as tracefs")


def questions():
    """A stack that has a signal's frame is copied at every hit."""
    def time_of(part, *question):
        return time_of_calls(tool, "-q", "-x", family, "-o", "/dev/null",
                             *question, "--", part=part)

    for part, *question in (
            ("time", "--count", "tick odd=(who & 1)"),
            ("time", "--calls", "tick if $duration > 9s"),
            ("time", "--count", "tick $backtrace"),
            ("time-in-signal", "--count", "tick $backtrace")):
        ratio = (time_of(part, *question) /
                 time_of(part, "--trace", "tick who if who < 0"))
        print(f"{' '.join(question)} ({part}): "
              f"{ratio:.2f} times a rejected hit")


def start_to_end():
    for name, probe, runs in (("one function", ["-x", "libc", "exit"], 5),
                              ("tcp_*", ["tcp_*"], 1)):
        tracefs, bpf = medians(
            [[tool, "--engine", engine, "--trace", *probe, "--", "true"]
             for engine in ENGINES], runs)
        print(f"tracing {name} in `true`: BPF takes {bpf / tracefs:.2f} "
              f"times as long as tracefs ({bpf / 1000:.1f} s)")


print(os.uname().release)
for row in (bystander, one_hit, questions, start_to_end):
    if row.__name__ in sys.argv or len(sys.argv) == 1:
        row()
