/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * What a probe is for, and how it was asked for, decide many small things along the way. They are
 * worked out here, once, so that each step asks about the one thing that concerns it.
 */
#pragma once

#include "base/context.h"

#define LARGEST_MAX_BYTES 65536
#define LARGEST_MAX_STACK_KB 256

struct probe_spec;

struct policy {
	/* The events stay in the kernel for other tools to record, so they need notes. */
	bool keeps_events;
	/* People will read the hits: no values means the parameters, and char * is a string. */
	bool shows_defaults;
	/* A small struct or a reference is shown as its contents, and not as one number. */
	bool shows_contents;
	/* Each function gets an entry and a return probe, whose hits are matched up. */
	bool pairs_calls;
	/* It pairs calls, but of any place with another, the probe's "until". */
	bool is_span;
	/* No released output binds it, so each value gets the name and the form that read best. */
	bool is_question;
	/* The result may be taken to any kernel, so the running one proves nothing. */
	bool is_portable;
	/* The user has vouched for this very place, so the safety checks are passed over. */
	bool is_forced;

	/* The most bytes of one string or sequence within a whole value. */
	uint32_t max_bytes;
	uint32_t max_stack; /* that a backtrace covers, in bytes */

	/* These hold under a wildcard, where nobody has asked for any one function by name: */
	bool skips_failures; /* what cannot be had is left out, and the rest goes ahead */
	bool is_hurried;     /* hints and checks that would be slow for thousands are left out */
};

/* @spec may be NULL. */
struct policy policy_for(const struct context *context, const struct sdtprobe_plan_opts *opts,
			 const struct probe_spec *spec, bool is_wildcard);
