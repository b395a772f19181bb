/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The kernel and its modules as targets. */
#pragma once

#include "program/kallsyms.h"
#include "program/target.h"

struct kernel_target;

/* One for each session. */
struct kernel {
	const struct context *context;
	const char *tracefs_path; /* which lists what can be traced; NULL until connected */
	bool is_running;	  /* false when resolving for another machine's vmlinux */
	const char *release;
	bool has_sought_vmlinux, has_vmlinux;
	struct kallsyms *kallsyms;
	struct kernel_target *core;
	struct map modules;
};

struct kernel_target {
	struct target target;
	struct kernel *kernel;
	const char *module; /* NULL for the core */
	struct btf_info *btf;
	vaddr_t text; /* the address of _text among its symbols, or 0 */
};

err_t open_kernel_targets(struct kernel *kernel, const char *module, struct target_set *set);
err_t kernel_symbols(struct kernel *kernel, struct kallsyms **kallsyms);
err_t kernel_core(struct kernel *kernel, struct kernel_target **core);
/* Whether one was given or is installed. Reads no symbols, and downloads nothing. */
bool kernel_has_vmlinux(struct kernel *kernel);
/* By name or by path. */
err_t kernel_module(struct kernel *kernel, const char *name, struct kernel_target **module);
/* Refuses an @SYMBOL that the running kernel would look up by itself, and read wrongly. */
err_t kernel_check_variable(struct target *target, const char *name);

extern const struct target_ops kernel_ops;
