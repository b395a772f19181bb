/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * libsdtprobe turns function names, source lines and SDT markers into Linux trace events.
 * This header is the reference for each call. libsdtprobe(3) has an overview and an example, and
 * sdtprobe(1) the syntax of probes.
 *
 * A probe is text such as "parse line:string": a place, and the values to record there. In a trace
 * it may end in a condition, as in "parse line:string if depth > 3". It resolves to one or more
 * events, and each event to one or more sites, the instructions that are probed.
 *
 *	sdtprobe_new()			make a session, which owns all that follows
 *	sdtprobe_target_open()		say which program, process or module the probes are for
 *	sdtprobe_plan_new()
 *	sdtprobe_plan_add()		resolve each probe; this adds nothing to the kernel
 *	sdtprobe_plan_apply()		add the events, for another tool to record; or
 *	sdtprobe_trace_start()		record them here, as hits, calls, trees or a table
 *	sdtprobe_free()
 *
 * These rules hold for every call:
 *
 * - A call that can fail returns NULL for success, or an error that the caller must free. Nothing
 *   prints or exits. Each call names the codes that are worth telling apart; others can occur too.
 * - Targets, plans, traces, tallies and printers belong to their session, and are freed only with
 *   it. One thread at a time may use a session and what belongs to it.
 * - Declare options with SDTPROBE_OPTS, or pass NULL for the defaults. The struct is copied. The
 *   call fails with SDTPROBE_EUSAGE if it has no size, or sets a member that this release lacks.
 * - Results go to a callback, which is called in the calling thread and is handed the caller's
 *   @data. A result and all that it points to are lent until the callback returns.
 * - Later releases add members only at the ends of options and results.
 * - Strings in results, messages and errors may come from untrusted files. Escape them before
 *   printing them.
 */
#ifndef SDTPROBE_H
#define SDTPROBE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

#define SDTPROBE_VERSION "0.2.0"

/*
 * Declares a struct of options, with its size set and every member that is not named zero:
 *
 *	SDTPROBE_OPTS(sdtprobe_target_opts, opts, .file = "libc");
 */
#define SDTPROBE_OPTS(type, name, ...) \
	struct type name = { .size = sizeof(struct type), __VA_ARGS__ }

/* Errors */

enum sdtprobe_code {
	SDTPROBE_ESYNTAX = 1,  /* the text of a probe, line range or filter is malformed */
	SDTPROBE_EUSAGE,       /* options that do not go together, or calls in the wrong order */
	SDTPROBE_ENOTFOUND,    /* no such file, process, function, line, variable or event */
	SDTPROBE_EREFUSED,     /* it exists, but cannot be recorded correctly */
	SDTPROBE_EUNSAFE,      /* the probe could harm the probed program */
	SDTPROBE_EEXISTS,      /* the event's name is taken */
	SDTPROBE_EBUSY,	       /* the event is in use */
	SDTPROBE_EPERMISSION,  /* privileges are lacking */
	SDTPROBE_EFILE,	       /* a damaged or unsuitable file */
	SDTPROBE_EKERNEL,      /* the kernel refused, or lacks support */
	SDTPROBE_ESYSTEM,      /* another system call failed, or descriptors ran out */
	SDTPROBE_EINTERRUPTED, /* a signal ended a change to the kernel early */
	SDTPROBE_ENOMEM,       /* memory ran out; see struct sdtprobe for what still works */
};

/* Why a call failed. It belongs to the caller, and stays valid after its session is freed. */
struct sdtprobe_error;

/* Returns the kind of failure. Here and in the next two calls, @error must not be NULL. */
enum sdtprobe_code sdtprobe_error_code(const struct sdtprobe_error *error);

/* Returns what failed and why, for a person to read. The string is freed with @error. */
const char *sdtprobe_error_message(const struct sdtprobe_error *error);

/* Returns what the user could try instead, or NULL. The string is freed with @error. */
const char *sdtprobe_error_hint(const struct sdtprobe_error *error);

/* Frees @error, which may be NULL. */
void sdtprobe_error_free(struct sdtprobe_error *error);

/* Sessions */

/* How much a message to sdtprobe_opts.on_message matters. None of them means that a call failed. */
enum sdtprobe_level {
	SDTPROBE_WARNING,  /* the recording may lack something, or mislead */
	SDTPROBE_NOTE,	   /* a choice was made for the user */
	SDTPROBE_DETAIL,   /* how the answer was found */
	SDTPROBE_PROGRESS, /* a download's state: it replaces the previous one, and "" is the end */
};

/* The settings of a session. The strings and the array must stay valid until it is freed. */
struct sdtprobe_opts {
	size_t size;
	/* Receives each message, whose text is lent until it returns. NULL discards them. */
	void (*on_message)(enum sdtprobe_level level, const char *text, void *data);
	void *message_data;	       /* the @data of on_message and rename_option */
	const char *const *debug_dirs; /* more folders of debug files; ends with NULL */
	const char *symfs;	       /* a root folder to look for debug files in first */
	const char *source_dir;	       /* the source tree, if it has moved since the build */
	const char *vmlinux;	       /* the file with the kernel's debug information */
	/*
	 * Resolve probes without tracefs, and so without privileges. Calls that would list or
	 * change the kernel's events fail with SDTPROBE_EUSAGE. If vmlinux is set too, kernel
	 * probes are for that kernel, and not for the running one.
	 */
	bool offline;
	/* Allow probes in the kernel's init code, since the definitions will be used at boot. */
	bool for_boot;
	/*
	 * Messages and hints name an option or a call as this header does, for example
	 * "sdtprobe_plan_opts.unsafe" or "sdtprobe_delete()". Given such a name, this returns the
	 * tool's own word for it, such as a flag, or NULL to keep the name. The word must stay
	 * valid until the session is freed.
	 */
	const char *(*rename_option)(const char *name, void *data);
	bool symfs_is_flat; /* symfs holds its files by their base names, without their folders */
	/*
	 * A folder in which to keep what is slow to derive, such as expanded DWARF, for later
	 * sessions. It is made if need be, and is used only if no other user can write to it. The
	 * answers are the same without it. NULL keeps nothing.
	 */
	const char *disk_cache;
	size_t disk_cache_mb; /* the most that it may hold, in MiB; 0 means 2048 */
	/*
	 * Is told how far a call has got with work that can take long: @done of @total steps, where
	 * a @total of 0 is unknown. @work is a constant, such as "reading the debug information".
	 * The work is over when other work is reported, or the call returns. This runs in the
	 * calling thread, often, and perhaps while other tools wait for the kernel's events. So it
	 * must not block, or call this library. @data is message_data. It may be NULL.
	 */
	void (*on_progress)(const char *work, size_t done, size_t total, void *data);
};

/*
 * A session holds the files that have been opened and all that was read from them. Its memory only
 * grows, so a long-lived program should make a session for each job.
 *
 * If memory or descriptors run out during a call that reads symbols or debug information, a table
 * may be left half read. From then on sdtprobe_target_open(), sdtprobe_plan_add(), sdtprobe_list()
 * and the four listings of a target fail with SDTPROBE_ENOMEM. The session can still delete events
 * and finish a trace.
 */
struct sdtprobe;

/*
 * Makes a session and stores it in *@session, or stores NULL on failure. This opens nothing yet.
 * Unless the session is offline, the first call that needs tracefs mounts it if necessary.
 */
struct sdtprobe_error *sdtprobe_new(const struct sdtprobe_opts *opts, struct sdtprobe **session);

/*
 * Frees @session, which may be NULL, with its targets, plans, traces and tallies. An unfinished
 * trace is removed from the kernel. Events that sdtprobe_plan_apply() added stay there.
 */
void sdtprobe_free(struct sdtprobe *session);

/* Targets */

/*
 * What to probe. Without file, pid or command, the target is the kernel, or one module of it.
 * The strings must stay valid until the session is freed.
 */
struct sdtprobe_target_opts {
	size_t size;
	const char *file;   /* a path, a command on PATH, or a library's short name like "libc" */
	const char *module; /* a kernel module's name or path */
	/*
	 * The target is the files that this process has mapped. With file, it is that one of them,
	 * or a file that the process or a child of it will load later.
	 */
	pid_t pid;
	/* Look for file as this process would, within its root. It has no effect if pid is set. */
	pid_t namespace_pid;
	/*
	 * The words of a command that the caller is going to run, ending with NULL. The library
	 * does not run it, but works out which libraries its loader will choose, given the caller's
	 * environment. Without file, the command's program is the target.
	 */
	const char *const *command;
	/*
	 * With command or pid, and without file: sdtprobe_plan_add() also looks for each place in
	 * the kernel. It tries the kernel before a command, but after a process.
	 */
	bool or_kernel;
};

/* The files in which names are looked up. One target can serve many listings and plans. */
struct sdtprobe_target;

/*
 * Finds and opens the files that @opts describes, and on success sets *@target. Their debug
 * information is read when it is first needed.
 *
 * SDTPROBE_ENOTFOUND:   there is no such file, process or module.
 * SDTPROBE_EPERMISSION: the file or the process may not be read.
 * SDTPROBE_EFILE:       the file is damaged, or is not a program, library or module.
 * SDTPROBE_EUSAGE:      module comes with file, pid or command; or command is empty or has a pid.
 */
struct sdtprobe_error *sdtprobe_target_open(struct sdtprobe *session,
					    const struct sdtprobe_target_opts *opts,
					    struct sdtprobe_target **target);

/* libtraceevent's, and libtracecmd gives both for a trace.dat. */
struct tep_handle;
struct tep_record;

/* Records that another tool has made. All of this must stay valid until the session is freed. */
struct sdtprobe_recording_opts {
	size_t size;
	struct tep_handle *formats; /* with the names of the tasks and of the kernel's functions */
	const char *path;	    /* of its file, beside which notes are sought; may be NULL */
	/* Gives the records in time order, each lent until the next call, and then NULL. */
	struct tep_record *(*next_record)(void *data);
	void *data;
};

/*
 * Makes a target of a recording, and on success sets *@target. It serves plans for any purpose but
 * events, and works in an offline session. A probe's place then names recorded events, and its
 * values their fields. A plan for it can have no other target, and its trace reads the records
 * once. The listings do not take it.
 */
struct sdtprobe_error *sdtprobe_recording_open(struct sdtprobe *session,
					       const struct sdtprobe_recording_opts *opts,
					       struct sdtprobe_target **target);

/*
 * Listing what a target offers
 *
 * These calls do not use tracefs. A filter is globs joined by ! & | and parentheses, as in
 * "str* & !strn*". A malformed one gives SDTPROBE_ESYNTAX, but it is no error to match nothing.
 */

struct sdtprobe_list_opts {
	size_t size;
	const char *filter; /* over the names; NULL for the default, which each call describes */
	bool raw_names;	    /* functions: do not demangle */
	bool externs;	    /* variables: list the compilation unit's globals too */
	bool ranges;	    /* variables: fill in sdtprobe_variable.ranges */
	bool no_inlines;    /* variables: leave out inlined copies of the function */
};

/* A function that has a symbol. */
struct sdtprobe_function {
	/* Usable as a probe. It has a version or a signature only if the name has several. */
	const char *name;
	const char *file; /* a path or a module; NULL for the kernel itself */
};

/* One operand of a marker. A probe calls the first $arg1. */
struct sdtprobe_marker_argument {
	const char *operand;	 /* where the value is, in the assembler's syntax */
	const char *type;	 /* s, u or f and the width in bits, such as "s32" */
	const char *unavailable; /* why it cannot be fetched, or NULL */
};

/* One site of an SDT marker. */
struct sdtprobe_marker {
	const char *provider;
	const char *name;
	const char *file;
	const char *function;	   /* the code that holds it, as "name+offset"; NULL if unknown */
	uint64_t address;	   /* at link time */
	uint64_t offset;	   /* in the file */
	uint64_t semaphore_offset; /* in the file; 0 if no semaphore guards the marker */
	size_t argument_count;
	const struct sdtprobe_marker_argument *const *arguments;
};

/* One line of source. */
struct sdtprobe_line {
	const char *function; /* NULL when a file was asked for */
	const char *path;     /* of the source file */
	unsigned int line;    /* in that file, from 1 */
	/* The line that the N of a probe "function:N" counts from; 0 when a file was asked for. */
	unsigned int function_line;
	const char *text;    /* NULL without the source file */
	bool can_probe;	     /* it has code of its own, or is the function's first line */
	bool starts_listing; /* it is the first that is reported for its function or file */
};

/* A variable that is in scope at some place. */
struct sdtprobe_variable {
	const char *name;
	const char *type;	 /* its type's name in the source */
	const char *unavailable; /* why it cannot be fetched here, or NULL */
	/* Where it can be fetched, in bytes from the entry: "function+[from-to,...]". Or NULL. */
	const char *ranges;
	bool is_extern; /* it is a global */
	bool is_parameter;
};

/* The variables at one site. */
struct sdtprobe_scope {
	const char *place; /* "function+offset" */
	const char *file;  /* a path or a module; NULL for the kernel itself */
	size_t variable_count;
	const struct sdtprobe_variable *const *variables; /* sorted by type, then by name */
};

typedef void sdtprobe_function_fn(const struct sdtprobe_function *function, void *data);
typedef void sdtprobe_marker_fn(const struct sdtprobe_marker *marker, void *data);
typedef void sdtprobe_line_fn(const struct sdtprobe_line *line, void *data);
typedef void sdtprobe_scope_fn(const struct sdtprobe_scope *scope, void *data);

/*
 * Calls @each for every function in the target's symbol tables, file by file and sorted by name.
 * Without a filter, names that begin with an underscore are left out. PLT stubs are listed, as
 * "name@plt", only if the filter's text contains "plt".
 */
struct sdtprobe_error *sdtprobe_functions(struct sdtprobe_target *target,
					  const struct sdtprobe_list_opts *opts,
					  sdtprobe_function_fn *each, void *data);

/*
 * Calls @each for every site of every SDT marker, file by file and sorted by provider, name and
 * address. A filter may match "name", or "provider:name" with or without "%" and "sdt_" before it.
 * By default all are listed.
 *
 * SDTPROBE_EUSAGE: the target is the kernel or a module.
 */
struct sdtprobe_error *sdtprobe_markers(struct sdtprobe_target *target,
					const struct sdtprobe_list_opts *opts,
					sdtprobe_marker_fn *each, void *data);

/*
 * Calls @each for the source lines in @range, in order. @range is a function or a source file,
 * optionally followed by ":N", ":N+COUNT" or ":N-M". This needs DWARF. If the source file cannot be
 * read, there is a warning, and only the lines that can be probed are reported, without their text.
 *
 * SDTPROBE_ESYNTAX:   @range is malformed.
 * SDTPROBE_ENOTFOUND: there is no such function or file, or it ends before line N.
 */
struct sdtprobe_error *sdtprobe_lines(struct sdtprobe_target *target, const char *range,
				      sdtprobe_line_fn *each, void *data);

/*
 * Calls @each for every site of @point with the variables there, including those that cannot be
 * fetched. @point is the place of a probe, such as "parse" or "parse.c:120". The default filter
 * hides only the kernel's symbol-export tables. If just some sites cannot be described, the call
 * succeeds and a message says so. With a value after the place, as in "parse order->at", it gives
 * that value's members in place of the variables, each named as a value: "order->at.x".
 *
 * SDTPROBE_ESYNTAX:   @point is malformed, or has "%return", or a value with a name or a type.
 * SDTPROBE_ENOTFOUND: there is no such place.
 */
struct sdtprobe_error *sdtprobe_variables(struct sdtprobe_target *target, const char *point,
					  const struct sdtprobe_list_opts *opts,
					  sdtprobe_scope_fn *each, void *data);

/* Plans: probes are resolved one by one, and reach the kernel together or not at all. */

/* What a plan is for. Only a plan for events can be applied; the others are for traces. */
enum sdtprobe_purpose {
	SDTPROBE_FOR_EVENTS,  /* events that stay in the kernel */
	SDTPROBE_FOR_TRACE,   /* a probe without values records its parameters or its result */
	SDTPROBE_FOR_LATENCY, /* each function gets an entry and a return probe, and no values */
	/* These two are read with sdtprobe_trace_read_calls(): */
	SDTPROBE_FOR_CALLS, /* each call, with its values, its result and its duration */
	SDTPROBE_FOR_TREES, /* the same, with the calls beneath it */
	/* And these with sdtprobe_trace_table(). A probe's values are the keys of its rows: */
	SDTPROBE_FOR_COUNTS,	/* hits; or calls, if it has $retval, $duration or @return */
	SDTPROBE_FOR_DURATIONS, /* how long calls take */
};

/*
 * What records a trace's probes. BPF decides conditions in the kernel, spares other processes and
 * can read more. Some things are always left to tracefs: events that exist, probes from the cache,
 * the types that the kernel turns into names, and $argN at a kernel's return.
 */
enum sdtprobe_engine {
	SDTPROBE_ENGINE_ANY, /* BPF where the kernel and the privileges allow, else tracefs */
	SDTPROBE_ENGINE_BPF,
	SDTPROBE_ENGINE_TRACEFS,
};

struct sdtprobe_plan_opts {
	size_t size;
	enum sdtprobe_purpose purpose;
	size_t max_sites; /* a probe with more sites is refused; 0 means 10,000 */
	bool no_inlines;  /* leave out inlined copies */
	/*
	 * Allow what would fail with SDTPROBE_EUNSAFE, and always use the kernel's return probe. It
	 * never applies to the matches of a wildcard.
	 */
	bool unsafe;
	/*
	 * Have sdtprobe_plan_apply() store the resolved probes by build id, so that they also work
	 * where that build has no debug information. The cache is read with or without this.
	 */
	bool cache;
	/* The most bytes of one string or sequence within a whole value, up to 65,536; 0 is 256. */
	size_t max_bytes;
	/*
	 * In a trace, show the contents of what is otherwise one number unless it has :whole. That
	 * is a struct of up to 8 bytes, a reference to a struct, and Rust's references, Box and
	 * char.
	 */
	bool whole_values;
	/* This was padding in the first release, where a caller may have left anything in it. */
	uint8_t reserved[sizeof(size_t) - 1];
	enum sdtprobe_engine engine; /* for a trace; added events are always tracefs's */
	/* For counts: integer values to add up, and to make a histogram of. Either may be NULL. */
	const char *sum, *histogram;
	/*
	 * For trees: a filter for the functions beneath. With NULL, they are those of the probed
	 * function's file that its code can reach in depth calls. A depth of 0 means 3.
	 */
	const char *inner;
	unsigned int depth;
	size_t max_stack_kb; /* the most of a stack that $backtrace covers, up to 256; 0 is 32 */
};

/* Without force or replace, an event whose name is taken is an error. */
struct sdtprobe_apply_opts {
	size_t size;
	bool force;   /* give the new event a suffix: _1, _2 and so on */
	bool replace; /* redefine the old event, unless it is the same; this wins over force */
	bool dry_run; /* choose the names and write the cache, but leave the kernel alone */
};

/* What has become of an event. After a dry run, it is what would be replaced or left unchanged. */
enum sdtprobe_state {
	SDTPROBE_PLANNED, /* it has not been added */
	SDTPROBE_ADDED,
	SDTPROBE_REPLACED,  /* it took the place of an event of that name */
	SDTPROBE_UNCHANGED, /* the kernel had the same event already */
	SDTPROBE_LISTED,    /* sdtprobe_list() found it in the kernel */
};

/* One probed instruction. The sites of one event have the same group and event. */
struct sdtprobe_site {
	const char *group;
	const char *event;
	/* "function+offset" or a marker; among the kernel's events also "function:line" */
	const char *point;
	const char *source;    /* if listed, the source file where DWARF has it; else NULL */
	const char *file;      /* a path or a module; NULL for the kernel itself */
	const char *arguments; /* the names of the event's fields, separated by blanks; or "" */
	/* Its line for uprobe_events or kprobe_events, which has no fields if BPF records it. */
	const char *definition;
	/* In a listing: that the file has changed, or that a killed trace left this. Else NULL. */
	const char *stale;
	const char *build_id; /* of the file, in hex; NULL if unknown */
	enum sdtprobe_state state;
	bool is_kernel;
	bool is_return; /* a return probe, or a return instruction that is probed instead of one */
	const char *asked_point;     /* in a plan: the place as typed; NULL for a wildcard */
	const char *asked_arguments; /* in a plan: the values as typed; NULL if there were none */
	const char *kind;	     /* "uprobe" or "kprobe"; if listed also "fprobe", "tprobe" */
};

typedef void sdtprobe_site_fn(const struct sdtprobe_site *site, void *data);

/* The events that some probes have resolved to, in one target or several. */
struct sdtprobe_plan;

/*
 * Parses @probe and looks at no file, so that a mistake can be reported before any slow work.
 * Malformed text gives SDTPROBE_ESYNTAX.
 */
struct sdtprobe_error *sdtprobe_check_syntax(struct sdtprobe *session, const char *probe);

/*
 * Makes an empty plan, and on success sets *@plan.
 *
 * SDTPROBE_EUSAGE:  cache is set together with unsafe, or an option does not suit the purpose.
 * SDTPROBE_ESYNTAX: sum, histogram or inner is malformed.
 */
struct sdtprobe_error *sdtprobe_plan_new(struct sdtprobe *session,
					 const struct sdtprobe_plan_opts *opts,
					 struct sdtprobe_plan **plan);

/*
 * Resolves @probe in @target, which must be of the same session, and adds its events to @plan.
 * Nothing is added to the kernel, but a session that is not offline reads from tracefs what the
 * kernel supports. @probe is not needed after the call.
 *
 * After a failure the plan is as it was, and other probes may follow. Matches of a wildcard that
 * cannot be probed are skipped with a warning, as long as one remains.
 *
 * SDTPROBE_ESYNTAX:     @probe is malformed.
 * SDTPROBE_ENOTFOUND:   the target has no such function, line, marker or variable.
 * SDTPROBE_EREFUSED:    it cannot be recorded correctly, or has more sites than max_sites.
 * SDTPROBE_EUNSAFE:     it could harm the program; see sdtprobe_plan_opts.unsafe.
 * SDTPROBE_EPERMISSION: tracefs or a file may not be read.
 * SDTPROBE_EUSAGE:      the plan has been applied; or it pairs calls, and @probe is not a whole
 *                       function; or it is for latency, and @probe has values or a condition.
 */
struct sdtprobe_error *sdtprobe_plan_add(struct sdtprobe_plan *plan, struct sdtprobe_target *target,
					 const char *probe);

/*
 * The same for a span, which counts as a call. It starts at @probe, and ends at the place @until of
 * @end_target, in the same thread or goroutine. @until may have values, which are read there.
 *
 * SDTPROBE_EUSAGE: the plan is not for calls, trees, counts or durations.
 */
struct sdtprobe_error *sdtprobe_plan_add_span(struct sdtprobe_plan *plan,
					      struct sdtprobe_target *target, const char *probe,
					      struct sdtprobe_target *end_target,
					      const char *until);

/*
 * Adds the events of @plan to the kernel, where they stay, disabled, until someone enables or
 * deletes them. A failure undoes all that was done. The kernel's refusal of one inlined copy or one
 * match of a wildcard is not a failure: that place is left out with a warning. If the plan has the
 * cache option, the cache is written first, and stays written whatever follows.
 *
 * A plan can be applied once, whether or not that succeeds. Dry runs do not count. An offline
 * session allows only a dry run, which then checks the names only against each other.
 *
 * The change is made under a lock that all users of this library share, so the call may wait. No
 * callback is made while it holds the lock. It blocks signals in the calling thread, and other
 * threads must block them too. A pending SIGINT, SIGTERM, SIGHUP, SIGQUIT or SIGPIPE that is not
 * ignored ends the wait or undoes the change, and is delivered after that. So does any other signal
 * that is fatal by default, unless it is ignored or has a handler with SA_RESTART.
 *
 * SDTPROBE_EEXISTS:      a name is taken, in the kernel or by another event of the plan.
 * SDTPROBE_EBUSY:        an event that would be replaced is in use.
 * SDTPROBE_EKERNEL:      the kernel refused a definition, or lacks that kind of probe.
 * SDTPROBE_EPERMISSION:  tracefs may not be written.
 * SDTPROBE_EINTERRUPTED: a signal came, and the kernel is as it was.
 * SDTPROBE_EUSAGE:       the plan is for a trace or has been applied, or the session is offline.
 */
struct sdtprobe_error *sdtprobe_plan_apply(struct sdtprobe_plan *plan,
					   const struct sdtprobe_apply_opts *opts);

/*
 * Calls @each for every site of @plan, event by event, in the order in which the probes were added.
 * It may be called at any time, but names and states are final only after sdtprobe_plan_apply().
 */
struct sdtprobe_error *sdtprobe_plan_sites(struct sdtprobe_plan *plan, sdtprobe_site_fn *each,
					   void *data);

/* Listing and deleting the kernel's probe events, whoever made them */

struct sdtprobe_events_opts {
	size_t size;
	const char *filter; /* each of its globs may match "group:event" or "event" */
	bool cache;	    /* act on the cache and not on the kernel; this works offline too */
	bool force;	    /* delete: disable an enabled event first */
	bool dry_run;	    /* delete: only report what would happen */
};

/* The outcome of deleting one event. */
struct sdtprobe_removal {
	const char *group;
	const char *event;
	const char *kept; /* why it is still there; NULL if it was removed */
};

typedef void sdtprobe_removal_fn(const struct sdtprobe_removal *removal, void *data);

/*
 * Calls @each for every site of the events that pass the filter, or of all events if it is NULL.
 * The kernel's come sorted by group and name. It is no error if there are none.
 *
 * SDTPROBE_ESYNTAX:     the filter is malformed.
 * SDTPROBE_EPERMISSION: tracefs may not be read.
 */
struct sdtprobe_error *sdtprobe_list(struct sdtprobe *session,
				     const struct sdtprobe_events_opts *opts,
				     sdtprobe_site_fn *each, void *data);

/*
 * Deletes the events that pass the filter, and calls @each for every one, removed or kept. Unlike
 * adding, this is not all or nothing: it goes on past a busy event, and puts nothing back. An event
 * that a trigger or a running trace uses is kept even with force.
 *
 * The lock and signals are handled as in sdtprobe_plan_apply(). @each is called once the lock has
 * been released, also when the call is about to fail.
 *
 * SDTPROBE_ENOTFOUND:    no event passes the filter.
 * SDTPROBE_EBUSY:        some events were kept, and the rest removed.
 * SDTPROBE_EINTERRUPTED: a signal came, and only the events that were reported are removed.
 * SDTPROBE_EPERMISSION:  tracefs may not be written.
 * SDTPROBE_EUSAGE:       there is no filter; "*" deletes every event.
 */
struct sdtprobe_error *sdtprobe_delete(struct sdtprobe *session,
				       const struct sdtprobe_events_opts *opts,
				       sdtprobe_removal_fn *each, void *data);

/* Something that this kernel, these privileges or this installation may or may not provide. */
struct sdtprobe_feature {
	const char *name; /* such as "uprobes" or "kernel-btf" */
	bool available;
	const char *detail; /* if available, what it gives or where it is; else how to get it */
};

typedef void sdtprobe_feature_fn(const struct sdtprobe_feature *feature, void *data);

/*
 * Calls @each for every feature. A missing one is no error. This mounts and changes nothing, but
 * reads tracefs even in an offline session. If tracefs cannot be read, the features that it would
 * show are not reported.
 */
struct sdtprobe_error *sdtprobe_features(struct sdtprobe *session, sdtprobe_feature_fn *each,
					 void *data);

/* Hits, and tallies of their counts and latencies */

#define SDTPROBE_BUCKETS 64

/* How long the calls of one function took. */
struct sdtprobe_latency {
	const char *event;	    /* the event at its entry */
	uint64_t calls;		    /* entries that were paired with a return */
	uint64_t unmatched;	    /* entries whose return was not seen */
	uint64_t unmatched_returns; /* returns whose entry was not seen */
	/* The percentiles are within 0.4%. All four are 0 if there were no calls. */
	uint64_t min_ns, p50_ns, p99_ns, max_ns;
	uint64_t histogram[SDTPROBE_BUCKETS]; /* [n] counts the calls with 2^n <= ns < 2^(n+1) */
	uint64_t total_ns;
};

/* How often one event was hit. */
struct sdtprobe_count {
	const char *event;
	uint64_t hits;
};

/* Which members of a struct sdtprobe_value hold it. Later releases may add kinds. */
enum sdtprobe_value_kind {
	SDTPROBE_VALUE_MISSING,	  /* none; flaws says why */
	SDTPROBE_VALUE_SIGNED,	  /* number, as an int64_t; label, if it is an enumerator */
	SDTPROBE_VALUE_UNSIGNED,  /* likewise as a uint64_t. Characters and addresses are these */
	SDTPROBE_VALUE_BOOL,	  /* number */
	SDTPROBE_VALUE_FLOAT,	  /* real */
	SDTPROBE_VALUE_BYTES,	  /* bytes: a string without its NUL, or what :bytes gave */
	SDTPROBE_VALUE_SEQUENCE,  /* parts: an array, a slice or a tuple */
	SDTPROBE_VALUE_RECORD,	  /* parts, which have names */
	SDTPROBE_VALUE_VARIANT,	  /* label, and one part: a sequence or a record of its fields */
	SDTPROBE_VALUE_DYNAMIC,	  /* a Go interface: label is the type of its one part */
	SDTPROBE_VALUE_NOTHING,	  /* label: nil, nullopt, nullptr or NULL */
	SDTPROBE_VALUE_BACKTRACE, /* frames, innermost first. It is cut if there may be more */
};

/* One call in a backtrace. */
struct sdtprobe_frame {
	const char *function; /* NULL if no symbol covers it */
	/*
	 * From the start of the function that holds the code. Without a symbol, the link address.
	 */
	uint64_t offset;
	const char *file;   /* a path or a module; NULL for the kernel itself, or if unknown */
	const char *source; /* the source file; NULL without debug information */
	unsigned int line;
	bool is_inlined; /* in the next frame's function */
	bool is_kernel;
};

/* The ways in which a value may fall short of the whole truth. */
enum sdtprobe_flaw {
	SDTPROBE_CUT = 1,	 /* it is longer, or has more parts, than was recorded */
	SDTPROBE_UNREADABLE = 2, /* it could not be read, or a part of it could not */
	SDTPROBE_UNVERIFIED = 4, /* it rests on what a failed read could have left too */
};

/* One recorded value of a hit, or a part of one. */
struct sdtprobe_value {
	const char *name; /* NULL for an element of a sequence */
	/* Already quoted and escaped, for a terminal or as JSON. NULL for a part. */
	const char *text;
	enum sdtprobe_value_kind kind;
	unsigned int flaws; /* enum sdtprobe_flaw, of itself and of all its parts */
	uint64_t number;
	uint64_t high; /* bits 64 to 127 of number, which has the lowest */
	double real;
	const char *label;
	const uint8_t *bytes;
	size_t byte_count;
	const struct sdtprobe_value *const *parts;
	size_t part_count;
	const struct sdtprobe_frame *const *frames;
	size_t frame_count;
};

/* Which end of a call a hit is. A trace says so only if its plan is for latency. */
enum sdtprobe_edge {
	SDTPROBE_EDGE_NONE,
	SDTPROBE_EDGE_ENTRY,
	SDTPROBE_EDGE_RETURN,
};

/* The sdtprobe_hit.flow of a CPU's idle task. All idle tasks have the tid 0, so they need one. */
#define SDTPROBE_IDLE_FLOW(cpu) (UINT64_MAX - (cpu))

/*
 * One firing of an event. A trace delivers these. A caller may also fill one in for
 * sdtprobe_tally_add(), which needs only size, event, time_ns and tid.
 */
struct sdtprobe_hit {
	size_t size;	  /* of this struct, as in options */
	uint64_t time_ns; /* from a trace, by the caller's CLOCK_MONOTONIC */
	const char *comm; /* the thread's name */
	pid_t pid;
	pid_t tid;
	const char *event; /* "group:event" */
	size_t value_count;
	const struct sdtprobe_value *const *values;
	enum sdtprobe_edge edge;
	const char *entry_event; /* with an edge: the event at the entry of the same function */
	/* What makes the call, if tid does not identify it: a goroutine or an idle task. Else 0. */
	uint64_t flow;
	/* A stack address that is equal at a call's entry and at its return; 0 if unknown. */
	uint64_t frame;
	/*
	 * The address at which the call entered the function; 0 if unknown, as from a trace. With
	 * it a tally can pass over the entries of inlined copies, which have no return.
	 */
	uint64_t entry_address;
	bool is_undecided; /* it was kept because its condition could not be worked out */
};

typedef void sdtprobe_hit_fn(const struct sdtprobe_hit *hit, void *data);
typedef void sdtprobe_count_fn(const struct sdtprobe_count *count, void *data);
typedef void sdtprobe_latency_fn(const struct sdtprobe_latency *latency, void *data);

/* Counts hits and times calls, in memory that does not grow with the number of finished calls. */
struct sdtprobe_tally;

/* Makes an empty tally, and on success sets *@tally. It works in an offline session too. */
struct sdtprobe_error *sdtprobe_tally_new(struct sdtprobe *session, struct sdtprobe_tally **tally);

/*
 * Counts @hit, which is not needed after the call. Hits must come in time order.
 *
 * A return is paired with the latest open entry of its entry_event that has the same frame and the
 * same flow or tid. Hits without an edge are paired by name: "f__return" with "f", and
 * "f__return_1" with "f_1". Whether an event is a return is decided at its first hit.
 */
struct sdtprobe_error *sdtprobe_tally_add(struct sdtprobe_tally *tally,
					  const struct sdtprobe_hit *hit);

/*
 * Calls @each_count for every event that was hit, then @each_latency for every event that is known
 * to be a function's entry, both in order of name. Either may be NULL. The tally is not reset, so
 * more hits and reports may follow. Calls that are still in progress count as unmatched.
 */
struct sdtprobe_error *sdtprobe_tally_report(struct sdtprobe_tally *tally,
					     sdtprobe_count_fn *each_count,
					     sdtprobe_latency_fn *each_latency, void *data);

/* Calls, trees and tables */

/* One call of a function, or one span. */
struct sdtprobe_call {
	uint64_t time_ns;     /* of its start, as in a hit */
	uint64_t duration_ns; /* if it is unfinished, until that was known */
	const char *comm;
	pid_t pid;
	pid_t tid;	   /* in which it started */
	uint64_t flow;	   /* as in a hit */
	const char *event; /* "group:event" */
	const char *name;  /* of the function or marker, as its source has it */
	size_t value_count;
	const struct sdtprobe_value *const *values;
	const struct sdtprobe_value *result; /* NULL if it has none, or that cannot be read */
	bool is_unfinished;		     /* its end never came */
	bool is_undecided;		     /* as in a hit */
	bool has_failed; /* its result is negative, an error pointer, a Go error or Rust's Err */

	/* The rest is for trees. At most one call of a tree has each of the two marks. */
	bool began_error;  /* the root has failed, and this is the deepest call that failed too */
	bool took_longest; /* it has the most self_ns, in a tree that a condition has picked */
	uint64_t self_ns;  /* its duration, less those of the calls beneath it */
	size_t call_count;
	const struct sdtprobe_call *const *calls; /* NULL unless it is in a tree */
	uint64_t omitted_calls; /* of a root: those left out of a tree that grew too large */
};

/* A bar of a histogram. */
struct sdtprobe_bucket {
	uint64_t least, most; /* signed, if the table's histogram is */
	uint64_t hits;
};

/* The hits or calls of one event that have the same values. */
struct sdtprobe_row {
	const char *event;
	const char *name; /* as in a call */
	size_t key_count;
	const struct sdtprobe_value *const *keys;
	uint64_t hits;
	uint64_t sum; /* it wraps at 64 bits */
	size_t bucket_count;
	const struct sdtprobe_bucket *const *buckets; /* from the first with hits to the last */
	const struct sdtprobe_latency *latency;	      /* for durations; else NULL */
};

/* What the numbers of a sum or a histogram are. */
enum sdtprobe_quantity {
	SDTPROBE_NO_QUANTITY, /* it was not asked for */
	SDTPROBE_UNSIGNED,
	SDTPROBE_SIGNED,
	SDTPROBE_NANOSECONDS,
};

/* A caller may also fill one in for sdtprobe_print_table(). */
struct sdtprobe_table {
	size_t size;	  /* of this struct, as in options */
	uint64_t time_ns; /* when it was taken, if the trace was still running; else 0 */
	size_t row_count;
	const struct sdtprobe_row *const *rows; /* the largest first: by total time, sum or hits */
	enum sdtprobe_quantity sum, histogram;
	const char *sum_text, *histogram_text; /* as they were asked for */
	uint64_t unkeyed;		       /* hits that are in no row, since it was full */
};

typedef void sdtprobe_call_fn(const struct sdtprobe_call *call, void *data);

/*
 * Traces
 *
 * A trace records in a buffer of its own, and defines its events under private names, so it can run
 * beside other tracing. It may start threads, which block all signals. Start it, read for as long
 * as is wanted, stop it, read until no more is ready, and finish it. The trace of a recording is
 * used in the same way, and touches no kernel.
 */

struct sdtprobe_trace_opts {
	size_t size;
	/* Record this process with its threads and children; 0 for all but the calling process. */
	pid_t pid;
	/*
	 * Existing events to record as well: filters or names of groups, joined by commas. Each may
	 * be followed by values, and by "if" and a condition, all over the events' fields. The
	 * values are shown in place of all the fields, or are the keys of a count.
	 */
	const char *events;
	/* The buffer for each CPU. 0 means 16 MiB, or less with over 16 CPUs or little memory. */
	size_t buffer_kb;
	bool json_values;	/* make each sdtprobe_value.text a JSON value */
	const pid_t *more_pids; /* processes to record as well as pid */
	size_t more_pid_count;
	/*
	 * Record only tasks that are in this cgroup of version 2, or in one below it. It is a
	 * folder, or a path as in /proc/PID/cgroup. This needs the BPF engine for every event.
	 */
	const char *cgroup;
	/* Leave out children. Then even before Linux 6.12, BPF sets no probe in other processes. */
	bool no_inherit;
	/* Count nothing after this many hits or calls, or after this long. 0 is no limit. */
	uint64_t max_hits, duration_ns;
	size_t max_keys; /* the most rows of a table, up to 4,194,304; 0 means 32,768 */
};

/* What became of a trace's hits. */
struct sdtprobe_trace_totals {
	uint64_t recorded;	 /* hits or calls that were delivered, or are in the table */
	uint64_t lost_in_buffer; /* dropped by a full buffer, or still unread at the end */
	uint64_t lost_in_kernel; /* hits of kprobes that the kernel missed, in any process */
	uint64_t undecided;	 /* those among the recorded that have is_undecided */
	uint64_t unfinished;	 /* those that have is_unfinished */
	uint64_t unmatched_ends; /* of calls or spans whose start was not seen */
	uint64_t unkeyed;	 /* as in the table */
	uint64_t unsummed;	 /* hits whose value for the sum or the histogram was unreadable */
};

struct sdtprobe_trace;

/*
 * Defines and enables the events of @plan, which need not have been applied, and starts recording.
 * The plan may be empty if @opts names existing events. The lock and signals are handled as in
 * sdtprobe_plan_apply().
 *
 * *@trace is set before the kernel is changed, so that a signal handler can already pass it to
 * sdtprobe_trace_abandon(). After a failure it is NULL, and what was set up has been removed.
 *
 * SDTPROBE_EKERNEL:      the kernel refused a probe, or is too old for this trace.
 * SDTPROBE_ENOTFOUND:    there is no such process or cgroup, or a filter in events matches nothing.
 * SDTPROBE_EREFUSED:     it needs tracefs, which knows neither cgroups nor pid namespaces.
 * SDTPROBE_EPERMISSION:  tracefs may not be written.
 * SDTPROBE_EINTERRUPTED: a signal came.
 * SDTPROBE_EUSAGE:       there is nothing to trace, or the session is offline.
 */
struct sdtprobe_error *sdtprobe_trace_start(struct sdtprobe_plan *plan,
					    const struct sdtprobe_trace_opts *opts,
					    struct sdtprobe_trace **trace);

/*
 * Calls @each for a batch of hits, in time order. On success *@more says whether to call again at
 * once. This never waits, so sleep a little when it is false. To get the order right across CPUs,
 * a trace that uses tracefs holds the hits of the last 200 ms back until it is stopped.
 *
 * A trace for a table must be read too, but delivers nothing, so @each may be NULL. If a key is
 * $backtrace, read every few milliseconds: until a stack has been read once, each hit copies it.
 *
 * SDTPROBE_ENOMEM: a hit may be missing. A trace for calls, trees or a table can then only be
 *                  finished.
 */
struct sdtprobe_error *sdtprobe_trace_read(struct sdtprobe_trace *trace, sdtprobe_hit_fn *each,
					   void *data, bool *more);

/*
 * The same for a plan for calls or trees: it calls @each as a call ends, or is known never to end.
 * Those that are still open come last, once the trace has been stopped.
 */
struct sdtprobe_error *sdtprobe_trace_read_calls(struct sdtprobe_trace *trace,
						 sdtprobe_call_fn *each, void *data, bool *more);

/*
 * Sets *@table to all that has been counted so far, which is lent until this is called again. It is
 * complete once the trace has been stopped and read, and can still be had when that is finished.
 *
 * SDTPROBE_EUSAGE: the plan is for neither counts nor durations.
 */
struct sdtprobe_error *sdtprobe_trace_table(struct sdtprobe_trace *trace,
					    const struct sdtprobe_table **table);

/* Whether it has reached max_hits, duration_ns or the end of its recording, and can be stopped. */
bool sdtprobe_trace_is_over(const struct sdtprobe_trace *trace);

/*
 * Stops recording, so that sdtprobe_trace_read() can deliver all that is left. A trace cannot be
 * started again, and stopping it twice does nothing.
 */
struct sdtprobe_error *sdtprobe_trace_stop(struct sdtprobe_trace *trace);

/*
 * Stops @trace if it is still recording, and removes its instance and its events. *@totals is set
 * even on failure, and is valid until the session is freed. A second call only sets it again.
 *
 * sdtprobe_free() removes a trace too, but cannot report a failure. Whatever could not be removed
 * is left for a later add or trace to remove.
 */
struct sdtprobe_error *sdtprobe_trace_finish(struct sdtprobe_trace *trace,
					     const struct sdtprobe_trace_totals **totals);

/*
 * Removes the instance and the events of @trace from within a signal handler, when the process has
 * crashed and is about to die. Close every descriptor above 2 first, since the kernel will not
 * remove an instance that has an open file. No call of this library may follow.
 */
void sdtprobe_trace_abandon(struct sdtprobe_trace *trace);

/* Printing hits, calls and tables as sdtprobe(1) does */

enum sdtprobe_format {
	SDTPROBE_TEXT,
	SDTPROBE_TABLE,	   /* the same, but with a line for each row of durations */
	SDTPROBE_JSON,	   /* an object on each line */
	SDTPROBE_FOLDED,   /* stacks, as flame-graph tools read them */
	SDTPROBE_PERFETTO, /* Trace Event JSON; not for tables */
};

struct sdtprobe_printer_opts {
	size_t size;
	/* For JSON and PERFETTO the trace must have json_values, and for the others it must not. */
	enum sdtprobe_format format;
	bool colour;	   /* use a terminal's escape sequences in text */
	uint64_t start_ns; /* the times in text count from this */
	bool omits_totals; /* and keys, from rows of durations, as the report of a recording does */
};

struct sdtprobe_printer;

/* Makes a printer for one output, and on success sets *@printer. */
struct sdtprobe_error *sdtprobe_printer_new(struct sdtprobe *session,
					    const struct sdtprobe_printer_opts *opts,
					    struct sdtprobe_printer **printer);

/*
 * Each of these sets *@text to the next part of the output, which is lent until the printer's next
 * call, and may be "". Whatever came from the traced program is escaped in it. A hit or a call must
 * be one that a trace has delivered. sdtprobe_print_end() gives what must follow the last.
 */
struct sdtprobe_error *sdtprobe_print_hit(struct sdtprobe_printer *printer,
					  const struct sdtprobe_hit *hit, const char **text);
struct sdtprobe_error *sdtprobe_print_call(struct sdtprobe_printer *printer,
					   const struct sdtprobe_call *call, const char **text);
struct sdtprobe_error *sdtprobe_print_table(struct sdtprobe_printer *printer,
					    const struct sdtprobe_table *table, const char **text);
struct sdtprobe_error *sdtprobe_print_end(struct sdtprobe_printer *printer, const char **text);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
