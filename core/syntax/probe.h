/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Probe text as a syntax tree. Nothing here looks at a file. */
#pragma once

#include "resolve/bind/object.h"

/* Far above what anybody types, and below what could exhaust the stack or the clock. */
#define LONGEST_SPEC 16384

enum point_kind {
	POINT_FUNCTION,
	POINT_FILE, /* name is a source file, with a line or a pattern */
	POINT_ADDRESS,
	POINT_MARKER,
};

enum address_kind {
	ADDRESS_EITHER,
	ADDRESS_VIRTUAL,
	ADDRESS_OFFSET,
};

struct point {
	enum point_kind kind;
	const char *text;
	const char *name;
	const char *provider;	 /* of a marker, or NULL for any */
	const char *qualifier;	 /* after '@': a version, a source file or "plt" */
	bool is_default_version; /* after "@@" */
	bool is_version;	 /* after "\@" or "@@": never a source file */
	const char *pattern;
	uint64_t number; /* an offset or an address */
	enum address_kind address_kind;
	unsigned int line;
	bool has_offset, has_line, is_return;
	unsigned int maxactive;
};

enum step_kind {
	STEP_MEMBER,
	STEP_ARROW,
	STEP_INDEX,
};

struct step {
	enum step_kind kind;
	const char *name;
	int64_t index;
};

enum request_kind {
	REQUEST_VARIABLE,
	REQUEST_RAW,
	REQUEST_PARAMS,
	REQUEST_VARS,
};

/* One argument, as it was asked for. */
struct request {
	enum request_kind kind;
	const char *text; /* without the name and the type */
	const char *name; /* or NULL */
	const char *variable;
	const struct fetch *raw;
	struct VEC(struct step) steps; /* from a variable, $argN or $retval */
	struct cast cast;
	const char *cast_text;
	bool is_user;
};

struct probe_spec {
	const char *text;
	const char *group, *event; /* or NULL */
	struct point point;
	struct VEC(struct request) requests;
	const char *requests_text; /* or NULL */
};

err_t parse_probe(struct arena *arena, const char *text, struct probe_spec *probe);
err_t parse_request(struct arena *arena, const char *word, struct request *request);
err_t parse_cast(const char *text, struct cast *cast);

/* What -L takes. */
struct line_range {
	struct point point; /* a function, or a file */
	unsigned int first, last;
	bool has_first, has_last;
};

err_t parse_line_range(struct arena *arena, const char *text, struct line_range *range);

#define syntax_error(...) fail(SDTPROBE_ESYNTAX, __VA_ARGS__)
