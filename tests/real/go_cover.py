"""The true counts of a Go program, from `go tool cover -mode=count`.

Its profile counts blocks of statements. A function's count is that of its
first block. The source is taken to be laid out as gofmt does it.
"""
import collections
import re

Block = collections.namedtuple("Block", "start end count")

FUNCTION = re.compile(r"func (?:\((?:\w+ )?(\*?)(\w+)\) )?(\w+)\(")
# Loops, jumps and declarations need not have code that runs once with them.
NOT_SIMPLE = re.compile(
    r"\b(for|func|else|switch|select|case|default|break|continue|goto"
    r"|fallthrough|var|const|type)\b|^[{})]|^\w+:$|^return$")


def blocks_by_file(program):
    program.run(program.coverage.binary, "-test.coverprofile=profile")
    files = collections.defaultdict(list)
    for path, *numbers in re.findall(
            r"(.*):(\d+)\.(\d+),(\d+)\.(\d+) \d+ (\d+)",
            (program.folder / "profile").read_text()):
        *ends, count = map(int, numbers)
        files[path].append(Block(tuple(ends[:2]), tuple(ends[2:]), count))
    return files


def functions_in(path, rows, blocks):
    package = path.rpartition("/")[0]
    for number, row in enumerate(rows, 1):
        match = FUNCTION.match(row)
        # A package may have many functions named init.
        if match and match[3] != "init":
            star, receiver, name = match.groups()
            receiver = f"(*{receiver})" if star else receiver
            first = min(block for block in blocks if block.start[0] >= number)
            yield (".".join(filter(None, (package, receiver, name))),
                   first.count)


def simple_lines_in(path, rows, blocks):
    """The lines that hold one whole statement or `if`."""
    starts_statement = True
    for number, row in enumerate(rows, 1):
        code = re.sub(r"\s//.*|^//.*", "", row).strip()
        if not code:
            continue
        is_if = code.startswith("if ") and code.endswith("{")
        ends_statement = re.search(r"""([\w)\]}"'`]|\+\+|--)$""", code)
        if (starts_statement and (is_if or ends_statement)
                and code.count("(") == code.count(")")
                and not NOT_SIMPLE.search(code)):
            position = (number, row.index(code) + 1)
            for block in blocks:
                if block.start <= position < block.end:
                    yield f"{path}:{number}", block.count
        starts_statement = ends_statement or code.endswith(("{", ":"))


def counts(program):
    """How often each function was called, and each simple line was run."""
    functions, lines = {}, {}
    for path, blocks in blocks_by_file(program).items():
        rows = (program.folder / "src" / path).read_text().split("\n")
        functions.update(functions_in(path, rows, blocks))
        lines.update(simple_lines_in(path, rows, blocks))
    return {"function": functions, "line": lines}
