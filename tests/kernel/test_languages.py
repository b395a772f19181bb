"""Names that do not demangle, Go's wrappers, and hidden parameters."""

import unittest

from common import FIXTURES, line_of
from guest import GuestTest, in_share, rows

needs_clang_19 = unittest.skipUnless(
    (FIXTURES / "constrained.clang").exists(), "clang-19 is not installed"
)
# $stack keeps a probe at the entry of unoptimised code, where the convention
# is all there is to go by.
AT_ENTRY = "at=$stack"


class Languages(GuestTest):
    @in_share(0)
    @needs_clang_19
    def test_templates_that_do_not_demangle(self):
        put = "app::Box::put(int, app::Box<int> const*) const"
        self.sees(
            "./constrained.clang",
            {
                "app::show": 4,
                "app::show(long) n": rows("n", [3]),
                "app::show<int, 0>:2 n": rows("n", [1, 2]),
                "app::fold* n": rows("n", [4, 5]),
                "app::by_concept n": rows("n", [6]),
                "app::by_clause n": rows("n", [7]),
                f"{put} n": rows("n", [8]),
                "app::Box::operator()": 1,
                "app::Box::operator<": 1,
                "app::Runner::run n": rows("n", [11]),
            },
        )
        self.sees(
            "./constrained.symbols",
            {"app::show": 4, "app::by_clause n=$arg1:s32": rows("n", [7])},
        )

    @in_share(0)
    @needs_clang_19
    def test_frame_base_of_several_operations(self):
        self.sees(
            "./frame_base",
            {line_of("frame_base.c", "PARSED") + " n": [{"n": 42}]},
        )

    @in_share(1)
    def test_a_call_through_a_go_wrapper_counts_once(self):
        calls = {
            "main.(*Stack).Push": ("item", [6, 7, 8, 9]),
            "main.(*Stack).Skip": ("count", [1, 2]),
            "main.Twice": ("n", [3, 4]),
            "main.Descend": ("depth", [2, 1, 0]),
            "main.Unwind": ("depth", [2, 1, 0]),
            "main.Meter.Read": ("n", [1, 2, 3, 4]),
        }
        self.sees(
            "./wrappers",
            {
                **{
                    f"{function} {name}": rows(name, values)
                    for function, (name, values) in calls.items()
                },
                "main.Meter.Peek": 2,
                "main.Twice%return r=$retval": rows("r", [6, 8]),
                line_of("wrappers.go", "PUSHED"): 4,
            },
        )
        # Without DWARF, inlined calls cannot be seen.
        del calls["main.Unwind"]
        self.sees(
            "./wrappers.stripped",
            {function: len(values) for function, (_, values) in calls.items()},
        )
        self.ok(
            "-x",
            "./wrappers.stripped",
            "-a",
            "main.*Read*",
            "-a",
            "main.*Peek",
        )
        self.assertEqual(len(self.hits("./wrappers.stripped")), 6)

    @in_share(2)
    def test_go_parameters(self):
        truths = {
            "encoding/json.Unmarshal data.len": [{"len": 5}],
            "main.Spread mixed.Flag mixed.Name.len "
            "small=mixed.Small[0] two=pair[1] list.cap last": [
                {
                    "Flag": 1,
                    "len": 3,
                    "small": -3,
                    "two": 2,
                    "cap": 4,
                    "last": 11,
                }
            ],
            "main.Overflow last late.len after": [
                {"last": 15, "len": 4, "after": 16}
            ],
            "main.Escape moved next": [{"moved": 13, "next": 14}],
            line_of("wrappers.go", "PADDED")
            + " gaps.B gaps.C gaps.D": [{"B": 2, "C": 3, "D": 4}],
        }
        for program in ("./wrappers", "./wrappers.debug"):
            self.sees(program, truths)

    @in_share(2)
    def test_hidden_parameters_and_alignment(self):
        truths = {
            "Derived::Derived last": {"last": 9},
            "align wide.first last": {"first": 6, "last": 9},
        }
        only_clang_says = {
            "hold holder.owner.id last": {"id": 7, "last": 9},
            "own last": {"last": 9},
        }
        for program, probes in (
            ("./passing.gcc", truths),
            ("./passing.clang", {**truths, **only_clang_says}),
        ):
            self.ok(
                "-x",
                program,
                *[
                    word
                    for probe in probes
                    for word in ("-a", f"{probe} {AT_ENTRY}")
                ],
            )
            hits = [
                {name: hit[name] for name in hit if name != "at"}
                for hit in self.hits(program)
            ]
            self.assertCountEqual(hits, probes.values())
            self.ok("-d", "*")
        self.sees("./passing.clang", {"own%return $retval.id": [{"id": 8}]})
