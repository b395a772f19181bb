/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * A spot is an address in a target, with what is known of the code there. place/ finds spots, and
 * sites.c makes a site of each. A subject is all the spots of one function, line or marker.
 */
#pragma once

#include "program/elf/markers.h"
#include "program/language/language.h"
#include "program/starts/executions.h"
#include "resolve/resolver.h"

enum spot_kind {
	SPOT_ENTRY,   /* of an out-of-line function: the return address is where a call leaves it */
	SPOT_INLINED, /* the entry of an inlined copy */
	SPOT_LINE,
	SPOT_CHOSEN, /* an offset or address, which nothing vouches for */
	SPOT_MARKER,
	SPOT_RETURN, /* the kernel's return probe, set at the entry */
	SPOT_RETURN_INSTRUCTION,
};

struct spot {
	enum spot_kind kind;
	struct target *target;
	vaddr_t address;
	unsigned int view; /* which of the statements at that address; see dwarf/locations.c */

	/* The function around it, as far as that is known. */
	vaddr_t entry;
	const struct symbol *symbol;
	const struct function_copy *copy; /* see copy_at_spot() */
	bool has_sought_copy;
	bool is_implementation; /* of an IFUNC */

	/* What it stands for, by its kind. */
	const struct marker *marker;
	struct start start; /* of a line or an inlined call, as starts/executions.h found it */
	unsigned int line;
	unsigned int stand_in; /* the line whose start is probed, if that one has no code here */
	const char *why_no_entry_values; /* the function's entry cannot be probed too; or NULL */
};

struct spots VEC(struct spot);

struct subject {
	const char *name;
	const char *group;
	struct spots spots;
	const char *problem; /* why a function that exists lacks some or all of its spots */
};

struct subjects VEC(struct subject);

/* By file and address. */
void sort_spots(struct spots *spots);

/* DWARF's function at the spot, or NULL. It opens the debug information, and sets spot->copy. */
const struct function_copy *copy_at_spot(struct spot *spot);
/* Where DWARF is to be asked about the spot's variables. */
struct code_point spot_point(struct spot *spot);
/* For a message: "function+offset", or the address. */
const char *spot_describe(struct arena *arena, const struct spot *spot);
/* Decodes the out-of-line function around it. False if its extent is not known. */
bool spot_body(struct arena *arena, struct spot *spot, struct body *body);
/* By DWARF if there is any, and otherwise by the look of its symbol. */
const struct language *spot_language(struct spot *spot);
/* What that language's operations are given. */
struct function_facts spot_function(struct arena *arena, struct spot *spot);

static inline bool is_at_entry(const struct spot *spot)
{
	return spot->address == spot->entry &&
	       (spot->kind == SPOT_ENTRY || spot->kind == SPOT_LINE);
}

/* At a line or an inlined call, which any instruction that runs as often can stand for. */
static inline bool spot_is_within_function(const struct spot *spot)
{
	return spot->kind == SPOT_LINE || spot->kind == SPOT_INLINED;
}

static inline bool is_at_return(const struct spot *spot)
{
	return spot->kind == SPOT_RETURN || spot->kind == SPOT_RETURN_INSTRUCTION;
}
