/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * The kernel and its modules as targets. Each is read from its ELF file if one is found, and
 * otherwise known by /proc/kallsyms and BTF. kernel_targets.c opens them, and kernel_target.c
 * has their operations.
 */
#pragma once

#include "program/kallsyms.h"
#include "program/target.h"

struct kernel_target;

/* What is known of the kernel. A session has one, and fills it in as it is needed. */
struct kernel {
	const struct context *context;
	const char *tracefs_path; /* which lists what can be traced; NULL until connected */
	bool is_running;	  /* false when resolving for another machine's vmlinux */
	const char *release;	  /* as uname -r gives it */
	bool has_sought_vmlinux, has_vmlinux;
	struct kallsyms *kallsyms;
	struct kernel_target *core; /* the kernel without its modules */
	struct map modules; /* struct kernel_target, by the name or path that was asked for */
};

struct kernel_target {
	struct target target; /* first, so that a pointer to it can be cast back */
	struct kernel *kernel;
	const char *module; /* NULL for the core */
	struct btf_info *btf;
	vaddr_t text; /* the address of _text among its symbols, or 0 */
};

/* Fills @set with that module, or with the core kernel if @module is NULL. */
err_t open_kernel_targets(struct kernel *kernel, const char *module, struct target_set *set);
/* /proc/kallsyms, which is read on the first call. */
err_t kernel_symbols(struct kernel *kernel, struct kallsyms **kallsyms);
err_t kernel_core(struct kernel *kernel, struct kernel_target **core);
/* Whether a vmlinux was given or is installed. Reads no symbols, and downloads nothing. */
bool kernel_has_vmlinux(struct kernel *kernel);
/* Opens a module, once. @name is its name or the path of its file. */
err_t kernel_module(struct kernel *kernel, const char *name, struct kernel_target **module);
/* The address of an @SYMBOL; if it is per-CPU, that of the running CPU's copy. */
const struct expr *kernel_variable(struct arena *arena, struct target *target, const char *name);

extern const struct target_kind kernel_kind;
/* The build id of a loaded module, or of the kernel if @module is NULL. NULL if it is not shown. */
const char *running_build_id(struct arena *arena, const char *module);
