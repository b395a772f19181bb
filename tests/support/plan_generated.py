"""plan_generated.py FOLDER: sorts each generated program's expressions into fetchable and refused.

This is offline work, and so is done outside the guest, where it is quick.
"""
import json
import subprocess
import sys
from pathlib import Path

from common import PLAIN_BUILD

probes_of = {}
for description in sorted(Path(sys.argv[1]).glob("[0-9]*.json")):
    program, plan = description.with_suffix(""), {"probes": {}, "refused": 0}
    for function, expressions in json.loads(description.read_text())["probes"].items():
        for place in (function, f"{function}:2"):
            statuses = {expression: subprocess.run([PLAIN_BUILD / "sdtprobe", "-x", program, "-D", f"{place} {expression}"],
                                                   capture_output=True).returncode for expression in expressions}
            assert set(statuses.values()) <= {0, 1}, (program, place, statuses)
            plan["probes"][place] = [expression for expression, status in statuses.items() if not status]
            plan["refused"] += sum(statuses.values())
    probes_of[program.name] = plan
Path(sys.argv[1], "plan.json").write_text(json.dumps(probes_of))
