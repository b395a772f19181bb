/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What probing needs to know of a machine instruction. */
#pragma once

#include "base/address.h"
#include "program/arch/arch.h"

enum flow {
	FLOW_NEXT,
	FLOW_JUMP,   /* to target */
	FLOW_BRANCH, /* to target, or on */
	FLOW_CALL,   /* of target, or of 0 if indirect */
	FLOW_INDIRECT_JUMP,
	FLOW_RETURN,
	FLOW_CONDITIONAL_RETURN,
	FLOW_TRAP,
};

/* What the kernel does with a uprobe here. */
enum hazard {
	HAZARD_NONE,
	HAZARD_REFUSED,	  /* no hits, and usually no error */
	HAZARD_SKIPPED,	  /* mistaken for another instruction, and not executed as it is */
	HAZARD_RELOCATED, /* executed as the file has it or at another address, and so wrongly */
	/* x86-64 nops that some kernels turn into a call. program/wide_nops.c has the story. */
	HAZARD_NOP5,
	HAZARD_NOP10,
};

enum reference_kind {
	REFERENCE_NONE,
	REFERENCE_ADDRESS,  /* computes base + value */
	REFERENCE_PARTIAL,  /* the same, but only the upper half of an address */
	REFERENCE_CONSTANT, /* an immediate, which is an address only in fixed code */
	REFERENCE_LOAD,
	REFERENCE_STORE,
};

/* Registers go by their DWARF numbers. */
struct reference {
	enum reference_kind kind;
	int base, destination;
	int64_t value;
	bool is_indexed;
};

struct instruction {
	vaddr_t address;
	vaddr_t target;
	unsigned int length;
	unsigned int operation; /* equal for instructions of one kind */
	enum flow flow;
	enum hazard hazard;
	bool is_padding;
	bool is_comparison; /* it only sets flags; known on x86 */
	bool is_packed;	    /* it computes on several values at once; likewise */
	bool may_write_memory;
	uint64_t may_write; /* a bit for each register */
	struct reference reference;
	int source; /* the register that it copies, to reference.destination or to memory */
};

struct decoder *decoder_new(struct arena *arena, const struct arch *arch, bool big_endian);
/* False if the bytes at the start of @code are not a known instruction. */
bool decode(struct decoder *decoder, struct bytes code, vaddr_t address,
	    struct instruction *instruction);

static inline vaddr_t instruction_end(const struct instruction *instruction)
{
	return instruction->address + instruction->length;
}

static inline bool jumps_directly(const struct instruction *instruction)
{
	return instruction->flow == FLOW_JUMP || instruction->flow == FLOW_BRANCH;
}

static inline bool jumps_to_next(const struct instruction *instruction)
{
	return instruction->flow == FLOW_JUMP &&
	       instruction->target == instruction_end(instruction);
}

static inline bool falls_through(const struct instruction *instruction)
{
	return instruction->flow == FLOW_NEXT || instruction->flow == FLOW_BRANCH ||
	       instruction->flow == FLOW_CALL || instruction->flow == FLOW_CONDITIONAL_RETURN;
}
