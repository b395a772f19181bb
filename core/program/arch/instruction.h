/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * A machine instruction, reduced to what probing needs on any architecture: its length, where
 * control goes next, what it may change, and whether the kernel can probe it. Only the x86 decoder
 * fills in everything. The others leave cautious defaults for what they do not know.
 */
#pragma once

#include "base/address.h"
#include "program/arch/arch.h"

#define X86_NOP 0x90

/* Where control goes after an instruction. */
enum flow {
	FLOW_NEXT,
	FLOW_JUMP,   /* to target */
	FLOW_BRANCH, /* to target, or to the next instruction */
	FLOW_CALL,   /* of target, or of 0 if indirect */
	FLOW_INDIRECT_JUMP,
	FLOW_RETURN,
	FLOW_CONDITIONAL_RETURN,
	FLOW_TRAP, /* it does not continue, as with ud2 or brk */
};

/* What the kernel does with a uprobe here. */
enum hazard {
	HAZARD_NONE,
	HAZARD_REFUSED,	  /* the probe gets no hits, and usually there is no error */
	HAZARD_SKIPPED,	  /* mistaken for another instruction, and not executed as it is */
	HAZARD_RELOCATED, /* executed as the file has it or at another address, and so wrongly */
	/* x86-64 nops that some kernels turn into a call. program/wide_nops.c has the story. */
	HAZARD_NOP5,
	HAZARD_NOP10,
};

/* How an instruction uses the address or constant that it contains. */
enum reference_kind {
	REFERENCE_NONE,
	REFERENCE_ADDRESS,  /* computes base + value */
	REFERENCE_PARTIAL,  /* the same, but only the upper half of an address */
	REFERENCE_CONSTANT, /* an immediate, which can be an address only in non-PIC code */
	REFERENCE_LOAD,	    /* reads the memory at base + value */
	REFERENCE_STORE,    /* writes the memory at base + value */
};

/*
 * An instruction's memory operand, or the address that it computes. Registers go by their DWARF
 * numbers, and may be NO_REGISTER. An address relative to the program counter is given as an
 * absolute value without a base.
 */
struct reference {
	enum reference_kind kind;
	int base, destination;
	int64_t value;
	bool is_indexed; /* an index register is added too, so the address is not known */
};

struct instruction {
	vaddr_t address;
	vaddr_t target; /* of a direct jump, branch or call */
	unsigned int length;
	unsigned int operation; /* equal for instructions of one kind */
	enum flow flow;
	enum hazard hazard;
	bool is_padding;    /* a nop or the like, as is put between functions */
	bool is_comparison; /* it only sets flags; known on x86 only */
	bool is_packed;	    /* it is SIMD arithmetic; known on x86 only */
	bool may_write_memory;
	uint64_t may_write; /* a bit for each register, by DWARF number */
	struct reference reference;
	int source; /* the register that it copies, to reference.destination or to memory */
};

struct decoder *decoder_new(struct arena *arena, const struct arch *arch, bool big_endian);
/*
 * Decodes the instruction at the start of @code, which is linked at @address. False if the bytes
 * are not a known instruction.
 */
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

/* Whether the instruction after this one in memory can be the next to run in this function. */
static inline bool falls_through(const struct instruction *instruction)
{
	return instruction->flow == FLOW_NEXT || instruction->flow == FLOW_BRANCH ||
	       instruction->flow == FLOW_CALL || instruction->flow == FLOW_CONDITIONAL_RETURN;
}
