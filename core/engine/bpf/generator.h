/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Inside bpf/: what the files that write code share. */
#pragma once

#include "engine/bpf/assembler.h"
#include "engine/bpf/kernel_layout.h"
#include "engine/bpf/record.h"
#include "model/glob.h"
#include "sdtprobe.h"

/* In all code that works on a hit, this register points to the struct workspace. */
#define WORK R6
/* And in a handler, this one to the registers that the kernel has saved. */
#define SAVED R7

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
	int entry_values; /* by struct entry_key */
	int wakers;	  /* a ring for each CPU; see vector_registers.c */
	/* The rest of the question; calls.c, tables.c and stacks.c have the details. */
	enum sdtprobe_purpose purpose;
	uint64_t max_hits;
	int sites;	   /* struct site_entry */
	int open_calls[2]; /* for programs, and for the kernel */
	size_t held_room;  /* the most that a start that is held back can write */
	int rows, samples;
	int unwind_steps, known_stacks;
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
	ROUTINE_SUBMIT,	     /* gives 1 if the ring had room */
	ROUTINE_READ_VECTOR, /* (N): gives 1 if read.word has the low half of that register */
	/* These take enum call_rules, if anything. See calls.c. */
	ROUTINE_OPEN_CALL,
	ROUTINE_FIND_CALL,
	ROUTINE_SUBMIT_START,
	ROUTINE_CLOSE_CALL,
	ROUTINE_IS_IN_TREE,
	ROUTINE_OPEN_TREE,
	ROUTINE_CLOSE_TREE,
	ROUTINE_MIX_TEXT, /* (size): adds the text that was read last to the fingerprint */
	ROUTINE_COUNT,	  /* (enum counting). See tables.c. */
	ROUTINE_COUNT_END,
	ROUTINE_CAPTURE_STACK, /* (saved registers, bytes, is after a call). See stacks.c. */
	ROUTINE_APPEND,	       /* (made-up address, offset, size): logs a part of the workspace */
	ROUTINE_APPEND_PENDING,
	ROUTINE_WALK_STACK,
	ROUTINE_TRUE_RETURN, /* (slot): the return address that the trampoline there stands for */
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
/* Submits the record, and counts it as lost if there is no room. */
void emit_submit(const struct generator *generator, struct function *function);
/* Ends a routine by sending the r3 bytes at r2. It gives 1, or 0 at @lost or a full ring. */
void emit_sending(const struct shared_state *shared, struct function *code, struct label *lost);
void emit_stamp(struct function *function);
void emit_comm(struct function *function);
/* @op is BPF_OR or BPF_AND, for enum record_flags. */
void emit_record_flags(struct function *function, int op, int32_t flags);
/* Adds r0 to the fingerprint at @member of the workspace. */
void emit_mix(struct function *function, int member);
/* Turns an offset into the record into a pointer. The check is what the verifier needs to see. */
void emit_record_pointer(const struct generator *generator, struct function *code, enum reg reg,
			 size_t slack, struct label *too_far);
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
	write_float_equal, write_widen_float, write_id_of, write_open_call, write_find_call,
	write_submit_start, write_close_call, write_is_in_tree, write_open_tree, write_close_tree,
	write_mix_text, write_count, write_count_end, write_capture_stack, write_append,
	write_append_pending, write_walk_stack, write_true_return;
