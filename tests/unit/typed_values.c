// SPDX-License-Identifier: LGPL-2.1-or-later
/* Values as the library's callers get them. */
#include "report/typed_values.h"

#include "unit.h"

static struct sdtprobe_value typed(struct display display, uint64_t bits, uint64_t high)
{
	return public_value(arena, &(struct datum){ .kind = DATUM_SCALAR,
						    .display = &display,
						    .bits = bits,
						    .high = high });
}

static void numbers_are_extended_from_their_own_width(void)
{
	static const struct {
		enum display_kind display;
		unsigned int width;
		uint64_t bits;
		enum sdtprobe_value_kind kind;
		int64_t number, high;
	} cases[] = {
		{ SHOW_SIGNED, 5, 0xf1d, SDTPROBE_VALUE_SIGNED, -3, -1 },
		{ SHOW_SIGNED, 8, 0xf7f, SDTPROBE_VALUE_SIGNED, 127, 0 },
		{ SHOW_ERRNO, 32, 0xfffffffe, SDTPROBE_VALUE_SIGNED, -2, -1 },
		{ SHOW_UNSIGNED, 16, UINT64_MAX, SDTPROBE_VALUE_UNSIGNED, 65535, 0 },
		{ SHOW_HEX, 64, UINT64_MAX, SDTPROBE_VALUE_UNSIGNED, -1, 0 },
		{ SHOW_DEFAULT, 0, UINT64_MAX, SDTPROBE_VALUE_UNSIGNED, -1, 0 },
		{ SHOW_CHAR, 8, 0x1e9, SDTPROBE_VALUE_UNSIGNED, 0xe9, 0 },
		{ SHOW_BOOL, 8, 0x100, SDTPROBE_VALUE_BOOL, 0, 0 },
		{ SHOW_SIGNED, 128, UINT64_MAX, SDTPROBE_VALUE_SIGNED, -1, 7 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct sdtprobe_value value =
			typed((struct display){ .kind = cases[i].display, .bits = cases[i].width },
			      cases[i].bits, 7);

		CU_ASSERT_EQUAL(value.kind, cases[i].kind);
		CU_ASSERT((int64_t)value.number == cases[i].number &&
			  (int64_t)value.high == cases[i].high);
	}
}

static void floats_and_enumerators_have_their_meaning(void)
{
	struct display state = { .kind = SHOW_ENUM, .bits = 16, .is_signed = true };
	struct sdtprobe_value value =
		typed((struct display){ .kind = SHOW_FLOAT, .bits = 32 }, 0xffffffff3e800000, 0);

	CU_ASSERT(value.kind == SDTPROBE_VALUE_FLOAT && value.real == 0.25);
	value = typed((struct display){ .kind = SHOW_FLOAT, .bits = 64 }, 0xc004000000000000, 0);
	CU_ASSERT(value.real == -2.5);
	vec_push(arena, &state.enumerators, (struct enumerator){ "LOST", -1 });
	value = typed(state, 0xffff, 0);
	CU_ASSERT(value.kind == SDTPROBE_VALUE_SIGNED && (int64_t)value.number == -1);
	expect_text(value.label, "LOST");
	expect_text(typed(state, 3, 0).label, NULL);
}

static void parts_keep_their_kinds_names_and_flaws(void)
{
	struct datum parts[] = {
		{ .kind = DATUM_TEXT, .name = "a", .text = { (const uint8_t *)"a\0b", 3 } },
		{ .kind = DATUM_SEQUENCE, .name = "b", .flaws = SDTPROBE_CUT },
		{ .kind = DATUM_VARIANT,
		  .name = "c",
		  .label = "Some",
		  .parts = { parts + 1, 1, 1 } },
		{ .kind = DATUM_INTERFACE,
		  .name = "d",
		  .label = "string",
		  .parts = { parts, 1, 1 } },
		{ .kind = DATUM_NOTHING, .name = "e", .label = "nil" },
		{ .kind = DATUM_FAULT, .name = "f", .flaws = SDTPROBE_UNREADABLE },
		{ .kind = DATUM_UNAVAILABLE, .name = "g", .flaws = SDTPROBE_UNREADABLE },
		{ .kind = DATUM_OMITTED, .name = "h", .flaws = SDTPROBE_CUT },
	};
	static const enum sdtprobe_value_kind kinds[] = {
		SDTPROBE_VALUE_BYTES,	SDTPROBE_VALUE_SEQUENCE, SDTPROBE_VALUE_VARIANT,
		SDTPROBE_VALUE_DYNAMIC, SDTPROBE_VALUE_NOTHING,	 SDTPROBE_VALUE_MISSING,
		SDTPROBE_VALUE_MISSING, SDTPROBE_VALUE_MISSING,
	};
	struct sdtprobe_value value = public_value(
		arena, &(struct datum){ .kind = DATUM_RECORD,
					.parts = { .at = parts, .count = ARRAY_SIZE(parts) } });

	REQUIRE(value.kind == SDTPROBE_VALUE_RECORD && value.part_count == ARRAY_SIZE(parts));
	for (size_t i = 0; i < ARRAY_SIZE(parts); i++) {
		const struct sdtprobe_value *part = value.parts[i];

		CU_ASSERT(part->kind == kinds[i] && part->flaws == parts[i].flaws);
		CU_ASSERT(equal(part->name, parts[i].name) && equal(part->label, parts[i].label));
		REQUIRE(part->part_count == parts[i].parts.count);
	}
	CU_ASSERT(value.parts[3]->parts[0]->byte_count == 3 &&
		  !memcmp(value.parts[3]->parts[0]->bytes, "a\0b", 3));
}

SUITE(typed_values, TEST(numbers_are_extended_from_their_own_width),
      TEST(floats_and_enumerators_have_their_meaning),
      TEST(parts_keep_their_kinds_names_and_flaws));
