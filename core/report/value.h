/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Captured bytes as the programmer would write them. A trace and the plugin both print with this.
 */
#pragma once

#include "model/hit.h"

struct value_style {
	bool is_json;
	/*
	 * Adds @address to @name as "function" or "function+0x2b", or returns false. May be NULL.
	 * The function is the one at @within: a call that never returns can be its caller's last
	 * bytes.
	 */
	bool (*name_address)(uint64_t address, uint64_t within, struct text *name, void *data);
	void *data;
};

void format_value(struct text *out, const struct shape *shape, struct raw_value value,
		  const struct value_style *style);
/* "function", or "function+0x2b". */
void text_add_place(struct text *name, const char *function, uint64_t offset);
