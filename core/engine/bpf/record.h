/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * What the generated programs write, and where.
 *
 * A record is a small copy of the machine, as model/snapshot.h describes: the registers that the
 * site's values need, and then a log of the memory that was read. For a Go string in rax and rbx:
 *
 *	header		the time, the site and the thread
 *	words		0xc000012000, 3
 *	read		3 bytes at 0xc000012000: "fig"
 *
 * The kernel only follows pointers. The values are put together afterwards, by the code that does
 * so for trace events. That is why the engines agree, and why floats need no arithmetic in BPF.
 */
#pragma once

#include "model/call.h"
#include "model/counters.h"
#include "model/formula.h"
#include "model/stack.h"

#define COMM_SIZE 16

/* In record_header.site, above its number. The first four are as in struct hit. */
enum record_flags {
	SITE_UNDECIDED = 1 << 30,
	SITE_REJECTED = 1 << 29,
	SITE_HELD_BACK = 1 << 28,
	SITE_SHOWS_KEY = 1 << 27,
	/* It is only a header, with a row and in duration_ns a step for which there was no room. */
	SITE_SPILLS_STEP = 1 << 26,
	SITE_NUMBER = SITE_SPILLS_STEP - 1,
};

struct record_header {
	uint64_t time_ns;
	uint64_t duration_ns; /* at the end of a call that the kernel has paired */
	uint64_t row;	      /* the fingerprint of its key, where the kernel keeps a table */
	uint32_t site;
	uint32_t pid, tid; /* in our pid namespace; 0 for a task outside it */
	uint32_t stand_in; /* tells tasks with the tid 0 apart: the host's tid, or ~CPU if idle */
	char comm[COMM_SIZE];
};

/* Its bytes follow, padded to a word. */
struct read_header {
	uint64_t address;
	uint32_t size;
	uint32_t unreadable; /* how many more were wanted, if the next could not be read */
};

/* What is no memory of the program's is logged as a read at one of these made-up addresses. */
#define COMM_ADDRESS STATIC_ADDRESSES
#define STACK_FACTS_ADDRESS (STATIC_ADDRESSES + 0x1000)
#define KERNEL_STACK_ADDRESS (STATIC_ADDRESSES + 0x2000)
#define PENDING_RETURNS_ADDRESS (STATIC_ADDRESSES + 0x3000)
#define REGISTERS_ADDRESS (STATIC_ADDRESSES + 0x4000) /* the next read is of the stack itself */

#define MOST_SAVED_REGISTERS 34
#define MOST_KERNEL_FRAMES 127

/* The members are as in struct captured_stack. */
struct stack_facts {
	uint64_t has_program, space, fingerprint, walked, trampoline;
};

struct step_key {
	uint64_t space, address;
};

/* Where a call in progress is kept. calls.c explains the levels. */
struct call_key {
	uint64_t owner; /* its goroutine or its thread */
	uint64_t frame;
	uint32_t process, pair, level;
	/* A hit without a workspace changes nothing, so all that was kept before may be stale. */
	uint32_t without_workspace;
};

/* Beside SITE_UNDECIDED, in open_call.flags: */
enum call_flags {
	CALL_REJECTED = 1,
	CALL_HELD_BACK = 2, /* its start's record follows it in the map */
	CALL_UNKEYED = 4,   /* the table cannot take it, so its records are sent */
	CALL_COUNTED = 8,   /* in the starts of the row of its fingerprint */
};

struct open_call {
	uint64_t time_ns, frame, flags, fingerprint;
	uint64_t size;		    /* of the record that is held back */
	uint64_t depth, is_overdue; /* these two count only at level 0 */
	uint64_t known, carried[MOST_CARRIED];
};

/* What the programs know of a site by its number. */
struct site_entry {
	uint64_t pair;
	uint64_t unmatched; /* how often it ended a call that had not been seen to start */
};

struct kernel_row {
	struct counters counters;
	uint64_t has_shown_key;
};

struct sample_key {
	uint64_t row, least;
};

/* Reads never cross a boundary of this, so that one bad page does not spoil a good one. */
#define READ_PIECE 4096
#define LARGEST_RECORD ((size_t)512 << 10)
#define MOST_WORDS 64
#define MOST_TEMPORARIES 64
/*
 * The kernel allows 8 frames: the program, a site, a callback for each of these, and two to read.
 */
#define DEEPEST_LOOP 3

/*
 * Where one hit is worked on. It is borrowed from a pool, since a program that sleeps or is
 * preempted would share per-CPU space with the next. All that varies lives here and not on the
 * stack: the verifier does not track this memory, so it finds every path's state the same.
 */
struct workspace {
	uint64_t is_taken;
	uint64_t first_site;   /* of those at this instruction */
	uint64_t site_address; /* if a site needs it */
	uint64_t used;	       /* bytes of the record */
	uint64_t vectors;      /* the kernel's copy of the vector registers, once there is one */
	struct {
		uint64_t address, left, flags, start, done;
		uint64_t has_ended; /* at a NUL */
		uint64_t has_failed;
		uint64_t word; /* the first 8 bytes */
	} read;
	struct {
		uint64_t step, after_star, at, star_end, size, is_cut, answer;
	} match;
	struct {
		uint64_t first, element;
	} loops[DEEPEST_LOOP];
	struct {
		uint64_t sum, sample, has_sample, is_unsummed;
		uint64_t is_unkeyed; /* its stack was not recognised */
	} table;
	struct {
		struct stack_facts facts;
		uint64_t address, sp, fp, lr, first_sp, limit, is_lost;
		uint64_t registers[MOST_SAVED_REGISTERS];
	} stack;
	uint64_t temporaries[MOST_TEMPORARIES];
	struct call_key key;
	struct open_call call; /* just before the record, so that the two are stored as one */
	struct record_header header;
	uint64_t words[];
};

#define IN_WORKSPACE(member) ((int)offsetof(struct workspace, member))

/* What the programs and this process both see. */
struct control {
	uint64_t is_on;
	uint64_t lost;		    /* to a full ring */
	uint64_t without_workspace; /* these are lost too */
	uint64_t is_wide;	    /* every process has the probes, so none need wait for them */
	uint64_t unheld;	    /* how often one waited in vain; see family.c */
	uint64_t turns;		    /* the hits that have counted towards a limit */
	uint64_t seed;		    /* of fingerprints */
	uint64_t unkeyed, unsummed, undecided; /* of a table's hits */
	struct kernel_row zeroes;	       /* what a table's counters start as */
};

#define IN_CONTROL(member) ((int)offsetof(struct control, member))
