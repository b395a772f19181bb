"""Building on other systems and with other flags; using the library."""
import os
import re
import subprocess

from common import (PLAIN_BUILD, ROOT, SOURCES, ToolTest, make,
                    needs_static_tool, output_of)

HEADER = (ROOT / "include/sdtprobe.h").read_text()
CALLS = sorted(set(re.findall(r"\b(sdtprobe_\w+)(?<!_fn)\(", HEADER)))
SHARED = PLAIN_BUILD / "libsdtprobe.so.0"
# What Debian's and Fedora's package builds pass, together.
HARDENED = (
    "CFLAGS=-O2 -flto=auto -fexceptions -fPIE -fcf-protection"
    " -fstack-clash-protection -Wformat -Werror=format-security",
    "CPPFLAGS=-D_FORTIFY_SOURCE=3",
    "LDFLAGS=-flto=auto -pie -Wl,-z,now -Wl,--as-needed")


def defined_in(*files_and_options):
    text = output_of("nm", "--defined-only", "-j", *files_and_options)
    return sorted(name for name in text.split() if not name.endswith(":"))


class MissingLibraries(ToolTest):
    def test_each_is_named_before_anything_is_compiled(self):
        folders = output_of("pkg-config", "--variable=pc_path", "pkg-config")
        for folder in filter(os.path.isdir, folders.strip().split(":")):
            output_of("cp", "-rL", f"{folder}/.", self.scratch)
        (self.scratch / "libdeflate.pc").unlink()
        (self.scratch / "capstone.pc").write_text(
            "Name: capstone\nDescription: too old\nVersion: 3.0.5\n")
        done = self.fails(
            "-C", ROOT, f"BUILD={self.scratch}/build", "-j2", status=2,
            tool=("env", "-u", "MAKEFLAGS",
                  f"PKG_CONFIG_LIBDIR={self.scratch}", "make"),
            saying=r"capstone is 3\.0\.5, and 4\.0 or later is needed.*\n"
                   r".*does not find libdeflate")
        self.assertNotIn("CC ", done.stdout)

    def test_no_static_link_is_said_in_one_line(self):
        merged = self.scratch / "obj/static.merged.o"
        merged.parent.mkdir()
        merged.touch()
        said = make(f"BUILD={self.scratch}", "-o", merged, "static",
                    "STATIC_LIBS=-lno-such-archive")
        self.assertRegex(said, r"\ASkipped .*no-such-archive.*\n\Z")
        self.assertFalse((self.scratch / "sdtprobe-static").exists())


class LibraryTest(ToolTest):
    def install(self, *settings):
        make("install", f"PREFIX={self.scratch}/prefix", *settings)
        self.folder = self.scratch / "prefix/lib"

    def flags(self, *options):
        return output_of("pkg-config", "--cflags", "--libs", *options,
                         self.folder / "pkgconfig/libsdtprobe.pc").split()

    def archive_flags(self):
        return [flag.replace("-lsdtprobe", "-l:libsdtprobe.a")
                for flag in self.flags("--static")]

    def client(self, *arguments):
        """Builds the client, and checks that it resolves a probe."""
        program = self.scratch / "client"
        subprocess.run(["gcc", "-O2", "-fexceptions", SOURCES / "client.c",
                        *arguments, "-o", program], check=True)
        self.assertEqual(output_of(program, "./shapes", "twice n").split("\n"),
                         self.define("./shapes", "twice n") + [""])
        return program


class Linking(LibraryTest):
    def test_shared_library_and_archive(self):
        self.install()
        self.assertEqual([flag for flag in self.flags() if flag[1] == "l"],
                         ["-lsdtprobe"])
        shared = output_of("readelf", "-dV", self.client(*self.flags()))
        self.assertIn("Shared library: [libsdtprobe.so.0]", shared)
        self.assertIn("Name: LIBSDTPROBE_0.1", shared)
        linked = output_of("readelf", "-d", self.client(*self.archive_flags()))
        self.assertNotIn("libsdtprobe.so", linked)

    @needs_static_tool
    def test_wholly_static_program(self):
        self.install()
        program = self.client("-static", *self.flags("--static"))
        self.assertNotIn("NEEDED", output_of("readelf", "-d", program))

    def test_no_name_clashes_under_lto_and_hardening(self):
        self.install("-j2", f"BUILD={self.scratch}/build", "WERROR=1",
                     *HARDENED)
        self.assertEqual(defined_in("-g", self.folder / "libsdtprobe.a"),
                         CALLS)
        released = (ROOT / "tests/released/0.1/sdtprobe.h").read_text()
        self.assertEqual(defined_in("-D", self.folder / "libsdtprobe.so.0"), [
            "LIBSDTPROBE_0.1", "LIBSDTPROBE_0.2",
            *(f"{call}@@LIBSDTPROBE_0.{1 if f'{call}(' in released else 2}"
              for call in CALLS)])
        # A program may define every name that we use inside.
        inner = set(defined_in("-g", *(
            path for path in PLAIN_BUILD.glob("obj/core/**/*.o")
            if path.name != "lazy_capstone.o")))
        inner -= {"main", *CALLS}
        self.assertGreater(len(inner), 400)
        namesakes = self.scratch / "namesakes.c"
        namesakes.write_text("".join(
            f"void {name}(void) {{ __builtin_trap(); }}\n" for name in inner))
        self.client(namesakes, *self.archive_flags())
        self.client(namesakes, "-rdynamic", *self.flags())
        tool = (self.scratch / "prefix/bin/sdtprobe",)
        self.assertEqual(
            self.ok("-x", "./cart", "-D", "risky%return", tool=tool).stdout,
            self.ok("-x", "./cart", "-D", "risky%return").stdout)


class Manners(LibraryTest):
    def test_nothing_of_the_host_is_set(self):
        used = output_of("nm", "-Duj", SHARED).split()
        self.assertIn("tep_alloc", used)
        setters = re.compile(r"set_?(loglevel|print|env|locale|rlimit|vbuf)"
                             r"|set_tracing_dir|^(signal|umask|chdir)@")
        self.assertEqual(list(filter(setters.search, used)), [])

    def test_hints_name_options_and_the_tool_renames_them(self):
        self.install()
        program = (self.client(*self.flags()),)
        script = self.scratch / "script"
        script.write_text("#!/bin/sh\n")
        for file, probe, option, flag in (
                ("./calls.symbols", "work n", "sdtprobe_opts.debug_dirs",
                 "--debug-dir"),
                ("./calls.symbols", "0x2000", "sdtprobe_plan_opts.unsafe",
                 "--unsafe"),
                ("./markers.symbols", "%qqqq", r"sdtprobe_markers\(\)", "-S"),
                (script, "f", "sdtprobe_target_opts.file = /bin/sh",
                 "-x /bin/sh")):
            said = self.fails(file, probe, tool=program, saying=option).stderr
            self.assertNotIn(flag, said)
            self.fails("-x", file, "-D", probe, saying=f" {flag}")

    def test_no_flag_is_in_the_library(self):
        flags = set(re.findall(r"(?<= )--?[a-zA-Z][a-z-]*\b",
                               self.ok("--help").stdout))
        self.assertGreater(len(flags), 50)
        output_of("objcopy", "-g", SHARED, self.scratch / "stripped")
        texts = output_of("strings", "-n12", self.scratch / "stripped")
        named = {text for text in texts.splitlines()
                 if flags & set(re.findall(r"(?:^|(?<=[ (]))-[\w-]+", text))}
        # These are a key in the cache, and other programs' flags.
        self.assertEqual({text for text in named if not re.search(
            r"^--no-inlines %s$|ln -s|mkdir -p|trace-cmd record", text)},
            set())

    def test_every_named_option_exists_and_has_a_flag(self):
        sources = "".join(
            path.read_text() for path in ROOT.glob("core/**/*.c"))
        used = set(re.findall(r'option_(?:name|with)\([^"]*"(.*?)"', sources))
        table = (ROOT / "core/cli/flags.c").read_text()
        used = {name for name in used if name.lower().startswith("sdtprobe_")}
        self.assertEqual(used, set(re.findall(r'\{ "(.*?)",', table)))
        for name in used:
            outer, _, member = name.rstrip(")").partition(".")
            pattern = re.escape(outer)
            if member:
                pattern += rf" \{{[^}}]*\b{member};"
            self.assertRegex(HEADER, pattern)
