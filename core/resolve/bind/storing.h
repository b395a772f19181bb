/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Inside bind/: an object as one field, with the types that perf probe would give it. */
#pragma once

#include "resolve/bind/object.h"

/* A number, a C string or an array of numbers. Fills in all of @value but its name. */
err_t store_plainly(struct walk *walk, const struct type_suffix *suffix, struct value *value);
/* The bits of a number or pointer of up to 8 bytes, in the machine's order, and their display. */
err_t select_scalar(const struct walk *walk, const struct expr **expr, struct display *display);
