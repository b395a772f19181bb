"""run.py FOLDER [PATTERN...]: runs a folder's tests, and ends with the counts."""
import sys
import time
import unittest
from pathlib import Path


class TimedResult(unittest.TextTestResult):
    """Says which tests are slow, since CI has only so long."""

    def startTest(self, test):
        self.began = time.monotonic()
        super().startTest(test)

    def stopTest(self, test):
        if (seconds := time.monotonic() - self.began) >= 2:
            self.stream.writeln(f"  {seconds:.0f} s for {test.id()}")
        super().stopTest(test)


sys.dont_write_bytecode = True
loader = unittest.TestLoader()
loader.testNamePatterns = [f"*{pattern}*" for pattern in sys.argv[2:]] or None
result = unittest.TextTestRunner(stream=sys.stdout, verbosity=2, resultclass=TimedResult).run(loader.discover(str(Path(sys.argv[1]).resolve())))
failed = len({getattr(test, "test_case", test).id() for test, _ in result.failures + result.errors})
print(f"{result.testsRun - failed - len(result.skipped)} passed, {failed} failed, {len(result.skipped)} skipped")
sys.exit(failed or not result.testsRun)
