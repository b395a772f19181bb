// SPDX-License-Identifier: LGPL-2.1-or-later
#include "base/match.h"

#include <fnmatch.h>

#include "base/error.h"

#define LONGEST_COMPARED 128
#define TOO_FAR 100U

bool is_glob(const char *pattern)
{
	return strpbrk(pattern, "*?[");
}

bool glob_matches(const char *pattern, const char *string)
{
	size_t literal = strcspn(pattern, "*?[\\");

	/* Most names fail on the literal start, at a tenth of the cost of calling fnmatch(). */
	if (strncmp(pattern, string, literal) != 0)
		return false;
	if (pattern[literal] == '*' && !strpbrk(pattern + literal + 1, "*?[\\"))
		return ends_with(string + literal, pattern + literal + 1);
	return !fnmatch(pattern + literal, string + literal, 0);
}

/* Equal but for ASCII case. */
static bool same_letter(char a, char b)
{
	return a == b || ((a ^ b) == 0x20 && (a | 0x20) >= 'a' && (a | 0x20) <= 'z');
}

/*
 * How many insertions, deletions, changes and swaps of neighbours turn @a into @b, or TOO_FAR if
 * that is more than @limit. A change of case is free. This is the usual table method for the
 * "optimal string alignment" distance, keeping only the last three lines of its table.
 */
static unsigned int edit_distance(const char *a, size_t a_length, const char *b, size_t b_length,
				  unsigned int limit)
{
	uint8_t table[3][LONGEST_COMPARED + 1] = {};

	for (size_t j = 0; j <= b_length; j++)
		table[0][j] = j;
	for (size_t i = 1; i <= a_length; i++) {
		uint8_t *current = table[i % 3], *previous = table[(i + 2) % 3],
			*before_previous = table[(i + 1) % 3];
		unsigned int least = current[0] = i;

		for (size_t j = 1; j <= b_length; j++) {
			unsigned int cost = previous[j - 1] + !same_letter(a[i - 1], b[j - 1]);

			cost = MINIMUM(cost, MINIMUM(previous[j], current[j - 1]) + 1U);
			if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
				cost = MINIMUM(cost, before_previous[j - 2] + 1U);
			current[j] = cost;
			least = MINIMUM(least, cost);
		}
		if (least > limit)
			return TOO_FAR;
	}
	return table[a_length % 3][b_length] <= limit ? table[a_length % 3][b_length] : TOO_FAR;
}

/*
 * Longer names are allowed more typing errors. A name that contains the wanted one also counts, but
 * ranks behind every misspelling.
 */
static unsigned int distance_to(const struct suggestions *suggestions, const char *name)
{
	size_t wanted = suggestions->wanted_length, length = strlen(name);
	unsigned int limit = wanted < 6 ? 1 : wanted < 14 ? 2 : 3, distance = TOO_FAR;

	if (MAXIMUM(length, wanted) > LONGEST_COMPARED)
		return TOO_FAR;
	if (length <= wanted + limit && wanted <= length + limit)
		distance = edit_distance(suggestions->wanted, wanted, name, length, limit);
	if (distance == TOO_FAR && wanted >= 4 && length > wanted &&
	    strstr(name, suggestions->wanted))
		distance = MINIMUM(TOO_FAR - 1, limit + length - wanted);
	return distance;
}

struct suggestions suggestions_for(struct arena *arena, const char *wanted)
{
	return (struct suggestions){ .arena = arena,
				     .wanted = wanted,
				     .wanted_length = strlen(wanted) };
}

void suggestions_offer(struct suggestions *suggestions, const char *name)
{
	unsigned int distance = distance_to(suggestions, name);
	size_t place = 0;

	if (distance == TOO_FAR || equal(name, suggestions->wanted))
		return;
	for (; place < suggestions->count && suggestions->best[place].distance <= distance; place++)
		if (equal(suggestions->best[place].name, name))
			return;
	if (place == MOST_SUGGESTIONS)
		return;
	suggestions->count = MINIMUM(suggestions->count + 1, MOST_SUGGESTIONS);
	for (size_t i = suggestions->count - 1; i > place; i--)
		suggestions->best[i] = suggestions->best[i - 1];
	suggestions->best[place].name = text_copy(suggestions->arena, name);
	suggestions->best[place].distance = distance;
}

err_t with_suggestions(err_t error, const struct suggestions *suggestions)
{
	TEXT(names, suggestions->arena);

	for (size_t i = 0; i < suggestions->count; i++) {
		text_separate(&names, ", ");
		text_add(&names, suggestions->best[i].name);
	}
	return names.count ? with_hint(error, "did you mean: %s", text_string(&names)) : error;
}
