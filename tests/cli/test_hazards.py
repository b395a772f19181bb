"""Programs that a probe would harm are known by their code, and no others."""
from common import LIBC, ToolTest, output_of


class Hazards(ToolTest):
    def kinds(self, program, function):
        return {line[0] for line in self.define(program, f"{function}%return")}

    def test_stack_switches(self):
        for build in ("plain", "exchange", "jump", "stripped", "i386",
                      "shared", "arm64"):
            with self.subTest(build):
                self.assertEqual(self.kinds(f"./fibers.{build}", "step"),
                                 {"p"})

    def test_compilers_loads_of_the_stack_pointer_are_no_switch(self):
        for build in ("gcc-O0", "gcc-O2", "clang-O0", "clang-O2", "i386",
                      "static", "arm64"):
            with self.subTest(build):
                self.assertEqual(self.kinds(f"./grows.{build}", "step"), {"r"})
        self.assertEqual(self.kinds(LIBC, "mkdir"), {"r"})

    def test_programs_that_forbid_themselves_system_calls(self):
        for build, kind in (("dispatch", "p"), ("raw", "p"), ("strict", "p"),
                            ("stripped", "p"), ("none", "r")):
            with self.subTest(build):
                self.assertEqual(self.kinds(f"./confined.{build}", "work"),
                                 {kind})

    def test_a_file_that_can_move_its_code_is_warned_of_once(self):
        said = self.ok("-x", "./mover", "-D", "tick", "-D", "stays").stderr
        self.assertRegex(said, r"^sdtprobe: warning: .*mover can move.*\n$")
        self.assertEqual(self.ok("-x", "./grows.static", "-D", "step").stderr,
                         "")


class Remarks(ToolTest):
    def test_routine_ones_need_verbose(self):
        for program, probe, remark in (
                ("./fibers.plain", "step%return", "return instructions"),
                ("./vector", "spread", "moved from"),
                ("./values.gcc-O0", "visit depth", "after its prologue"),
                (LIBC, "strlen", "is an IFUNC")):
            asking = ("-x", program, "-D", probe)
            self.assertNotIn(remark, self.ok(*asking).stderr)
            self.assertIn(remark, self.ok("-v", *asking).stderr)

    def test_one_for_all_the_sites_of_a_function(self):
        source, program = self.scratch / "two.c", self.scratch / "two"
        source.write_text("""volatile double sink;
            static inline void scale(double factor) { sink *= factor; }
            void one(double x) { scale(x); }
            void other(double x) { sink = 0; scale(x); }""")
        output_of("gcc", "-O2", "-g", "-shared", "-fPIC", source,
                  "-o", program)
        asking = ("-x", program, "-D", "scale $params")
        self.assertRegex(self.ok(*asking).stderr,
                         r"^.*left out 'factor'.*likewise in 1 more .*\n$")
        self.assertEqual(self.ok("-v", *asking).stderr.count("left out"), 2)

    def test_hints_lead_somewhere(self):
        self.fails("-x", "./calls.symbols", "-D", "work $arg1->size",
                   saying=r"\+OFFSET\(\$arg1\)")
        self.fails("--unsafe", "-x", "./hazards", "-D", "look_u*%return",
                   saying="--unsafe, with a name in place of the wildcard")
