// SPDX-License-Identifier: LGPL-2.1-or-later
#include "engine/bpf/limits.h"

#include "engine/bpf/lowering.h"
#include "engine/bpf/vector_registers.h"

/* As much as a trace event records of a C string that is a value by itself. */
#define LONGEST_PLAIN_STRING 4096

#define refuse(...) fail(SDTPROBE_EREFUSED, __VA_ARGS__)

struct judge {
	struct arena *arena;
	struct capture *capture;
};

static bool is_float_arithmetic(const struct expr *expr)
{
	const struct expr *width = expr->operands[1];

	if (expr->kind != EXPR_BINARY || expr->op < OPERATOR_FLOAT_ADD)
		return false;
	return width->kind != EXPR_CONSTANT ||
	       (expr->op != OPERATOR_SIGN_EXTEND &&
		(expr->op != OPERATOR_RESIZE_FLOAT || width->number != 64));
}

/* A left operand waits in a temporary while the right one is worked out. */
static bool fits(const struct expr *expr, unsigned int temporaries)
{
	expr_each_operand(operand, expr) {
		bool waits = operand > expr->operands && expr->kind != EXPR_CHOICE;

		if (temporaries < waits || !fits(*operand, temporaries - waits))
			return false;
	}
	return !is_float_arithmetic(expr) && expr->kind != EXPR_SAME_TEXT;
}

/* Half is kept back for a condition's own tree, which these become parts of. */
bool is_computable_in_kernel(const struct expr *expr)
{
	return fits(expr, MOST_TEMPORARIES / 2 - 1);
}

static err_t check_register(const struct judge *judge, const struct machine_register *reg)
{
	const struct site *site = judge->capture->site;

	if (reg->kind == REGISTER_GENERAL)
		return !site || place_in_pt_regs(reg->name) != NO_MEMBER
			       ? NULL
			       : refuse("it is in %%%s, which this machine does not have",
					reg->name);
	if (readable_vector(reg) < 0 || (site && site->is_kernel))
		return refuse("it is in %s, which probes cannot read",
			      reg->name ?: "a floating-point or special register");
	if (judge->capture->value->is_unasked)
		return refuse("it is in %s, and vector registers are read only for a value that is "
			      "asked for by name",
			      reg->name);
	return NULL;
}

static err_t check_expr(const struct judge *judge, const struct expr *expr)
{
	if (!expr)
		return NULL;
	expr_each_operand(operand, expr)
		TRY(check_expr(judge, *operand));
	switch (expr->kind) {
	case EXPR_UNAVAILABLE:
		return refuse("%s", expr->text);
	case EXPR_OPAQUE:
		if (expr->text)
			return refuse("%s, which probes cannot record", expr->text);
		return refuse("%s", expr_contains(expr, EXPR_THREAD_POINTER)
					    ? "it is thread-local, and its place in the thread's "
					      "storage is not known"
					    : "the compiler describes it by a loop, or by an "
					      "operation whose result "
					      "would not be certain");
	case EXPR_REGISTER:
		return check_register(judge, &expr->reg);
	case EXPR_SAVED_ARGUMENT:
		return refuse("$argN is known only at a function's entry");
	case EXPR_LOAD:
		return is_computable_in_kernel(expr) ? NULL
						     : refuse("its address takes arithmetic on "
							      "floats, or nests too deeply");
	default:
		return NULL;
	}
}

static err_t keep(const struct judge *judge, const struct shape *shape, struct shape *kept);

/* It fails only if it has parts that take room, and none of them can be had. */
static err_t keep_parts(const struct judge *judge, const struct shape *shape, struct shape *kept)
{
	bool has_any = shape->kind == SHAPE_VARIANT || shape->kind == SHAPE_INTERFACE;
	struct capture *capture = judge->capture;
	const char *first_problem = NULL;

	vec_each(each, &shape->parts) {
		struct shape part;
		err_t error = keep(judge, each, &part);

		if (error) {
			part = shape_unavailable_part(judge->arena, each,
						      error_text(judge->arena, error));
			first_problem = first_problem ?: part.expr->text;
			capture->caveat =
				capture->caveat
					?: caveat_on_part(
						   judge->arena, capture->value->name,
						   each->name
							   ?: text_format(judge->arena, "%td",
									  each - shape->parts.at),
						   first_problem);
		}
		has_any |= !error && (each->expr || each->parts.count);
		vec_push(judge->arena, &kept->parts, part);
	}
	return first_problem && !has_any ? refuse("%s", first_problem) : NULL;
}

static err_t keep(const struct judge *judge, const struct shape *shape, struct shape *kept)
{
	const struct expr *decides = shape->kind == SHAPE_SCALAR ? NULL : shape->length ?: shape->expr;

	*kept = *shape;
	kept->parts = (typeof(kept->parts)){};
	if (shape_is_in_memory(shape) && shape->expr->kind != EXPR_LOAD)
		return refuse("its address takes too many steps to work out");
	TRY(check_expr(judge, shape->expr) ?: check_expr(judge, shape->high));
	TRY(check_expr(judge, shape->length));
	if (decides && !is_computable_in_kernel(decides))
		return refuse("its length takes arithmetic on floats, or nests too deeply");
	return keep_parts(judge, shape, kept);
}

static struct shape shape_of_comm(struct arena *arena)
{
	return (struct shape){ .kind = SHAPE_C_STRING,
			       .expr = expr_load(arena, expr_constant(arena, (int64_t)COMM_ADDRESS),
						 1),
			       .most = COMM_SIZE };
}

static struct shape shape_of_constant_string(struct arena *arena, const char *text)
{
	struct shape shape = { .kind = SHAPE_CHARACTERS };

	for (; *text; text++)
		vec_push(arena, &shape.parts,
			 (struct shape){ .expr = expr_constant(arena, *text) });
	return shape;
}

/* This gives what the field of a trace event would hold. */
static err_t shape_of_field(struct arena *arena, struct value value, struct shape *shape)
{
	struct storage *storage = &value.storage;
	const struct shape *plain;

	if (value.expr->kind == EXPR_COMM || value.expr->kind == EXPR_STRING) {
		*shape = value.expr->kind == EXPR_COMM
				 ? shape_of_comm(arena)
				 : shape_of_constant_string(arena, value.expr->text);
		return storage->kind == STORE_STRING && !storage->count
			       ? NULL
			       : refuse("%s can only be a string", expr_print(arena, value.expr));
	}
	if (storage->kind == STORE_BITFIELD) {
		value.expr = expr_bits(arena, value.expr, storage->bit_offset, storage->bit_width);
		storage->kind = STORE_HEX;
	}
	if (is_named_by_kernel(storage))
		return refuse(":%s is for kernel probes only", storage_name(arena, storage));
	if (storage->kind == STORE_USER_STRING && value.expr->kind == EXPR_LOAD) {
		struct expr load = *value.expr;

		load.is_user = true;
		value.expr = expr_copy(arena, &load);
	}
	value.max_bytes = MAXIMUM(value.max_bytes, LONGEST_PLAIN_STRING);
	plain = shape_of_plain_value(arena, &value);
	if (!plain)
		return with_hint(refuse("%s must be read from memory",
					storage->count ? "an array" : "a string"),
				 "write +0(%s):%s", expr_print(arena, value.expr),
				 storage_name(arena, storage));
	*shape = *plain;
	/* With a length, a NULL pointer is a fault, as it is in a field. */
	if (shape->kind == SHAPE_C_STRING && !shape->length)
		shape->length = expr_constant(arena, INT64_MAX);
	return NULL;
}

err_t capturable_shape(struct arena *arena, struct capture *capture, struct shape *kept)
{
	const struct value *value = capture->value;
	struct judge judge = { arena, capture };
	struct shape shape = value->shape ? *value->shape : (struct shape){};

	if (!value->shape)
		TRY(check_expr(&judge, value->expr) ?: shape_of_field(arena, *value, &shape));
	return keep(&judge, &shape, kept);
}
