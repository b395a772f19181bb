// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * None of these is simply accepted. A program may have a variable called arg1, bpftrace's arg1 is
 * our $arg2, and without debug information a variable cannot be told from a second function.
 */
#include "resolve/bind/other_tools.h"

#include "resolve/spot.h"

static bool names_function(const struct resolver *resolver, const char *name)
{
	struct probe_spec spec = { .point = {
					   .kind = POINT_FUNCTION, .name = name, .text = name } };
	struct context quiet = *resolver->context;
	struct resolver other = { .context = &quiet,
				  .arena = resolver->arena,
				  .targets = resolver->targets,
				  .spec = &spec };
	struct subjects subjects = {};

	quiet.opts.on_message = NULL;
	quiet.is_glance = true;
	return !failed(find_functions(&other, &spec.point, &subjects));
}

err_t with_habit_hint(struct resolver *resolver, const struct request *request, err_t error)
{
	const char *name = request->kind == REQUEST_VARIABLE ? request->variable : "";
	const char *digits = after_prefix(name, "arg") ?: "";
	const char *add = option_name(resolver->context, "sdtprobe_plan_add()");
	bool is_argument = is_digit(*digits) && !digits[1];

	if (is_argument && resolver->spec->point.kind == POINT_MARKER && *digits != '0')
		return with_hint(error,
				 "a marker's field %s is written $%s; bpftrace's %s is $arg%d here",
				 name, name, name, *digits - '0' + 1);
	if (is_argument)
		return with_hint(error, "bpftrace's %s is $arg%d here, counting from 1", name,
				 *digits - '0' + 1);
	if (equal(name, "retval"))
		return with_hint(error, "the result is $retval, in a probe with %%return");
	if (equal(name, "args") && request->steps.count && request->steps.at[0].name)
		return with_hint(error, "a parameter goes by its own name: %s",
				 request->steps.at[0].name);
	if (*name && !request->name && !request->cast_text &&
	    names_function(resolver, request->text))
		return with_hint(
			error,
			"%s is a function, but words after a place are its values; for two probes, "
			"give each with %s: %s %s %s %s",
			request->text, add, add, resolver->spec->point.text, add, request->text);
	return error;
}
