"""The offline calls of one build of libsdtprobe, with answers as text."""
from ctypes import (CDLL, CFUNCTYPE, POINTER, Structure, byref, c_bool,
                    c_char_p, c_int, c_size_t, c_uint, c_uint64, c_void_p,
                    sizeof)


def struct(**members):
    """The leading members of a struct in sdtprobe.h."""
    return type("struct", (Structure,), {"_fields_": list(members.items())})


def options(kind, **values):
    return byref(kind(size=sizeof(kind), **values))


MessageFn = CFUNCTYPE(None, c_int, c_char_p, c_void_p)
SessionOpts = struct(size=c_size_t, on_message=MessageFn, data=c_void_p,
                     debug_dirs=c_void_p, symfs=c_char_p, source_dir=c_char_p,
                     vmlinux=c_char_p, offline=c_bool)
TargetOpts = struct(size=c_size_t, file=c_char_p)
ListOpts = struct(size=c_size_t, filter=c_char_p, raw_names=c_bool,
                  externs=c_bool, ranges=c_bool)
PlanOpts = struct(size=c_size_t, purpose=c_int, max_sites=c_size_t,
                  no_inlines=c_bool, unsafe=c_bool)
Function = struct(name=c_char_p)
Operand = struct(operand=c_char_p, type=c_char_p, unavailable=c_char_p)
Marker = struct(provider=c_char_p, name=c_char_p, file=c_char_p,
                function=c_char_p, address=c_uint64, offset=c_uint64,
                semaphore=c_uint64, count=c_size_t,
                items=POINTER(POINTER(Operand)))
Line = struct(function=c_char_p, path=c_char_p, line=c_uint,
              function_line=c_uint, text=c_char_p, can_probe=c_bool)
Variable = struct(name=c_char_p, type=c_char_p, unavailable=c_char_p,
                  ranges=c_char_p, is_extern=c_bool)
Scope = struct(place=c_char_p, file=c_char_p, count=c_size_t,
               items=POINTER(POINTER(Variable)))
Site = struct(group=c_char_p, event=c_char_p, point=c_char_p, source=c_char_p,
              file=c_char_p, arguments=c_char_p, definition=c_char_p)


def plain(result):
    """A copy of a lent result, as a dict."""
    copy = {}
    for name, _ in result._fields_:
        value = getattr(result, name)
        if name == "items":
            value = [plain(value[i].contents) for i in range(result.count)]
        elif isinstance(value, bytes):
            value = value.decode(errors="replace")
        copy[name] = value
    return copy


class Session:
    """Writes each question, answer, message and error to a transcript."""

    def __init__(self, library, path, is_kernel, transcript):
        self.library = CDLL(library)
        self.library.sdtprobe_error_message.restype = c_char_p
        self.library.sdtprobe_error_hint.restype = c_char_p
        self.transcript = transcript
        self.on_message = MessageFn(
            lambda level, text, _: self.write(" said", level, text))
        self.session, self.target = c_void_p(), c_void_p()
        path = str(path).encode()
        self.call("new", options(SessionOpts, on_message=self.on_message,
                                 vmlinux=path if is_kernel else None,
                                 offline=True), byref(self.session))
        self.is_open = self.call(
            "target_open", self.session,
            options(TargetOpts, file=None if is_kernel else path),
            byref(self.target))

    def close(self):
        self.library.sdtprobe_free(self.session)

    def write(self, *words):
        print(*words, file=self.transcript)

    def call(self, name, *arguments):
        function = getattr(self.library, f"sdtprobe_{name}")
        function.restype = c_void_p
        error = c_void_p(function(*arguments))
        if error:
            self.write(" error", self.library.sdtprobe_error_code(error),
                       self.library.sdtprobe_error_message(error),
                       self.library.sdtprobe_error_hint(error))
            self.library.sdtprobe_error_free(error)
        return not error

    def collect(self, kind, name, *arguments):
        found = []
        each = CFUNCTYPE(None, POINTER(kind), c_void_p)(
            lambda result, _: found.append(plain(result.contents)))
        self.call(name, *arguments, each, None)
        for result in found:
            self.write(" ", *result.values())
        return found

    def functions(self):
        self.write("-F")
        return self.collect(Function, "functions", self.target, None)

    def markers(self):
        self.write("-S")
        return self.collect(Marker, "markers", self.target, None)

    def lines(self, function):
        self.write("-L", function)
        return self.collect(Line, "lines", self.target, function.encode())

    def variables(self, place, **how):
        self.write("-V", place, how)
        return self.collect(Scope, "variables", self.target, place.encode(),
                            options(ListOpts, **how))

    def define(self, probe, **how):
        self.write("-D", probe, how)
        plan = c_void_p()
        self.call("plan_new", self.session, options(PlanOpts, **how),
                  byref(plan))
        if self.call("plan_add", plan, self.target, probe.encode()):
            self.collect(Site, "plan_sites", plan)
