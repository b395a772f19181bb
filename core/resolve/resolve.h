/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Probe text and targets in, events out. */
#pragma once

#include "program/target.h"
#include "program/trampoline.h"
#include "program/wide_nops.h"
#include "syntax/probe.h"

struct resolver {
	const struct context *context;
	struct arena *arena;
	struct target_set *targets;
	const struct probe_spec *spec;
	struct sdtprobe_plan_opts opts;
	bool is_wildcard;
	bool symbols_only;
	bool has_place;	      /* it was found, whatever went wrong with it afterwards */
	const char *searched; /* after a plain miss of a function: where it was looked for */
	enum rewritten_nop rewritten_nop; /* asked when a site first depends on it */
	enum trampoline trampoline;	  /* likewise */
	struct outline_cache *outlines;
	struct map hazards, remote_hazards; /* of return probes, by target; "" for none */
	struct VEC(struct site_remark *) site_remarks; /* not yet said */
	struct map said, said_of_sites;		       /* each note is given once */
	size_t notes, warnings;			       /* under a wildcard, most are only counted */
};

err_t resolve_probe(struct resolver *resolver, struct events *events);
/*
 * The file that has the place of @spec, or NULL. It is for a remark, so it says nothing, downloads
 * nothing and reads no large debug information. @needed_too looks in the libraries as well.
 */
const char *file_with_place(const struct context *context, const struct sdtprobe_target_opts *opts,
			    bool needed_too, const struct probe_spec *spec);
/* A cached site was found safe by another release, and for another kernel. */
err_t check_cached_site(struct resolver *resolver, struct target *target, const struct event *event,
			const struct site *site);
/* Against --max-probes. */
err_t check_site_count(const struct resolver *resolver, size_t sites);
