// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Resolves a probe that names no file, and so may be meant for the kernel or the traced program.
 *
 * With a command the kernel is tried first, and with a running process the process. If that fails
 * the other may be tried, and the user is told which was taken. If both fail, the two errors are
 * made into one.
 */
#include "api/session.h"
#include "resolve/namesakes.h"

/* One try at resolving the probe. Its error is kept as text, since there may be another. */
struct attempt {
	struct resolver resolver;
	const char *where;	 /* the target's name, for messages */
	enum sdtprobe_code code; /* 0 after a success */
	const char *message, *hint;
};

/*
 * Resolves the probe in @set, with a resolver like @model. An empty set means the kernel, which is
 * opened only now.
 */
static struct attempt try_in(struct sdtprobe_plan *plan, struct target_set *set,
			     const struct resolver *model, struct lowered_events *events)
{
	struct attempt attempt = { .resolver = *model };
	err_t error =
		set->all.count ? NULL : open_kernel_targets(&plan->session->kernel, NULL, set);

	attempt.resolver.targets = set;
	attempt.where = error ? "the kernel" : set->label ?: set->all.at[0]->name;
	error = error ?: resolve_for_plan(plan, &attempt.resolver, events);
	if (!error)
		return attempt;
	attempt.code = sdtprobe_error_code(error);
	if (sdtprobe_error_hint(error))
		attempt.hint = text_copy(model->arena, sdtprobe_error_hint(error));
	attempt.message = error_text(model->arena, error);
	return attempt;
}

static err_t error_of(const struct attempt *attempt)
{
	err_t error = fail(attempt->code, "%s", attempt->message);

	return attempt->hint ? with_hint(error, "%s", attempt->hint) : error;
}

/* The error for a place that neither has. Two plain misses are joined into one sentence. */
static err_t missed_in_both(const struct attempt *first, const struct attempt *second)
{
	const struct attempt *both[] = { first, second };
	bool are_alike = first->resolver.searched && second->resolver.searched;
	TEXT(hints, first->resolver.arena);
	err_t error;

	for (size_t i = 0; i < ARRAY_SIZE(both); i++) {
		if (!both[i]->hint)
			continue;
		text_separate(&hints, "; ");
		text_addf(&hints, "in %s, %s", both[i]->where, both[i]->hint);
	}
	error = fail(SDTPROBE_ENOTFOUND, "%s; %s %s", first->message, are_alike ? "nor in" : "and",
		     are_alike ? second->resolver.searched : second->message);
	return hints.count ? with_hint(error, "%s", text_string(&hints)) : error;
}

/*
 * Chooses the error to give. The one that helps most is from where the place was found, and a usage
 * error, such as asking the kernel for a marker, helps least.
 */
static err_t failed_in_both(const struct attempt *first, const struct attempt *second)
{
	if (first->resolver.has_place && second->resolver.has_place)
		return with_hint(fail(first->code, "%s", first->message), "and in %s, %s%s%s",
				 second->where, second->message, second->hint ? "; " : "",
				 second->hint ?: "");
	if (first->code == SDTPROBE_EUSAGE && second->code == SDTPROBE_EUSAGE)
		return error_of(first->hint ? first : second);
	if (first->resolver.has_place || second->code == SDTPROBE_EUSAGE)
		return error_of(first);
	if (second->resolver.has_place || first->code == SDTPROBE_EUSAGE)
		return error_of(second);
	return missed_in_both(first, second);
}

/* The probe went to the kernel. Warns if the command or one of its libraries has the place too. */
static void warn_of_namesake(const struct sdtprobe_target *target, const struct resolver *resolver)
{
	const char *file = file_with_place(
		resolver->context, &(struct sdtprobe_target_opts){ .command = target->command },
		true, resolver->spec);

	if (file)
		say(resolver->context, SDTPROBE_WARNING,
		    "taking '%s' from the kernel, though %s has it too; %s probes that one",
		    resolver->spec->point.text, file,
		    option_with(resolver->context, "sdtprobe_target_opts.file", file));
}

err_t resolve_in_either(struct sdtprobe_plan *plan, struct sdtprobe_target *target,
			const struct resolver *model, struct lowered_events *events)
{
	bool is_kernel_first = target->command && !target->command_problem;
	struct attempt first, second;

	first = try_in(plan, is_kernel_first ? &target->kernel : &target->set, model, events);
	if (!first.code && is_kernel_first)
		warn_of_namesake(target, model);
	if (!first.code)
		return NULL;
	if (target->command_problem && !first.resolver.has_place)
		return with_context(error_of(&first), "%s", target->command_problem);
	/*
	 * There is no second try without a program, or after a syntax error. Nor is there if the
	 * process has the place: that is what was meant, even if it cannot be probed.
	 */
	if (target->command_problem || first.code == SDTPROBE_ESYNTAX ||
	    (!is_kernel_first && first.code != SDTPROBE_ENOTFOUND && first.code != SDTPROBE_EUSAGE))
		return error_of(&first);
	second = try_in(plan, is_kernel_first ? &target->set : &target->kernel, model, events);
	if (second.code)
		return failed_in_both(&first, &second);
	if (first.resolver.has_place)
		say(model->context, SDTPROBE_NOTE, "taking '%s' from %s, and not from %s: %s",
		    model->spec->text, second.where, first.where, first.message);
	else
		say(model->context, SDTPROBE_NOTE, "taking '%s' from %s", model->spec->text,
		    second.where);
	return NULL;
}
