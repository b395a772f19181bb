// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Finds the x86 instructions that may load the stack pointer, for program/code/stacks.c.
 *
 * Decoding a whole program takes seconds, so this searches the raw bytes, 16 at a time, for one of
 * four opcodes followed by a ModRM byte that names register 4, the stack pointer. A match may be
 * the middle of another instruction. The caller decodes the code around it to find out.
 */
#include "program/arch/decoders.h"

typedef uint8_t lanes __attribute__((vector_size(16), aligned(1), may_alias));
typedef uint64_t halves __attribute__((vector_size(16)));

/* Whether a ModRM byte and what follows it address memory at a distance from sp or bp. */
static bool addresses_frame(const uint8_t *modrm, uint8_t rex)
{
	bool has_sib = (*modrm & 7) == 4;
	uint8_t base = modrm[has_sib] & 7;

	return !(rex & 1) && *modrm < 0xc0 && (base == 4 || (base == 5 && *modrm >= 0x40));
}

/*
 * Whether this is a mov, lea or xchg to the stack pointer. The two that end ordinary functions are
 * left out: mov %rbp,%rsp, and a lea from %rsp or %rbp.
 */
static bool sets_stack_pointer(const uint8_t *opcode, uint8_t rex)
{
	/* Either field of the ModRM byte can name register 4, which a REX bit would make %r12. */
	bool is_in_reg = (opcode[1] & 0x38) == 0x20 && !(rex & 4);
	bool is_in_rm = (opcode[1] & 0xc7) == 0xc4 && !(rex & 1);

	switch (*opcode) {
	case 0x89:
		return is_in_rm && (opcode[1] != 0xec || (rex & 4));
	case 0x8b:
		return is_in_reg;
	case 0x8d:
		return is_in_reg && !addresses_frame(opcode + 1, rex);
	case 0x87:
		return is_in_reg || is_in_rm;
	default:
		return false;
	}
}

/*
 * A quick test of 16 positions at once, for an odd opcode from 87 to 8f with register 4 in the
 * ModRM byte after it. It reads 17 bytes.
 */
static bool may_hold_load(const uint8_t *at)
{
	lanes opcode = *(const lanes *)at, modrm = *(const lanes *)(at + 1);
	halves found = (halves)(((opcode & 0xf1) == 0x81) & (opcode >= 0x87) &
				(((modrm & 0x38) == 0x20) | ((modrm & 0xc7) == 0xc4)));

	return found[0] | found[1];
}

size_t x86_find_stack_load(const struct arch *arch, struct bytes code)
{
	size_t rex_size = arch->word_size == 8;

	for (size_t block = rex_size; block + 3 <= code.size; block += sizeof(lanes)) {
		if (block + sizeof(lanes) < code.size && !may_hold_load(code.at + block))
			continue;
		/* In 64-bit code the opcode must follow a REX.W prefix, 48 to 4f. */
		for (size_t at = block; at < block + sizeof(lanes) && at + 3 <= code.size; at++)
			if ((!rex_size || (code.at[at - 1] & 0xf8) == 0x48) &&
			    sets_stack_pointer(code.at + at, rex_size ? code.at[at - 1] : 0))
				return at - rex_size;
	}
	return code.size;
}
