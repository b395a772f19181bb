// SPDX-License-Identifier: LGPL-2.1-or-later
/* From a record and a formula to values, with their faults, cuts and doubts. */
#include "model/assemble.h"
#include "shapes.h"

#define PAGE UINT64_C(0x7f0000001000)
#define NEXT_PAGE (PAGE + 4096)

/* A little-endian record, whose field 0 is a pointer. */
struct sample {
	struct fields fields;
	struct VEC(struct raw_value) values;
	struct formula formula;
	bool is_kernel;
};

static void add_field(struct sample *sample, struct storage storage, const void *bytes, size_t size)
{
	vec_push(arena, &sample->fields, (struct field){ .name = "f", .storage = storage });
	vec_push(arena, &sample->values,
		 (struct raw_value){ { arena_copy(arena, bytes, size), size }, false });
}

static struct sample pointing_at(uint64_t address)
{
	struct sample sample = {};

	add_field(&sample, (struct storage){ .kind = STORE_HEX, .size = 8 },
		  &(uint64_t){ htole64(address) }, 8);
	return sample;
}

/* Says that the last field is what was at @offset from the pointer. */
static void place_field(struct sample *sample, int64_t offset)
{
	vec_push(arena, &sample->formula.memory,
		 (struct formula_memory){ sample->fields.count - 1,
					  expr_offset(arena, recorded(0), offset) });
}

static void add_words(struct sample *sample, int64_t offset, const char *bytes, unsigned int count)
{
	add_field(sample, (struct storage){ .kind = STORE_HEX, .size = 8, .count = count }, bytes,
		  8 * (size_t)count);
	place_field(sample, offset);
}

static void add_witness(struct sample *sample, int64_t offset, bool was_read)
{
	add_field(sample, (struct storage){ .kind = STORE_STRING }, "", was_read);
	place_field(sample, offset);
}

static struct sample holding(uint64_t address, const char bytes[static 8])
{
	struct sample sample = pointing_at(address);

	add_words(&sample, 0, bytes, 1);
	return sample;
}

static const char zeroes[8];

static struct data values_of(const struct sample *sample)
{
	return assemble_values(arena,
			       &(struct recorded){ .fields = &sample->fields,
						   .values = sample->values.at,
						   .is_kernel = sample->is_kernel },
			       &sample->formula);
}

static void expect_value(struct sample sample, struct shape shape, const char *text,
			 unsigned int flaws)
{
	struct data data;

	vec_push(arena, &sample.formula.values, (struct formula_value){ "v", &shape, 0 });
	data = values_of(&sample);
	REQUIRE(data.count == 1);
	expect_text(datum_text(data.at, false), text);
	CU_ASSERT_EQUAL(data.at->flaws, flaws);
}

static struct shape byte_at(const char *name, int64_t offset)
{
	return scalar(name, wild_load(recorded(0), offset, 1));
}

static struct shape pair_of(struct shape first, struct shape second)
{
	return with_part(with_part((struct shape){ .kind = SHAPE_RECORD }, first), second);
}

static void no_memory_is_at_some_addresses(void)
{
	struct sample far = pointing_at(0), poisoned = holding(0xdead000000000100, zeroes);
	const uint64_t addresses[] = { 0, 4095, -2, UINT64_C(1) << 50 };

	for (size_t i = 0; i < ARRAY_SIZE(addresses); i++)
		expect_value(holding(addresses[i], zeroes), byte_at(NULL, 0), "(fault)",
			     SDTPROBE_UNREADABLE);
	add_words(&far, 1 << 20, zeroes, 1);
	expect_value(far, byte_at(NULL, 1 << 20), "(fault)", SDTPROBE_UNREADABLE);
	poisoned.is_kernel = true;
	expect_value(poisoned, byte_at(NULL, 0), "(fault)", SDTPROBE_UNREADABLE);
	expect_value(holding(UINT64_C(1) << 50, "\7\0\0\0\0\0\0"), byte_at(NULL, 0), "7", 0);
}

static void zeroes_need_proof_from_their_own_page(void)
{
	struct sample near = holding(PAGE, zeroes), far = holding(PAGE, zeroes);
	struct sample two = holding(PAGE, zeroes);
	struct shape doubted = byte_at(NULL, 0),
		     trusted = scalar(NULL, expr_load(arena, recorded(0), 1));
	struct data data;

	expect_value(holding(PAGE, zeroes), doubted, "0?", SDTPROBE_UNVERIFIED);
	add_words(&near, 4088, "\0\0\0\0\0\0\0\1", 1);
	expect_value(near, doubted, "0", 0);
	add_words(&far, 4092, "\0\0\0\0\1\1\1\1", 1);
	expect_value(far, doubted, "0?", SDTPROBE_UNVERIFIED);
	vec_push(arena, &two.formula.values, (struct formula_value){ "a", &doubted, 0 });
	vec_push(arena, &two.formula.values, (struct formula_value){ "b", &trusted, 0 });
	data = values_of(&two);
	CU_ASSERT(data.at[0].flaws == SDTPROBE_UNVERIFIED && !data.at[1].flaws);
	expect_text(datum_text(data.at, true), "0");
}

static void a_witness_decides_for_its_page(void)
{
	static const struct {
		int64_t offset;
		const char *text;
		unsigned int flaws;
		bool was_read;
	} cases[] = { { 0, "0", 0, true },
		      { 4095, "(fault)", SDTPROBE_UNREADABLE, false },
		      { 4096, "0?", SDTPROBE_UNVERIFIED, true },
		      { -1, "0?", SDTPROBE_UNVERIFIED, false } };

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct sample sample = holding(PAGE, zeroes);

		add_witness(&sample, cases[i].offset, cases[i].was_read);
		expect_value(sample, byte_at(NULL, 0), cases[i].text, cases[i].flaws);
	}
}

static void a_word_across_two_pages_may_be_torn(void)
{
	expect_value(holding(NEXT_PAGE - 4, "\1\0\0\0\0\0\0"), byte_at(NULL, 1), "0?",
		     SDTPROBE_UNVERIFIED);
	expect_value(holding(NEXT_PAGE - 4, "\1\0\0\0\0\0\0"), byte_at(NULL, 0), "1", 0);
	expect_value(holding(NEXT_PAGE - 4, "\1\0\2\0\0\0\0"), byte_at(NULL, 1), "0", 0);
}

static void each_part_of_a_struct_has_its_own_fate(void)
{
	struct sample sample = holding(PAGE, "\1\2\0\0\0\0\0");
	struct shape gone = shape_unavailable(arena, "gone"), x = byte_at("x", 0);

	gone.name = "y";
	expect_value(sample, pair_of(x, byte_at("y", 1)), "{x=1,y=2}", 0);
	expect_value(sample, pair_of(x, byte_at("y", 8)), "{x=1,y=...}", SDTPROBE_CUT);
	expect_value(sample, pair_of(x, gone), "{x=1,y=(unavailable)}", SDTPROBE_UNREADABLE);
	expect_value(sample,
		     pair_of(x, scalar("y", expr_binary(arena, OPERATOR_DIVIDE, x.expr,
							byte_at(NULL, 2).expr))),
		     "{x=1,y=(fault)}", SDTPROBE_UNREADABLE);
	expect_value(holding(0, zeroes), pair_of(x, byte_at("y", 1)), "(fault)",
		     SDTPROBE_UNREADABLE);
}

static void a_pointer_in_one_stretch_finds_the_next(void)
{
	struct sample sample = holding(PAGE, (const char *)&(uint64_t){ htole64(NEXT_PAGE) });
	const struct expr *pointer = wild_load(recorded(0), 0, 8);

	add_words(&sample, 0, "fig\0\0\0\0", 1);
	vec_last(&sample.formula.memory)->address = pointer;
	expect_value(sample, in_memory(SHAPE_C_STRING, pointer, NULL, 256), "\"fig\"", 0);
}

static struct shape text_of(enum shape_kind kind, int64_t length, uint32_t most)
{
	return in_memory(kind, recorded(0), number(length), most);
}

static void text_is_cut_by_its_limit_or_its_record(void)
{
	struct sample sample = holding(PAGE, "ab\0d€z"), joined = holding(PAGE, "01234567");
	struct shape string = in_memory(SHAPE_C_STRING, recorded(0), NULL, 256);

	expect_value(sample, text_of(SHAPE_TEXT, 4, 4), "\"ab\\x00d\"", 0);
	expect_value(sample, text_of(SHAPE_TEXT, 4, 2), "\"ab\"...", SDTPROBE_CUT);
	expect_value(sample, text_of(SHAPE_TEXT, 8, 6), "\"ab\\x00d\"...", SDTPROBE_CUT);
	expect_value(sample, text_of(SHAPE_TEXT, -1, 256), "(fault)", SDTPROBE_UNREADABLE);
	expect_value(sample, string, "\"ab\"", 0);
	expect_value(holding(0, zeroes), text_of(SHAPE_TEXT, 0, 256), "\"\"", 0);
	expect_value(holding(0, zeroes), string, "NULL", 0);
	expect_value(joined, text_of(SHAPE_C_STRING, 8, 256), "\"01234567\"", 0);
	expect_value(joined, string, "\"01234567\"...", SDTPROBE_CUT);
	add_words(&joined, 8, "89\0\0\0\0\0", 1);
	expect_value(joined, string, "\"0123456789\"", 0);
}

static struct shape shorts(int64_t length, uint32_t most)
{
	struct shape shape = text_of(SHAPE_SEQUENCE, length, most);

	shape.stride = 2;
	return with_part(shape, scalar(NULL, wild_load(element(), 0, 2)));
}

static void a_sequence_is_cut_by_its_limit_or_its_record(void)
{
	struct sample sample = holding(PAGE, "\1\0\2\0\3\0\0\1");
	struct shape grid = text_of(SHAPE_SEQUENCE, 2, 2), row = shorts(2, 2);

	expect_value(sample, shorts(4, 4), "{1,2,3,256}", 0);
	expect_value(sample, shorts(4, 2), "{1,2}...", SDTPROBE_CUT);
	expect_value(sample, shorts(5, 9), "{1,2,3,256}...", SDTPROBE_CUT);
	expect_value(holding(0, zeroes), shorts(0, 4), "{}", 0);
	expect_value(holding(0, zeroes), shorts(4, 4), "(fault)", SDTPROBE_UNREADABLE);
	grid.stride = 4;
	row.expr = wild_load(element(), 0, 1);
	expect_value(sample, with_part(grid, row), "{{1,2},{3,256}}", 0);
}

static void a_tag_picks_its_variant(void)
{
	struct shape none = { .kind = SHAPE_TUPLE, .name = "None" };
	struct shape some = { .kind = SHAPE_TUPLE, .name = "Some", .tag = 1 };
	struct shape option = { .kind = SHAPE_VARIANT, .expr = byte_at(NULL, 0).expr };

	option = with_part(with_part(option, none), with_part(some, byte_at(NULL, 1)));
	expect_value(holding(PAGE, "\0\5\0\0\0\0\0"), option, "None", 0);
	expect_value(holding(PAGE, "\1\5\0\0\0\0\0"), option, "Some(5)", 0);
	expect_value(holding(PAGE, "\2\5\0\0\0\0\0"), option, "(fault)", SDTPROBE_UNREADABLE);
	option.parts.at[1].is_default = true;
	expect_value(holding(PAGE, "\2\5\0\0\0\0\0"), option, "Some(5)", 0);
}

static void the_last_field_picks_the_formula(void)
{
	struct formula formulas[2] = {};
	struct sample sample = pointing_at(1);
	struct event event = { .fields = sample.fields, .formulas = { formulas, 2, 2 } };

	CU_ASSERT_PTR_EQUAL(formula_for(&event, sample.values.at), &formulas[1]);
	CU_ASSERT_PTR_NULL(formula_for(&event, pointing_at(2).values.at));
	event.formulas.count = 1;
	CU_ASSERT_PTR_EQUAL(formula_for(&event, sample.values.at), &formulas[0]);
}

SUITE(assembling, TEST(no_memory_is_at_some_addresses), TEST(zeroes_need_proof_from_their_own_page),
      TEST(a_witness_decides_for_its_page), TEST(a_word_across_two_pages_may_be_torn),
      TEST(each_part_of_a_struct_has_its_own_fate), TEST(a_pointer_in_one_stretch_finds_the_next),
      TEST(text_is_cut_by_its_limit_or_its_record),
      TEST(a_sequence_is_cut_by_its_limit_or_its_record), TEST(a_tag_picks_its_variant),
      TEST(the_last_field_picks_the_formula));
