// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * exhaust ACTION PROGRAM STRIDE: does that to the function work() again and again, with memory
 * running out at each of the library's allocations in turn, both for that one and for good. ACTION
 * is add, replace, delete, trace, or one of the questions below. Allocations with the same
 * backtrace count as one, and STRIDE picks a sample. After each it checks the kernel, the lock, the
 * signal mask and the descriptors. It prints how many there are. It changes the kernel's probes, so
 * it is for the guest only.
 */
#include <dirent.h>
#include <errno.h>
#include <execinfo.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/wait.h>
#include <unistd.h>

#include "sdtprobe.h"

#define TRACEFS "/sys/kernel/tracing"
#define MOST_DISTINCT 10000
#define DEEPEST_BACKTRACE 32

static long failing, allocations;
static bool fails_for_good;
static const char *program;

/* The first run fails nothing, and notes the first allocation with each backtrace. */
static struct {
	uintptr_t backtrace;
	long number;
} distinct[MOST_DISTINCT];
static long distinct_count;

static void note_allocation(void)
{
	void *frames[DEEPEST_BACKTRACE];
	uintptr_t hash = 0;

	for (int count = backtrace(frames, DEEPEST_BACKTRACE); count--;)
		hash = hash * 31 + (uintptr_t)frames[count];
	for (long i = 0; i < distinct_count; i++)
		if (distinct[i].backtrace == hash)
			return;
	if (distinct_count == MOST_DISTINCT)
		abort();
	distinct[distinct_count].backtrace = hash;
	distinct[distinct_count++].number = allocations;
}

static bool runs_out(void)
{
	if (!failing)
		return false;
	allocations++;
	if (failing == LONG_MAX)
		note_allocation();
	if (allocations < failing || (allocations > failing && !fails_for_good))
		return false;
	errno = ENOMEM;
	return true;
}

/* The linker's --wrap sends the library's calls here. */
#define WRAP(name, parameters, arguments)                           \
	void *__real_##name parameters;                             \
	void *__wrap_##name parameters;                             \
	void *__wrap_##name parameters                              \
	{                                                           \
		return runs_out() ? NULL : __real_##name arguments; \
	}
WRAP(malloc, (size_t size), (size))
WRAP(calloc, (size_t count, size_t size), (count, size))
WRAP(realloc, (void *old, size_t size), (old, size))

static long turn;

static void expect(bool holds, const char *what)
{
	if (holds)
		return;
	printf("after failing allocation %ld%s: %s\n", turn, fails_for_good ? " and all later" : "",
	       what);
	exit(1);
}

static int count_entries(const char *path)
{
	DIR *folder = opendir(path);
	int count = -2;

	while (readdir(folder))
		count++;
	closedir(folder);
	return count;
}

static const char *definitions(void)
{
	static char text[4096];
	int fd = open(TRACEFS "/uprobe_events", O_RDONLY);
	ssize_t size = read(fd, text, sizeof(text) - 1);

	close(fd);
	text[size < 0 ? 0 : size] = '\0';
	return text;
}

static void define(const char *lines)
{
	int fd = open(TRACEFS "/uprobe_events", O_WRONLY | O_TRUNC);

	expect(write(fd, lines, strlen(lines)) == (ssize_t)strlen(lines),
	       "cannot define the events");
	close(fd);
}

static void expect_nothing_held(void)
{
	int lock = open(TRACEFS, O_RDONLY);
	sigset_t mask;

	expect(!flock(lock, LOCK_EX | LOCK_NB), "the lock is still taken");
	close(lock);
	sigprocmask(SIG_BLOCK, NULL, &mask);
	expect(sigisemptyset(&mask), "signals are still blocked");
	expect(!count_entries(TRACEFS "/instances"), "an instance is left");
}

static void ignore_message(enum sdtprobe_level level, const char *text, void *data)
{
	(void)level, (void)text, (void)data;
}

static void ignore_hit(const struct sdtprobe_hit *hit, void *data)
{
	(void)hit, (void)data;
}

static void count_removal(const struct sdtprobe_removal *removal, void *count)
{
	*(int *)count += !removal->kept;
}

static bool succeeds(struct sdtprobe_error *error)
{
	sdtprobe_error_free(error);
	return !error;
}

static struct sdtprobe_plan *make_plan(struct sdtprobe *session, enum sdtprobe_purpose purpose)
{
	SDTPROBE_OPTS(sdtprobe_target_opts, target_opts, .file = program);
	SDTPROBE_OPTS(sdtprobe_plan_opts, plan_opts, .purpose = purpose);
	struct sdtprobe_target *target;
	struct sdtprobe_plan *plan;

	return succeeds(sdtprobe_target_open(session, &target_opts, &target)) &&
			       succeeds(sdtprobe_plan_new(session, &plan_opts, &plan)) &&
			       succeeds(sdtprobe_plan_add(plan, target, "g:a=work n=$arg1")) &&
			       succeeds(sdtprobe_plan_add(plan, target, "g:b=main"))
		       ? plan
		       : NULL;
}

static void try_add(struct sdtprobe *session, const char *before)
{
	SDTPROBE_OPTS(sdtprobe_apply_opts, opts, .replace = true);
	struct sdtprobe_plan *plan;

	/* Resolving is the same with and without old events, so it is put to the test only once. */
	failing = *before ? 0 : turn;
	plan = make_plan(session, SDTPROBE_FOR_EVENTS);
	failing = turn;
	if (plan && succeeds(sdtprobe_plan_apply(plan, &opts)))
		expect(strstr(definitions(), " n=") && strstr(definitions(), "g/b ") &&
			       !strstr(definitions(), "sdtprobe_"),
		       "a success did not leave just the new events");
	else
		expect(!strcmp(definitions(), before), "a failure changed the kernel");
}

static void try_delete(struct sdtprobe *session, const char *before)
{
	SDTPROBE_OPTS(sdtprobe_events_opts, opts, .filter = "g:*");
	int removed = 0;
	bool is_done;

	failing = turn;
	is_done = succeeds(sdtprobe_delete(session, &opts, count_removal, &removed));
	expect(!strcmp(definitions(), removed ? "" : before) && (removed || !is_done),
	       "the report is not what happened");
}

static void try_trace(struct sdtprobe *session)
{
	SDTPROBE_OPTS(sdtprobe_trace_opts, opts, .pid = getpid(), .buffer_kb = 8);
	struct sdtprobe_plan *plan = make_plan(session, SDTPROBE_FOR_TRACE);
	const struct sdtprobe_trace_totals *totals;
	struct sdtprobe_trace *trace;
	bool more;

	failing = turn;
	if (succeeds(sdtprobe_trace_start(plan, &opts, &trace))) {
		succeeds(sdtprobe_trace_read(trace, ignore_hit, NULL, &more));
		succeeds(sdtprobe_trace_finish(trace, &totals));
	}
	expect(!*definitions(), "a trace left its events");
}

/* The program's main() calls work() with 1, 2, 3 and 4. */
static const struct question {
	const char *action, *probe;
	struct sdtprobe_plan_opts plan;
	enum sdtprobe_format format;
	const char *in_answer;
} questions[] = {
	{ "tree",
	  "main if $duration > 0",
	  { .purpose = SDTPROBE_FOR_TREES, .inner = "work" },
	  SDTPROBE_TEXT,
	  "work()" },
	{ "stacks",
	  "work $backtrace",
	  { .purpose = SDTPROBE_FOR_COUNTS, .sum = "$arg1" },
	  SDTPROBE_FOLDED,
	  ";main;work 10\n" },
	{ "durations",
	  "work is_first=($arg1 == 1)",
	  { .purpose = SDTPROBE_FOR_DURATIONS, .engine = SDTPROBE_ENGINE_TRACEFS },
	  SDTPROBE_JSON,
	  "\"calls\":3,\"unmatched\":0," },
};

struct answer {
	struct sdtprobe_printer *printer;
	const char *text;
	bool has_failed;
};

static void print_call(const struct sdtprobe_call *call, void *data)
{
	struct answer *answer = data;

	answer->has_failed |= !succeeds(sdtprobe_print_call(answer->printer, call, &answer->text));
}

static void run_program(void)
{
	char *arguments[] = { (char *)program, NULL };
	int status = -1;
	pid_t child;

	if (!posix_spawn(&child, program, NULL, NULL, arguments, environ))
		waitpid(child, &status, 0);
	expect(!status, "the program was harmed");
}

static bool read_answer(struct sdtprobe_trace *trace, const struct question *question,
			struct answer *answer)
{
	bool is_tree = question->plan.purpose == SDTPROBE_FOR_TREES, more = true;
	const struct sdtprobe_table *table;

	if (!succeeds(sdtprobe_trace_stop(trace)))
		return false;
	/* Whatever it still answers after a failure must be right too. */
	for (int failures = 0; more && failures < 2;)
		failures += !succeeds(
			is_tree ? sdtprobe_trace_read_calls(trace, print_call, answer, &more)
				: sdtprobe_trace_read(trace, NULL, NULL, &more));
	if (more)
		return false;
	return is_tree ? !answer->has_failed
		       : succeeds(sdtprobe_trace_table(trace, &table)) &&
				 succeeds(sdtprobe_print_table(answer->printer, table,
							       &answer->text));
}

static void try_question(struct sdtprobe *session, const struct question *question)
{
	SDTPROBE_OPTS(sdtprobe_target_opts, target_opts, .file = program);
	SDTPROBE_OPTS(sdtprobe_printer_opts, printer_opts, .format = question->format);
	SDTPROBE_OPTS(sdtprobe_trace_opts, opts, .pid = getpid(), .buffer_kb = 64, .max_keys = 8,
		      .json_values = question->format == SDTPROBE_JSON);
	struct sdtprobe_plan_opts plan_opts = question->plan;
	const struct sdtprobe_trace_totals *totals;
	struct answer answer = { .text = "" };
	struct sdtprobe_target *target;
	struct sdtprobe_trace *trace;
	struct sdtprobe_plan *plan;
	bool is_answered = false;

	plan_opts.size = sizeof(plan_opts);
	expect(succeeds(sdtprobe_target_open(session, &target_opts, &target)),
	       "there is no target");
	failing = turn;
	if (succeeds(sdtprobe_plan_new(session, &plan_opts, &plan)) &&
	    succeeds(sdtprobe_plan_add(plan, target, question->probe)) &&
	    succeeds(sdtprobe_printer_new(session, &printer_opts, &answer.printer)) &&
	    succeeds(sdtprobe_trace_start(plan, &opts, &trace))) {
		run_program();
		is_answered = read_answer(trace, question, &answer);
		succeeds(sdtprobe_trace_finish(trace, &totals));
	}
	expect(is_answered ? !!strstr(answer.text, question->in_answer) : turn != LONG_MAX,
	       "the answer is wrong");
	expect(!*definitions(), "a trace left its events");
}

static const struct question *question_for(const char *action)
{
	for (size_t i = 0; i < sizeof(questions) / sizeof(*questions); i++)
		if (!strcmp(action, questions[i].action))
			return &questions[i];
	return NULL;
}

static void try_once(const char *action)
{
	SDTPROBE_OPTS(sdtprobe_opts, opts, .on_message = ignore_message);
	int descriptors = count_entries("/proc/self/fd");
	struct sdtprobe *session;
	char before[4096] = "";

	if (!strcmp(action, "replace") || !strcmp(action, "delete"))
		snprintf(before, sizeof(before), "p:g/a %s:0x%016x\n", program, 0x1000);
	define(before);
	allocations = 0;
	expect(succeeds(sdtprobe_new(&opts, &session)), "there is no session");
	if (question_for(action))
		try_question(session, question_for(action));
	else if (!strcmp(action, "trace"))
		try_trace(session);
	else if (!strcmp(action, "delete"))
		try_delete(session, before);
	else
		try_add(session, before);
	expect_nothing_held();
	sdtprobe_free(session);
	failing = 0;
	expect(count_entries("/proc/self/fd") == descriptors, "a descriptor is left");
}

int main(int argc, char **argv)
{
	long stride = argc == 4 ? strtol(argv[3], NULL, 10) : 0;
	char line[4096] = "";
	int fd = open("/proc/cmdline", O_RDONLY);

	if (stride < 1 || read(fd, line, sizeof(line) - 1) < 0 || !strstr(line, "sdtprobe.guest"))
		return 2;
	program = argv[2];
	turn = LONG_MAX;
	try_once(argv[1]);
	for (long i = 0; i < 2 * distinct_count; i += stride) {
		turn = distinct[i / 2].number;
		fails_for_good = i % 2;
		try_once(argv[1]);
	}
	printf("%ld\n", distinct_count);
	return 0;
}
