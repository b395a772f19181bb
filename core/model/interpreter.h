/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Works an expression out. This is the definition of what a tree means, and so the oracle for
 * folding and for whatever an engine makes of a tree.
 */
#pragma once

#include "model/expression.h"

/* The machine at one hit. Both calls return false for what cannot be read. */
struct hit_state {
	/* A register, a run-time address, or another leaf that is no constant. */
	bool (*read_leaf)(const struct expr *leaf, uint64_t *value, void *data);
	bool (*read_memory)(const struct expr *load, uint64_t address, uint64_t *value, void *data);
	void *data;
};

/* False if the value is unavailable, opaque or undefined, or needs what cannot be read. */
bool expr_interpret(const struct expr *expr, const struct hit_state *state, uint64_t *value);
