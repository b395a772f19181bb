/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * The structs behind the public handles, and what the files of api/ share. Every public call runs
 * under guarded(), which turns running out of memory or descriptors into an error.
 */
#pragma once

#include "engine/bpf/abilities.h"
#include "engine/bpf/lowering.h"
#include "engine/replay/replay.h"
#include "engine/tracefs/tracefs.h"
#include "program/kernel.h"
#include "resolve/resolve.h"

struct sdtprobe {
	struct context context;
	struct tracefs tracefs;	    /* its path is NULL until connected */
	struct abilities abilities; /* the kernel's once connected, and until then the usual ones */
	struct kernel kernel;
	const struct bpf_abilities *bpf; /* NULL until a trace first needs to know */
	const char *way_to_trace; /* ends the refusal of a value that only a trace can read */
	bool is_spoilt;		  /* see reading_files() */
};

struct sdtprobe_target {
	struct sdtprobe *session;
	struct recording *recording; /* if it is that; then the rest is empty */
	struct target_set set;
	bool or_kernel; /* a probe may be for the kernel instead of the set */
	/* The rest is used only with or_kernel. */
	struct target_set kernel; /* opened when it is first needed */
	const char *const *command;
	const char *command_problem; /* why it could not be opened; then the set is the kernel */
};

struct sdtprobe_plan {
	struct sdtprobe *session;
	struct sdtprobe_plan_opts opts;
	const struct request *sum, *sample; /* the options sum and histogram, parsed */
	struct replay replay;		    /* in place of the events, for a recording */
	struct lowered_events events;
	struct VEC(struct events) to_cache; /* the events of each probe that is to be cached */
	struct map probed_files;	    /* see drop_repeats() */
	bool is_applied;
};

/*
 * Like guarded(), for a call that reads symbols or debug information. If it bails out, a table may
 * be left half read, and would give wrong answers. So the session takes no such call again.
 */
#define reading_files(session, call)                                                 \
	({                                                                           \
		volatile bool has_returned_ = false;                                 \
		err_t result_ = (session)->is_spoilt ? spoilt_session() : guarded(({ \
			err_t returned_ = (call);                                    \
			has_returned_ = true;                                        \
			returned_;                                                   \
		}));                                                                 \
		(session)->is_spoilt |= !has_returned_;                              \
		result_;                                                             \
	})
/* The error that such a session gives from then on. */
MUST_CHECK err_t spoilt_session(void);

/* Connects to tracefs, mounting it if need be, unless that has been done. Fails when offline. */
err_t session_connect(struct sdtprobe *session);

/* Connects to what the plan's engine needs. BPF may do without tracefs. */
err_t connect_for_plan(struct sdtprobe_plan *plan);
/* Resolves resolver->spec afresh, and has the engine that suits it lower it. */
err_t resolve_and_lower(struct sdtprobe_plan *plan, struct resolver *resolver,
			struct lowered_events *events);

/* Both engines, of which tracefs's refusals name the other if that would do better. */
struct engines {
	struct lowering tracefs;
	struct bpf_lowering bpf;
};

/* For events that stay in the kernel. */
void engines_start(struct sdtprobe *session, struct engines *engines);

/* Resolves resolver->spec in resolver->targets, and lowers it; or takes it from the cache. */
err_t resolve_for_plan(struct sdtprobe_plan *plan, struct resolver *resolver,
		       struct lowered_events *events);
/* The same in the kernel or in the program, for a target that has or_kernel. */
err_t resolve_in_either(struct sdtprobe_plan *plan, struct sdtprobe_target *target,
			const struct resolver *model, struct lowered_events *events);

/*
 * Copies options from a caller that may have been built against an older or a newer header. Their
 * first member is their size. Members that they lack become zero, and those that we lack must be
 * zero. @theirs may be NULL.
 */
err_t copy_opts(void *ours, size_t our_size, const void *theirs);
/* Declares @name as our own version of the options @given, or returns the error. */
#define TAKE_OPTS(type, name, given) \
	struct type name;            \
	TRY(copy_opts(&(name), sizeof(name), given))

/* Describes a site of a plan or of the cache to the callback @each. */
void report_site(struct arena *arena, const struct lowered_event *lowered,
		 const struct event_site *site, sdtprobe_site_fn *each, void *data);
