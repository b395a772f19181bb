/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Writes what a handler does for one of its sites. */
#pragma once

#include "engine/bpf/expressions.h"

/* Whether the kernel keeps the site's calls in progress, and so gives its ends their durations. */
static inline bool is_paired_in_kernel(const struct shared_state *shared,
				       const struct site_capture *capture)
{
	return is_question(shared->purpose) && capture->planned->entry &&
	       !capture->planned->rules.is_inner;
}

static inline bool is_counted_in_kernel(const struct shared_state *shared,
					const struct site_capture *capture)
{
	return makes_table(shared->purpose) && capture->counts_in_kernel;
}

/* @index is its place among the stop's sites. This widens the rooms in the shared state. */
void emit_site(const struct generator *generator, struct function *code,
	       const struct site_capture *capture, size_t index);
