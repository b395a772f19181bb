// SPDX-License-Identifier: LGPL-2.1-or-later
/* Notes, the kernel's lists, values and latencies. */
#include "engine/tracefs/spelling.h"
#include "engine/tracefs/tracefs.h"
#include "notes/format.h"
#include "report/tally.h"
#include "report/value.h"
#include "unit.h"

static struct event *sample_event(void)
{
	struct event *event = arena_make(arena, struct event, .group = "g", .name = "e",
					 .probe = "f\ta=b\n", .is_return = true);
	struct event_site site = { .file = arena_make(arena, struct probed_file, .path = "/a\nb",
						      .kernel_path = "/a:b(c"),
				   .point = "f",
				   .offset = { 0x10 },
				   .semaphore = { 0x22 } };
	struct field field = { "a",
			       { .kind = STORE_SIGNED, .size = 2 },
			       { .kind = SHOW_ENUM, .bits = 16 } };

	vec_push(arena, &field.display.enumerators, (struct enumerator){ "LOW", -5 });
	vec_push(arena, &event->fields, field);
	vec_push(arena, &site.fetches, "+8(%di)");
	vec_push(arena, &event->sites, site);
	return event;
}

static void notes_read_back_whole_or_not_at_all(void)
{
	struct events written = {}, read = {};
	const char *text;

	vec_push(arena, &written, sample_event());
	text = note_write(arena, &written);
	for (size_t i = 0; text[i]; i++) {
		char *damaged = text_copy(arena, text);

		damaged[i] ^= 1;
		CU_ASSERT_FALSE(note_read(arena, damaged, &read));
	}
	CU_ASSERT_FATAL(note_read(arena, text_copy(arena, text), &read));
	CU_ASSERT_STRING_EQUAL(note_write(arena, &read), text);
	CU_ASSERT_STRING_EQUAL(read.at[0]->probe, "f\ta=b\n");
}

static void definitions_parse_back(void)
{
	struct event *event = sample_event();
	struct listed_site site;

	CU_ASSERT_FATAL(
		parse_listed_site(arena, spell_definition(arena, event, event->sites.at), &site));
	CU_ASSERT(site.is_return && equal(site.place, "/a:b(c") && site.offset.bytes == 0x10 &&
		  site.semaphore.bytes == 0x22);
	CU_ASSERT_STRING_EQUAL(site.arguments, "a=+8(%di):s16");
	event->sites.at[0].fetches.at[0] = "%ax\n-:other";
	CU_ASSERT_TRUE(failed(check_event(arena, event)));
}

static void every_kind_of_probe_is_told_apart(void)
{
	static const struct {
		const char *line, *place;
		enum probe_kind kind;
		bool is_return;
	} probes[] = {
		{ "p:g/e /bin/f:0x0000000000001130", "/bin/f", UPROBE, false },
		{ "r16:g/e m:f+4 a=$retval", "m:f+4", KPROBE, true },
		{ "f8:g/e vfs_read%return a=$retval", "vfs_read", FPROBE, true },
		{ "t:g/e sched_switch prev=prev", "sched_switch", TPROBE, false },
	};
	static const char *const others[] = { "e:g/e sched.sched_switch", "s:synthetic/e u64 a",
					      "#  a: ARG(0)", ":g/e f", "" };
	struct listed_site site;

	for (size_t i = 0; i < ARRAY_SIZE(probes); i++) {
		CU_ASSERT_FATAL(parse_listed_site(arena, probes[i].line, &site));
		CU_ASSERT_STRING_EQUAL(site.place, probes[i].place);
		CU_ASSERT(site.kind == probes[i].kind && site.is_return == probes[i].is_return);
	}
	for (size_t i = 0; i < ARRAY_SIZE(others); i++)
		CU_ASSERT_FALSE(parse_listed_site(arena, others[i], &site));
}

static const char *shown(enum display_kind kind, unsigned int bits, uint64_t value, bool is_json)
{
	struct display display = { .kind = kind, .bits = bits };
	TEXT(text, arena);

	format_value(&text,
		     &(struct datum){ .kind = DATUM_SCALAR, .display = &display, .bits = value },
		     &(struct value_style){ .is_json = is_json });
	return text_string(&text);
}

static void values(void)
{
	CU_ASSERT_STRING_EQUAL(shown(SHOW_SIGNED, 5, 29, false), "-3");
	CU_ASSERT_STRING_EQUAL(shown(SHOW_SIGNED, 64, UINT64_C(1) << 63, true),
			       "-9223372036854775808");
	CU_ASSERT_STRING_EQUAL(shown(SHOW_FLOAT, 32, 0x3dcccccd, false), "0.1");
	CU_ASSERT_STRING_EQUAL(shown(SHOW_FLOAT, 64, 0x7ff0000000000000, true), "\"inf\"");
	CU_ASSERT_STRING_EQUAL(shown(SHOW_CHAR, 8, 27, false), "'\\x1b'");
	CU_ASSERT_STRING_EQUAL(shown(SHOW_BOOL, 8, 0x100, false), "false");
	CU_ASSERT_STRING_EQUAL(shown(SHOW_ERRNO, 32, 0xfffffffe, true), "-2");
}

static void keep_latency(const struct sdtprobe_latency *latency, void *data)
{
	*(struct sdtprobe_latency *)data = *latency;
}

static void hit(struct tally *tally, const char *event, pid_t tid, uint64_t ns, uint64_t frame)
{
	tally_add(tally, &(struct sdtprobe_hit){
				 .event = event, .tid = tid, .time_ns = ns, .frame = frame });
}

static void calls_pair_by_thread_and_frame(void)
{
	struct tally *tally = tally_new(arena);
	struct sdtprobe_latency latency = {};

	hit(tally, "g:f__return", 1, 5, 900);
	hit(tally, "g:f", 1, 10, 900);
	hit(tally, "g:f", 2, 20, 900);
	hit(tally, "g:f", 1, 30, 800); /* never returns */
	hit(tally, "g:f__return", 1, 110, 900);
	hit(tally, "g:f__return", 2, 27, 900);
	tally_report(tally, NULL, keep_latency, &latency);
	CU_ASSERT(latency.calls == 2 && latency.unmatched == 1 && latency.unmatched_returns == 1);
	CU_ASSERT(latency.min_ns == 7 && latency.max_ns == 100);
}

static void an_inlined_copy_is_not_taken_for_the_call(void)
{
	struct sdtprobe_hit hits[] = {
		{ .event = "g:f", .time_ns = 10, .entry_address = 0x100 },
		{ .event = "g:f", .time_ns = 50, .entry_address = 0x140 },
		{ .event = "g:f__return", .time_ns = 60, .entry_address = 0x100 }
	};
	struct tally *tally = tally_new(arena);
	struct sdtprobe_latency latency = {};

	for (size_t i = 0; i < ARRAY_SIZE(hits); i++)
		tally_add(tally, &hits[i]);
	tally_report(tally, NULL, keep_latency, &latency);
	CU_ASSERT(latency.calls == 1 && latency.unmatched == 1 && latency.min_ns == 50);
}

static void tail_calls_share_a_frame(void)
{
	struct tally *tally = tally_new(arena);
	struct sdtprobe_latency latency = {};

	hit(tally, "g:do__return_it", 1, 1, 900); /* left by an exception */
	for (uint64_t round = 100; round <= 200; round += 100) {
		for (uint64_t call = 0; call < 3; call++)
			hit(tally, "g:do__return_it", 1, round + call, 900);
		for (uint64_t call = 0; call < 3; call++)
			hit(tally, "g:do__return_it__return", 1, round + 10, 900);
	}
	tally_report(tally, NULL, keep_latency, &latency);
	CU_ASSERT(latency.calls == 6 && latency.unmatched == 1 && !latency.unmatched_returns);
	CU_ASSERT(latency.min_ns == 8 && latency.max_ns == 10);
}

static void percentiles_are_close(void)
{
	struct tally *tally = tally_new(arena);
	struct sdtprobe_latency latency = {};

	for (uint64_t ns = 1000; ns <= 1000000; ns += 1000) {
		hit(tally, "g:f", 1, 0, 0);
		hit(tally, "g:f__return", 1, ns, 0);
	}
	tally_report(tally, NULL, keep_latency, &latency);
	CU_ASSERT(latency.p50_ns > 498000 && latency.p50_ns < 502000);
	CU_ASSERT(latency.p99_ns > 986000 && latency.p99_ns < 994000);
}

SUITE(records, TEST(notes_read_back_whole_or_not_at_all), TEST(definitions_parse_back),
      TEST(every_kind_of_probe_is_told_apart), TEST(values), TEST(calls_pair_by_thread_and_frame),
      TEST(an_inlined_copy_is_not_taken_for_the_call), TEST(tail_calls_share_a_frame),
      TEST(percentiles_are_close));
