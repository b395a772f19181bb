// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Byte searches with vector instructions.
 *
 * To find the DWARF that mentions a name without parsing all of it, we search the raw bytes for the
 * name and for its 4-byte offsets in the string table. Over vmlinux's 170 MB of DWARF, memmem()
 * takes four times as long as this file does with needles so short. Both methods here run a cheap
 * filter on many positions at once, and compare in full only where it passes.
 *
 * One needle: two of its bytes are the filter. For "open\0" they are the 'o' and, three bytes on,
 * the 'n'. The haystack is loaded twice, the second time from three bytes further on:
 *
 *	haystack      a  n  _  o  p  e  n  \0
 *	is 'o'        0  0  0  1  0  0  0  0
 *	'n' at +3     0  0  0  1  0  0  0  0
 *
 * A block of 128 positions in which the two results are never both true is skipped whole.
 *
 * Many words, with AVX2: one pass serves them all, by the method of Hyperscan's "Teddy". Word
 * number N goes in bucket N % 8, so that a set of buckets fits in a byte. For each nibble of a
 * word's first three bytes, a table of 16 entries gives the buckets that have a word with that
 * value there. If word 2 starts with 0x4a, bit 2 is set in buckets[0][0][0xa] and in
 * buckets[0][1][0x4]. One shuffle instruction looks up 32 nibbles in such a table. ANDing the six
 * lookups leaves, for each position, the buckets whose words may start there.
 */
#include "base/search.h"

#include "base/macros.h"

typedef uint8_t u8x16 __attribute__((vector_size(16), aligned(1), may_alias));
typedef uint64_t u64x2 __attribute__((vector_size(16)));

#define BLOCK ((size_t)128)
#define BUCKETS 8
/* Up to this many words, a separate pass for each is faster than one pass for all. */
#define FEW_WORDS 4

/* Two bytes of a needle: its first, and the one that lies gap bytes after that. */
struct pair {
	uint8_t first, second;
	size_t gap;
};

/* The first of the blocks from @at to @last in which the pair starts; past @last if none. */
static const uint8_t *find_block(const uint8_t *at, const uint8_t *last, struct pair pair)
{
	for (; at <= last; at += BLOCK) {
		u64x2 any = {};

#pragma GCC unroll 8
		for (size_t i = 0; i < BLOCK; i += sizeof(u8x16))
			any |= (u64x2)((*(const u8x16 *)(at + i) == pair.first) &
				       (*(const u8x16 *)(at + i + pair.gap) == pair.second));
		if (any[0] | any[1])
			break;
	}
	return at;
}

#ifdef __x86_64__
#include <immintrin.h>

#define WITH_AVX2 __attribute__((target("avx2")))

typedef uint8_t u8x32 __attribute__((vector_size(32), aligned(1), may_alias));

WITH_AVX2 static const uint8_t *find_block_avx2(const uint8_t *at, const uint8_t *last,
						struct pair pair)
{
	for (; at <= last; at += BLOCK) {
		__m256i any = {};

#pragma GCC unroll 4
		for (size_t i = 0; i < BLOCK; i += sizeof(u8x32))
			any |= (__m256i)((*(const u8x32 *)(at + i) == pair.first) &
					 (*(const u8x32 *)(at + i + pair.gap) == pair.second));
		if (_mm256_movemask_epi8(any))
			break;
	}
	return at;
}

#define FIND_BLOCK (__builtin_cpu_supports("avx2") ? find_block_avx2 : find_block)
#else
#define FIND_BLOCK find_block
#endif

/* Tries the @starts positions from @at on, without vectors. */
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
	/*
	 * The pair should be rare. A needle of up to four bytes is mostly a little-endian offset,
	 * whose upper bytes many others share, so its first two are taken. A longer one often ends
	 * in a NUL, so its last byte but one is taken.
	 */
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
/* Whether a word from one of @buckets, a set of bits, starts at @at. */
static bool is_word(const uint8_t *at, const struct needles *needles, unsigned int buckets)
{
	for (; buckets; buckets &= buckets - 1)
		for (size_t i = __builtin_ctz(buckets); i < needles->word_count; i += BUCKETS)
			if (!memcmp(at, needles->words[i], WORD_SIZE))
				return true;
	return false;
}

/* Replaces each of 32 bytes by the entry of @table that its low four bits select. */
WITH_AVX2 static inline __m256i look_up_nibbles(const uint8_t table[16], u8x32 nibbles)
{
	return _mm256_shuffle_epi8(
		_mm256_broadcastsi128_si256(_mm_loadu_si128((const void *)table)),
		(__m256i)(nibbles & 15));
}

/*
 * Searches for all words in one pass. Leaves in @haystack the end that is too short for a vector.
 */
WITH_AVX2 static bool find_words_avx2(struct bytes *haystack, const struct needles *needles,
				      find_test_fn *test, void *data)
{
	const uint8_t *at = haystack->at, *end = at + haystack->size;

	for (; (size_t)(end - at) >= sizeof(u8x32) + WORD_SIZE; at += sizeof(u8x32)) {
		__m256i candidates = _mm256_set1_epi8(-1);

#pragma GCC unroll 3
		for (size_t i = 0; i < ARRAY_SIZE(needles->buckets); i++) {
			u8x32 bytes = *(const u8x32 *)(at + i);

			candidates &= look_up_nibbles(needles->buckets[i][0], bytes) &
				      look_up_nibbles(needles->buckets[i][1], bytes >> 4);
		}
		for (unsigned int places = _mm256_movemask_epi8((__m256i)((u8x32)candidates != 0));
		     places; places &= places - 1) {
			unsigned int place = __builtin_ctz(places);

			if (is_word(at + place, needles, ((u8x32)candidates)[place]) &&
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
