"""offline.py KERNEL_FOLDER: sdtprobe beside perf probe, and how sdtprobe grows with its input."""
import os
import shutil
import subprocess
import sys
from itertools import islice
from pathlib import Path

from measure import isolated_home, medians, peak_mib

HOME = isolated_home()
TOOL = Path(os.environ["PLAIN_BUILD"], "sdtprobe")
UNCACHED = (TOOL, "--no-disk-cache")
VMLINUX = ("-k", next(Path(sys.argv[1], "debug").rglob("vmlinux-*")))
LIBC = ("-x", "/usr/lib/x86_64-linux-gnu/libc.so.6")
JVM = next(Path("/usr/lib/jvm").glob("java-*/lib/server/libjvm.so"), None)
# Each starts with the least ratio that a release may have without the disk cache.
QUERIES = [
    (10, VMLINUX, "-D", "vfs_read file count"), (10, VMLINUX, "-D", "tcp_sendmsg sk size"), (10, VMLINUX, "-D", "file_ppos"),
    (10, VMLINUX, "-D", "fsnotify_access"), (10, VMLINUX, "-D", "fs/read_write.c:463"), (10, VMLINUX, "-V", "vfs_read"),
    (10, VMLINUX, "-D", "kfree"), (10, VMLINUX, "--max-probes=10000", "-D", "kmalloc"),
    (10, VMLINUX, "-D", "include/linux/fsnotify.h:66"),
    (10, VMLINUX, "-D", "vfs_raed"), (5, ("-x", Path("/usr/bin/python3-dbg").resolve()), "-D", "PyDict_SetItem op key"),
    (3, LIBC, "-D", "pthread_create"), (3, LIBC, "-D", "malloc"), (3, LIBC, "-D", "pthread_create attr arg"),
    (20, LIBC, "--no-inlines", "-D", "pthread_create"), (2, LIBC, "-F"),
    *([(2, ("-x", JVM), "-D", "%sdt_hotspot:gc__begin"), (2, ("-x", JVM), "-F")] if JVM else []),
]


def compare_with_perf():
    if JVM:
        subprocess.run(["perf", "buildid-cache", "--add", JVM], check=True)
    else:
        print("libjvm's rows are skipped: install default-jre-headless")
    print("| query | perf ms | no cache: ms | ratio | least | later: ms | ratio | perf MiB | no cache: MiB |\n" + "| --- " * 9 + "|")
    for least, target, *query in QUERIES:
        commands = [["perf", "probe", *target, *query], [*UNCACHED, *target, *query], [TOOL, *target, *query]]
        theirs, uncached, later = medians(commands, 5 if target == VMLINUX else 15, succeeds="vfs_raed" not in query)
        print(f"| {Path(target[1]).name.split('-')[0]} `{' '.join(query)}` | {theirs:.0f} | {uncached:.1f} | {theirs / uncached:.1f} | {least} | "
              f"{later:.1f} | {theirs / later:.1f} | {peak_mib(commands[0]):.0f} | {peak_mib(commands[1]):.0f} |", flush=True)


def many_in_one_command():
    names = subprocess.check_output([TOOL, *VMLINUX, "-F", "tcp_[a-m]*"], text=True).split()
    # -F also lists init functions, which are refused.
    accepted = (name for name in names if not subprocess.run([TOOL, *VMLINUX, "-D", name], capture_output=True).returncode)
    names = list(islice(accepted, 100))
    one, hundred = medians([[*UNCACHED, *VMLINUX, "-D", names[0]], [*UNCACHED, *VMLINUX, *(f"-D{name}" for name in names)]], 3)
    print(f"\n{len(names)} probes of vmlinux in one command cost {hundred / one:.1f} times one probe")


def generate(units, functions):
    folder = HOME / f"{units}x{functions}"
    folder.mkdir()
    for unit in range(units):
        (folder / f"u{unit}.c").write_text("".join(f"int f{unit}_{n}(int a) {{ return a + {n}; }}\n" for n in range(functions)))
    subprocess.run(["gcc", "-g", "-shared", "-fPIC", *folder.glob("*.c"), "-o", folder / "lib.so"], check=True)
    return folder / "lib.so"


def growth():
    print("\n| ten times the | query | time grows | memory grows |\n" + "| --- " * 4 + "|")
    for what, shapes in (("functions", ((1, 2000), (1, 20000))), ("units", ((40, 50), (400, 50)))):
        files = [generate(*shape) for shape in shapes]
        for probe in ("f0_7 a", "f* a"):
            commands = [[*UNCACHED, "--max-probes=20000", "-x", file, "-D", probe] for file in files]
            small, large = medians(commands, 5)
            print(f"| {what} | `-D '{probe}'` | {large / small:.1f} | {peak_mib(commands[1]) / peak_mib(commands[0]):.1f} |", flush=True)
        for file in files:
            shutil.rmtree(file.parent)


compare_with_perf()
many_in_one_command()
growth()
