// SPDX-License-Identifier: LGPL-2.1-or-later
#include "base/escape.h"
#include "base/map.h"
#include "base/match.h"
#include "base/parallel.h"
#include "base/reader.h"
#include "base/search.h"
#include "base/sort.h"
#include "unit.h"

static const char *escaped(void (*add)(struct text *, const char *), const char *string)
{
	TEXT(text, arena);

	add(&text, string);
	return text_string(&text);
}

static void add_quoted_with_nul(struct text *text, const char *string)
{
	text_add_quoted_bytes(text, string, strlen(string) + 1);
}

static void text_stays_text(void)
{
	CU_ASSERT_STRING_EQUAL(escaped(text_add_printable, "à\033[2J\xc2\x9b\xff"),
			       "à\\x1b[2J\\xc2\\x9b\\xff");
	CU_ASSERT_STRING_EQUAL(escaped(add_quoted_with_nul, "a\"\\\n"), "\"a\\\"\\\\\\n\\x00\"");
	CU_ASSERT_STRING_EQUAL(escaped(text_add_json, "\001\xed\xa0\x80"),
			       "\"\\u0001\\\\xed\\\\xa0\\\\x80\"");
}

static void map_survives_removals(void)
{
	bool present[512] = {};
	struct map map = {};

	for (int step = 0; step < 20000; step++) {
		uint64_t key = next_random() % ARRAY_SIZE(present);

		CU_ASSERT_FATAL(!!map_get_number(&map, key) == present[key]);
		if (present[key])
			map_remove_number(&map, key);
		else
			set_add_number(arena, &map, key);
		present[key] = !present[key];
	}
}

static void reader_stops_at_the_end(void)
{
	struct reader reader =
		reader_of((struct bytes){ (const uint8_t *)"\x01\x02\x80\x80", 4 }, true);

	CU_ASSERT_EQUAL(read_number(&reader, 2), 0x102);
	CU_ASSERT_FALSE(reader.overrun);
	read_uleb128(&reader);
	CU_ASSERT_TRUE(reader.overrun);
	CU_ASSERT_STRING_EQUAL(read_string(&reader), "");
}

static void paths_match_by_whole_components(void)
{
	CU_ASSERT_TRUE(path_ends_with("/src/fs/open.c", "./fs/open.c"));
	CU_ASSERT_FALSE(path_ends_with("/src/procfs/open.c", "fs/open.c"));
	CU_ASSERT_FALSE(path_ends_with("/src/fs/open.c", "/fs/open.c"));
}

static void closest_names_come_first(void)
{
	struct suggestions near = suggestions_for(arena, "vfs_raed");
	err_t error;

	suggestions_offer(&near, "vfs_readv");
	suggestions_offer(&near, "schedule");
	suggestions_offer(&near, "vfs_read");
	error = with_suggestions(fail(SDTPROBE_ENOTFOUND, "no"), &near);
	CU_ASSERT_STRING_EQUAL(sdtprobe_error_hint(error), "did you mean: vfs_read, vfs_readv");
	sdtprobe_error_free(error);
}

static void exhaustion_is_an_error(void)
{
	err_t error = guarded((arena_alloc(arena, SIZE_MAX / 2, 4), NULL));

	CU_ASSERT_EQUAL(sdtprobe_error_code(error), SDTPROBE_ENOMEM);
}

static void options_may_be_older_or_newer(void)
{
	struct {
		struct sdtprobe_opts known;
		long later;
	} opts = { .known.size = sizeof(opts) };
	struct sdtprobe *session;

	ASSERT_OK(sdtprobe_new(&opts.known, &session));
	sdtprobe_free(session);
	opts.later = 1;
	CU_ASSERT_TRUE(failed(sdtprobe_new(&opts.known, &session)));
	opts.known.size = sizeof(size_t);
	ASSERT_OK(sdtprobe_new(&opts.known, &session));
	sdtprobe_free(session);
}

static bool count_find(UNUSED const uint8_t *found, void *count)
{
	++*(size_t *)count;
	return false;
}

/* Few different bytes, so that there are many finds and more near misses. */
static void every_needle_is_found_at_every_length(void)
{
	for (size_t size = 1; size < 700; size++) {
		uint8_t *hay = arena_alloc(arena, size, 1);
		struct needles needles = { .text = { (const uint8_t *)"\0\x91\0\0\x91",
						     1 + size % 5 } };
		size_t expected = 0, found = 0;

		for (size_t i = 0; i < size; i++)
			hay[i] = next_random() % 3 * 0x91;
		for (size_t i = 0; i < size % MOST_WORDS; i++)
			needles_add_word(&needles, (uint8_t[]){ i % 3 * 0x91, i / 3 % 3 * 0x91,
								i / 9 % 3 * 0x91, i / 27 * 0x91 });
		for (size_t at = 0; at < size; at++) {
			expected += at + needles.text.size <= size &&
				    !memcmp(hay + at, needles.text.at, needles.text.size);
			for (size_t i = 0; i < needles.word_count && at + WORD_SIZE <= size; i++)
				expected += !memcmp(hay + at, needles.words[i], WORD_SIZE);
		}
		find_any((struct bytes){ hay, size }, &needles, count_find, &found);
		CU_ASSERT_EQUAL(found, expected);
	}
}

static void sorting_by_key_is_stable(void)
{
	static const char order[3000];
	struct keyed_items items = {};

	for (size_t i = 0; i < sizeof(order); i++)
		vec_push(arena, &items,
			 (struct keyed_item){ (next_random() & 0x30f0007) << 36, order + i });
	sort_by_key(arena, &items);
	for (const struct keyed_item *each = items.at + 1; each < items.at + items.count; each++)
		CU_ASSERT(each[-1].key < each->key ||
			  (each[-1].key == each->key && each[-1].item < each->item));
}

static void count_piece(struct arena *own, size_t index, void *counts)
{
	((int *)counts)[index] += *arena_make(own, int, 1);
}

static void exhaust_in_piece(struct arena *own, size_t index, UNUSED void *data)
{
	arena_alloc(own, index == 700 ? SIZE_MAX : 1, 2);
}

static void each_piece_is_done_once(void)
{
	int counts[1000] = {};

	run_pieces(arena, 4, ARRAY_SIZE(counts), count_piece, counts);
	for (size_t i = 0; i < ARRAY_SIZE(counts); i++)
		CU_ASSERT_EQUAL(counts[i], 1);
	CU_ASSERT_TRUE(failed(guarded((run_pieces(arena, 4, 1000, exhaust_in_piece, NULL), NULL))));
}

SUITE(base, TEST(every_needle_is_found_at_every_length), TEST(sorting_by_key_is_stable),
      TEST(each_piece_is_done_once), TEST(text_stays_text), TEST(map_survives_removals),
      TEST(reader_stops_at_the_end), TEST(paths_match_by_whole_components),
      TEST(closest_names_come_first), TEST(exhaustion_is_an_error),
      TEST(options_may_be_older_or_newer));
