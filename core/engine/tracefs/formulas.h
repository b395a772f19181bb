/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Inside tracefs/: gives an event the fields and the formulas for its values that have shapes. */
#pragma once

#include "engine/tracefs/fetch.h"
#include "engine/tracefs/lowering.h"

/* A value at one site. It is a field of its own, or a shape, or both. */
struct lowered_value {
	const struct value *value;
	bool has_field;
	struct fetch fetch;
	struct field field;
	const struct shape *shape; /* or NULL */
};

struct lowered_site {
	const struct site *site;
	struct VEC(struct lowered_value) values;
	struct strings fetches; /* for the event's fields, in their order */
};

struct lowered_site_refs VEC(struct lowered_site *);

/* Decides which it is to be. Fails if the value can be neither. */
err_t lower_either_way(const struct lowering *lowering, const struct site *site,
		       const struct value *value, struct lowered_value *lowered);

/*
 * @event has the fields that are values, and each of @sites their fetches. This appends the leaves
 * to both, and makes the formulas.
 */
err_t add_formulas(const struct lowering *lowering, const struct lowered_site_refs *sites,
		   struct remarks *remarks, struct event *event);
