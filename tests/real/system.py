"""Running commands, here or in another system's tree, and keeping results."""
import concurrent.futures
import hashlib
import json
import os
import subprocess
from pathlib import Path

HERE = Path(__file__).resolve().parent

# The mounts are in a namespace of their own, and end with it.
ENTER_ROOT = """
root=$1; shift
mkdir -p "$root$PWD"
mount --bind "$PWD" "$root$PWD"
mount -t proc proc "$root/proc"
exec chroot "$root" env -C "$PWD" -u TMPDIR LC_ALL=C.UTF-8 "$@"
"""


def run(*command, check=True, **options):
    """Any bytes may be printed, so each is taken for one character."""
    done = subprocess.run(command, capture_output=True, **options)
    done.stdout = done.stdout.decode("latin-1")
    done.stderr = done.stderr.decode("latin-1")
    if check:
        done.check_returncode()
    return done


def in_parallel(function, items):
    cores = len(os.sched_getaffinity(0))
    with concurrent.futures.ThreadPoolExecutor(cores) as pool:
        return list(pool.map(function, items))


def digest(*files):
    return hashlib.md5(b"".join(Path(file).read_bytes()
                                for file in files)).hexdigest()


def cached(file, inputs, work):
    """What work() returns, kept in a JSON file until the inputs change."""
    file, inputs = Path(file), repr(inputs)
    if not file.exists() or json.loads(file.read_text())["inputs"] != inputs:
        file.unlink(missing_ok=True)
        file.write_text(json.dumps({"inputs": inputs, "result": work()}))
    return json.loads(file.read_text())["result"]


class Toolchain:
    """The compilers and packages of this system, or of the one in `root`."""

    def __init__(self, root, gcc, clang, go):
        self.root, self.gcc, self.clang, self.go = root, gcc, clang, go

    def path(self, name):
        return Path(f"{self.root or ''}{name}")

    def run(self, folder, *command):
        """Returns what the command prints. It sees `folder` at its path."""
        if self.root:
            command = ("unshare", "--mount", "sh", "-ec", ENTER_ROOT, "sh",
                       self.root, *command)
        return run(*command, cwd=folder).stdout
