// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Over vmlinux's 170 MB of DWARF, memmem() takes four times as long with needles this short. Two
 * of the needle's bytes are compared at many places at once, and the rest only where both fit.
 */
#include "base/search.h"

#include "base/macros.h"

typedef uint8_t lanes __attribute__((vector_size(16), aligned(1), may_alias));
typedef uint64_t halves __attribute__((vector_size(16)));

#define BLOCK ((size_t)128)
#define BUCKETS 8
/* Up to this many, a pass for each is faster. */
#define FEW_WORDS 4

struct pair {
	uint8_t first, second;
	size_t gap;
};

/* The first of the blocks from @at to @last in which the pair starts; past @last if none. */
static const uint8_t *find_block(const uint8_t *at, const uint8_t *last, struct pair pair)
{
	for (; at <= last; at += BLOCK) {
		halves any = {};

#pragma GCC unroll 8
		for (size_t i = 0; i < BLOCK; i += sizeof(lanes))
			any |= (halves)((*(const lanes *)(at + i) == pair.first) &
					(*(const lanes *)(at + i + pair.gap) == pair.second));
		if (any[0] | any[1])
			break;
	}
	return at;
}

#ifdef __x86_64__
#include <immintrin.h>

#define WITH_AVX2 __attribute__((target("avx2")))

typedef uint8_t wide __attribute__((vector_size(32), aligned(1), may_alias));

WITH_AVX2 static const uint8_t *find_block_avx2(const uint8_t *at, const uint8_t *last,
						struct pair pair)
{

	for (; at <= last; at += BLOCK) {
		__m256i any = {};

#pragma GCC unroll 4
		for (size_t i = 0; i < BLOCK; i += sizeof(wide))
			any |= (__m256i)((*(const wide *)(at + i) == pair.first) &
					 (*(const wide *)(at + i + pair.gap) == pair.second));
		if (_mm256_movemask_epi8(any))
			break;
	}
	return at;
}

#define FIND_BLOCK (__builtin_cpu_supports("avx2") ? find_block_avx2 : find_block)
#else
#define FIND_BLOCK find_block
#endif

static const uint8_t *find_among(const uint8_t *at, size_t starts, struct bytes needle,
				 struct pair pair)
{
	for (const uint8_t *end = at + starts; (at = memchr(at, pair.first, end - at)); at++)
		if (at[pair.gap] == pair.second && !memcmp(at, needle.at, needle.size))
			return at;
	return NULL;
}

const uint8_t *find_bytes(struct bytes haystack, struct bytes needle)
{
	/* The upper bytes of a string's offset are those of many others. */
	size_t gap = MINIMUM(needle.size - 1, needle.size > 4 ? needle.size - 2 : 1);
	struct pair pair = { needle.at[0], needle.at[gap], gap };
	const uint8_t *at = haystack.at, *end, *found;

	if (haystack.size < needle.size)
		return NULL;
	end = at + haystack.size - needle.size + 1;
	while ((size_t)(end - at) >= BLOCK &&
	       (at = FIND_BLOCK(at, end - BLOCK, pair)) <= end - BLOCK) {
		found = find_among(at, BLOCK, needle, pair);
		if (found)
			return found;
		at += BLOCK;
	}
	return find_among(at, end - at, needle, pair);
}

static bool find_each(struct bytes haystack, struct bytes needle, find_test_fn *test, void *data)
{
	for (const uint8_t *found; needle.size && (found = find_bytes(haystack, needle));) {
		if (!test || test(found, data))
			return true;
		haystack = (struct bytes){ found + 1, haystack.at + haystack.size - found - 1 };
	}
	return false;
}

bool needles_add_word(struct needles *needles, const uint8_t word[WORD_SIZE])
{
	if (needles->word_count == MOST_WORDS)
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(needles->buckets); i++) {
		needles->buckets[i][0][word[i] & 15] |= 1 << needles->word_count % BUCKETS;
		needles->buckets[i][1][word[i] >> 4] |= 1 << needles->word_count % BUCKETS;
	}
	memcpy(needles->words[needles->word_count++], word, WORD_SIZE);
	return true;
}

#ifdef __x86_64__
static bool is_word(const uint8_t *at, const struct needles *needles, unsigned int buckets)
{
	for (; buckets; buckets &= buckets - 1)
		for (size_t i = __builtin_ctz(buckets); i < needles->word_count; i += BUCKETS)
			if (!memcmp(at, needles->words[i], WORD_SIZE))
				return true;
	return false;
}

WITH_AVX2 static inline __m256i look_up(const uint8_t table[16], wide halves)
{
	return _mm256_shuffle_epi8(
		_mm256_broadcastsi128_si256(_mm_loadu_si128((const void *)table)),
		(__m256i)(halves & 15));
}

/*
 * One pass for all the words. They are dealt into eight buckets, and each half of each byte looks
 * up the buckets that have it in that place. Leaves in @haystack what is too short for this.
 */
WITH_AVX2 static bool find_words_avx2(struct bytes *haystack, const struct needles *needles,
				      find_test_fn *test, void *data)
{
	const uint8_t *at = haystack->at, *end = at + haystack->size;

	for (; (size_t)(end - at) >= sizeof(wide) + WORD_SIZE; at += sizeof(wide)) {
		__m256i fitting = _mm256_set1_epi8(-1);

#pragma GCC unroll 3
		for (size_t i = 0; i < ARRAY_SIZE(needles->buckets); i++) {
			wide bytes = *(const wide *)(at + i);

			fitting &= look_up(needles->buckets[i][0], bytes) &
				   look_up(needles->buckets[i][1], bytes >> 4);
		}
		for (unsigned int places = _mm256_movemask_epi8((__m256i)((wide)fitting != 0));
		     places; places &= places - 1) {
			unsigned int place = __builtin_ctz(places);

			if (is_word(at + place, needles, ((wide)fitting)[place]) &&
			    (!test || test(at + place, data)))
				return true;
		}
	}
	*haystack = (struct bytes){ at, end - at };
	return false;
}
#endif

bool find_any(struct bytes haystack, const struct needles *needles, find_test_fn *test, void *data)
{
	struct bytes rest = haystack;

#ifdef __x86_64__
	if (needles->word_count > FEW_WORDS && haystack.size && __builtin_cpu_supports("avx2") &&
	    find_words_avx2(&rest, needles, test, data))
		return true;
#endif
	for (size_t i = 0; i < needles->word_count; i++)
		if (find_each(rest, (struct bytes){ needles->words[i], WORD_SIZE }, test, data))
			return true;
	return find_each(haystack, needles->text, test, data);
}
