"""Runs within gdb. debugger.py calls these functions."""
import json
import re

import gdb

INTEGERS = (gdb.TYPE_CODE_INT, gdb.TYPE_CODE_ENUM, gdb.TYPE_CODE_BOOL,
            gdb.TYPE_CODE_CHAR)


def form_of(declared):
    """A key of values.FETCHES, or None for a type that is not compared."""
    plain = declared.strip_typedefs()
    if plain.code in INTEGERS and plain.sizeof <= 8:
        return "integer" if plain.name != "uintptr" else None
    if plain.code == gdb.TYPE_CODE_PTR:
        target = plain.target().strip_typedefs().unqualified()
        return "string" if target.name == "char" else None
    if plain.code == gdb.TYPE_CODE_STRUCT:
        members = tuple(field.name for field in plain.fields())
        return {("str", "len"): "Go string",
                ("array", "len", "cap"): "Go slice"}.get(members)
    return None


def parameters_at(addresses):
    """For the function at each address, its parameters' names and forms."""
    def forms(address):
        block, function = gdb.block_for_pc(address), None
        while block:
            function = block if block.function else function
            block = block.superblock
        if not function:
            return None
        return {symbol.name: form_of(symbol.type) for symbol in function
                if symbol.is_argument and form_of(symbol.type)
                and re.fullmatch(r"(?!_$|__)\w+", symbol.name)}

    return [forms(address) for address in addresses]


def read(value, form):
    """The value, as values.value_of() gives a recorded one."""
    if form == "integer":
        return int(value)
    if form == "Go slice":
        return int(value["len"])
    if form == "Go string":
        length = int(value["len"])
        return length, value["str"].string("latin-1", length=min(length, 64))
    try:
        return value.string("latin-1")
    except gdb.MemoryError:
        return None


def values_at(function, parameter, form):
    """The values that gdb can read, in two runs with random addresses."""
    runs = []

    class Recorder(gdb.Breakpoint):
        def stop(self):
            try:
                value = gdb.selected_frame().read_var(parameter)
                runs[-1].append(read(value, form))
            except (gdb.error, ValueError, OverflowError):
                pass  # gdb has no value here, and so agrees with none
            return False

    gdb.execute("set disable-randomization off")
    Recorder(function=function)
    for _ in range(2):
        runs.append([])
        gdb.execute("run > /dev/null")
    return runs


def answer(result):
    print("\nanswer:", json.dumps(result))
