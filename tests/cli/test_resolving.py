"""What -D makes of a probe, and why it refuses one."""
import os
import re
from pathlib import Path

from common import LIBC, PYTHON, ToolTest, address_of, objects, output_of


class Names(ToolTest):
    def test_definition(self):
        self.assertEqual(self.define("./calls.nopie", "work %di $arg2:string"), [
            f"p:probe_calls/work {os.getcwd()}/calls.nopie:{address_of('calls.nopie', 'work') - 0x400000:#x} "
            "arg1=%di:x64 arg2=+0(%si):string"])

    def test_event_names(self):
        for target, probe, name in (("./values.gcc-O2", "visit:6", "probe_values/visit_L6"), ("./cart", "Cart::operator+", "probe_cart/shop_Cart_operator_plus"),
                                    ("./libver.so", "g:e=calc@V1%return", "g/e__return"), ("./deep", "main.(*Tree).Walk", "probe_deep/main_Tree_Walk"),
                                    ("./markers.symbols", "%demo:gc-done", "sdt_demo/gc__done"), ("./shapes", "peek.isra.0", "probe_shapes/peek")):
            self.assertEqual(self.define(target, probe)[0].split()[0][2:], name)

    def test_field_names(self):
        (fields,) = self.fetches("./values.gcc-O2", "visit item->name:string depth:u32 item->grid[1] item->grid[2] %ax")
        self.assertEqual(re.findall(r"(\w+)=", fields), ["name", "depth_u32", "grid", "grid_1", "arg5"])

    def test_short_names(self):
        self.assertIn(f" {os.path.realpath(LIBC)}:", self.define("libc", "malloc")[0])
        self.assertIn(f" {PYTHON}:", self.ok("-x", "python3", "-D", "Py_Main", env=dict(os.environ, PATH="/usr/bin")).stdout)
        self.fails("-x", "libabsent", "-D", "f", saying="not in this folder, on PATH or among the libraries")

    def test_near_misses(self):
        self.fails("-x", "./calls.symbols", "-D", "wrok", saying=r"symbols only.*\n  did you mean: work\n")
        self.fails("-x", "./libver.so", "-D", "calc@V9", saying="it has: calc@@V2, calc@V1")
        self.fails("-x", "./zoo", "-D", "feed", saying="ambiguous(.|\n)*zoo::Animal::feed, zoo::feed")
        self.fails("-x", "./values.gcc-O2", "-D", "visit item->flag", saying="did you mean: flags")
        self.fails("-x", "./values.gcc-O2", "-D", "visit:4", saying="nearest lines.* visit:3, visit:5")
        self.fails("-x", "./values.gcc-O2", "-D", "alues.c:31", saying="no code .* alues.c")

    def test_max_probes(self):
        self.fails("--max-probes", 2, "-x", "./shapes", "-D", "twice", saying="too many sites")

    def test_every_listed_function_pastes_back(self):
        for target in ("./stripped/libver.so", "./zoo", "./cart", "./shapes", "./idioms.gcc-O2"):
            for raw in ((), ("--no-demangle",)):
                names = self.ok(*raw, "-x", target, "-F").stdout.splitlines()
                self.assertGreater(len(names), 5)
                self.ok("-x", target, *[word for name in names for word in ("-D", name)])

    def test_versions_and_signatures_are_listed_only_where_needed(self):
        self.assertEqual(self.ok("-x", "./stripped/libver.so", "-F", "calc | pick").stdout.split(), ["calc@@V2", "calc@V1", "pick"])
        self.assertEqual(self.ok("-x", "./cart", "-F", "shop*").stdout.split(),
                         ["shop::Cart::add(int)", "shop::Cart::add(long)", "shop::Cart::operator+"])


class Refusals(ToolTest):
    def test_values(self):
        for target, probe, reason in (
                ("./values.gcc-O2", "visit weight", "weight.*%xmm0"),
                ("./values.gcc-O2", "visit sum", "optimised out(.|\n)*available on lines 30-32 of values.c"),
                ("./values.gcc-O2", "visit depth:string", "pointer to or array of char"),
                ("./values.gcc-O2", "visit item->grid[4]", "outside"),
                ("./values.gcc-O2", "visit $retval", "only in a return probe"),
                ("./values.gcc-O2", "visit%return depth", "gone"),
                ("./values.gcc-O2", "use%return $retval", "returns nothing"),
                ("./calls.i386", "work word:string", "32-bit"),
                ("./shapes.symbols", "peek $arg1", "clone"),
                ("./shapes", "ghost%return", "inlined"),
                ("libc", "malloc errno", "thread-local"),
                ("libc", "time", "vDSO")):
            with self.subTest(probe):
                self.fails("-x", target, "-D", probe, saying=reason)

    def test_params_leaves_out_with_a_note(self):
        done = self.ok("-x", "./values.gcc-O2", "-D", "visit $params")
        self.assertTrue(done.stdout.endswith(" item=%di:x64 depth=%si:s32\n"))
        self.assertIn("left out 'weight'", done.stderr)

    def test_the_kernels_limits(self):
        for arguments, reason in (("%ax " * 129, "128"), ("+0(" * 15 + "%ax" + ")" * 15, "14 dereferences"), ("a" * 33 + "=%ax", "32"),
                                  ("common_pid=%ax", "reserved"), ("%si:string", "from memory"), ("%xmm0", "not a register"),
                                  ("+1000000000(" * 5 + "%ax" + ")" * 5, "63"), ("+0(%ax):u64[64] " * 7, "3072"),
                                  ("%ax:symstr", "kernel probes only"), ('\\"text"', "fault")):
            with self.subTest(arguments[:30]):
                self.fails("-x", "./calls.symbols", "-D", f"work {arguments}", saying=reason)

    def test_unsafe_places(self):
        for target, probe, reason in (("./calls.symbols", "work+1", "inside an instruction"), ("./values.debuglink.debug", "visit", "only debug"),
                                      ("./shapes.symbols", "chill.cold%return", "cold part"), ("./calls.symbols", "_start%return", "program starts"),
                                      ("./calls.symbols", "0x2000", "outside executable code"), ("./vector", "bump +0(%di)", "may have changed")):
            with self.subTest(probe):
                self.fails("-f", "-x", target, "-D", probe, saying=reason)
        self.assertEqual(self.offsets("./calls.symbols", "work+1", "--unsafe"), [address_of("calls.symbols", "work") + 1])
        self.assertEqual([self.define("./cart", "risky%return", *how)[0][0] for how in ((), ("--unsafe",))], ["p", "r"])

    def test_usage(self):
        for arguments, reason in (((), "nothing to do"), (("-l", "-d", "x"), "together"), (("--bogus",), "unknown"), (("-D", "f+"), "Semantic error"),
                                  (("-D", "f", "-x", "./shapes"), "after them"), (("--max-probes=0", "-F"), "above 0"), (("-x", "./shapes", "-F", "a &"), "malformed")):
            self.fails(*arguments, status=2, saying=reason)


class OptimisedCode(ToolTest):
    """Small programs whose right answer can be read from the source."""

    def build(self, command, source):
        output_of(*command.split(), "-", "-o", self.scratch / "a", input=source)
        return self.scratch / "a"

    def test_unrolled_inlined_copies(self):
        program = self.build("gcc -O3 -g -xc", """volatile int s; static inline void f(int v) { s = v; }
            int main(int n) { for (int i = 0; i < 4; i++) f(n + i); }""")
        self.assertEqual(len(self.define(program, "f")), 4)

    def test_another_calling_convention(self):
        program = self.build("gcc -O2 -g -xc", "__attribute__((ms_abi, noipa)) int f(int a, int b) { return a - b; } int main() { return f(1, 2); }")
        self.assertEqual(self.fetches(program, "f $arg2"), ["arg1=%dx:s32"])

    def test_arguments_in_registers_on_i386(self):
        program = self.build("gcc -m32 -O2 -g -xc", "__attribute__((regparm(2), noipa)) int f(int a, int b) { return a - b; } int main() {}")
        self.assertEqual(self.fetches(program, "f $arg2"), ["arg1=%dx:s32"])

    def test_stacks_switched_without_swapcontext(self):
        program = self.build("gcc -O2 -g -xc", "#include <ucontext.h>\nint main() { ucontext_t c; makecontext(&c, 0, 0); return setcontext(&c) + 1; }")
        self.assertEqual({line[0] for line in self.define(program, "main%return")}, {"p"})

    def test_counts_that_may_be_wrong_are_warned_of(self):
        twins = "volatile int s; __attribute__((noinline)) static int NAME(int a) { s = a * 9; return a + 5; }"
        program = self.build("gcc -O2 -g -xc", twins.replace("NAME", "f") + twins.replace("NAME", "g") + "int main(int n) { return f(n) + g(n + 1); }")
        for name, other in ("fg", "gf"):
            self.assertIn(f"{name} shares its code with {other}", self.ok("-x", program, "-D", name).stderr)
        self.assertRegex(self.ok("-x", program, "-D", "[fg]").stderr, "[fg] shares its code with [fg]")
        for name in ("strcspn", "strcsp?"):
            self.assertIn("counts twice", self.ok("-x", LIBC, "-D", name).stderr)
        program = self.build("clang -O2 -g -xc", "volatile int s; __attribute__((noinline)) int f(int a, int b) { return s = a; }"
                                                 "int main(int n, char **v) { return f(n, 2); }")
        self.assertIn("may not pass it", self.ok("-x", program, "-D", "f $arg2").stderr)

    def test_a_loop_at_the_entry_is_warned_of(self):
        for body in ("", 'asm volatile(".fill 200, 1, 0x90");'):
            program = self.build("gcc -O2 -g -fno-align-loops -xc",
                                 f"__attribute__((noipa)) void spin(volatile int *p) {{ do {{ {body} }} while (*p); }}"
                                 "int main(int n) { spin(&n); }")
            for name in ("spin", "spi?"):
                self.assertIn("each turn of that loop", self.ok("-x", program, "-D", name).stderr)
            self.assertNotIn("loop", self.ok("-x", program, "-D", "mai?").stderr)
        self.assertIn("as in a loop", self.ok("-x", LIBC, "-D", "fts_lfre?").stderr)
        # Its copies in cold parts are jumped to from landing pads, which is no loop.
        self.assertNotIn("loop", self.ok("-x", LIBC, "-D", "_IO_acquire_lock_fct").stderr)

    def test_result_that_llvm_removed(self):
        program = self.build("clang -O2 -g -xc", "volatile int s; __attribute__((noinline)) static int f(int a) { s = a; return 42; }"
                                                 "int main(int n, char **v) { return f(n); }")
        self.fails("-x", program, "-D", "f%return $retval", saying="removed")

    def test_globals_are_looked_up_in_the_functions_scope(self):
        program = self.build("g++ -g -xc++", "int g; namespace a { int g; int f() { return g; } } struct S { int g; int m(); };"
                                             "int S::m() { return g; } int main() {}")
        self.assertEqual(self.fetches(program, "a::f g"), [f"g=+{address_of(program, '_ZN1a1gE') - address_of(program, '_ZN1a1fEv')}(%ip):s32"])
        self.fails("-x", program, "-D", "S::m g", saying="this->g")

    def test_exceptions_in_a_stripped_static_runtime(self):
        library = self.build("g++ -O2 -shared -fPIC -s -static-libstdc++ -static-libgcc -Wl,--exclude-libs,ALL -xc++",
                             'extern "C" int f(int n) { if (n) throw n; return 1; }')
        self.assertEqual({line[0] for line in self.define(library, "f%return")}, {"p"})

    def test_version_that_forwards_counts_once(self):
        self.assertEqual(self.offsets(LIBC, "regexec"), self.offsets(LIBC, "regexec@@GLIBC_2.3.4"))


class DebianBinaries(ToolTest):
    def test_markers_agree_with_readelf(self):
        for path in (PYTHON, "/usr/lib/x86_64-linux-gnu/libstdc++.so.6", max(Path("/usr/lib/postgresql").glob("*/bin/postgres")),
                     *Path("/usr/lib/jvm").glob("java-*-openjdk-*/lib/server/libjvm.so")):
            loads = [[int(n, 16) for n in load] for load in re.findall(r"LOAD +(\w+) (\w+) \w+ (\w+)", output_of("readelf", "-lW", path))]

            def offset(text):
                return next((int(text, 16) - start + at for at, start, size in loads if 0 <= int(text, 16) - start < size), 0) * bool(int(text, 16))

            notes = re.findall(r"Location: (\w+), Base: \w+, Semaphore: (\w+)", output_of("readelf", "-nW", path))
            defined = [re.search(r":(0x\w+)(?:\((\w+)\))?", line.split()[1]).groups("0") for line in self.define(path, "%*:*")]
            self.assertEqual(sorted((int(a, 16), int(b, 16)) for a, b in defined), sorted((offset(a), offset(b)) for a, b in notes))
            self.assertEqual(len(objects(self.ok("-x", path, "-S", "--json").stdout)), len(notes))

    def test_no_site_in_libc_is_on_an_instruction_that_the_kernel_mishandles(self):
        code = dict(re.findall(r"^ +(\w+):\t[^\t]+\t(.*)", output_of("objdump", "-d", "-w", LIBC), re.M))
        done = self.ok("--no-inlines", "-v", "-x", LIBC, "-D", "*")
        firsts = {code[line.rsplit(":0x")[1]].split()[0] for line in done.stdout.splitlines()}
        self.assertEqual(firsts & {"lock", "vpbroadcastb", "vpbroadcastd", "vmovd", "vpxor", "vpxorq", "vmovdqu", "vmovdqu64", "vzeroupper"}, set())
        self.assertRegex(done.stderr, "moved from __memset_evex_unaligned .*would skip")

    def test_shared_ifunc_implementations_are_named(self):
        for name in ("memcpy", "mem*"):
            self.assertRegex(self.ok("-x", LIBC, "-D", name).stderr, "memcpy shares implementations with memmove")


class Architectures(ToolTest):
    def test_parameters_markers_and_returns(self):
        for target, first, second, high in (("aarch64-linux-gnu", "x0", "x1", 3), ("powerpc64le-linux-gnu", "gpr3", "gpr4", 3),
                                            ("s390x-linux-gnu", "r2", "r3", 0), ("riscv64-linux-gnu", "a0", "a1", 3), ("arm-linux-gnueabihf", "r0", "r1", 3)):
            with self.subTest(target):
                bits = 32 if target.startswith("arm-") else 64
                self.assertEqual(self.fetches(f"./foreign.{target}", "measure $arg2 point->x point->high"),
                                 [f"arg1=%{second}:s{bits} x=+0(%{first}):s32 high=+4(%{first}):b5@{high}/8"])
                self.assertRegex(self.fetches(f"./foreign.{target}", "%measured")[0],
                                 rf"^arg1=%{second}:s{bits} arg2=(%\w+|\+0\(%\w+\)):s32 arg3=\\7:s32$")
                self.assertEqual(self.fetches(f"./foreign.{target}", "measure%return $retval"), ["arg1=$retval:s32"])

    def test_debian_libcs(self):
        for triplet, entry in (("aarch64-linux-gnu", 0), ("powerpc64le-linux-gnu", 8), ("s390x-linux-gnu", 0), ("riscv64-linux-gnu", 0)):
            with self.subTest(triplet):
                libc = f"/usr/{triplet}/lib/libc.so.6"
                symbols = output_of("readelf", "--dyn-syms", "-W", libc)
                self.assertEqual(self.offsets(libc, "malloc"), [int(re.search(r": (\w+) .* malloc@", symbols)[1], 16) + entry])
                if resolver := re.search(r": (\w+) .*IFUNC.* strlen@", symbols):
                    self.assertNotIn(int(resolver[1], 16) + entry, self.offsets(libc, "strlen"))
                self.assertEqual({line[0] for line in self.define(libc, "dlopen%return")}, {"p"})
        self.fails("-x", "/usr/arm-linux-gnueabihf/lib/libc.so.6", "-D", "malloc", saying="Thumb")


class AnotherMachinesKernel(ToolTest):
    def test_dwarf(self):
        self.assertEqual(self.ok("-k", "fake-vmlinux", "-D", "counted_read file->mode file->name:string@user reads").stdout,
                         "p:probe/counted_read counted_read+0 mode=+0(%di):b3@4/8 name=+0(+8(%di)):ustring reads=@reads:s64\n")
        self.assertRegex(self.ok("-k", "fake-vmlinux", "-D", "account count").stdout, r"^p:probe/account counted_read\+\d+ count=%si:s64\n$")
        self.fails("-k", "fake-vmlinux", "-D", "counted_init", saying="init code")

    def test_btf(self):
        self.assertEqual(self.ok("-k", "fake-vmlinux.btf", "-D", "counted_read $params file->mode", "-D", "counted_read%return $retval").stdout,
                         "p:probe/counted_read counted_read+0 file=%di:x64 count=%si:s64 mode=+0(%di):b3@4/8\n"
                         "r:probe/counted_read__return counted_read+0 arg1=$retval:s64\n")

    def test_user_pointers_by_their_type(self):
        module = self.scratch / "m.ko"
        output_of("clang", "-O2", "-g", "-c", "-xc", "-", "-o", module, input="""
            #define __user __attribute__((btf_type_tag("user")))
            int f(const char __user *path, int __user *out) { return *path + *out; }""")
        self.assertEqual(self.ok("-m", module, "-D", "f p=path:string out[1]").stdout, "p:probe/f m:f+0 p=+u0(%di):ustring out=+u4(%si):s32\n")

    def test_modules_compressed_or_not(self):
        for name in ("module.ko", "module.ko.xz", "module.ko.zst"):
            self.assertEqual(self.ok("-m", name, "-D", "counted_init level", "-D", "counted_read file->flags").stdout,
                             "p:probe/counted_init counted:counted_init+0 level=%di:s32\n"
                             "p:probe/counted_read counted:counted_read+0 flags=+0(%di):b4@0/8\n")

    def test_bootconfig(self):
        self.assertEqual(self.ok("-k", "fake-vmlinux", "--bootconfig", "-D", "counted_read%return $retval").stdout,
                         'ftrace.event.kprobes.counted_read__return.probes = "counted_read+0%return arg1=$retval:s64"\n')
        self.assertIn('"counted_init+0"', self.ok("-k", "fake-vmlinux", "--bootconfig", "-D", "counted_init").stdout)


class Browsing(ToolTest):
    def test_lines(self):
        lines = self.ok("-x", "./values.clang-O2", "-L", "visit:4+2").stdout.splitlines()
        self.assertRegex(lines[0], r"^<visit@/.*/values\.c:4>$")
        self.assertEqual(lines[1:], [" " * 9, "      5  \tuse(sum);"])

    def test_source_folder(self):
        (self.scratch / "values.c").write_bytes(b"\xef\xbb\xbf" + b"moved\x1b\r\n" * 40)
        self.assertIn("     31  moved\\x1b\n", self.ok("-s", self.scratch, "-x", "./values.gcc-O2", "-L", "values.c:31-31").stdout)

    def test_variables(self):
        self.assertEqual(self.ok("-x", "./values.gcc-O0", "-V", "visit").stdout,
                         "Available variables at visit\n\t@<visit+0>\n\t\tdouble\tweight\n\t\tint\tdepth\n\t\tstruct item*\titem\n")
        text = self.ok("-x", "./values.gcc-O2", "-V", "visit", "--range", "--externs").stdout
        self.assertRegex(text, r"\t\t\[INV\]\tlong int\tsum\t@<visit\+\[\d+-\d+\]>\n\t\t\[EXT\]\tlong int\ttotal\n")

    def test_markers(self):
        self.assertRegex(self.ok("-x", "./markers.symbols", "-S", "index*").stdout,
                         r"^%demo:indexed\n    at 0x\w+ \(indexed\+0\), semaphore 0x\w+, \$arg1:s64\(unavailable\) \$arg2:s64\n$")
