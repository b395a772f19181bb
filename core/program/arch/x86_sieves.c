// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Tests on x86 code that decode nothing, and so need no Capstone. Loading that takes 2 ms and 5
 * MiB, a third of a short query. tests/unit/oracles.c checks them against the decoders.
 */
#include "program/arch/decoders.h"

#define LONGEST_INSTRUCTION 15

bool x86_64_is_surely_harmless(struct bytes code)
{
	/* xor, cmp, arithmetic with a constant, test and mov, which take any ModRM byte. */
	static const uint8_t usual[] = { 0x31, 0x39, 0x3b, 0x81, 0x83, 0x84, 0x85, 0x89, 0x8b };
	static const uint8_t endbr64[] = { 0xf3, 0x0f, 0x1e, 0xfa };
	uint8_t opcode;

	if (code.size < LONGEST_INSTRUCTION)
		return false;
	opcode = code.at[(code.at[0] & 0xf0) == 0x40];
	/* The first two are a push of a register, and a mov of a constant to one. */
	return (opcode & 0xf8) == 0x50 || (opcode & 0xf8) == 0xb8 || code.at[0] == X86_NOP ||
	       memchr(usual, opcode, sizeof(usual)) || !memcmp(code.at, endbr64, sizeof(endbr64));
}

size_t x86_find_long_jump(struct bytes code, size_t from, int64_t *target)
{
	for (size_t at = from; at + 5 <= code.size; at++) {
		const uint8_t *opcode = code.at + at;
		struct reader distance = { .at = opcode + 1, .left = 4 };

		if (*opcode != 0xe9 && ((*opcode & 0xf0) != 0x80 || !at || opcode[-1] != 0x0f))
			continue;
		*target = (int64_t)at + 5 + sign_extend(read_number(&distance, 4), 32);
		return at + 1;
	}
	return 0;
}

/* Whether this is jcc, loop, jrcxz or jmp with a distance of one byte. */
static bool is_short_jump(uint8_t opcode)
{
	return (opcode & 0xf0) == 0x70 || (opcode & 0xfc) == 0xe0 || opcode == 0xeb;
}

/*
 * Whether @code has @length bytes that start with @first_byte and end in the 32-bit distance from
 * their end to the offset @target.
 */
static bool holds_long_jump(struct bytes code, uint8_t first_byte, size_t length, uint64_t target)
{
	const uint8_t *at = code.at, *end = code.at + code.size;

	for (; (at = memchr(at, first_byte, end - at)) && (size_t)(end - at) >= length; at++) {
		struct reader reader = { .at = at + length - 4, .left = 4 };

		if ((uint32_t)(target - (at + length - code.at)) == read_number(&reader, 4))
			return true;
	}
	return false;
}

/*
 * Unoptimised functions open by making a frame and storing %rdi in it. The last two bytes of that
 * store read as a jge to the function's start. Returns the length of that opening, or 0.
 */
static int64_t unoptimised_opening(struct bytes code)
{
	static const uint8_t opening[] = { 0x55, 0x48, 0x89, 0xe5, 0x48, 0x89, 0x7d, 0xf8 };

	if (code.size < sizeof(opening) || memcmp(code.at, opening, sizeof(opening)) != 0)
		return 0;
	return sizeof(opening);
}

/*
 * A direct jump ends with the distance from its own end to its target, in one byte or in four.
 * Short jumps need only be sought near the target. The long ones are jmp (e9) and jcc (0f 8x).
 */
bool x86_may_jump_to(struct bytes code, uint64_t target)
{
	int64_t farthest = MINIMUM((int64_t)code.size, wrapping_add((int64_t)target, -INT8_MIN));
	int64_t nearest =
		MAXIMUM(unoptimised_opening(code) + 2, wrapping_add((int64_t)target, -INT8_MAX));

	for (int64_t end = nearest; end <= farthest; end++)
		if (code.at[end - 1] == (uint8_t)(target - end) && is_short_jump(code.at[end - 2]))
			return true;
	return code.size &&
	       (holds_long_jump(code, 0xe9, 5, target) || holds_long_jump(code, 0x0f, 6, target));
}
