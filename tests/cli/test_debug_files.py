"""Finding debug information, and the cache that stands in for it."""
import os
import re
import shutil
import socket
import subprocess
import time

from common import TOOL, ToolTest, objects, output_of


class Stripped(ToolTest):
    def setUp(self):
        super().setUp()
        self.program = self.scratch / "calls"
        output_of("strip", "-g", "calls.gcc-O2", "-o", self.program)
        self.build_id = re.search(r"Build ID: (\w+)", output_of("readelf", "-n", self.program))[1]
        self.by_id = f".build-id/{self.build_id[:2]}/{self.build_id[2:]}"

    def place(self, fixture, path):
        (self.scratch / path).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(fixture, self.scratch / path)

    def assert_found(self, *options, **environment):
        done = self.ok(*options, "-x", self.program, "-D", "work n", env=dict(os.environ, **environment))
        self.assertRegex(done.stdout, rf"^p:probe_calls/work {self.program}:0x\w+ n=%di:s32\n$")


class DebugFiles(Stripped):
    def test_debug_dir_symfs_and_perfs_cache(self):
        self.place("calls.gcc-O2", f"dir/{self.by_id}.debug")
        self.assert_found("--debug-dir", self.scratch / "dir")
        self.place("calls.gcc-O2", f"root/usr/lib/debug/{self.by_id}.debug")
        self.assert_found("--symfs", self.scratch / "root")
        self.place("calls.gcc-O2", f"home/.debug/{self.by_id}/elf")
        self.assert_found(HOME=str(self.scratch / "home"))

    def test_the_three_ways_to_lack_it(self):
        asking = ("--debug-dir", self.scratch, "-x", self.program, "-D", "work n")
        self.fails(*asking, saying=rf"no debug information found(.|\n)*tried {self.scratch}/{self.by_id}")
        self.place("calls.gcc-O0", f"{self.by_id}.debug")
        self.fails(*asking, saying="does not match")
        self.place(self.program, f"{self.by_id}.debug")
        self.fails(*asking, saying="was found, but holds no DWARF")

    def test_dwz_common_file_by_absolute_path(self):
        programs = [self.copy("values.gcc-O2", name) for name in ("one", "two")]
        output_of("dwz", "-m", self.scratch / "common", *programs)
        self.assertEqual(self.fetches(programs[0], "visit item->id"), ["id=+0(%di):s32"])

    def test_missing_companions_leave_symbols_working(self):
        program = self.copy("values.dwz")
        self.fails("-x", program, "-D", "visit depth", saying="common file")
        self.assertEqual(self.offsets(program, "visit"), self.offsets("values.dwz", "visit"))

    def test_damaged_dwarf_leaves_symbols_working(self):
        (self.scratch / "junk").write_bytes(b"\xff" * 300)
        output_of("objcopy", f"--update-section=.debug_info={self.scratch}/junk", "calls.gcc-O2", self.program)
        self.assertEqual(self.offsets(self.program, "work"), self.offsets("calls.gcc-O2", "work"))
        self.fails("-x", self.program, "-D", "work n", saying="damaged")

    def test_debuginfod(self):
        self.place("calls.gcc-O2", "served/calls")
        with socket.socket() as finder:
            finder.bind(("127.0.0.1", 0))
            port = finder.getsockname()[1]
        server = subprocess.Popen(["debuginfod", "-F", "-p", str(port), "-d", ":memory:", self.scratch / "served"],
                                  stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
        self.addCleanup(server.communicate)
        self.addCleanup(server.kill)
        for attempt in range(100):
            settings = dict(DEBUGINFOD_URLS=f"http://127.0.0.1:{port}", DEBUGINFOD_CACHE_PATH=f"{self.scratch}/cache{attempt}", no_proxy="127.0.0.1")
            if not self.run_tool("-x", self.program, "-D", "work n", env=dict(os.environ, **settings)).returncode:
                break
            time.sleep(0.2)
        self.assert_found(**settings)
        screen, terminal = os.openpty()
        self.addCleanup(os.close, screen)
        self.addCleanup(os.close, terminal)
        output_of(TOOL, "-x", self.program, "-D", "work n", stderr=terminal,
                  env=dict(os.environ, **{**settings, "DEBUGINFOD_CACHE_PATH": f"{self.scratch}/cold"}))
        os.set_blocking(screen, False)
        self.assertRegex(os.read(screen, 65536), rb"^(\r[^\r]*debuginfod[^\r]*\x1b\[K)+\r\x1b\[K$")


class Cache(Stripped):
    def test_carried_by_build_id(self):
        self.ok("--cache", "-x", "./calls.gcc-O2", "-D", "work n")
        self.assert_found()
        self.assertEqual(self.fetches(self.program, "%probe_calls:work"), ["n=%di:s32"])
        self.assertEqual([site["build_id"] for site in objects(self.ok("--cache", "-l", "--json").stdout)], [self.build_id])
        self.assertTrue(self.define(self.program, "mine=%work")[0].startswith("p:probe_calls/mine "))
        self.ok("--cache", "-d", "work")
        self.fails("-x", self.program, "-D", "work n", saying="no debug information")

    def test_group_comes_from_the_file_that_is_named(self):
        self.ok("--cache", "-x", self.copy("calls.gcc-O2", "full"), "-D", "work n")
        self.assertTrue(self.define(self.program, "work n")[0].startswith("p:probe_calls/work "))

    def test_options_still_hold(self):
        self.ok("--cache", "--no-inlines", "-x", "./shapes", "-D", "twice n")
        self.fails("-x", "./shapes.symbols", "-D", "twice n", saying="no debug information")
        self.ok("--cache", "-x", "./shapes", "-D", "twice n")
        self.assertEqual([len(self.define("./shapes.symbols", "twice n", *how)) for how in ((), ("--no-inlines",))], [3, 1])
        self.fails("--max-probes=2", "-x", "./shapes.symbols", "-D", "twice n", saying="too many sites")

    def test_another_build_is_refused(self):
        self.ok("--cache", "-x", "./calls.gcc-O2", "-D", "work n")
        other = re.search(r"Build ID: (\w+)", output_of("readelf", "-n", "calls.symbols"))[1]
        shutil.copy(self.notes / f"cache/{self.build_id}.sdtnote", self.notes / f"cache/{other}.sdtnote")
        self.fails("-x", "./calls.symbols", "-D", "work n", saying=f"cache has this probe for build id {self.build_id}")
