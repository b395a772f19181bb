// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Turns a DWARF location expression into a location with an expression tree.
 *
 * DWARF describes a place by a program for a stack machine, which a debugger runs on the stopped
 * process. There is no process here, so the same program is run on trees in place of numbers:
 *
 *	DW_OP_breg3 16		%bx + 16
 *	DW_OP_deref		load8(%bx + 16)
 *	DW_OP_lit7		load8(%bx + 16), 7
 *	DW_OP_and		bits(load8(%bx + 16), 0, 3)
 *	DW_OP_stack_value	that is the value itself, and not its address
 *
 * What does not exist at this place, such as a register's value at the entry, is an unavailable
 * node. An operation that has no node of its own makes the result opaque. Whether the tree can be
 * recorded is not asked here.
 */
#include "program/dwarf/stack_frame.h"

#define STACK_DEPTH 16
#define MALFORMED "its location is malformed"
#define UNREADABLE_FRAME_BASE "its function's frame base cannot be read"
#define UNTRACKED                                                                      \
	"gcc did not track this function's variables (as with -fno-var-tracking), so " \
	"nothing says when its register holds it"

/* The stack machine, while it runs the operations of one piece. */
struct evaluation {
	struct stack_frame frame;
	struct arena *arena;
	const struct arch *arch;
	Dwarf_Attribute *attribute;
	const struct expr *stack[STACK_DEPTH];
	size_t depth;
	/* Without a result, the top of the stack is the piece's address. */
	struct location result;
	bool has_result;
	bool is_given_up; /* the result is opaque, and further operations are passed over */
};

static void set_result(struct evaluation *state, struct location location)
{
	state->result = location;
	state->has_result = true;
}

/* What has been worked out so far goes into the opaque node, since it may hold a better reason. */
static void give_up(struct evaluation *state)
{
	const struct expr *known = state->has_result ? state->result.expr : NULL;

	state->is_given_up = true;
	if (state->has_result && state->result.kind == LOCATION_MISSING)
		return;
	/* Nested so that a walk meets the entries in the order in which they were pushed. */
	while (state->depth) {
		const struct expr *top = state->stack[--state->depth];

		known = known ? expr_opaque(state->arena, top, known) : top;
	}
	set_result(state, location_value(expr_opaque(state->arena, known, NULL)));
}

static void push(struct evaluation *state, const struct expr *expr)
{
	if (state->depth == STACK_DEPTH)
		give_up(state);
	else
		state->stack[state->depth++] = expr;
}

static void push_unavailable(struct evaluation *state, const char *why)
{
	push(state, expr_unavailable(state->arena, why));
}

static const struct expr *pop(struct evaluation *state)
{
	return state->depth ? state->stack[--state->depth]
			    : expr_unavailable(state->arena, MALFORMED);
}

static void apply(struct evaluation *state, const Dwarf_Op *op);

/* The frame base as any other expression. clang 19 writes some as a sum: the CFA less a word. */
static const struct expr *computed_frame_base(struct evaluation *state, Dwarf_Attribute *attribute,
					      const Dwarf_Op *ops, size_t count)
{
	struct evaluation inner = { .frame = state->frame,
				    .arena = state->arena,
				    .arch = state->arch,
				    .attribute = attribute };
	const struct expr *base;

	for (const Dwarf_Op *op = ops; op < ops + count && !inner.has_result; op++) {
		/* A frame base that refers to itself is damaged. */
		if (op->atom == DW_OP_fbreg)
			return expr_unavailable(state->arena, MALFORMED);
		apply(&inner, op);
	}
	state->frame = inner.frame;
	if (inner.is_given_up)
		return inner.result.expr;
	base = pop(&inner);
	return inner.has_result || base->kind == EXPR_BITS
		       ? expr_unavailable(state->arena, UNREADABLE_FRAME_BASE)
		       : base;
}

/* What DW_OP_fbreg counts from. */
static const struct expr *frame_base(struct evaluation *state)
{
	Dwarf_Attribute attribute;
	Dwarf_Op *ops;
	Dwarf_Die die;
	size_t count;

	if (!die_of_copy(state->frame.function, &die) ||
	    !as_expression(dwarf_attr(&die, DW_AT_frame_base, &attribute)) ||
	    dwarf_getlocation_addr(&attribute, state->frame.point->address, &ops, &count, 1) != 1 ||
	    !count)
		return expr_unavailable(state->arena, UNREADABLE_FRAME_BASE);
	if (count == 1 && ops->atom >= DW_OP_reg0 && ops->atom <= DW_OP_reg31)
		return settled_register(&state->frame, ops->atom - DW_OP_reg0);
	if (count == 1 && ops->atom >= DW_OP_breg0 && ops->atom <= DW_OP_breg31)
		return expr_offset(state->arena,
				   frame_register(&state->frame, ops->atom - DW_OP_breg0),
				   (int64_t)ops->number);
	return computed_frame_base(state, &attribute, ops, count);
}

/* A location that is no list holds for the whole function, and so means its finished frame. */
static const struct expr *base_register(struct evaluation *state, int number)
{
	Dwarf_Block block;

	if (number == state->arch->stack_pointer && !dwarf_formblock(state->attribute, &block))
		return settled_register(&state->frame, number);
	return frame_register(&state->frame, number);
}

/* A narrow load is the low bits of a word, as the fields of released events have it. */
static void dereference(struct evaluation *state, uint64_t size)
{
	const struct machine *machine = &state->frame.function->debuginfo->binary->machine;
	const struct expr *address = pop(state);

	if (!size || size > machine->word_size ||
	    (size < machine->word_size && machine->big_endian))
		return push(state, expr_opaque(state->arena, address, NULL));
	check_stored(&state->frame, address);
	push(state, expr_bits(state->arena, expr_load(state->arena, address, machine->word_size), 0,
			      8 * size));
}

/* "What this register held at the entry" is simply the register, but only while we are there. */
static void push_entry_value(struct evaluation *state, const Dwarf_Op *op)
{
	Dwarf_Attribute inner;
	Dwarf_Op *ops;
	size_t count;

	if (!frame_is_at_entry(&state->frame))
		push_unavailable(state, "it is no longer kept here, only at the function's entry");
	else if (dwarf_getlocation_attr(state->attribute, op, &inner) ||
		 dwarf_getlocation(&inner, &ops, &count) || count != 1 || ops->atom < DW_OP_reg0 ||
		 ops->atom > DW_OP_reg31)
		push(state, expr_opaque(state->arena, NULL, NULL));
	else
		push(state, frame_register(&state->frame, ops->atom - DW_OP_reg0));
}

static void push_address(struct evaluation *state, const Dwarf_Op *op)
{
	Dwarf_Addr address = op->number;
	Dwarf_Attribute entry;

	if (op->atom != DW_OP_addr && (dwarf_getlocation_attr(state->attribute, op, &entry) ||
				       dwarf_formaddr(&entry, &address)))
		address = 0;
	if (address && binary_segment_at(state->frame.function->debuginfo->binary, address))
		push(state, expr_link_address(state->arena, address));
	else
		push_unavailable(state, "it has no one address: the linker dropped it, or it is "
					"per-CPU or thread-local");
}

static struct location location_at(enum location_kind kind, const struct expr *expr)
{
	return expr->kind == EXPR_UNAVAILABLE ? location_missing(expr->text)
					      : (struct location){ .kind = kind, .expr = expr };
}

/*
 * Where gcc has not tracked variables, it names the register in which each spends most of its time.
 * That is never to be believed. At the entry, though, the calling convention can say better.
 */
static void set_value(struct evaluation *state, const struct expr *value)
{
	const struct function_copy *function = state->frame.function;
	struct location location = location_at(LOCATION_VALUE, value);

	if (value->kind != EXPR_CONSTANT && copy_is_untracked(function) &&
	    copy_is_optimised(function)) {
		if (frame_is_at_entry(&state->frame) && state->frame.point->copy == function)
			state->frame.is_unstored = true;
		else
			location = location_overruled(state->arena, location, UNTRACKED);
	}
	set_result(state, location);
}

static void set_implicit_value(struct evaluation *state, const Dwarf_Op *op)
{
	Dwarf_Block block;

	if (dwarf_getlocation_implicit_value(state->attribute, op, &block))
		set_result(state, location_missing(OPTIMISED_OUT));
	else
		set_result(state, (struct location){ .kind = LOCATION_BYTES,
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
	const struct expr *value = pop(state);

	push(state, width && width <= 64 ? expr_bits(state->arena, value, 0, width)
					 : expr_opaque(state->arena, value, NULL));
}

static void apply_binary(struct evaluation *state, enum binary_op op)
{
	const struct expr *left, *right;

	if (state->depth < 2)
		return give_up(state);
	right = pop(state);
	left = pop(state);
	/*
	 * A tree computes with 64 bits. In a 32-bit file DWARF has 32, unless a conversion has
	 * widened them, and a right shift would bring the difference into view.
	 */
	if (op == OPERATOR_SHIFT_RIGHT && state->arch->word_size < 8 &&
	    (left->kind == EXPR_BINARY || left->kind == EXPR_CONSTANT))
		return push(state, expr_opaque(state->arena, left, right));
	push(state, expr_binary(state->arena, op, left, right));
}

/* The operations that are not one of a numbered range. */
static void apply_single(struct evaluation *state, const Dwarf_Op *op)
{
	struct arena *arena = state->arena;

	switch (op->atom) {
	case DW_OP_addr:
	case DW_OP_addrx:
	case DW_OP_GNU_addr_index:
		return push_address(state, op);
	case DW_OP_regx:
		return set_value(state, frame_register(&state->frame, op->number));
	case DW_OP_bregx:
		return push(state, expr_offset(arena, frame_register(&state->frame, op->number),
					       (int64_t)op->number2));
	case DW_OP_regval_type:
	case DW_OP_GNU_regval_type:
		return push(state,
			    expr_opaque(arena, frame_register(&state->frame, op->number), NULL));
	case DW_OP_fbreg:
		return push(state, expr_offset(arena, frame_base(state), (int64_t)op->number));
	case DW_OP_call_frame_cfa:
		return push(state, canonical_frame_address(&state->frame));
	case DW_OP_deref:
		return dereference(state, state->arch->word_size);
	case DW_OP_deref_size:
		return dereference(state, op->number);
	case DW_OP_entry_value:
	case DW_OP_GNU_entry_value:
		return push_entry_value(state, op);
	case DW_OP_stack_value:
		return set_value(state, pop(state));
	case DW_OP_implicit_value:
		return set_implicit_value(state, op);
	case DW_OP_convert:
	case DW_OP_GNU_convert:
		return convert(state, op);
	case DW_OP_implicit_pointer:
	case DW_OP_GNU_implicit_pointer:
		return push_unavailable(state,
					"it is optimised out: what it points to is not in memory");
	case DW_OP_GNU_parameter_ref:
		return push_unavailable(state, "it is optimised out: only the caller has it");
	case DW_OP_plus_uconst:
		return push(state, expr_offset(arena, pop(state), (int64_t)op->number));
	case DW_OP_plus:
		return apply_binary(state, OPERATOR_ADD);
	case DW_OP_minus:
		return apply_binary(state, OPERATOR_SUBTRACT);
	case DW_OP_mul:
		return apply_binary(state, OPERATOR_MULTIPLY);
	case DW_OP_and:
		return apply_binary(state, OPERATOR_AND);
	case DW_OP_or:
		return apply_binary(state, OPERATOR_OR);
	case DW_OP_shl:
		return apply_binary(state, OPERATOR_SHIFT_LEFT);
	case DW_OP_shr:
		return apply_binary(state, OPERATOR_SHIFT_RIGHT);
	case DW_OP_nop:
		return;
	default:
		return give_up(state);
	}
}

static void start_piece(struct evaluation *state)
{
	state->depth = 0;
	state->has_result = state->is_given_up = state->frame.is_unstored = false;
}

static void apply(struct evaluation *state, const Dwarf_Op *op)
{
	struct arena *arena = state->arena;

	/*
	 * What came before is an offset in the file's thread-local block, however it was written.
	 */
	if (op->atom == DW_OP_form_tls_address || op->atom == DW_OP_GNU_push_tls_address) {
		start_piece(state);
		return push(state, expr_thread_local(arena));
	}
	if (state->is_given_up)
		return;
	/* Only the end of the piece may follow a result. */
	if (state->has_result)
		give_up(state);
	else if (op->atom >= DW_OP_lit0 && op->atom <= DW_OP_lit31)
		push(state, expr_constant(arena, op->atom - DW_OP_lit0));
	else if (op->atom >= DW_OP_const1u && op->atom <= DW_OP_consts)
		push(state, expr_constant(arena, (int64_t)op->number));
	else if (op->atom >= DW_OP_reg0 && op->atom <= DW_OP_reg31)
		set_value(state, frame_register(&state->frame, op->atom - DW_OP_reg0));
	else if (op->atom >= DW_OP_breg0 && op->atom <= DW_OP_breg31)
		push(state, expr_offset(arena, base_register(state, op->atom - DW_OP_breg0),
					(int64_t)op->number));
	else
		apply_single(state, op);
}

static struct location finish_piece(struct evaluation *state)
{
	struct location location = location_missing(OPTIMISED_OUT);

	if (state->has_result) {
		location = state->result;
	} else if (state->depth) {
		location = location_at(LOCATION_MEMORY, pop(state));
		if (location.expr)
			check_stored(&state->frame, location.expr);
	}
	if (state->frame.is_unstored)
		location = location_is_plain(&location)
				   ? (struct location){ .kind = LOCATION_UNSTORED }
				   : location_overruled(state->arena, location, WHY_UNSTORED);
	start_piece(state);
	return location;
}

/* DW_OP_bit_piece can say that the piece starts some way up its register. */
static struct location from_bit(const struct evaluation *state, const struct piece *piece,
				uint64_t bit)
{
	const struct location *whole = &piece->location;
	uint64_t word = 8 * state->arch->word_size;

	if (whole->kind == LOCATION_VALUE && location_is_plain(whole) &&
	    whole->expr->kind != EXPR_BITS && bit < word && piece->bit_size <= word - bit)
		return location_value(expr_bits(state->arena, whole->expr, bit, 64));
	return location_value(expr_opaque(state->arena, NULL, NULL));
}

struct location evaluate_location(struct arena *arena, const struct code_point *point,
				  Dwarf_Attribute *attribute, const Dwarf_Op *ops, size_t count)
{
	struct evaluation state = { .frame = stack_frame_at(arena, point),
				    .arena = arena,
				    .arch = point->copy->debuginfo->binary->arch,
				    .attribute = attribute };
	struct location pieces = { .kind = LOCATION_PIECES };

	for (const Dwarf_Op *op = ops; op && op < ops + count; op++) {
		struct piece piece;

		if (op->atom != DW_OP_piece && op->atom != DW_OP_bit_piece) {
			apply(&state, op);
			continue;
		}
		piece = (struct piece){ finish_piece(&state),
					op->atom == DW_OP_piece ? 8 * op->number : op->number };
		if (op->atom == DW_OP_bit_piece && op->number2)
			piece.location = from_bit(&state, &piece, op->number2);
		vec_push(arena, &pieces.pieces, piece);
	}
	return pieces.pieces.count ? pieces : finish_piece(&state);
}
