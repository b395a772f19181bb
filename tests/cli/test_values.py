"""Expressions and whole values, as far as that shows without a kernel."""
from common import ToolTest, objects

C = "./whole.gcc-O2"


class Expressions(ToolTest):
    def test_as_people_type_them(self):
        clean = self.fetches(
            C, "place v=(order->id * i + sizeof(struct point))"
        )
        for typed in (
            "v=order->id*i+8UL",
            "v = order->id * i + sizeof (struct point)",
            "v='order->id * i + 8UL'",
            'v="order->id * i + 8UL"',
            "v=(\torder -> id\n* i + 010ul )",
        ):
            self.assertEqual(self.fetches(C, f"place {typed}"), clean, typed)
        self.assertEqual(
            self.fetches(C, "place (struct order *) context"),
            ["context=%si:x64"],
        )
        self.assertEqual(
            self.fetches(C, "place (short)i (PAID + 1)"),
            [r"i=%dx:s16 arg2=\2:s32"],
        )

    def test_an_error_points_at_its_place(self):
        for value, saying, status in (
            ("(i + * )", r"column 8, at '\)': expected a variable", 2),
            ("(i + 1", "column 7, at the end: expected an operator or", 2),
            ("(i = 1)", r"column 4, at '= 1\)'", 2),
            ("(i + 09)", "column 6, .* not a number", 2),
            (
                "(i + order->price)",
                (
                    r"column 11, at '->price\)': struct order has no member"
                    r" 'price'(.|\n)*prices"
                ),
                1,
            ),
            ("(1 + nothing)", "column 6, .* no variable of that name", 1),
            (
                "*(struct none *)context",
                "column 2, .* defines no struct 'none'",
                1,
            ),
            (
                "(order * 2)",
                (
                    r"column 8, .* '\*' cannot be applied to struct order\*"
                    r" and int"
                ),
                1,
            ),
            ("(order->at + 1)", "it is struct point, and not a number", 1),
            ("(1.5 % i)", "takes integers", 1),
            ("&i", "not in memory", 1),
            ("*context", "void", 1),
            ("context:bytes", "nothing says how many bytes", 1),
            ("context:bytes(order)", "a length must be an integer", 1),
            ("order->at:ipv4", "of 8 bytes, and :ipv4 takes 4", 1),
            ("order->prices[i]", "its address is computed", 1),
        ):
            with self.subTest(value=value):
                self.fails(
                    "-x",
                    C,
                    "-D",
                    f"place {value}",
                    saying=saying,
                    status=status,
                )

    def test_a_character_has_the_sign_of_char(self):
        self.assertEqual(self.fetches(C, r"place c='\xff'"), [r"c=\-1:s32"])

    def test_an_element_that_may_not_exist(self):
        lend = ("-x", "./whole.gnu", "-D")
        self.assertNotIn("@0x", self.ok(*lend, "lend days[5000]").stdout)
        self.fails(*lend, "lend &days[1]", saying="may not exist")

    def test_limits(self):
        for value, saying in (
            ("(" * 33 + "i" + ")" * 33, "more than 32 deep"),
            ("!" * 40 + "i", "more than 32 deep"),
            ("+".join("i" * 200), "more than 256 operands"),
            ("i" * 5000, "longer than 4096"),
        ):
            self.fails(
                "-x", C, "-D", f"place {value}", saying=saying, status=2
            )
        self.assertEqual(
            self.fetches(C, "place v=" + "(" * 32 + "i" + ")" * 32),
            ["v=%dx:s32"],
        )
        self.fails(
            "--max-bytes",
            65537,
            "-x",
            C,
            "-D",
            "place",
            saying="--max-bytes can be at most 65536",
            status=2,
        )

    def test_perfs_abbreviation_of_max_probes_stays(self):
        self.fails(
            "--max=1",
            "-x",
            "./formulas.gcc-O2",
            "-D",
            "widened",
            saying="too many sites",
        )

    def test_a_formula_that_has_lost_its_type_is_refused(self):
        self.fails(
            "-x",
            "./formulas.clang-O2",
            "-D",
            "halved value",
            saying="would not be certain",
        )


class Events(ToolTest):
    def test_leaves_have_readable_names(self):
        [fields] = self.fetches(C, "place o=*order")
        for field in (
            "o_id=+0(%di):s32",
            "o_at_y=+24(%di):s32",
            "o_prices=+32(%di):s64[3]",
            "o_name_data=+0(+8(%di)):x64[32]",
        ):
            self.assertIn(field, fields.split())

    def test_a_small_struct_and_a_reference_stay_one_field(self):
        self.assertEqual(self.fetches(C, "move_to to"), ["to=%di:x64"])
        self.assertEqual(
            self.fetches("./whole.gnu", "lend title"), ["title=%di:x64"]
        )

    def test_go_keeps_the_field_of_its_first_result_register(self):
        for value, field in (
            ("$retval", "r=%ax:x64"),
            ("$retval:string", "r=+0(%ax):string"),
        ):
            probe = f"main.Echo%return r={value}"
            sites = self.fetches("./whole.go-fixed", probe)
            self.assertEqual({site.split()[0] for site in sites}, {field})

    def test_sites_that_extend_a_variable_differently_are_one_event(self):
        for build in ("gcc", "clang"):
            for function, sites in (("widened", 4), ("masked", 3)):
                names = [
                    line.split()[0]
                    for line in self.define(
                        f"./formulas.{build}-O2", f"{function} value"
                    )
                ]
                self.assertEqual(
                    names, [f"p:probe_formulas/{function}"] * sites
                )

    def test_a_part_that_cannot_be_had_is_named(self):
        self.assertRegex(
            self.ok(
                "-x", "./whole.go-fixed", "-D", "main.Measure size"
            ).stderr,
            "part 'Weight', it is in %xmm0",
        )


class Listings(ToolTest):
    def listed(self, program, point):
        [scope] = objects(self.ok("--json", "-x", program, "-V", point).stdout)
        return {
            variable["name"]: variable["unavailable"]
            for variable in scope["variables"]
        }

    def test_what_can_now_be_shown(self):
        self.assertEqual(
            self.listed("./formulas.gcc-O2", "summed"), {"value": None}
        )
        self.assertEqual(
            self.listed("./whole.rust", "greet"), {"name": None, "ids": None}
        )
        self.assertIn(
            "what it points to can be shown",
            self.listed("./formulas.gcc-O2", "pointed")["value"],
        )

    def test_an_address_has_the_variables_of_the_call_inlined_there(self):
        program = "./formulas.clang-O2"
        place = f"{self.offsets(program, 'summed')[0]:#x}%offset"
        self.assertIsNone(self.listed(program, place)["value"])
        self.assertEqual(
            self.fetches(program, f"{place} value"),
            self.fetches(program, "summed value"),
        )

    def test_members(self):
        self.assertEqual(
            self.listed(C, "place order->at"),
            {"order->at.x": None, "order->at.y": None},
        )
        self.assertIn(
            "((struct order *)context)->id",
            self.listed(C, "place (struct order *)context"),
        )
        self.assertEqual(
            set(self.listed("./whole.llvm", "shelve own")),
            {"own->id", "own->pages", "own->title", "own->cover"},
        )
        self.assertEqual(
            set(self.listed("./whole.rust", "share counted")),
            {"counted.pages", "counted.title"},
        )
        self.assertEqual(self.listed(C, "place i"), {})
