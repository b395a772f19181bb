"""Whole-process wall time and peak memory of commands, with their runs interleaved."""
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections import namedtuple
from pathlib import Path


def isolated_home():
    """perf mounts tracefs even for offline work, so the script runs again in a mount namespace, with an empty home."""
    if "BENCH_HOME" in os.environ:
        return Path(os.environ["BENCH_HOME"])
    with tempfile.TemporaryDirectory(dir="/var/tmp") as home:
        environment = dict(os.environ, BENCH_HOME=home, HOME=home, DEBUGINFOD_URLS="", XDG_CACHE_HOME="", SDTPROBE_DISK_CACHE="")
        sys.exit(subprocess.run(["unshare", "-rm" if os.geteuid() else "-m", sys.executable, *sys.argv], env=environment).returncode)


def once(command, **how):
    start = time.perf_counter()
    process = subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, **how)
    status = os.waitpid(process.pid, 0)[1]
    process.returncode = os.waitstatus_to_exitcode(status)
    return (time.perf_counter() - start) * 1000, process.returncode


Run = namedtuple("Run", "ms mib output")


def once_with_peak(command, **how):
    """By GNU time, since a child of Python would inherit Python's peak."""
    start = time.perf_counter()
    done = subprocess.run(["/usr/bin/time", "-f", "%M", *map(str, command)], capture_output=True, text=True, errors="replace", **how)
    return Run((time.perf_counter() - start) * 1000, int(done.stderr.split()[-1]) / 1024, done.stdout)


def peak_mib(command, **how):
    return once_with_peak(command, **how).mib


def medians(commands, runs, succeeds=True, **how):
    """In ms. The last command is ours. The first round only warms the page cache."""
    rounds = [[once(command, **how) for command in commands] for _ in range(runs + 1)][1:]
    assert (rounds[0][-1][1] == 0) == succeeds, f"{commands[-1]} ended with {rounds[0][-1][1]}"
    return [statistics.median(ms for ms, _status in column) for column in zip(*rounds)]
