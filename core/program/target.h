/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * What is probed. A target is one file, the kernel, or one module, and offers its symbols and
 * debug information, each read on first use. What the user names may mean several targets, such
 * as all the files of a process, and is a target set.
 */
#pragma once

#include "base/match.h"
#include "model/plan.h"
#include "program/btf/btf.h"
#include "program/code/linkage.h"
#include "program/code/program.h"
#include "program/dwarf/debuginfo.h"

struct target;
struct function_table;
struct loader;
struct process;

/*
 * The descriptor of a kind of target. There are two: a program or library, and the kernel or a
 * module. Ask for the trait that is meant, and keep target->is_kernel for what follows from the
 * address space or from the kind of probe, kprobe or uprobe.
 */
struct target_kind {
	/*
	 * The kernel refuses a place in itself where a probe would do harm, so our safety checks
	 * are not needed. A uprobe goes wherever it is told.
	 */
	bool vets_probes;
	/* Its file does not show the instructions that run. */
	bool patches_own_code;
	/* A site is named by its offset in the file, and not by a symbol. */
	bool has_file_offsets;
	/* It reaches other files through a PLT and a GOT. */
	bool has_linkage_tables;
	/* A variable that is named to it is looked up when the probe is added, in every module. */
	bool looks_up_symbols;
	bool has_markers;
	bool has_system_calls;
	/* A negative result is an errno, and a pointer may be one too. */
	bool encodes_errors;
	/* Every function is taken for C, whatever its name or its DWARF says. */
	bool is_all_c;

	/*
	 * Fills in how @site->address is named to the kernel: by a file offset, or by a symbol.
	 * Fails if a probe there would be refused or could not work. @is_unsafe skips the checks
	 * against the running kernel or process.
	 */
	err_t (*locate)(struct target *target, struct site *site, bool is_unsafe);
	/* Gives an expression for the run-time address of the data that was linked at @address. */
	err_t (*find_data)(struct arena *arena, struct target *target, vaddr_t address,
			   const struct expr **live_address);
	/* Finds a function's prototype without DWARF. NULL if the target has no other source. */
	err_t (*prototype)(struct target *target, const struct symbol *function,
			   struct prototype *prototype);
	/* Likewise for a type or an enumerator. */
	struct named_type (*find_name)(struct target *target, const struct type_query *query);
};

struct target {
	const struct target_kind *kind;
	const struct context *context;
	const char *name; /* for messages */
	bool is_kernel;
	/* Another build of the target before it. The processor decides which is loaded. */
	bool is_variant;
	const struct process *process; /* the process to be probed, if it maps the file */
	const struct arch *arch;
	struct machine machine;
	struct program *program;    /* NULL for a kernel known only by kallsyms */
	struct symbols *listed;	    /* the symbols from kallsyms, in that case */
	struct debug_search *debug; /* the search for DWARF; if NULL, the program's is used */
	struct probed_file file;
	/* The rest is filled in on first use. */
	struct debuginfo *debuginfo;
	const char *debuginfo_problem; /* why it could not be opened, or NULL */
	bool tried_debuginfo;
	struct symbol_refs mangled;
	const struct function_table *go_table;
	bool has_mangled, has_go_table, is_checked_for_moving;
};

struct targets VEC(struct target *);

struct target_set {
	struct targets all;
	const char *group; /* of its events; NULL where each target has its own */
	/* Other targets that may define a name: needed libraries, or loaded modules. */
	struct targets (*others)(struct target_set *set, const char *name);
	bool others_count_too; /* search the others even if the set itself has the name */
	/*
	 * For a name that was not found: offers the names of the others' functions to @near, and
	 * returns a phrase for the others, such as "its loaded modules", or NULL.
	 */
	const char *(*suggest_from_others)(struct target_set *set, struct suggestions *near);
	const char *label;	       /* a command, as it was typed; else NULL */
	struct loader *loader;	       /* of the program whose libraries the others are */
	const struct process *process; /* or NULL */
	bool follows_process;	       /* its hits are wanted, and not just its view of the files */
	struct targets needed;	       /* the libraries, found when first asked for */
	struct programs neighbours;    /* see target_set_neighbours() */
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
/* The function symbols that have mangled C++ or Rust names. */
const struct symbol_refs *target_mangled(struct target *target);
/* Go's own table of functions. NULL unless it is a Go program. */
const struct function_table *target_go_table(struct target *target);
/* The source file that the symbol table gives for a local symbol, or NULL. @symbol may be NULL. */
const char *target_source_of_symbol(const struct target *target, const struct symbol *symbol);
struct plt_stubs target_plt_stubs(struct target *target);
/* The GOT slot through which it reaches another file's variable, or NULL. */
const struct slot *target_got_slot(struct target *target, const char *variable);
/* NULL if there is none, or if it is damaged; target_lacks_debuginfo() then says which. */
struct debuginfo *target_debuginfo(struct target *target);
/* The error for something that needed debug information and did not find it. */
MUST_CHECK err_t target_lacks_debuginfo(struct target *target);
/* As source_name(), but what does not demangle is taken from the debug information. */
const char *target_function_name(struct arena *arena, struct target *target,
				 const struct symbol *symbol, bool with_signature);
/* "function+offset", or NULL. The offset is left out if it is 0 and @is_brief. */
const char *target_describe(struct arena *arena, struct target *target, vaddr_t address,
			    bool is_brief);
/*
 * Fills in target->file.functions, with which a note lets the plugin name the addresses in a
 * recording. Does nothing for the kernel.
 */
void target_list_functions(struct target *target);
/* How to unwind the frame at @address, by Go's own table or by DWARF. False if neither says. */
bool target_unwind_rule(struct target *target, vaddr_t address, struct unwind_rule *rule);
/* Every site of a plan has its target's own file. */
static inline struct target *target_of_file(struct probed_file *file)
{
	return (struct target *)((char *)file - offsetof(struct target, file));
}

/* The default group for a file's events: probe_libc for libc.so.6. */
const char *group_for_file(struct arena *arena, const char *path);
const char *group_for_target(struct arena *arena, const struct target_set *set,
			     const struct target *target);

/*
 * Makes a target of a program or library. @reach is a path that leads to the file from our root, in
 * case its own does not, and may be NULL.
 */
struct target *user_target_new(struct binary *binary, const char *reach);
/* Fills @set with the file, the process or the command that @opts names. */
err_t open_user_targets(const struct context *context, const struct sdtprobe_target_opts *opts,
			struct target_set *set);
/*
 * The files that are known to be loaded in one process with those of a user set, and whose code can
 * therefore make a return probe unsafe. The set's own files may be among them.
 */
const struct programs *target_set_neighbours(struct target_set *set);
