"""What the command-line tests and the kernel tests share."""
import ctypes
import json
import os
import re
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
SOURCES = ROOT / "tests/fixtures"
PLAIN_BUILD = Path(os.environ.get("PLAIN_BUILD", ROOT / "build")).resolve()
BUILD = Path(os.environ.get("TESTED_BUILD", PLAIN_BUILD)).resolve()
FIXTURES = PLAIN_BUILD / "fixtures"
TOOL = str(BUILD / "sdtprobe")
LIBC = "/usr/lib/x86_64-linux-gnu/libc.so.6"
STATIC_TOOL = PLAIN_BUILD / "sdtprobe-static"
PYTHON = os.path.realpath("/usr/bin/python3")
MATRIX = ("gcc-O0", "gcc-O0-hardened", "gcc-O2", "gcc-Os-dwarf4", "gcc-nopie", "gcc-lto", "gcc-split",
          "clang-O0", "clang-O2", "clang-Os-dwarf4", "clang-lto", "clang-split")
SANITIZER_STATUS = 99

os.environ.update(ASAN_OPTIONS=f"exitcode={SANITIZER_STATUS}", UBSAN_OPTIONS=f"exitcode={SANITIZER_STATUS}")
os.environ.pop("DEBUGINFOD_URLS", None)

needs_static_tool = unittest.skipUnless(STATIC_TOOL.exists(), "this system cannot link statically")
READS_PACKAGES = hasattr(ctypes.CDLL("libdw.so.1"), "dwarf_cu_dwp_section_info")
needs_package_reader = unittest.skipUnless(READS_PACKAGES, "this libdw cannot read a .dwp")


def output_of(*command, **how):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, **how).stdout


def make(*arguments):
    environment = {name: value for name, value in os.environ.items() if not name.startswith(("MAKE", "MFLAGS"))}
    return output_of("make", "-s", "-C", ROOT, f"BUILD={os.path.relpath(PLAIN_BUILD, ROOT)}", "LDCONFIG=true", *arguments, env=environment)


def line_of(source, tag):
    lines = (SOURCES / source).read_text().splitlines()
    return f"{source}:{next(n for n, line in enumerate(lines, 1) if tag in line)}"


def address_of(binary, name):
    return int(re.search(rf"(\w+) \w {re.escape(name)}$", output_of("nm", binary), re.M)[1], 16)


def objects(text):
    return [json.loads(line) for line in text.splitlines()]


def keys_within(value):
    inner = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return set(value if isinstance(value, dict) else ()).union(*map(keys_within, inner))


def debug_file_of(binary):
    build_id = re.search(r"Build ID: (\w+)", output_of("readelf", "-n", binary))[1]
    return Path(f"/usr/lib/debug/.build-id/{build_id[:2]}/{build_id[2:]}.debug")


class ToolTest(unittest.TestCase):
    """Runs in the fixtures' folder, with a scratch folder and notes of its own."""

    maxDiff = None

    def setUp(self):
        os.chdir(FIXTURES)
        self.scratch = Path(tempfile.mkdtemp())
        self.addCleanup(shutil.rmtree, self.scratch)
        self.notes = self.scratch / "notes"
        os.environ["SDTPROBE_NOTES"] = str(self.notes)

    def run_tool(self, *arguments, tool=(TOOL,), **how):
        done = subprocess.run([*tool, *map(str, arguments)], capture_output=True, text=True, errors="replace",
                              timeout=300, **how)
        self.assertTrue(0 <= done.returncode != SANITIZER_STATUS, f"status {done.returncode}: {done.stderr}")
        return done

    def ok(self, *arguments, **how):
        done = self.run_tool(*arguments, **how)
        self.assertEqual(done.returncode, 0, done.stderr)
        return done

    def fails(self, *arguments, saying, status=1, **how):
        done = self.run_tool(*arguments, **how)
        self.assertEqual(done.returncode, status, done.stdout + done.stderr)
        self.assertRegex(done.stderr, saying)
        return done

    def define(self, target, probe, *options):
        return self.ok(*options, "-x", target, "-D", probe).stdout.splitlines()

    def fetches(self, target, probe, *options):
        """The arguments of each site."""
        return [" ".join(line.split()[2:]) for line in self.define(target, probe, *options)]

    def offsets(self, target, probe, *options):
        return [int(re.search(r":0x(\w+)", line.split()[1])[1], 16) for line in self.define(target, probe, *options)]

    def copy(self, fixture, name=None):
        return Path(shutil.copy(fixture, self.scratch / (name or Path(fixture).name)))
