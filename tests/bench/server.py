"""server.py FOLDER: sdtprobe beside perf probe, on Debian's ceph-osd.

The packages, 530 MB, are fetched into FOLDER on first use.
"""
import os
import re
import shutil
import statistics
import subprocess
import sys
from pathlib import Path

from measure import isolated_home, once_with_peak

ROUNDS = 5
METHOD = "BlueStore::queue_transactions"

folder = Path(sys.argv[1]).resolve()
program = folder / "usr/bin/ceph-osd"
if not (folder / "done").exists():
    folder.mkdir(parents=True, exist_ok=True)
    subprocess.run(["apt-get", "download", "ceph-osd", "ceph-osd-dbg"],
                   cwd=folder, check=True)
    for package in folder.glob("*.deb"):
        subprocess.run(["dpkg", "-x", package, folder], check=True)
        package.unlink()
    (folder / "done").touch()

cache = isolated_home() / ".cache"
subprocess.run(["mount", "--bind", folder / "usr/lib/debug", "/usr/lib/debug"],
               check=True)
symbol = re.search(r"_ZN9BlueStore18queue_transactions\w*", subprocess.run(
    ["nm", "-D", program], capture_output=True, text=True).stdout)[0]
perf = ["perf", "probe", "--no-demangle", "-x", program, "-D",
        f"event={symbol} $params"]
tool = Path(os.environ["PLAIN_BUILD"], "sdtprobe")

# Each row has a probe, and whether the cache is emptied before it.
ROWS = [("first query", f"{METHOD} $params", True),
        ("second query", f"{METHOD} $params", False),
        ("later query", f"{METHOD} $params", False),
        ("later query", "BlueStore::read $params", False),
        ("later query", "OSD::handle_osd_map $params", False),
        ("later query", "BlueStore::*", False),
        ("later query", "NoSuchClass::*", False),
        ("first query", "BlueStore::*", True),
        ("first query", "NoSuchClass::*", True)]


def run_row(probe, is_first):
    if is_first:
        shutil.rmtree(cache, ignore_errors=True)
    run = once_with_peak([tool, "-x", program, "-D", probe])
    assert bool(run.output) != probe.startswith("NoSuch"), probe
    return run


rounds = [[once_with_peak(perf), *(run_row(*row[1:]) for row in ROWS)]
          for _ in range(ROUNDS)]
assert rounds[0][0].output, "perf probe has failed"
theirs, *ours = ((statistics.median(run.ms for run in runs),
                  max(run.mib for run in runs)) for runs in zip(*rounds))
print(f"perf probe: {theirs[0]:.0f} ms, {theirs[1]:.0f} MiB")
print("| query | ms | ratio | MiB |\n" + "| --- " * 4 + "|")
for (when, probe, _), (ms, mib) in zip(ROWS, ours):
    print(f"| {when}, `-D '{probe}'` | {ms:.0f} | {theirs[0] / ms:.1f} | "
          f"{mib:.0f} |")
