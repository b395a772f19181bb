"""Whole values of added events, which the notes' formulas put together."""
import re

from common import FIXTURES
from guest import events, in_share
from shown import ValueTest


@in_share(2)
class Recordings(ValueTest):
    ADD = """sdtprobe -q -x $FIXTURES/whole.gcc-O2 -a 'place o=*order' \
        -a 'doubt v=*number' -a 'move_to to' \
        -x $FIXTURES/formulas.gcc-O2 -a 'widened value' \
        -x $FIXTURES/whole.go-pie -a 'main.Lookup key ids' \
        -a 'main.Lookup%return r=$retval'
        """
    RUN = """sh -c 'cd $FIXTURES
        ./whole.gcc-O2; ./formulas.gcc-O2; ./whole.go-pie'"""
    SHOWN = [
        'o={id=7,name="fig",state=PAID,at={x=3,y=-4},'
        "prices={10,20,30},next=0x0}"
    ] * 3 + [
        "to=0xffffff3800000064",
        "v=(fault)",
        "v=0?",
        "v=0?",
        "v=0",
        "value=-7",
        "value=249",
        "value=10",
        "value=-7",
        'key="ann" ids={1,2,3}',
        "r={3,nil}",
        'key="bo" ids={}',
        'r={0,*errors.errorString("no such order")}',
    ]

    @staticmethod
    def shown(text):
        return re.findall(
            r"(?:place|doubt|move_to|widened|main_Lookup\w*): +(.*) \[\S+\]$",
            text,
            re.M,
        )

    def test_both_readers_and_a_later_trace(self):
        self.randomise_addresses()
        self.shell(self.ADD)
        self.assertEqual(len(events()), 6)
        live = self.shell(
            f"sdtprobe --trace --buffer-size 256 -e 'probe_*:*' -- {self.RUN}"
        )
        self.assertEqual(re.findall(r"  \w+: (.*)", live), self.SHOWN)
        self.shell(
            f"""trace-cmd record -e 'probe_*:*' -c -F once-recording {self.RUN}
            perf record -q -o perf.data -e 'probe_*:*' {self.RUN}
            sdtprobe -q -d '*' """
        )
        for reader in ("trace-cmd report", "perf script"):
            self.assertEqual(
                self.shown(self.shell(reader)), self.SHOWN, reader
            )

    def test_without_the_formulas_no_leaf_passes_for_a_value(self):
        self.shell(self.ADD)
        fields = {
            event: rows
            for event, rows in reversed(
                self.record(
                    "sh",
                    "-c",
                    f"{FIXTURES}/whole.gcc-O2; {FIXTURES}/whole.go-pie",
                )
            )
        }
        self.assertLessEqual(
            {
                "o_id": 7,
                "o_state": 1,
                "o_at_y": -4,
                "o_prices": "{10,20,30}",
            }.items(),
            fields["place"].items(),
        )
        self.assertEqual(
            (
                fields["main_Lookup"]["key_len"],
                fields["main_Lookup__return"]["r"],
            ),
            (3, 3),
        )
        self.assertFalse(
            {"o", "key", "ids"}
            & {name for rows in fields.values() for name in rows}
        )

    def test_replace_sees_a_new_formula_over_the_same_fields(self):
        self.ok("-x", "./whole.gcc-O2", "mix v=a+c")
        self.assertIn(
            "unchanged",
            self.ok(
                "--json", "--replace", "-x", "./whole.gcc-O2", "mix v=a+c"
            ).stdout,
        )
        self.assertIn(
            "replaced",
            self.ok(
                "--json", "--replace", "-x", "./whole.gcc-O2", "mix v=a-c"
            ).stdout,
        )

    def test_a_cached_probe_keeps_its_formula(self):
        self.shell(
            """cp $FIXTURES/whole.gcc-O2 bare
            sdtprobe -q --cache -x ./bare -D 'place order->at:whole'
            strip -g bare"""
        )
        self.assertEqual(
            self.lines(self.scratch / "bare", "place order->at:whole"),
            ["place: at={x=3,y=-4}"] * 3,
        )
