/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Inside bind/: the list of one site's values while it grows, for values.c and call_values.c. */
#pragma once

#include "resolve/bind/scope.h"

struct pending_remark {
	enum sdtprobe_level level;
	const char *topic; /* as for remark_on_site() */
	const char *text;
};

struct binder {
	struct scope scope;
	struct resolver *resolver;
	struct arena *arena;
	struct site site;
	struct values of_start; /* at the end of a call: its start's, whose names are taken */
	/* These are kept back until it is clear that the spot stays where it is. */
	struct VEC(struct pending_remark) remarks;
	struct variables used; /* by the value that is being bound */
	bool met_unstored, is_unasked;
	/* What the next values get: */
	enum value_role role;
	unsigned int position;
};

/* Sets binder->site's values afresh, at the spot's present address. */
typedef err_t bind_fn(struct binder *binder, void *data);

/* The binder must stay where it is. @has_conventional_entry is as in struct scope. */
void binder_start(struct binder *binder, struct resolver *resolver, struct spot *spot,
		  bool has_conventional_entry);
/* Calls @bind, and again past the prologue if the values are to be had only there. */
err_t binder_run(struct binder *binder, bind_fn *bind, void *data, struct site *site);

/* What a probe without values shows. */
void add_defaults(struct binder *binder);
void add_result(struct binder *binder);
err_t add_asked(struct binder *binder, const struct request *request, unsigned int position);
/* @term is @request's, or a part of it, and has been through expand_request(). */
err_t add_condition(struct binder *binder, const struct request *request, const struct term *term);
MUST_CHECK err_t cannot_test(const struct binder *binder, const struct request *condition,
			     err_t error);
/* Adds what @values has beyond the site's own, as operands. */
err_t add_operands_from(struct binder *binder, const struct values *values);
/* The probe's values for a sum and a histogram, if it has them. */
err_t add_quantities(struct binder *binder);
/* Takes the outcome of binding @value from the variables in binder->used. */
err_t add_bound(struct binder *binder, err_t error, const struct value *value);
const char *unused_name(struct binder *binder, const char *wanted);
