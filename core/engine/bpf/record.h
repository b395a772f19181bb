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

#include "base/macros.h"

#define COMM_SIZE 16
/* In record_header.site: the condition could not be decided. */
#define SITE_UNDECIDED (UINT32_C(1) << 30)

struct record_header {
	uint64_t time_ns;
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
	uint64_t temporaries[MOST_TEMPORARIES];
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
};

#define IN_CONTROL(member) ((int)offsetof(struct control, member))
