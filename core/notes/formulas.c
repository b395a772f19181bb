// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * The first release passes over all these lines, and so shows the leaves as the fields that they
 *are:
 *
 *	table			enumerators, or Go's types; numbered from 1
 *		entry
 *	formula
 *		memory
 *		value
 *			shape	in prefix order, each with its depth
 *
 * An expression is one column, in postfix order: "r0 #8 + load:4" is load4(recorded(0) + 8). What
 * this release does not know, a later one's operator or kind of shape, is read as unavailable.
 */
#include "notes/formulas.h"

#include <inttypes.h>

/* Far above what binding makes. With model/assemble.c, they bound the work for one hit. */
#define MOST_VALUES 1024
#define MOST_STRETCHES 128
#define LONGEST_NAME 1024

static const char *const shape_names[] = {
	[SHAPE_SCALAR] = "scalar",	   [SHAPE_TEXT] = "text",
	[SHAPE_C_STRING] = "string",	   [SHAPE_SEQUENCE] = "sequence",
	[SHAPE_CHARACTERS] = "characters", [SHAPE_TUPLE] = "tuple",
	[SHAPE_RECORD] = "record",	   [SHAPE_UNION] = "union",
	[SHAPE_VARIANT] = "variant",	   [SHAPE_INTERFACE] = "interface",
	[SHAPE_NOTHING] = "nothing",	   [SHAPE_OMITTED] = "omitted",
};

/* The nodes that are a word, with perhaps a width and a shift after colons. */
static const struct node_word {
	const char *word;
	enum expr_kind kind;
	unsigned int operands;
	bool is_unchecked;
} node_words[] = {
	{ "site", EXPR_SITE_ADDRESS, 0, false }, { "element", EXPR_ELEMENT, 0, false },
	{ "load", EXPR_LOAD, 1, false },	 { "wild", EXPR_LOAD, 1, true },
	{ "bits", EXPR_BITS, 1, false },	 { "swap", EXPR_BYTE_SWAP, 1, false },
	{ "concat", EXPR_CONCAT, 2, false },	 { "choice", EXPR_CHOICE, 3, false },
};

static void add_node(struct text *text, const struct expr *expr)
{
	expr_each_operand(operand, expr)
		add_node(text, *operand);
	text_separate(text, " ");
	if (expr->kind == EXPR_CONSTANT || expr->kind == EXPR_RECORDED)
		return text_addf(text, "%c%" PRId64, expr->kind == EXPR_CONSTANT ? '#' : 'r',
				 expr->number);
	if (expr->kind == EXPR_BINARY)
		return text_add(text, operator_sign(expr->op));
	for (const struct node_word *each = node_words; each < node_words + ARRAY_SIZE(node_words);
	     each++)
		if (each->kind == expr->kind && each->is_unchecked == expr->is_unchecked)
			return text_addf(text,
					 expr->shift   ? "%s:%u:%u"
					 : expr->width ? "%s:%u"
						       : "%s",
					 each->word, expr->width, expr->shift);
	text_add(text, "unavailable");
}

static void put_expr(struct text *text, const struct expr *expr)
{
	SCRATCH(scratch, text->arena);
	TEXT(words, scratch);

	if (expr)
		add_node(&words, expr);
	put_text(text, text_string(&words));
}

static size_t table_number(const struct tables *tables, const struct enumerators *wanted)
{
	const struct enumerators *found = vec_find(each, tables, is_same_enumerators(each, wanted));

	return found ? found - tables->at + 1 : 0;
}

static void put_tables(struct text *text, struct tables *tables, const struct shape *shape)
{
	const struct enumerators *table = &shape->display.enumerators;

	vec_each(part, &shape->parts)
		put_tables(text, tables, part);
	if (!table->count || table_number(tables, table))
		return;
	vec_push(text->arena, tables, *table);
	text_add(text, "\ntable");
	vec_each(entry, table) {
		text_addf(text, "\nentry\t%" PRId64, entry->value);
		put_text(text, entry->name);
	}
}

static void put_shape(struct text *text, const struct tables *tables, const struct shape *shape,
		      size_t depth)
{
	text_add(text, "\nshape");
	put_number(text, depth);
	put_text(text, shape_names[shape->kind]);
	put_text(text, shape->name);
	put_text(text,
		 shape->is_default ? "default" : text_format(text->arena, "%" PRIu64, shape->tag));
	put_text(text, shape->word);
	put_number(text, shape->is_cut);
	put_number(text, shape->stride);
	put_number(text, shape->most);
	put_display(text, &shape->display);
	put_number(text, table_number(tables, &shape->display.enumerators));
	put_expr(text, shape->expr);
	put_expr(text, shape->high);
	put_expr(text, shape->length);
	vec_each(part, &shape->parts)
		put_shape(text, tables, part, depth + 1);
}

void put_formulas(struct text *text, struct tables *tables, const struct event *event)
{
	vec_each(formula, &event->formulas) {
		vec_each(value, &formula->values)
			if (value->shape)
				put_tables(text, tables, value->shape);
		text_add(text, "\nformula");
		vec_each(memory, &formula->memory) {
			text_add(text, "\nmemory");
			put_number(text, memory->field);
			put_expr(text, memory->address);
		}
		vec_each(value, &formula->values) {
			text_add(text, "\nvalue");
			put_text(text, value->name);
			put_number(text, value->field);
			if (value->shape)
				put_shape(text, tables, value->shape, 0);
		}
	}
}

/* Fills in all of @node but its operands, and returns how many it takes; -1 if it is unknown. */
static int parse_node(const char *word, struct expr *node)
{
	size_t length = strcspn(word, ":");
	unsigned long width, shift;
	char *end;

	node->kind = *word == '#' ? EXPR_CONSTANT : EXPR_RECORDED;
	if (*word == '#' || *word == 'r')
		return parse_number(word + 1, (uint64_t *)&node->number) ? 0 : -1;
	node->kind = EXPR_BINARY;
	for (node->op = 0; node->op < OPERATOR_COUNT; node->op++)
		if (equal(word, operator_sign(node->op)))
			return 2;
	width = strtoul(word + length + !!word[length], &end, 10);
	shift = strtoul(end + !!*end, &end, 10);
	for (const struct node_word *each = node_words; each < node_words + ARRAY_SIZE(node_words);
	     each++) {
		if (strlen(each->word) != length || !after_prefix(word, each->word) || *end ||
		    width > 64 || shift >= 64 || (each->operands == 1 && !width))
			continue;
		*node = (struct expr){ .kind = each->kind,
				       .width = width,
				       .shift = shift,
				       .is_unchecked = each->is_unchecked };
		return (int)each->operands;
	}
	return -1;
}

/* NULL for an empty column. */
static const struct expr *take_expr(struct arena *arena, struct columns *columns)
{
	char *text = (char *)take_text(columns);
	const struct expr *stack[MOST_EXPR_NODES];
	size_t depth = 0, nodes = 0;

	if (!*text)
		return NULL;
	for (const char *word; (word = strsep(&text, " "));) {
		struct expr node = {};
		int operands = parse_node(word, &node);

		if (operands < 0 || (size_t)operands > depth || nodes++ == MOST_EXPR_NODES)
			return expr_unavailable(arena, "");
		depth -= operands;
		for (int i = 0; i < operands; i++)
			node.operands[i] = stack[depth + i];
		stack[depth++] = expr_copy(arena, &node);
	}
	return depth == 1 ? stack[0] : expr_unavailable(arena, "");
}

static const char *take_name(struct columns *columns)
{
	char *name = (char *)take_optional(columns);

	if (name && strnlen(name, LONGEST_NAME + 1) > LONGEST_NAME)
		memcpy(name + LONGEST_NAME - strlen("..."), "...", sizeof("..."));
	return name;
}

static struct shape take_shape(struct formula_reader *reader, struct columns *columns)
{
	const char *kind = take_text(columns), *tag;
	struct shape shape = {};
	uint64_t table;

	shape.name = take_name(columns);
	tag = take_text(columns);
	shape.is_default = !parse_number(tag, &shape.tag);
	shape.word = take_name(columns);
	shape.is_cut = take_number(columns);
	shape.stride = take_number(columns);
	shape.most = take_number(columns);
	shape.display = take_display(columns);
	table = take_number(columns);
	columns->is_damaged |= table > reader->tables.count;
	if (table && !columns->is_damaged)
		shape.display.enumerators = reader->tables.at[table - 1];
	shape.expr = take_expr(reader->arena, columns);
	shape.high = take_expr(reader->arena, columns);
	shape.length = take_expr(reader->arena, columns);
	while (shape.kind < ARRAY_SIZE(shape_names) && !equal(kind, shape_names[shape.kind]))
		shape.kind++;
	if (shape.kind == ARRAY_SIZE(shape_names) ||
	    (shape_is_in_memory(&shape) && shape.expr && shape.expr->kind != EXPR_LOAD)) {
		shape.kind = SHAPE_SCALAR;
		shape.expr = expr_unavailable(reader->arena, "");
	}
	return shape;
}

static void read_shape(struct formula_reader *reader, struct columns *columns,
		       struct formula_value *value)
{
	uint64_t depth = take_number(columns);
	struct shape shape = take_shape(reader, columns);

	columns->is_damaged |= depth > reader->open_count || depth >= DEEPEST_SHAPE;
	if (columns->is_damaged)
		return;
	if (depth) {
		vec_push(reader->arena, &reader->open[depth - 1]->parts, shape);
		reader->open[depth] = vec_last(&reader->open[depth - 1]->parts);
	} else {
		value->shape = reader->open[0] = arena_copy(reader->arena, &shape, sizeof(shape));
	}
	reader->open_count = depth + 1;
}

static void read_entry(struct formula_reader *reader, struct columns *columns)
{
	struct enumerator entry = { .value = (int64_t)take_number(columns) };

	entry.name = take_name(columns) ?: "";
	vec_push(reader->arena, vec_last(&reader->tables), entry);
}

void read_formula_line(struct formula_reader *reader, const char *kind, struct columns *columns,
		       struct event *event)
{
	struct formula *formula = event->formulas.count ? vec_last(&event->formulas) : NULL;
	struct arena *arena = reader->arena;

	if (equal(kind, "table")) {
		vec_push(arena, &reader->tables, (struct enumerators){});
	} else if (equal(kind, "entry") && reader->tables.count) {
		read_entry(reader, columns);
	} else if (equal(kind, "formula")) {
		vec_push(arena, &event->formulas, (struct formula){});
	} else if (formula && equal(kind, "memory")) {
		vec_push(arena, &formula->memory,
			 (struct formula_memory){ .field = take_number(columns) });
		vec_last(&formula->memory)->address = take_expr(arena, columns);
	} else if (formula && equal(kind, "value")) {
		vec_push(arena, &formula->values,
			 (struct formula_value){ .name = take_name(columns) });
		vec_last(&formula->values)->field = take_number(columns);
		reader->open_count = 0;
	} else if (formula && formula->values.count && equal(kind, "shape")) {
		read_shape(reader, columns, vec_last(&formula->values));
	}
}

static bool is_sound_shape(const struct shape *shape)
{
	bool needs_expr = shape->kind <= SHAPE_SEQUENCE || shape->kind == SHAPE_VARIANT ||
			  shape->kind == SHAPE_INTERFACE;
	bool has_members = shape->kind == SHAPE_RECORD || shape->kind == SHAPE_UNION;

	return (shape->expr || !needs_expr) && (shape->kind != SHAPE_NOTHING || shape->word) &&
	       (shape->kind != SHAPE_SEQUENCE || shape->parts.count == 1) &&
	       !vec_find(part, &shape->parts,
			 (has_members && !part->name) || !is_sound_shape(part));
}

bool has_sound_formulas(const struct event *event)
{
	size_t fields = event->fields.count;

	vec_each(formula, &event->formulas)
		if (formula->values.count > MOST_VALUES || formula->memory.count > MOST_STRETCHES ||
		    vec_find(memory, &formula->memory,
			     memory->field >= fields || !memory->address) ||
		    vec_find(value, &formula->values,
			     !value->name || (value->shape ? !is_sound_shape(value->shape)
							   : value->field >= fields)))
			return false;
	return fields || event->formulas.count < 2;
}
