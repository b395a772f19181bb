"""The programs that are measured, and their builds.

Each is a driver of ours around a library from a Debian package. Both are
copied into the program's own folder, so that the source is found at one path
by the compilers, the tool and gdb, whichever system built it.

A program has `optimised` builds, which are under test, two unoptimised
`references` for values, and a `coverage` build for counts.
"""
import collections
import re
import shutil
import sys
from pathlib import Path

import gcov
import go_cover
from system import HERE, cached, digest

Build = collections.namedtuple("Build", "binary command environment",
                               defaults=[()])


class Program:
    def __init__(self, name, library, most_functions):
        self.name, self.library = name, library
        self.most_functions = most_functions

    def unpack(self, toolchain, work):
        self.toolchain, self.folder = toolchain, work / self.name
        copies = []
        for source, name in self.sources():
            if not source.exists():
                sys.exit(f"{source} is missing: make deps installs it")
            copy = self.folder / name
            copy.parent.mkdir(parents=True, exist_ok=True)
            if source.is_dir():
                shutil.copytree(source, copy, dirs_exist_ok=True)
                copies += filter(Path.is_file, copy.rglob("*"))
            else:
                copy.write_bytes(self.adapt(source.read_bytes()))
                shutil.copystat(source, copy)
                copies.append(copy)
        self.source_digest = digest(*sorted(copies))
        self.plan_builds()

    def adapt(self, source):
        return source

    def run(self, *command):
        return self.toolchain.run(self.folder, *command)

    def make(self, build):
        cached(f"{build.binary}.built",
               (build.command, self.source_digest, self.versions),
               lambda: self.run(*build.command, "-o", build.binary,
                                *self.inputs))


class CProgram(Program):
    """C or C++. `library` is the folders and files to put in include/."""

    def __init__(self, name, driver, library, owns="include/", inputs=(),
                 most_functions=None):
        super().__init__(name, library, most_functions)
        self.driver, self.owns = driver, owns
        self.is_cxx = driver.endswith(".cc")
        self.inputs = ["-Iinclude", driver, *inputs]

    def sources(self):
        yield HERE / "drivers" / self.driver, self.driver
        for path in map(self.toolchain.path, self.library):
            yield path, f"include/{path.name}"

    def plan_builds(self):
        gcc, clang = self.toolchain.gcc, self.toolchain.clang
        self.gcov = re.sub(r"gcc(?=[^/]*$)", "gcov", gcc)
        if self.is_cxx:
            gcc = re.sub(r"gcc(?=[^/]*$)", "g++", gcc)
            clang = re.sub(r"clang(?=[^/]*$)", "clang++", clang)
        self.gcc = gcc
        self.versions = [self.run(compiler, "--version").split("\n")[0]
                         for compiler in (gcc, clang)]
        # The guest has only this system's libraries.
        common = ["-g", "-w"] + ["-static-pie"] * bool(self.toolchain.root)

        def build(suffix, *command, environment=()):
            return Build(self.folder / f"{self.name}-{suffix}",
                         [*command, *common], environment)

        self.optimised = [build("gcc", gcc, "-O2"),
                          build("clang", clang, "-O2")]
        self.coverage = build("coverage", gcc, "-O0", "--coverage")
        # These differ in their addresses, in what uninitialised memory holds,
        # and in what follows a string constant, since lld shuffles those.
        self.references = [
            build("gcc-O0", gcc, "-O0"),
            build("clang-O0", clang, "-O0", "-ftrivial-auto-var-init=pattern",
                  "-fuse-ld=lld", environment=["MALLOC_PERTURB_=85"])]

    def true_counts(self):
        return gcov.counts(self)

    def place_of(self, symbol):
        """The name that a user would probe, for a demangled symbol."""
        return gcov.generic_name(symbol) if self.is_cxx else symbol


class Duktape(CProgram):
    def adapt(self, source):
        # These directives name files that Debian does not ship.
        source = re.sub(rb"(?m)^#line .*", b"", source)
        # The compiler's name is hashed and stored, which changes counts.
        return re.sub(rb'(#define DUK_USE_COMPILER_STRING +)"\w+"', rb'\1"cc"',
                      source)


class GoProgram(Program):
    """`library` is an import path. The program's folder is its GOPATH."""
    inputs = ["driver"]

    def sources(self):
        yield HERE / f"drivers/{self.name}.go", "src/driver/main.go"
        yield HERE / "drivers/cover_test.go", "src/driver/cover_test.go"
        yield (self.toolchain.path(f"/usr/share/gocode/src/{self.library}"),
               f"src/{self.library}")

    def plan_builds(self):
        go = ["env", "GO111MODULE=off", "GOFLAGS=", f"GOPATH={self.folder}",
              self.toolchain.go]
        self.versions = [self.run(*go, "version").strip()]

        def build(suffix, *arguments):
            return Build(self.folder / f"{self.name}-{suffix}",
                         [*go, *arguments])

        self.optimised = [build("go", "build")]
        self.coverage = build("coverage", "test", "-c", "-vet=off",
                              "-covermode=count",
                              f"-coverpkg={self.library}/...")
        # Two runs differ in the order of their maps.
        self.references = [build("go-N", "build", "-gcflags=all=-N -l")] * 2

    def true_counts(self):
        return go_cover.counts(self)

    def place_of(self, symbol):
        return symbol


PROGRAMS = {program.name: program for program in [
    CProgram("stb", "stb.c", ["/usr/include/stb", "/usr/include/xxhash.h"],
             inputs=["-lm"]),
    CProgram("json", "json.cc", ["/usr/include/nlohmann"],
             owns="include/nlohmann/"),
    Duktape("duktape", "script.c",
            [f"/usr/share/duktape/{name}"
             for name in ("duktape.c", "duktape.h", "duk_config.h")],
            inputs=["include/duktape.c", "-lm"], most_functions=400),
    GoProgram("goldmark", "github.com/yuin/goldmark", most_functions=400),
]}
