// SPDX-License-Identifier: LGPL-2.1-or-later
/* From expression trees to the kernel's fetch arguments, and from plans to trace events. */
#include "engine/tracefs/lowering.h"

#include "engine/tracefs/fetch.h"
#include "engine/tracefs/shared_events.h"
#include "engine/tracefs/spelling.h"
#include "machine.h"
#include "syntax/value.h"

#define SITE_ADDRESS 0x1130

static struct site site_in_library(void)
{
	return (struct site){ .file = arena_make(arena, struct probed_file, .path = "/l",
						 .kernel_path = "/l"),
			      .arch = x86_64(),
			      .machine = { .word_size = 8 },
			      .point = "f",
			      .address = SITE_ADDRESS,
			      .offset = { 0x130 } };
}

static struct value unsigned_value(const struct expr *expr, unsigned int bits)
{
	return (struct value){ .name = "a",
			       .expr = expr,
			       .storage = { .kind = STORE_UNSIGNED, .size = bits > 32 ? 8 : 4 },
			       .display = { .kind = SHOW_UNSIGNED, .bits = bits } };
}

/* The fetch with its type, or the refusal. */
static const char *lowered(const struct site *site, const struct expr *expr, unsigned int bits)
{
	struct value value = unsigned_value(expr, bits);
	struct fetch fetch;
	err_t error = lower_value(arena, &USUAL_ABILITIES, site, &value, &fetch);

	return error ? error_text(arena, error)
		     : text_format(arena, "%s:%s", fetch.text, storage_name(arena, &fetch.storage));
}

static void bits_become_the_type_of_the_field(void)
{
	const struct expr *word = expr_load(arena, expr_offset(arena, reg("di"), -8), 8);
	struct site site = site_in_library();

	expect_text(lowered(&site, expr_bits(arena, reg("di"), 0, 16), 16), "%di:u16");
	expect_text(lowered(&site, expr_bits(arena, reg("di"), 8, 8), 8), "%di:b8@8/32");
	expect_text(lowered(&site, expr_bits(arena, reg("di"), 0, 32), 64), "%di:b32@0/64");
	expect_text(lowered(&site, expr_bits(arena, word, 0, 32), 32), "-8(%di):u32");
	site.machine.big_endian = true;
	expect_text(lowered(&site, expr_bits(arena, word, 0, 32), 32), "-8(%di):b32@0/64");
}

static void data_is_reached_from_the_site(void)
{
	const struct expr *global = expr_load(arena, expr_link_address(arena, 0x4030), 4);
	struct site site = site_in_library();

	expect_text(lowered(&site, global, 32), "+12032(%ip):u32");
	site.address += 32;
	expect_text(lowered(&site, global, 32), "+12000(%ip):u32");
	site = site_in_library();
	site.is_return_probe = true;
	expect_text(lowered(&site, global, 32), "@+0x3030:u32");
	site.is_at_fixed_address = true;
	expect_text(lowered(&site, global, 32), "@0x4030:u32");
}

/* As one field, that is. Those that are computed can still be a formula over several. */
static void what_the_kernel_cannot_do_is_refused(void)
{
	const struct expr *di = reg("di"), *deep = di;
	const struct {
		const struct expr *expr;
		const char *why;
	} cases[] = {
		{ expr_offset(arena, di, 1), "computed from other values" },
		{ expr_binary(arena, OPERATOR_ADD, di, reg("si")), "computed from other values" },
		{ expr_choice(arena, di, di, di), "computed from other values" },
		{ expr_link_address(arena, 16), "computed from other values" },
		{ expr_load(arena, expr_bits(arena, di, 0, 48), 8), "its address is computed" },
		{ expr_concat(arena, di, 32, di), "split between several places" },
		{ expr_load(arena, expr_thread_local(arena, 0), 8), "thread-local" },
		{ expr_register(arena, arch_dwarf_register(arena, x86_64(), 19)), "in %xmm2" },
		{ expr_binary(arena, OPERATOR_OR, di, expr_unavailable(arena, "it is gone")),
		  "it is gone" },
		{ expr_load(arena, expr_offset(arena, di, INT64_C(1) << 31), 8), "fit in 32 bits" },
	};
	struct site site = site_in_library();

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		CU_ASSERT_PTR_NOT_NULL(strstr(lowered(&site, cases[i].expr, 64), cases[i].why));
	for (int depth = 0; depth < 15; depth++)
		deep = expr_load(arena, deep, 8);
	CU_ASSERT_PTR_NOT_NULL(strstr(lowered(&site, deep, 64), "more than 14 dereferences"));
}

/*
 * What the kernel would fetch for a term in the made-up process. Only its last load is not a word.
 */
static uint64_t fetched_by_kernel(const struct term *term, unsigned int size)
{
	int number;

	switch (term->kind) {
	case TERM_REGISTER:
		number = arch_register_number(x86_64(), term->name);
		return number == x86_64()->program_counter ? LOAD_BIAS + SITE_ADDRESS
							   : register_content(number);
	case TERM_DEREFERENCE:
		return memory_content(fetched_by_kernel(term->operand, 8) + term->number, size);
	case TERM_AT_ADDRESS:
		return memory_content(term->number, size);
	default:
		REQUIRE(term->kind == TERM_NUMBER);
		return term->number;
	}
}

static uint64_t recorded_by_kernel(const char *text)
{
	const struct storage *storage;
	struct request request;
	uint64_t field;

	ASSERT_OK(parse_request(arena, text, &request));
	storage = &request.suffix.storage;
	field = low_bits(fetched_by_kernel(request.term, storage->size), 8 * storage->size);
	return storage->bit_width ? low_bits(field >> storage->bit_offset, storage->bit_width)
				  : field;
}

/* Mostly a chain of loads, but with now and then a step that the kernel does not have. */
static const struct expr *random_chain(void)
{
	const struct expr *starts[] = { reg("di"), reg("r12"), expr_link_address(arena, 0x4000),
					expr_constant(arena, 1 << 20) };
	const struct expr *expr = starts[next_random() % ARRAY_SIZE(starts)];

	for (uint64_t steps = next_random() % 16; steps--;) {
		expr = expr_offset(arena, expr, sign_extend(next_random(), 1 + next_random() % 12));
		if (next_random() % 30 == 0)
			expr = expr_binary(arena, next_random() % (OPERATOR_SHIFT_RIGHT + 1), expr,
					   expr_constant(arena, (int64_t)next_random_word()));
		expr = expr_load(arena, expr, steps ? 8 : 1U << next_random() % 4);
	}
	return expr;
}

static void the_kernel_would_record_what_the_tree_means(void)
{
	struct site site = site_in_library();
	unsigned int accepted = 0, rounds = 10000;

	for (unsigned int round = 0; round < rounds; round++) {
		unsigned int width =
			next_random() % 2 ? 8U << next_random() % 4 : 1 + next_random() % 64;
		unsigned int shift = next_random() % 2 ? 0 : next_random() % (65 - width);
		struct value value =
			unsigned_value(expr_bits(arena, random_chain(), shift, width), width);
		struct fetch fetch;
		const char *text;
		uint64_t meant;

		if (!interpret(value.expr, &meant) ||
		    failed(lower_value(arena, &USUAL_ABILITIES, &site, &value, &fetch)))
			continue;
		accepted++;
		text = text_format(arena, "%s:%s", fetch.text, storage_name(arena, &fetch.storage));
		REQUIRE(strlen(text) <= USUAL_FETCH_LIMITS.length);
		REQUIRE(recorded_by_kernel(text) == meant);
	}
	CU_ASSERT(accepted > rounds / 3 && accepted < rounds);
}

static void add_site(struct planned_event *planned, const struct expr *expr, unsigned int bits)
{
	struct site site = site_in_library();

	vec_push(arena, &site.values, unsigned_value(expr, bits));
	vec_push(arena, &planned->sites, site);
}

static struct lowered_events lower_plan(const struct plan *plan, bool keeps_events)
{
	struct lowering lowering = lowering_start(&context, &USUAL_ABILITIES, keeps_events);
	struct remarks remarks = { .context = &context, .arena = arena };
	size_t site_count = 0;

	ASSERT_OK(lowering.engine.lower(&lowering.engine, plan, &remarks, &site_count));
	return lowering.events;
}

static const char *definitions_of(const struct lowered_events *events)
{
	TEXT(text, arena);

	vec_each(each, events) {
		vec_each(site, &each->event->sites) {
			text_separate(&text, ", ");
			text_addf(&text, "%s %s", each->event->name,
				  spell_arguments(arena, each->event, site));
		}
	}
	return text_string(&text);
}

static void sites_share_an_event_if_their_layouts_can_agree(void)
{
	struct planned_event planned = { .group = "g", .subject = "f" };
	struct plan plan = { .at = &(struct planned_event *){ &planned }, .count = 1 };
	struct lowered_events events;

	add_site(&planned, reg("di"), 64);
	add_site(&planned, expr_bits(arena, reg("si"), 0, 32), 32);
	add_site(&planned, expr_constant(arena, 0), 32);
	events = lower_plan(&plan, true);
	expect_text(definitions_of(&events), "f a=%di:u64, f a=\\0:u64, f_1 a=%si:u32");
	events = lower_plan(&plan, false);
	expect_text(definitions_of(&events), "f a=%di:u64, f a=%si:u32, f a=\\0:u32");
	vec_push(arena, &planned.sites.at[1].left_out, "a");
	events = lower_plan(&plan, true);
	expect_text(definitions_of(&events), "f , f , f ");
}

/* The kernel runs the newest probe on an instruction first. */
static void an_entry_is_defined_after_its_return_in_any_plan(void)
{
	struct planned_event entry = { .group = "g", .subject = "f", .entry = &entry };
	struct planned_event exit = {
		.group = "g", .subject = "f", .entry = &entry, .edge = SDTPROBE_EDGE_RETURN
	};
	struct plan plan = { .at = (struct planned_event *[]){ &entry, &exit }, .count = 2 };
	struct lowered_events events;
	struct sharing sharing;

	add_site(&entry, reg("di"), 64);
	add_site(&exit, reg("ax"), 64);
	events = lower_plan(&plan, false);
	sharing = share_events(arena, &events);
	expect_text(definitions_of(&sharing.shared),
		    "e0 f0=\\1:u32 f1=%ax:x64, e0 f0=\\0:u32 f1=%di:x64");
}

SUITE(lowering, TEST(bits_become_the_type_of_the_field), TEST(data_is_reached_from_the_site),
      TEST(what_the_kernel_cannot_do_is_refused), TEST(the_kernel_would_record_what_the_tree_means),
      TEST(sites_share_an_event_if_their_layouts_can_agree),
      TEST(an_entry_is_defined_after_its_return_in_any_plan));
