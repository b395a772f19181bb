// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * By default these are found by following direct calls and tail calls from the root's code, breadth
 * first. A call through a pointer shows nothing, and one into another file is not followed. A
 * filter picks them by name instead: from the root's file, and from the functions that it imports.
 */
#include "resolve/place/callees.h"

#include "program/code/calls.h"
#include "program/elf/names.h"
#include "program/kernel_code.h"
#include "syntax/filter.h"

#define USUAL_DEPTH 3

/* The kernel calls these from everywhere. They would slow the machine, and explain nothing. */
static const char *const kernel_primitives[] = {
	"_raw_*",	 "*spin_*lock*",   "rcu_*",	     "__rcu_*",	  "preempt_*",
	"migrate_*",	 "__cond_resched", "__x86_*",	     "__SCT__*",  "__fentry__",
	"__local_bh_*",	 "bpf_*",	   "_printk",	     "panic",	  "__stack_chk_fail",
	"__warn_printk", "dump_stack",	   "*fortify_panic", "__ubsan_*", NULL
};

/* What compilers call of their own accord. Most of it keeps to no calling convention. */
static const char *const compiler_helpers[] = { "__x86.*",
						"__x86_*_thunk*",
						"__llvm_retpoline*",
						"__stack_chk_fail*",
						"__morestack*",
						"__aarch64_*",
						"OUTLINED_FUNCTION_*",
						"__rust_probestack",
						NULL };

/* Go's runtime moves the stack and ends the goroutine in such calls, and assembly has no g. */
static const char *const go_runtime[] = { "runtime.*", "runtime/*", "*.abi0", NULL };

struct finder {
	struct resolver *resolver;
	struct target *target;
	struct map seen; /* the functions of that target, by their addresses */
	struct map by_name;
	struct subjects *found;
	struct kernel_code *kernel_code; /* opened when it is first needed */
};

static void add_function(struct finder *finder, struct target *target, const struct symbol *symbol)
{
	struct resolver *resolver = finder->resolver;
	struct arena *arena = resolver->arena;
	const char *name = generic_name(arena, target_function_name(arena, target, symbol, false));
	const char *group = group_for_target(arena, resolver->targets, target);
	size_t **index = (size_t **)map_place(arena, &finder->by_name,
					      text_format(arena, "%s %s", group, name));
	vaddr_t entry = symbol_entry(symbol);

	if (!*index) {
		*index = arena_make(arena, size_t, finder->found->count);
		vec_push(arena, finder->found, (struct subject){ .name = name, .group = group });
	}
	vec_push(arena, &finder->found->at[**index].spots,
		 (struct spot){ .kind = SPOT_ENTRY,
				.target = target,
				.address = entry,
				.entry = entry,
				.symbol = symbol });
}

/* A call that enters a later part of a function has been counted as one of its first part. */
static bool is_whole_function(const struct symbol *symbol)
{
	enum part_kind kind;

	split_suffixes(symbol->name, &kind);
	return symbol->kind == SYMBOL_FUNCTION && kind <= PART_CLONE;
}

static bool is_machinery(const struct target *target, const struct symbol *symbol)
{
	const char *const *pattern = target->is_kernel		   ? kernel_primitives
				     : target->program->go_version ? go_runtime
								   : compiler_helpers;

	while (*pattern && !glob_matches(*pattern, symbol->name))
		pattern++;
	return *pattern;
}

static err_t find_callees(struct finder *finder, struct arena *scratch,
			  const struct symbol *function, struct addresses *callees)
{
	struct target *target = finder->target;
	struct body body;

	if (target->is_kernel && !target->program) {
		if (!finder->kernel_code)
			TRY(kernel_code_open(finder->resolver->arena, target->arch,
					     &finder->kernel_code));
		*callees = kernel_code_targets(scratch, finder->kernel_code, function);
		return NULL;
	}
	if (body_read(scratch, target->program, function->address, NULL, &body))
		vec_each(each, &body.instructions)
			if (each->flow != FLOW_NEXT && !ranges_contain(&body.ranges, each->target))
				vec_push(scratch, callees,
					 callee_of(target->program, each).address);
	return NULL;
}

/* Adds the functions that @caller calls, and that are new, to @next. */
static err_t add_callees(struct finder *finder, const struct symbol *caller,
			 struct symbol_refs *next)
{
	struct arena *arena = finder->resolver->arena;
	struct addresses callees = {};
	SCRATCH(scratch, arena);

	TRY(find_callees(finder, scratch, caller, &callees));
	vec_each(address, &callees) {
		const struct symbol *callee =
			*address ? symbols_function_at(target_symbols(finder->target), *address)
				 : NULL;

		if (!callee || is_machinery(finder->target, callee) ||
		    !set_add_number(arena, &finder->seen, callee->address))
			continue;
		if (is_whole_function(callee)) {
			add_function(finder, finder->target, callee);
			vec_push(arena, next, callee);
		} else {
			TRY(add_callees(finder, callee, next));
		}
	}
	return NULL;
}

static err_t add_reachable(struct finder *finder, struct symbol_refs callers)
{
	for (unsigned int left = finder->resolver->opts.depth ?: USUAL_DEPTH; left--;) {
		struct symbol_refs next = {};

		vec_each(caller, &callers) {
			err_t error = add_callees(finder, *caller, &next);

			if (error)
				return with_hint(error,
						 "%s names the functions beneath without that",
						 option_name(finder->resolver->context,
							     "sdtprobe_plan_opts.inner"));
		}
		callers = next;
	}
	return NULL;
}

static bool passes(struct finder *finder, const struct filter *filter, const struct symbol *symbol)
{
	SCRATCH(scratch, finder->resolver->arena);

	return is_whole_function(symbol) &&
	       filter_passes(filter, symbol->name,
			     generic_name(scratch, source_name(scratch, symbol->name, false)));
}

/* As the loader would, this takes an import from the first library that exports it. */
static void add_imports(struct finder *finder, const struct filter *filter)
{
	struct target_set *set = finder->resolver->targets;
	struct targets libraries =
		target_set_has_libraries(set) || !set->others ? set->all : set->others(set, "");

	vec_each(name, &target_symbols(finder->target)->imports) {
		if (!passes(finder, filter, &(struct symbol){ .name = *name }))
			continue;
		vec_each(library, &libraries) {
			struct symbol_refs all = symbols_with_stem(target_symbols(*library), *name);
			const struct symbol **symbol = vec_find(
				each, &all,
				(*each)->is_exported && equal((*each)->name, *name) &&
					(!(*each)->version || (*each)->is_default_version));

			if (symbol && is_whole_function(*symbol))
				add_function(finder, *library, *symbol);
			if (symbol)
				break;
		}
	}
}

static err_t add_named(struct finder *finder, const char *text)
{
	struct arena *arena = finder->resolver->arena;
	const struct symbols *symbols = target_symbols(finder->target);
	const struct filter *filter;

	TRY(parse_filter(arena, text, &filter));
	vec_each(symbol, &symbols->all)
		if (passes(finder, filter, symbol) &&
		    set_add_number(arena, &finder->seen, symbol->address))
			add_function(finder, finder->target, symbol);
	if (!finder->target->is_kernel)
		add_imports(finder, filter);
	return NULL;
}

/*
 * The functions that hold the roots' spots in finder->target. Those that are roots count as seen.
 */
static struct symbol_refs functions_around(struct finder *finder, const struct subjects *roots)
{
	struct arena *arena = finder->resolver->arena;
	struct symbol_refs around = {};

	vec_each(root, roots) {
		vec_each(spot, &root->spots) {
			const struct symbol *symbol =
				spot->target == finder->target
					? symbols_function_at(target_symbols(spot->target),
							      spot->address)
					: NULL;

			if (symbol && set_add_number(arena, &finder->seen, symbol->address))
				vec_push(arena, &around, symbol);
		}
	}
	return around;
}

err_t find_functions_beneath(struct resolver *resolver, const struct subjects *roots,
			     struct subjects *found)
{
	struct finder finder = { .resolver = resolver, .found = found };
	const char *inner = resolver->opts.inner;
	struct map targets = {};

	*found = (struct subjects){};
	vec_each(root, roots) {
		vec_each(spot, &root->spots) {
			struct symbol_refs around;

			if (!set_add_number(resolver->arena, &targets, (uintptr_t)spot->target))
				continue;
			finder.target = spot->target;
			finder.seen = (struct map){};
			around = functions_around(&finder, roots);
			TRY(inner ? add_named(&finder, inner) : add_reachable(&finder, around));
		}
	}
	vec_each(subject, found)
		sort_spots(&subject->spots);
	if (found->count || !inner)
		return NULL;
	return fail(SDTPROBE_ENOTFOUND,
		    "no other function that its file has or imports matches '%s'", inner);
}
