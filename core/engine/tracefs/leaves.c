// SPDX-License-Identifier: LGPL-2.1-or-later
#include "engine/tracefs/leaves.h"

/* Reading this much that is not needed is cheaper than another field. */
#define LARGEST_GAP 64
/* A struct may take this many times the limit for a string. */
#define STRUCT_FACTOR 8
#define LONGEST_TYPED_ARRAY 64
#define NEIGHBOURHOOD 32
#define NULL_PAGE 4096
/* Twice what any event has room for. Sequences of sequences would otherwise give thousands. */
#define MOST_LEAVES 256
/* For a witness in a program; see gather_evidence(). */
#define LARGEST_RECORD_WITH_WITNESS 1024
#define MOST_WITNESSES 2

/* Memory that is reached through one wild pointer. */
struct doubt {
	const char *name;
	const struct expr *load;
	const struct expr
		*pointer; /* the load of a member there that is surely a pointer; or NULL */
};

/* Where in a value the gathering is. */
struct part {
	const char *name;
	const struct expr *element; /* the address that EXPR_ELEMENT stands for */
	uint32_t limit;
	bool is_member;
	bool is_speculative; /* it is read whether or not the value has such a part at the time */
};

static struct part named(const struct gatherer *gatherer, struct part part, const char *suffix)
{
	part.name = text_format(gatherer->arena, "%s_%s", part.name, suffix);
	return part;
}

static struct sum address_of(const struct expr *load)
{
	return expr_as_sum(load->operands[0]);
}

static bool has_same_base(const struct expr *a, const struct expr *b)
{
	const struct expr *one = address_of(a).base, *other = address_of(b).base;

	if (one && other && one->kind == EXPR_LINK_ADDRESS)
		return other->kind == EXPR_LINK_ADDRESS;
	return a->is_user == b->is_user && expr_equal(one, other);
}

/* For two loads with the same base. */
static int64_t distance_between(const struct expr *from, const struct expr *to)
{
	return (int64_t)((uint64_t)address_of(to).offset - (uint64_t)address_of(from).offset);
}

const struct expr *load_beside(struct arena *arena, const struct expr *load, int64_t distance)
{
	struct expr moved = *load;

	moved.operands[0] = expr_offset(arena, load->operands[0], distance);
	return expr_copy(arena, &moved);
}

/* True if @leaf has become part of @earlier, or lies past the limit for one struct. */
static bool absorb(const struct gatherer *gatherer, struct leaf *earlier, const struct leaf *leaf)
{
	int64_t start = distance_between(earlier->expr, leaf->expr);
	int64_t first = MINIMUM(start, 0), end;

	if (start > (int64_t)earlier->size + LARGEST_GAP ||
	    start < -(int64_t)leaf->size - LARGEST_GAP)
		return false;
	end = MAXIMUM(start + (int64_t)leaf->size, (int64_t)earlier->size);
	if ((uint64_t)(end - first) == earlier->size)
		return true;
	if (!gatherer->is_compact)
		return false;
	if ((uint64_t)(end - first) <= (uint64_t)STRUCT_FACTOR * gatherer->limit)
		*earlier =
			(struct leaf){ .kind = LEAF_STRETCH,
				       .name = earlier->kind == LEAF_STRETCH
						       ? earlier->name
						       : text_format(gatherer->arena, "%s_on",
								     earlier->name),
				       .expr = load_beside(gatherer->arena, earlier->expr, first),
				       .size = end - first };
	return true;
}

/* Whether the load, or one that its address comes from, is at a constant where no memory is. */
static bool is_sure_to_fail(const struct expr *load)
{
	struct sum address = address_of(load);

	if (address.base)
		return address.base->kind == EXPR_LOAD && is_sure_to_fail(address.base);
	return (uint64_t)address.offset < NULL_PAGE || is_no_address(address.offset);
}

static void add_memory(struct gatherer *gatherer, struct leaf leaf)
{
	if (is_sure_to_fail(leaf.expr) || gatherer->leaves.count >= MOST_LEAVES)
		return;
	vec_each(earlier, &gatherer->leaves)
		if ((earlier->kind == LEAF_LOAD || earlier->kind == LEAF_STRETCH) &&
		    has_same_base(earlier->expr, leaf.expr) && absorb(gatherer, earlier, &leaf))
			return;
	vec_push(gatherer->arena, &gatherer->leaves, leaf);
}

static void note_doubt(struct gatherer *gatherer, struct part part, const struct expr *load,
		       bool is_pointer)
{
	struct doubt *known = vec_find(each, &gatherer->doubts, has_same_base(each->load, load));

	if (!load->is_unchecked || is_sure_to_fail(load) || gatherer->leaves.count >= MOST_LEAVES)
		return;
	if (!known) {
		vec_push(gatherer->arena, &gatherer->doubts,
			 (struct doubt){ .name = gatherer->value_name, .load = load });
		known = vec_last(&gatherer->doubts);
	}
	if (is_pointer && !part.is_speculative && !known->pointer)
		known->pointer = load;
}

static struct leaf raw_leaf(enum leaf_kind kind, const char *name, const struct expr *expr,
			    unsigned int size)
{
	return (struct leaf){ kind,
			      name,
			      expr,
			      size,
			      { .kind = STORE_HEX, .size = size },
			      { .kind = SHOW_HEX, .bits = 8 * size } };
}

static err_t check_leaf(const struct gatherer *gatherer, const struct expr *expr)
{
	struct value value = { .expr = expr,
			       .storage = { .kind = STORE_HEX, .size = expr->width / 8 ?: 8 },
			       .display = { .bits = expr->width } };

	return lower_value(gatherer->arena, gatherer->abilities, gatherer->site, &value,
			   &(struct fetch){});
}

static err_t gather_expr(struct gatherer *gatherer, struct part part, const struct expr *expr);

/* @leaf.expr may have choices in its address, and then each way is read. */
static err_t gather_memory(struct gatherer *gatherer, struct part part, struct leaf leaf,
			   bool is_pointer)
{
	struct exprs ways = choices_spelt_out(gatherer->arena, leaf.expr);
	const struct expr *base = address_of(leaf.expr).base;

	if (base && base->kind == EXPR_LOAD)
		TRY(gather_memory(gatherer, part,
				  raw_leaf(LEAF_LOAD, part.name, base, base->width / 8), true));
	else if (base)
		TRY(gather_expr(gatherer, part, base));
	vec_each(way, &ways) {
		TRY(check_leaf(gatherer, *way));
		leaf.expr = *way;
		add_memory(gatherer, leaf);
		note_doubt(gatherer, part, *way, is_pointer && ways.count == 1);
	}
	return NULL;
}

static err_t gather_expr(struct gatherer *gatherer, struct part part, const struct expr *expr)
{
	if (expr->kind == EXPR_LOAD)
		return gather_memory(gatherer, part,
				     raw_leaf(LEAF_LOAD, part.name, expr, expr->width / 8), false);
	expr_each_operand(operand, expr) {
		part.is_speculative |= expr->kind == EXPR_CHOICE && operand > expr->operands;
		TRY(gather_expr(gatherer, part, *operand));
	}
	if (!is_recorded_word(expr) ||
	    vec_find(leaf, &gatherer->leaves,
		     leaf->kind == LEAF_WORD && expr_equal(leaf->expr, expr)))
		return NULL;
	TRY(check_leaf(gatherer, expr));
	vec_push(gatherer->arena, &gatherer->leaves,
		 raw_leaf(LEAF_WORD, part.name, expr, gatherer->site->machine.word_size));
	return NULL;
}

static const struct expr *fill_in_element(const struct expr *node, void *element)
{
	return node->kind == EXPR_ELEMENT ? element : node;
}

/* Gives @expr for this very element, if the engine can work it out. */
static err_t settle(const struct gatherer *gatherer, struct part part, const struct expr **expr)
{
	if (part.element)
		*expr = expr_rewrite(gatherer->arena, *expr, fill_in_element, (void *)part.element);
	return check_computable(gatherer->arena, *expr);
}

static err_t gather_number(struct gatherer *gatherer, struct part part, const struct expr *expr)
{
	if (!expr)
		return NULL;
	TRY(settle(gatherer, part, &expr));
	return gather_expr(gatherer, part, expr);
}

static struct storage storage_for(const struct display *display)
{
	bool is_signed = display->kind == SHOW_SIGNED || display->is_signed;
	bool is_hex = display->kind != SHOW_UNSIGNED && display->kind != SHOW_BOOL &&
		      display->kind != SHOW_ENUM;

	return (struct storage){ .kind = is_signed ? STORE_SIGNED
					 : is_hex  ? STORE_HEX
						   : STORE_UNSIGNED,
				 .size = display->bits / 8 };
}

static bool is_one_load(const struct shape *shape)
{
	return shape->kind == SHAPE_SCALAR && shape->expr->kind == EXPR_LOAD &&
	       shape->expr->width == shape->display.bits;
}

static err_t gather_scalar(struct gatherer *gatherer, struct part part, const struct shape *shape)
{
	const struct display *display = &shape->display;
	struct part raw = named(gatherer, part, "raw");
	const struct expr *load = shape->expr;

	if (!is_one_load(shape) || !part.is_member || part.is_speculative) {
		TRY(gather_number(gatherer, raw, shape->expr));
		return gather_number(gatherer, raw, shape->high);
	}
	TRY(settle(gatherer, part, &load));
	raw.name = text_format(gatherer->arena, "%s_at", gatherer->value_name);
	return gather_memory(gatherer, raw,
			     (struct leaf){ LEAF_LOAD, part.name, load, load->width / 8,
					    storage_for(display), *display },
			     display->kind == SHOW_HEX || display->kind == SHOW_SYMBOL);
}

static err_t gather(struct gatherer *gatherer, struct part part, const struct shape *shape,
		    struct shape *kept);

/* How many bytes or elements to read. */
static uint64_t count_to_read(const struct shape *shape, uint32_t limit)
{
	uint64_t count = MINIMUM(shape->most, MAXIMUM(limit / MAXIMUM(shape->stride, 1), 1));

	return shape->length && shape->length->kind == EXPR_CONSTANT
		       ? MINIMUM(count, (uint64_t)shape->length->number)
		       : count;
}

static err_t gather_stretch(struct gatherer *gatherer, struct part part, const struct shape *shape,
			    const struct expr **first)
{
	uint64_t count = count_to_read(shape, part.limit);
	struct leaf leaf = { .kind = LEAF_STRETCH,
			     .name = named(gatherer, part, "data").name,
			     .size = count * (shape->kind == SHAPE_SEQUENCE ? shape->stride : 1) };

	*first = shape->expr;
	TRY(settle(gatherer, part, first));
	leaf.expr = *first;
	leaf.size = MINIMUM(leaf.size, (uint64_t)STRUCT_FACTOR * gatherer->limit);
	/* A struct's own array of numbers is a field that needs no plugin. */
	if (shape->kind == SHAPE_SEQUENCE && part.is_member && !part.is_speculative &&
	    !gatherer->is_compact && shape->length->kind == EXPR_CONSTANT &&
	    count <= LONGEST_TYPED_ARRAY && is_one_load(shape->parts.at) && !leaf.expr->is_user &&
	    shape->parts.at[0].display.bits == 8 * shape->stride) {
		leaf = (struct leaf){ LEAF_LOAD,
				      part.name,
				      leaf.expr,
				      leaf.size,
				      storage_for(&shape->parts.at[0].display),
				      shape->parts.at[0].display };
		leaf.storage.count = count;
	}
	if (leaf.size)
		TRY(gather_memory(gatherer, named(gatherer, part, "at"), leaf, false));
	else
		TRY(gather_expr(gatherer, named(gatherer, part, "at"), (*first)->operands[0]));
	return gather_number(gatherer, named(gatherer, part, "len"), shape->length);
}

static bool leads_elsewhere(const struct shape *shape)
{
	return (shape_is_in_memory(shape) && expr_contains(shape->expr->operands[0], EXPR_LOAD)) ||
	       shape->kind == SHAPE_INTERFACE ||
	       vec_find(part, &shape->parts, leads_elsewhere(part));
}

/* The stretch has the elements themselves, so only what they point to remains. */
static err_t gather_sequence(struct gatherer *gatherer, struct part part, const struct shape *shape,
			     struct shape *kept)
{
	uint64_t count = leads_elsewhere(shape->parts.at) ? count_to_read(shape, part.limit) : 1;
	const struct expr *first;
	struct shape element;

	TRY(gather_stretch(gatherer, part, shape, &first));
	/* Each element that has a string of its own takes a quarter of the limit for it. */
	count = MINIMUM(count, MAXIMUM(part.limit / 32, 2));
	part.is_speculative = true;
	part.limit = MAXIMUM(part.limit / 4, 1);
	for (uint64_t i = 0; !i || (i < count && gatherer->leaves.count < MOST_LEAVES); i++) {
		struct part each =
			named(gatherer, part, text_format(gatherer->arena, "%ju", (uintmax_t)i));

		each.element = expr_offset(gatherer->arena, first->operands[0],
					   (int64_t)(i * shape->stride));
		TRY(gather(gatherer, each, shape->parts.at, &element));
		if (!i)
			vec_push(gatherer->arena, &kept->parts, element);
	}
	return NULL;
}

/* It fails only if it has parts that take room, and none of them can be had. */
static err_t gather_parts(struct gatherer *gatherer, struct part part, const struct shape *shape,
			  struct shape *kept)
{
	bool is_choice = shape->kind == SHAPE_VARIANT || shape->kind == SHAPE_INTERFACE;
	const char *first_problem = NULL;
	bool has_any = is_choice;

	if (is_choice)
		TRY(gather_number(gatherer, named(gatherer, part, "tag"), shape->expr));
	part.is_speculative |= is_choice || shape->kind == SHAPE_UNION;
	part.is_member = true;
	vec_each(each, &shape->parts) {
		const char *index = text_format(gatherer->arena, "%td", each - shape->parts.at);
		struct part inner = is_choice && !each->name
					    ? part
					    : named(gatherer, part, each->name ?: index);
		struct shape result;
		err_t error = gather(gatherer, inner, each, &result);

		if (error) {
			result = shape_unavailable_part(gatherer->arena, each,
							error_text(gatherer->arena, error));
			first_problem = first_problem ?: result.expr->text;
			if (!gatherer->problem) {
				gatherer->problem_part = each->name ?: index;
				gatherer->problem = first_problem;
			}
		}
		has_any |= !error && (each->expr || each->parts.count);
		vec_push(gatherer->arena, &kept->parts, result);
	}
	return first_problem && !has_any ? fail(SDTPROBE_EREFUSED, "%s", first_problem) : NULL;
}

static err_t gather(struct gatherer *gatherer, struct part part, const struct shape *shape,
		    struct shape *kept)
{
	const struct expr *first;

	*kept = *shape;
	kept->parts = (typeof(kept->parts)){};
	if (shape_is_in_memory(shape) && shape->expr->kind != EXPR_LOAD)
		return fail(SDTPROBE_EREFUSED, "its address takes too many steps to work out");
	switch (shape->kind) {
	case SHAPE_SCALAR:
		return gather_scalar(gatherer, part, shape);
	case SHAPE_TEXT:
	case SHAPE_C_STRING:
		return gather_stretch(gatherer, part, shape, &first);
	case SHAPE_SEQUENCE:
		return gather_sequence(gatherer, part, shape, kept);
	default:
		return gather_parts(gatherer, part, shape, kept);
	}
}

err_t gather_leaves(struct gatherer *gatherer, const char *name, const struct shape *shape,
		    struct shape *kept)
{
	gatherer->problem = NULL;
	gatherer->value_name = name;
	return gather(gatherer, (struct part){ .name = name, .limit = gatherer->limit }, shape,
		      kept);
}

static void add_witness(struct gatherer *gatherer, const struct doubt *doubt,
			const struct expr *load, enum storage_kind storage)
{
	vec_push(gatherer->arena, &gatherer->leaves,
		 (struct leaf){ .kind = LEAF_WITNESS,
				.name = text_format(gatherer->arena, "%s_readable", doubt->name),
				.expr = load,
				.storage.kind = storage,
				.display.kind = SHOW_STRING });
}

/*
 * A kprobe can record a word as the name of a symbol. That is a string, so its failure shows, and a
 * short one whatever the word is. There is one at each end, since they may be on different pages.
 */
static void add_kernel_witnesses(struct gatherer *gatherer, const struct doubt *doubt)
{
	int64_t first = 0, last = 0;

	vec_each(leaf, &gatherer->leaves) {
		int64_t start;

		if ((leaf->kind != LEAF_LOAD && leaf->kind != LEAF_STRETCH) ||
		    !has_same_base(leaf->expr, doubt->load))
			continue;
		start = distance_between(doubt->load, leaf->expr);
		first = MINIMUM(first, start);
		last = MAXIMUM(last,
			       wrapping_add(start, (int64_t)leaf->size -
							   gatherer->site->machine.word_size));
	}
	add_witness(gatherer, doubt, load_beside(gatherer->arena, doubt->load, first),
		    STORE_SYMBOL_NAME);
	if (last > first)
		add_witness(gatherer, doubt, load_beside(gatherer->arena, doubt->load, last),
			    STORE_SYMBOL_NAME);
}

static bool may_have_witnesses(const struct gatherer *gatherer)
{
	uint64_t size = 0;

	vec_each(leaf, &gatherer->leaves)
		size += leaf->size;
	return size <= LARGEST_RECORD_WITH_WITNESS && !gatherer->site->machine.big_endian &&
	       !gatherer->abilities->panics_on_warning;
}

/*
 * A uprobe has only plain strings, and one that fills the record's page loses the hit and makes the
 * kernel warn. So there a witness starts at the top byte of a pointer, which is 0 unless the memory
 * is not what its type says; and there are few, in records that leave them most of the page.
 * Otherwise the neighbouring memory may at least show that the page was read.
 */
void gather_evidence(struct gatherer *gatherer)
{
	const struct site *site = gatherer->site;
	unsigned int witnesses = may_have_witnesses(gatherer) ? 0 : MOST_WITNESSES;
	struct arena *arena = gatherer->arena;

	vec_each(doubt, &gatherer->doubts) {
		if (site->is_kernel)
			add_kernel_witnesses(gatherer, doubt);
		else if (doubt->pointer && doubt->pointer->width == 64 &&
			 witnesses++ < MOST_WITNESSES)
			add_witness(gatherer, doubt, load_beside(arena, doubt->pointer, 7),
				    STORE_STRING);
		else
			add_memory(gatherer,
				   (struct leaf){
					   .kind = LEAF_STRETCH,
					   .name = text_format(arena, "%s_near", doubt->name),
					   .expr = load_beside(arena, doubt->load, -NEIGHBOURHOOD),
					   .size = 2 * (uint64_t)NEIGHBOURHOOD });
	}
}
