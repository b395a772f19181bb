// SPDX-License-Identifier: LGPL-2.1-or-later
#include "program/dwarf/stack_machine.h"

static void push(struct stack_machine *machine, struct number number)
{
	if (machine->depth == STACK_DEPTH)
		machine->is_stuck = true;
	else
		machine->stack[machine->depth++] = number;
}

static struct number pop(struct stack_machine *machine)
{
	return machine->depth
		       ? machine->stack[--machine->depth]
		       : (struct number){ .expr = expr_unavailable(machine->arena, MALFORMED) };
}

void machine_push(struct stack_machine *machine, const struct expr *generic)
{
	push(machine, (struct number){ .expr = generic });
}

const struct expr *machine_pop(struct stack_machine *machine)
{
	return pop(machine).expr;
}

/* The same bits as a signed or an unsigned integer. A register or a load has no stray bits. */
static struct number as_integer(const struct stack_machine *machine, struct number number,
				bool is_signed)
{
	struct number_type type = { number.type.bits ?: machine->word_bits, is_signed, false };

	if (!is_signed && !number.type.bits && number.expr->kind == EXPR_REGISTER)
		return (struct number){ number.expr, type };
	return number_of_bits(machine->arena, number.expr, type);
}

const struct expr *machine_pop_truth(struct stack_machine *machine)
{
	return number_truth(machine->arena, as_integer(machine, pop(machine), false));
}

/* False for a type that a tree cannot hold, such as __int128 or long double. */
static bool type_of_operation(const struct stack_machine *machine, const Dwarf_Op *op,
			      struct number_type *type)
{
	uint64_t encoding, bits;
	const char *name;
	Dwarf_Die die;

	if (dwarf_getlocation_die(machine->attribute, op, &die))
		return false;
	encoding = die_number(&die, DW_AT_encoding, 0);
	name = after_prefix(dwarf_diename(&die) ?: "", "DW_ATE_");
	/* Only its name says that LLVM's type for a bool has one bit: DW_ATE_unsigned_1. */
	if (!name || !strrchr(name, '_') || !parse_number(strrchr(name, '_') + 1, &bits))
		bits = 8 * die_number(&die, DW_AT_byte_size, 0);
	*type = (struct number_type){ bits,
				      encoding == DW_ATE_signed || encoding == DW_ATE_signed_char,
				      encoding == DW_ATE_float };
	if (type->is_float)
		return bits == 32 || bits == 64;
	return bits && bits <= 64 &&
	       (type->is_signed || encoding == DW_ATE_unsigned ||
		encoding == DW_ATE_unsigned_char || encoding == DW_ATE_boolean);
}

void machine_push_typed(struct stack_machine *machine, const Dwarf_Op *op, const struct expr *bits)
{
	struct number_type type;

	if (type_of_operation(machine, op, &type)) {
		push(machine, number_of_bits(machine->arena, bits, type));
	} else {
		machine_push(machine, bits);
		machine->is_stuck = true;
	}
}

static void convert(struct stack_machine *machine, const Dwarf_Op *op)
{
	struct number_type type = { .bits = 64 };
	struct number number = pop(machine);

	if (op->number && !type_of_operation(machine, op, &type)) {
		push(machine, number);
		machine->is_stuck = true;
		return;
	}
	if (!number.type.bits && op->number)
		number = as_integer(machine, number, false);
	number = number_convert(machine->arena, number, type);
	number.type.bits = op->number ? type.bits : 0;
	push(machine, number);
}

static void reinterpret(struct stack_machine *machine, const Dwarf_Op *op)
{
	const struct expr *bits = machine_pop(machine);

	if (op->number)
		machine_push_typed(machine, op, bits);
	else
		machine_push(machine, bits);
}

static void push_typed_constant(struct stack_machine *machine, const Dwarf_Op *op)
{
	Dwarf_Attribute constant;
	struct reader reader;
	Dwarf_Block block;

	machine->is_stuck = dwarf_getlocation_attr(machine->attribute, op, &constant) ||
			    dwarf_formblock(&constant, &block) || block.length > 8;
	if (machine->is_stuck)
		return;
	reader = reader_of((struct bytes){ block.data, block.length }, machine->big_endian);
	machine_push_typed(
		machine, op,
		expr_constant(machine->arena, (int64_t)read_number(&reader, block.length)));
}

static bool is_narrowed(struct number number)
{
	return !number.type.bits && expr_contains(number.expr, EXPR_BITS);
}

/* Whether 64-bit arithmetic has surely left the bits above the mask at 0, as 32-bit would have. */
static bool stays_within_mask(const struct expr *expr)
{
	if (expr->kind == EXPR_BINARY && expr->op == OPERATOR_AND)
		return stays_within_mask(expr->operands[0]) || stays_within_mask(expr->operands[1]);
	return expr->kind == EXPR_BITS || (expr->kind == EXPR_CONSTANT && expr->number >= 0);
}

static bool may_have_stray_bits(struct number number)
{
	return (is_narrowed(number) || number.expr->kind == EXPR_CONSTANT) &&
	       !stays_within_mask(number.expr);
}

/*
 * LLVM describes an instruction that it has deleted by the generic operation of the same name. The
 * instruction may have had 32 bits, or compared unsigned numbers, and the description says neither.
 * So an int of -7 is masked to 32 bits, shifted right as a long, and comes out as 2147483644.
 * Fixture: halved() in formulas.c.
 */
static bool has_lost_its_type(enum arithmetic_op op, bool is_signed, struct number left,
			      struct number right)
{
	if (op >= ARITHMETIC_LESS)
		return true;
	if (!is_narrowed(left) && !is_narrowed(right))
		return false;
	if (op == ARITHMETIC_EQUAL || op == ARITHMETIC_UNEQUAL ||
	    (op == ARITHMETIC_SHIFT_RIGHT && !is_signed))
		return may_have_stray_bits(left) || may_have_stray_bits(right);
	return op == ARITHMETIC_DIVIDE || op == ARITHMETIC_REMAINDER ||
	       op == ARITHMETIC_SHIFT_RIGHT;
}

/* Whether the low bits of the result depend on nothing but the low bits of the operands. */
static bool ignores_upper_bits(enum arithmetic_op op)
{
	return op < ARITHMETIC_SHIFT_RIGHT && op != ARITHMETIC_DIVIDE && op != ARITHMETIC_REMAINDER;
}

/* @is_signed is how the operation takes generic operands, and for a right shift any operand. */
static void apply_binary(struct stack_machine *machine, enum arithmetic_op op, bool is_signed)
{
	bool is_shift = op == ARITHMETIC_SHIFT_LEFT || op == ARITHMETIC_SHIFT_RIGHT;
	struct number left, right, result;
	struct number_type type;

	machine->is_stuck = machine->depth < 2;
	if (machine->is_stuck)
		return;
	right = machine->stack[machine->depth - 1];
	left = machine->stack[machine->depth - 2];
	type = left.type.bits || is_shift ? left.type : right.type;
	machine->is_stuck =
		(type.is_float && needs_integers(op)) ||
		(!machine->is_from_gcc && has_lost_its_type(op, is_signed, left, right));
	if (machine->is_stuck)
		return;
	machine->depth -= 2;
	if (op == ARITHMETIC_SHIFT_RIGHT || (!type.bits && !ignores_upper_bits(op)))
		left = as_integer(machine, left, is_signed);
	else if (type.bits)
		left = number_of_bits(machine->arena, left.expr, type);
	else
		left.type.bits = 64;
	if (!is_shift)
		right = number_of_bits(machine->arena, right.expr, left.type);
	result = number_apply(machine->arena, op, left, right);
	push(machine, type.bits && op < ARITHMETIC_EQUAL
			      ? number_of_bits(machine->arena, result.expr, type)
			      : (struct number){ .expr = result.expr });
}

static void apply_unary(struct stack_machine *machine, unsigned int atom)
{
	struct arena *arena = machine->arena;
	struct number given = pop(machine);
	struct number number = given.type.bits ? given : as_integer(machine, given, true);
	struct number result = number_negate(arena, number);
	struct number zero = { expr_constant(arena, 0), number.type };

	if (atom == DW_OP_not)
		result = number_of_bits(arena, expr_offset(arena, result.expr, -1), number.type);
	else if (atom == DW_OP_abs)
		result.expr =
			expr_choice(arena, number_apply(arena, ARITHMETIC_LESS, number, zero).expr,
				    result.expr, number.expr);
	push(machine, (struct number){ result.expr, given.type });
}

/* Pushes the entry that is @index below the top. With @moves it leaves its old place. */
static void bring_up(struct stack_machine *machine, uint64_t index, bool moves)
{
	struct number *place, entry;

	machine->is_stuck = index >= machine->depth;
	if (machine->is_stuck)
		return;
	place = &machine->stack[machine->depth - 1 - index];
	entry = *place;
	if (moves)
		memmove(place, place + 1, index * sizeof(*place));
	machine->depth -= moves;
	push(machine, entry);
}

static bool apply_arithmetic(struct stack_machine *machine, unsigned int atom)
{
	static const struct {
		unsigned int atom;
		enum arithmetic_op op;
	} operations[] = {
		{ DW_OP_plus, ARITHMETIC_ADD },
		{ DW_OP_minus, ARITHMETIC_SUBTRACT },
		{ DW_OP_mul, ARITHMETIC_MULTIPLY },
		{ DW_OP_div, ARITHMETIC_DIVIDE },
		{ DW_OP_mod, ARITHMETIC_REMAINDER },
		{ DW_OP_and, ARITHMETIC_AND },
		{ DW_OP_or, ARITHMETIC_OR },
		{ DW_OP_xor, ARITHMETIC_XOR },
		{ DW_OP_shl, ARITHMETIC_SHIFT_LEFT },
		{ DW_OP_shr, ARITHMETIC_SHIFT_RIGHT },
		{ DW_OP_shra, ARITHMETIC_SHIFT_RIGHT },
		{ DW_OP_eq, ARITHMETIC_EQUAL },
		{ DW_OP_ne, ARITHMETIC_UNEQUAL },
		{ DW_OP_lt, ARITHMETIC_LESS },
		{ DW_OP_gt, ARITHMETIC_GREATER },
		{ DW_OP_le, ARITHMETIC_AT_MOST },
		{ DW_OP_ge, ARITHMETIC_AT_LEAST },
	};
	/* gcc means an unsigned remainder by DW_OP_mod, and LLVM a signed one. */
	bool is_signed = atom != DW_OP_shr && (atom != DW_OP_mod || !machine->is_from_gcc);

	for (size_t i = 0; i < ARRAY_SIZE(operations); i++) {
		if (operations[i].atom == atom) {
			apply_binary(machine, operations[i].op, is_signed);
			return true;
		}
	}
	return false;
}

static void add_constant(struct stack_machine *machine, int64_t addend)
{
	struct number number = pop(machine);

	number.expr = expr_offset(machine->arena, number.expr, addend);
	push(machine,
	     number.type.bits ? number_of_bits(machine->arena, number.expr, number.type) : number);
}

void machine_apply(struct stack_machine *machine, const Dwarf_Op *op)
{
	switch (op->atom) {
	case DW_OP_lit0 ... DW_OP_lit31:
		return machine_push(machine, expr_constant(machine->arena, op->atom - DW_OP_lit0));
	case DW_OP_const1u ... DW_OP_consts:
		return machine_push(machine, expr_constant(machine->arena, (int64_t)op->number));
	case DW_OP_const_type:
	case DW_OP_GNU_const_type:
		return push_typed_constant(machine, op);
	case DW_OP_convert:
	case DW_OP_GNU_convert:
		return convert(machine, op);
	case DW_OP_reinterpret:
	case DW_OP_GNU_reinterpret:
		return reinterpret(machine, op);
	case DW_OP_dup:
		return bring_up(machine, 0, false);
	case DW_OP_over:
		return bring_up(machine, 1, false);
	case DW_OP_pick:
		return bring_up(machine, op->number, false);
	case DW_OP_swap:
		return bring_up(machine, 1, true);
	case DW_OP_rot:
		bring_up(machine, 2, true);
		return bring_up(machine, 2, true);
	case DW_OP_drop:
		machine->is_stuck = !machine->depth;
		pop(machine);
		return;
	case DW_OP_plus_uconst:
		return add_constant(machine, (int64_t)op->number);
	case DW_OP_neg:
	case DW_OP_not:
	case DW_OP_abs:
		return apply_unary(machine, op->atom);
	case DW_OP_nop:
		return;
	default:
		if (!apply_arithmetic(machine, op->atom))
			machine->is_stuck = true;
	}
}
