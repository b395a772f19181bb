"""For tests in the guest: what a trace shows of a program's values."""
import re

from guest import TraceTest

FLAWS = ("cut", "unreadable", "unverified")


class ValueTest(TraceTest):
    def shows(self, program, truths, *options):
        """A hit is its values, and for each flaw those that have it."""
        probes = [
            word
            for index, probe in enumerate(truths)
            for word in ("-a", f"e{index}={probe}")
        ]
        hits, summary = self.traced(
            "-x",
            program,
            "--buffer-size",
            256,
            *options,
            *probes,
            "--",
            program,
        )
        self.assertEqual(summary["lost"], 0)
        for index, (probe, truth) in enumerate(truths.items()):
            with self.subTest(program=program, probe=probe):
                self.assertEqual(
                    [
                        dict(
                            hit["args"],
                            **{
                                flaw: hit[flaw]
                                for flaw in FLAWS
                                if flaw in hit
                            },
                        )
                        for hit in hits
                        if re.search(rf":e{index}(_|$)", hit["event"])
                    ],
                    truth,
                )

    def lines(self, program, *probes):
        """The text of each hit, from its event's name on."""
        words = [word for probe in probes for word in ("-a", probe)]
        text = self.ok(
            "-x",
            program,
            "--buffer-size",
            256,
            "--trace",
            *words,
            "--",
            program,
        ).stdout
        return [line.split("  ", 2)[2] for line in text.splitlines()]
