/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * One of the values after a probe's place:
 *
 *	[NAME=] TERM [:TYPE] [@user] [@return]
 */
#pragma once

#include "syntax/type_suffix.h"

#define LONGEST_VALUE 4096

/* The types after the colon that are none of the kernel's. */
enum presentation {
	AS_DECLARED,
	AS_WHOLE,
	AS_BYTES,
	AS_IPV4,
	AS_IPV6,
	AS_BIG_ENDIAN, /* suffix.storage has the size */
};

/* A value, as it was asked for. */
struct request {
	const char *text; /* of the term alone */
	const char *name; /* or NULL */
	const struct term *term;
	struct type_suffix suffix;
	const char *suffix_text; /* or NULL; for bytes(N), without the length */
	enum presentation presentation;
	const char *length_text;   /* of bytes(N); or NULL */
	const struct term *length; /* likewise */
	bool is_user, is_at_return;
	bool is_beyond_perf; /* as in struct parsed_expression */
	bool is_condition;
};

/* The text after a probe's place, cut into its values. */
struct strings split_values(struct arena *arena, const char *text);
err_t parse_request(struct arena *arena, const char *word, struct request *request);
/* The word "if" in the text after a place, or the end of the text. */
const char *find_if(const char *text);
/* @text is what follows that word. */
err_t parse_condition(struct arena *arena, const char *text, const struct request **condition);
/* Parses the terms again, now that @variables are known not to be the types of casts. */
err_t reparse_request(struct arena *arena, const struct strings *variables,
		      struct request *request);

static inline bool request_mentions(const struct request *request, enum term_kind kind)
{
	return term_mentions(request->term, kind) || term_mentions(request->length, kind);
}

/* As term_needs_end(). */
bool needs_end(const struct request *request);
/* The same, but $retval alone does not count, since a return probe has that by itself. */
bool needs_both_ends(const struct request *request);
bool mentions_at_return(const struct request *request);
bool mentions_backtrace(const struct request *request);
bool mentions_argument(const struct request *request);
/* Whether it names a register, the stack or $caller, which mean nothing in an inlined call. */
bool reads_machine_state(const struct request *request);
/* The same, or $argN: these are meant for the instruction at which a call arrives. */
bool needs_true_entry(const struct request *request);
