"""The file that is probed is the one that the real loader maps."""
import os
import re
import shutil
from pathlib import Path
from subprocess import CalledProcessError

from common import PLAIN_BUILD, SOURCES, ToolTest, output_of


class Loader(ToolTest):
    def setUp(self):
        super().setUp()
        self.scratch = self.scratch.resolve()
        os.chdir(self.scratch)

    def library(self, folder, *options, name="libtick.so"):
        Path(folder).mkdir(parents=True, exist_ok=True)
        output_of("gcc", "-g", "-shared", "-fPIC", "-DLIBRARY", "-DFACTOR=1",
                  SOURCES / "loaded.c", *options, "-o", f"{folder}/{name}")

    def program(self, *options):
        output_of("gcc", SOURCES / "loaded.c", *options, "-o", "program")

    def relay(self, path, *options):
        """A library that only needs others."""
        output_of("gcc", "-shared", "-xc", "/dev/null", "-Wl,--no-as-needed",
                  *options, "-o", path)

    def program_that_needs_only(self, library):
        """It is linked with a stand-in that has tick() itself."""
        folder, name = os.path.split(library)
        self.library("stand-in", name=name)
        self.program("-Lstand-in", f"-l:{name}",
                     f"-Wl,-rpath,$ORIGIN/{folder}")

    def probed(self, probe="tick", **variables):
        # The sanitizers' runtime will not start behind a preloaded library.
        done = self.ok("-x", "./program", "-D", probe,
                       tool=(PLAIN_BUILD / "sdtprobe",),
                       env=dict(os.environ, **variables))
        paths = re.findall(r" (/\S+):0x", done.stdout)
        return sorted(os.path.relpath(path) for path in paths)

    def loaded(self, **variables):
        path = output_of("./program", env=dict(os.environ, **variables))
        return os.path.relpath(os.path.realpath(path.strip()))

    def agrees(self, folder, **variables):
        self.assertEqual(os.path.dirname(self.loaded(**variables)), folder)
        self.assertEqual(self.probed(**variables), [self.loaded(**variables)])

    def test_rpath_runpath_and_the_variable(self):
        self.library("own")
        self.library("other")
        for tags, winner in (("disable", "own"), ("enable", "other")):
            self.program("-Lown", "-ltick",
                         f"-Wl,--{tags}-new-dtags,-rpath,${{ORIGIN}}/own")
            self.agrees("own")
            self.agrees(winner, LD_LIBRARY_PATH="absent;$ORIGIN/other")

    def test_rpath_is_inherited_along_a_chain(self):
        self.library("deep/inner")
        self.relay("deep/inner/libmiddle.so", "-Ldeep/inner", "-ltick")
        self.relay("deep/libtop.so", "-Ldeep/inner", "-lmiddle",
                   "-Wl,--disable-new-dtags,-rpath,$ORIGIN/inner")
        self.program_that_needs_only("deep/libtop.so")
        self.agrees("deep/inner")

    def test_origin_is_where_a_link_to_the_library_is(self):
        self.library("links/sub")
        self.library("store/sub")
        self.relay("store/libtop.so", "-Lstore/sub", "-ltick",
                   "-Wl,-rpath,$ORIGIN/sub")
        os.symlink("../store/libtop.so", "links/libtop.so")
        self.program_that_needs_only("links/libtop.so")
        self.agrees("links/sub")

    def test_lib_token_and_origin_in_a_needed_name(self):
        self.library("lib/x86_64-linux-gnu")
        self.library("lib")
        self.program("-Llib", "-ltick", "-Wl,-rpath,$ORIGIN/$LIB")
        self.agrees("lib/x86_64-linux-gnu")
        self.library("named", "-Wl,-soname,$ORIGIN/named/libtick.so")
        self.program("named/libtick.so")
        self.agrees("named")

    def test_preloaded_library_comes_first(self):
        self.library("own")
        self.library("first", name="libfirst.so")
        self.program("-Lown", "-ltick", "-Wl,-rpath,$ORIGIN/own")
        self.agrees("first", LD_PRELOAD="$ORIGIN/first/libfirst.so")
        self.agrees("first", LD_PRELOAD="libm.so.6 libfirst.so",
                    LD_LIBRARY_PATH="first")

    def test_every_build_that_a_processor_may_get(self):
        folders = ["haswell", "own", "own/glibc-hwcaps/x86-64-v2",
                   "own/glibc-hwcaps/x86-64-v4", "own/tls/x86_64", "x86_64"]
        for folder in (*folders, "later"):
            self.library(folder)
        self.program("-Lown", "-ltick",
                     "-Wl,-rpath,$ORIGIN/$PLATFORM:$ORIGIN/own:$ORIGIN/later")
        builds = sorted(f"{folder}/libtick.so" for folder in folders)
        self.assertEqual(self.probed(), builds)
        self.assertEqual(self.probed("tick:5"), builds)
        self.assertIn(self.loaded(), builds)
        asking = dict(env=dict(os.environ, LD_LIBRARY_PATH="own"))
        self.assertEqual(self.ok("-x", "libtick", "-D", "loaded.c:25",
                                 **asking).stdout.count("\n"), 4)
        self.fails("-x", "libtick", "-D", "0x1100", **asking,
                   saying="builds for several processors")

    def test_musl(self):
        shutil.copy(PLAIN_BUILD / "fixtures/loading/musl", "program")
        for folder in ("lib", "other"):
            Path(folder).mkdir()
            shutil.copy(PLAIN_BUILD / "fixtures/loading/lib/libmusltick.so",
                        folder)
        self.agrees("lib")
        self.agrees("other", LD_LIBRARY_PATH="other")
        self.assertEqual(self.probed("malloc"), [os.path.relpath(
            os.path.realpath("/lib/ld-musl-x86_64.so.1"))])

    def test_musl_knows_only_origin_and_only_in_a_runpath(self):
        for folder in ("lib", "other", "last"):
            Path(folder).mkdir()
            shutil.copy(PLAIN_BUILD / "fixtures/loading/lib/libmusltick.so",
                        folder)
        link = ("musl-gcc", SOURCES / "loaded.c", "-Llib", "-lmusltick",
                "-o", "program")
        output_of(*link, "-Wl,-rpath,$ORIGIN/lib")
        self.agrees("last", LD_LIBRARY_PATH="$ORIGIN/other:other;lib:last")
        output_of(*link, "-Wl,-rpath,$ORIGIN/lib:$ORIGIN/$LIB")
        self.assertRaises(CalledProcessError, self.loaded)
        self.fails("-x", "./program", "-D", "tick",
                   saying="libmusltick.so was not found")

    def test_a_miss_names_the_libraries_and_their_near_misses(self):
        self.library("own")
        self.program("-Lown", "-ltick", "-Wl,-rpath,$ORIGIN/own")
        self.fails("-x", "./program", "-D", "tcik",
                   saying="libraries libtick.so, libc.*\n  did you mean: tick")
        shutil.rmtree("own")
        self.fails("-x", "./program", "-D", "tick",
                   saying="libtick.so was not found")

    def test_too_few_descriptors(self):
        self.library("own")
        self.program("-Lown", "-ltick", "-Wl,-rpath,$ORIGIN/own")
        answers = set()
        for limit in range(4, 14):
            done = self.run_tool(
                "-x", "./program", "-D", "malloc",
                tool=("prlimit", f"-n{limit}", PLAIN_BUILD / "sdtprobe"))
            self.assertRegex(done.stdout + done.stderr,
                             "libc.so.6:0x|too many open files")
            answers.add(done.returncode)
        self.assertEqual(answers, {0, 1})
