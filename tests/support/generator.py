"""generator.py FOLDER FIRST COUNT: builds seeded random C programs that print their own values.

Each program's functions have random signatures. Before each call it prints the true value of every
expression that can be asked for, and FOLDER/SEED.json lists those expressions.
"""
import json
import random
import subprocess
import sys
from pathlib import Path

INTEGERS = {"signed char": (8, True), "unsigned char": (8, False), "short": (16, True), "unsigned short": (16, False),
            "int": (32, True), "unsigned": (32, False), "long": (64, True), "unsigned long": (64, False)}
BUILDS = [f"{compiler} {level} {debug} {extra}" for compiler in ("gcc", "clang") for level in ("-O0", "-O1", "-O2", "-Os")
          for debug in ("-gdwarf-4", "-gdwarf-5") for extra in ("", "-no-pie", "-fno-omit-frame-pointer", "-flto")]


class Program:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.structs, self.text, self.calls, self.probes = [], [], [], {}
        for _ in range(3):
            self.add_struct()
        for number in range(4):
            self.add_function(f"f{number}")

    def number(self, bits, signed):
        value = self.random.getrandbits(bits) - (signed << bits - 1)
        return f"({value + 1}L - 1)" if signed else f"{value}UL"

    def add_struct(self):
        """A struct is its name and its leaves: (path, bits, signed)."""
        name, members, leaves = f"struct s{len(self.structs)}", [], []
        for index in range(self.random.randint(1, 4)):
            kind, (bits, signed) = self.random.choice(list(INTEGERS.items()))
            shape = self.random.choice(("plain", "plain", "bits", "bits", "array", "union", "nested", "double"))
            member = f"m{index}"
            if shape == "nested" and self.structs:
                inner, inner_leaves = self.random.choice(self.structs)
                members.append(f"{inner} {member};")
                leaves += [(f"{member}.{path}", *rest) for path, *rest in inner_leaves]
                continue
            if shape == "bits":
                bits = self.random.randint(2, bits)
            members.append({"bits": f"{kind} {member} : {bits};", "array": f"{kind} {member}[2];",
                            "union": f"union {{ {kind} {member}; char alias{index}; }};",
                            "double": f"double real{index}; {kind} {member};"}.get(shape, f"{kind} {member};"))
            leaves.append((member + "[1]" * (shape == "array"), bits, signed))
        packed = "__attribute__((packed))" * (self.random.random() < 0.15)
        self.text.append(f"{name} {{ {' '.join(members)} }} {packed};")
        self.structs.append((name, leaves))

    def add_function(self, name):
        parameters, setup, passed, values = [], [], [], []
        for index in range(self.random.randint(1, 9)):
            shape, variable = self.random.choice(("integer",) * 3 + ("double", "pointer", "value")), f"p{index}"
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
            else:
                kind, leaves = self.random.choice(self.structs)
                parameters.append(f"{kind} {'*' * (shape == 'pointer')}{variable}")
                setup.append(f"{kind} {variable} = {{}};")
                setup += [f"{variable}.{path} = {self.number(bits, signed)} + zero;" for path, bits, signed in leaves]
                passed.append("&" * (shape == "pointer") + variable)
                values += [(f"{variable}{'->' if shape == 'pointer' else '.'}{path}", f"{variable}.{path}", signed)
                           for path, _bits, signed in leaves]
        linkage = self.random.choice(("KEEP", "KEEP", "static __attribute__((noinline))", "static inline"))
        uses = "\n".join(f"\tuse({inside});" for inside, _outside, _signed in values)
        self.text.append(f"{linkage} void {name}({', '.join(parameters)})\n{{\n\tuse(0);\n{uses}\n}}")
        prints = [f'printf("{name} {inside} %l{"d" if signed else "u"}\\n", (long){outside});'
                  for inside, outside, signed in values if outside]
        self.calls.append(f"{{ {' '.join(setup + prints)} {name}({', '.join(passed)}); }}")
        self.probes[name] = [inside for inside, outside, _signed in values if outside]

    def source(self):
        return "\n".join(['#include <stdio.h>\n#include "keep.h"\nstatic volatile int zero;',
                          "KEEP void use(long value) { sink = value; }", *self.text, "int main(void) {", *self.calls, "}"])


def build(folder, seed):
    program = Program(seed)
    command = program.random.choice(BUILDS).split()
    (folder / f"{seed}.c").write_text(program.source())
    subprocess.run([*command, "-w", "-Wno-psabi", "-fuse-ld=" + ("lld" if command[0] == "clang" else "bfd"), "-I",
                    Path(__file__).parents[1] / "fixtures", folder / f"{seed}.c", "-o", folder / str(seed)],
                   check=True, stderr=subprocess.DEVNULL)
    (folder / f"{seed}.json").write_text(json.dumps({"build": command, "probes": program.probes}))


if __name__ == "__main__":
    Path(sys.argv[1]).mkdir(parents=True, exist_ok=True)
    for each in range(int(sys.argv[2]), int(sys.argv[2]) + int(sys.argv[3])):
        build(Path(sys.argv[1]), each)
