/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Globs, and near misses for names that were not found. */
#pragma once

#include "base/text.h"

bool is_glob(const char *pattern);
/* As fnmatch() without flags, but quick enough to try on every symbol of a kernel. */
bool glob_matches(const char *pattern, const char *string);

#define MOST_SUGGESTIONS 4

/*
 * Collects the names that are closest to a mistyped one. Start with suggestions_for(), offer every
 * name that exists, and pass the result to with_suggestions().
 */
struct suggestions {
	struct arena *arena;
	const char *wanted;
	size_t wanted_length;
	struct {
		const char *name;
		unsigned int distance;
	} best[MOST_SUGGESTIONS]; /* closest first */
	size_t count;
};

struct suggestions suggestions_for(struct arena *arena, const char *wanted);
void suggestions_offer(struct suggestions *suggestions, const char *name);
/* Adds "did you mean" as the error's hint, if anything was close. */
struct sdtprobe_error *with_suggestions(struct sdtprobe_error *error,
					const struct suggestions *suggestions)
	__attribute__((returns_nonnull));
