"""Each calling convention, against where the compiler puts the parameters.

Unoptimised code has not stored its parameters at the entry, so there sdtprobe
must go by the convention. Optimised code has the compiler's own word for the
same place. clang does not describe what comes on the stack until it is loaded,
so there the instruction that loads it is the witness.
"""

import re
import shutil
import unittest

from common import PLAIN_BUILD, TOOL, ToolTest, output_of

# Each struct has the integers a and z, if it has any.
TYPES = {
    "char": "signed char",
    "int": "int",
    "llong": "long long",
    "float": "float",
    "double": "double",
    "ldouble": "long double",
    "cfloat": "_Complex float",
    "cdouble": "_Complex double",
    "int128": "wide",
    "vector": "int __attribute__((vector_size(16)))",
    "empty": "struct {}",
    "bytes2": "struct { char a, z; }",
    "bytes3": "struct { char a, m, z; }",
    "ints2": "struct { int a, z; }",
    "ints3": "struct { int a, m, z; }",
    "longs2": "struct { long a, z; }",
    "longs5": "struct { long a, m[3], z; }",
    "holds_llong": "struct { int a, z; long long m; }",
    "holds_int128": "struct { wide m; }",
    "aligned_member": "struct { long a ALIGN(16); long z; }",
    "aligned_half": "struct { int a ALIGN(16); int z; }",
    "aligned_typedef": "struct { aligned_long a; long z; }",
    "aligned_whole": "struct ALIGN(16) { long a, z; }",
    "aligned_inner": "struct { struct ALIGN(16) { long a, z; }; }",
    "aligned_32": "struct ALIGN(32) { long a, z; }",
    "packed": "struct PACKED { char a; int z; }",
    "packed_llong": "struct PACKED { int a, z; long long m; }",
    "packed_int128": "struct PACKED { wide m; }",
    "union": "union { int a; float m; int z; }",
    "float_union": "union { float m; float n[2]; }",
    "floats1": "struct { float m; }",
    "floats3": "struct { float m[3]; }",
    "doubles2": "struct { double m, n; }",
    "doubles4": "struct { double m[4]; }",
    "doubles5": "struct { double m[5]; }",
    "float_double": "struct { float m; double n; }",
    "float_int": "struct { float m; int z; }",
    "long_double": "struct { long a; double m; }",
    "pointer_double": "struct { void *p; double m; }",
    "holds_ldouble": "struct { long double m; }",
}
CLASSES = {
    "empty": "struct {}",
    "methods": "struct methods { long a, z; long f() { return a + z; } }",
    "owner": "struct owner { long a, z; ~owner() { take(a); } }",
    "holds_owner": "struct holds_owner { owner m; long a, z; }",
}
PRELUDE = """
#define ALIGN(n) __attribute__((aligned(n)))
#define PACKED __attribute__((packed))
#ifdef __SIZEOF_INT128__
typedef __int128 wide;
#else
typedef long long wide;
#endif
typedef long aligned_long ALIGN(16);
void take(long);
"""
# What comes before the value: so many words, and so many doubles.
LEADS = ((0, 0), (1, 0), (3, 0), (5, 0), (7, 0), (9, 0), (1, 7), (9, 14))
COMMON = (
    "char",
    "int",
    "llong",
    "ints2",
    "longs2",
    "longs5",
    "bytes3",
    "union",
    "aligned_whole",
)

# A load from the stack, as each assembler writes it.
STACK_LOAD = re.compile(
    r"\s+(?:mov|l)\w*\s.*?"
    r"(?:(\d+)\((?:%[re]sp|sp|1|%r15)\)|\[sp(?:, #(\d+))?\])"
)


def source(types, only_loads=False):
    lines = ["#ifdef __cplusplus", 'extern "C" {', "#endif", PRELUDE]
    for name, declaration in types.items():
        used = "".join(
            f"take(x.{member}); "
            for member in "az"
            if re.search(rf"\b{member}\b", declaration)
        )
        used += "take(x); " if name in ("char", "int") else ""
        lines.append(f"typedef {declaration} {name}_t;")
        for words, doubles in LEADS:
            lead = "".join(
                [f"long w{n}, " for n in range(words)]
                + [f"double d{n}, " for n in range(doubles)]
            )
            body = (
                "return last;"
                if only_loads
                else f"{used}take(last); return 0;"
            )
            lines.append(
                f"long f_{name}_{words}_{doubles}"
                f"({lead}{name}_t x, short last) {{ {body} }}"
            )
        if only_loads:
            continue
        lines.append(
            f"void f_{name}_variadic({name}_t x, long last, ...)"
            f"{{ {used}take(last); }}"
        )
        lines.append(f"{name}_t make_{name}(void);")
        lines.append(
            f"{name}_t f_{name}_result(long last)"
            f"{{ take(last); return make_{name}(); }}"
        )
    return "\n".join([*lines, "#ifdef __cplusplus", "}", "#endif", ""])


def loads_of_last(assembly):
    """The stack offset that each function's first instruction reads."""
    found = {}
    for name, body in re.findall(
        r"^f_(\w+):.*\n((?:[^\t].*\n|\t[.#@/].*\n|\tendbr.*\n)*.*)",
        assembly,
        re.M,
    ):
        load = STACK_LOAD.match(body.splitlines()[-1])
        if load:
            found[name] = int(load[1] or load[2] or 0)
    return found


class Conventions(ToolTest):
    def build(self, compiler, linker, level, text):
        output = self.scratch / f"built{level}"
        output_of(
            *compiler, level, "-g", "-c", "-", "-o", f"{output}.o", input=text
        )
        output_of(linker, "-shared", f"{output}.o", "-o", output)
        return output

    def places(self, binary, tool):
        """Each value that is one fetch. $stack keeps the true entry."""
        found = {}
        for value in ("last", "x", "x.a", "x.z"):
            for line in self.run_tool(
                "-x", binary, "-D", f"f_* $stack v={value}", tool=(tool,)
            ).stdout.splitlines():
                if fetch := re.search(r"/f_(\w+).* v=(.*)", line):
                    found[fetch[1], value] = fetch[2]
        return found

    def compare(self, compiler, linker, types, language):
        compiler = [*compiler, "-w", "-Wno-psabi", "-fPIC", "-x", language]
        text = source(types)
        ours = self.places(self.build(compiler, linker, "-O0", text), TOOL)
        # The sanitizers are slow, and what is under test has run with them.
        theirs = self.places(
            self.build(compiler, linker, "-O2", text), PLAIN_BUILD / "sdtprobe"
        )
        both = ours.keys() & theirs.keys()
        wrong = [
            f"{key}: {ours[key]}, not {theirs[key]}"
            for key in sorted(both)
            if ours[key] != theirs[key]
        ]
        assembly = output_of(
            *compiler,
            "-O2",
            "-S",
            "-",
            "-o",
            "-",
            input=source(types, only_loads=True),
        )
        for name, offset in loads_of_last(assembly).items():
            if (name, "last") in ours:
                both.add((name, "last"))
                place = re.match(
                    r"\+(\d+)\(%(sp|gpr1|r15)\)", ours[name, "last"]
                )
                # On s390x a short ends its slot, which may be loaded whole.
                if not place or int(place[1]) != (
                    offset // 8 * 8 + 6 if place[2] == "r15" else offset
                ):
                    wrong.append(f"{name}: {ours[name, 'last']}, not {offset}")
        self.assertFalse(len(wrong), "\n".join(["", *wrong]))
        return both

    def agrees(self, *compiler, linker="ld.lld"):
        compared = self.compare(compiler, linker, TYPES, "c")
        for name in COMMON:
            self.assertEqual(
                {(f"{name}_{words}_0", "last") for words in (0, 9)} - compared,
                set(),
            )
        return compared, self.compare(compiler, linker, CLASSES, "c++")

    def agrees_with_clang(self, target, *options, **how):
        if not shutil.which("clang-19"):
            raise unittest.SkipTest("clang-19 is not installed")
        compared, classes = self.agrees(
            "clang-19", f"--target={target}", *options, **how
        )
        self.assertIn(("owner_1_0", "last"), classes)
        return compared

    def test_x86_64_with_gcc(self):
        self.agrees("gcc")

    def test_i386_with_gcc(self):
        self.agrees("gcc", "-m32")

    def test_x86_64(self):
        self.assertIn(
            ("aligned_32_7_0", "last"),
            self.agrees_with_clang("x86_64-linux-gnu"),
        )

    def test_i386(self):
        self.agrees_with_clang("i386-linux-gnu")

    def test_arm64(self):
        self.assertIn(
            ("aligned_member_1_0", "x.z"),
            self.agrees_with_clang("aarch64-linux-gnu"),
        )

    def test_arm(self):
        self.agrees_with_clang("arm-linux-gnueabihf")

    def test_riscv64(self):
        self.agrees_with_clang("riscv64-linux-gnu", "-mno-relax")

    def test_ppc64le(self):
        self.agrees_with_clang("powerpc64le-linux-gnu")

    def test_s390x(self):
        self.agrees_with_clang("s390x-linux-gnu", linker="s390x-linux-gnu-ld")

    def test_structs_that_are_returned(self):
        second_word = {
            "x86_64": "%dx",
            "aarch64": "%x1",
            "riscv64": "%a1",
            "powerpc64le": "%gpr4",
            "i386": "+4($retval)",
        }
        text = (
            "struct pair { long a, z; };"
            "struct pair f(long n) { return (struct pair){ n, n + 1 }; }"
        )
        for machine, place in second_word.items():
            binary = self.build(
                [
                    "clang",
                    f"--target={machine}-linux-gnu",
                    "-w",
                    "-fPIC",
                    "-mno-relax",
                    "-xc",
                ],
                "ld.lld",
                "-O2",
                text,
            )
            self.assertEqual(
                self.fetches(binary, "f%return $retval.z")[0].split(":")[0],
                f"z={place}",
            )
        binary = self.build(
            ["clang", "--target=arm-linux-gnueabihf", "-fPIC", "-xc"],
            "ld.lld",
            "-O2",
            text,
        )
        self.fails(
            "-x",
            binary,
            "-D",
            "f%return $retval.z",
            saying="returned in memory",
        )

    @unittest.skipUnless(shutil.which("clang-19"), "clang-19 is not installed")
    def test_a_register_that_is_filled_only_after_the_entry(self):
        text = (
            "void take(long); union u { int a; float m; };"
            "long f(union u x) { take(x.a); take(x.a); return 0; }"
        )
        binary = self.build(
            ["clang-19", "--target=arm-linux-gnueabihf", "-fPIC", "-xc"],
            "ld.lld",
            "-O2",
            text,
        )
        self.assertEqual(self.fetches(binary, "f x.a"), ["a=%r0:s32"])
