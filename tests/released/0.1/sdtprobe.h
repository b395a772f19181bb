/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * libsdtprobe: function names, source lines and SDT markers become trace events.
 * libsdtprobe(3) describes every call.
 *
 * - A call that can fail returns an error, or NULL for success. Nothing prints or exits.
 * - Targets and plans belong to their session, and end with it. One thread uses a session at a
 * time.
 * - Options start with their size (use SDTPROBE_OPTS), and may be NULL for the defaults.
 * - Results are lent to a callback until it returns. Options and results only grow at their ends.
 * - Strings come from files that nobody vouches for: escape them before printing.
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

#define SDTPROBE_VERSION "0.1.0"

/* SDTPROBE_OPTS(sdtprobe_target_opts, opts, .file = "libc"); */
#define SDTPROBE_OPTS(type, name, ...) \
	struct type name = { .size = sizeof(struct type), __VA_ARGS__ }

/* Errors */

enum sdtprobe_code {
	SDTPROBE_ESYNTAX = 1,  /* malformed probe, line or filter text */
	SDTPROBE_EUSAGE,       /* options that do not go together */
	SDTPROBE_ENOTFOUND,    /* no such file, function, line, variable or event */
	SDTPROBE_EREFUSED,     /* it exists, but cannot be recorded truly */
	SDTPROBE_EUNSAFE,      /* it could harm the probed program */
	SDTPROBE_EEXISTS,      /* the event's name is taken */
	SDTPROBE_EBUSY,	       /* the event is in use */
	SDTPROBE_EPERMISSION,  /* privileges are lacking */
	SDTPROBE_EFILE,	       /* a damaged or unsuitable file */
	SDTPROBE_EKERNEL,      /* the kernel refused, or lacks support */
	SDTPROBE_ESYSTEM,      /* another system call failed */
	SDTPROBE_EINTERRUPTED, /* a signal arrived, and the change was undone */
	SDTPROBE_ENOMEM,
};

struct sdtprobe_error;

enum sdtprobe_code sdtprobe_error_code(const struct sdtprobe_error *error);
const char *sdtprobe_error_message(const struct sdtprobe_error *error);
const char *sdtprobe_error_hint(const struct sdtprobe_error *error); /* what to try, or NULL */
void sdtprobe_error_free(struct sdtprobe_error *error);

/* Sessions */

enum sdtprobe_level {
	SDTPROBE_WARNING,  /* the recording will lack something */
	SDTPROBE_NOTE,	   /* a choice was made for the user */
	SDTPROBE_DETAIL,   /* how the answer was found */
	SDTPROBE_PROGRESS, /* a download's state; replaces the last one, and "" ends them */
};

struct sdtprobe_opts {
	size_t size;
	void (*on_message)(enum sdtprobe_level level, const char *text, void *data);
	void *message_data;
	const char *const *debug_dirs; /* ends with NULL */
	const char *symfs;	       /* a root folder to look for debug files in first */
	const char *source_dir;
	const char *vmlinux;
	bool offline;  /* never consult tracefs; with vmlinux, not the running kernel either */
	bool for_boot; /* the definitions are for boot time, when init code is still there */
};

struct sdtprobe;

/* The strings in @opts must outlive the session. */
struct sdtprobe_error *sdtprobe_new(const struct sdtprobe_opts *opts, struct sdtprobe **session);
void sdtprobe_free(struct sdtprobe *session);

/* Targets. With neither file nor pid, the target is the kernel or its module. */

struct sdtprobe_target_opts {
	size_t size;
	const char *file;    /* a path, a command or a library's short name */
	const char *module;  /* a kernel module's name or path */
	pid_t pid;	     /* the files that this process maps; file picks one */
	pid_t namespace_pid; /* find file as this process would */
};

struct sdtprobe_target;

struct sdtprobe_error *sdtprobe_target_open(struct sdtprobe *session,
					    const struct sdtprobe_target_opts *opts,
					    struct sdtprobe_target **target);

/* Looking around. A filter is globs joined by ! & | ( ), or NULL for the default. */

struct sdtprobe_list_opts {
	size_t size;
	const char *filter;
	bool raw_names; /* functions: do not demangle */
	bool externs;	/* variables: globals too */
	bool ranges;	/* variables: with their ranges */
	bool no_inlines;
};

struct sdtprobe_function {
	const char *name; /* can be given back as a probe */
	const char *file;
};

struct sdtprobe_marker_argument {
	const char *operand;
	const char *type;
	const char *unavailable; /* why it cannot be fetched, or NULL */
};

struct sdtprobe_marker {
	const char *provider;
	const char *name;
	const char *file;
	const char *function; /* "name+offset", or NULL */
	uint64_t address;
	uint64_t offset;
	uint64_t semaphore_offset; /* 0 for none */
	size_t argument_count;
	const struct sdtprobe_marker_argument *const *arguments;
};

struct sdtprobe_line {
	const char *function; /* NULL when a file was asked for */
	const char *path;
	unsigned int line;
	unsigned int function_line; /* the line that relative numbers count from */
	const char *text;	    /* NULL without the source file */
	bool can_probe;
	bool starts_listing;
};

struct sdtprobe_variable {
	const char *name;
	const char *type;
	const char *unavailable; /* why it cannot be fetched here, or NULL */
	const char *ranges;	 /* "function+[from-to,...]", or NULL */
	bool is_extern;
};

struct sdtprobe_scope {
	const char *place; /* "function+offset" */
	const char *file;
	size_t variable_count;
	const struct sdtprobe_variable *const *variables;
};

typedef void sdtprobe_function_fn(const struct sdtprobe_function *function, void *data);
typedef void sdtprobe_marker_fn(const struct sdtprobe_marker *marker, void *data);
typedef void sdtprobe_line_fn(const struct sdtprobe_line *line, void *data);
typedef void sdtprobe_scope_fn(const struct sdtprobe_scope *scope, void *data);

struct sdtprobe_error *sdtprobe_functions(struct sdtprobe_target *target,
					  const struct sdtprobe_list_opts *opts,
					  sdtprobe_function_fn *each, void *data);
struct sdtprobe_error *sdtprobe_markers(struct sdtprobe_target *target,
					const struct sdtprobe_list_opts *opts,
					sdtprobe_marker_fn *each, void *data);
struct sdtprobe_error *sdtprobe_lines(struct sdtprobe_target *target, const char *range,
				      sdtprobe_line_fn *each, void *data);
struct sdtprobe_error *sdtprobe_variables(struct sdtprobe_target *target, const char *point,
					  const struct sdtprobe_list_opts *opts,
					  sdtprobe_scope_fn *each, void *data);

/* Plans: probes are resolved one by one, and reach the kernel together or not at all. */

enum sdtprobe_purpose {
	SDTPROBE_FOR_EVENTS,
	SDTPROBE_FOR_TRACE,   /* a probe without arguments shows its parameters */
	SDTPROBE_FOR_LATENCY, /* each function gets an entry and a return probe */
};

struct sdtprobe_plan_opts {
	size_t size;
	enum sdtprobe_purpose purpose;
	size_t max_sites; /* for each probe; 0 means 10,000 */
	bool no_inlines;
	bool unsafe;
	bool cache; /* keep the results, by build id, for machines without debug information */
};

struct sdtprobe_apply_opts {
	size_t size;
	bool force;   /* a taken name gets a suffix */
	bool replace; /* a taken name is redefined */
	bool dry_run;
};

enum sdtprobe_state {
	SDTPROBE_PLANNED,
	SDTPROBE_ADDED,
	SDTPROBE_REPLACED,
	SDTPROBE_UNCHANGED,
	SDTPROBE_LISTED,
};

/* One place of an event. */
struct sdtprobe_site {
	const char *group;
	const char *event;
	const char *point;	/* "function+offset", a marker, or "function:line" */
	const char *source;	/* the source file of a "function:line" point, or NULL */
	const char *file;	/* a path or a module; NULL for the kernel itself */
	const char *arguments;	/* their names, or "" */
	const char *definition; /* the kernel's line */
	const char *stale;	/* how the file has changed under the probe, or NULL */
	const char *build_id;	/* or NULL */
	enum sdtprobe_state state;
	bool is_kernel;
	bool is_return;
	const char *asked_point;     /* in a plan: as it was typed; NULL for a wildcard's match */
	const char *asked_arguments; /* likewise; NULL if none were */
};

typedef void sdtprobe_site_fn(const struct sdtprobe_site *site, void *data);

struct sdtprobe_plan;

/* Looks at no file. */
struct sdtprobe_error *sdtprobe_check_syntax(struct sdtprobe *session, const char *probe);
struct sdtprobe_error *sdtprobe_plan_new(struct sdtprobe *session,
					 const struct sdtprobe_plan_opts *opts,
					 struct sdtprobe_plan **plan);
struct sdtprobe_error *sdtprobe_plan_add(struct sdtprobe_plan *plan, struct sdtprobe_target *target,
					 const char *probe);
struct sdtprobe_error *sdtprobe_plan_apply(struct sdtprobe_plan *plan,
					   const struct sdtprobe_apply_opts *opts);
struct sdtprobe_error *sdtprobe_plan_sites(struct sdtprobe_plan *plan, sdtprobe_site_fn *each,
					   void *data);

/* The kernel's events, whoever made them; or the cache's. */

struct sdtprobe_events_opts {
	size_t size;
	const char *filter; /* over "group:event" and "event" */
	bool cache;
	bool force;   /* delete: disable first */
	bool dry_run; /* delete */
};

struct sdtprobe_removal {
	const char *group;
	const char *event;
	const char *kept; /* why it is still there, or NULL */
};

typedef void sdtprobe_removal_fn(const struct sdtprobe_removal *removal, void *data);

struct sdtprobe_error *sdtprobe_list(struct sdtprobe *session,
				     const struct sdtprobe_events_opts *opts,
				     sdtprobe_site_fn *each, void *data);
struct sdtprobe_error *sdtprobe_delete(struct sdtprobe *session,
				       const struct sdtprobe_events_opts *opts,
				       sdtprobe_removal_fn *each, void *data);

struct sdtprobe_feature {
	const char *name;
	bool available;
	const char *detail; /* what it gives, or how to mend the lack */
};

typedef void sdtprobe_feature_fn(const struct sdtprobe_feature *feature, void *data);

struct sdtprobe_error *sdtprobe_features(struct sdtprobe *session, sdtprobe_feature_fn *each,
					 void *data);

/* Counts and latencies of hits, in bounded memory */

#define SDTPROBE_BUCKETS 64

struct sdtprobe_latency {
	const char *event;
	uint64_t calls;
	uint64_t unmatched;	    /* entries whose return was not seen */
	uint64_t unmatched_returns; /* returns whose entry was not seen */
	uint64_t min_ns, p50_ns, p99_ns, max_ns;
	uint64_t histogram[SDTPROBE_BUCKETS]; /* [n] counts 2^n <= ns < 2^(n+1) */
};

struct sdtprobe_count {
	const char *event;
	uint64_t hits;
};

struct sdtprobe_value {
	const char *name;
	const char *text; /* already quoted and escaped, for a terminal or as JSON */
};

enum sdtprobe_edge {
	SDTPROBE_EDGE_NONE,
	SDTPROBE_EDGE_ENTRY,
	SDTPROBE_EDGE_RETURN,
};

/* The idle task of every CPU has the id 0. */
#define SDTPROBE_IDLE_FLOW(cpu) (UINT64_MAX - (cpu))

struct sdtprobe_hit {
	size_t size; /* callers of sdtprobe_tally_add() make their own */
	uint64_t time_ns;
	const char *comm;
	pid_t pid;
	pid_t tid;
	const char *event; /* "group:event" */
	size_t value_count;
	const struct sdtprobe_value *const *values;
	enum sdtprobe_edge edge;
	const char *entry_event; /* of a return: the event that it pairs with */
	uint64_t flow;		 /* the thread or goroutine, when it is not tid */
	uint64_t frame;		 /* equal at a call's entry and return; 0 if unknown */
};

typedef void sdtprobe_hit_fn(const struct sdtprobe_hit *hit, void *data);
typedef void sdtprobe_count_fn(const struct sdtprobe_count *count, void *data);
typedef void sdtprobe_latency_fn(const struct sdtprobe_latency *latency, void *data);

struct sdtprobe_tally;

struct sdtprobe_error *sdtprobe_tally_new(struct sdtprobe *session, struct sdtprobe_tally **tally);
struct sdtprobe_error *sdtprobe_tally_add(struct sdtprobe_tally *tally,
					  const struct sdtprobe_hit *hit);
struct sdtprobe_error *sdtprobe_tally_report(struct sdtprobe_tally *tally,
					     sdtprobe_count_fn *each_count,
					     sdtprobe_latency_fn *each_latency, void *data);

/* Tracing, in a private instance and under private names */

struct sdtprobe_trace_opts {
	size_t size;
	pid_t pid;	    /* with its threads and children; 0 for the whole system */
	const char *events; /* existing events to add: a filter, or filters joined by commas */
	size_t buffer_kb;   /* for each CPU; 0 for the default */
	bool json_values;
};

struct sdtprobe_trace_totals {
	uint64_t recorded;
	uint64_t lost_in_buffer; /* no room, or left unread */
	uint64_t lost_in_kernel; /* kprobes that the kernel could not run */
};

struct sdtprobe_trace;

struct sdtprobe_error *sdtprobe_trace_start(struct sdtprobe_plan *plan,
					    const struct sdtprobe_trace_opts *opts,
					    struct sdtprobe_trace **trace);
/* Delivers a batch of hits in time order. Sets *more if another batch is ready at once. */
struct sdtprobe_error *sdtprobe_trace_read(struct sdtprobe_trace *trace, sdtprobe_hit_fn *each,
					   void *data, bool *more);
/* Stops recording. Further reads drain what is left. */
struct sdtprobe_error *sdtprobe_trace_stop(struct sdtprobe_trace *trace);
/* Removes the instance and its events; sdtprobe_free() does so too, but cannot report. */
struct sdtprobe_error *sdtprobe_trace_finish(struct sdtprobe_trace *trace,
					     const struct sdtprobe_trace_totals **totals);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
