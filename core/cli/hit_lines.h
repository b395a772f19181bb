/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* One hit of a trace as a line, without its newline. */
#pragma once

#include "base/text.h"
#include "sdtprobe.h"

void add_json_hit(struct text *text, const struct sdtprobe_hit *hit);
/* Its time is shown as counted from @start_ns. */
void add_text_hit(struct text *text, const struct sdtprobe_hit *hit, uint64_t start_ns);
