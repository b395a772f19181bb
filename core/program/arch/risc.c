// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Decoders for arm64, arm, ppc64, s390 and RISC-V, where an instruction's length shows in
 * its first bits.
 *
 * Only branches, address arithmetic and the instructions that the kernel refuses matter here. Each
 * is recognised by a mask and a value, as in the kernel's own tables. Capstone 4 would not do: it
 * has no RISC-V, and lacks arm64's pointer authentication, which returns use.
 */
#include "program/arch/decoders.h"

#define IS(word, mask, value) (((word) & (mask)) == (value))

static uint32_t field(uint64_t word, unsigned int shift, unsigned int width)
{
	return low_bits(word >> shift, width);
}

static int64_t signed_field(uint64_t word, unsigned int shift, unsigned int width)
{
	return sign_extend(word >> shift, width);
}

static void set_relative_flow(struct instruction *instruction, enum flow flow, int64_t distance)
{
	instruction->flow = flow;
	instruction->target = instruction->address + distance;
}

static void set_reference(struct instruction *instruction, enum reference_kind kind,
			  uint32_t destination, int64_t base, uint64_t value)
{
	instruction->reference = (struct reference){ .kind = kind,
						     .base = (int)base,
						     .destination = (int)destination,
						     .value = (int64_t)value };
}

/* Reads an instruction of @length bytes. False if it is cut short, or at an odd address. */
static bool read_word(struct bytes code, size_t length, bool big_endian,
		      struct instruction *instruction, uint64_t *word)
{
	struct reader reader = reader_of(code, big_endian);

	*word = read_number(&reader, length);
	instruction->length = length;
	return !reader.overrun && !(instruction->address & 1);
}

#define ARM64_FRAME_POINTER 29
#define ARM64_LINK_REGISTER 30

static bool arm64_is_hint(uint32_t word)
{
	return IS(word, 0xfffff01f, 0xd503201f);
}

/* ldr, ldrsw and prfm from an address relative to the instruction's own. */
static bool arm64_loads_literal(uint32_t word)
{
	return IS(word, 0x3b000000, 0x18000000);
}

/*
 * Whether the kernel can single-step this hint. It does so for nop, xpaclri, bti and the hints that
 * sign a pointer. It refuses the rest, such as those that authenticate a pointer.
 */
static bool arm64_hint_is_stepped(uint32_t number)
{
	static const uint8_t stepped[] = { 0, 7, 8, 10, 24, 25, 26, 27, 32, 34, 36, 38 };

	return memchr(stepped, (int)number, sizeof(stepped));
}

/* The kernel's rules are in its arch/arm64/kernel/probes/decode-insn.c. */
static enum hazard arm64_hazard(uint32_t word)
{
	if (arm64_is_hint(word))
		return arm64_hint_is_stepped(field(word, 5, 7)) ? HAZARD_NONE : HAZARD_REFUSED;
	/*
	 * The kernel steps an instruction at another address, where one that is relative to the
	 * program counter goes wrong. It overlooks that for literal loads of vector registers, and
	 * older kernels do for bc.cond too.
	 */
	if ((arm64_loads_literal(word) && field(word, 26, 1)) || IS(word, 0xff000010, 0x54000010))
		return HAZARD_RELOCATED;
	if (arm64_loads_literal(word) ||
	    IS(word, 0x3f800000, 0x08000000) || /* exclusive loads and stores */
	    IS(word, 0x3b200c00, 0x19000400) || /* cpy and set, the memory operations (MOPS) */
	    IS(word, 0xff000000, 0xd4000000) || /* svc, brk */
	    IS(word, 0xfff00000, 0xd5100000) || /* msr */
	    IS(word, 0xfff8f01f, 0xd500401f) || /* msr with an immediate */
	    IS(word, 0xffffffe0, 0xd53b4220) || /* mrs from daif */
	    IS(word, 0xfe000800, 0xd6000800) || /* branches that authenticate */
	    word == 0xd69f03e0)			/* eret */
		return HAZARD_REFUSED;
	return HAZARD_NONE;
}

/*
 * Records what some of the hazardous instructions write, so that a probe with values can be moved
 * past them. A load into the link register keeps the default of writing anything, since a return
 * probe depends on that register without naming it as a value.
 */
static void read_arm64_effects(uint32_t word, struct instruction *instruction)
{
	uint32_t hint = field(word, 5, 7), destination = field(word, 0, 5);
	bool is_wait_or_barrier = arm64_is_hint(word) && (hint <= 6 || (hint >= 16 && hint <= 22));
	bool loads_integer = arm64_loads_literal(word) && !field(word, 26, 1) && word >> 30 != 3;

	if (!(is_wait_or_barrier || arm64_loads_literal(word)) ||
	    (loads_integer && destination == ARM64_LINK_REGISTER))
		return;
	instruction->may_write = loads_integer ? UINT64_C(1) << destination : 0;
	instruction->may_write_memory = false;
}

bool decode_arm64(UNUSED struct decoder *decoder, struct bytes code,
		  struct instruction *instruction)
{
	uint64_t word, page;

	if (!read_word(code, 4, false, instruction, &word))
		return false;
	instruction->operation = word >> 22;
	instruction->is_padding = word == 0xd503201f;
	instruction->hazard = arm64_hazard(word);
	read_arm64_effects(word, instruction);
	page = (uint64_t)signed_field(word, 5, 19) << 2 | field(word, 29, 2);
	if (IS(word, 0x7c000000, 0x14000000)) /* b, bl */
		set_relative_flow(instruction, word >> 31 ? FLOW_CALL : FLOW_JUMP,
				  4 * signed_field(word, 0, 26));
	/* b.cond, cbz and cbnz */
	else if (IS(word, 0xff000000, 0x54000000) || IS(word, 0x7e000000, 0x34000000))
		set_relative_flow(instruction, FLOW_BRANCH, 4 * signed_field(word, 5, 19));
	else if (IS(word, 0x7e000000, 0x36000000)) /* tbz, tbnz */
		set_relative_flow(instruction, FLOW_BRANCH, 4 * signed_field(word, 5, 14));
	else if (IS(word, 0xfe000000, 0xd6000000)) /* ret, blr, br */
		instruction->flow = field(word, 22, 1)	 ? FLOW_RETURN
				    : field(word, 21, 1) ? FLOW_CALL
							 : FLOW_INDIRECT_JUMP;
	else if (IS(word, 0xffe00000, 0xd4200000) || word <= 0xffff) /* brk, udf */
		instruction->flow = FLOW_TRAP;
	else if (IS(word, 0x9f000000, 0x90000000)) /* adrp */
		set_reference(instruction, REFERENCE_PARTIAL, field(word, 0, 5), NO_REGISTER,
			      (instruction->address & ~UINT64_C(0xfff)) + (page << 12));
	else if (IS(word, 0x9f000000, 0x10000000)) /* adr */
		set_reference(instruction, REFERENCE_ADDRESS, field(word, 0, 5), NO_REGISTER,
			      instruction->address + page);
	else if (IS(word, 0xffc00000, 0x91000000)) /* add with an immediate */
		set_reference(instruction, REFERENCE_ADDRESS, field(word, 0, 5), field(word, 5, 5),
			      field(word, 10, 12));
	else if (IS(word, 0xffc00000, 0xf9400000)) /* ldr with an unsigned offset */
		set_reference(instruction, REFERENCE_LOAD, field(word, 0, 5), field(word, 5, 5),
			      UINT64_C(8) * field(word, 10, 12));
	return !(instruction->address & 3);
}

/*
 * A load cannot target the stack pointer here, so a new stack arrives by "mov sp, xN", which is
 * encoded as an addition of 0 to xN. Additions to x29 and above are passed over, since ordinary
 * functions restore the stack pointer that way.
 */
size_t arm64_find_stack_load(UNUSED const struct arch *arch, struct bytes code)
{
	struct reader reader = reader_of(code, false);

	while (reader.left >= 4) {
		uint64_t word = read_number(&reader, 4);

		if (IS(word, 0xffc0001f, 0x9100001f) && field(word, 5, 5) < ARM64_FRAME_POINTER)
			return code.size - reader.left - 4;
	}
	return code.size;
}

bool decode_arm(struct decoder *decoder, struct bytes code, struct instruction *instruction)
{
	bool is_always;
	uint64_t word;

	if (!read_word(code, 4, decoder->big_endian, instruction, &word))
		return false;
	is_always = word >> 28 >= 0xe;
	instruction->operation = field(word, 20, 8);
	instruction->is_padding = word == 0xe320f000;
	if (IS(word, 0x0f800ff0, 0x01800f90) || IS(word, 0x0c000000, 0x0c000000))
		instruction->hazard = HAZARD_REFUSED; /* exclusives; coprocessors and svc */
	if (IS(word, 0x0e000000, 0x0a000000))	      /* b, bl, blx */
		set_relative_flow(instruction,
				  field(word, 24, 1) || word >> 28 == 0xf ? FLOW_CALL
				  : is_always				  ? FLOW_JUMP
									  : FLOW_BRANCH,
				  8 + 4 * signed_field(word, 0, 24));
	/* bx lr, the two forms of pop into pc, and mov pc, lr */
	else if (IS(word, 0x0fffffff, 0x012fff1e) || IS(word, 0x0fff8000, 0x08bd8000) ||
		 IS(word, 0x0fffffff, 0x049df004) || IS(word, 0x0fffffff, 0x01a0f00e))
		instruction->flow = is_always ? FLOW_RETURN : FLOW_CONDITIONAL_RETURN;
	else if (IS(word, 0x0fffffd0, 0x012fff10)) /* bx or blx to a register */
		instruction->flow = field(word, 5, 1) ? FLOW_CALL : FLOW_INDIRECT_JUMP;
	return !(instruction->address & 3);
}

static void decode_ppc64_branch(uint32_t word, struct instruction *instruction)
{
	bool links = word & 1, is_always = IS(word, 0x02800000, 0x02800000);

	if (word >> 26 == 18) /* b */
		set_relative_flow(instruction, links ? FLOW_CALL : FLOW_JUMP,
				  4 * signed_field(word, 2, 24));
	else if (word >> 26 == 16) /* bc */
		set_relative_flow(instruction, links ? FLOW_CALL : FLOW_BRANCH,
				  4 * signed_field(word, 2, 14));
	else if (field(word, 1, 10) == 16) /* bclr */
		instruction->flow = links	? FLOW_CALL
				    : is_always ? FLOW_RETURN
						: FLOW_CONDITIONAL_RETURN;
	else if (field(word, 1, 10) == 528) /* bcctr */
		instruction->flow = links ? FLOW_CALL : FLOW_INDIRECT_JUMP;
}

bool decode_ppc64(struct decoder *decoder, struct bytes code, struct instruction *instruction)
{
	uint32_t opcode, extended;
	uint64_t word;
	int64_t base;

	if (!read_word(code, 4, decoder->big_endian, instruction, &word))
		return false;
	opcode = word >> 26;
	extended = field(word, 1, 10);
	base = field(word, 16, 5) ? (int64_t)field(word, 16, 5) : NO_REGISTER;
	instruction->operation = opcode;
	instruction->is_padding = word == 0x60000000;
	/* The kernel refuses traps, sc, and the reservations lwarx, ldarx, stwcx. and stdcx. */
	if (opcode == 2 || opcode == 3 || opcode == 17 ||
	    (opcode == 31 && (extended == 4 || extended == 68 || extended == 20 || extended == 84 ||
			      extended == 150 || extended == 214)))
		instruction->hazard = HAZARD_REFUSED;
	if (opcode == 1)
		instruction->length = 8; /* a prefixed instruction */
	else if (opcode == 16 || opcode == 18 || opcode == 19)
		decode_ppc64_branch(word, instruction);
	else if (opcode == 15) /* addis */
		set_reference(instruction, REFERENCE_PARTIAL, field(word, 21, 5), base,
			      (uint64_t)signed_field(word, 0, 16) << 16);
	else if (opcode == 14 && base != NO_REGISTER) /* addi */
		set_reference(instruction, REFERENCE_ADDRESS, field(word, 21, 5), base,
			      signed_field(word, 0, 16));
	else if (opcode == 58 && !(word & 3)) /* ld */
		set_reference(instruction, REFERENCE_LOAD, field(word, 21, 5), base,
			      signed_field(word, 0, 16));
	else if (!word)
		instruction->flow = FLOW_TRAP;
	return !(instruction->address & 3) && instruction->length <= code.size;
}

/* @mask selects the condition codes on which it branches: 0 is never, and 15 always. */
static void s390_branch(struct instruction *instruction, uint32_t mask, int64_t halfwords)
{
	if (mask)
		set_relative_flow(instruction, mask == 15 ? FLOW_JUMP : FLOW_BRANCH, 2 * halfwords);
}

/* @last is the last byte of an instruction that starts with 0xec, and completes its opcode. */
static bool s390_compares_and_branches(uint32_t last)
{
	return IS(last, 0xfe, 0x64) || IS(last, 0xfe, 0x76) || IS(last, 0xfc, 0x7c) ||
	       IS(last, 0xfe, 0x44);
}

/* Those of the list in the kernel's arch/s390/lib/probes.c that a program may run. */
static bool s390_is_refused(uint32_t opcode, uint32_t next)
{
	uint32_t both = opcode << 8 | next;

	return opcode == 0x44 || IS(both, 0xff0f, 0xc600) || /* ex, exrl */
	       opcode == 0x0b || opcode == 0x0c ||	     /* bsm, bassm */
	       opcode == 0x83 || both == 0xb98d ||	     /* diag, epsw */
	       IS(both, 0xfffe, 0xe560) || both == 0xb2f8;   /* tbegin, tbeginc, tend */
}

bool decode_s390(UNUSED struct decoder *decoder, struct bytes code, struct instruction *instruction)
{
	static const uint8_t lengths[] = { 2, 4, 4, 6 };
	uint32_t opcode = code.at[0], first, second;
	uint64_t word;

	if (!read_word(code, lengths[opcode >> 6], true, instruction, &word))
		return false;
	first = code.at[1] >> 4;
	second = code.at[1] & 15;
	instruction->operation = opcode;
	instruction->is_padding = opcode == 0x07 && !first;
	if (s390_is_refused(opcode, code.at[1]))
		instruction->hazard = HAZARD_REFUSED;
	if (opcode == 0x07 && first && second == 14) /* bcr to %r14 */
		instruction->flow = first == 15 ? FLOW_RETURN : FLOW_CONDITIONAL_RETURN;
	else if ((opcode == 0x07 && first && second) || (opcode == 0x47 && first))
		instruction->flow = FLOW_INDIRECT_JUMP;
	else if (opcode == 0x0d && second) /* basr */
		instruction->flow = FLOW_CALL;
	else if ((opcode == 0xa7 || opcode == 0xc0) && second == 4) /* brc, brcl */
		s390_branch(instruction, first, sign_extend(word, opcode == 0xa7 ? 16 : 32));
	else if ((opcode == 0xa7 || opcode == 0xc0) && second == 5) /* bras, brasl */
		set_relative_flow(instruction, FLOW_CALL,
				  2 * sign_extend(word, opcode == 0xa7 ? 16 : 32));
	else if ((opcode == 0xa7 && IS(second, 14, 6)) || IS(opcode, 0xfe, 0x84))
		s390_branch(instruction, 1, sign_extend(word, 16));
	else if (opcode == 0xec && s390_compares_and_branches(word & 0xff))
		s390_branch(instruction, 1, signed_field(word, 16, 16));
	else if ((opcode == 0xc0 && !second) || (opcode == 0xc4 && second == 8)) /* larl, lgrl */
		set_reference(instruction, second ? REFERENCE_LOAD : REFERENCE_ADDRESS, first,
			      NO_REGISTER, instruction->address + 2 * sign_extend(word, 32));
	return true;
}

/*
 * Collects a signed immediate whose bits RISC-V scatters over the instruction. @places has a
 * character for each bit of @word, from bit @top downwards. 'a' sends it to bit 0 of the result,
 * 'b' to bit 1 and so on, and '.' skips it. The first is the sign bit.
 */
static int64_t scattered_immediate(uint32_t word, unsigned int top, const char *places)
{
	uint64_t value = 0;

	for (unsigned int i = 0; places[i]; i++)
		if (places[i] != '.')
			value |= (uint64_t)field(word, top - i, 1) << (places[i] - 'a');
	return sign_extend(value, places[0] - 'a' + 1);
}

/* A jalr is a call if it saves a return address, and otherwise a return if it goes to ra (x1). */
static enum flow riscv_register_jump(uint32_t link, uint32_t base)
{
	return link ? FLOW_CALL : base == 1 ? FLOW_RETURN : FLOW_INDIRECT_JUMP;
}

static void decode_riscv_compressed(uint32_t word, struct instruction *instruction)
{
	instruction->operation = word & 0xe003;
	instruction->is_padding = word == 1;
	if (word == 0x9002 || !word) { /* c.ebreak, or the illegal instruction */
		instruction->flow = FLOW_TRAP;
		instruction->hazard = HAZARD_REFUSED;
	} else if (IS(word, 0xe003, 0xa001)) { /* c.j */
		set_relative_flow(instruction, FLOW_JUMP,
				  scattered_immediate(word, 12, "lejikghdcbf"));
	} else if (IS(word, 0xc003, 0xc001)) { /* c.beqz, c.bnez */
		set_relative_flow(instruction, FLOW_BRANCH,
				  scattered_immediate(word, 12, "ied...hgcbf"));
	} else if (IS(word, 0xe07f, 0x8002)) { /* c.jr, c.jalr */
		instruction->flow = riscv_register_jump(field(word, 12, 1), field(word, 7, 5));
	}
}

bool decode_riscv(UNUSED struct decoder *decoder, struct bytes code,
		  struct instruction *instruction)
{
	uint32_t opcode = code.at[0] & 0x7f, destination, base;
	uint64_t word;

	if (!read_word(code, (opcode & 3) == 3 ? 4 : 2, false, instruction, &word))
		return false;
	if (instruction->length == 2) {
		decode_riscv_compressed(word, instruction);
		return true;
	}
	destination = field(word, 7, 5);
	base = field(word, 15, 5);
	instruction->operation = word & 0x707f;
	instruction->is_padding = word == 0x13;
	if (opcode == 0x73 || opcode == 0x0f || (opcode == 0x2f && field(word, 28, 4) == 1))
		instruction->hazard = HAZARD_REFUSED; /* system, fence, lr and sc */
	if (opcode == 0x6f)			      /* jal */
		set_relative_flow(instruction, destination ? FLOW_CALL : FLOW_JUMP,
				  scattered_immediate(word, 31, "ukjihgfedcbltsrqponm"));
	else if (opcode == 0x63) /* conditional branches */
		set_relative_flow(instruction, FLOW_BRANCH,
				  scattered_immediate(word, 31, "mkjihgf.............edcbl"));
	else if (opcode == 0x67) /* jalr */
		instruction->flow = riscv_register_jump(destination, base);
	else if (opcode == 0x17 || opcode == 0x37) /* auipc, lui */
		set_reference(instruction, REFERENCE_PARTIAL, destination, NO_REGISTER,
			      (opcode == 0x17 ? instruction->address : 0) +
				      sign_extend(word & ~0xfffU, 32));
	else if (IS(word, 0x707f, 0x0013) || IS(word, 0x707f, 0x3003)) /* addi, ld */
		set_reference(instruction, opcode == 0x13 ? REFERENCE_ADDRESS : REFERENCE_LOAD,
			      destination, base, signed_field(word, 20, 12));
	return true;
}
