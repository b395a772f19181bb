/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Inside arch/: the decoder of each architecture. */
#pragma once

#include "program/arch/instruction.h"

struct decoder {
	struct arena *arena;
	const struct arch *arch;
	bool big_endian;
	struct x86_state *x86;
};

bool decode_x86(struct decoder *decoder, struct bytes code, struct instruction *instruction);
bool decode_arm64(struct decoder *decoder, struct bytes code, struct instruction *instruction);
bool decode_arm(struct decoder *decoder, struct bytes code, struct instruction *instruction);
bool decode_ppc64(struct decoder *decoder, struct bytes code, struct instruction *instruction);
bool decode_s390(struct decoder *decoder, struct bytes code, struct instruction *instruction);
bool decode_riscv(struct decoder *decoder, struct bytes code, struct instruction *instruction);

/* x86 in VEX or EVEX encoding. @code starts at the c4, c5 or 62. */
bool decode_x86_vector(const struct arch *arch, struct bytes code, struct instruction *instruction);
bool x86_may_jump_to(struct bytes code, uint64_t target);
/* The kernel's verdict on a one-byte opcode, and the ModRM byte that follows it. */
bool x86_opcode_is_refused(const struct arch *arch, uint8_t opcode, uint8_t modrm);
size_t x86_find_stack_load(const struct arch *arch, struct bytes code);
size_t arm64_find_stack_load(const struct arch *arch, struct bytes code);
