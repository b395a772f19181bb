"""Writes what one build of the library answers offline, a transcript a file.

A change that is meant to alter no behaviour leaves every transcript as it was.
They depend on the installed compilers and packages, so none is kept in git.
"""
import argparse
import multiprocessing
import random
import re
from pathlib import Path

import questions
from library import Session

SYSTEM_FILES = ("/usr/lib/x86_64-linux-gnu/libc.so.6", "/usr/bin/python3.11",
                "/usr/bin/python3.11d", "/usr/lib/postgresql/15/bin/postgres",
                "/usr/lib/x86_64-linux-gnu/debug/libstdc++.so.6")
FUNCTIONS_OF_FIXTURE = 12
GRAMMAR_FIXTURE, GRAMMAR_TEXTS = "values.gcc-O2", 20000


def is_program(path):
    if not path.is_file() or path.suffix in (".o", ".dwo", ".dwp"):
        return False
    with path.open("rb") as file:
        return file.read(4) == b"\x7fELF"


def record(arguments, path, function_count):
    is_kernel = "vmlinux" in path.name
    seeded = random.Random(f"{arguments.seed} {path.name}")
    with (arguments.output / path.name).open("w") as transcript:
        session = Session(arguments.library, path, is_kernel, transcript)
        if session.is_open:
            questions.ask_of_file(session, seeded, function_count, is_kernel)
        if path.name == GRAMMAR_FIXTURE:
            questions.ask_of_grammar(session, seeded, GRAMMAR_TEXTS)
        session.close()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library", help="the libsdtprobe.so to ask")
    parser.add_argument("fixtures", type=Path, help="their folder")
    parser.add_argument("output", type=Path, help="a folder for transcripts")
    parser.add_argument("files", type=Path, nargs="*",
                        help="more files, such as a vmlinux")
    parser.add_argument("--functions", type=int, default=150,
                        help="how many of each file that is no fixture")
    parser.add_argument("--seed", default="1")
    parser.add_argument("--only", default="", metavar="REGEX",
                        help="only the files whose name it matches")
    arguments = parser.parse_args()
    arguments.output.mkdir(parents=True, exist_ok=True)
    large = arguments.files + list(filter(is_program, map(Path, SYSTEM_FILES)))
    fixtures = filter(is_program, sorted(arguments.fixtures.iterdir()))
    jobs = [(arguments, path, arguments.functions) for path in large]
    jobs += [(arguments, path, FUNCTIONS_OF_FIXTURE) for path in fixtures]
    jobs = [job for job in jobs if re.search(arguments.only, job[1].name)]
    with multiprocessing.Pool() as pool:
        pool.starmap(record, jobs, chunksize=1)


if __name__ == "__main__":
    main()
