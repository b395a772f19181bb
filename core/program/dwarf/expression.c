// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Evaluates a location expression on symbols in place of numbers.
 *
 * Each stack entry is a fetch plus a constant. An operation whose result does not have that shape
 * is one that the kernel cannot do, and the piece that needed it is missing, with the reason.
 */
#include "program/dwarf/internal.h"

#define STACK_DEPTH 16
#define COMPUTED "it is computed from other values here, and probes cannot compute"
#define UNREADABLE_FRAME_BASE "its function's frame base cannot be read"
#define UNTRACKED                                                                      \
	"gcc did not track this function's variables (as with -fno-var-tracking), so " \
	"nothing says when its register holds it"

struct evaluation {
	struct arena *arena;
	const struct code_point *point;
	const struct function_copy *function; /* out of line */
	const struct arch *arch;
	Dwarf_Attribute *attribute;
	struct operand stack[STACK_DEPTH];
	size_t depth;
	struct location result; /* once an operation has settled it */
	bool is_settled;
};

static void settle(struct evaluation *state, struct location location)
{
	if (!state->is_settled || location.kind == LOCATION_MISSING)
		state->result = location;
	state->is_settled = true;
}

static void give_up(struct evaluation *state, const char *why)
{
	if (!state->is_settled || state->result.kind != LOCATION_MISSING)
		settle(state, location_missing(why));
}

static void push(struct evaluation *state, struct operand operand)
{
	if (state->depth == STACK_DEPTH)
		give_up(state, COMPUTED);
	else
		state->stack[state->depth++] = operand;
}

static struct operand pop(struct evaluation *state)
{
	if (state->depth)
		return state->stack[--state->depth];
	give_up(state, "its location is malformed");
	return (struct operand){};
}

static bool is_whole(const struct operand *operand)
{
	return !operand->shift && !operand->bits;
}

static bool is_at_entry(const struct evaluation *state)
{
	return state->point->address == state->function->entry;
}

static struct operand in_register(struct evaluation *state, uint64_t number, int64_t addend)
{
	const struct arch *arch = state->arch;
	const char *name = arch_dwarf_register(arch, number);

	if (name)
		return (struct operand){ .base = fetch_register(state->arena, name),
					 .addend = addend };
	if (number - arch->first_vector < arch->vector_count)
		give_up(state, text_format(state->arena,
					   "it is in %s%u, and probes cannot read vector registers",
					   arch->vector_prefix,
					   (unsigned int)number - arch->first_vector));
	else
		give_up(state,
			"it is in a floating-point or special register, which probes cannot read");
	return (struct operand){};
}

static bool find_cfa(struct evaluation *state, vaddr_t address, struct cfa_rule *rule)
{
	/* At the entry it needs no tables, which take milliseconds to load for a kernel. */
	if (address == state->function->entry) {
		*rule = (struct cfa_rule){ .base = arch_register_number(state->arch,
									state->arch->stack_pointer),
					   .offset = state->arch->entry_frame_size };
		return true;
	}
	return frames_cfa_at(state->function->debuginfo->frames, address, rule);
}

static struct operand from_cfa(struct evaluation *state, int64_t addend)
{
	struct cfa_rule rule;
	struct operand operand;

	if (!find_cfa(state, state->point->address, &rule)) {
		give_up(state, "it is in the stack frame, and no call frame information says where "
			       "that is");
		return (struct operand){};
	}
	operand = in_register(state, rule.base, rule.offset);
	if (rule.is_indirect)
		operand = (struct operand){ .base = fetch_memory(state->arena, operand.base,
								 operand.addend) };
	operand.addend = wrapping_add(operand.addend, addend);
	return operand;
}

/*
 * clang's frame base is a bare register, as it stands between prologue and epilogue. Elsewhere the
 * same place has to be found from the CFA.
 */
static struct operand from_settled_register(struct evaluation *state, uint64_t number,
					    int64_t addend)
{
	struct frames *frames = state->function->debuginfo->frames;
	struct cfa_rule here, settled;

	if (!find_cfa(state, state->point->address, &here))
		return in_register(state, number, addend);
	if (!frames_settled_cfa(frames, &state->function->ranges, (int)number,
				prologue_end_of_copy(state->function), &settled)) {
		/* A realigned frame has no fixed distance from the CFA. */
		if (is_at_entry(state))
			settle(state, (struct location){ .kind = LOCATION_UNSTORED });
		else if (here.base == (int)number && here.offset == state->arch->entry_frame_size)
			give_up(state, "its stack frame is not set up here");
		return in_register(state, number, addend);
	}
	return from_cfa(state, wrapping_add(addend, -settled.offset));
}

static void apply(struct evaluation *state, const Dwarf_Op *op);

/* clang 19 writes some frame bases as a sum, such as the CFA less a word. */
static struct operand from_computed_base(struct evaluation *state, Dwarf_Attribute *attribute,
					 const Dwarf_Op *ops, size_t count, int64_t addend)
{
	struct evaluation inner = *state;
	struct operand base;

	inner.attribute = attribute;
	inner.depth = 0;
	inner.is_settled = false;
	for (const Dwarf_Op *op = ops; op < ops + count; op++) {
		/* A frame base that refers to itself is damaged. */
		if (op->atom == DW_OP_fbreg)
			give_up(&inner, "its location is malformed");
		else
			apply(&inner, op);
	}
	base = pop(&inner);
	if (inner.is_settled && inner.result.kind != LOCATION_VALUE)
		settle(state, inner.result);
	else if (inner.is_settled || !is_whole(&base))
		give_up(state, UNREADABLE_FRAME_BASE);
	base.addend = wrapping_add(base.addend, addend);
	return base;
}

static struct operand from_frame_base(struct evaluation *state, int64_t addend)
{
	Dwarf_Attribute attribute;
	Dwarf_Op *ops;
	Dwarf_Die die;
	size_t count;

	if (!die_of_copy(state->function, &die) ||
	    !as_expression(dwarf_attr(&die, DW_AT_frame_base, &attribute)) ||
	    dwarf_getlocation_addr(&attribute, state->point->address, &ops, &count, 1) != 1 ||
	    !count) {
		give_up(state, UNREADABLE_FRAME_BASE);
		return (struct operand){};
	}
	if (count == 1 && ops->atom >= DW_OP_reg0 && ops->atom <= DW_OP_reg31)
		return from_settled_register(state, ops->atom - DW_OP_reg0, addend);
	if (count == 1 && ops->atom >= DW_OP_breg0 && ops->atom <= DW_OP_breg31)
		return in_register(state, ops->atom - DW_OP_breg0,
				   wrapping_add((int64_t)ops->number, addend));
	return from_computed_base(state, &attribute, ops, count, addend);
}

/* At the entry, what lies below the CFA is whatever an earlier call left there. */
static bool is_unstored(const struct evaluation *state, const struct operand *address)
{
	const struct arch *arch = state->arch;

	return is_at_entry(state) && address->base && address->base->kind == FETCH_REGISTER &&
	       equal(address->base->name, arch->stack_pointer) &&
	       (address->addend < arch->entry_frame_size || arch->has_home_area);
}

static void dereference(struct evaluation *state, uint64_t size)
{
	struct operand address = pop(state);
	const struct machine *machine = &state->function->debuginfo->binary->machine;

	if (!is_whole(&address) || !size || size > machine->word_size ||
	    (size < machine->word_size && machine->big_endian))
		give_up(state, COMPUTED);
	if (is_unstored(state, &address))
		settle(state, (struct location){ .kind = LOCATION_UNSTORED });
	push(state,
	     (struct operand){ .base = fetch_memory(state->arena, address.base, address.addend),
			       .bits = size < machine->word_size ? 8 * size : 0 });
}

static void entry_value(struct evaluation *state, const Dwarf_Op *op)
{
	Dwarf_Attribute inner;
	Dwarf_Op *ops;
	size_t count;

	if (!is_at_entry(state))
		give_up(state, "it is no longer kept here, only at the function's entry");
	else if (dwarf_getlocation_attr(state->attribute, op, &inner) ||
		 dwarf_getlocation(&inner, &ops, &count) || count != 1 || ops->atom < DW_OP_reg0 ||
		 ops->atom > DW_OP_reg31)
		give_up(state, COMPUTED);
	else
		push(state, in_register(state, ops->atom - DW_OP_reg0, 0));
}

static bool fold(uint8_t atom, uint64_t a, uint64_t b, uint64_t *result)
{
	switch (atom) {
	case DW_OP_and:
		*result = a & b;
		return true;
	case DW_OP_or:
		*result = a | b;
		return true;
	case DW_OP_mul:
		*result = a * b;
		return true;
	case DW_OP_shl:
		*result = b < 64 ? a << b : 0;
		return true;
	default:
		return false;
	}
}

static bool combine(uint8_t atom, struct operand *a, struct operand b)
{
	uint64_t number = b.addend;

	if (b.base && !a->base && (atom == DW_OP_plus || atom == DW_OP_and)) {
		number = a->addend;
		*a = b;
	} else if (b.base) {
		return false;
	}
	if (atom == DW_OP_plus || atom == DW_OP_minus) {
		a->addend =
			wrapping_add(a->addend, (int64_t)(atom == DW_OP_plus ? number : -number));
		return is_whole(a) || !number;
	}
	if (!a->base)
		return fold(atom, a->addend, number, (uint64_t *)&a->addend);
	if (atom == DW_OP_and && number && !(number & (number + 1))) {
		unsigned int bits = __builtin_popcountll(number);

		a->bits = MINIMUM(a->bits ?: 64, bits) % 64;
		return true;
	}
	if (atom != DW_OP_shr || a->addend || number >= (a->bits ?: 64 - a->shift))
		return false;
	a->bits = (a->bits ?: 64 - a->shift) - number;
	a->shift += number;
	return true;
}

static void push_address(struct evaluation *state, const Dwarf_Op *op)
{
	Dwarf_Addr address = op->number;
	Dwarf_Attribute entry;

	if (op->atom != DW_OP_addr && (dwarf_getlocation_attr(state->attribute, op, &entry) ||
				       dwarf_formaddr(&entry, &address)))
		address = 0;
	if (!binary_segment_at(state->function->debuginfo->binary, address) || !address)
		give_up(state, "it has no one address: the linker dropped it, or it is per-CPU or "
			       "thread-local");
	push(state, (struct operand){ .base = &fetch_link_base, .addend = (int64_t)address });
}

static void settle_on_value(struct evaluation *state, struct operand value)
{
	if (value.base && copy_is_untracked(state->function) &&
	    copy_is_optimised(state->function)) {
		if (!is_at_entry(state) || state->point->copy != state->function)
			return give_up(state, UNTRACKED);
		return settle(state, (struct location){ .kind = LOCATION_UNSTORED });
	}
	settle(state, (struct location){ .kind = LOCATION_VALUE, .operand = value });
}

static void implicit_value(struct evaluation *state, const Dwarf_Op *op)
{
	Dwarf_Block block;

	if (dwarf_getlocation_implicit_value(state->attribute, op, &block))
		give_up(state, OPTIMISED_OUT);
	else
		settle(state, (struct location){ .kind = LOCATION_BYTES,
						 .bytes = { block.data, block.length } });
}

/* How many bits of a value outlast its conversion to an unsigned type; 0 for any other type. */
static uint64_t converted_width(const struct evaluation *state, const Dwarf_Op *op)
{
	uint64_t encoding, bits;
	const char *digits;
	Dwarf_Die type;

	if (!op->number)
		return 64;
	if (dwarf_getlocation_die(state->attribute, op, &type))
		return 0;
	encoding = die_number(&type, DW_AT_encoding, 0);
	if (encoding != DW_ATE_unsigned && encoding != DW_ATE_unsigned_char)
		return 0;
	/* Only its name says that LLVM's type for a bool has one bit. */
	digits = after_prefix(dwarf_diename(&type) ?: "", "DW_ATE_unsigned_");
	return digits && parse_number(digits, &bits) ? bits
						     : 8 * die_number(&type, DW_AT_byte_size, 0);
}

static void convert(struct evaluation *state, const Dwarf_Op *op)
{
	uint64_t width = converted_width(state, op);
	struct operand value = pop(state);

	if (!width || width > 64 ||
	    !combine(DW_OP_and, &value,
		     (struct operand){ .addend = (int64_t)low_bits(UINT64_MAX, width) }))
		give_up(state, COMPUTED);
	push(state, value);
}

/* A location that is no list holds for the whole function, and so means its finished frame. */
static struct operand from_register(struct evaluation *state, uint64_t number, int64_t addend)
{
	Dwarf_Block block;

	if (equal(arch_dwarf_register(state->arch, number), state->arch->stack_pointer) &&
	    !dwarf_formblock(state->attribute, &block))
		return from_settled_register(state, number, addend);
	return in_register(state, number, addend);
}

static void apply_named(struct evaluation *state, const Dwarf_Op *op)
{
	struct operand top, under;

	switch (op->atom) {
	case DW_OP_addr:
	case DW_OP_addrx:
	case DW_OP_GNU_addr_index:
		return push_address(state, op);
	case DW_OP_regx:
		return settle_on_value(state, in_register(state, op->number, 0));
	case DW_OP_bregx:
		return push(state, in_register(state, op->number, (int64_t)op->number2));
	case DW_OP_regval_type:
	case DW_OP_GNU_regval_type:
		in_register(state, op->number, 0);
		return give_up(state, COMPUTED);
	case DW_OP_fbreg:
		return push(state, from_frame_base(state, (int64_t)op->number));
	case DW_OP_call_frame_cfa:
		return push(state, from_cfa(state, 0));
	case DW_OP_deref:
		return dereference(state, state->arch->word_size);
	case DW_OP_deref_size:
		return dereference(state, op->number);
	case DW_OP_entry_value:
	case DW_OP_GNU_entry_value:
		return entry_value(state, op);
	case DW_OP_stack_value:
		return settle_on_value(state, pop(state));
	case DW_OP_implicit_value:
		return implicit_value(state, op);
	case DW_OP_convert:
	case DW_OP_GNU_convert:
		return convert(state, op);
	case DW_OP_nop:
		return;
	case DW_OP_form_tls_address:
	case DW_OP_GNU_push_tls_address:
		return settle(
			state,
			location_missing(
				"it is thread-local, and probes cannot read the thread pointer"));
	case DW_OP_implicit_pointer:
	case DW_OP_GNU_implicit_pointer:
		return give_up(state, "it is optimised out: what it points to is not in memory");
	case DW_OP_GNU_parameter_ref:
		return give_up(state, "it is optimised out: only the caller has it");
	case DW_OP_plus_uconst:
		top = (struct operand){ .addend = (int64_t)op->number };
		break;
	default:
		if (state->depth < 2)
			return give_up(state, COMPUTED);
		top = pop(state);
	}
	under = pop(state);
	if (!combine(op->atom == DW_OP_plus_uconst ? DW_OP_plus : op->atom, &under, top))
		give_up(state, COMPUTED);
	push(state, under);
}

static void apply(struct evaluation *state, const Dwarf_Op *op)
{
	if (op->atom >= DW_OP_lit0 && op->atom <= DW_OP_lit31)
		push(state, (struct operand){ .addend = op->atom - DW_OP_lit0 });
	else if (op->atom >= DW_OP_const1u && op->atom <= DW_OP_consts)
		push(state, (struct operand){ .addend = (int64_t)op->number });
	else if (op->atom >= DW_OP_reg0 && op->atom <= DW_OP_reg31)
		settle_on_value(state, in_register(state, op->atom - DW_OP_reg0, 0));
	else if (op->atom >= DW_OP_breg0 && op->atom <= DW_OP_breg31)
		push(state, from_register(state, op->atom - DW_OP_breg0, (int64_t)op->number));
	else
		apply_named(state, op);
}

static struct location finish_piece(struct evaluation *state)
{
	struct location location = location_missing(OPTIMISED_OUT);

	if (state->is_settled) {
		location = state->result;
	} else if (state->depth) {
		struct operand address = pop(state);

		location = location_of(is_unstored(state, &address) ? LOCATION_UNSTORED
								    : LOCATION_MEMORY,
				       address.base, address.addend);
		if (!is_whole(&address))
			location = location_missing(COMPUTED);
	}
	state->depth = 0;
	state->is_settled = false;
	return location;
}

struct location evaluate_location(struct arena *arena, const struct code_point *point,
				  Dwarf_Attribute *attribute, const Dwarf_Op *ops, size_t count)
{
	const struct function_copy *function = outermost_copy(point->copy);
	struct evaluation state = { .arena = arena,
				    .point = point,
				    .function = function,
				    .arch = function->debuginfo->binary->arch,
				    .attribute = attribute };
	struct location pieces = { .kind = LOCATION_PIECES };

	for (const Dwarf_Op *op = ops; op && op < ops + count; op++) {
		struct piece piece;

		if (op->atom != DW_OP_piece && op->atom != DW_OP_bit_piece) {
			/* Nothing may follow what settles a place; but thread-local is worth
			 * saying. */
			if (state.is_settled && state.result.kind != LOCATION_UNSTORED)
				give_up(&state, COMPUTED);
			apply(&state, op);
			continue;
		}
		piece = (struct piece){ finish_piece(&state),
					op->atom == DW_OP_piece ? 8 * op->number : op->number };
		if (op->atom == DW_OP_bit_piece && op->number2) {
			if (piece.location.kind == LOCATION_VALUE && op->number2 < 64 &&
			    is_whole(&piece.location.operand))
				piece.location.operand.shift = op->number2;
			else
				piece.location = location_missing(COMPUTED);
		}
		vec_push(arena, &pieces.pieces, piece);
	}
	return pieces.pieces.count ? pieces : finish_piece(&state);
}
