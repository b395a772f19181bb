/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Gives a backtrace its functions, source lines and inlined calls. */
#pragma once

#include "report/backtrace.h"

/* Sets the frames, the flaws and the text of @value. This reads symbols and debug information. */
void name_backtrace(struct arena *arena, struct symboliser *symboliser,
		    const struct backtrace *backtrace, bool is_json, struct sdtprobe_value *value);
/*
 * As "function+0x2b", as "file+0x12b0" without a symbol, or as an address. Escaped for a terminal.
 */
void text_add_frame(struct text *text, const struct sdtprobe_frame *frame);
