// SPDX-License-Identifier: LGPL-2.1-or-later
#include "engine/tracefs/tracefs.h"

#include <errno.h>
#include <fcntl.h>
#include <tracefs.h>
#include <unistd.h>

/* dynamic_events would take every kind, but makes a kprobe of a uprobe that it cannot parse. */
static const char *const events_files[PROBE_KINDS] = {
	[UPROBE] = "uprobe_events",
	[KPROBE] = "kprobe_events",
	[FPROBE] = "dynamic_events",
	[TPROBE] = "dynamic_events",
};

const char *probe_kind_name(enum probe_kind kind)
{
	static const char *const names[PROBE_KINDS] = {
		[UPROBE] = "uprobe",
		[KPROBE] = "kprobe",
		[FPROBE] = "fprobe",
		[TPROBE] = "tprobe",
	};

	return names[kind];
}

const char *tracefs_path(struct arena *arena, const struct tracefs *tracefs, const char *name)
{
	return text_format(arena, "%s/%s", tracefs->path, name);
}

const char *events_file_path(struct arena *arena, const struct tracefs *tracefs,
			     enum probe_kind kind)
{
	return tracefs_path(arena, tracefs, events_files[kind]);
}

err_t explain_denial(struct arena *arena, const struct tracefs *tracefs, err_t error)
{
	const char *lockdown = try_read_file(arena, "/sys/kernel/security/lockdown");

	if (sdtprobe_error_code(error) != SDTPROBE_EPERMISSION)
		return error;
	if (geteuid())
		return with_hint(
			error,
			"probes need root, or CAP_DAC_OVERRIDE in its place: run it with sudo "
			"(there is no need with %s)",
			option_name(tracefs->context, "sdtprobe_opts.offline"));
	if (!lockdown || !strstr(lockdown, "[confidentiality]"))
		return with_hint(
			error, "in a container, this needs CAP_SYS_ADMIN and a writable tracefs; a "
			       "security module or lockdown can refuse root too");
	return with_hint(
		error,
		"root is refused when the kernel is in lockdown (confidentiality mode), which only "
		"a boot without lockdown= or Secure Boot lifts");
}

static bool sysctl_is_set(struct arena *arena, const char *sysctl)
{
	return strtol(try_read_file(arena, sysctl) ?: "", NULL, 10);
}

/* The kernel has no list of features, so most are told by phrases in tracefs's README. */
static struct abilities read_abilities(struct arena *arena, const struct tracefs *tracefs,
				       const char *readme)
{
	return (struct abilities){
		.kprobes = may_access(events_file_path(arena, tracefs, KPROBE), F_OK),
		.uprobes = may_access(events_file_path(arena, tracefs, UPROBE), F_OK),
		.fprobes = strstr(readme, " f[:"),
		.several_sites = strstr(readme, "Create/append/"),
		.semaphores = strstr(readme, "ref_ctr_offset"),
		.constants = strstr(readme, "\\imm-value"),
		.user_strings = strstr(readme, "ustring"),
		.symbol_strings = strstr(readme, "symstr"),
		.dentry_names = strstr(readme, "%pd"),
		.arguments_at_return = strstr(readme, "kernel return probes support"),
		.excludes_pids =
			may_access(tracefs_path(arena, tracefs, "set_event_notrace_pid"), F_OK),
		.panics_on_warning = sysctl_is_set(arena, "/proc/sys/kernel/panic_on_warn") ||
				     sysctl_is_set(arena, "/proc/sys/kernel/warn_limit"),
		/* The README states no limits, but this fetch form came with the new ones. */
		.fetch = strstr(readme, "this_cpu_read(") ? NEWER_FETCH_LIMITS : USUAL_FETCH_LIMITS,
		.tracefs = tracefs->path,
	};
}

static err_t not_mounted(struct arena *arena)
{
	const char *filesystems = try_read_file(arena, "/proc/filesystems");

	if (filesystems && !strstr(filesystems, "tracefs"))
		return with_hint(fail(SDTPROBE_EKERNEL, "this kernel has no tracefs"),
				 "it needs CONFIG_FTRACE, with CONFIG_UPROBE_EVENTS and "
				 "CONFIG_KPROBE_EVENTS");
	return with_hint(
		fail(geteuid() ? SDTPROBE_EPERMISSION : SDTPROBE_EKERNEL, "tracefs is not mounted"),
		"as root: mount -t tracefs nodev /sys/kernel/tracing");
}

err_t tracefs_connect(const struct context *context, bool may_mount, struct tracefs *tracefs)
{
	struct arena *arena = context->arena;
	/*
	 * libtracefs makes a new string each time and does not say who frees it,
	 * so ask only once.
	 */
	static const char *path;
	TEXT(readme, arena);
	err_t error;

	errno = 0;
	if (!path && tracefs_tracing_dir_is_mounted(false, &path) <= 0)
		path = may_mount ? tracefs_tracing_dir() : NULL;
	if (!path) {
		bail_out_if_exhausted();
		return not_mounted(arena);
	}
	*tracefs = (struct tracefs){ .context = context, .path = text_copy(arena, path) };
	error = read_file(arena, tracefs_path(arena, tracefs, "README"), &readme);
	if (error)
		return explain_denial(arena, tracefs, error);
	tracefs->abilities = read_abilities(arena, tracefs, readme.at);
	return NULL;
}

int put_whole(int fd, const char *text)
{
	size_t length = strlen(text);
	ssize_t written = write(fd, text, length);

	return written < 0 ? errno : (size_t)written < length ? EIO : 0;
}

int put_at_path(const char *path, const char *text)
{
	/* Never O_TRUNC: on some of these files it deletes everything. */
	SCOPED_FD(fd, open(path, O_WRONLY | O_APPEND | O_CLOEXEC));

	return fd < 0 ? errno : put_whole(fd, text);
}

int tracefs_put(struct arena *arena, const struct tracefs *tracefs, const char *name,
		const char *text)
{
	return put_at_path(tracefs_path(arena, tracefs, name), text);
}

/* Parses PATH:0xOFFSET[(0xSEMAPHORE)], and cuts @place down to the path, which may hold colons. */
static bool parse_uprobe_place(char *place, struct listed_site *site)
{
	char *colon = strrchr(place, ':'), *end;

	if (!colon)
		return false;
	*colon = '\0';
	site->offset.bytes = strtoull(colon + 1, &end, 16);
	if (*end == '(')
		site->semaphore.bytes = strtoull(end + 1, NULL, 16);
	return end > colon + 1;
}

/* A line reads: p|r|f|t[MAXACTIVE]:GROUP/EVENT PLACE [ARGUMENTS] */
bool parse_listed_site(struct arena *arena, const char *line, struct listed_site *site)
{
	char *rest = text_copy(arena, line), *letter = strsep(&rest, ":"), *place;

	*site = (struct listed_site){ .line = line, .is_return = *letter == 'r' };
	site->group = strsep(&rest, "/");
	site->name = strsep(&rest, " ");
	site->place = place = strsep(&rest, " ");
	site->arguments = rest ?: "";
	if (!place || !*letter || !strchr("prft", *letter))
		return false;
	site->maxactive = strtoul(letter + 1, NULL, 10);
	if (*letter == 'f' || *letter == 't') {
		site->kind = *letter == 'f' ? FPROBE : TPROBE;
		site->is_return = ends_with(place, "%return");
		*strchrnul(place, '%') = '\0';
		return true;
	}
	/* A uprobe's path always has a slash, or the kernel would refuse it. A symbol never has. */
	site->kind = strchr(place, '/') ? UPROBE : KPROBE;
	return site->kind == KPROBE || parse_uprobe_place(place, site);
}

static err_t list_file(struct arena *arena, const struct tracefs *tracefs, const char *name,
		       struct listed_sites *sites)
{
	TEXT(content, arena);
	struct listed_site site;
	err_t error = read_file(arena, tracefs_path(arena, tracefs, name), &content);

	if (error)
		return explain_denial(arena, tracefs, error);
	for (const char *line; (line = next_line(&content.at));)
		if (parse_listed_site(arena, line, &site))
			vec_push(arena, sites, site);
	return NULL;
}

err_t tracefs_list(struct arena *arena, const struct tracefs *tracefs, struct listed_sites *sites)
{
	*sites = (struct listed_sites){};
	/* fprobes are listed only in dynamic_events, which has all the other kinds too. */
	if (tracefs->abilities.fprobes)
		return list_file(arena, tracefs, events_files[FPROBE], sites);
	if (tracefs->abilities.kprobes)
		TRY(list_file(arena, tracefs, events_files[KPROBE], sites));
	if (tracefs->abilities.uprobes)
		TRY(list_file(arena, tracefs, events_files[UPROBE], sites));
	return NULL;
}
