/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * The instruction decoder of each architecture, for use within program/arch/ only. Other code
 * reaches these functions through decode() and struct arch.
 */
#pragma once

#include "program/arch/instruction.h"

struct decoder {
	struct arena *arena;
	const struct arch *arch;
	bool big_endian;
	struct x86_state *x86; /* Capstone's state, made on first use */
};

/*
 * Each fills in what it knows of the instruction at the start of @code, which is not empty.
 * decode() has set the address and the defaults. False if the bytes are not an instruction.
 */
bool decode_x86(struct decoder *decoder, struct bytes code, struct instruction *instruction);
bool decode_arm64(struct decoder *decoder, struct bytes code, struct instruction *instruction);
bool decode_arm(struct decoder *decoder, struct bytes code, struct instruction *instruction);
bool decode_ppc64(struct decoder *decoder, struct bytes code, struct instruction *instruction);
bool decode_s390(struct decoder *decoder, struct bytes code, struct instruction *instruction);
bool decode_riscv(struct decoder *decoder, struct bytes code, struct instruction *instruction);

/* Decodes an x86 instruction in VEX or EVEX encoding. @code starts at the c4, c5 or 62. */
bool decode_x86_vector(const struct arch *arch, struct bytes code, struct instruction *instruction);
/*
 * Whether some bytes of @code look like a direct jump to the offset @target. Nothing is decoded, so
 * only false is certain.
 */
bool x86_may_jump_to(struct bytes code, uint64_t target);
/* See struct arch. */
bool x86_64_is_surely_harmless(struct bytes code);
size_t x86_find_long_jump(struct bytes code, size_t from, int64_t *target);
/* Whether the kernel refuses a uprobe on this one-byte opcode, followed by this ModRM byte. */
bool x86_opcode_is_refused(const struct arch *arch, uint8_t opcode, uint8_t modrm);
/*
 * The offset of the first bytes in @code that may be an instruction which loads the stack pointer,
 * or code.size if there are none.
 */
size_t x86_find_stack_load(const struct arch *arch, struct bytes code);
size_t arm64_find_stack_load(const struct arch *arch, struct bytes code);
