/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A thread's stack as an engine has captured it, for report/ to unwind. */
#pragma once

#include "base/reader.h"
#include "base/vec.h"

/* In the program's part, not counting inlined calls. */
#define MOST_FRAMES 256
/* Above these, arm64 may keep a signature in a return address. */
#define RETURN_ADDRESS_BITS 48

/* A return address that a return probe has replaced with that of the kernel's trampoline. */
struct pending_return {
	uint64_t stack; /* the stack pointer at the function's entry */
	uint64_t address;
};

/* How to get from one frame to its caller, where that is simple enough for the kernel to do. */
struct unwind_step {
	int32_t cfa_offset;
	/* Where these two are saved, from the CFA; 0 if they are still in their registers. */
	int32_t return_address, frame_pointer;
	uint16_t is_from_frame_pointer; /* the CFA counts from that, and not from sp */
	uint16_t is_last;		/* there is no caller, or no way to find it */
};

/* An engine that is taught the steps can recognise a stack, and need not copy it again. */
struct stack_learner {
	void (*learn_step)(const struct stack_learner *learner, uint64_t space, uint64_t address,
			   const struct unwind_step *step);
	void (*learn_stack)(const struct stack_learner *learner, uint64_t fingerprint);
};

struct captured_stack {
	struct VEC(uint64_t) kernel; /* return addresses, innermost first */
	bool is_kernel_after_call;   /* else the first of those is an instruction's own address */
	bool is_kernel_cut;

	/* The program's part. A kernel thread has none. */
	bool has_program;
	uint64_t fingerprint; /* of its return addresses, if the engine knew all the steps; or 0 */
	uint64_t walked;      /* how many those were */
	/* The rest is missing if the engine has been told that this fingerprint is known. */
	struct bytes registers;
	int (*place_of)(const char *name); /* a register's offset within those, or below 0 */
	uint64_t address, stack_pointer;   /* the first is within the innermost instruction */
	bool is_after_call;		   /* as at a return probe */
	struct bytes memory;		   /* from the stack pointer on */
	uint64_t limit;			   /* how much of that was wanted */
	uint64_t trampoline;
	struct VEC(struct pending_return) pending; /* innermost first */
	const struct stack_learner *learner;
	uint64_t space; /* which address space the learner takes it for */
};
