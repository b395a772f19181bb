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

# The sample is too small for the goals: one place is 0.6%. These are its own
# figures, the worse of Debian 12's and 13's, with a margin of about 2 points.
SAMPLE_GOALS = {
    "function": {"exact": 84, "silent": 7.5, "refused": 3,
                 "exact but warned": 15},
    "line": {"exact": 77, "silent": 6.5, "refused": 17.5,
             "exact but warned": 9},
    "value": {"same": 72, "silent": 0},
}
