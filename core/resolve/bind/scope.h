/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The variables that can be named at a spot, from DWARF, BTF or the calling convention. */
#pragma once

#include "resolve/spot.h"

struct call_start;

/* A spot, as binding looks at it. Every location that these calls give is limited to the engine. */
struct scope {
	struct resolver *resolver;
	struct spot *spot;
	/*
	 * At the entry of unoptimised code the parameters are not in their slots yet. If the probe
	 * may still move past the prologue they are reported as unstored, so that the caller tries
	 * that. Otherwise they are taken from where the convention passes them.
	 */
	bool may_skip_prologue;
	/* Another spot of the subject is an entry at which $argN goes by the convention. */
	bool has_conventional_entry;
	/* Nobody asked for the value by name, so it is not worth reading the libraries' DWARF. */
	bool stays_in_file;
	/* The contents that the policy asks for cannot be had, so one number will do. */
	bool prefers_numbers;
	struct variables *used; /* an expression adds the variables that it names */
	/* At the end of a call: its start, whose variables are the ones in scope. Else NULL. */
	struct call_start *start;
	bool reads_late; /* then: memory is read here, and only the variables at the start */
	/* On an event that exists: its values, which are all that can be named. Else NULL. */
	const struct values *fields;
};

err_t scope_prototype(const struct scope *scope, struct prototype *prototype);
/* Parameters in order, then locals. */
err_t scope_variables(const struct scope *scope, struct variables *variables);
/*
 * An address or an offset is in the function that holds the code, but may lie within a call that
 * was inlined there. These are the innermost such call's. Any other variable of the same name hides
 * one.
 */
struct variables scope_inlined_variables(const struct scope *scope);
/* As debuginfo_globals(). */
struct variables scope_globals(const struct scope *scope, const char *name);
/* Looks where the compiler would: among those, and then from the function's scope outwards. */
err_t scope_find_variable(const struct scope *scope, const char *name, struct variable *variable);

/* The error for $duration or @return, which is @what, in a probe that pairs no calls. */
MUST_CHECK err_t lacks_pairs(const struct scope *scope, const char *what);

/* Moves the spot to where the parameters have been stored, if that is sound. It is tried once. */
bool scope_skip_prologue(struct scope *scope);
