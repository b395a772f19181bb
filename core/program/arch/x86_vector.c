// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Decodes x86 instructions in the VEX and EVEX encodings, which AVX and AVX-512 use. Their layout
 * is regular enough to read without opcode tables:
 *
 *	prefix (c5, c4 or 62, and 1 to 3 bytes)  opcode  ModRM  [SIB]  [displacement]  [imm8]
 *
 * The prefix selects an opcode map. The kernel ignores that when it judges a uprobe, and looks
 * up the opcode as if it were a one-byte opcode. So it refuses vmovdqu (6f) as outs, and
 * vpmaskmovd (8e) from %ymm2 as a move to %ss. It takes vpbroadcastb (78) for js, which it
 * emulates and never runs.
 *
 * Effects are worked out mainly for these hazardous instructions, so that a probe can be moved past
 * them. Most others keep the default of writing anything.
 */
#include "program/arch/decoders.h"

#define OPCODES(...)                                                                 \
	(struct bytes)                                                               \
	{                                                                            \
		(const uint8_t[]){ __VA_ARGS__ }, sizeof((uint8_t[]){ __VA_ARGS__ }) \
	}

enum opcode_map {
	MAP_0F = 1,
	MAP_0F38,
	MAP_0F3A,
	MAP_HALF = 5, /* this and the next hold AVX-512's half-precision instructions */
	MAP_HALF38,
};

static bool is_among(uint8_t opcode, struct bytes opcodes)
{
	return memchr(opcodes.at, opcode, opcodes.size);
}

/* AMD's FMA4 and vpermil2, which the kernel's decoder lacks. glibc's libm has FMA4 variants. */
static bool is_unknown_to_kernel(enum opcode_map map, uint8_t opcode)
{
	return map == MAP_0F3A &&
	       ((opcode & 0xfe) == 0x48 || (opcode & 0xfc) == 0x5c || (opcode & 0xe8) == 0x68);
}

static enum hazard hazard_of(const struct arch *arch, enum opcode_map map, uint8_t opcode,
			     uint8_t modrm)
{
	if (x86_opcode_is_refused(arch, opcode, modrm) || is_unknown_to_kernel(map, opcode))
		return HAZARD_REFUSED;
	/*
	 * Branches and the nop are emulated. After returns, far calls and jumps, popf and ff, the
	 * kernel adjusts the registers as those instructions would need.
	 */
	if ((opcode & 0xf0) == 0x70 ||
	    is_among(opcode, OPCODES(0x90, 0x9a, 0x9d, 0xc2, 0xc3, 0xca, 0xcb, 0xe8, 0xe9, 0xea,
				     0xeb, 0xff)))
		return HAZARD_SKIPPED;
	return HAZARD_NONE;
}

/* vmaskmovpd and vpmaskmovd, in the direction that writes memory and no register. */
static bool is_masked_store(enum opcode_map map, uint8_t opcode)
{
	return map == MAP_0F38 && (opcode == 0x2f || opcode == 0x8e);
}

/* Of the hazardous opcodes, those that write vector and mask registers only. */
static bool writes_only_vectors(enum opcode_map map, uint8_t opcode, bool has_memory)
{
	switch (map) {
	case MAP_0F:
		if (opcode == 0x7f || opcode == 0xd6 || opcode == 0xe7)
			return !has_memory;
		return opcode != 0x7e && opcode != 0x78 && opcode != 0x79;
	case MAP_0F38:
		return opcode < 0xe0 && !is_masked_store(map, opcode);
	case MAP_0F3A:
		return !is_among(opcode, OPCODES(0x16, 0x17, 0x61, 0xf0));
	default:
		return false;
	}
}

/* Steps over the ModRM byte, any SIB byte and any displacement. True if they address memory. */
static bool skip_operand(struct reader *reader)
{
	unsigned int modrm = read_number(reader, 1), mode = modrm >> 6, base = modrm & 7;

	if (mode == 3)
		return false;
	if (base == 4)
		base = read_number(reader, 1) & 7;
	read_skip(reader, mode == 1 ? 1 : mode == 2 || base == 5 ? 4 : 0);
	return true;
}

/*
 * The bit in may_write for the general register that instructions encode as @number. DWARF has
 * another order for the first eight.
 */
static uint64_t register_bit(const struct arch *arch, unsigned int number)
{
	static const char *const names[] = { "ax", "cx", "dx", "bx", "sp", "bp", "si", "di" };

	return UINT64_C(1) << (number < 8 ? (unsigned int)arch_register_number(arch, names[number])
					  : number);
}

bool decode_x86_vector(const struct arch *arch, struct bytes code, struct instruction *instruction)
{
	struct reader reader = reader_of(code, false);
	unsigned int lead = read_number(&reader, 1), first = read_number(&reader, 1);
	enum opcode_map map = lead == 0xc5 ? MAP_0F : first & (lead == 0x62 ? 0x07 : 0x1f);
	bool has_memory = false;
	uint8_t opcode, modrm;

	if (map < MAP_0F || map > (lead == 0x62 ? MAP_HALF38 : MAP_0F3A) || map == MAP_0F3A + 1)
		return false;
	read_skip(&reader, lead == 0xc5 ? 0 : lead == 0xc4 ? 1 : 2);
	opcode = read_number(&reader, 1);
	modrm = reader.left ? *reader.at : 0;
	if (map != MAP_0F || opcode != 0x77) /* all but vzeroupper have a ModRM byte */
		has_memory = skip_operand(&reader);
	/* These end with an immediate byte. */
	if (map == MAP_0F3A || (map == MAP_0F && is_among(opcode, OPCODES(0x70, 0x71, 0x72, 0x73,
									  0xc2, 0xc4, 0xc5, 0xc6))))
		read_skip(&reader, 1);
	instruction->length = code.size - reader.left;
	instruction->operation = map << 16 | opcode;
	instruction->hazard = hazard_of(arch, map, opcode, modrm);
	if (instruction->hazard && writes_only_vectors(map, opcode, has_memory)) {
		instruction->may_write = 0;
		instruction->may_write_memory = false;
	}
	if (is_masked_store(map, opcode))
		instruction->may_write = 0;
	/* vmovd and vmovq to a general register write only the one that ModRM names. */
	if (map == MAP_0F && opcode == 0x7e && !has_memory && !reader.overrun) {
		bool is_extended = lead != 0xc5 && !(first & 0x20);

		instruction->may_write = register_bit(arch, (modrm & 7) + 8 * is_extended);
		instruction->may_write_memory = false;
	}
	return !reader.overrun;
}
