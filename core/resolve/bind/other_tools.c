// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * None of these is simply accepted. A program may have a variable called arg1, bpftrace's arg1 is
 * our $arg2, and without debug information a variable cannot be told from a second function.
 */
#include "resolve/bind/other_tools.h"

#include "resolve/place/functions.h"

static bool names_function(const struct resolver *resolver, const char *name)
{
	struct probe_spec spec = { .point = {
					   .kind = POINT_FUNCTION, .name = name, .text = name } };
	struct context quiet = *resolver->context;
	struct resolver other = resolver_for(&quiet, resolver->targets, NULL, NULL);
	struct subjects subjects = {};

	quiet.opts.on_message = NULL;
	quiet.is_side_lookup = true;
	other.spec = &spec;
	return !failed(find_functions(&other, &spec.point, &subjects));
}

static bool means_stack(const char *name)
{
	return equal(name, "ustack") || equal(name, "kstack") || equal(name, "backtrace");
}

/* Programs have variables of these names too, so what was said of the variable stays. */
static err_t with_hint_for_dollar(struct arena *arena, const char *name, err_t error)
{
	static const struct {
		const char *word, *meaning;
	} words[] = { { "duration", "a call's time" },
		      { "comm", "the task's name" },
		      { "pid", "the task's process id" },
		      { "tid", "the task's thread id" } };
	const char *earlier = sdtprobe_error_hint(error);

	for (size_t i = 0; i < ARRAY_SIZE(words); i++)
		if (equal(name, words[i].word))
			return with_hint(error, "%s%s is $%s",
					 earlier ? text_format(arena, "%s; ", earlier) : "",
					 words[i].meaning, name);
	return error;
}

err_t with_hint_for_builtin(const struct resolver *resolver, const char *name, err_t error)
{
	const char *digits = after_prefix(name, "arg") ?: "";
	bool is_argument = is_digit(*digits) && !digits[1];

	if (is_argument && resolver->spec && resolver->spec->point.kind == POINT_MARKER &&
	    *digits != '0')
		return with_hint(error,
				 "a marker's field %s is written $%s; bpftrace's %s is $arg%d here",
				 name, name, name, *digits - '0' + 1);
	if (is_argument)
		return with_hint(error, "bpftrace's %s is $arg%d here, counting from 1", name,
				 *digits - '0' + 1);
	if (equal(name, "retval"))
		return with_hint(error, "the result is $retval%s",
				 resolver->policy.is_question ? "" : ", in a probe with %return");
	if (means_stack(name))
		return with_hint(error, "the stack is $backtrace");
	return with_hint_for_dollar(resolver->arena, name, error);
}

err_t with_hint_for_other_tools(struct resolver *resolver, const struct request *request,
				err_t error)
{
	const struct term *root = term_root(request->term), *step = term_first_step(request->term);
	const char *name = root->kind == TERM_VARIABLE ? root->name : "";
	const char *add = option_name(resolver->context, "sdtprobe_plan_add()");

	if (equal(name, "args") && step && step->name)
		return with_hint(error, "a parameter goes by its own name: %s", step->name);
	if (*name && !means_stack(name) && !request->name && !request->suffix_text &&
	    names_function(resolver, request->text))
		return with_hint(
			error,
			"%s is a function, but words after a place are its values; for two probes, "
			"give each with %s: %s %s %s %s",
			request->text, add, add, resolver->spec->point.text, add, request->text);
	return with_hint_for_builtin(resolver, name, error);
}
