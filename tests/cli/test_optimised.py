"""What is said of optimised code: doubts, stand-ins and missing results."""

import re
import shutil

from common import SOURCES, ToolTest, line_of, objects, output_of

GCC, CLANG = "./scattered.gcc-O2", "./scattered.clang-O2"


class Optimised(ToolTest):
    def said(self, program, probe, *options):
        return self.ok(*options, "-x", program, "-D", probe).stderr

    def build(self, command, source):
        program = self.scratch / "a"
        output_of("env", "MAKEFLAGS=", *command.split(), "-", "-o", program,
                  input=source)
        return program

    def test_exact_counts_have_no_warning(self):
        for program in (GCC, CLANG):
            for probe in ("check", "level", "fill", "mix", "emit",
                          line_of("scattered.c", "CALLS")):
                self.assertEqual(self.said(program, probe), "", probe)

    def test_a_doubt_has_its_direction(self):
        self.assertRegex(self.said(GCC, "operand"),
                         "warning: the count of operand may be too low: "
                         "in expression, some jumps")
        self.assertRegex(self.said(GCC, "doubled"),
                         "too low: in add, it has next to no code")
        program = self.build("clang -O2 -g -xc", """
            static void bump(int *p) { *p = *p * 3 + 1; }
            void all(int *p, int n) {
                for (int i = 0; i < n; i++) bump(p + i);
            }
            int main(void) {}""")
        self.assertRegex(self.said(program, "bump"), "too low: .* vectorised")

    def test_a_parameter_that_may_have_changed(self):
        self.fails("-x", GCC, "-D", "mix sum", saying="optimised out here")
        self.assertIn("warning: 'bits' may not be what the caller passed",
                      self.said(CLANG, "mirror bits"))
        self.assertEqual(self.said(CLANG, "mix sum"), "")

    def test_a_stand_in_is_named_and_warns_of_its_values(self):
        for tag, when in (("LEADING", "after"), ("TRAILING", "a statement")):
            place = line_of("scattered.c", tag)
            self.assertRegex(self.said(CLANG, place), "^[^:]*: where line")
            self.assertRegex(self.said(CLANG, place + " sink"),
                             f"warning: .* those from {when}")

    def test_only_the_compiled_source_gives_a_stand_in(self):
        place = line_of("scattered.c", "LEADING")
        arguments = ("-s", self.scratch, "-x", "./scattered.no-source", "-D")
        self.fails(*arguments, place, saying="has no code")
        shutil.copy(SOURCES / "scattered.c", self.scratch)
        self.assertEqual(len(self.ok(*arguments, place).stdout.split()), 2)
        source = self.scratch / "scattered.c"
        source.write_text(source.read_text().replace("{\n", "{\n\tf();\n"))
        self.fails(*arguments, place, saying="has no code")

    def test_no_stand_in_after_what_may_not_finish(self):
        source = self.scratch / "a.c"
        source.write_text("""#include <stdlib.h>
            #define CHECK(x) if (!(x)) return 1
            int f(int n) {
                int spare;
                if (n) {
                    srand(1);
                    CHECK(rand());
                    spare = 1;
                }
                exit(n);
                spare = 2;
            }
            int main(void) {}""")
        output_of("clang", "-O2", "-g", "-w", source, "-o", self.scratch / "a")
        for line in ("a.c:8", "a.c:11"):
            self.fails("-x", self.scratch / "a", "-D", line, saying="no code")

    def test_values_are_not_read_before_they_are_set(self):
        program = self.build("gcc -O0 -g -xc", """int main(int n) {
            int x = 5;
            do x++; while (x < n);
            }""")
        once, = self.offsets(program, "main:2")
        self.assertEqual(self.said(program, "main:2"), "")
        self.assertGreater(self.offsets(program, "main:2 x")[0], once)
        self.assertIn("may be too high", self.said(program, "main:2 x"))

    def test_an_opening_brace_without_instructions(self):
        brace = int(line_of("loops.c", "int signs(").split(":")[1]) + 1
        rows = output_of("readelf", "-WwL", "loops.clang-O2")
        self.assertRegex(rows, rf"loops\.c +{brace + 1} ")
        if not re.search(rf"loops\.c +{brace} ", rows):
            self.skipTest("this clang writes no row for the brace")
        self.assertEqual(self.offsets("./loops.clang-O2", "signs:1"),
                         self.offsets("./loops.clang-O2", "signs"))

    def test_lines_of_a_template_are_listed(self):
        listed = objects(self.ok("-x", "./generic.gcc", "--json", "-L",
                                 "total").stdout)
        probeable = {f"generic.cc:{each['line']}" for each in listed
                     if each["can_probe"]}
        self.assertLessEqual({line_of("generic.cc", "FIRST"),
                              line_of("generic.cc", "ONLY A CALL")}, probeable)

    def test_no_result_is_invented(self):
        probe = "close_up%return $retval"
        cxx = "volatile int s; void close_up() { s = 1; } int main() {}"
        for program in ("./generic.gcc", "./generic.clang"):
            self.fails("-x", program, "-D", probe, saying="returns nothing")
        rust = """#[inline(never)] fn close_up() { println!(); }
                  fn main() { close_up() }"""
        self.fails("-x", self.build("rustc -g --crate-name a", rust), "-D",
                   "a::" + probe, saying="returns nothing")
        # Without types, nothing says that there is no result.
        for command, source, scope in (
                ("g++ -O2 -g1 -xc++", cxx, ""),
                ("clang++ -O2 -g1 -fdebug-info-for-profiling -xc++", cxx, ""),
                ("rustc -C debuginfo=1 --crate-name a", rust, "a::")):
            fetch, = self.fetches(self.build(command, source), scope + probe)
            self.assertRegex(fetch, r"^arg1=(\$retval|%ax):x64$")
