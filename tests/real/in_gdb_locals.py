"""Runs within gdb, and reads every variable in scope at given addresses.

A value is a tree of dictionaries, which likeness.py compares. None stands for
a part that gdb cannot print.
"""
import collections
import re
import time

import gdb

MOST_ELEMENTS, MOST_BYTES = 64, 260
# x86 has four, and gdb is left one.
HARDWARE_BREAKPOINTS = 3
REFERENCES = (gdb.TYPE_CODE_REF, gdb.TYPE_CODE_RVALUE_REF)
RECORDS = (gdb.TYPE_CODE_STRUCT, gdb.TYPE_CODE_UNION)


def is_byte(declared):
    plain = declared.strip_typedefs()
    return plain.sizeof == 1 and plain.code in (gdb.TYPE_CODE_INT,
                                                gdb.TYPE_CODE_CHAR)


def is_synthetic(value):
    """True for a pointer that was optimised out while its target was not."""
    return value.address is None and "<synthetic" in value.format_string(
        deref_refs=False)


def text_at(address, length=None):
    """The start of a string, which has a length or else ends at a NUL."""
    most = MOST_BYTES if length is None else min(length, MOST_BYTES)
    data = b""
    try:
        while len(data) < most and (length is not None or 0 not in data):
            at = address + len(data)
            data += bytes(gdb.selected_inferior().read_memory(
                at, min(most - len(data), 4096 - at % 4096)))
    except (gdb.MemoryError, OverflowError):
        return None
    return (data.split(b"\0")[0] if length is None else data).decode("latin-1")


def sequence(first, length):
    return {"length": length,
            "elements": [tree(first[index])
                         for index in range(min(length, MOST_ELEMENTS))]}


def members(value, in_union):
    """As C names them: those of bases and unnamed members are the parent's."""
    plain = value.type.strip_typedefs()
    in_union |= plain.code == gdb.TYPE_CODE_UNION
    for field in plain.fields():
        if field.artificial or not hasattr(field, "bitpos"):
            continue
        if field.is_base_class or not field.name:
            if field.type.strip_typedefs().code in RECORDS:
                yield from members(value[field], in_union)
        else:
            yield field.name, tree(value[field], in_union)


def first_member(value, wanted):
    for field in value.type.strip_typedefs().fields():
        if not hasattr(field, "bitpos"):
            continue
        code = field.type.strip_typedefs().code
        if field.name in wanted and code == gdb.TYPE_CODE_PTR:
            return value[field]
        if code in RECORDS:
            found = first_member(value[field], wanted)
            if found is not None:
                return found
    return None


def library_tree(value, name, is_outermost):
    """What libstdc++'s printers show, but bounded: a length may be garbage."""
    if re.match(r"std::(__cxx11::)?basic_string<char,.*>$", name):
        text = text_at(int(value["_M_dataplus"]["_M_p"]),
                       int(value["_M_string_length"]))
        return None if text is None else {"text": text}
    if re.match(r"std::vector<(?!bool)", name):
        start, end = (value["_M_impl"][f"_M_{each}"]
                      for each in ("start", "finish"))
        length = int(end - start)
        return sequence(start, length) if length >= 0 else None
    if name.startswith("std::array<"):
        return tree(value["_M_elems"])
    pointer = first_member(value, ("_M_ptr", "_M_head_impl"))
    if is_outermost and pointer:
        return tree(pointer.dereference())
    return {"number": int(pointer), "is_pointer": True}


def is_of_library(name):
    """The name ends with its own arguments, unlike that of a nested class."""
    while (shorter := re.sub(r"<[^<>]*>", "", name)) != name:
        name = shorter
    return re.fullmatch(r"std::(__cxx11::basic_string|vector|array"
                        r"|unique_ptr|shared_ptr)", name)


def scalar_tree(value, plain):
    if plain.code == gdb.TYPE_CODE_FLT:
        return {"float": float(value).hex(), "size": plain.sizeof}
    if plain.code in REFERENCES:
        return {"number": int(value.referenced_value().address)}
    node = {"number": int(value)}
    if plain.code == gdb.TYPE_CODE_ENUM:
        node["names"] = [field.name.split("::")[-1] for field in plain.fields()
                         if field.enumval == int(value)]
    elif plain.code == gdb.TYPE_CODE_PTR:
        if is_synthetic(value):
            return None
        node["is_pointer"] = True
        if is_byte(plain.target()):
            node["text"] = text_at(int(value))
        elif plain.target().strip_typedefs().code == gdb.TYPE_CODE_FUNC:
            node["names"] = re.findall(r"<(.*)>", str(value))
    return node


def tree(value, in_union=False, is_outermost=False):
    try:
        plain = value.type.strip_typedefs().unqualified()
        if plain.code == gdb.TYPE_CODE_ARRAY:
            low, high = plain.range()
            return sequence(value, high - low + 1)
        if plain.code not in RECORDS:
            return scalar_tree(value, plain)
        name = plain.name or ""
        if (not in_union and is_of_library(name)
                and not name.startswith("std::vector<bool")):
            return library_tree(value, name, is_outermost)
        return {"members": list(members(value, in_union))}
    except (gdb.error, TypeError):
        return None


def source_of(name, frame):
    """What the variable's location needs, from gdb's account of the DWARF."""
    frame.select()
    try:
        location = gdb.execute(f"info address {name}", to_string=True)
    except gdb.error as error:
        # gdb cannot describe some of gcc's lists. That excuses nothing.
        location = str(error)
    _, *parts = re.split(r"Range (0x\w+)-(0x\w+):", location)
    for low, high, entry in zip(parts[::3], parts[1::3], parts[2::3]):
        if int(low, 16) <= frame.pc() < int(high, 16):
            location = entry
            break
    else:
        location = "" if parts else location
    source = ("entry value" if re.search("entry_value|parameter_ref", location)
              else "vector register" if re.search(r"\$([xyz]mm|st)\d",
                                                  location)
              else "plain")
    return {"source": source, "location": " ".join(location.split())}


def fetch(expression, declared):
    """With :whole the tool would follow a pointer, which gdb does not."""
    plain = declared.strip_typedefs()
    is_address = plain.code == gdb.TYPE_CODE_PTR and (
        plain.target().strip_typedefs().unqualified().name != "char")
    return expression if is_address else f"{expression}:whole"


def variable(name, symbol, frame):
    """How the tool is asked for what gdb prints, and that value."""
    plain = symbol.type.strip_typedefs()
    try:
        value = symbol.value(frame)
        if plain.code in REFERENCES:
            return f"{name}:whole", tree(value.referenced_value(),
                                         is_outermost=True)
        if plain.code == gdb.TYPE_CODE_PTR and is_synthetic(value):
            return (fetch(f"(*{name})", plain.target()),
                    tree(value.dereference(), is_outermost=True))
        return fetch(name, plain), tree(value, is_outermost=True)
    except gdb.error:
        return fetch(name, plain), None


def is_listed(symbol):
    # A label that was optimised out passes for a variable.
    if symbol.type is None or symbol.type.name == "__CORE_ADDR":
        return False
    return symbol.is_variable or symbol.is_argument or (
        symbol.is_constant and symbol.type.code != gdb.TYPE_CODE_ENUM)


def symbols_of(frame):
    """What `info locals` and `info args` list, but for hidden namesakes.

    The parameters of a C++ pack have one name, which the tool numbers. gdb
    lists last those that have no location, so such a pack cannot be paired.
    """
    symbols, block = {}, frame.block()
    while block:
        arguments = [symbol.name for symbol in block if symbol.is_argument]
        reordered = {symbol.name for symbol in block if symbol.is_argument
                     and symbol.addr_class == gdb.SYMBOL_LOC_OPTIMIZED_OUT}
        seen = collections.Counter()
        for symbol in filter(is_listed, block):
            name = symbol.name
            if (symbol.is_argument and arguments.count(name) > 1
                    and frame.language() == "c++"):
                if name in reordered:
                    continue
                name = f"{name}_{seen[name]}"
                seen[symbol.name] += 1
            symbols.setdefault(name, symbol)
        block = None if block.function else block.superblock
    return symbols


def in_scope(frame):
    """The name, symbol and frame of each variable of the innermost function.

    To the tool an address is in the function that holds the code. So where
    that has a namesake of an inlined call's variable, the namesake is meant.
    """
    outer = frame
    while outer.type() == gdb.INLINE_FRAME:
        outer = outer.older()
    namesakes = symbols_of(outer)
    return [(name, namesakes[name], outer) if name in namesakes
            else (name, symbol, frame)
            for name, symbol in symbols_of(frame).items()]


def stops(addresses, kind, at_once):
    """Runs the program, and stops once at each of the addresses in turn."""
    gdb.execute("set print frame-arguments none")
    gdb.execute("set print frame-info location")
    gdb.execute("set breakpoint always-inserted on")
    linked = int(gdb.parse_and_eval("(long)&main"))
    gdb.execute("starti > /tmp/output" if kind == gdb.BP_HARDWARE_BREAKPOINT
                else "starti > /dev/null")
    bias = int(gdb.parse_and_eval("(long)&main")) - linked
    waiting, armed = list(addresses), {}
    while True:
        while waiting and len(armed) < at_once:
            address = waiting.pop(0)
            armed[address] = gdb.Breakpoint(f"*{address + bias:#x}", kind)
        gdb.execute("continue", to_string=True)
        if not gdb.selected_inferior().pid:
            return
        frame = gdb.newest_frame()
        armed.pop(frame.pc() - bias).delete()
        yield frame.pc() - bias, frame


def survey(addresses):
    """The addresses that run, in that order, and the variables at each."""
    return [[address, {name: {"fetch": variable(name, symbol, frame)[0],
                              "inlined": frame.type() == gdb.INLINE_FRAME,
                              **source_of(symbol.name, frame)}
                       for name, symbol, frame in in_scope(newest)}]
            for address, newest in stops(addresses, gdb.BP_BREAKPOINT,
                                         len(addresses))]


def witness(addresses):
    """The values at each address, and a time just before its probe fires.

    The probe's own instruction is there, so the breakpoints are in hardware.
    """
    return [[address, time.monotonic(),
             {name: variable(name, symbol, frame)[1]
              for name, symbol, frame in in_scope(newest)}]
            for address, newest in stops(addresses, gdb.BP_HARDWARE_BREAKPOINT,
                                         HARDWARE_BREAKPOINTS)]
