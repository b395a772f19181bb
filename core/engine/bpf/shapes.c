// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * The code follows a shape as model/assemble.c will, but only as far as its reads: it works out
 * addresses, lengths and tags, and leaves the rest. So unlike a trace event it reads just the
 * variant that is in use, and just the bytes that a string has.
 *
 * Loads that are near one another, such as the members of a struct, become one read.
 *
 * For the key of a table it goes further, and has keys.c add each part to a fingerprint.
 */
#include "engine/bpf/shapes.h"

#include "engine/bpf/keys.h"
#include "engine/bpf/limits.h"
#include "engine/bpf/stacks.h"

/* Reading this much that is not needed is cheaper than another read. */
#define LARGEST_GAP 64
/* The most of one sequence, as a multiple of its element count, or in bytes if that is more. */
#define USUAL_STRIDE 32
#define SMALLEST_SEQUENCE_LIMIT 2048

/* Memory that some scalars need. */
struct range_to_read {
	const struct expr *base; /* NULL for a fixed address */
	int64_t start;
	uint64_t size;
	bool is_user;
};

/* The reads that are made together, since nothing decides between them. */
struct batch {
	struct emitter *emitter;
	struct VEC(struct range_to_read) ranges;
	uint64_t element_size; /* these bytes at EXPR_ELEMENT have been read with their sequence */
};

static bool absorb(struct range_to_read *range, const struct range_to_read *other)
{
	int64_t distance = (int64_t)((uint64_t)other->start - (uint64_t)range->start);
	int64_t first = MINIMUM(distance, 0);

	if (range->is_user != other->is_user || !expr_equal(range->base, other->base) ||
	    distance > (int64_t)range->size + LARGEST_GAP ||
	    distance < -(int64_t)other->size - LARGEST_GAP)
		return false;
	range->size = MAXIMUM(distance + (int64_t)other->size, (int64_t)range->size) - first;
	range->start = wrapping_add(range->start, first);
	return true;
}

static void want_load(struct batch *batch, const struct expr *load)
{
	struct sum address = expr_as_sum(load->operands[0]);
	struct range_to_read wanted = { address.base, address.offset, load->width / 8,
					load->is_user };

	if (address.base && address.base->kind == EXPR_ELEMENT && address.offset >= 0 &&
	    address.offset + wanted.size <= batch->element_size)
		return;
	if (!vec_find(range, &batch->ranges, absorb(range, &wanted)))
		vec_push(batch->emitter->code->arena, &batch->ranges, wanted);
}

static void emit_batch(const struct batch *batch)
{
	struct emitter *emitter = batch->emitter;
	struct arena *arena = emitter->code->arena;

	vec_each(range, &batch->ranges) {
		struct label failed = {};

		emit_expr(emitter,
			  range->base ? expr_offset(arena, range->base, range->start)
				      : expr_constant(arena, range->start),
			  &failed);
		emit_move(emitter->code, R2, R0);
		emit_set(emitter->code, R3, (int64_t)range->size);
		emit_read(emitter, range->size, range->is_user ? READ_USER : 0);
		emit_label(emitter->code, &failed);
	}
}

static struct batch batch_within(const struct batch *outer)
{
	return (struct batch){ .emitter = outer->emitter, .element_size = outer->element_size };
}

static void gather_expr(struct batch *batch, const struct expr *expr);

/* The side that is not taken is not read, since its pointer may lead anywhere. */
static void gather_choice(struct batch *batch, const struct expr *choice)
{
	struct batch sides[] = { batch_within(batch), batch_within(batch) };
	struct function *code = batch->emitter->code;
	struct label otherwise = {}, done = {};

	emit_expr(batch->emitter, choice->operands[0], &done);
	emit_jump_if_number(code, R0, BPF_JEQ, 0, &otherwise);
	gather_expr(&sides[0], choice->operands[1]);
	emit_batch(&sides[0]);
	emit_jump(code, &done);
	emit_label(code, &otherwise);
	gather_expr(&sides[1], choice->operands[2]);
	emit_batch(&sides[1]);
	emit_label(code, &done);
}

static void gather_expr(struct batch *batch, const struct expr *expr)
{
	if (!expr || !expr_contains(expr, EXPR_LOAD))
		return;
	if (expr->kind == EXPR_LOAD)
		return want_load(batch, expr);
	if (expr->kind == EXPR_CHOICE && is_computable_in_kernel(expr->operands[0]))
		return gather_choice(batch, expr);
	expr_each_operand(operand, expr)
		gather_expr(batch, *operand);
}

static void gather(struct batch *batch, const struct shape *shape);

static void emit_alone(struct batch batch, const struct shape *shape)
{
	gather(&batch, shape);
	emit_batch(&batch);
}

static void gather_text(struct emitter *emitter, const struct shape *shape)
{
	struct label done = {};

	if (emitter->is_keying)
		return emit_text_key(emitter, shape);
	if (is_comm(shape))
		return;
	emit_extent(emitter, shape, shape->most, &done, &done);
	emit_read(emitter, shape->most, read_flags_of(shape));
	emit_label(emitter->code, &done);
}

/* The callback that reads what one element points to, or NULL if it points to nothing. */
static const struct function *write_element(struct emitter *outer, const struct shape *shape,
					    uint64_t element_size)
{
	struct emitter inner = *outer;
	struct function *code = inner.code = function_new(outer->code->arena, "element");
	size_t empty;

	inner.room = 0;
	inner.loops++;
	emit_load(code, 8, WORK, R2, 0);
	emit_truncate(code, R1, 32);
	emit_set(code, R0, shape->stride);
	emit_op(code, BPF_MUL, R0, R1);
	emit_get(code, R1, IN_WORKSPACE(loops[outer->loops].first));
	emit_op(code, BPF_ADD, R0, R1);
	emit_put(code, IN_WORKSPACE(loops[outer->loops].element), R0);
	empty = code->code.count;
	emit_alone((struct batch){ .emitter = &inner, .element_size = element_size },
		   shape->parts.at);
	if (!inner.room || code->code.count == empty)
		return NULL;
	emit_return(code, 0);
	outer->room += MINIMUM(inner.room * shape->most, LARGEST_RECORD);
	outer->code->is_too_long |= code->is_too_long;
	return code;
}

static void gather_sequence(struct emitter *emitter, const struct shape *shape)
{
	uint64_t limit = MAXIMUM((uint64_t)shape->most * USUAL_STRIDE, SMALLEST_SEQUENCE_LIMIT);
	uint64_t count = MINIMUM(shape->most, MAXIMUM(limit / MAXIMUM(shape->stride, 1), 1));
	uint64_t element_size = MINIMUM(shape->stride, limit);
	const struct function *element =
		emitter->loops < DEEPEST_LOOP ? write_element(emitter, shape, element_size) : NULL;
	struct function *code = emitter->code;
	struct label done = {};

	if (emitter->is_keying)
		emit_length_key(emitter, shape, count);
	emit_extent(emitter, shape, count, &done, &done);
	emit_move(code, R9, R3);
	if (element)
		emit_put(code, IN_WORKSPACE(loops[emitter->loops].first), R2);
	emit_op_number(code, BPF_MUL, R3, (int32_t)element_size);
	emit_read(emitter, count * element_size, read_flags_of(shape));
	if (element) {
		emit_move(code, R1, R9);
		emit_loop(code, element, WORK);
	} else if (emitter->is_keying) {
		emit_get(code, R2, IN_WORKSPACE(read.done));
		emit_routine(emitter->generator, code, ROUTINE_MIX_TEXT);
	}
	emit_label(code, &done);
}

static void gather_variant(struct batch *batch, const struct shape *shape)
{
	const struct shape *otherwise = vec_find(part, &shape->parts, part->is_default);
	struct function *code = batch->emitter->code;
	struct label done = {};

	if (batch->emitter->is_keying)
		emit_number_key(batch->emitter, shape->expr, 64);
	emit_expr(batch->emitter, shape->expr, &done);
	vec_each(part, &shape->parts) {
		struct label next = {};

		if (part->is_default)
			continue;
		emit_set(code, R1, (int64_t)part->tag);
		emit_jump_if(code, R0, BPF_JNE, R1, &next);
		emit_alone(batch_within(batch), part);
		emit_jump(code, &done);
		emit_label(code, &next);
	}
	if (otherwise)
		emit_alone(batch_within(batch), otherwise);
	emit_label(code, &done);
}

static void gather(struct batch *batch, const struct shape *shape)
{
	switch (shape->kind) {
	case SHAPE_SCALAR:
		if (batch->emitter->is_keying)
			return emit_scalar_key(batch->emitter, shape);
		gather_expr(batch, shape->expr);
		return gather_expr(batch, shape->high);
	case SHAPE_TEXT:
	case SHAPE_C_STRING:
		return gather_text(batch->emitter, shape);
	case SHAPE_SEQUENCE:
		return gather_sequence(batch->emitter, shape);
	case SHAPE_VARIANT:
	case SHAPE_INTERFACE:
		return gather_variant(batch, shape);
	case SHAPE_BACKTRACE:
		return emit_backtrace(batch->emitter, shape);
	default:
		vec_each(part, &shape->parts)
			gather(batch, part);
	}
}

void emit_reads_for(struct emitter *emitter, unsigned int roles)
{
	const struct site_capture *capture = emitter->capture;
	const struct values *values = &capture->site->values;
	struct batch batch = { .emitter = emitter };

	vec_each(value, values)
		if (roles >> value->role & 1)
			gather(&batch, capture->formula.values.at[value - values->at].shape);
	emit_batch(&batch);
}
