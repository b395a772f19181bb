// SPDX-License-Identifier: LGPL-2.1-or-later
#include "api/session.h"

#include <unistd.h>

err_t copy_opts(void *ours, size_t our_size, const void *theirs)
{
	size_t their_size = theirs ? *(const size_t *)theirs : 0;

	memset(ours, 0, our_size);
	if (!theirs)
		return NULL;
	if (their_size < sizeof(size_t))
		return fail(SDTPROBE_EUSAGE,
			    "the options have no size: declare them with SDTPROBE_OPTS");
	for (size_t i = our_size; i < their_size; i++)
		if (((const char *)theirs)[i])
			return fail(SDTPROBE_EUSAGE,
				    "an option is set that libsdtprobe " SDTPROBE_VERSION
				    " does not have");
	memcpy(ours, theirs, MINIMUM(our_size, their_size));
	return NULL;
}

static void free_unless_taken(void *arena)
{
	arena_free(*(struct arena **)arena);
}

static err_t new_session(const struct sdtprobe_opts *given, struct sdtprobe **result)
{
	TAKE_OPTS(sdtprobe_opts, opts, given);
	struct arena *arena = arena_new();
	ON_SCOPE_EXIT(arena, free_unless_taken, &arena);
	struct sdtprobe *session = arena_make(arena, struct sdtprobe, .context = { arena, opts },
					      .abilities = USUAL_ABILITIES);

	arena = NULL;
	session->kernel =
		(struct kernel){ .context = &session->context, .abilities = &session->abilities };
	*result = session;
	return NULL;
}

err_t sdtprobe_new(const struct sdtprobe_opts *opts, struct sdtprobe **session)
{
	*session = NULL;
	return guarded(new_session(opts, session));
}

void sdtprobe_free(struct sdtprobe *session)
{
	if (session)
		arena_free(session->context.arena);
}

err_t session_connect(struct sdtprobe *session)
{
	struct tracefs tracefs;

	if (session->tracefs.path)
		return NULL;
	if (session->context.opts.offline)
		return fail(SDTPROBE_EUSAGE, "an offline session cannot reach the kernel");
	TRY(tracefs_connect(&session->context, true, &tracefs));
	session->tracefs = tracefs;
	session->abilities = tracefs.abilities;
	return NULL;
}

static err_t open_target(struct sdtprobe *session, const struct sdtprobe_target_opts *given,
			 struct sdtprobe_target **result)
{
	TAKE_OPTS(sdtprobe_target_opts, opts, given);
	const struct context *context = &session->context;
	struct sdtprobe_target *target = arena_make(context->arena, struct sdtprobe_target, session,
						    { .abilities = &session->abilities });

	if (opts.module && (opts.file || opts.pid))
		return fail(SDTPROBE_EUSAGE, "a target is a module or a program, not both");
	if (opts.pid)
		TRY(open_process_targets(context, opts.pid, opts.file, &target->set));
	else if (opts.file)
		TRY(open_file_targets(context, opts.file, opts.namespace_pid, &target->set));
	else
		TRY(open_kernel_targets(&session->kernel, opts.module, &target->set));
	if (opts.file && !strchr(opts.file, '/'))
		say(context, !may_access(opts.file, F_OK) ? SDTPROBE_NOTE : SDTPROBE_DETAIL,
		    "%s is %s", opts.file, target->set.all.at[0]->name);
	*result = target;
	return NULL;
}

err_t sdtprobe_target_open(struct sdtprobe *session, const struct sdtprobe_target_opts *opts,
			   struct sdtprobe_target **target)
{
	return guarded(open_target(session, opts, target));
}
