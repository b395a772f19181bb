"""Whole values in C++, Go and Rust. The fixtures have the truths."""
import re

from guest import in_share, on_both_engines
from shown import ValueTest

GO_ORDER = {
    "ID": 7,
    "Name": "fig",
    "At": {"X": 3, "Y": -4},
    "Tags": ["a", "bc"],
    "Owner": 0,
}
BOOK = {"id": 3, "pages": 320, "title": "Emma", "cover": "Hard"}


@in_share(1)
@on_both_engines
class Languages(ValueTest):
    def test_cxx(self):
        for library in ("gnu", "llvm"):
            self.shows(
                f"./whole.{library}",
                {
                    "lend title:whole reader days:whole": [
                        {"title": "Emma", "reader": "ann", "days": [1, 2, 3]},
                        {
                            "title": "A Tale of Two Cities, Volume One",
                            "reader": "bo",
                            "days": [],
                        },
                    ],
                    "lend d=days[1] t=title:bytes(2)": [
                        {"d": 2, "t": "Em"},
                        {"d": None, "t": "A ", "unreadable": ["d"]},
                    ],
                    "shelve shared:whole own:whole": [
                        {"shared": BOOK, "own": BOOK},
                        {"shared": None, "own": None},
                    ],
                    "shelve shared->pages own->title "
                    "h=(own->cover == shop::Cover::Hard) "
                    "c=((Book *)shared)->id": [
                        {"pages": 320, "title": "Emma", "h": 1, "c": 3},
                        {
                            "pages": None,
                            "title": None,
                            "h": None,
                            "c": None,
                            "unreadable": ["pages", "title", "h", "c"],
                        },
                    ],
                    "perhaps most:whole name:whole": [
                        {"most": 5, "name": "fig"},
                        {"most": None, "name": None},
                    ],
                    "spread some two:whole all:whole": [
                        {"some": [2, 3], "two": [1, 2], "all": [1, 2, 3]}
                    ],
                    "nest names:whole mixed:whole other:whole": [
                        {
                            "names": [
                                "a",
                                "a name that is too long to be short",
                            ],
                            "mixed": [1, "x", 2.5],
                            "other": {"_M_start": 0, "_M_finish": 0},
                        }
                    ],
                },
            )
        self.assertEqual(
            self.lines("./whole.gnu", "perhaps"),
            [
                'perhaps: most=5 name="fig"',
                "perhaps: most=nullopt name=nullopt",
            ],
        )

    def test_go(self):
        failure = {"type": "*errors.errorString", "value": "no such order"}
        self.randomise_addresses()
        self.shows(
            "./whole.go-pie",
            {
                "main.Lookup": [
                    {"key": "ann", "ids": [1, 2, 3]},
                    {"key": "bo", "ids": []},
                ],
                "main.Lookup%return $retval e=$retval[1]": [
                    {"arg1": [3, None], "e": None},
                    {"arg1": [0, failure], "e": failure},
                ],
                "main.Place *order at t=order.Tags[1]": [
                    {"order": GO_ORDER, "at": {"X": 1, "Y": -2}, "t": "bc"},
                    {
                        "order": None,
                        "at": {"X": 5, "Y": 6},
                        "t": None,
                        "unreadable": ["order", "t"],
                    },
                ],
                "main.Echo": [{"text": "é" * 128, "cut": ["text"]}],
                "main.Measure": [
                    {
                        "size": {"Count": 2, "Weight": None},
                        "unreadable": ["size"],
                    }
                ],
                "main.Pair%return": [{"retval": [[1, 2], "ok"]}],
                "main.Weigh data s=data:string order x=(main.Latest.X + 1)": [
                    {"data": [97, 98], "s": "ab", "order": GO_ORDER, "x": 6}
                ],
            },
        )
        self.assertEqual(
            [
                re.sub(r"0x\w+", "P", line)
                for line in self.lines(
                    "./whole.go-fixed", "main.Report", "main.Show"
                )
            ],
            [
                (
                    'main_Report: err=*fmt.wrapError("open: no such file or'
                    ' directory")'
                ),
                "main_Report: err=syscall.Errno(2)",
                "main_Report: err=*io/fs.PathError(P)",
                "main_Report: err=nil",
                "main_Show: value=int(5)",
                'main_Show: value=string("text")',
                "main_Show: value=float64(2.5)",
                "main_Show: value=main.Point(P)",
                "main_Show: value=nil",
            ],
        )

    def test_rust(self):
        book = {"pages": 320, "title": "Emma"}
        for program in ("./whole.rust", "./whole.rust-debug"):
            self.shows(
                program,
                {
                    "greet": [
                        {"name": "ann", "ids": [1, 2, 3]},
                        {"name": "bo", "ids": []},
                    ],
                    "own *text *names letter:whole *pair path n=names[1]": [
                        {
                            "text": "fig",
                            "names": ["a", "bc"],
                            "letter": "é",
                            "pair": [1, -2],
                            "path": "/tmp/x",
                            "n": "bc",
                        }
                    ],
                    "spilled $params nothing": [
                        {
                            "name": "spilled",
                            "count": 7,
                            "nothing": [],
                            "id": 1,
                        }
                    ],
                    "obey c=*command": [
                        {"c": "Stop"},
                        {"c": {"Say": "hi"}},
                        {"c": {"Move": [-1, 2]}},
                        {"c": {"Paint": {"red": 9, "name": "rose"}}},
                    ],
                    "hide n=*niches": [
                        {
                            "n": {
                                "text": {"Some": "t"},
                                "small": {"Some": 4},
                                "nested": {"Some": {"Some": True}},
                                "letter": {"Some": "x"},
                                "owned": {"Some": "o"},
                                "certain": {"Ok": 1},
                                "wide": {"Some": 2**100},
                                "high": {"Some": 2**64},
                            }
                        },
                        {
                            "n": {
                                "text": "None",
                                "small": "None",
                                "nested": {"Some": "None"},
                                "letter": "None",
                                "owned": "None",
                                "certain": {"Ok": 0},
                                "wide": "None",
                                "high": "None",
                            }
                        },
                    ],
                    "share *boxed counted:whole atomic.title *text": [
                        {
                            "boxed": book,
                            "counted": book,
                            "title": "Emma",
                            "text": "shared",
                        }
                    ],
                },
            )
        self.assertEqual(
            self.lines("./whole.rust", "obey"),
            [
                "obey: command=Stop",
                'obey: command=Say("hi")',
                "obey: command=Move(-1,2)",
                'obey: command=Paint{red=9,name="rose"}',
            ],
        )
