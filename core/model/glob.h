/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * The globs of conditions. fnmatch() will not do for them: the text may hold NULs, may have been
 * cut short, and must give the same answer in the kernel, where a BPF program walks these steps.
 */
#pragma once

#include "base/reader.h"
#include "base/text.h"

enum answer {
	ANSWER_NO,
	ANSWER_YES,
	ANSWER_UNKNOWN,
};

enum glob_step_kind {
	GLOB_END,
	GLOB_STAR,
	GLOB_BYTE, /* any one of members */
};

struct glob_step {
	uint8_t members[32]; /* a bit for each value of a byte */
	uint64_t kind;
};

struct glob VEC(struct glob_step);

/* Backtracking is quadratic at worst, and past this many moves the answer is unknown. */
#define MOST_GLOB_MOVES (1 << 18)

/*
 * Takes *, ?, [a-z] and [!a-z]. A backslash makes the next character plain, and \0 is a NUL. The
 * last step is GLOB_END.
 */
struct glob glob_compile(struct arena *arena, const char *pattern);
/* The pattern that only @text matches. */
const char *glob_quote(struct arena *arena, struct bytes text);
/* With @is_cut more text may follow, and the answer is unknown if it depends on that. */
enum answer glob_match(const struct glob *glob, struct bytes text, bool is_cut);
