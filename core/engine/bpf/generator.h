/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Inside bpf/: what the files that write code share. */
#pragma once

#include "engine/bpf/assembler.h"
#include "engine/bpf/kernel_layout.h"
#include "engine/bpf/record.h"
#include "model/glob.h"

/* In all code that works on a hit, this register points to the struct workspace. */
#define WORK R6

/* What is the same for all the programs of one trace. A map that is not needed is not made. */
struct shared_state {
	const struct kernel_layout *layout;
	struct control *control;
	int control_map, ring, workspaces;
	size_t workspace_count;
	size_t record_room;	/* the most that any site can write */
	size_t longest_read;	/* in bytes */
	struct glob glob_steps; /* of all the conditions, one glob after another */
	int glob_map;
	int entry_values;	/* by struct entry_key */
	int wakers;		/* a ring for each CPU; see vector_registers.c */
	uint32_t pid_namespace; /* its inode; 0 for the first */
};

/* A read may overrun the record's room by one piece, so that the verifier can see a bound. */
static inline size_t workspace_size(const struct shared_state *shared)
{
	return sizeof(struct workspace) + shared->record_room + READ_PIECE +
	       2 * sizeof(struct read_header);
}

/* The fixed functions that generated code calls. All but the last four take the workspace first. */
enum routine {
	/*
	 * (address, size, enum read_flags): appends that memory to the record. Gives 1 if all was
	 * read, and leaves the details in workspace.read.
	 */
	ROUTINE_READ,
	ROUTINE_READ_PIECE,
	/* (first step, size, is cut): an enum answer, for the text that was read last. */
	ROUTINE_MATCH,
	ROUTINE_SUBMIT,
	ROUTINE_READ_VECTOR, /* (N): gives 1 if read.word has the low half of that register */
	ROUTINE_FLOAT_LESS,  /* these two take the bits of two doubles */
	ROUTINE_FLOAT_EQUAL,
	ROUTINE_WIDEN_FLOAT,
	ROUTINE_ID_OF, /* (struct pid *): its number in our namespace, or 0 */
	ROUTINES,
};

enum read_flags {
	READ_USER = 1,	 /* at a site in the kernel, a kernel address then fails */
	READ_STRING = 2, /* up to a NUL, which is kept */
};

/*
 * There is one for programs, whose probes may sleep while a page is brought in, and one for the
 * kernel. Routines can be called at once, but have code only after write_routines().
 */
struct generator {
	struct arena *arena;
	struct shared_state *shared;
	bool is_for_kernel;
	struct function routines[ROUTINES];
};

struct generator *generator_new(struct arena *arena, struct shared_state *shared,
				bool is_for_kernel);
/* Once all the sites have their code, and the maps are made. */
void write_routines(struct generator *generator);

/* Passes the workspace, if the routine takes it. */
void emit_routine(const struct generator *generator, struct function *function,
		  enum routine routine);
/* Adds 1 to a counter of struct control. */
void emit_count(const struct shared_state *shared, struct function *function, int counter);
/* Lets the scheduler run another task, if one is waiting. Only for a sleepable program. */
void emit_yield(const struct shared_state *shared, struct function *function);

static inline void emit_get(struct function *function, enum reg to, int member)
{
	emit_load(function, 8, to, WORK, member);
}

static inline void emit_put(struct function *function, int member, enum reg from)
{
	emit_store(function, 8, WORK, member, from);
}

static inline void emit_put_number(struct function *function, int member, int32_t number)
{
	emit_store_number(function, 8, WORK, member, number);
}

/* Each of these writes one routine, after the workspace has been put in WORK. */
typedef void routine_fn(const struct generator *generator, struct function *function);
routine_fn write_read, write_read_piece, write_match, write_read_vector, write_float_less,
	write_float_equal, write_widen_float, write_id_of;
