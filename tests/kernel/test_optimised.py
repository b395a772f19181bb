"""Counts and values where optimisation has scattered the code."""

from common import FIXTURES, line_of
from guest import TraceTest, in_share, rows

GCC = ["./scattered.gcc-O2", "./scattered.gcc-O3"]
CLANG = ["./scattered.clang-O2"]
if (FIXTURES / "scattered.clang19").exists():
    CLANG.append("./scattered.clang19")
UNOPTIMISED = ["./scattered.gcc-O0", "./scattered.clang-O0"]


def line(tag):
    return line_of("scattered.c", tag)


class Optimised(TraceTest):
    @in_share(0)
    def test_each_inlined_call_is_one_hit(self):
        for program in GCC + CLANG:
            self.sees(program, {
                "check": 30, "append": 30, "level": 30, "fill": 1,
                "operand": 30, "mix": 4, "mirror": 1,
                "emit index": rows("index", [0, 1, 2, 3] * 3)})

    @in_share(1)
    def test_each_execution_of_a_line_is_one_hit(self):
        for program in GCC[:1] + CLANG + UNOPTIMISED:
            self.sees(program, {
                line("CALLS"): 30, line("UNROLLED"): 12, line("DECLARED"): 30,
                line("LEADING"): 10, line("TRAILING"): 10})

    @in_share(1)
    def test_a_declaration_needs_no_source(self):
        # This build names a folder that does not exist.
        self.sees("./scattered.no-source", {line("DECLARED"): 30})

    @in_share(2)
    def test_lines_of_a_template(self):
        for program in ("./generic.gcc", "./generic.clang"):
            self.sees(program, {
                line_of("generic.cc", "FIRST") + " count":
                    rows("count", [3, 2]),
                line_of("generic.cc", "ONLY A CALL"): 5})

    @in_share(2)
    def test_two_copies_at_one_address(self):
        values = sorted([*range(30), *range(100, 130)])
        self.sees(GCC[0], {"doubled": 60})
        self.ok("-x", GCC[0], "doubled value")
        self.assertEqual(
            sorted(hit["value"] for hit in self.hits(GCC[0])), values)
        self.assertEqual(len(self.ok("-l").stdout.splitlines()), 2)
        self.ok("-d", "*")
        hits, _summary = self.traced("doubled", "--", GCC[0])
        self.assertEqual(sorted(hit["args"]["value"] for hit in hits), values)
