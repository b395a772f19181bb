// SPDX-License-Identifier: LGPL-2.1-or-later
#include "engine/tracefs/event_users.h"

#include "base/process.h"

static struct strings all_instances(struct arena *arena, const struct tracefs *tracefs)
{
	struct strings names = list_folder(arena, tracefs_path(arena, tracefs, "instances")),
		       folders = {};

	vec_push(arena, &folders, ".");
	vec_each(name, &names)
		vec_push(arena, &folders, text_format(arena, "instances/%s", *name));
	return folders;
}

static const char *describe_instance(struct arena *arena, const char *folder)
{
	return equal(folder, ".") ? "the top-level instance"
				  : text_format(arena, "instance '%s'", base_name(folder));
}

/*
 * The instances where the event's enable file has any of the characters in @marks. The file holds 0
 * or 1, followed by * if a trigger uses the event.
 */
static struct strings instances_in_state(struct arena *arena, const struct tracefs *tracefs,
					 const char *group, const char *name, const char *marks)
{
	struct strings folders = all_instances(arena, tracefs), enabled = {};

	vec_each(folder, &folders) {
		const char *state =
			try_read_file(arena, text_format(arena, "%s/%s/events/%s/%s/enable",
							 tracefs->path, *folder, group, name));

		if (state && strpbrk(state, marks))
			vec_push(arena, &enabled, *folder);
	}
	return enabled;
}

struct strings enabled_in(struct arena *arena, const struct tracefs *tracefs, const char *group,
			  const char *name)
{
	return instances_in_state(arena, tracefs, group, name, "1*");
}

const char *held_by_trigger(struct arena *arena, const struct tracefs *tracefs, const char *group,
			    const char *name)
{
	struct strings holders = instances_in_state(arena, tracefs, group, name, "*");

	return holders.count ? text_format(arena, "it is busy: a trigger in %s uses it",
					   describe_instance(arena, holders.at[0]))
			     : NULL;
}

const char *filter_on(struct arena *arena, const struct tracefs *tracefs, const char *group,
		      const char *name)
{
	struct strings folders = all_instances(arena, tracefs), filters = {};

	vec_each(folder, &folders) {
		char *text = try_read_file(arena, text_format(arena, "%s/%s/events/%s/%s/filter",
							      tracefs->path, *folder, group, name));
		const char *filter = next_line(&text);

		if (filter && !equal(filter, "none"))
			vec_push(arena, &filters,
				 text_format(arena, "'%s' in %s", filter,
					     describe_instance(arena, *folder)));
	}
	return filters.count ? strings_join(arena, &filters, " and ", 8) : NULL;
}

/* The name of an eprobe on the event, or NULL. Its line starts "e:GROUP/NAME GROUP.EVENT". */
static const char *event_probe_on(struct arena *arena, const struct tracefs *tracefs,
				  const char *group, const char *name)
{
	char *text = try_read_file(arena, tracefs_path(arena, tracefs, "dynamic_events"));
	const char *attached = text_format(arena, "%s.%s", group, name);

	for (char *line; (line = next_line(&text));) {
		const char *own = after_prefix(strsep(&line, " "), "e:");

		if (own && equal(strsep(&line, " "), attached))
			return own;
	}
	return NULL;
}

/*
 * tracefs does not show who has an event open through perf, so this lists all with any perf event.
 */
static struct strings perf_users(struct arena *arena)
{
	struct strings processes = list_folder(arena, "/proc"), users = {};

	vec_each(pid, &processes) {
		SCRATCH(scratch, arena);
		struct strings fds = {};

		if (is_digit(**pid))
			fds = list_folder(scratch, text_format(scratch, "/proc/%s/fd", *pid));
		if (!vec_find(fd, &fds,
			      equal(read_link(scratch,
					      text_format(scratch, "/proc/%s/fd/%s", *pid, *fd)),
				    "anon_inode:[perf_event]")))
			continue;
		vec_push(arena, &users, describe_process(arena, *pid));
	}
	return users;
}

const char *why_busy(struct arena *arena, const struct tracefs *tracefs, const char *group,
		     const char *name)
{
	struct strings holders = enabled_in(arena, tracefs, group, name);
	const char *dependant, *triggered = held_by_trigger(arena, tracefs, group, name);

	if (triggered)
		return triggered;

	vec_each(holder, &holders)
		*holder = describe_instance(arena, *holder);
	if (holders.count)
		return text_format(arena, "it is enabled in %s",
				   strings_join(arena, &holders, " and ", 8));
	dependant = event_probe_on(arena, tracefs, group, name);
	if (dependant)
		return text_format(arena, "it is busy: the event probe %s is attached to it",
				   dependant);
	holders = perf_users(arena);
	return text_format(arena, "it is busy: perf or a BPF program has it open%s%s",
			   holders.count ? "; perf events are held by " : "",
			   strings_join(arena, &holders, ", ", 4));
}

static uint64_t statistic(const char *stats, const char *label)
{
	const char *found = stats ? strstr(stats, label) : NULL;

	return found ? strtoull(found + strlen(label), NULL, 10) : 0;
}

struct buffer_counts count_records(struct arena *arena, const struct tracefs *tracefs,
				   const char *instance)
{
	const char *folder = text_format(arena, "%s/%s/per_cpu", tracefs->path, instance);
	struct strings cpus = list_folder(arena, folder);
	struct buffer_counts counts = {};

	vec_each(cpu, &cpus) {
		const char *stats =
			try_read_file(arena, text_format(arena, "%s/%s/stats", folder, *cpu));

		counts.unread += statistic(stats, "entries:");
		counts.written += statistic(stats, "entries:") + statistic(stats, "\noverrun:") +
				  statistic(stats, "read events:");
		counts.dropped +=
			statistic(stats, "dropped events:") + statistic(stats, "commit overrun:");
	}
	return counts;
}

struct buffer_fills measure_buffers(struct arena *arena, const struct tracefs *tracefs)
{
	struct strings instances = all_instances(arena, tracefs);
	struct buffer_fills fills = {};

	vec_each(instance, &instances) {
		struct buffer_counts counts = count_records(arena, tracefs, *instance);

		if (counts.unread)
			vec_push(arena, &fills, (struct buffer_fill){ *instance, counts.written });
	}
	return fills;
}

static void compare_buffers(struct arena *arena, const struct tracefs *tracefs,
			    const struct buffer_fills *before)
{
	vec_each(fill, before)
		if (count_records(arena, tracefs, fill->instance).written < fill->written)
			say(tracefs->context, SDTPROBE_WARNING,
			    "the kernel emptied the trace buffer of %s, because a deleted event "
			    "had been enabled there",
			    describe_instance(arena, fill->instance));
}

void report_emptied_buffers(struct arena *arena, const struct tracefs *tracefs,
			    const struct buffer_fills *before)
{
	best_effort(compare_buffers(arena, tracefs, before));
}
