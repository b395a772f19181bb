/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Inside resolve/ and browse/: places on their way to becoming sites. */
#pragma once

#include "program/code/executions.h"
#include "program/elf/markers.h"
#include "resolve/remarks.h"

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
	struct start
		start; /* of a line or an inlined call, as program/code/executions.h found it */
	vaddr_t entry; /* of the function, if known */
	const struct symbol *symbol;
	const struct function_copy *copy; /* see copy_at_spot() */
	const struct marker *marker;
	unsigned int view, line;
	unsigned int stand_in; /* the line whose start is probed, if that one has no code here */
	unsigned int popped;   /* off the stack, by the time that the kernel's return probe fires */
	bool is_implementation; /* of an IFUNC */
	bool is_overrun;	/* it had to stay past its approach, where other ways lead too */
	bool shares_address;	/* with an earlier spot of its subject */
	bool has_looked_up;
	bool may_skip_prologue;
	bool has_conventional_sibling; /* another spot of the subject takes $argN from the ABI */
	struct arguments arguments;
	struct strings left_out; /* names of the arguments that could not be fetched here */
	struct site site;
};

struct spots VEC(struct spot);

/* What becomes one event, unless its spots cannot agree on their fields. */
struct subject {
	const char *name;
	const char *group;
	struct spots spots;
	const char *problem; /* why a function that exists has no spots */
};

struct subjects VEC(struct subject);

/* By file and address. */
void sort_spots(struct spots *spots);
/* The debug information's function at the spot, or NULL. */
const struct function_copy *copy_at_spot(struct spot *spot);
struct code_point spot_point(struct spot *spot);
const char *spot_describe(struct arena *arena, const struct spot *spot);
bool spot_body(struct arena *arena, struct spot *spot, struct body *body);
enum language spot_language(struct spot *spot);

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

/* Whether the arguments are where the calling convention puts them. */
bool spot_follows_convention(struct spot *spot);

/* Finding spots: any point but a return, which starts from the entries. */
err_t find_subjects(struct resolver *resolver, struct subjects *subjects);
err_t find_functions(struct resolver *resolver, const struct point *point,
		     struct subjects *subjects);
err_t find_markers(struct resolver *resolver, struct subjects *subjects);
err_t find_address(struct resolver *resolver, struct subjects *subjects);
err_t find_file_lines(struct resolver *resolver, struct subjects *subjects);
/* Applies the point's offset, line or pattern to a function's entries. */
err_t refine_subject(struct resolver *resolver, struct subject *subject);
err_t move_to_lines(struct resolver *resolver, struct subject *subject);
/* Replaces the listed entries of inlined copies with the places that each call passes once. */
void move_to_call_starts(struct resolver *resolver, struct subject *subject);
err_t move_by_offset(struct resolver *resolver, struct subject *subject);
err_t move_to_returns(struct resolver *resolver, struct subject *subject);

/* Raw registers, $stack and $caller. */
bool reads_machine_state(const struct request *request);
/* Fills in spot->arguments. It may move the spot past a prologue. */
err_t bind_arguments(struct resolver *resolver, struct spot *spot);
/* Refuses a place that would harm the program, or moves on from it. */
err_t make_safe(struct resolver *resolver, struct spot *spot);
err_t make_events(struct resolver *resolver, struct subject *subject, struct events *events);
