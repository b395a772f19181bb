// SPDX-License-Identifier: LGPL-2.1-or-later
#include "cli/option_values.h"

#include <limits.h>
#include <strings.h>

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

err_t take_duration(const char *option, const char *value, uint64_t *ns)
{
	static const struct {
		const char *name;
		double ns;
	} units[] = { { "", 1e9 },     { "ns", 1 },	{ "us", 1e3 },	 { "\u00b5s", 1e3 },
		      { "ms", 1e6 },   { "s", 1e9 },	{ "sec", 1e9 },	 { "m", 60e9 },
		      { "min", 60e9 }, { "h", 3600e9 }, { "d", 86400e9 } };
	char *unit;
	double number = strtod(value, &unit);

	for (size_t i = 0; i < ARRAY_SIZE(units); i++) {
		double total = number * units[i].ns;

		if (!strcasecmp(unit + strspn(unit, " "), units[i].name) && total >= 1 &&
		    total <= LONGEST_DURATION_NS) {
			*ns = (uint64_t)total;
			return NULL;
		}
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
