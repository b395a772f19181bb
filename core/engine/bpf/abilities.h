/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the running kernel and our privileges allow the BPF engine, found by harmless trials. */
#pragma once

#include "engine/bpf/kernel_layout.h"
#include "engine/tracefs/tracefs.h"

struct bpf_abilities {
	const char *why_not; /* the engine cannot be used at all; else NULL */
	bool uprobe_links;   /* uprobe_multi, which needs no tracefs */
	bool events;	     /* a program can be put on a trace event of our own */
	/* Why probes cannot follow a family of processes exactly and spare all others; or NULL. */
	const char *why_others_pay;
	struct kernel_layout layout;
};

/* @tracefs is NULL if it is not to be had. */
struct bpf_abilities bpf_abilities_find(const struct context *context,
					const struct tracefs *tracefs);
