/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What all the steps share while they resolve one probe, or make one listing. */
#pragma once

#include "model/engine.h"
#include "program/target.h"
#include "program/trampoline.h"
#include "program/wide_nops.h"
#include "resolve/policy.h"
#include "syntax/probe.h"

struct kernel;

struct resolver {
	/* The question. */
	const struct context *context;
	struct arena *arena;
	struct target_set *targets;
	struct target_set *end_targets; /* where the end of a span is sought */
	struct kernel *end_kernel;	/* if it may be in the kernel instead; else NULL */
	struct engine *engine;		/* may be NULL if only places are sought */
	const struct probe_spec *spec;
	struct sdtprobe_plan_opts opts;
	struct policy policy;
	bool symbols_only; /* do not open the debug information to find a function */
	/* A wildcard with so many copies is past the limit on sites, without a look at them. */
	size_t hopeless_copy_count; /* 0 if no number tells that */
	bool is_hopeless;

	/* What there is to say of it. */
	struct remarks remarks;
	bool has_place;	      /* it was found, whatever went wrong with it afterwards */
	const char *searched; /* after a plain miss of a function: where it was looked for */

	/* Answers that are slow to find, and are kept from when they are first needed. */
	enum rewritten_nop rewritten_nop;
	enum trampoline trampoline;
	struct outline_cache *outlines;
	struct map hazards, remote_hazards; /* of return probes, by target; "" for none */
};

/* All that it makes lasts as long as @context. @opts may be NULL for the defaults. */
struct resolver resolver_for(const struct context *context, struct target_set *targets,
			     struct engine *engine, const struct sdtprobe_plan_opts *opts);
void resolver_set_spec(struct resolver *resolver, const struct probe_spec *spec);
/* For more places that the same probe needs: the end of a span, or the functions of a tree. */
struct resolver resolver_beside(const struct resolver *resolver, struct target_set *targets,
				const struct probe_spec *spec);
/* Whether a name is a wildcard shows only once it has been looked up: operator* is not one. */
void resolver_set_wildcard(struct resolver *resolver, bool is_wildcard);

static inline bool resolver_has_wildcard(const struct resolver *resolver)
{
	return resolver->remarks.wildcard;
}

#define remark(resolver, ...) remarks_add(&(resolver)->remarks, __VA_ARGS__)
#define remark_on_site(resolver, ...) remarks_add_on_site(&(resolver)->remarks, __VA_ARGS__)

size_t site_limit(const struct resolver *resolver);
/* Fails if that many sites are more than one probe may have. */
err_t check_site_count(const struct resolver *resolver, size_t sites);

/* What to call the way past a safety refusal, which a wildcard does not have. */
const char *unsafe_option(const struct resolver *resolver);
/* Adds the hint that this option has the @effect. */
MUST_CHECK err_t with_unsafe_hint(const struct resolver *resolver, err_t error, const char *effect);
