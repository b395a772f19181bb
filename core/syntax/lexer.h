/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Cuts the text of a value into tokens, roughly as C does. Places have no lexer: a C++ or Go name
 * may hold almost any sign, so point.c scans them by their brackets instead.
 */
#pragma once

#include "base/text.h"

enum token_kind {
	TOKEN_END,
	TOKEN_WORD,   /* a name, which in C and Go may hold UTF-8; or what starts like a number */
	TOKEN_STRING, /* with its quotes */
	TOKEN_CHARACTER, /* likewise */
	TOKEN_SIGN,	 /* "::", one of C's operators, or any other single character */
};

struct token {
	enum token_kind kind;
	const char *start;
	size_t length;
};

struct lexer {
	struct arena *arena;
	const char *text;
	struct token next;
	bool has_c_strings; /* with escapes, which those of the kernel's syntax do not have */
};

struct lexer lexer_start(struct arena *arena, const char *text);
struct lexer lexer_start_with_c_strings(struct arena *arena, const char *text);
/* Takes the next token, whatever it is, and returns its text. */
const char *lexer_take(struct lexer *lexer);

/* Goes on from @place, which is within the text. */
void lexer_move_to(struct lexer *lexer, const char *place);
/* Past the quoted part that starts at @quote; or NULL if that is no quote, or is never closed. */
const char *past_quoted(const char *quote);

bool lexer_sees(const struct lexer *lexer, const char *sign);
/* These take the next token only if it is of the kind. */
bool lexer_take_sign(struct lexer *lexer, const char *sign);
const char *lexer_take_word(struct lexer *lexer); /* or NULL */
/* A number with C's prefixes, and perhaps a sign. After a failure the position is undefined. */
bool lexer_take_number(struct lexer *lexer, int64_t *number);

static inline bool lexer_is_after_blank(const struct lexer *lexer)
{
	return lexer->next.start > lexer->text && is_blank(lexer->next.start[-1]);
}

static inline bool lexer_is_done(const struct lexer *lexer)
{
	return lexer->next.kind == TOKEN_END;
}
