/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Prints one number as its display says, for people or as JSON. */
#pragma once

#include "model/datum.h"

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

void format_scalar(struct text *out, const struct datum *datum, const struct value_style *style);
/* Appends a name, which is bare in text and a string in JSON. */
void add_word(struct text *out, const char *word, const struct value_style *style);
/* Whether a scalar is one that the kernel's ERR_PTR() has made. */
bool is_error_pointer(const struct datum *datum);
/* NULL if no enumerator has those bits. */
const char *enumerator_name(const struct display *display, uint64_t bits);
/* Appends "function", or "function+0x2b" if @offset is not 0. */
void text_add_place(struct text *name, const char *function, uint64_t offset);
