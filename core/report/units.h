/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Numbers in the units that people read. */
#pragma once

#include "base/text.h"

/* With three significant digits, as in "1.25 ms". */
void text_add_duration(struct text *text, uint64_t ns);
const char *format_duration(struct arena *arena, uint64_t ns);
/* To the microsecond, as in "12.000250". */
void text_add_seconds(struct text *text, uint64_t ns);
