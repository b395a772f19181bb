/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Binding: from the values that a probe asks for to their expressions at one spot. */
#pragma once

#include "resolve/spot.h"

/*
 * A site at the spot's address, with all that an engine must know to judge a value, and no values.
 */
struct site site_at(const struct spot *spot);

/*
 * Sets the site's values, left_out and condition. In unoptimised code it may move the spot past the
 * prologue.
 * @has_conventional_entry is as in struct scope.
 */
err_t bind_values(struct resolver *resolver, struct spot *spot, bool has_conventional_entry,
		  struct site *site);
