// SPDX-License-Identifier: LGPL-2.1-or-later
#include "cli/option_values.h"

#include <limits.h>
#include <strings.h>

#include "base/clock.h"

#define LONGEST_DURATION_NS 1e18

err_t take_count(const char *option, const char *value, size_t *count)
{
	char *end;

	*count = strtoul(value, &end, 10);
	if (is_digit(*value) && !*end && *count && *count <= INT_MAX)
		return NULL;
	return usage_error("%s needs a whole number above 0, not '%s'", option, value);
}

err_t take_pid(const char *option, const char *value, pid_t *pid)
{
	size_t number;

	TRY(take_count(option, value, &number));
	*pid = (pid_t)number;
	return NULL;
}

err_t take_pids(struct arena *arena, const char *value, struct pid_list *pids)
{
	struct strings words = text_split(arena, value, ", \t\r\n");

	if (!words.count)
		vec_push(arena, &words, value);
	vec_each(word, &words) {
		pid_t pid;

		TRY(take_pid("--pid", *word, &pid));
		if (!vec_find(each, pids, *each == pid))
			vec_push(arena, pids, pid);
	}
	return NULL;
}

/* Here "m" can only mean minutes, and a bare number is seconds. */
err_t take_duration(const char *option, const char *value, uint64_t *ns)
{
	char *end;
	double number = strtod(value, &end);
	const char *unit = end + strspn(end, " ");

	number *= (double)time_unit_ns(!*unit ? "s" : !strcasecmp(unit, "m") ? "min" : unit);
	if (number >= 1 && number <= LONGEST_DURATION_NS) {
		*ns = (uint64_t)number;
		return NULL;
	}
	return usage_error("%s needs a time above 0, such as 500ms, 1.5s, 2m or 1h, not '%s'",
			   option, value);
}

err_t take_engine(const char *value, enum sdtprobe_engine *engine)
{
	if (!strcasecmp(value, "bpf") || !strcasecmp(value, "ebpf"))
		*engine = SDTPROBE_ENGINE_BPF;
	else if (!strcasecmp(value, "tracefs") || !strcasecmp(value, "ftrace"))
		*engine = SDTPROBE_ENGINE_TRACEFS;
	else
		return usage_error("--engine is 'bpf' or 'tracefs', not '%s'", value);
	return NULL;
}

err_t take_format(const char *value, enum sdtprobe_format *format)
{
	static const char *const names[] = {
		[SDTPROBE_TEXT] = "text",	  [SDTPROBE_TABLE] = "table",
		[SDTPROBE_JSON] = "json",	  [SDTPROBE_FOLDED] = "folded",
		[SDTPROBE_PERFETTO] = "perfetto",
	};

	for (*format = 0; *format < ARRAY_SIZE(names); ++*format)
		if (!strcasecmp(value, names[*format]))
			return NULL;
	return with_hint(
		usage_error("--format is text, table, json, folded or perfetto, not '%s'", value),
		"folded is for flame graphs, and perfetto is Trace Event JSON");
}
