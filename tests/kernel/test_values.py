"""Values in C and the kernel. The fixtures' comments have the truths."""
from pathlib import Path

from guest import in_share, on_both_engines
from shown import ValueTest

ORDER = {
    "id": 7,
    "name": "fig",
    "state": "PAID",
    "at": {"x": 3, "y": -4},
    "prices": [10, 20, 30],
    "next": 0,
}
ZEROES = {
    "id": 0,
    "name": None,
    "state": "OPEN",
    "at": {"x": 0, "y": 0},
    "prices": [0, 0, 0],
    "next": 0,
}
TAINTED = Path("/proc/sys/kernel/tainted")


@on_both_engines
class C(ValueTest):
    @in_share(0)
    def test_expressions_and_whole_values(self):
        for build in ("gcc-O0", "gcc-O2", "gcc-nopie", "clang-O2"):
            self.shows(
                f"./whole.{build}",
                {
                    "place *order": [{"order": ORDER}] * 3,
                    "place ((struct order *)context)->id "
                    "n=((struct order *)context)->name:string": [
                        {"id": 7, "n": "fig"}
                    ]
                    * 3,
                    "place a=(order->at.x * order->at.y + i) "
                    "b=(i > 1 ? PAID : LOST) c=(i) - 1": [
                        {"a": -12, "b": -1, "c": -1},
                        {"a": -11, "b": -1, "c": 0},
                        {"a": -10, "b": 1, "c": 1},
                    ],
                    "place d=(char *)&order->at - (char *)order "
                    "e=*(order->prices + 2) f=(*&origin) "
                    "g=(&origin != NULL)": [
                        {"d": 20, "e": 30, "f": {"x": 5, "y": 6}, "g": 1}
                    ]
                    * 3,
                    "move_to to:whole by": [
                        {
                            "to": {"x": 100, "y": -200},
                            "by": {"first": 1, "second": -2},
                        }
                    ],
                    "both%return": [{"retval": {"first": 8, "second": 9}}],
                    "inspect *odd": [
                        {
                            "odd": {
                                "tag": "full",
                                "small": -2,
                                "wide": 70000,
                                "is_set": True,
                                "number": 0x01020304,
                                "bytes": [4, 3, 2, 1],
                                "share": 0.25,
                                "grid": [[1, 2], [3, -4]],
                                "huge": -(2**100),
                                "callback": 0,
                                "rest": [],
                            },
                            "cut": ["odd"],
                        }
                    ],
                    "mix q=a/b l=a<c s=a>>1 f=1.5*a": [
                        {"q": 0, "l": 0, "s": -4, "f": -10.5},
                        {
                            "q": None,
                            "l": 0,
                            "s": 3,
                            "f": 10.5,
                            "unreadable": ["q"],
                        },
                    ],
                    "dial a=four->sin_addr:ipv4 p=four->sin_port:be16 "
                    "b=six:ipv6 c=address:ipv4": [
                        {
                            "a": "192.0.2.1",
                            "p": 8080,
                            "b": "2001:db8::1",
                            "c": "192.0.2.1",
                        }
                    ],
                },
            )

    def test_nothing_is_padded_cut_or_guessed_in_silence(self):
        def fault(name):
            return {name: None, "unreadable": [name]}

        def wild_then_zero(name):
            """Only BPF can tell a failed read from a page of zeroes."""
            if self.engine == "bpf":
                return [fault(name), {name: 0}]
            return [{name: 0, "unverified": [name]}] * 2

        tainted = TAINTED.read_text()
        self.shows(
            "./whole.gcc-O2",
            {
                "doubt *order": [fault("order")] * 2 + [{"order": ZEROES}] * 2,
                "doubt *number": (
                    [fault("number"), *wild_then_zero("number"), {"number": 0}]
                ),
                "doubt order->id": [
                    fault("id"),
                    fault("id") if self.engine == "bpf" else {"id": 0},
                    {"id": 0},
                    {"id": 0},
                ],
                "doubt n=(order && order->next)": (
                    [{"n": 0}, *wild_then_zero("n"), {"n": 0}]
                ),
                "send_bytes b=buffer:bytes(length)": [
                    {"b": "GET"},
                    {"b": "a\0b"},
                    {"b": "x" * 256, "cut": ["b"]},
                    {"b": "end"},
                    {"b": None, "unreadable": ["b"]},
                ],
                "count *numbers": [
                    {"numbers": list(range(64)), "cut": ["numbers"]}
                ],
            },
        )
        self.assertEqual(TAINTED.read_text(), tainted)

    @in_share(0)
    def test_the_limit_can_be_raised_as_far_as_a_record_has_room(self):
        bytes_asked = "send_bytes b=buffer:bytes(length > 3 ? length : 0)"
        self.shows(
            "./whole.gcc-O2",
            {
                bytes_asked: (
                    [{"b": ""}] * 2 + [{"b": "x" * 300}] + [{"b": ""}] * 2
                ),
                "count *numbers": [{"numbers": list(range(100))}],
            },
            "--max-bytes",
            65536,
        )
        many = "count " + " ".join(
            f"n{index}=*(numbers + {index})" for index in range(30)
        )
        [hit], _summary = self.traced(
            "-x", "./whole.gcc-O2", many, "--", "./whole.gcc-O2"
        )
        self.assertEqual(
            hit["args"]["n0"], list(range(len(hit["args"]["n0"])))
        )
        self.assertIn("n0", hit["cut"])
        self.assertEqual(len(hit["args"]["n0"]) == 64, self.engine == "bpf")

    @in_share(0)
    def test_types_from_another_unit_or_a_library(self):
        invoice = {"number": 42, "total": 99}
        for program in ("./whole.gcc-O2", "./whole.library"):
            self.shows(
                program,
                {
                    "file_away *invoice *(invoice_t *)same invoice->total": [
                        {"invoice": invoice, "same": invoice, "total": 99}
                    ]
                },
            )

    @in_share(0)
    def test_released_numbers_stay_in_json_and_text_shows_the_contents(self):
        self.shows(
            "./whole.gcc-O2",
            {"move_to to": [{"to": (-200 << 32 | 100) % 2**64}]},
        )
        self.assertEqual(
            self.lines(
                "./whole.gcc-O2",
                "move_to",
                "send_bytes b=buffer:bytes(length < 4 ? length : 2)",
            )[:3],
            [
                "move_to: to={x=100,y=-200} by={first=1,second=-2}",
                'send_bytes: b="GET"',
                r'send_bytes: b="a\x00b"',
            ],
        )

    @in_share(0)
    def test_what_the_compiler_computed(self):
        def rows(*values):
            return [{"value": value} for value in values]

        both = {
            "summed value": rows(34),
            "inverted value": rows(-15),
            "widened value": rows(-7, 249, 10, -7),
            "masked value": rows(249, 4294967289, 9),
            "paired value": rows({"first": 11, "second": 12}),
        }
        self.shows("./formulas.clang-O2", both)
        self.shows(
            "./formulas.gcc-O2",
            {**both, "smaller value": rows(4), "pointed *value": rows(14)},
        )
        self.sees("./formulas.gcc-O2", {"masked value": both["masked value"]})


@on_both_engines
class Kernel(ValueTest):
    def test_system_calls_by_name_and_errors(self):
        text = self.ok(
            "--trace",
            "--buffer-size",
            1024,
            "-a",
            "sys_mkdir",
            "-a",
            "sys_write fd buf:bytes(count)",
            "-a",
            "filename_create%return",
            "-a",
            "sys_mkdir%return",
            "-a",
            (
                "vfs_write p=((struct file *)$arg1)->f_path k=(count +"
                " PIDTYPE_TGID)"
            ),
            "--",
            "busybox",
            "sh",
            "-c",
            "mkdir /no/such 2>/dev/null; printf 'a%sb' - >/dev/null",
        ).stdout
        self.assertRegex(
            text, r'sys_mkdir: regs=0x\w+ pathname="/no/such" mode=511\n'
        )
        self.assertIn("filename_create__return: retval=-2 (ENOENT)\n", text)
        self.assertIn("sys_mkdir__return: retval=-2 (ENOENT)\n", text)
        self.assertIn('sys_write: fd=1 buf_bytes="a-b"\n', text)
        self.assertRegex(
            text, r"vfs_write: p=\{mnt=0xffff\w+,dentry=0xffff\w+\} k=4\n"
        )

    def test_a_failed_read_is_not_what_was_in_the_buffer(self):
        hole = "0xffff800000001000"
        hits, _summary = self.traced(
            f"vfs_write a=*(struct path *){hole} n=*(long *)({hole} + 8)"
            " b=(void *)file->f_pos:bytes(8) c=(file->f_pos) d=buf:bytes(2)",
            *("--buffer-size", 256, "--", "busybox", "echo", "ok"),
        )
        self.assertEqual(
            [(hit["args"], hit.get("unverified")) for hit in hits],
            [({"a": None, "n": None, "b": None, "c": 0, "d": "ok"}, None)],
        )

    @in_share(1)
    def test_a_32_bit_caller(self):
        hits, _summary = self.traced(
            "sys_exit_group error_code", "--", "./calls.i386"
        )
        self.assertEqual([hit["args"] for hit in hits], [{"error_code": 0}])
