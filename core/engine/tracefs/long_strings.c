// SPDX-License-Identifier: LGPL-2.1-or-later
#include "engine/tracefs/long_strings.h"

bool warn_of_long_strings(const struct tracefs *tracefs, const char *probe, const char *arguments)
{
	SCRATCH(scratch, tracefs->context->arena);
	struct strings words = text_split(scratch, arguments, " ");

	/* $comm does not count, since a task's name is short. */
	if (!vec_find(word, &words,
		      (strstr(*word, ":string") || strstr(*word, ":ustring")) &&
			      !strstr(*word, "$comm")))
		return false;
	say(tracefs->context, SDTPROBE_WARNING,
	    "'%s' can panic this kernel: it warns when the strings of one hit come to 4 KiB, and "
	    "kernel.panic_on_warn or kernel.warn_limit is set; an array such as :u8[64] is safe",
	    probe);
	return true;
}
