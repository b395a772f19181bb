"""plan_generated.py FOLDER: sorts each generated program's expressions into fetchable and refused.

This is offline work, and so is done outside the guest, where it is quick.
"""
import json
import subprocess
import sys
from pathlib import Path

from common import PLAIN_BUILD

# With more, an event would have no room for all their bytes.
WHOLES_PER_EVENT = 3


def fetchable(program, place, expressions):
    """Most are, so they are asked for together, and halved after a refusal."""
    if not expressions:
        return []
    probe = " ".join([place, *(f"v{n}={each}" for n, each in enumerate(expressions))])
    status = subprocess.run([PLAIN_BUILD / "sdtprobe", "-x", program, "-D", probe], capture_output=True).returncode
    assert status in (0, 1), (program, probe, status)
    if not status or len(expressions) == 1:
        return [] if status else expressions
    half = len(expressions) // 2
    return fetchable(program, place, expressions[:half]) + fetchable(program, place, expressions[half:])


def plan_place(plan, program, place, plain, wholes, expressions):
    """What is made of fetchable parts is not asked about: the trace must take it, and leave no gap in it."""
    parts = list(dict.fromkeys(plain + [part for parts in (wholes | expressions).values() for part in parts]))
    known = set(fetchable(program, place, parts))
    plan["probes"][place] = [each for each in plain if each in known]
    plan["refused"] += len(plain) - len(plan["probes"][place])
    for kind, asked in ("wholes", wholes), ("expressions", expressions):
        taken = [each for each, parts in asked.items() if known.issuperset(parts) or fetchable(program, place, [each])]
        step = WHOLES_PER_EVENT if kind == "wholes" else len(asked)
        plan[kind]["refused"] += len(asked) - len(taken)
        plan[kind]["probes"] += [(place, {each: [part not in known for part in asked[each]] for each in taken[start:start + step]})
                                 for start in range(0, len(taken), step)]


probes_of = {}
for description in sorted(Path(sys.argv[1]).glob("[0-9]*.json")):
    program, listed = description.with_suffix(""), json.loads(description.read_text())
    plan = {"probes": {}, "refused": 0, "wholes": {"probes": [], "refused": 0}, "expressions": {"probes": [], "refused": 0}}
    for function, plain in listed["probes"].items():
        for place in (function, f"{function}:2"):
            plan_place(plan, program, place, plain, listed["wholes"][function], listed["expressions"][function])
    probes_of[program.name] = plan
Path(sys.argv[1], "plan.json").write_text(json.dumps(probes_of))
