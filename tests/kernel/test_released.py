"""The JSON keys of traces that tests/released holds."""
import shlex

from common import ROOT, keys_within, objects
from guest import TraceTest, in_share


@in_share(0)
class Released(TraceTest):
    def test_json_keys_stay(self):
        lines = [line for path in ROOT.glob("tests/released/*/*-of-traces")
                 for line in path.read_text().splitlines()]
        self.assertTrue(lines)
        for line in lines:
            question, released = line.split(": ")
            done = self.ok("--json", "-x", "./burst", *shlex.split(question),
                           "--", "./burst", 1, 2)
            self.assertLessEqual(set(released.split()),
                                 keys_within(objects(done.stdout)), question)
