/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Why the kernel's return probe would harm a program. A reason is NULL if nothing suggests it. */
#pragma once

#include "resolve/spot.h"

const char *return_probe_hazard(struct resolver *resolver, struct spot *entry);
/* Only what holds for every function in the file, and needs no debug information. */
const char *process_wide_hazard(struct resolver *resolver, struct target *target);
/* Whether that is because its threads run coroutines. */
bool process_switches_stacks(struct resolver *resolver, struct target *target);
