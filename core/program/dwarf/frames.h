/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Call frame information: how to find a function's frame at any of its instructions. The frame is
 * known by its canonical frame address (CFA), which is normally what the stack pointer was before
 * the call. Stripped files keep their .eh_frame, so this needs no other DWARF.
 */
#pragma once

#include "program/elf/binary.h"

struct frames;
struct Dwarf;

/* The CFA is the register @base plus @offset or, if @is_indirect, the word at that address. */
struct cfa_rule {
	int base; /* a DWARF register number */
	int64_t offset;
	bool is_indirect;
	vaddr_t end; /* of the code that the rule is for */
};

/* Reads nothing until the first question. */
struct frames *frames_new(const struct binary *binary);
/* Adds the .debug_frame of @dwarf, for the addresses that .eh_frame does not cover. */
void frames_add_dwarf(struct frames *frames, struct Dwarf *dwarf);

/* False if there is no rule for @address, or it is not one that struct cfa_rule can express. */
bool frames_cfa_at(struct frames *frames, vaddr_t address, struct cfa_rule *rule);
/*
 * The rule that ties the CFA to register @base once the function has set up its frame, whether in
 * the prologue or later. False if there is none.
 */
bool frames_settled_cfa(struct frames *frames, const struct ranges *function, int base,
			vaddr_t prologue_end, struct cfa_rule *rule);
/* The function, or cold part of one, that .eh_frame describes at @address. */
bool frames_extent_at(struct frames *frames, vaddr_t address, struct range *extent);

/* Enough for the general registers of x86 and arm64, by their DWARF numbers. */
#define UNWOUND_REGISTERS 32

/* How to get from one frame to its caller's. The expressions are over the frame's own registers. */
struct unwind_rule {
	const struct expr *cfa;
	const struct expr *return_address; /* NULL in the outermost frame */
	/* What the caller had in each; NULL if that is unchanged. The stack pointer is the CFA. */
	const struct expr *registers[UNWOUND_REGISTERS];
	bool is_signal; /* the caller was interrupted, and goes on at that very instruction */
};

/* False if nothing describes @address. What cannot be worked out is an opaque node. */
bool frames_unwind_rule(struct arena *arena, struct frames *frames, vaddr_t address,
			struct unwind_rule *rule);
