/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Prints a value as the programmer would write it, or as JSON. A live trace and the plugin both use
 * this, so that they show a value alike.
 */
#pragma once

#include "report/scalar.h"

/* In text its flaws show within it. In JSON they do not, and belong on the hit's line. */
void format_value(struct text *out, const struct datum *datum, const struct value_style *style);
