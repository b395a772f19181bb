// SPDX-License-Identifier: LGPL-2.1-or-later
/* Formulas in notes, which nobody vouches for. */
#include "base/file.h"
#include "base/map.h"
#include "model/assemble.h"
#include "notes/format.h"
#include "shapes.h"

/* It has one field, a word. */
static struct event *event_with(struct formula formula)
{
	struct event *event = arena_make(arena, struct event, .group = "g", .name = "e");
	struct event_site site = { .file = arena_make(arena, struct probed_file, .path = "/a",
						      .kernel_path = "/a") };

	vec_push(arena, &event->fields,
		 (struct field){ .name = "a", .storage = { .kind = STORE_HEX, .size = 8 } });
	vec_push(arena, &site.fetches, "%di");
	vec_push(arena, &event->sites, site);
	vec_push(arena, &event->formulas, formula);
	return event;
}

static struct formula formula_of(struct shape shape)
{
	struct formula formula = {};

	vec_push(arena, &formula.values,
		 (struct formula_value){ "v", arena_copy(arena, &shape, sizeof(shape)), 0 });
	return formula;
}

static char *note_of(struct event *event)
{
	return text_copy(arena, note_write(arena, &(struct events){ .at = &event, .count = 1 }));
}

/* NULL if it is rejected. */
static const struct event *read_note(char *text)
{
	struct events events = {};

	return note_read(arena, text, &events) ? events.at[0] : NULL;
}

/* The note of the value recorded(0) + 1, with @old replaced, and with a true checksum. */
static const struct event *read_edited(const char *old, const char *new)
{
	char *text =
		note_of(event_with(formula_of(scalar(NULL, expr_offset(arena, recorded(0), 1)))));
	const char *place = strstr(text, old), *body;

	REQUIRE(place);
	strstr(text, "\nend\t")[1] = '\0';
	body = text_format(arena, "%.*s%s%s", (int)(place - text), text, new, place + strlen(old));
	return read_note(
		(char *)text_format(arena, "%send\t%016jx\n", body, (uintmax_t)stable_hash(body)));
}

/* For a record whose word is 65536. */
static struct datum first_value(const struct event *event)
{
	static const struct raw_value word = { { (const uint8_t *)"\0\0\1\0\0\0\0", 8 }, false };

	REQUIRE(event);
	return *assemble_values(arena,
				&(struct recorded){ .fields = &event->fields, .values = &word },
				event->formulas.at)
			.at;
}

static const struct expr *every_node(void)
{
	const struct expr *expr = expr_node(arena, .kind = EXPR_SITE_ADDRESS);

	for (enum binary_op op = 0; op < OPERATOR_COUNT; op++)
		expr = expr_node(arena, .kind = EXPR_BINARY, .op = op,
				 .operands = { expr, number(INT64_MIN + op) });
	expr = expr_node(arena, .kind = EXPR_BYTE_SWAP, .width = 32, .operands = { expr });
	return expr_choice(arena, expr_bits(arena, expr, 3, 5), expr_load(arena, element(), 2),
			   expr_concat(arena, recorded(0), 24, wild_load(recorded(0), -8, 4)));
}

static struct shape every_shape(void)
{
	struct shape whole = { .kind = SHAPE_RECORD, .is_cut = true };

	for (enum shape_kind kind = SHAPE_SCALAR; kind <= SHAPE_OMITTED; kind++) {
		struct shape part = in_memory(kind, recorded(0), number(kind), UINT32_MAX - kind);
		struct shape inner = scalar("in\tner=\n", every_node());

		part.name = text_format(arena, "m%d", kind);
		part.word = "nil";
		part.stride = kind;
		inner.is_default = kind % 2;
		inner.tag = inner.is_default ? 0 : UINT64_MAX - kind;
		inner.high = recorded(0);
		inner.display =
			(struct display){ .kind = SHOW_ENUM, .bits = 128, .is_signed = true };
		vec_push(arena, &inner.display.enumerators,
			 (struct enumerator){ "E", -(int)(kind % 3) });
		whole = with_part(whole, with_part(part, inner));
	}
	return whole;
}

static void formulas_read_back_equal(void)
{
	struct formula rich = formula_of(every_shape()), plain = {};
	const struct event *read;
	struct event *event;

	vec_push(arena, &rich.memory, (struct formula_memory){ 0, every_node() });
	vec_push(arena, &plain.values, (struct formula_value){ .name = "a" });
	event = event_with(rich);
	vec_push(arena, &event->formulas, plain);
	read = read_note(note_of(event));
	REQUIRE(read && read->formulas.count == 2);
	CU_ASSERT(formula_equal(&read->formulas.at[0], &rich));
	CU_ASSERT(formula_equal(&read->formulas.at[1], &plain));
	expect_text(note_of((struct event *)read), note_of(event));
	/* Trees are equal whatever their loads say of trust, and the verdict on zeroes needs it. */
	CU_ASSERT(read->formulas.at[0].values.at->shape->parts.at->expr->is_unchecked);
	vec_last(&rich.values.at->shape->parts)->parts.at->display.enumerators.at->value++;
	CU_ASSERT_FALSE(formula_equal(&read->formulas.at[0], &rich));
}

static bool is_taken(struct formula formula)
{
	return read_note(note_of(event_with(formula)));
}

static struct shape nested(struct shape outer, struct shape inner, unsigned int levels)
{
	while (--levels)
		inner = with_part(outer, inner);
	return inner;
}

static void unsound_shapes_are_rejected(void)
{
	struct shape one = scalar(NULL, number(1)), tuple = { .kind = SHAPE_TUPLE };
	struct shape sequence = in_memory(SHAPE_SEQUENCE, recorded(0), number(1), 1);
	const struct shape unsound[] = {
		{ .kind = SHAPE_SCALAR },
		{ .kind = SHAPE_TEXT },
		{ .kind = SHAPE_VARIANT },
		{ .kind = SHAPE_INTERFACE },
		{ .kind = SHAPE_NOTHING },
		sequence,
		with_part(with_part(sequence, one), one),
		with_part((struct shape){ .kind = SHAPE_RECORD }, one),
		with_part((struct shape){ .kind = SHAPE_UNION }, one),
		nested(tuple, one, DEEPEST_SHAPE + 1),
	};

	for (size_t i = 0; i < ARRAY_SIZE(unsound); i++) {
		CU_ASSERT_FALSE(is_taken(formula_of(unsound[i])));
		CU_ASSERT_FALSE(is_taken(formula_of(with_part(tuple, unsound[i]))));
	}
	CU_ASSERT(is_taken(formula_of(with_part(sequence, one))));
	CU_ASSERT(is_taken(formula_of(nested(tuple, one, DEEPEST_SHAPE))));
}

static void unsound_lines_are_rejected(void)
{
	static const char *const edits[][2] = {
		{ "\nformula", "\nformula\nmemory\t1\tr0" },
		{ "\nformula", "\nformula\nmemory\t0\t" },
		{ "\nformula", "\nformula\nvalue\tw\t1" },
		{ "\nvalue\tv", "\nvalue\t" },
		{ "\nshape\t0", "\nshape\t1" },
		{ "0\tr0 #1", "1\tr0 #1" }, /* a table that is not there */
	};
	struct formula many = {};

	for (size_t i = 0; i < ARRAY_SIZE(edits); i++)
		CU_ASSERT_PTR_NULL(read_edited(edits[i][0], edits[i][1]));
	CU_ASSERT_PTR_NOT_NULL(read_edited("\nformula", "\nformula\nmemory\t0\tr0\nvalue\tw\t0"));
	while (many.memory.count < 1000)
		vec_push(arena, &many.memory, (struct formula_memory){ 0, recorded(0) });
	CU_ASSERT_FALSE(is_taken(many));
}

static void what_a_later_release_may_write_is_unavailable(void)
{
	static const char *const edits[][2] = {
		{ "#1 +", "#1 **" },  { "#1 +", "+" },		{ "#1 +", "#1" },
		{ "#1 +", "load" },   { "#1 +", "load:128" },	{ "#1 +", "bits:8:64" },
		{ "scalar", "tree" }, { "scalar", "sequence" },
	};
	struct datum datum = first_value(read_edited("#1 +", "#2 +"));
	TEXT(long_sum, arena);

	expect_text(datum_text(&datum, false), "65538");
	for (size_t i = 0; i < ARRAY_SIZE(edits); i++)
		CU_ASSERT_EQUAL(first_value(read_edited(edits[i][0], edits[i][1])).kind,
				DATUM_UNAVAILABLE);
	for (int i = 0; i < MOST_EXPR_NODES; i++)
		text_add(&long_sum, " #1 +");
	CU_ASSERT_EQUAL(first_value(read_edited(" #1 +", text_string(&long_sum))).kind,
			DATUM_UNAVAILABLE);
	CU_ASSERT_EQUAL(first_value(read_edited("r0 #1", "r1 #1")).kind, DATUM_OMITTED);
}

/* With a stride of 0 a sequence never runs out of recorded memory. */
static void huge_sequences_end_within_the_work_for_a_hit(void)
{
	struct shape endless =
		in_memory(SHAPE_SEQUENCE, recorded(0), number(INT64_MAX), UINT32_MAX);
	TEXT(long_word, arena);

	for (int i = 0; i < 100; i++)
		text_add(&long_word, "0123456789");

	const struct shape cores[] = { scalar(NULL, number(1)),
				       { .kind = SHAPE_TUPLE },
				       { .kind = SHAPE_NOTHING, .word = text_string(&long_word) } };

	for (size_t i = 0; i < ARRAY_SIZE(cores) * 2; i++) {
		struct shape shape = nested(endless, cores[i / 2], i % 2 ? DEEPEST_SHAPE : 2);
		struct datum datum = first_value(read_note(note_of(event_with(formula_of(shape)))));
		size_t length = strlen(datum_text(&datum, false));

		CU_ASSERT(datum.kind == DATUM_SEQUENCE && datum.flaws == SDTPROBE_CUT);
		CU_ASSERT(length > 1000 && length < 4 << 20);
	}
}

/* Whatever the reader dropped would be missing from the text that is written again. */
static void a_released_note_opens_whole(void)
{
	const char *text = try_read_file(arena, "released.sdtnote");
	struct events events = {};

	REQUIRE(text && note_read(arena, text_copy(arena, text), &events));
	CU_ASSERT_EQUAL(events.at[0]->formulas.count, 1);
	expect_text(note_write(arena, &events), text);
}

SUITE(noted_formulas, TEST(a_released_note_opens_whole), TEST(formulas_read_back_equal),
      TEST(unsound_shapes_are_rejected), TEST(unsound_lines_are_rejected),
      TEST(what_a_later_release_may_write_is_unavailable),
      TEST(huge_sequences_end_within_the_work_for_a_hit));
