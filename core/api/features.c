// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * sdtprobe_features(): reports what this kernel, these privileges and this installation allow, and
 * how to get what is missing. Nothing is changed or mounted.
 */
#include <unistd.h>

#include "api/session.h"
#include "notes/store.h"
#include "program/elf/debuginfod.h"
#include "program/elf/dynamic.h"
#include "program/loader/search_path.h"

#define PLUGIN "plugin_sdtprobe.so"

struct reporter {
	struct arena *arena;
	sdtprobe_feature_fn *each;
	void *data;
};

/* Reports one feature, with what it @gives if it is available, and otherwise with the @remedy. */
static void report(const struct reporter *reporter, const char *name, bool available,
		   const char *gives, const char *remedy)
{
	reporter->each(&(struct sdtprobe_feature){ name, available, available ? gives : remedy },
		       reporter->data);
}

/* Consumes @error, and returns its message and its hint as one text. */
static const char *message_with_hint(struct arena *arena, err_t error)
{
	const char *hint = text_copy(arena, sdtprobe_error_hint(error) ?: "");

	return text_format(arena, "%s%s%s", error_text(arena, error), *hint ? "; " : "", hint);
}

static void report_tracefs(const struct reporter *reporter, const struct context *context)
{
	struct tracefs tracefs;
	const struct abilities *can = &tracefs.abilities;
	err_t error = tracefs_connect(context, false, &tracefs);

	if (error)
		return report(reporter, "tracefs", false, NULL,
			      message_with_hint(reporter->arena, error));
	report(reporter, "tracefs", true, tracefs.path, NULL);
	report(reporter, "uprobes", can->uprobes, "probes in programs and libraries",
	       "needs a kernel with CONFIG_UPROBE_EVENTS");
	report(reporter, "kprobes", can->kprobes, "probes in the kernel",
	       "needs a kernel with CONFIG_KPROBE_EVENTS");
	report(reporter, "multi-site", can->several_sites,
	       "one event for all copies of a function, and tracing", "needs Linux 5.4");
	report(reporter, "semaphores", can->semaphores, "markers that a semaphore guards",
	       "needs Linux 4.20");
	report(reporter, "constants", can->constants, "arguments that the compiler made constant",
	       "needs Linux 5.4");
	report(reporter, "return-arguments", can->arguments_at_return,
	       "$argN in the kernel's return probes", "needs Linux 6.9");
	report(reporter, "system-trace", can->excludes_pids, "a trace of every process",
	       "needs set_event_notrace_pid, from Linux 5.7");
}

static void report_bpf(const struct reporter *reporter, const struct context *context)
{
	struct arena *arena = reporter->arena;
	struct tracefs tracefs;
	struct bpf_abilities can = bpf_abilities_find(
		context, failed(tracefs_connect(context, false, &tracefs)) ? NULL : &tracefs);

	report(reporter, "bpf-engine", !can.why_not,
	       can.uprobe_links
		       ? "traces run on BPF; for programs, CAP_BPF and CAP_PERFMON are enough"
		       : "traces run on BPF, with CAP_BPF, CAP_PERFMON and what bpf-events needs",
	       text_format(arena, "traces run on tracefs, since for BPF %s", can.why_not ?: ""));
	if (can.why_not)
		return;
	report(reporter, "bpf-events", can.events,
	       "kernel probes on BPF, by write access to tracefs and by perf events",
	       "needs write access to tracefs, and CAP_SYS_ADMIN or perf_event_paranoid at 2 or "
	       "less");
	report(reporter, "bpf-scope", !can.why_others_pay,
	       "only the traced processes pay for probes",
	       text_format(arena, "other processes pay for probes too; to spare them, %s",
			   can.why_others_pay ?: ""));
}

static void report_other_roots(const struct reporter *reporter)
{
	err_t error = check_other_roots();

	report(reporter, "other-roots", !error, "finding files as a container would",
	       error ? message_with_hint(reporter->arena, error) : NULL);
}

static void report_kernel(const struct reporter *reporter, struct sdtprobe *session)
{
	const char *lockdown = try_read_file(reporter->arena, "/sys/kernel/security/lockdown");
	struct kernel_target *core;
	struct kallsyms *kallsyms;
	bool has_dwarf =
		!failed(kernel_core(&session->kernel, &core)) && core->target.debug->with_dwarf;

	report(reporter, "no-lockdown", !lockdown || !strstr(lockdown, "[confidentiality]"),
	       "lockdown does not forbid probes",
	       "lockdown forbids probes; boot without lockdown=confidentiality");
	report(reporter, "kernel-addresses",
	       !failed(kernel_symbols(&session->kernel, &kallsyms)) && !kallsyms->is_hidden,
	       "functions that share a name",
	       "hidden; be root, with sysctl kernel.kptr_restrict at 0 or 1");
	report(reporter, "kprobe-blacklist",
	       may_access("/sys/kernel/debug/kprobes/blacklist", R_OK),
	       "forbidden functions are known in advance",
	       "as root: mount -t debugfs nodev /sys/kernel/debug");
	report(reporter, "kernel-btf", may_access("/sys/kernel/btf/vmlinux", R_OK),
	       "the kernel's parameters by name", "needs a kernel with CONFIG_DEBUG_INFO_BTF");
	report(reporter, "kernel-dwarf", has_dwarf,
	       has_dwarf ? core->target.debug->with_dwarf->path : NULL,
	       text_format(reporter->arena,
			   "for lines, locals and inlined copies, install the kernel's debug "
			   "package or give %s",
			   option_name(&session->context, "sdtprobe_opts.vmlinux")));
}

static bool has_plugin(struct arena *arena, const char *folder)
{
	return folder && may_access(text_format(arena, "%s/" PLUGIN, folder), R_OK);
}

/* An older perf has libtraceevent built in, and looks for plugins in no system folder. */
static bool perf_uses_system_library(const struct context *context)
{
	struct launch launch = launch_from_here(context);
	const char *path = find_command(&launch, "perf");
	struct binary *perf;
	struct strings needed;

	if (!path || failed(binary_open(context, OUR_ROOT, path, &perf)))
		return false;
	needed = dynamic_strings(context->arena, perf, DT_NEEDED);
	return vec_find(name, &needed, library_is_called(*name, "libtraceevent"));
}

/*
 * Both readers look in $TRACEEVENT_PLUGIN_DIR and in the user's own folder. The system folder
 * serves trace-cmd, but perf only if it uses the system's libtraceevent.
 */
static void report_plugin(const struct reporter *reporter, const struct context *context)
{
	struct arena *arena = reporter->arena;
	const char *program = folder_of(arena, read_link(arena, "/proc/self/exe") ?: "");
	const char *personal =
		text_format(arena, "%s/.local/lib/traceevent/plugins", getenv("HOME") ?: "~");
	const char *install_folders[] = {
		text_format(arena, "%s/plugins", program),
		text_format(arena, "%s/../lib/traceevent/plugins", program), TRACEEVENT_PLUGIN_DIR
	};
	bool is_in_system_folder = has_plugin(arena, TRACEEVENT_PLUGIN_DIR);
	bool both_readers_find =
		has_plugin(arena, getenv("TRACEEVENT_PLUGIN_DIR")) || has_plugin(arena, personal);
	const char *remedy = PLUGIN " is not installed: run make install";

	/* Go backwards, so that the remedy names the first folder that has the plugin. */
	for (size_t i = ARRAY_SIZE(install_folders); i--;)
		if (has_plugin(arena, install_folders[i]))
			remedy = text_format(
				arena, "run: mkdir -p %s && ln -s %s/" PLUGIN " %s/", personal,
				real_path(arena, OUR_ROOT, install_folders[i]), personal);
	report(reporter, "plugin-trace-cmd", both_readers_find || is_in_system_folder,
	       "readable values in trace-cmd report", remedy);
	report(reporter, "plugin-perf",
	       both_readers_find || (is_in_system_folder && perf_uses_system_library(context)),
	       "readable values in perf script", remedy);
}

static void report_notes(const struct reporter *reporter)
{
	SCOPED_FD(folder, -1);
	err_t error = open_private_folder(reporter->arena, notes_folder(), false, &folder);
	bool will_be_made = error && sdtprobe_error_code(error) == SDTPROBE_ENOTFOUND && !geteuid();

	report(reporter, "notes", will_be_made || (!error && may_access(notes_folder(), W_OK)),
	       notes_folder(),
	       text_format(reporter->arena, "%s; SDTPROBE_NOTES names another folder",
			   error ? error_text(reporter->arena, error)
				 : "the folder cannot be written"));
}

/* Capabilities, or the permissions that tracefs was mounted with, can do in place of root. */
static bool has_privileges(const struct context *context)
{
	struct tracefs tracefs;

	return !geteuid() || (!failed(tracefs_connect(context, false, &tracefs)) &&
			      may_access(events_file_path(context->arena, &tracefs, UPROBE), W_OK));
}

static err_t report_all(struct sdtprobe *session, sdtprobe_feature_fn *each, void *data)
{
	struct reporter reporter = { session->context.arena, each, data };

	report(&reporter, "root", has_privileges(&session->context),
	       "adding, listing, deleting and tracing", "run it with sudo");
	report_tracefs(&reporter, &session->context);
	report_bpf(&reporter, &session->context);
	report_other_roots(&reporter);
	report_kernel(&reporter, session);
	report(&reporter, "debuginfod", debuginfod_is_configured() && debuginfod_is_installed(),
	       getenv("DEBUGINFOD_URLS"),
	       debuginfod_is_installed() ? "set DEBUGINFOD_URLS to download debug information"
					 : "needs libdebuginfod, and a build that is not static");
	report_notes(&reporter);
	report_plugin(&reporter, &session->context);
	return NULL;
}

err_t sdtprobe_features(struct sdtprobe *session, sdtprobe_feature_fn *each, void *data)
{
	return guarded(report_all(session, each, data));
}
