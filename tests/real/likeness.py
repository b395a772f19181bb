"""Compares a value in the tool's JSON with a tree from in_gdb_locals.py."""
import math
import struct

# From the worst to the best. A value's verdict is that of its worst part.
VERDICTS = ["different", "incomplete", "cut", "equal"]


def is_printed(true):
    """True if gdb prints any part of it. An empty struct has no part."""
    if true is None:
        return False
    if "members" in true:
        return any(is_printed(member) for _, member in true["members"])
    return not true.get("elements") or any(map(is_printed, true["elements"]))


def spelt(text):
    return text.encode("latin-1").decode("utf-8", "backslashreplace")


def text_verdict(text, shown, is_cut):
    if shown == spelt(text):
        return "equal"
    if is_cut and any(shown == spelt(text[:end]) for end in range(len(text))):
        return "cut"
    return "different"


def is_same_float(true, shown):
    number, shown = float.fromhex(true["float"]), float(shown)
    if true["size"] == 4:
        shown, = struct.unpack("f", struct.pack("f", shown))
    return number == shown or math.isnan(number) and math.isnan(shown)


def is_same_scalar(true, shown):
    if "float" in true:
        return is_same_float(true, shown)
    if isinstance(shown, bool):
        return shown == bool(true["number"])
    if not isinstance(shown, str):
        return shown == true.get("number")
    if "names" in true:
        return shown in true["names"]
    return len(shown) == 1 and ord(shown) == true["number"] % 256


def characters(true, shown, is_cut):
    """The tool shows an array of char as a string, up to its first NUL."""
    text = ""
    for element in true["elements"]:
        if element is None:
            break
        if not element["number"]:
            return text_verdict(text, shown, is_cut)
        text += chr(element["number"] % 256)
    if len(text) < true["length"] and shown.startswith(spelt(text)):
        return "cut" if is_cut else "equal"
    return text_verdict(text, shown, is_cut)


def parts(true, shown, is_cut, path):
    """The verdict and the path of each part that gdb prints."""
    absent = "cut" if is_cut else "incomplete"
    if not is_printed(true):
        return
    if shown is None:
        # That is also how a NULL string, or one that nobody can read, looks.
        is_null = true.get("is_pointer") and (
            not true["number"] or true.get("text", "") is None)
        yield "equal" if is_null else "incomplete", path
    elif "members" in true and isinstance(shown, dict):
        for name, member in true["members"]:
            if name in shown:
                yield from parts(member, shown[name], is_cut, f"{path}.{name}")
            elif is_printed(member):
                yield absent, f"{path}.{name}"
    elif "elements" in true and isinstance(shown, list):
        if len(shown) != true["length"]:
            is_short = is_cut and len(shown) < true["length"]
            yield "cut" if is_short else "different", path
        for index, pair in enumerate(zip(true["elements"], shown)):
            yield from parts(*pair, is_cut, f"{path}[{index}]")
    elif "elements" in true and isinstance(shown, str):
        yield characters(true, shown, is_cut), path
    elif ("members" in true or "elements" in true
          or isinstance(shown, (dict, list))):
        yield "different", path
    elif "text" in true and isinstance(shown, str):
        if true["text"] is not None:
            yield text_verdict(true["text"], shown, is_cut), path
    else:
        yield "equal" if is_same_scalar(true, shown) else "different", path


def judge(true, shown, is_cut):
    """The verdict, and the path of the first part that earns it."""
    return min(parts(true, shown, is_cut, ""), default=("equal", ""),
               key=lambda part: VERDICTS.index(part[0]))
