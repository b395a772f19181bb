"""generator.py FOLDER FIRST COUNT: builds seeded random C programs that print their own values.

Each program's functions have random signatures. It prints the true value of every expression that can be asked for,
as FUNCTION, EXPRESSION and JSON between tabs, and FOLDER/SEED.json lists those expressions. A float is printed as
"float:HEX" or "double:HEX", so that no rounding comes between the compiler and the test.
"""
import json
import random
import subprocess
import sys
from collections import namedtuple
from pathlib import Path

INTEGERS = {"signed char": (8, True), "unsigned char": (8, False), "short": (16, True), "unsigned short": (16, False),
            "int": (32, True), "unsigned": (32, False), "long": (64, True), "unsigned long": (64, False)}
BUILDS = [f"{compiler} {level} {debug} {extra}" for compiler in ("gcc", "clang") for level in ("-O0", "-O1", "-O2", "-Os")
          for debug in ("-gdwarf-4", "-gdwarf-5") for extra in ("", "-no-pie", "-fno-omit-frame-pointer", "-flto")]
SHAPES = ("plain", "plain", "bits", "bits", "array", "union", "nested", "double")
EXPRESSIONS_PER_FUNCTION = 8
PRELUDE = r'''#include <stdio.h>
#include "keep.h"
static volatile int zero;
KEEP void use(long value) { sink = value; }
KEEP void show_text(const char *text) { fputs(text, stdout); }
KEEP void show_signed(long value) { printf("%ld", value); }
KEEP void show_unsigned(unsigned long value) { printf("%lu", value); }
KEEP void show_float(float value) { printf("\"float:%a\"", value); }
KEEP void show_double(double value) { printf("\"double:%a\"", value); }
KEEP void show_char(char value) { printf("\"\\u%04x\"", (unsigned char)value); }
#define show(x) _Generic(+(x), float: show_float, double: show_double, unsigned long: show_unsigned, \
	unsigned long long: show_unsigned, default: show_signed)(x)'''

# The kind is a C type. Only a bitfield has fewer bits than that.
Scalar = namedtuple("Scalar", "kind bits is_bitfield", defaults=(0, False))
# Its members are Scalars, lists and dicts. Its leaves, (path, bits, signed), are one integer of each member.
Struct = namedtuple("Struct", "name members leaves")
Term = namedtuple("Term", "text precedence is_float", defaults=(False,))

CONDITIONAL, UNARY, PRIMARY = 0, 11, 12
PRECEDENCE = {sign: level for level, signs in enumerate(
    ("||", "&&", "|", "^", "&", "== !=", "< > <= >=", "<< >>", "+ -", "* / %"), 1) for sign in signs.split()}


def scalars_of(path, layout):
    if isinstance(layout, Scalar):
        return {path: layout}
    steps = {f"[{index}]": part for index, part in enumerate(layout)} if isinstance(layout, list) else \
        {f".{name}": part for name, part in layout.items()}
    return {inner: scalar for step, part in steps.items() for inner, scalar in scalars_of(path + step, part).items()}


def members_of(variable, struct, is_pointer):
    return {path.replace(".", "->", is_pointer): scalar for path, scalar in scalars_of(variable, struct.members).items()}


def say(text):
    return f"show_text({json.dumps(text)});"


def show(path, layout):
    """The statements that print an object as JSON."""
    if isinstance(layout, Scalar):
        return f"show_char({path});" if layout.kind == "char" else \
            f"show({f'({layout.kind})' * layout.is_bitfield}{path});"
    if isinstance(layout, list):
        return say("[") + say(",").join(show(f"{path}[{index}]", part) for index, part in enumerate(layout)) + say("]")
    return say("{") + say(",").join(say(f'"{name}":') + show(f"{path}.{name}", part)
                                    for name, part in layout.items()) + say("}")


class Expression:
    """A random one, which means the same to gcc and clang under -fwrapv, wherever the stack lies."""

    def __init__(self, chance, scalars, pointers):
        self.random, self.scalars, self.pointers = chance, scalars, pointers
        self.operands = set()
        self.text = f"({self.term(chance.randint(1, 4)).text})"

    def pick(self, *choices):
        return self.random.choice(choices)

    def within(self, term, precedence):
        """Now and then the parentheses are needless, since (n) - 1 looks like a cast."""
        return term.text if term.precedence >= precedence and self.random.random() > 0.05 else f"({term.text})"

    def prefixed(self, prefix, term, is_float=False):
        text = self.within(term, UNARY)
        return Term(prefix + " " * (prefix[-1] == text[0]) + text, UNARY, is_float)

    def joined(self, left, sign, right):
        level = PRECEDENCE[sign]
        first, second = self.within(left, level), self.within(right, level + 1)
        blank = " " * (first[-1] in "eE" or second[0] in "+-*&" or self.random.random() < 0.7)
        return Term(blank.join((first, sign, second)), level, level >= PRECEDENCE["+"] and (left.is_float or right.is_float))

    def literal(self, may_be_float):
        if may_be_float and self.random.random() < 0.2:
            return Term(self.pick("0.1", "2.5", "3.", "1e10", "7.25e-3") + self.pick("", "f"), PRIMARY, True)
        if self.random.random() < 0.1:
            return Term(self.pick("'a'", "' '", "')'", r"'\n'", r"'\x41'", r"'\0'"), PRIMARY)
        value = self.pick(self.random.getrandbits(self.pick(2, 4, 8, 31, 32, 63, 64)), (1 << self.pick(31, 32, 63)) - self.pick(0, 1))
        # The compilers differ on the type of a decimal number that no long holds.
        form = self.pick("{:#x}", "0{:o}", *["{}"] * 2 * (value < 1 << 63))
        return Term(form.format(value) + self.pick("", "", "", "u", "L", "UL", "ll", "llu"), PRIMARY)

    def read(self, path, spelling=None):
        """gcc computes with a wide bitfield in its own width, and clang in that of its type."""
        scalar = self.scalars[path]
        self.operands.add(path)
        term = Term(spelling or path, PRIMARY, scalar.kind in ("float", "double"))
        return self.prefixed(f"({scalar.kind})", term) if scalar.is_bitfield and scalar.bits > 32 else term

    def leaf(self, may_be_float):
        paths = [path for path, scalar in self.scalars.items() if may_be_float or scalar.bits]
        return self.read(self.pick(*paths)) if paths and self.random.random() < 0.75 else self.literal(may_be_float)

    def masked(self, depth, mask):
        return self.joined(self.term(depth, False), "&", Term(mask, PRIMARY))

    def unary(self, depth, may_be_float):
        sign = self.pick(*"+-~!")
        operand = self.term(depth, sign == "!" or (may_be_float and sign != "~"))
        return self.prefixed(sign, operand, operand.is_float and sign != "!")

    def binary(self, depth, may_be_float):
        sign = self.pick(*PRECEDENCE, *"+-*/")
        takes_floats = sign in ("&&", "||", "==", "!=", "<", ">", "<=", ">=") or (may_be_float and sign in "+-*/")
        left = self.term(depth, takes_floats)
        if sign in ("<<", ">>"):
            right = self.pick(self.masked, lambda *_: Term(str(self.random.randrange(32)), PRIMARY))(depth, self.pick("31", "7UL"))
        elif sign in "/%" and not left.is_float:
            # Neither 0 nor -1, on which the processor may trap.
            right = self.joined(Term(self.pick("2", "-300", "3u", "-1000L", "5UL"), UNARY), "+", self.masked(depth, "0xff"))
        else:
            right = self.term(depth, takes_floats)
        return self.joined(left, sign, right)

    def conditional(self, depth, may_be_float):
        condition, first, second = self.term(depth), self.term(depth, may_be_float), self.term(depth, may_be_float)
        return Term(f"{self.within(condition, CONDITIONAL + 1)} ? {first.text} : {second.text}", CONDITIONAL,
                    first.is_float or second.is_float)

    def cast(self, depth, may_be_float):
        kind = self.pick(*INTEGERS, "long long", "unsigned long long int", "_Bool", "char", *("float", "double") * 2 * may_be_float)
        is_float = kind in ("float", "double")
        term = self.prefixed(f"({kind})", self.term(depth, is_float or kind == "_Bool"), is_float)
        # Unpromoted, it would be shown as a character.
        return self.prefixed("+", term) if kind == "char" else term

    def truncation(self, _depth, _may_be_float):
        """A float must fit the integer that it is cast to, and the members are known to be small."""
        paths = [path for path, scalar in self.scalars.items() if not scalar.bits]
        if not paths:
            return self.leaf(False)
        real = self.read(self.pick(*paths))
        if self.random.random() < 0.5:
            return self.prefixed(self.pick("(signed char)", "(int)", "(long)"), real)
        return self.prefixed(self.pick("(unsigned short)", "(unsigned)", "(unsigned long)"), self.joined(real, "*", real))

    def size(self, depth, _may_be_float):
        name, struct = self.pick(("", None), *self.pointers.items())
        if struct and self.random.random() < 0.5:
            self.operands.add(f"!{name}")
            return Term(self.pick(f"sizeof *{name}", f"sizeof({name})", f"sizeof({struct.name})"), UNARY)
        if self.random.random() < 0.2:
            return Term(f"sizeof({self.pick(*INTEGERS, 'float', 'void *')})", UNARY)
        operand = self.term(depth)
        is_bitfield = operand.precedence == PRIMARY and (operand.text not in self.scalars or self.scalars[operand.text].is_bitfield)
        return Term(f"sizeof({'+' * is_bitfield}{operand.text})", UNARY)

    def pointer(self, depth, may_be_float):
        """It stays within the object or just past it, and no address shows in the result."""
        if not self.pointers:
            return self.binary(depth, may_be_float)
        name, struct = self.pick(*self.pointers.items())
        self.operands.add(f"!{name}")
        path = self.pick(*(path for path, scalar in self.scalars.items() if path.startswith(name + "->") and (may_be_float or scalar.bits)))
        if self.random.random() < 0.5:
            start = self.pick(f"(*{name}).", f"{name}[0].", f"({name} + 1)[-1].", f"(1 + {name} - 1)->", f"(&*{name})->",
                              f"(({struct.name} *)(void *){name})->", f"((const {struct.name} *)(unsigned long){name})->",
                              f"(({struct.name} *)((char *)({name} + 1) - sizeof({struct.name})))->")
            return self.read(path, start + path.split("->")[1])
        if self.random.random() < 0.5 and not self.scalars[path].is_bitfield:
            self.operands.add(path)
            return self.pick(Term(f"(char *)&{path} - (char *){name}", PRECEDENCE["-"]), Term(f"((unsigned char *)&{path})[0]", PRIMARY))
        moved = self.joined(Term(name, PRIMARY), "+", self.masked(depth, "1"))
        return self.joined(moved, self.pick("-", "-", "==", ">", "<="), Term(name, PRIMARY))

    def term(self, depth, may_be_float=True):
        if not depth:
            return self.leaf(may_be_float)
        make = self.pick(*[self.binary] * 10, *[self.unary, self.cast, self.pointer] * 2, self.conditional, self.truncation, self.size)
        return make(self.random.randint(depth // 2, depth) - 1 if depth > 1 else 0, may_be_float)


class Program:
    def __init__(self, seed):
        # A seed is picked for its signatures and its build. So all else draws on another stream, or after those.
        self.random, self.extra = random.Random(seed), random.Random(f"{seed} extra")
        self.structs, self.text, self.calls, self.truths = [], [], [], []
        self.probes, self.wholes, self.expressions = {}, {}, {}
        for _ in range(3):
            self.add_struct(SHAPES)
        for number in range(4):
            self.add_function(f"f{number}", ("integer",) * 3 + ("double", "pointer", "value"))
        self.command = self.random.choice(BUILDS).split()
        for _ in range(2):
            self.add_struct(("float", "float", "double", "nested", "nested", "grid", "bits"))
        del self.structs[:-2]
        self.add_function("f4", ("integer", "pointer", "pointer", "value"))

    def number(self, bits, signed, chance=None):
        value = (chance or self.random).getrandbits(bits) - (signed << bits - 1)
        return f"({value + 1}L - 1)" if signed else f"{value}UL"

    def add_struct(self, shapes):
        struct, lines = Struct(f"struct s{len(self.structs)}", {}, []), []
        for index in range(self.random.randint(1, 4)):
            kind, (bits, signed) = self.random.choice(list(INTEGERS.items()))
            shape = self.random.choice(shapes)
            member = f"m{index}"
            if shape == "nested" and self.structs:
                inner = self.random.choice(self.structs)
                lines.append(f"{inner.name} {member};")
                struct.members[member] = inner.members
                struct.leaves.extend((f"{member}.{path}", *rest) for path, *rest in inner.leaves)
                continue
            if shape == "bits":
                bits = self.random.randint(2, bits)
            lines.append({"bits": f"{kind} {member} : {bits};", "array": f"{kind} {member}[2];", "grid": f"{kind} {member}[2][2];",
                          "union": f"union {{ {kind} {member}; char alias{index}; }};", "float": f"float real{index}; {kind} {member};",
                          "double": f"double real{index}; {kind} {member};"}.get(shape, f"{kind} {member};"))
            scalar = Scalar(kind, bits, shape == "bits")
            if shape in ("float", "double"):
                struct.members[f"real{index}"] = Scalar(shape)
            struct.members[member] = {"array": [scalar] * 2, "grid": [[scalar] * 2] * 2}.get(shape, scalar)
            if shape == "union":
                struct.members[f"alias{index}"] = Scalar("char", 8)
            struct.leaves.append((member + {"array": "[1]", "grid": "[1][0]"}.get(shape, ""), bits, signed))
        packed = "__attribute__((packed))" * (self.random.random() < 0.15)
        self.text.append(f"{struct.name} {{ {' '.join(lines)} }} {packed};")
        self.structs.append(struct)

    def fill(self, variable, struct):
        """The statements that give every member a value."""
        values = {f"{variable}.{path}": self.number(bits, signed) for path, bits, signed in struct.leaves}
        for path, scalar in scalars_of(variable, struct.members).items():
            if path not in values and scalar.kind != "char":
                values[path] = self.number(*INTEGERS[scalar.kind], self.extra) if scalar.bits else self.extra.uniform(-100, 100)
        return [f"{path} = {value} + zero;" for path, value in values.items()]

    def add_function(self, name, shapes):
        parameters, setup, passed, values, integers, structs = [], [], [], [], {}, {}
        for index in range(self.random.randint(1, 9)):
            shape, variable = self.random.choice(shapes), f"p{index}"
            if shape == "double":
                parameters.append(f"double {variable}")
                passed.append("1.5 + zero")
                values.append((f"(long){variable}", None, True))
            elif shape == "integer":
                kind, (bits, signed) = self.random.choice(list(INTEGERS.items()))
                parameters.append(f"{kind} {variable}")
                setup.append(f"{kind} {variable} = {self.number(bits, signed)}{self.random.choice(('', ' + zero'))};")
                passed.append(variable)
                values.append((variable, variable, signed))
                integers[variable] = Scalar(kind, bits)
            else:
                struct = self.random.choice(self.structs)
                parameters.append(f"{struct.name} {'*' * (shape == 'pointer')}{variable}")
                setup += [f"{struct.name} {variable} = {{}};", *self.fill(variable, struct)]
                passed.append("&" * (shape == "pointer") + variable)
                values += [(f"{variable}{'->' if shape == 'pointer' else '.'}{path}", f"{variable}.{path}", signed)
                           for path, _bits, signed in struct.leaves]
                structs[variable] = struct, shape == "pointer"
        linkage = self.random.choice(("KEEP", "KEEP", "static __attribute__((noinline))", "static inline"))
        # gcc does not store a member that nothing reads, and still says that the whole struct is in its slot.
        read = [inside for inside, _outside, _signed in values]
        read += [path for variable, (struct, is_pointer) in structs.items()
                 for path in members_of(variable, struct, is_pointer) if path not in read and "alias" not in path]
        uses = "\n".join(f"\tuse({each});" for each in read)
        self.text.append(f"{linkage} void {name}({', '.join(parameters)})\n{{\n\tuse(0);\n{uses}\n}}")
        prints = [f'printf("{name}\\t{inside}\\t%l{"d" if signed else "u"}\\n", (long){outside});'
                  for inside, outside, signed in values if outside]
        self.calls.append(f"{{ {' '.join(setup + prints)} {name}({', '.join(passed)}); }}")
        self.probes[name] = [inside for inside, outside, _signed in values if outside]
        # A twin does the printing, which would otherwise keep the optimiser from taking the parameters apart.
        self.text.append(f"KEEP void show_{name}({', '.join(parameters)})\n{{\n{self.add_questions(name, integers, structs)}}}")
        self.truths.append(f"{{ {' '.join(setup)} show_{name}({', '.join(passed)}); }}")

    def add_questions(self, name, integers, structs):
        """Lists whole values and expressions, each with what it is made of, and returns the code that prints them."""
        scalars, shown, self.wholes[name] = dict(integers), {}, {}
        for variable, (struct, is_pointer) in structs.items():
            members = members_of(variable, struct, is_pointer)
            whole = self.extra.choice((f"*{variable}", f"{variable}[0]:whole")) if is_pointer else f"{variable}:whole"
            scalars.update(members)
            self.wholes[name][whole] = list(members)
            shown[whole] = show(f"(*{variable})" if is_pointer else variable, struct.members)
        pointers = {variable: struct for variable, (struct, is_pointer) in structs.items() if is_pointer}
        scalars = {path: scalar for path, scalar in scalars.items() if scalar.kind != "char"}
        expressions = [Expression(self.extra, scalars, pointers) for _ in range(EXPRESSIONS_PER_FUNCTION)]
        self.expressions[name] = {each.text: sorted(each.operands) for each in expressions}
        shown.update({each.text: f"show({each.text});" for each in expressions})
        return "".join("\t" + say(f"{name}\t{text}\t") + code + say("\n") + "\n" for text, code in shown.items())

    def source(self):
        return "\n".join([PRELUDE, *self.text, "KEEP void show_all(void) {", *self.truths, "}",
                          "int main(void) {", *self.calls, "show_all(); }"])


def build(folder, seed):
    program = Program(seed)
    command = program.command
    (folder / f"{seed}.c").write_text(program.source())
    subprocess.run([*command, "-w", "-Wno-psabi", "-fwrapv", "-ffp-contract=off", "-fuse-ld=" + ("lld" if command[0] == "clang" else "bfd"),
                    "-I", Path(__file__).parents[1] / "fixtures", folder / f"{seed}.c", "-o", folder / str(seed)],
                   check=True, stderr=subprocess.DEVNULL)
    (folder / f"{seed}.json").write_text(json.dumps({"build": command, "probes": program.probes, "wholes": program.wholes,
                                                     "expressions": program.expressions}))


if __name__ == "__main__":
    Path(sys.argv[1]).mkdir(parents=True, exist_ok=True)
    for each in range(int(sys.argv[2]), int(sys.argv[2]) + int(sys.argv[3])):
        build(Path(sys.argv[1]), each)
