"""What is said of C++ templates, and of Go's wrappers and results."""

import unittest

from common import FIXTURES, ToolTest

needs_clang_19 = unittest.skipUnless(
    (FIXTURES / "constrained.clang").exists(), "clang-19 is not installed"
)


class Languages(ToolTest):
    def said(self, target, probe):
        return self.run_tool("-x", target, "-D", probe).stderr

    @needs_clang_19
    def test_templates_are_listed_as_they_are_for_gcc(self):
        listings = [
            [
                name
                for name in self.ok(
                    "-x", f"./constrained.{build}", "-F"
                ).stdout.splitlines()
                if "Runner" not in name
            ]
            for build in ("gcc", "clang")
        ]
        self.assertIn("app::show<long, 0>", listings[0])
        self.assertEqual(*listings)

    @needs_clang_19
    def test_events_and_sites_have_source_names(self):
        self.assertIn(
            "/app_Runner_run ",
            self.define(
                "./constrained.clang", "app::Runner::run", "--no-inlines"
            )[0],
        )
        self.assertIn(
            "at app::by_concept<int>:",
            self.said("./constrained.clang", "app::by_concept nothing"),
        )

    @needs_clang_19
    def test_a_name_that_nothing_can_tell_is_warned_of(self):
        for probe in ("app::Runner::run", "app::show(long)", "app::Run*"):
            self.assertIn(
                "may be missed", self.said("./constrained.symbols", probe)
            )
        for probe in ("app::show", "app::by_*"):
            self.assertEqual(self.said("./constrained.symbols", probe), "")

    def test_operators_that_are_templates(self):
        for name in ("operator()", "operator<"):
            self.assertEqual(
                len(self.define("./constrained.gcc", f"app::Box::{name}")), 1
            )

    def test_a_function_that_was_optimised_away(self):
        self.fails(
            "-x",
            "./constrained.gcc",
            "-D",
            "app::vanished",
            saying="app::vanished was optimised away",
        )
        self.fails(
            "-x",
            "./constrained.gcc",
            "-D",
            "other::vanished",
            saying="no function",
        )
        self.fails(
            "--no-inlines",
            "-x",
            "./constrained.gcc",
            "-D",
            "app::folded",
            saying="inlined copies were left out",
        )

    def test_a_class_that_gcc_may_pass_by_reference_is_refused(self):
        self.fails(
            "-x",
            "./passing.gcc",
            "-D",
            "hold last $stack",
            saying="hidden reference",
        )

    def test_part_of_a_go_result_is_warned_of(self):
        self.assertRegex(
            self.said("./wrappers", "main.Lookup%return $retval:x64"),
            "warning: .* 2 results",
        )
        self.assertRegex(
            self.said("./wrappers", "main.Label%return +0($retval)"),
            "warning: .* string.* first register",
        )
        for function in ("Twice", "Lookup", "Label"):
            self.assertEqual(
                self.said("./wrappers", f"main.{function}%return $retval"), ""
            )

    def test_go_wrappers_and_dictionaries_are_warned_of(self):
        for program in ("./wrappers", "./wrappers.stripped"):
            self.assertIn(
                "direct calls do not pass through it",
                self.said(program, "main.(*Meter).Read"),
            )
            self.assertIn(
                "$arg1 is Go's dictionary",
                self.said(program, "main.Twice $arg2"),
            )
            self.assertEqual(self.said(program, "main.Meter.Read $arg3"), "")

    def test_a_lone_part_of_a_go_value_is_not_taken_for_the_whole(self):
        self.fails(
            "-x",
            "./wrappers",
            "-D",
            "main.Overflow+5 late.len",
            saying="only one part",
        )
