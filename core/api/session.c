// SPDX-License-Identifier: LGPL-2.1-or-later
/* The public calls that make and free a session, and that open a target in it. */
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

/* Frees the arena of a session that was not completed. Success sets the pointer to NULL. */
static void free_unless_taken(void *arena)
{
	arena_free(*(struct arena **)arena);
}

static err_t new_session(const struct sdtprobe_opts *given, struct sdtprobe **result)
{
	TAKE_OPTS(sdtprobe_opts, opts, given);
	struct arena *arena = arena_new();
	ON_SCOPE_EXIT(arena, free_unless_taken, &arena);
	struct sdtprobe *session =
		arena_make(arena, struct sdtprobe, .context = { .arena = arena, .opts = opts },
			   .abilities = USUAL_ABILITIES);

	session->way_to_trace = text_format(arena, "%s can show it",
					    option_name(&session->context, "SDTPROBE_FOR_TRACE"));
	arena = NULL;
	session->kernel = (struct kernel){ .context = &session->context };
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

err_t spoilt_session(void)
{
	return fail(SDTPROBE_ENOMEM, "this session ran out of memory or descriptors while it read "
				     "a file: start another");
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
	session->kernel.tracefs_path = tracefs.abilities.tracefs;
	return NULL;
}

static const char *const *copy_words(struct arena *arena, const char *const *words)
{
	struct strings copy = {};

	for (; *words; words++)
		vec_push(arena, &copy, text_copy(arena, *words));
	vec_push(arena, &copy, NULL);
	return copy.at;
}

/*
 * Says which file a bare name such as "libc" was taken for. If that is simply the file in the
 * current folder, it is only a detail.
 */
static void tell_which_file(const struct context *context, const char *name,
			    const struct targets *builds)
{
	struct strings paths = {};

	vec_each(build, builds)
		vec_push(context->arena, &paths, (*build)->name);
	say(context,
	    equal(real_path(context->arena, OUR_ROOT, name), builds->at[0]->name) ? SDTPROBE_DETAIL
										  : SDTPROBE_NOTE,
	    "%s is %s%s", name, strings_join(context->arena, &paths, " or ", SIZE_MAX),
	    paths.count > 1 ? ", depending on the processor; all are probed" : "");
}

static err_t open_target(struct sdtprobe *session, const struct sdtprobe_target_opts *given,
			 struct sdtprobe_target **result)
{
	TAKE_OPTS(sdtprobe_target_opts, opts, given);
	const struct context *context = &session->context;
	struct sdtprobe_target *target =
		arena_make(context->arena, struct sdtprobe_target, .session = session);
	err_t error;

	if (opts.module && (opts.file || opts.pid || opts.command))
		return fail(SDTPROBE_EUSAGE, "a target is a module or a program, not both");
	if (opts.command && (opts.pid || !*opts.command))
		return fail(SDTPROBE_EUSAGE, "a command needs a name, and does not go with a pid");
	if (opts.or_kernel && !opts.file && (opts.command || opts.pid))
		target->or_kernel = true;
	if (target->or_kernel && opts.command)
		target->command = copy_words(context->arena, opts.command);
	if (opts.file || opts.pid || opts.command)
		error = open_user_targets(context, &opts, &target->set);
	else
		error = open_kernel_targets(&session->kernel, opts.module, &target->set);
	/* The kernel's functions can be traced under a command that is no ELF file. */
	if (error && target->command) {
		target->command_problem = error_text(context->arena, error);
		target->set = target->kernel;
		error = open_kernel_targets(&session->kernel, NULL, &target->set);
	}
	TRY(error);
	if (opts.file && !strchr(opts.file, '/'))
		tell_which_file(context, opts.file, &target->set.all);
	*result = target;
	return NULL;
}

err_t sdtprobe_target_open(struct sdtprobe *session, const struct sdtprobe_target_opts *opts,
			   struct sdtprobe_target **target)
{
	return reading_files(session, open_target(session, opts, target));
}

static err_t open_recording(struct sdtprobe *session, const struct sdtprobe_recording_opts *given,
			    struct sdtprobe_target **result)
{
	TAKE_OPTS(sdtprobe_recording_opts, opts, given);

	if (!opts.formats || !opts.next_record)
		return fail(SDTPROBE_EUSAGE, "a recording needs its formats and its records");
	*result = arena_make(session->context.arena, struct sdtprobe_target, .session = session,
			     .recording = recording_open(&session->context, &opts));
	return NULL;
}

err_t sdtprobe_recording_open(struct sdtprobe *session, const struct sdtprobe_recording_opts *opts,
			      struct sdtprobe_target **target)
{
	return guarded(open_recording(session, opts, target));
}
