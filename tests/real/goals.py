"""What a measurement must reach, in percent of its places or parameters.

"exact" and "same" are floors, and all the others are ceilings.
"""
FLOORS = ("exact", "same")

GOALS = {
    "function": {"exact": 90, "silent": 3, "refused": 2.5,
                 "exact but warned": 5},
    "line": {"exact": 82, "silent": 2.5, "refused": 13,
             "exact but warned": 5},
    "value": {"silent": 0},
}

# Against gdb: how many values may differ, and the least share that is shown of
# what gdb prints from registers, vector registers too, and memory.
MOST_DIFFERENT, LEAST_SHOWN = 0, 95

# The sample is too small for the goals: one place is 0.6%. These are its own
# figures, the worse of Debian 12's and 13's, with a margin of up to 2 points.
SAMPLE_GOALS = {
    "function": {"exact": 88.5, "silent": 7.5, "refused": 2.5,
                 "exact but warned": 10},
    "line": {"exact": 84, "silent": 6.5, "refused": 9.5,
             "exact but warned": 4.5},
    "value": {"same": 72, "silent": 0},
}
