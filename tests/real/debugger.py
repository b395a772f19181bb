"""Questions for gdb, which in_gdb*.py answer. gdb sets no kernel probe."""
import hashlib
import json
import re
import sys
from pathlib import Path

from system import HERE, cached, digest, run

SCRIPTS = [HERE / "in_gdb.py", HERE / "in_gdb_locals.py"]


class NoAnswer(Exception):
    pass


def command(binary, script, call):
    """Writes a script, and returns the command that has gdb make the call."""
    script.write_text("".join(map(Path.read_text, SCRIPTS))
                      + f"answer({call})\n")
    return ["gdb", "-batch", "-nx", "-iex", "set auto-load off",
            "-iex", "set debuginfod enabled off", "-x", script, binary]


def answer_in(printed):
    answer = re.search(r"^answer: (.*)", printed, re.MULTILINE)
    if not answer:
        raise NoAnswer(f"gdb failed:\n{printed[-1000:]}")
    return json.loads(answer[1])


def ask(binary, function, *arguments):
    """Calls a function of the scripts, unless its answer is known."""
    call = f"{function}(*{arguments!r})"
    file = binary.parent / "gdb" / hashlib.md5(
        f"{binary} {call}".encode()).hexdigest()

    def work():
        file.parent.mkdir(exist_ok=True)
        script = file.with_suffix(".py")
        done = run(*command(binary, script, call), check=False)
        script.unlink()
        return answer_in(f"{done.stdout}\n{binary}: {done.stderr[-900:]}")

    return cached(file, digest(binary, *SCRIPTS), work)


def parameters(program):
    """For each function, the form of each parameter that can be compared.

    Overloads and instances have one name, and must all have the parameter.
    """
    binary = program.references[0].binary
    symbols = re.findall(r"^(\w+) [TtWw] (.*)",
                         run("nm", "--demangle", binary).stdout, re.MULTILINE)
    found = ask(binary, "parameters_at",
                [int(address, 16) for address, _ in symbols])
    functions = {}
    for (_, symbol), forms in zip(symbols, found):
        if forms is not None:
            place = program.place_of(symbol)
            functions[place] = {
                name: form
                for name, form in functions.get(place, forms).items()
                if forms.get(name) == form}
    return functions


def values(build, parameter):
    """What gdb shows at a breakpoint on the function, in each of two runs."""
    try:
        runs = ask(build.binary, "values_at", parameter.place, parameter.name,
                   parameter.form)
    except NoAnswer as error:
        # gdb 13 crashes on some of Go's locations. That excuses nothing.
        print(error, file=sys.stderr)
        return [[], []]
    return [[tuple(value) if isinstance(value, list) else value
             for value in shown] for shown in runs]
