/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * A condition is an expression over a hit's values. What it reads from the program is captured as
 * values that are not shown, its operands. For "open flags if name ~ "*.c" && size > 9":
 *
 *	values		0: flags    1: the string at name    2: 9 s< size
 *	condition	choice(match(1, "*.c"), value(2), 0)
 *
 * So any engine that can capture the operands can serve a condition, by deciding it here. One that
 * can compute puts them back into the tree instead, and this is then its oracle.
 */
#pragma once

#include <sys/types.h>

#include "base/map.h"
#include "model/call.h"
#include "model/datum.h"
#include "model/glob.h"

/* As the index of a value, this is the thread's name. */
#define VALUE_COMM UINT16_MAX

/* What a condition may ask about. */
struct condition_inputs {
	const struct data *values;
	pid_t pid, tid;
	const char *comm;
	const struct call_so_far *call; /* or NULL */
};

/* Set the arena, and leave the rest zero. */
struct condition_judge {
	struct arena *arena;
	struct map globs; /* compiled, by their patterns */
};

/* Unknown if it needs a value that is unreadable, unverified or cut too short. */
enum answer condition_holds(struct condition_judge *judge, const struct expr *condition,
			    const struct condition_inputs *inputs);
/* The same for an expression of that form whose number is wanted. False if it is unknown. */
bool condition_value(struct condition_judge *judge, const struct expr *expr,
		     const struct condition_inputs *inputs, uint64_t *value);
