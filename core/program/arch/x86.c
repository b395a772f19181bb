// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Decodes x86 instructions, and predicts what the kernel would do with a uprobe on each.
 *
 * The problem. A uprobe replaces an instruction with a breakpoint, and at each hit the kernel
 * emulates the original or single-steps it at another address. It does not support every
 * instruction, but looks only once a process maps the file, and may then drop the error. Worse, it
 * mistakes a few for others and never runs them. So the verdict has to be known beforehand:
 *
 *	48 89 e5		mov %rsp,%rbp		HAZARD_NONE
 *	f0 ff 0f		lock decl (%rdi)	HAZARD_REFUSED, for its prefix
 *	49 90			xchg %rax,%r8		HAZARD_SKIPPED: taken for the nop, 90
 *	c4 e2 7d 78 c0		vpbroadcastb		HAZARD_SKIPPED: taken for js, 78
 *
 * A probe on such an instruction can often be moved to a neighbour, provided that its values are
 * the same there. That is one reason to record what each instruction may write.
 *
 * The method. The prefixes are read here, since the kernel's verdict depends on the raw bytes. An
 * instruction in VEX or EVEX encoding then goes to x86_vector.c. All others, the "legacy" ones, go
 * to Capstone, whose operands give the flow, the effects and the reference.
 *
 * Capstone is used because, unlike Zydis, it has a static archive, which the static build needs. Of
 * the 335,186 instructions in glibc 2.36 it fails on 1,350. All but three of those are AVX-512,
 * which is why the vector encodings are read by hand.
 */
#include <capstone.h>

#include "program/arch/decoders.h"

#define LONGEST_INSTRUCTION 15

struct x86_state {
	csh handle;
	cs_insn *decoded; /* Capstone's buffer, which holds the latest instruction */
	int8_t dwarf_numbers[X86_REG_ENDING]; /* the DWARF number of each of Capstone's registers */
};

static void close_capstone(void *resource)
{
	struct x86_state *state = resource;

	if (state->decoded)
		cs_free(state->decoded, 1);
	cs_close(&state->handle);
}

static struct x86_state *open_capstone(struct decoder *decoder)
{
	struct x86_state *state = arena_alloc(decoder->arena, 1, sizeof(*state));
	const struct arch *arch = decoder->arch;

	if (cs_open(CS_ARCH_X86, arch->word_size == 8 ? CS_MODE_64 : CS_MODE_32, &state->handle))
		out_of_memory();
	arena_defer(decoder->arena, close_capstone, state);
	cs_option(state->handle, CS_OPT_DETAIL, CS_OPT_ON);
	state->decoded = cs_malloc(state->handle);
	if (!state->decoded)
		out_of_memory();
	for (unsigned int i = 0; i < X86_REG_ENDING; i++) {
		const char *name = cs_reg_name(state->handle, i);
		struct register_part part;

		state->dwarf_numbers[i] = NO_REGISTER;
		if (name && !strstr(name, "mm") && arch_find_register(arch, name, &part) &&
		    part.number < FIRST_UNNUMBERED_REGISTER)
			state->dwarf_numbers[i] = (int8_t)part.number;
	}
	return state;
}

/* The kernel's lists are in its arch/x86/kernel/uprobes.c. */
bool x86_opcode_is_refused(const struct arch *arch, uint8_t opcode, uint8_t modrm)
{
	/* pop to a segment register, port I/O, interrupts, hlt, cli and sti */
	static const uint8_t always[] = {
		0x07, 0x17, 0x1f, 0x6c, 0x6d, 0x6e, 0x6f, 0xcc, 0xcd, 0xce, 0xcf, 0xe4,
		0xe5, 0xe6, 0xe7, 0xec, 0xed, 0xee, 0xef, 0xf1, 0xf4, 0xfa, 0xfb,
	};
	static const uint8_t invalid_in_64_bit[] = {
		0x06, 0x0e, 0x16, 0x1e, 0x27, 0x2f, 0x37, 0x3f, 0x60,
		0x61, 0x62, 0x82, 0x9a, 0xd4, 0xd5, 0xd6, 0xea,
	};
	bool moves_to_ss = opcode == 0x8e && (modrm >> 3 & 7) == 2;

	return moves_to_ss || memchr(always, opcode, sizeof(always)) ||
	       (arch->word_size == 8 &&
		memchr(invalid_in_64_bit, opcode, sizeof(invalid_in_64_bit)));
}

struct prefixes {
	size_t length;	   /* in bytes, with any REX prefix */
	bool is_refused;   /* the kernel refuses an instruction with one of them */
	bool changes_size; /* the operand-size prefix, 66, is among them */
	uint8_t rex;
};

static struct prefixes read_prefixes(struct bytes code, bool has_rex)
{
	/* lock, es, cs, ss and ds; then fs, gs, operand size, address size, repne and rep */
	static const uint8_t refused[] = { 0xf0, 0x26, 0x2e, 0x36, 0x3e };
	static const uint8_t accepted[] = { 0x64, 0x65, 0x66, 0x67, 0xf2, 0xf3 };
	struct prefixes prefixes = {};

	for (; prefixes.length < code.size; prefixes.length++) {
		uint8_t byte = code.at[prefixes.length];

		if (memchr(refused, byte, sizeof(refused)))
			prefixes.is_refused = true;
		else if (has_rex && (byte & 0xf0) == 0x40)
			prefixes.rex = byte;
		else if (!memchr(accepted, byte, sizeof(accepted)))
			break;
		prefixes.changes_size |= byte == 0x66;
	}
	return prefixes;
}

/*
 * The hazard of an instruction whose prefixes the kernel accepts. @code starts at the opcode, and
 * ends with the instruction.
 */
static enum hazard legacy_hazard(const struct arch *arch, const struct prefixes *prefixes,
				 struct bytes code, const struct instruction *instruction)
{
	uint8_t opcode = code.at[0], next = code.size > 1 ? code.at[1] : 0;
	bool is_relative = jumps_directly(instruction) || opcode == 0xe8;

	if (x86_opcode_is_refused(arch, opcode, next) || (prefixes->changes_size && is_relative))
		return HAZARD_REFUSED;
	/* The kernel's decoder lacks AMD's extrq and insertq with immediates. */
	if (opcode == 0x0f && next == 0x78)
		return HAZARD_REFUSED;
	/* AMD's XOP prefix shares its byte with pop, and older kernels take it for that. */
	if (opcode == 0x8f && (next & 0x1f) >= 8)
		return HAZARD_SKIPPED;
	/* xchg %r8,%rax shares its opcode with the nop, which the kernel does not run. */
	return opcode == 0x90 && (prefixes->rex & 1) ? HAZARD_SKIPPED : HAZARD_NONE;
}

/*
 * Whether the instruction has no effect. Besides real nops, assemblers pad with a lea of a register
 * to itself, and the kernel treats a jump to the next instruction as a nop.
 */
static bool does_nothing(const struct x86_state *state, const struct instruction *instruction)
{
	const cs_x86_op *operands = state->decoded->detail->x86.operands;
	const struct reference *reference = &instruction->reference;

	if (state->decoded->id == X86_INS_LEA)
		return operands[0].reg == operands[1].mem.base && !reference->value &&
		       (!reference->is_indexed || operands[1].mem.index == X86_REG_RIZ);
	return state->decoded->id == X86_INS_NOP || jumps_to_next(instruction);
}

/* Finds the nops that some kernels turn into a call: see program/wide_nops.c. */
static void detect_wide_nop(const struct x86_state *state, struct instruction *instruction)
{
	/* Of the ten-byte nops, the kernel takes only the one that assemblers pad with. */
	static const uint8_t nop10[] = { 0x66, 0x2e, 0x0f, 0x1f, 0x84 };

	if (instruction->length == 10 && !memcmp(state->decoded->bytes, nop10, sizeof(nop10))) {
		instruction->hazard = HAZARD_NOP10;
	} else if (instruction->length == 5 && !instruction->hazard &&
		   does_nothing(state, instruction)) {
		instruction->hazard = HAZARD_NOP5;
		instruction->may_write = 0;
		instruction->may_write_memory = false;
	}
}

static void read_flow(const struct x86_state *state, struct instruction *instruction)
{
	const cs_insn *decoded = state->decoded;
	const cs_x86 *x86 = &decoded->detail->x86;
	bool is_direct = x86->op_count == 1 && x86->operands[0].type == X86_OP_IMM;

	switch (decoded->id) {
	case X86_INS_RET:
		instruction->flow = FLOW_RETURN;
		return;
	case X86_INS_UD2:
	case X86_INS_HLT:
	case X86_INS_INT3:
		instruction->flow = FLOW_TRAP;
		return;
	case X86_INS_CALL:
		instruction->flow = FLOW_CALL;
		break;
	case X86_INS_JMP:
	case X86_INS_LJMP:
		instruction->flow = is_direct ? FLOW_JUMP : FLOW_INDIRECT_JUMP;
		break;
	default:
		if (!cs_insn_group(state->handle, decoded, X86_GRP_JUMP) &&
		    !cs_insn_group(state->handle, decoded, X86_GRP_BRANCH_RELATIVE))
			return;
		instruction->flow = FLOW_BRANCH;
	}
	instruction->target = is_direct ? x86->operands[0].imm : 0;
}

/*
 * Works out which registers and memory the instruction may write. Capstone 4's access flags have
 * gaps, so the first operand always counts as written, and any other unless it is flagged as only
 * read. The accumulator, which cmpxchg writes when it fails, is added by hand.
 */
static void read_effects(const struct x86_state *state, struct instruction *instruction)
{
	const cs_insn *decoded = state->decoded;
	const cs_x86 *x86 = &decoded->detail->x86;
	uint8_t read_count, written_count;
	cs_regs read, written;

	instruction->is_padding = decoded->id == X86_INS_NOP || decoded->id == X86_INS_INT3;
	if (cs_regs_access(state->handle, decoded, read, &read_count, written, &written_count))
		return;
	instruction->may_write = 0;
	instruction->may_write_memory = false;
	if (decoded->id == X86_INS_NOP)
		return;
	if (decoded->id == X86_INS_CMPXCHG)
		written[written_count++] = X86_REG_EAX;
	for (int i = 0; i < x86->op_count; i++) {
		const cs_x86_op *operand = &x86->operands[i];

		if (i && operand->access == CS_AC_READ)
			continue;
		if (operand->type == X86_OP_REG)
			written[written_count++] = operand->reg;
		instruction->may_write_memory |= operand->type == X86_OP_MEM;
	}
	for (int i = 0; i < written_count; i++)
		if (state->dwarf_numbers[written[i]] != NO_REGISTER)
			instruction->may_write |= UINT64_C(1) << state->dwarf_numbers[written[i]];
}

/*
 * Fills in the reference and the source. Memory that is addressed through %fs or %gs is left out,
 * since the segment's base is not known.
 */
static void read_reference(const struct x86_state *state, struct instruction *instruction)
{
	const cs_insn *decoded = state->decoded;
	const cs_x86 *x86 = &decoded->detail->x86;
	struct reference *reference = &instruction->reference;

	if (x86->op_count && x86->operands[0].type == X86_OP_REG)
		reference->destination = (int)state->dwarf_numbers[x86->operands[0].reg];
	if ((decoded->id == X86_INS_MOV || decoded->id == X86_INS_XCHG) &&
	    x86->operands[1].type == X86_OP_REG)
		instruction->source = (int)state->dwarf_numbers[x86->operands[1].reg];
	if (decoded->id == X86_INS_POP) {
		reference->kind = REFERENCE_LOAD;
		reference->base = (int)state->dwarf_numbers[X86_REG_ESP];
		return;
	}
	for (int i = 0; i < x86->op_count && decoded->id != X86_INS_NOP; i++) {
		const cs_x86_op *operand = &x86->operands[i];
		const x86_op_mem *memory = &operand->mem;

		if (operand->type == X86_OP_IMM && decoded->id == X86_INS_MOV) {
			*reference = (struct reference){ .kind = REFERENCE_CONSTANT,
							 .base = NO_REGISTER,
							 .destination = reference->destination,
							 .value = operand->imm };
		} else if (operand->type == X86_OP_MEM && memory->segment != X86_REG_FS &&
			   memory->segment != X86_REG_GS) {
			reference->kind = decoded->id == X86_INS_LEA ? REFERENCE_ADDRESS
					  : !i && x86->op_count > 1  ? REFERENCE_STORE
								     : REFERENCE_LOAD;
			reference->value = memory->disp;
			reference->is_indexed = memory->index != X86_REG_INVALID;
			if (memory->base == X86_REG_RIP)
				reference->value = wrapping_add(
					memory->disp, (int64_t)instruction_end(instruction));
			else
				reference->base = (int)state->dwarf_numbers[memory->base];
		}
	}
}

/* Packed moves and bitwise operations do not count, since scalar code uses them too. */
static bool is_packed_arithmetic(const char *mnemonic)
{
	static const char *const starts[] = { "padd", "psub", "pmul", "pmadd", "psll",	 "psr",
					      "pcmp", "pmin", "pmax", "pack",  "addp",	 "subp",
					      "mulp", "divp", "minp", "maxp",  "psadbw", "pavg" };

	for (size_t i = 0; i < ARRAY_SIZE(starts); i++)
		if (after_prefix(mnemonic, starts[i]))
			return true;
	return false;
}

static void read_kind(const struct x86_state *state, struct instruction *instruction)
{
	const cs_insn *decoded = state->decoded;

	instruction->is_comparison = decoded->id == X86_INS_CMP || decoded->id == X86_INS_TEST ||
				     decoded->id == X86_INS_BT ||
				     strstr(decoded->mnemonic, "comis");
	instruction->is_packed = is_packed_arithmetic(decoded->mnemonic);
}

/* Decodes rdpkru, wrpkru and their neighbours in group 7 (0f 01), which Capstone 4 lacks. */
static bool decode_group7(struct bytes code, struct instruction *instruction)
{
	instruction->length = 3;
	return code.size >= 3 && code.at[0] == 0x0f && code.at[1] == 0x01 && code.at[2] >= 0xe8;
}

/* Whether @code starts with a VEX or EVEX prefix. */
static bool is_vector(struct bytes code, bool is_64_bit)
{
	/* In 32-bit code these bytes are also les, lds and bound, with a memory operand. */
	return code.size >= 2 && (code.at[0] == 0xc4 || code.at[0] == 0xc5 || code.at[0] == 0x62) &&
	       (is_64_bit || code.at[1] >= 0xc0);
}

static bool decode_legacy(struct decoder *decoder, struct bytes code,
			  const struct prefixes *prefixes, struct instruction *instruction)
{
	struct x86_state *state = decoder->x86 = decoder->x86 ?: open_capstone(decoder);
	struct bytes unprefixed = { .at = code.at + prefixes->length };
	uint64_t address = instruction->address;

	if (!cs_disasm_iter(state->handle, &code.at, &code.size, &address, state->decoded))
		return false;
	instruction->length = state->decoded->size;
	instruction->operation = state->decoded->id;
	read_flow(state, instruction);
	read_effects(state, instruction);
	read_reference(state, instruction);
	read_kind(state, instruction);
	unprefixed.size = instruction->length - MINIMUM(prefixes->length, instruction->length);
	instruction->hazard = prefixes->is_refused ? HAZARD_REFUSED
						   : legacy_hazard(decoder->arch, prefixes,
								   unprefixed, instruction);
	if (decoder->arch->word_size == 8)
		detect_wide_nop(state, instruction);
	return true;
}

bool decode_x86(struct decoder *decoder, struct bytes code, struct instruction *instruction)
{
	bool is_64_bit = decoder->arch->word_size == 8;
	struct prefixes prefixes;
	struct bytes rest;

	code.size = MINIMUM(code.size, LONGEST_INSTRUCTION);
	prefixes = read_prefixes(code, is_64_bit);
	rest = (struct bytes){ code.at + prefixes.length, code.size - prefixes.length };
	if (!rest.size)
		return false;
	if (!is_vector(rest, is_64_bit))
		return decode_legacy(decoder, code, &prefixes, instruction) ||
		       (!prefixes.length && decode_group7(rest, instruction));
	if (!decode_x86_vector(decoder->arch, rest, instruction))
		return false;
	instruction->length += prefixes.length;
	if (prefixes.is_refused)
		instruction->hazard = HAZARD_REFUSED;
	return true;
}
