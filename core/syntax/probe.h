/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * A probe's text as a syntax tree. Nothing in syntax/ looks at a file or knows a source type.
 *
 *	[[GROUP:]EVENT=] POINT [VALUE...] [if CONDITION]
 */
#pragma once

#include "syntax/value.h"

/* Far above what anybody types, and below what could exhaust the stack or the clock. */
#define LONGEST_SPEC 16384

enum point_kind {
	POINT_FUNCTION,
	POINT_FILE, /* name is a source file, with a line or a pattern */
	POINT_ADDRESS,
	POINT_MARKER,
};

/* What a number after 0x is, as %addr or %offset may say. */
enum address_kind {
	ADDRESS_EITHER,
	ADDRESS_VIRTUAL,
	ADDRESS_OFFSET,
};

/* The place of a probe, as it was written. */
struct point {
	enum point_kind kind;
	const char *text;
	const char *name;
	const char *provider;	 /* of a marker, or NULL for any */
	const char *qualifier;	 /* after '@': a version, a source file or "plt" */
	bool is_default_version; /* after "@@" */
	bool is_version;	 /* after "\@" or "@@": never a source file */
	const char *pattern;	 /* after ';': a glob for the text of source lines */
	uint64_t number;	 /* an offset or an address */
	enum address_kind address_kind;
	unsigned int line;
	bool has_offset, has_line, is_return;
	unsigned int maxactive;
};

struct probe_spec {
	const char *text;
	const char *group, *event; /* or NULL */
	struct point point;
	struct VEC(struct request) requests;
	const char *requests_text;	 /* or NULL */
	const struct request *condition; /* or NULL */
	/* The rest is no part of the text, and may be NULL. */
	const struct request *sum, *sample; /* the plan's values for a sum and a histogram */
	const struct probe_spec *until;	    /* where the span that starts here ends */
};

err_t parse_probe(struct arena *arena, const char *text, struct probe_spec *probe);
/* Sets its values alone, from what split_values() has given. */
err_t parse_requests(struct arena *arena, const struct strings *words, struct probe_spec *probe);
/* Whether @test holds for one of its values of any kind, or for its condition. */
bool probe_has(const struct probe_spec *probe, bool (*test)(const struct request *request));

/* What -L takes. */
struct line_range {
	struct point point; /* a function, or a file */
	unsigned int first, last;
	bool has_first, has_last;
};

err_t parse_line_range(struct arena *arena, const char *text, struct line_range *range);
