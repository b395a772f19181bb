"""Whatever is recorded for a generated program must equal what the program prints."""
import json
import os
import struct
from collections import Counter
from pathlib import Path

from common import PLAIN_BUILD
from guest import GuestTest, in_share, on_both_engines

FOLDER = Path(os.environ.get("GENERATED", PLAIN_BUILD / "generated"))
KINDS = ("wholes", "expressions")


def parsed(text):
    return json.loads(text, parse_int=lambda digits: -0.0 if digits == "-0" else int(digits))


def scalars(value, path=""):
    """Each with its path, in order."""
    if not isinstance(value, (dict, list)):
        return [(path, value)]
    steps = value.items() if isinstance(value, dict) else enumerate(value)
    return [each for step, part in steps for each in scalars(part, f"{path}/{step!r}")]


def exactly(recorded, printed):
    """The two in forms that compare. A float has only the digits that tell it from other floats, and becomes its bits."""
    kind, _, digits = str(printed).partition(":")
    if kind not in ("float", "double") or recorded is None:
        return recorded, printed
    return struct.unpack(kind[0], struct.pack(kind[0], float(recorded)))[0].hex(), float.fromhex(digits).hex()


def definition(place, expressions):
    return " ".join([place, *(f"v{n}={each}" for n, each in enumerate(expressions))])


@in_share(1)
@on_both_engines
class Generated(GuestTest):
    def check_whole(self, recorded, printed, refused_parts):
        """A part may be missing only if it is refused when asked for alone."""
        found = dict(scalars(recorded))
        for (path, wanted), is_refused in zip(scalars(printed), refused_parts, strict=True):
            if not is_refused or found.get(path) is not None:
                self.assertEqual(*exactly(found.get(path), wanted), (path, recorded))
        if not any(refused_parts):
            self.assertEqual(list(found), [path for path, _wanted in scalars(printed)])

    def check_hit(self, kind, hit, asked, truth):
        self.assertEqual(len(hit["args"]), len(asked))
        for (name, recorded), (expression, refused_parts) in zip(hit["args"].items(), asked.items()):
            with self.subTest(event=hit["event"], expression=expression):
                if kind == "wholes":
                    self.check_whole(recorded, truth[expression], refused_parts)
                elif recorded is not None or not any(refused_parts):
                    self.assertEqual(*exactly(recorded, truth[expression]))
                has_gap = any(value is None for _path, value in scalars(recorded))
                self.assertEqual(name in hit.get("unreadable", ()), has_gap)
                self.assertTrue(any(refused_parts) or name not in hit.get("cut", ()))
                self.counts[kind, "partial" if has_gap else "compared"] += 1

    def check_program(self, name, plan):
        probes = {place: expressions for place, expressions in plan["probes"].items() if expressions}
        named = {f"{kind}{n}": (kind, *probe) for kind in KINDS for n, probe in enumerate(plan[kind]["probes"])}
        definitions = [definition(*probe) for probe in probes.items()]
        definitions += [definition(f"{event}={place}", asked) for event, (_kind, place, asked) in named.items()]
        printed = self.ok("-x", FOLDER / name, "--trace", "--json", "--buffer-size", 256, "-o", self.scratch / "hits",
                          *(word for each in definitions for word in ("-a", each)), "--", FOLDER / name).stdout
        truth = {}
        for function, expression, value in (line.split("\t") for line in printed.splitlines()):
            truth.setdefault(function, {})[expression] = json.loads(value)
        *hits, _summary = map(parsed, (self.scratch / "hits").read_text().splitlines())
        for place, expressions in probes.items():
            recorded = [list(hit["args"].values()) for hit in hits if hit["event"].split(":")[1] == place.replace(":", "_L")]
            self.assertEqual(recorded, [[truth[place.split(":")[0]][each] for each in expressions]], (place, expressions))
            self.counts["values", "compared"] += len(expressions)
        for event, (kind, place, asked) in named.items():
            found = [hit for hit in hits if hit["event"].split(":")[1] == event]
            self.assertEqual(len(found), 1, (event, place))
            self.check_hit(kind, found[0], asked, truth[place.split(":")[0]])

    def test_recorded_values_equal_printed_values(self):
        self.counts = counts = Counter()
        for name, plan in json.loads((FOLDER / "plan.json").read_text()).items():
            counts.update({("values", "refused"): plan["refused"], **{(kind, "refused"): plan[kind]["refused"] for kind in KINDS}})
            with self.subTest(program=name):
                self.check_program(name, plan)
        print(", ".join(f"{count} {kind} {fate}" for (kind, fate), count in sorted(counts.items())), "... ", end="")
        for kind in ("values", *KINDS):
            self.assertGreater(counts[kind, "compared"], counts[kind, "refused"] + counts[kind, "partial"], kind)
