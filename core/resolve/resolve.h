/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Probe text and targets in, events out. */
#pragma once

#include "spec/probe.h"
#include "target/target.h"

struct resolver {
	const struct context *context;
	struct arena *arena;
	struct target_set *targets;
	const struct probe_spec *spec;
	struct sdtprobe_plan_opts opts;
	bool is_wildcard;
	bool symbols_only;
	struct map said;	/* each note is given once */
	size_t notes, warnings; /* under a wildcard, most are only counted */
};

err_t resolve_probe(struct resolver *resolver, struct events *events);
/* Against --max-probes. */
err_t check_site_count(const struct resolver *resolver, size_t sites);
