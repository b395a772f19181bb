"""Gives a module BTF on a .BTF.base of its own, as older pahole cannot."""
import ctypes
import struct
import subprocess

CAN_RELOCATE = hasattr(ctypes.CDLL("libbpf.so.1"), "btf__relocate")
POINTER, STRUCT, FUNCTION, PROTOTYPE = 2, 4, 12, 13


def blob(types, strings):
    """A header, then the types' words, then the strings."""
    words = struct.pack(f"<{len(types)}I", *types)
    header = struct.pack("<HBB5I", 0xEB9F, 1, 0, 24,
                         0, len(words), len(words), len(strings))
    return header + words + strings


def distil(module, output, function, parameters):
    """Declares void function(struct TYPE *NAME...), from {NAME: TYPE}."""
    base_strings, strings, base, own, arguments = b"\0", b"", [], [], []

    def name(text):
        nonlocal strings
        strings += text.encode() + b"\0"
        return len(base_strings) + len(strings) - len(text) - 1

    for kind in parameters.values():
        base += [len(base_strings), STRUCT << 24, 0]
        base_strings += kind.encode() + b"\0"
    count = len(parameters)
    for number, parameter in enumerate(parameters, 1):
        own += [0, POINTER << 24, number]
        arguments += [name(parameter), count + number]
    own += [0, PROTOTYPE << 24 | count, 0, *arguments]
    own += [name(function), FUNCTION << 24, 2 * count + 1]

    own_file, base_file = (output.with_suffix(end) for end in (".a", ".b"))
    own_file.write_bytes(blob(own, strings))
    base_file.write_bytes(blob(base, base_strings))
    subprocess.run(["objcopy", "-g", "-R", ".BTF", module, output], check=True)
    subprocess.run(["objcopy", f"--add-section=.BTF={own_file}",
                    f"--add-section=.BTF.base={base_file}", output],
                   check=True)
    return output
