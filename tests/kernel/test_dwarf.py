"""Lines, inlined copies and variables, however the program was built."""
from common import MATRIX, line_of, needs_package_reader
from guest import GuestTest, in_share, rows


# Under LTO clang folds constant arguments into a function, whatever KEEP asks.
KEEPING_ARGUMENTS = [build for build in MATRIX if build != "clang-lto"]


@in_share(0)
class Dwarf(GuestTest):
    def test_clang_lto(self):
        self.sees("./values.clang-lto", {"visit depth total": [{"depth": -2, "total": 77}], "report colour": rows("colour", [0, 5, 6])})

    def sees_views(self, build):
        self.sees(f"./views.{build}", {line_of("views.c", "TURNED") + " right kept": [{"right": 30, "kept": 30}],
                                       "spread a b": [{"a": 1, "b": 2}]})
        # clang has no views, and lists the swapped values even for the entry.
        if "clang" not in build:
            self.sees(f"./views.{build}", {"turn left right": [{"left": 30, "right": 4}]})

    def test_location_views_in_split_dwarf(self):
        self.sees_views("split")

    @needs_package_reader
    def test_dwarf_packages(self):
        for build in ("package4", "package5", "package-clang"):
            self.sees_views(build)

    def test_values(self):
        for build in (*KEEPING_ARGUMENTS, "zstd", "debuglink", "dwz"):
            self.sees(f"./values.{build}", {
                "visit depth item->id n=item->next->name:string g=item->grid[1] item->flags item->kind total":
                    [{"depth": -2, "id": 11, "n": "tail", "g": -2, "flags": 5, "kind": 17, "total": 77}],
                "visit item->grid item->name": [{"grid": "{1,-2,3,4}", "name": "head"}],
                line_of("values.c", "LINE") + " sum limit": [{"sum": 108, "limit": 42}],
                "visit;use(sum+limit)* sum": [{"sum": 108}],
                "report%return r=$retval": rows("r", [1, 0, -2]),
                "report colour": rows("colour", [0, 5, 6]),
            })

    def test_each_execution_of_a_line_is_one_hit(self):
        for build in KEEPING_ARGUMENTS:
            self.sees(f"./loops.{build}", {line_of("loops.c", "FOR"): 1, line_of("loops.c", "BODY"): 3, line_of("loops.c", "MACRO"): 3})
        for build in ("gcc-O0", "gcc-O2", "gcc-Os-dwarf4", "clang-O0"):
            self.sees(f"./loops.{build}", {line_of("loops.c", "DEFAULT"): 2})

    def test_parameters_that_are_not_yet_where_dwarf_says(self):
        for build in KEEPING_ARGUMENTS:
            self.sees(f"./loops.{build}", {
                "crowd a g h i:string": [{"a": 1, "g": -7, "h": -8, "i_string": "one"}],
                "crowd f n=$arg7:s32": [{"f": 6, "n": -7}],
                "paired pair.left after": [{"left": -3, "after": 5}],
                "escapes taken": [{"taken": -9}],
                "realigned first length": [{"first": 7, "length": 8}],
                "signs packed->wide": [{"wide": 70000}],
            })

    def test_build_without_variable_tracking(self):
        self.sees("./loops.untracked", {"crowd a b c d": [{"a": 1, "b": 2, "c": 3, "d": 4}], "count limit": rows("limit", [3])})
        self.refuses("-x", "./loops.untracked", line_of("loops.c", "BODY") + " limit", saying="-fno-var-tracking")

    def test_parameters_that_gcc_misplaces_at_the_entry(self):
        self.sees("./misplaced", {"untracked a b first=$arg1": [{"a": 6, "b": 7, "first": 6}], "spin flag[0]": rows("flag", [0])})

    def test_odd_frames_and_lines_that_begin_with_an_inlined_call(self):
        for build in ("gcc-O0", "gcc-O2", "clang-O0", "clang-O2", "clang-Os-dwarf4"):
            self.sees(f"./frames.{build}", {"aligned span.length": rows("length", [5]), "choose is_on": rows("is_on", [1]),
                                            line_of("frames.c", "TAKE") + " queue->count": rows("count", [3]),
                                            line_of("frames.c", "READY"): 10, "check:3": 10})
        self.sees("./frames.clang-i386", {"leaf a b c": [{"a": 11, "b": 21, "c": 31}]})
        self.sees("./frames.clang-lines", {line_of("frames.c", "LEAF"): 1, line_of("frames.c", "READY"): 10})

    def test_prologue_is_not_skipped_into_a_loop(self):
        for build in ("gcc-O0", "clang-O0"):
            self.sees(f"./loops.{build}", {"drain left": [{"left": 4}]})

    def test_each_call_is_counted_once(self):
        for program in ("./shapes", "./shapes.lto"):
            self.sees(program, {"twice": 3, "ghost": 2, "split": 3, "chill n": rows("n", [5, 77]),
                                "step@shapes_other.c n": rows("n", [20])})

    def test_arguments_of_inlined_copies_and_clones(self):
        self.sees("./shapes", {"twice n a=$arg1:s32": [{"n": n, "a": n} for n in (1, 6, 3)],
                               "twice n=%di:s32": rows("n", [3]),
                               "show width n=$arg2": [{"width": 4, "n": 1}, {"width": 4, "n": 11}]})

    def test_no_inlines(self):
        self.sees("./shapes", {"twice n": rows("n", [3])}, options=["--no-inlines"])

    def test_alias_keeps_its_return_and_arguments(self):
        self.sees("./libver.so", {"nick n": rows("n", [7]), "nick%return r=$retval": rows("r", [63])}, ["./usever"])

    def test_library_variable_that_the_program_has_copied(self):
        self.ok("-x", "libc", "exit optind")
        self.assertEqual(self.hits("ls", "-d", "-l", "/"), [{"optind": 3}])
