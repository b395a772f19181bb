/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Prints captured bytes as the programmer would write them, or as JSON. A live trace and the plugin
 * both use this, so that they show a value alike.
 */
#pragma once

#include "model/hit.h"

struct value_style {
	bool is_json;
	/*
	 * Adds @address to @name as "function" or "function+0x2b", or returns false. May be NULL.
	 * The function is looked up at @within, which for a return address is one byte earlier:
	 * after a call that never returns, the address itself may be past the caller's end.
	 */
	bool (*name_address)(uint64_t address, uint64_t within, struct text *name, void *data);
	void *data;
};

/* Appends @value to @out. One without bytes could not be read, and is "(fault)" or null. */
void format_value(struct text *out, const struct shape *shape, struct raw_value value,
		  const struct value_style *style);
/* Appends "function", or "function+0x2b" if @offset is not 0. */
void text_add_place(struct text *name, const char *function, uint64_t offset);
