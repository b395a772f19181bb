"""The true counts of a C or C++ program: gcov's, on an unoptimised build."""
import collections
import itertools
import json
import re

# What makes a line run more or less often than gcov's one count for it says.
NOT_SIMPLE = re.compile(
    r"\b(for|while(?! ?\(0\))|else|case|default|break|continue|goto)\b"
    r"|^[{}]|^\w+:(?!:)|^return;")


def generic_name(name):
    """A C++ name without its result, template arguments and parameters.

    Lambdas and conversion operators have none.
    """
    name = re.sub(r"\[abi:\w+\]", "", name)
    if name.startswith("decltype"):
        depths = itertools.accumulate((each == "(") - (each == ")")
                                      for each in name)
        name = name[next(i for i, depth in enumerate(depths)
                         if name[i] == ")" and not depth) + 1:]
    operator = re.search(r"::operator(\(\)|[^\w\s(]+?(?= ?<\w|\()|(?= ))",
                         name)
    if "{lambda" in name or (operator and not operator[1]):
        return None
    last = ""
    if operator:
        name, last = name[:operator.start()], operator[0]
    while (shorter := re.sub(r"<[^<>]*>", "", name)) != name:
        name = shorter
    words = name.split("(")[0].split()
    return words[-1] + last if words else None


def simple_lines(program):
    """The lines with one whole statement or `if`, once macros are expanded."""
    text = collections.defaultdict(str)
    for row in program.run(program.gcc, "-E", *program.inputs).split("\n"):
        if marker := re.match(r'# (\d+) "(.*)"', row):
            line, path = int(marker[1]), marker[2]
        else:
            text[path, line] += row.strip()
            line += 1
    before = ";"
    for place, code in text.items():
        if (code.count("(") == code.count(")") and before[-1] in ";{}:)"
                and (code.endswith(";") or re.match(r"if ?\(", code))
                and not NOT_SIMPLE.search(code)):
            yield place
        before = code or before


def covered_files(program):
    """Runs the program, and gives gcov's report on the library's files."""
    for old in program.folder.glob("*.gcda"):
        old.unlink()
    program.run(program.coverage.binary)
    for data in sorted(program.folder.glob("*.gcda")):
        report = json.loads(program.run(program.gcov, "-j", "-t", data.name))
        yield from (file for file in report["files"]
                    if file["file"].startswith(program.owns))


def counts(program):
    """How often each function was called, and each simple line was run."""
    functions, lines = collections.Counter(), collections.Counter()
    simple = set(simple_lines(program))
    for file in covered_files(program):
        for function in file["functions"]:
            name = program.place_of(function["demangled_name"])
            # A deleting destructor calls the plain one: that is one call.
            if name and not function["name"].endswith("D0Ev"):
                functions[name] += function["execution_count"]
        starts = {function["start_line"] for function in file["functions"]}
        path = file["file"].removeprefix(program.owns)
        for line in file["lines"]:
            number = line["line_number"]
            if (file["file"], number) in simple and number not in starts:
                lines[f"{path}:{number}"] += line["count"]
    return {"function": functions, "line": lines}
