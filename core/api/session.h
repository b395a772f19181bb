/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Inside api/: what the public handles are. Every public call runs under guarded(). */
#pragma once

#include "engine/tracefs/lowering.h"
#include "engine/tracefs/tracefs.h"
#include "program/kernel.h"
#include "resolve/resolve.h"

struct sdtprobe {
	struct context context;
	struct tracefs tracefs; /* its path is NULL until connected */
	struct abilities abilities;
	struct kernel kernel;
	bool is_spoilt; /* see reading_files() */
};

struct sdtprobe_target {
	struct sdtprobe *session;
	struct target_set set;
	bool or_kernel;
	/* The rest is for that case. */
	struct target_set kernel; /* opened when it is first needed */
	const char *const *command;
	const char *command_problem; /* why it could not be opened; then the set is the kernel */
};

struct sdtprobe_plan {
	struct sdtprobe *session;
	struct sdtprobe_plan_opts opts;
	struct lowered_events events;
	struct VEC(struct events) to_cache; /* for each probe */
	bool is_applied;
};

/*
 * Like guarded(), for a call that reads symbols or debug information. If it unwinds, a table may be
 * left half read, and would give wrong answers. So the session takes no such call again.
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
MUST_CHECK err_t spoilt_session(void);

err_t session_connect(struct sdtprobe *session);

/* Resolves resolver->spec in resolver->targets, and lowers it; or takes it from the cache. */
err_t resolve_for_plan(struct sdtprobe_plan *plan, struct resolver *resolver,
		       struct lowered_events *events);
/* The same in the kernel or in the program, for a target that has or_kernel. */
err_t resolve_in_either(struct sdtprobe_plan *plan, struct sdtprobe_target *target,
			const struct resolver *model, struct lowered_events *events);

/* Takes options from a caller that was built against an older or a newer header. */
err_t copy_opts(void *ours, size_t our_size, const void *theirs);
#define TAKE_OPTS(type, name, given) \
	struct type name;            \
	TRY(copy_opts(&(name), sizeof(name), given))

/* Describes a site of a plan or of the cache. */
void report_site(struct arena *arena, const struct lowered_event *lowered,
		 const struct event_site *site, sdtprobe_site_fn *each, void *data);
