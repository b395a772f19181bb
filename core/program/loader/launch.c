// SPDX-License-Identifier: LGPL-2.1-or-later
#include "program/loader/launch.h"

#include <unistd.h>

#define DEFAULT_PATH "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
/* The kernel follows four scripts, and each may name env. */
#define MOST_STEPS 10

struct launch launch_from_here(const struct context *context)
{
	return (struct launch){ .context = context,
				.root = OUR_ROOT,
				.path = getenv("PATH"),
				.library_path = getenv("LD_LIBRARY_PATH"),
				.preload = getenv("LD_PRELOAD") };
}

static void set_variable(struct launch *launch, const char *name, const char *value)
{
	if (equal(name, "PATH"))
		launch->path = value;
	else if (equal(name, "LD_LIBRARY_PATH"))
		launch->library_path = value;
	else if (equal(name, "LD_PRELOAD"))
		launch->preload = value;
}

void launch_set_variable(struct launch *launch, const char *assignment)
{
	char *value = text_copy(launch->context->arena, assignment), *name = strsep(&value, "=");

	set_variable(launch, name, value);
}

const char *launch_path(const struct launch *launch, const char *path)
{
	return *path == '/' || !launch->folder
		       ? path
		       : text_format(launch->context->arena, "%s/%s", launch->folder, path);
}

static bool is_executable_file(int root, const char *path)
{
	SCOPED_FD(fd, -1);
	struct stat status;

	return !failed(open_regular(root, path, &fd)) && !fstat(fd, &status) &&
	       (status.st_mode & (S_IXUSR | S_IXGRP | S_IXOTH));
}

const char *find_command(const struct launch *launch, const char *name)
{
	struct arena *arena = launch->context->arena;
	char *folders = text_copy(arena, launch->path ?: DEFAULT_PATH);

	for (const char *folder; (folder = strsep(&folders, ":"));) {
		const char *path = launch_path(
			launch, text_format(arena, "%s/%s", *folder ? folder : ".", name));

		if (is_executable_file(launch->root, path))
			return path;
	}
	return NULL;
}

/* The command that env is to run, given its arguments. NULL if an option is not known here. */
static const char *const *follow_env(struct launch *launch, const char *const *words)
{
	struct launch changed = *launch;

	for (; *words && (**words == '-' || strchr(*words, '=')); words++) {
		if (equal(*words, "-") || equal(*words, "-i") ||
		    equal(*words, "--ignore-environment"))
			changed.path = changed.library_path = changed.preload = NULL;
		else if ((equal(*words, "-u") || equal(*words, "--unset")) && words[1])
			set_variable(&changed, *++words, NULL);
		else if (after_prefix(*words, "-u") || after_prefix(*words, "--unset="))
			set_variable(&changed,
				     after_prefix(*words, "--unset=") ?: after_prefix(*words, "-u"),
				     NULL);
		else if ((equal(*words, "-C") || equal(*words, "--chdir")) && words[1])
			changed.folder = real_path(launch->context->arena, launch->root,
						   launch_path(launch, *++words));
		else if (**words != '-')
			launch_set_variable(&changed, *words);
		else if (!equal(*words, "--") && !equal(*words, "-S"))
			return NULL;
	}
	if (!*words)
		return NULL;
	*launch = changed;
	return words;
}

static const char *path_of_command(const struct launch *launch, const char *word)
{
	return strchr(word, '/') ? launch_path(launch, word) : find_command(launch, word);
}

/* The value of these options names a signal or a class, and may look like a command: kill, idle. */
static bool option_takes_name(const char *wrapper, const char *option)
{
	if (equal(wrapper, "timeout"))
		return equal(option, "-s") || equal(option, "--signal");
	return equal(wrapper, "ionice") && (equal(option, "-c") || equal(option, "--class"));
}

/*
 * The command that a wrapper such as nice(1) is to run; NULL if @words starts with no wrapper.
 * Their own arguments are options, numbers and masks, so the command is the first word that names
 * an executable file.
 */
static const char *const *follow_wrapper(const struct launch *launch, const char *const *words)
{
	static const char *const wrappers[] = { "chrt",	   "ionice",  "nice",	"nohup",
						"numactl", "prlimit", "setsid", "stdbuf",
						"taskset", "timeout", NULL };
	const char *wrapper = base_name(*words);

	if (!is_one_of(wrapper, wrappers))
		return NULL;
	while (*++words) {
		const char *path = **words == '-' || option_takes_name(wrapper, words[-1])
					   ? NULL
					   : path_of_command(launch, *words);

		if (path && is_executable_file(launch->root, path))
			return words;
	}
	return NULL;
}

/* The command line of the interpreter, or NULL if @path is no script. */
static const char *const *follow_script(const struct launch *launch, const char *path)
{
	struct arena *arena = launch->context->arena;
	struct strings words = {};
	uint8_t start[256];
	SCOPED_FD(fd, -1);
	ssize_t count = failed(open_regular(launch->root, path, &fd))
				? 0
				: pread(fd, start, sizeof(start), 0);

	if (count > 0)
		words = script_interpreter(arena, (struct bytes){ start, count });
	if (!words.count)
		return NULL;
	vec_push(arena, &words, NULL);
	return words.at;
}

err_t launch_program(struct launch *launch, const char *const *words, struct binary **program)
{
	for (int steps = 0;; steps++) {
		const char *path = path_of_command(launch, *words);
		const char *const *next;

		if (!path)
			return fail(SDTPROBE_ENOTFOUND, "the command '%s' is not on PATH", *words);
		if (equal(base_name(path), "env"))
			next = follow_env(launch, words + 1);
		else
			next = follow_wrapper(launch, words) ?: follow_script(launch, path);
		if (!next || steps == MOST_STEPS) {
			launch->program_name = path;
			return binary_open(launch->context, launch->root, path, program);
		}
		words = next;
	}
}
