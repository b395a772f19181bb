"""Whatever is recorded for a generated program must equal what the program prints."""
import json
import os
from pathlib import Path

from common import PLAIN_BUILD, objects
from guest import GuestTest, in_share

FOLDER = Path(os.environ.get("GENERATED", PLAIN_BUILD / "generated"))


@in_share(1)
class Generated(GuestTest):
    def test_recorded_values_equal_printed_values(self):
        compared = refused = 0
        for name, plan in json.loads((FOLDER / "plan.json").read_text()).items():
            probes = {place: expressions for place, expressions in plan["probes"].items() if expressions}
            words = [word for place, expressions in probes.items()
                     for word in ("-a", " ".join([place, *(f"v{n}={each}" for n, each in enumerate(expressions))]))]
            refused += plan["refused"]
            with self.subTest(program=name):
                printed = self.ok("-x", FOLDER / name, "--trace", "--json", "--buffer-size", 64, "-o", self.scratch / "hits",
                                  *words, "--", FOLDER / name).stdout
                truth = {(function, expression): int(value) for function, expression, value in map(str.split, printed.splitlines())}
                *hits, _summary = objects((self.scratch / "hits").read_text())
                for place, expressions in probes.items():
                    recorded = [list(hit["args"].values()) for hit in hits if hit["event"].split(":")[1] == place.replace(":", "_L")]
                    self.assertEqual(recorded, [[truth[place.split(":")[0], each] for each in expressions]], (place, expressions))
                    compared += len(expressions)
        print(f"{compared} values compared, {refused} refused ... ", end="")
        self.assertGreater(compared, refused)
