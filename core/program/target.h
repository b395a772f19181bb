/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * What is probed. A target is one file, the kernel, or one module; what the user names may stand
 * for several. Kernel and user targets differ only in the operations below.
 */
#pragma once

#include "base/match.h"
#include "model/plan.h"
#include "program/btf/btf.h"
#include "program/code/program.h"
#include "program/dwarf/debuginfo.h"

struct target;
struct function_table;
struct loader;
struct process;

struct target_ops {
	/* Fills in how the kernel is told of @site->address, or says why it would refuse. */
	err_t (*locate)(struct target *target, struct site *site, bool is_unsafe);
	/* Where the data that was linked at @address is while the target runs. */
	err_t (*find_data)(struct arena *arena, struct target *target, vaddr_t address,
			   const struct expr **live_address);
	/* For a target without DWARF. NULL if there is no such source of types. */
	err_t (*prototype)(struct target *target, const struct symbol *function,
			   struct prototype *prototype);
};

struct target {
	const struct target_ops *ops;
	const struct context *context;
	const char *name; /* for messages */
	bool is_kernel;
	bool is_variant; /* another build of the target before it; the processor decides which runs
			  */
	const struct process *process; /* that is to be probed and maps it, or NULL */
	const struct arch *arch;
	struct machine machine;
	struct program *program; /* NULL for a kernel known only by kallsyms */
	struct symbols *listed;	 /* in that case */
	struct debug_search *debug;
	struct probed_file file;
	struct debuginfo *debuginfo;
	const char *debuginfo_problem;
	bool tried_debuginfo;
	struct symbol_refs mangled;
	const struct function_table *go_table;
	bool has_mangled, has_go_table, is_checked_for_moving;
};

struct targets VEC(struct target *);

struct target_set {
	struct targets all;
	const char *group; /* NULL where each target has its own */
	/* Other targets that may define a name: needed libraries, or loaded modules. */
	struct targets (*others)(struct target_set *set, const char *name);
	bool others_count_too; /* even if the name is found in the set itself */
	/* Offers the names of the others' functions, and says what those others are, or NULL. */
	const char *(*survey_others)(struct target_set *set, struct suggestions *near);
	const char *label;	       /* a command, as it was typed; else NULL */
	struct loader *loader;	       /* of the program whose libraries the others are */
	const struct process *process; /* or NULL */
	bool follows_process;	       /* as against only finding files as it would */
	struct targets needed;	       /* found when first asked for */
	struct programs neighbours;    /* likewise */
	bool has_needed, has_neighbours;
	struct strings unreadable; /* why some of its files could not be opened */
};

/* A set of several is either the builds of one library, or a process's program and libraries. */
static inline bool target_set_has_variants(const struct target_set *set)
{
	return set->all.count > 1 && set->all.at[1]->is_variant;
}

static inline bool target_set_has_libraries(const struct target_set *set)
{
	return set->all.count > 1 && !target_set_has_variants(set);
}

struct symbols *target_symbols(struct target *target);
/* Those with C++ or Rust names. */
const struct symbol_refs *target_mangled(struct target *target);
/* NULL unless it is a Go program. */
const struct function_table *target_go_table(struct target *target);
/* NULL if there is none, or if it is damaged; target_lacks_debuginfo() then says which. */
struct debuginfo *target_debuginfo(struct target *target);
MUST_CHECK err_t target_lacks_debuginfo(struct target *target);
/* As source_name(), but what does not demangle is taken from the debug information. */
const char *target_function_name(struct arena *arena, struct target *target,
				 const struct symbol *symbol, bool with_signature);
/* "function+offset", or NULL. The offset is left out if it is 0 and @is_brief. */
const char *target_describe(struct arena *arena, struct target *target, vaddr_t address,
			    bool is_brief);
/* Fills in target->file.functions. */
void target_list_functions(struct target *target);
/* probe_libc for libc.so.6 */
const char *group_for_file(struct arena *arena, const char *path);
const char *group_for_target(struct arena *arena, const struct target_set *set,
			     const struct target *target);

/* @reach is a path that leads to it from our root, if its own may not. */
struct target *user_target_new(struct binary *binary, const char *reach);
/* A file, a process or a command. */
err_t open_user_targets(const struct context *context, const struct sdtprobe_target_opts *opts,
			struct target_set *set);
/* The files that are known to share a process with a user set's. Its own may be among them. */
const struct programs *target_set_neighbours(struct target_set *set);
