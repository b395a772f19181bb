"""Measures counts and values on other people's optimised code.

Documentation/testing.md describes the method.
"""
import argparse
import json
import subprocess
import sys
from pathlib import Path

import counts
import goals
import report
import values
import variables
import variables_report
from probing import Guest
from programs import PROGRAMS, CProgram
from system import Toolchain, in_parallel, run

SAMPLE = dict(programs=["stb"], functions=80, lines=80)


def parse_options():
    def path(text):
        return Path(text).resolve()

    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--tool", type=path, default="build/sdtprobe")
    add("--work", type=path, default="build/real",
        help="the folder for the builds, which are reused, and results.json")
    add("--programs", nargs="+", choices=PROGRAMS, default=list(PROGRAMS))
    add("--only", choices=["counts", "values", "gdb"],
        help="gdb compares all variables with gdb's, and runs only if asked")
    add("--functions", type=int, metavar="N",
        help="sample N functions that ran in each program")
    add("--lines", type=int, metavar="N",
        help="sample N lines that ran in each program (200; 60 for gdb)")
    add("--sample", action="store_true",
        help="the quick sample, which has goals of its own")
    add("--gcc", default="gcc", help="g++ and gcov are named after it")
    add("--clang", default="clang-19", help="clang++ is named after it")
    add("--go", default="go")
    add("--root", type=path,
        help="build with the compilers and packages in this tree (as root)")
    add("-v", "--verbose", action="store_true",
        help="list all that is not exact or the same")
    given = parser.parse_args()
    parser.set_defaults(lines=60 if given.only == "gdb" else 200)
    if given.sample:
        parser.set_defaults(**SAMPLE)
    return parser.parse_args()


def build_all(programs, with_references):
    """Returns what each binary prints, which must not depend on the build."""
    def builds(program):
        wanted = program.optimised + program.references * with_references
        return list({build.binary: build for build in wanted}.values())

    in_parallel(lambda job: job[0].make(job[1]),
                [(program, build) for program in programs
                 for build in (*builds(program), program.coverage)])
    outputs = {}
    for program in programs:
        own = {build.binary: run(build.binary).stdout
               for build in builds(program)}
        # Go's coverage build adds its test's verdict.
        expected = program.run(program.coverage.binary)
        if len(set(own.values())) > 1 or not all(
                output and expected.startswith(output)
                for output in own.values()):
            sys.exit(f"the builds of {program.name} print different things")
        outputs.update(own)
    return outputs


def measure(options):
    """Returns the results by kind, and the binaries that probes harmed."""
    toolchain = Toolchain(options.root, options.gcc, options.clang, options.go)
    programs = [PROGRAMS[name] for name in options.programs
                if options.only != "gdb"
                or isinstance(PROGRAMS[name], CProgram)]
    for program in programs:
        program.unpack(toolchain, options.work)
        print(f"{program.name}: {'; '.join(program.versions)}", flush=True)
    guest = Guest(options.work,
                  build_all(programs, options.only in (None, "values")))
    if options.only == "gdb":
        return {"variable": variables.measure(options.tool, guest, programs,
                                              options.lines)}, guest.harmed
    # Values are compared only where counts agree, so those are always taken.
    counted = counts.measure(options.tool, guest, programs, options.functions,
                             0 if options.only == "values" else options.lines)
    results = {}
    if options.only != "values":
        for kind in counts.MOST_HITS:
            results[kind] = [each for each in counted if each["kind"] == kind]
    if options.only != "counts":
        results["value"] = values.measure(options.tool, guest, programs,
                                          counted)
    return results, guest.harmed


def main():
    options = parse_options()
    try:
        results, harmed = measure(options)
    except subprocess.CalledProcessError as error:
        sys.exit(f"{error}\n{error.stdout[-2000:]}{error.stderr[-2000:]}")
    (options.work / "results.json").write_text(json.dumps(results, indent=1))
    missed = [f"the output of {binary} changed under probes"
              for binary in sorted(harmed)]
    wanted = goals.SAMPLE_GOALS if options.sample else goals.GOALS
    if options.only == "gdb":
        missed += variables_report.print_all(results.pop("variable"),
                                             options.verbose)
    if options.verbose:
        report.print_faults(sum(results.values(), []))
    for kind, own in results.items():
        report.print_table(kind, own)
        missed += report.shortfalls(kind, own, wanted[kind])
    print("", *missed or ["Every goal is met."], sep="\n")
    return bool(missed)


if __name__ == "__main__":
    sys.exit(main())
