// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Reads call frame information. libdw runs the CFI programs and gives the rule at an address. The
 * extents of functions are read from .eh_frame here, since libdw does not offer them.
 */
#include "program/dwarf/frames.h"

#include "program/dwarf/stack_machine.h"

/* Bounds the walk through one function's rules. */
#define MOST_RULES 4096

struct frames {
	const struct binary *binary;
	Dwarf *dwarf;
	Dwarf_CFI *eh_frame;
	struct ranges extents; /* of the entries in .eh_frame, sorted */
	bool tried_eh_frame, has_extents;
};

struct frames *frames_new(const struct binary *binary)
{
	return arena_make(binary->context->arena, struct frames, .binary = binary);
}

void frames_add_dwarf(struct frames *frames, Dwarf *dwarf)
{
	frames->dwarf = dwarf;
}

static void end_cfi(void *cfi)
{
	dwarf_cfi_end(cfi);
}

/* The caller frees it. NULL if nothing describes @address. */
static Dwarf_Frame *frame_at(struct frames *frames, vaddr_t address)
{
	Dwarf_CFI *debug_frame;
	Dwarf_Frame *frame;

	/* A module's .eh_frame is not relocated. */
	if (!frames->tried_eh_frame && frames->binary->header.e_type != ET_REL) {
		frames->tried_eh_frame = true;
		frames->eh_frame = dwarf_getcfi_elf(frames->binary->elf);
		if (frames->eh_frame)
			arena_defer(frames->binary->context->arena, end_cfi, frames->eh_frame);
	}
	if (frames->eh_frame && !dwarf_cfi_addrframe(frames->eh_frame, address, &frame))
		return frame;
	debug_frame = frames->dwarf ? dwarf_getcfi(frames->dwarf) : NULL;
	return debug_frame && !dwarf_cfi_addrframe(debug_frame, address, &frame) ? frame : NULL;
}

bool frames_cfa_at(struct frames *frames, vaddr_t address, struct cfa_rule *rule)
{
	Dwarf_Frame *frame = frame_at(frames, address);
	size_t count = 0;
	Dwarf_Op *ops;
	bool is_simple;

	if (!frame)
		return false;
	is_simple = !dwarf_frame_cfa(frame, &ops, &count) &&
		    (count == 1 || (count == 2 && ops[1].atom == DW_OP_deref));
	if (is_simple && ops->atom == DW_OP_bregx)
		*rule = (struct cfa_rule){ .base = (int)ops->number,
					   .offset = (int64_t)ops->number2,
					   .is_indirect = count == 2 };
	else if (is_simple && ops->atom >= DW_OP_breg0 && ops->atom <= DW_OP_breg31)
		*rule = (struct cfa_rule){ .base = ops->atom - DW_OP_breg0,
					   .offset = (int64_t)ops->number,
					   .is_indirect = count == 2 };
	else
		is_simple = false;
	dwarf_frame_info(frame, NULL, &rule->end, NULL);
	free(frame);
	return is_simple;
}

/* With @cfa, the operations give a register's place, unless they end by saying otherwise. */
static const struct expr *run_rule(struct arena *arena, const struct binary *binary,
				   const Dwarf_Op *ops, size_t count, const struct expr *cfa)
{
	unsigned int word = binary->machine.word_size;
	struct stack_machine machine = { .arena = arena, .word_bits = 8 * word };
	bool is_place = cfa;

	for (const Dwarf_Op *op = ops; op < ops + count && !machine.is_stuck; op++) {
		bool is_short = op->atom >= DW_OP_breg0 && op->atom <= DW_OP_breg31;
		uint64_t number = is_short ? (uint64_t)op->atom - DW_OP_breg0 : op->number;
		int64_t offset = (int64_t)(is_short ? op->number : op->number2);

		is_place &= op->atom != DW_OP_stack_value && op->atom != DW_OP_regx;
		if (is_short || op->atom == DW_OP_bregx || op->atom == DW_OP_regx)
			machine_push(&machine,
				     expr_offset(arena,
						 expr_register(arena, arch_dwarf_register(
									      arena, binary->arch,
									      number)),
						 offset));
		else if (op->atom == DW_OP_call_frame_cfa && cfa)
			machine_push(&machine, cfa);
		else if (op->atom == DW_OP_deref)
			machine_push(&machine, expr_load(arena, machine_pop(&machine), word));
		else if (op->atom >= DW_OP_const_type || op->atom == DW_OP_stack_value)
			machine.is_stuck = op->atom != DW_OP_stack_value;
		else
			machine_apply(&machine, op);
	}
	if (machine.is_stuck)
		return expr_opaque(arena, NULL, NULL);
	return is_place ? expr_load(arena, machine_pop(&machine), word) : machine_pop(&machine);
}

/* NULL if the frame has no rule for it. Then *is_undefined tells "lost" from "unchanged". */
static const struct expr *rule_for_register(struct arena *arena, const struct binary *binary,
					    Dwarf_Frame *frame, int number, const struct expr *cfa,
					    bool *is_undefined)
{
	Dwarf_Op room[3] = {}, *ops = NULL;
	size_t count = 0;

	if (dwarf_frame_register(frame, number, room, &ops, &count))
		return expr_opaque(arena, NULL, NULL);
	*is_undefined = ops;
	return count ? run_rule(arena, binary, ops, count, cfa) : NULL;
}

/* libdw 0.188 takes x86-64's rbx for lost wherever no rule names it, so no such register is. */
bool frames_unwind_rule(struct arena *arena, struct frames *frames, vaddr_t address,
			struct unwind_rule *rule)
{
	const struct binary *binary = frames->binary;
	Dwarf_Frame *frame = frame_at(frames, address);
	ON_SCOPE_EXIT(frame, free, frame);
	bool is_undefined = false;
	size_t count = 0;
	Dwarf_Op *ops;
	int column;

	if (!frame || dwarf_frame_cfa(frame, &ops, &count) || !count)
		return false;
	*rule = (struct unwind_rule){ .cfa = run_rule(arena, binary, ops, count, NULL) };
	column = dwarf_frame_info(frame, NULL, NULL, &rule->is_signal);
	for (int i = 0; i < UNWOUND_REGISTERS && arch_has_general_register(binary->arch, i); i++)
		rule->registers[i] =
			rule_for_register(arena, binary, frame, i, rule->cfa, &is_undefined);
	rule->return_address =
		rule_for_register(arena, binary, frame, column, rule->cfa, &is_undefined);
	if (!rule->return_address && !is_undefined)
		rule->return_address =
			expr_register(arena, arch_dwarf_register(arena, binary->arch, column));
	return true;
}

bool frames_settled_cfa(struct frames *frames, const struct ranges *function, int base,
			vaddr_t prologue_end, struct cfa_rule *rule)
{
	const struct arch *arch = frames->binary->arch;
	bool is_stack_pointer = base == arch->stack_pointer;
	unsigned int seen = 0;
	struct cfa_rule each;

	if (frames_cfa_at(frames, prologue_end, rule) && rule->base == base && !rule->is_indirect &&
	    (!is_stack_pointer || rule->offset != arch->entry_frame_size))
		return true;
	/*
	 * At the end of the prologue there is no frame: it is set up later, on the paths that
	 * need it, or never. So go through all of the function's rules, and take the one with
	 * the deepest frame.
	 */
	*rule = (struct cfa_rule){ .base = -1 };
	vec_each(range, function) {
		for (vaddr_t at = range->start; at < range->end && seen++ < MOST_RULES;
		     at = each.end) {
			if (!frames_cfa_at(frames, at, &each) || each.is_indirect ||
			    (is_stack_pointer && each.base != base))
				return false;
			/*
			 * A rule that lasts for one byte does not describe a settled frame. It
			 * covers a push, or the pop by which i386 code learns its address.
			 */
			if (each.base == base && (each.end > at + 1 || at == range->start) &&
			    (rule->base < 0 || each.offset > rule->offset))
				*rule = each;
		}
	}
	return rule->base == base;
}

/* Reads a number in one of the DW_EH_PE_ encodings. Adding its base is left to the caller. */
static uint64_t read_encoded(struct reader *reader, unsigned int encoding, size_t word)
{
	static const uint8_t sizes[] = { 0, 0, 2, 4, 8, 0, 0, 0 };
	size_t size = encoding & 7 ? sizes[encoding & 7] : word;
	uint64_t number;

	if (!size)
		return read_leb128(reader, encoding & DW_EH_PE_signed);
	number = read_number(reader, size);
	return encoding & DW_EH_PE_signed ? (uint64_t)sign_extend(number, 8 * size) : number;
}

/*
 * How the FDEs of a CIE encode their addresses. The augmentation data says so under the letter R,
 * after the data of the letters before it.
 */
static unsigned int address_encoding(const struct binary *binary, const Dwarf_CIE *cie)
{
	struct reader data = binary_reader(
		binary, (struct bytes){ cie->augmentation_data, cie->augmentation_data_size });

	for (const char *letter = cie->augmentation; *letter; letter++) {
		if (*letter == 'R')
			return read_number(&data, 1);
		if (*letter == 'P')
			read_encoded(&data, read_number(&data, 1), binary->machine.word_size);
		else if (*letter == 'L')
			read_skip(&data, 1);
	}
	return DW_EH_PE_absptr;
}

static int by_start(const void *a, const void *b)
{
	return COMPARE(((const struct range *)a)->start, ((const struct range *)b)->start);
}

/*
 * Lists the code that each FDE covers. libdw tells the extent of a single rule, but not that of the
 * FDE which holds it.
 */
static void read_extents(struct frames *frames)
{
	const struct binary *binary = frames->binary;
	const struct section *section = binary_section(binary, ".eh_frame");
	struct bytes bytes = section_bytes(binary, section);
	Elf_Data data = { .d_buf = (void *)bytes.at,
			  .d_size = bytes.size,
			  .d_version = EV_CURRENT };
	struct arena *arena = binary->context->arena;
	size_t word = binary->machine.word_size;
	struct map encodings = {};
	Dwarf_CFI_Entry entry;

	frames->has_extents = true;
	for (Dwarf_Off at = 0, next; at < bytes.size; at = next) {
		const unsigned int *encoding;
		struct reader reader;
		struct range extent;

		if (dwarf_next_cfi(binary->header.e_ident, &data, true, at, &next, &entry) ||
		    next <= at)
			break;
		if (dwarf_cfi_cie_p(&entry)) {
			*map_place_number(arena, &encodings, at) = arena_make(
				arena, unsigned int, address_encoding(binary, &entry.cie));
			continue;
		}
		encoding = map_get_number(&encodings, entry.fde.CIE_pointer);
		if (!encoding)
			continue;
		reader = binary_reader(
			binary, (struct bytes){ entry.fde.start, entry.fde.end - entry.fde.start });
		extent.start = read_encoded(&reader, *encoding, word);
		if ((*encoding & 0x70) == DW_EH_PE_pcrel)
			extent.start += section->header.sh_addr + (entry.fde.start - bytes.at);
		extent.start = low_bits(extent.start, 8 * word);
		extent.end = extent.start + read_encoded(&reader, *encoding, word);
		vec_push(arena, &frames->extents, extent);
	}
	vec_sort(&frames->extents, by_start);
}

bool frames_extent_at(struct frames *frames, vaddr_t address, struct range *extent)
{
	size_t after;

	if (!frames->has_extents)
		read_extents(frames);
	after = vec_partition(each, &frames->extents, each->start <= address);
	if (!after || address >= frames->extents.at[after - 1].end)
		return false;
	*extent = frames->extents.at[after - 1];
	return true;
}
