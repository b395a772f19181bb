// SPDX-License-Identifier: LGPL-2.1-or-later
#include "program/arch/decoders.h"

struct decoder *decoder_new(struct arena *arena, const struct arch *arch, bool big_endian)
{
	return arena_make(arena, struct decoder, .arena = arena, .arch = arch,
			  .big_endian = big_endian);
}

bool decode(struct decoder *decoder, struct bytes code, vaddr_t address,
	    struct instruction *instruction)
{
	/* Until a decoder knows better, an instruction may change anything. */
	*instruction = (struct instruction){
		.address = address,
		.may_write = UINT64_MAX,
		.may_write_memory = true,
		.source = NO_REGISTER,
		.reference = { .base = NO_REGISTER, .destination = NO_REGISTER },
	};
	return code.size && decoder->arch->decode(decoder, code, instruction);
}
