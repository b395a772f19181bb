// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Where C leaves a result undefined, this gives what the machine's arithmetic would: a signed
 * overflow wraps. A division by zero has no result, and is shown as a fault.
 */
#include "resolve/bind/c_operators.h"

#include "resolve/bind/known.h"
#include "resolve/bind/select.h"
#include "resolve/bind/storing.h"
#include "resolve/bind/type_lookup.h"

#define refuse(...) fail(SDTPROBE_EREFUSED, __VA_ARGS__)

static bool is_pointer(const struct operand *operand)
{
	return operand->type->kind == TYPE_POINTER;
}

static struct number_type address_type(struct machine machine)
{
	return (struct number_type){ .bits = 8 * machine.word_size };
}

static struct number_type declared_type(const struct type *type, unsigned int bit_size)
{
	return (struct number_type){ bit_size ?: 8 * type->size, type->is_signed,
				     type->kind == TYPE_FLOAT };
}

/* An int holds every narrower integer, and a wider bitfield takes the width of its type. */
static struct number promoted(struct number number)
{
	if (!number.type.is_float && number.type.bits < 32)
		number.type = INT_NUMBER;
	else if (number.type.bits > 32)
		number.type.bits = 64;
	return number;
}

struct operand number_operand(struct arena *arena, struct number number)
{
	return (struct operand){ .type = type_for_number(arena, number.type), .number = number };
}

err_t take_address(struct walk walk, struct operand *pointer)
{
	const struct expr *base;

	if (walk.object.type->kind == TYPE_REFERENCE)
		TRY(walk_dereference(&walk));
	if (walk.object.bit_size)
		return refuse("a bitfield has no address");
	pointer->interface = NULL;
	pointer->type = type_pointer_to(walk.arena, walk.object.type, walk.machine.word_size,
					walk.object.is_user);
	pointer->number.type = address_type(walk.machine);
	TRY(select_address(&walk, &pointer->number.expr));
	base = expr_as_sum(pointer->number.expr).base;
	if (base && base->kind == EXPR_CHOICE && base->operands[2]->kind == EXPR_CONSTANT &&
	    is_no_address(base->operands[2]->number))
		return refuse("that element may not exist, and then has no address");
	return NULL;
}

static err_t refuse_aggregate(const struct type *type)
{
	err_t error = refuse("it is %s, and not a number or a pointer", type_spelling(type));

	return type->go_kind == GO_RESULTS ? with_hint(error, "one result is written $retval[N]")
					   : error;
}

err_t check_not_interface(const struct operand *operand)
{
	if (!operand->interface)
		return NULL;
	return refuse("%s is an interface, which can only be compared with nil",
		      type_spelling(operand->interface));
}

err_t read_operand(struct walk walk, struct operand *operand)
{
	const struct type *type;
	struct known_type known;
	struct display display;

	if (walk.object.type->kind == TYPE_REFERENCE)
		TRY(walk_dereference(&walk));
	if (walk.object.type->kind == TYPE_ARRAY) {
		walk.object.type = type_inner(walk.object.type);
		return take_address(walk, operand);
	}
	operand->interface = NULL;
	if (walk.object.type->kind == TYPE_STRUCT && recognise(&walk, walk.object.type, &known)) {
		/* A smart pointer can be tested and compared, as its pointer. */
		if (known.kind == KNOWN_POINTER)
			walk = walk_into(walk, &known.data);
		if (known.kind == KNOWN_INTERFACE) {
			operand->interface = walk.object.type;
			walk = walk_into(walk, &known.flag);
		}
	}
	type = operand->type = walk.object.type;
	if (!type_is_scalar(type))
		return refuse_aggregate(type);
	if (!is_storable_size(type->size) || (type->kind == TYPE_FLOAT && type->size < 4))
		return refuse("it is %s, and only numbers of up to 64 bits can be operands",
			      type_spelling(type));
	if (type->kind == TYPE_POINTER) {
		if (walk.object.is_user)
			operand->type =
				type_pointer_to(walk.arena, type_inner(type), type->size, true);
		operand->number.type = address_type(walk.machine);
		return select_pointer(&walk, &operand->number.expr);
	}
	TRY(select_scalar(&walk, &operand->number.expr, &display));
	operand->number = promoted(number_of_bits(walk.arena, operand->number.expr,
						  declared_type(type, walk.object.bit_size)));
	return NULL;
}

/* The first of int, long and long long that holds it. Only decimals pass over the unsigned. */
struct operand literal_operand(const struct scope *scope, const struct term *term)
{
	const unsigned int widths[] = { 32, 8 * scope->spot->target->machine.word_size, 64 };
	struct number number = { expr_constant(scope->resolver->arena, term->number),
				 { .bits = 64 } };
	const struct literal *literal = &term->literal;
	uint64_t value = term->number;

	for (size_t i = literal->longs; i < ARRAY_SIZE(widths); i++) {
		bool fits_signed = !literal->is_unsigned && !(value >> (widths[i] - 1));

		if (fits_signed || ((literal->is_unsigned || !literal->is_decimal) &&
				    value == low_bits(value, widths[i]))) {
			number.type = (struct number_type){ widths[i], fits_signed, false };
			break;
		}
	}
	if (literal->is_character && has_signed_char(scope->spot->target->arch))
		number.expr = expr_sign_extend(scope->resolver->arena, number.expr, 8);
	if (literal->float_bits)
		number.type = (struct number_type){ .bits = literal->float_bits, .is_float = true };
	return number_operand(scope->resolver->arena, number);
}

struct walk operand_object(const struct scope *scope, const struct operand *operand)
{
	return walk_start(scope, operand->type, location_value(operand->number.expr));
}

err_t check_integer(const struct operand *operand, const char *role)
{
	if (is_pointer(operand) || operand->number.type.is_float)
		return refuse("%s must be an integer, and not %s", role,
			      type_spelling(operand->type));
	return NULL;
}

/* An address is left as a plain sum, which on a 32-bit machine may have stray upper bits. */
static struct number as_number(struct arena *arena, const struct operand *operand)
{
	return is_pointer(operand)
		       ? number_of_bits(arena, operand->number.expr, operand->number.type)
		       : operand->number;
}

err_t apply_cast(const struct scope *scope, const struct type *type, struct operand *operand)
{
	struct arena *arena = scope->resolver->arena;
	struct number number = as_number(arena, operand);

	if (type->kind == TYPE_STRUCT || type->kind == TYPE_ARRAY)
		return with_hint(refuse("only a number or a pointer can be the type of a cast"),
				 "cast a pointer, and follow it: *(%s *)VALUE",
				 type_spelling(type));
	if (!type_is_scalar(type) || !is_storable_size(type->size) ||
	    type->kind == TYPE_REFERENCE ||
	    (type->kind == TYPE_FLOAT && (type->size < 4 || is_pointer(operand))) ||
	    (type->kind == TYPE_POINTER && number.type.is_float))
		return refuse("%s cannot be cast to %s", type_spelling(operand->type),
			      type_spelling(type));
	if (type->kind == TYPE_BOOL)
		number.expr = number_truth(arena, number);
	else if (type->kind != TYPE_POINTER || !is_pointer(operand))
		number = number_convert(arena, number, declared_type(type, 0));
	*operand = (struct operand){ .type = type, .number = number };
	return NULL;
}

static struct operand truth_operand(struct arena *arena, const struct expr *truth)
{
	return number_operand(arena, (struct number){ truth, INT_NUMBER });
}

err_t apply_unary(const struct scope *scope, enum term_kind kind, struct operand *operand)
{
	struct arena *arena = scope->resolver->arena;
	struct number number = as_number(arena, operand);

	if (kind == TERM_NOT) {
		*operand = number_operand(
			arena,
			number_apply(arena, ARITHMETIC_EQUAL, number,
				     (struct number){ expr_constant(arena, 0), number.type }));
		return NULL;
	}
	if (is_pointer(operand) || kind == TERM_COMPLEMENT)
		TRY(check_integer(operand, "this operand"));
	if (kind == TERM_MINUS)
		number = number_negate(arena, number);
	else if (kind == TERM_COMPLEMENT)
		number = number_apply(arena, ARITHMETIC_XOR, number,
				      (struct number){ expr_constant(arena, -1), number.type });
	*operand = number_operand(arena, number);
	return NULL;
}

/* C's "usual arithmetic conversions". */
static void balance(struct arena *arena, struct number *a, struct number *b)
{
	struct number_type type = a->type.bits > b->type.bits ? a->type : b->type;

	if (a->type.is_float != b->type.is_float)
		type = a->type.is_float ? a->type : b->type;
	else if (a->type.bits == b->type.bits)
		type.is_signed = a->type.is_signed && b->type.is_signed;
	*a = number_convert(arena, *a, type);
	*b = number_convert(arena, *b, type);
}

/* As in GNU C, a pointer to void counts bytes. */
static err_t find_stride(const struct scope *scope, const struct operand *pointer, uint64_t *stride)
{
	const struct type *element = complete_type(scope, type_inner(pointer->type));

	*stride = element->kind == TYPE_VOID ? 1 : element->size;
	return *stride ? NULL : refuse("the size of %s is not known", type_spelling(element));
}

static err_t apply_to_pointer(const struct scope *scope, const struct term *term,
			      struct operand *pointer, struct operand other)
{
	struct arena *arena = scope->resolver->arena;
	struct number_type signed_word = { pointer->number.type.bits, true, false };
	bool subtracts = term->op == ARITHMETIC_SUBTRACT;
	struct number difference;
	uint64_t stride;

	if ((!subtracts && (term->op != ARITHMETIC_ADD || is_pointer(&other))) ||
	    other.number.type.is_float || !is_pointer(pointer))
		return with_hint(refuse("'%s' cannot be applied to %s and %s", term->name,
					type_spelling(pointer->type), type_spelling(other.type)),
				 "an address is a number after the cast (unsigned long)");
	TRY(find_stride(scope, pointer, &stride));
	if (!is_pointer(&other)) {
		pointer->number.expr =
			element_address(arena, pointer->number.expr, other.number.expr,
					subtracts ? -stride : stride);
		return NULL;
	}
	difference = number_of_bits(
		arena,
		expr_binary(arena, OPERATOR_SUBTRACT, pointer->number.expr, other.number.expr),
		signed_word);
	*pointer = number_operand(
		arena, number_apply(arena, ARITHMETIC_DIVIDE, difference,
				    (struct number){ expr_constant(arena, (int64_t)stride),
						     signed_word }));
	return NULL;
}

err_t apply_binary(const struct scope *scope, const struct term *term, struct operand *left,
		   struct operand right)
{
	struct arena *arena = scope->resolver->arena;
	struct number a = as_number(arena, left), b = as_number(arena, &right);
	struct operand swapped = *left;

	/* A choice leaves its other side unread, so p && p->n does not fault. */
	if (term->kind != TERM_ARITHMETIC) {
		const struct expr *first = number_truth(arena, a), *second = number_truth(arena, b);

		*left = truth_operand(
			arena,
			term->kind == TERM_AND
				? expr_choice(arena, first, second, expr_constant(arena, 0))
				: expr_choice(arena, first, expr_constant(arena, 1), second));
		return NULL;
	}
	if (term->op == ARITHMETIC_ADD && !is_pointer(left) && is_pointer(&right)) {
		*left = right;
		right = swapped;
	}
	if (term->op < ARITHMETIC_EQUAL && (is_pointer(left) || is_pointer(&right)))
		return apply_to_pointer(scope, term, left, right);
	if (needs_integers(term->op) && (a.type.is_float || b.type.is_float))
		return refuse("'%s' takes integers, and not %s", term->name,
			      type_spelling(a.type.is_float ? left->type : right.type));
	if (term->op != ARITHMETIC_SHIFT_LEFT && term->op != ARITHMETIC_SHIFT_RIGHT)
		balance(arena, &a, &b);
	*left = number_operand(arena, number_apply(arena, term->op, a, b));
	return NULL;
}

err_t apply_conditional(const struct scope *scope, struct operand *condition,
			struct operand if_true, struct operand if_false)
{
	struct arena *arena = scope->resolver->arena;
	const struct expr *truth = number_truth(arena, as_number(arena, condition));

	if (!is_pointer(&if_true) && !is_pointer(&if_false)) {
		balance(arena, &if_true.number, &if_false.number);
		*condition = number_operand(arena, if_true.number);
	} else if (if_true.number.type.is_float || if_false.number.type.is_float) {
		return refuse("one side is a pointer, and the other a float");
	} else {
		/* In p ? p : NULL, and in the reverse, the type is p's. */
		*condition = is_pointer(&if_true) && (!is_pointer(&if_false) ||
						      type_inner(if_true.type)->kind != TYPE_VOID)
				     ? if_true
				     : if_false;
	}
	condition->number.expr =
		expr_choice(arena, truth, if_true.number.expr, if_false.number.expr);
	return NULL;
}
