// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Parses the command line into struct options, and refuses options that do not go together.
 *
 * The rules are perf probe's. Order matters, since -x and -m apply to the probes after them. Bare
 * words, those that belong to no option, are collected and interpreted at the end, when the action
 * is known: as one probe, as filters, or as the file for --report.
 */
#include "cli/options.h"

#include <getopt.h>
#include <unistd.h>

#include "base/file.h"
#include "cli/option_values.h"
#include "cli/pasted.h"
#include "cli/trace_options.h"

/* The codes that getopt_long() returns, besides the letters of short options. */
enum {
	BARE_WORD = 1,
	OPT_FILTER = 256,
	OPT_MAX_PROBES,
	OPT_MAX_BYTES,
	OPT_TARGET_NS,
	OPT_SYMFS,
	OPT_DEBUG_DIR,
	OPT_BUFFER_SIZE,
	OPT_CGROUP,
	OPT_DURATION,
	OPT_MAX_HITS,
	OPT_ENGINE,
	OPT_UNTIL,
	OPT_SUM,
	OPT_HIST,
	OPT_INNER,
	OPT_DEPTH,
	OPT_INTERVAL,
	OPT_FORMAT,
	OPT_MAX_KEYS,
	OPT_MAX_STACK,
	OPT_TRACE,
	OPT_LATENCY,
	OPT_COUNT,
	OPT_CALLS,
	OPT_TREE,
	OPT_REPORT,
	OPT_FEATURES,
	OPT_VERSION,
	/* A switch's code is one of these plus the offset of its bool in struct options. */
	SWITCH_OFF = 0x1000,
	SWITCH_ON = 0x2000,
};

#define ON(member) (SWITCH_ON + (int)offsetof(struct options, member))
#define OFF(member) (SWITCH_OFF + (int)offsetof(struct options, member))
#define SWITCH(name, member)                               \
	{ name, no_argument, NULL, ON(member) },           \
	{                                                  \
		"no-" name, no_argument, NULL, OFF(member) \
	}

/*
 * The "-" has bare words returned in order, as BARE_WORD. The ":" tells a missing value from an
 * unknown option.
 */
static const char short_options[] = "-:a:d:D:l::L:V:F::S::x:m:k:s:p:e:o:i:vqfnh";

static const struct option long_options[] = {
	{ "add", required_argument, NULL, 'a' },
	{ "del", required_argument, NULL, 'd' },
	{ "definition", required_argument, NULL, 'D' },
	{ "list", optional_argument, NULL, 'l' },
	{ "line", required_argument, NULL, 'L' },
	{ "vars", required_argument, NULL, 'V' },
	{ "funcs", optional_argument, NULL, 'F' },
	{ "markers", optional_argument, NULL, 'S' },
	{ "exec", required_argument, NULL, 'x' },
	{ "module", required_argument, NULL, 'm' },
	{ "vmlinux", required_argument, NULL, 'k' },
	{ "source", required_argument, NULL, 's' },
	{ "pid", required_argument, NULL, 'p' },
	{ "event", required_argument, NULL, 'e' },
	{ "output", required_argument, NULL, 'o' },
	{ "help", no_argument, NULL, 'h' },
	{ "filter", required_argument, NULL, OPT_FILTER },
	{ "max-probes", required_argument, NULL, OPT_MAX_PROBES },
	/*
	 * perf probe or an earlier release has only one option that begins so, and takes it for
	 * that.
	 */
	{ "max", required_argument, NULL, OPT_MAX_PROBES },
	{ "max-", required_argument, NULL, OPT_MAX_PROBES },
	{ "c", no_argument, NULL, ON(cache) },
	{ "ca", no_argument, NULL, ON(cache) },
	{ "fo", no_argument, NULL, ON(force) },
	{ "for", no_argument, NULL, ON(force) },
	{ "h", no_argument, NULL, 'h' },
	{ "i", no_argument, NULL, OFF(no_inlines) },
	{ "in", no_argument, NULL, OFF(no_inlines) },
	{ "tr", no_argument, NULL, OPT_TRACE },
	{ "u", no_argument, NULL, ON(unsafe) },
	{ "un", no_argument, NULL, ON(unsafe) },
	{ "no-i", no_argument, NULL, ON(no_inlines) },
	{ "no-in", no_argument, NULL, ON(no_inlines) },
	{ "max-bytes", required_argument, NULL, OPT_MAX_BYTES },
	{ "target-ns", required_argument, NULL, OPT_TARGET_NS },
	{ "symfs", required_argument, NULL, OPT_SYMFS },
	{ "debug-dir", required_argument, NULL, OPT_DEBUG_DIR },
	{ "buffer-size", required_argument, NULL, OPT_BUFFER_SIZE },
	{ "cgroup", required_argument, NULL, OPT_CGROUP },
	{ "duration", required_argument, NULL, OPT_DURATION },
	{ "max-hits", required_argument, NULL, OPT_MAX_HITS },
	{ "engine", required_argument, NULL, OPT_ENGINE },
	{ "no-inherit", no_argument, NULL, ON(no_inherit) },
	{ "trace", no_argument, NULL, OPT_TRACE },
	{ "latency", no_argument, NULL, OPT_LATENCY },
	{ "count", no_argument, NULL, OPT_COUNT },
	{ "calls", no_argument, NULL, OPT_CALLS },
	{ "tree", no_argument, NULL, OPT_TREE },
	{ "until", required_argument, NULL, OPT_UNTIL },
	{ "sum", required_argument, NULL, OPT_SUM },
	{ "hist", required_argument, NULL, OPT_HIST },
	{ "inner", required_argument, NULL, OPT_INNER },
	{ "depth", required_argument, NULL, OPT_DEPTH },
	{ "interval", required_argument, NULL, OPT_INTERVAL },
	{ "format", required_argument, NULL, OPT_FORMAT },
	{ "max-keys", required_argument, NULL, OPT_MAX_KEYS },
	{ "max-stack", required_argument, NULL, OPT_MAX_STACK },
	{ "input", required_argument, NULL, 'i' },
	{ "report", optional_argument, NULL, OPT_REPORT },
	{ "features", no_argument, NULL, OPT_FEATURES },
	{ "version", no_argument, NULL, OPT_VERSION },
	{ "no-inlines", no_argument, NULL, ON(no_inlines) },
	{ "inlines", no_argument, NULL, OFF(no_inlines) },
	{ "no-demangle", no_argument, NULL, ON(no_demangle) },
	{ "demangle", no_argument, NULL, OFF(no_demangle) },
	{ "no-disk-cache", no_argument, NULL, ON(no_disk_cache) },
	SWITCH("demangle-kernel", demangle_kernel),
	SWITCH("verbose", verbose),
	SWITCH("quiet", quiet),
	SWITCH("force", force),
	SWITCH("dry-run", dry_run),
	SWITCH("replace", replace),
	SWITCH("unsafe", unsafe),
	SWITCH("json", json),
	SWITCH("cache", cache),
	SWITCH("bootconfig", bootconfig),
	SWITCH("externs", externs),
	SWITCH("range", range),
	{},
};

static const struct {
	int code;
	const char *name;
} actions[] = {
	[ACTION_ADD] = { 'a', "--add" },
	[ACTION_DEFINE] = { 'D', "--definition" },
	[ACTION_DELETE] = { 'd', "--del" },
	[ACTION_LIST] = { 'l', "--list" },
	[ACTION_FUNCTIONS] = { 'F', "--funcs" },
	[ACTION_MARKERS] = { 'S', "--markers" },
	[ACTION_LINES] = { 'L', "--line" },
	[ACTION_VARIABLES] = { 'V', "--vars" },
	[ACTION_TRACE] = { OPT_TRACE, "--trace" },
	[ACTION_LATENCY] = { OPT_LATENCY, "--latency" },
	[ACTION_COUNT] = { OPT_COUNT, "--count" },
	[ACTION_CALLS] = { OPT_CALLS, "--calls" },
	[ACTION_TREE] = { OPT_TREE, "--tree" },
	[ACTION_REPORT] = { OPT_REPORT, "--report" },
	[ACTION_FEATURES] = { OPT_FEATURES, "--features" },
	[ACTION_HELP] = { 'h', "--help" },
	[ACTION_VERSION] = { OPT_VERSION, "--version" },
};

struct parser {
	struct arena *arena;
	struct options *options;
	struct strings words, filters; /* the bare words; and the filters, to be joined by | */
	const char *last_pid_option;
	struct target_name target_of_words; /* for --until, if another was named after the words */
	bool has_target_after_words;
	bool is_target_unused; /* no probe has followed the last -x or -m */
};

const char *action_name(enum action action)
{
	return actions[action].name;
}

static void add_probe(struct parser *parser, const char *text)
{
	vec_push(parser->arena, &parser->options->probes,
		 (struct asked_probe){ with_plain_blanks(parser->arena, text),
				       parser->options->target, NULL });
	parser->is_target_unused = false;
}

static err_t take_action(struct parser *parser, enum action action, const char *value)
{
	struct options *options = parser->options;
	enum action before = options->action;

	/* In a trace, -a is not an action of its own and only gives a probe. */
	if (action == ACTION_ADD && is_tracing(before))
		action = before;
	else if (before && before != action && !(before == ACTION_ADD && is_tracing(action)) &&
		 action != ACTION_HELP)
		return usage_error("%s and %s cannot be used together", actions[before].name,
				   actions[action].name);
	options->action = action;
	if (value && action == ACTION_REPORT)
		vec_push(parser->arena, &parser->words, with_home_expanded(parser->arena, value));
	else if (value && action >= ACTION_DELETE && action <= ACTION_MARKERS)
		vec_push(parser->arena, &parser->filters, value);
	else if (value)
		add_probe(parser, value);
	return NULL;
}

/* Parses DIR[,LAYOUT]. A folder's name may hold a comma, so a path that exists is taken whole. */
static err_t take_symfs(struct parser *parser, const char *value)
{
	const char *comma = strrchr(value, ',');
	struct options *options = parser->options;

	options->symfs = value;
	options->symfs_is_flat = false;
	if (!comma || may_access(value, F_OK))
		return NULL;
	options->symfs = text_slice(parser->arena, value, comma - value);
	options->symfs_is_flat = equal(comma, ",flat");
	if (options->symfs_is_flat || equal(comma, ",hierarchy"))
		return NULL;
	if (may_access(options->symfs, F_OK) && !strchr(comma, '/'))
		return usage_error(
			"the layout after --symfs DIR is 'hierarchy' or 'flat', not '%s'",
			comma + 1);
	options->symfs = value;
	return NULL;
}

static bool takes_path(int code)
{
	return code == 'x' || code == 'm' || code == 'k' || code == 's' || code == 'o' ||
	       code == 'i' || code == OPT_SYMFS || code == OPT_DEBUG_DIR;
}

static err_t take_once(const char *option, const char *value, const char **setting)
{
	if (*setting)
		return usage_error("%s can be given only once", option);
	*setting = value;
	return NULL;
}

static err_t take_question_setting(struct parser *parser, int code, const char *value)
{
	struct options *options = parser->options;

	switch (code) {
	case OPT_SUM:
		return take_once("--sum", with_plain_blanks(parser->arena, value), &options->sum);
	case OPT_HIST:
		return take_once("--hist", with_plain_blanks(parser->arena, value),
				 &options->histogram);
	case OPT_INNER:
		value = with_plain_blanks(parser->arena, value);
		options->inner = options->inner ? text_format(parser->arena, "(%s)|(%s)",
							      options->inner, value)
						: value;
		return NULL;
	case OPT_DEPTH:
		return take_count("--depth", value, &options->depth);
	case OPT_INTERVAL:
		return take_duration("--interval", value, &options->interval_ns);
	case OPT_MAX_KEYS:
		return take_count("--max-keys", value, &options->max_keys);
	case OPT_MAX_STACK:
		return take_count("--max-stack", value, &options->max_stack_kb);
	default:
		return take_format(value, &options->format);
	}
}

static err_t take_setting(struct parser *parser, int code, const char *value)
{
	struct options *options = parser->options;

	if (takes_path(code))
		value = with_home_expanded(parser->arena, value);
	switch (code) {
	case 'x':
	case 'm':
		if (parser->words.count && !parser->has_target_after_words &&
		    (options->target.file || options->target.module)) {
			parser->target_of_words = options->target;
			parser->has_target_after_words = true;
		}
		options->target = code == 'x' ? (struct target_name){ .file = value }
					      : (struct target_name){ .module = value };
		parser->is_target_unused = true;
		return *value ? NULL : usage_error("-%c needs a name", code);
	case 'k':
		options->vmlinux = value;
		return NULL;
	case 's':
		options->source_dir = value;
		return NULL;
	case 'o':
		options->output = value;
		return NULL;
	case 'e':
		options->events = options->events ? text_format(parser->arena, "%s,%s",
								options->events, value)
						  : value;
		return NULL;
	case 'p':
		parser->last_pid_option = value;
		return take_pids(parser->arena, value, &options->pids);
	case 'i':
		return take_once("-i", value, &options->recording);
	case OPT_SUM ... OPT_MAX_STACK:
		return take_question_setting(parser, code, value);
	case OPT_CGROUP:
		options->cgroup = value;
		return NULL;
	case OPT_DURATION:
		return take_duration("--duration", value, &options->duration_ns);
	case OPT_MAX_HITS:
		return take_count("--max-hits", value, &options->max_hits);
	case OPT_ENGINE:
		return take_engine(value, &options->engine);
	case OPT_TARGET_NS:
		return take_pid("--target-ns", value, &options->namespace_pid);
	case OPT_MAX_PROBES:
		return take_count("--max-probes", value, &options->max_probes);
	case OPT_MAX_BYTES:
		return take_count("--max-bytes", value, &options->max_bytes);
	case OPT_BUFFER_SIZE:
		return take_count("--buffer-size", value, &options->buffer_kb);
	case OPT_SYMFS:
		return take_symfs(parser, value);
	case OPT_DEBUG_DIR:
		vec_push(parser->arena, &options->debug_dirs, value);
		return NULL;
	default:
		vec_push(parser->arena, code == OPT_FILTER ? &parser->filters : &parser->words,
			 value);
		return NULL;
	}
}

/* Whether @word is just a path, and not a place such as /usr/bin/app:main or /src/app.c:12. */
static bool is_absolute_target(const char *word)
{
	return *word == '/' && (!strchr(word, ':') || may_access(word, F_OK));
}

/* As in perf, a first word that is an absolute path is the target. */
static err_t take_target_word(struct parser *parser)
{
	const struct options *options = parser->options;
	struct strings *words = &parser->words;
	const char *word;

	if (!words->count || !is_absolute_target(words->at[0]) || options->target.file ||
	    options->target.module || options->pids.count || options->action == ACTION_REPORT)
		return NULL;
	word = words->at[0];
	*words = (struct strings){ .at = words->at + 1, .count = words->count - 1 };
	return take_setting(parser, strstr(base_name(word), ".ko") ? 'm' : 'x', word);
}

/* The bare words so far are one probe, in the target that they were written under. */
static err_t take_words_as_probe(struct parser *parser)
{
	TRY(take_target_word(parser));
	if (!parser->words.count)
		return NULL;
	add_probe(parser, strings_join(parser->arena, &parser->words, " ", SIZE_MAX));
	if (parser->has_target_after_words)
		vec_last(&parser->options->probes)->target = parser->target_of_words;
	parser->words = (struct strings){};
	parser->has_target_after_words = false;
	return NULL;
}

static err_t take_until(struct parser *parser, const char *value)
{
	struct options *options = parser->options;
	struct asked_probe *start;

	TRY(take_words_as_probe(parser));
	start = options->probes.count ? vec_last(&options->probes) : NULL;
	if (!start || start->until)
		return usage_error(
			"--until needs a probe of its own before it, where the span starts");
	start->until = arena_make(parser->arena, struct asked_probe,
				  with_plain_blanks(parser->arena, value), options->target, NULL);
	parser->is_target_unused = false;
	return NULL;
}

static err_t take_option(struct parser *parser, int code, const char *value)
{
	static const char letters[] = "vqfn";
	static const int switches[] = { ON(verbose), ON(quiet), ON(force), ON(dry_run) };

	for (size_t i = 0; i < ARRAY_SIZE(switches); i++)
		if (code == letters[i])
			code = switches[i];
	if (code >= SWITCH_OFF) {
		*(bool *)((char *)parser->options + code % SWITCH_OFF) = code >= SWITCH_ON;
		return NULL;
	}
	/* --calls A --calls B asks about both. */
	if (code >= OPT_COUNT && code <= OPT_TREE && code == actions[parser->options->action].code)
		return take_words_as_probe(parser);
	for (size_t action = ACTION_ADD; action < ARRAY_SIZE(actions); action++)
		if (actions[action].code == code)
			return take_action(parser, action, value);
	return code == OPT_UNTIL ? take_until(parser, value) : take_setting(parser, code, value);
}

/* Whether @word is a value such as -8(%sp) or -u8(%di), which only looks like an option. */
static bool is_fetch_text(const char *word)
{
	return word[0] == '-' && (is_digit(word[1]) || (word[1] == 'u' && is_digit(word[2])));
}

static err_t read_arguments(struct parser *parser, int argc, char **argv)
{
	opterr = 0;
	while (optind < argc && parser->options->action != ACTION_HELP) {
		const char *word = argv[optind] =
			with_plain_dashes(parser->arena, argv[optind], long_options);
		int code;

		if (equal(word, "--")) {
			parser->options->command = argv + optind + 1;
			break;
		}
		if (parser->words.count && is_fetch_text(word)) {
			vec_push(parser->arena, &parser->words, argv[optind++]);
			continue;
		}
		code = getopt_long(argc, argv, short_options, long_options, NULL);
		if (code == ':')
			return usage_error("%s needs a value", word);
		if (code == '?')
			return usage_error("unknown or ambiguous option in '%s'", word);
		TRY(take_option(parser, code, optarg));
	}
	return NULL;
}

static err_t interpret_bare_words(struct parser *parser)
{
	struct options *options = parser->options;
	struct strings *words = &parser->words;

	/* Only a trace runs a command. For any other action, what follows "--" is bare words. */
	for (; options->command && !is_tracing(options->action) && *options->command;
	     options->command++)
		vec_push(parser->arena, words, *options->command);
	TRY(take_target_word(parser));
	if (!words->count)
		return NULL;
	options->action = options->action ?: ACTION_ADD;
	if (options->action == ACTION_ADD || is_tracing(options->action))
		add_probe(parser, strings_join(parser->arena, words, " ", SIZE_MAX));
	else if (options->action >= ACTION_DELETE && options->action <= ACTION_MARKERS)
		vec_each(word, words)
			vec_push(parser->arena, &parser->filters, *word);
	else if (options->action == ACTION_REPORT && words->count == 1 && !options->recording)
		options->recording = words->at[0];
	else
		return usage_error(
			"'%s' is not expected after %s; quote a probe that has several words",
			*vec_last(words), actions[options->action].name);
	return NULL;
}

/* A trace follows every process that is named. Any other action takes one, that of the last -p. */
static err_t choose_process(const struct parser *parser)
{
	struct options *options = parser->options;

	if (options->pids.count && !is_tracing(options->action)) {
		options->pids.count = 0;
		TRY(take_pids(parser->arena, parser->last_pid_option, &options->pids));
		if (options->pids.count > 1)
			return usage_error("-p takes several ids only in a trace");
	}
	options->pid = options->pids.count ? options->pids.at[0] : 0;
	return NULL;
}

static err_t check_combinations(const struct parser *parser)
{
	const struct options *options = parser->options;
	enum action action = options->action;

	if (!action)
		return usage_error("nothing to do: give a probe or an action");
	if (options->quiet && options->verbose)
		return usage_error("-v and -q cannot be used together");
	if (options->force && options->replace)
		return usage_error("-f and --replace cannot be used together");
	if (action == ACTION_LIST && (options->target.file || options->pid))
		return usage_error("--list shows the events of every file, and takes no -x or -p");
	if (options->bootconfig && action != ACTION_DEFINE)
		return usage_error("--bootconfig goes with -D");
	if (parser->is_target_unused && options->probes.count && action != ACTION_LINES &&
	    action != ACTION_VARIABLES)
		return usage_error(
			"-x and -m apply to the probes after them, and none follows the last");
	if (parser->filters.count &&
	    (action == ACTION_ADD || action == ACTION_DEFINE || is_tracing(action)))
		return usage_error("--filter goes with -l, -d, -F, -S and -V");
	return check_trace_options(options);
}

/*
 * A script with Windows line endings leaves a carriage return after the last word of a line. The
 * arguments of a traced command are not ours to change, so this stops after its name.
 */
static void drop_carriage_returns(struct arena *arena, int *argc, char **argv)
{
	for (int i = 1; i < *argc; i++) {
		if (i == *argc - 1 && equal(argv[i], "\r")) {
			argv[--*argc] = NULL;
			return;
		}
		argv[i] = without_carriage_return(arena, argv[i]);
		if (equal(argv[i - 1], "--"))
			return;
	}
}

err_t parse_options(struct arena *arena, int argc, char **argv, struct options *options)
{
	struct parser parser = { .arena = arena, .options = options };

	*options = (struct options){};
	argv = arena_copy(arena, argv, (argc + 1) * sizeof(*argv));
	drop_carriage_returns(arena, &argc, argv);
	TRY(read_arguments(&parser, argc, argv));
	if (options->action == ACTION_HELP)
		return NULL;
	TRY(choose_process(&parser));
	TRY(interpret_bare_words(&parser));
	TRY(settle_format(options));
	TRY(check_combinations(&parser));
	if (parser.filters.count > 1)
		options->filter = text_format(
			arena, "(%s)", strings_join(arena, &parser.filters, ")|(", SIZE_MAX));
	else if (parser.filters.count)
		options->filter = parser.filters.at[0];
	vec_push(arena, &options->debug_dirs, NULL);
	return NULL;
}
