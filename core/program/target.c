// SPDX-License-Identifier: LGPL-2.1-or-later
/* What all kinds of target have in common: symbols, debug information and names. */
#include "program/target.h"

#include "model/names.h"
#include "program/dwarf/naming.h"
#include "program/elf/golang.h"
#include "program/elf/names.h"

/* These keep a note that lists a file's functions down to a few MiB. */
#define MOST_NOTED_FUNCTIONS 60000
#define LONGEST_NOTED_NAME 96

struct symbols *target_symbols(struct target *target)
{
	return target->program ? program_symbols(target->program) : target->listed;
}

const struct symbol_refs *target_mangled(struct target *target)
{
	if (!target->has_mangled) {
		struct symbols *symbols = target_symbols(target);

		target->has_mangled = true;
		vec_each(symbol, &symbols->all)
			if (symbol_is_code(symbol) && symbol->name[0] == '_' &&
			    (symbol->name[1] == 'Z' || symbol->name[1] == 'R'))
				vec_push(target->context->arena, &target->mangled, symbol);
	}
	return &target->mangled;
}

const struct function_table *target_go_table(struct target *target)
{
	if (!target->has_go_table && target->program && target->program->go_version)
		target->go_table = go_table_open(target->context->arena, target->program->binary);
	target->has_go_table = true;
	return target->go_table;
}

static const struct debug_search *search_of(struct target *target)
{
	return target->debug ?: program_debug(target->program);
}

/* kallsyms gives a symbol's module in place of its source file. */
const char *target_source_of_symbol(const struct target *target, const struct symbol *symbol)
{
	return symbol && !target->is_kernel ? symbol->file : NULL;
}

struct plt_stubs target_plt_stubs(struct target *target)
{
	return target->kind->has_linkage_tables ? plt_stubs(target->program) : (struct plt_stubs){};
}

const struct slot *target_got_slot(struct target *target, const char *variable)
{
	const struct slots *slots;

	if (!target->kind->has_linkage_tables)
		return NULL;
	slots = program_slots(target->program);
	return vec_find(each, slots, each->is_got && equal(each->symbol, variable));
}

struct debuginfo *target_debuginfo(struct target *target)
{
	const struct binary *debug;
	err_t error;

	if (target->tried_debuginfo)
		return target->debuginfo;
	target->tried_debuginfo = true;
	debug = search_of(target)->with_dwarf;
	if (!debug)
		return NULL;
	error = debuginfo_open(target->program->binary, debug, target->program->frames,
			       &target->debuginfo);
	if (error) {
		target->debuginfo_problem = error_text(target->context->arena, error);
		say(target->context, SDTPROBE_WARNING, "%s; going by symbols alone",
		    target->debuginfo_problem);
	}
	return target->debuginfo;
}

err_t target_lacks_debuginfo(struct target *target)
{
	const char *problem = target_debuginfo(target) ? debuginfo_damage(target->debuginfo)
						       : target->debuginfo_problem;

	if (problem)
		return fail(SDTPROBE_EFILE, "the debug information is unusable: %s", problem);
	if (target->debuginfo)
		return fail(SDTPROBE_ENOTFOUND,
			    "the debug information of %s does not describe that code",
			    target->name);
	return debug_search_failure(search_of(target));
}

const char *target_function_name(struct arena *arena, struct target *target,
				 const struct symbol *symbol, bool with_signature)
{
	const char *name = demangled_name(arena, symbol->name, with_signature);
	const struct function_copy *copy = NULL;

	if (!name && is_mangled(symbol->name) && target_debuginfo(target))
		copy = debuginfo_function_at(target->debuginfo, symbol->address);
	/* If the linker folded identical functions, DWARF may describe another at this address. */
	if (copy && copy->linkage_name && after_prefix(symbol->name, copy->linkage_name))
		name = source_name_of_copy(arena, copy, with_signature);
	return name ?: source_name(arena, symbol->name, with_signature);
}

const char *target_describe(struct arena *arena, struct target *target, vaddr_t address,
			    bool is_brief)
{
	const struct symbol *symbol = symbols_function_at(target_symbols(target), address);
	enum part_kind kind;
	const char *name;

	if (!symbol)
		return NULL;
	name = symbol->name;
	/* A symbol with a suffix such as .cold stays as it is, since demangling would lose that. */
	if (is_mangled(name) && !name[split_suffixes(name, &kind)])
		name = target_function_name(arena, target, symbol, false);
	if (is_brief && address == symbol_entry(symbol))
		return name;
	return text_format(arena, "%s+%ju", name, (uintmax_t)(address - symbol->address));
}

#define START_CODE_SIZE 128

/* Where a call leaves the return address in a register, Go keeps it at the bottom of the frame. */
static struct unwind_rule rule_of_go_frame(struct arena *arena, const struct arch *arch,
					   const struct go_stack_frame *frame)
{
	int64_t size = (int64_t)frame->size;
	struct unwind_rule rule = {
		.cfa = stack_address(arena, arch, wrapping_add(size, arch->entry_frame_size))
	};

	if (frame->is_outermost)
		return rule;
	rule.return_address =
		arch_has_link_register(arch) && !size
			? register_expr(arena, arch, arch->link_register)
			: expr_load(arena,
				    stack_address(arena, arch,
						  arch_has_link_register(arch) ? 0 : size),
				    arch->word_size);
	return rule;
}

/* .debug_frame is seldom needed, and comes only with all the rest of the debug information. */
bool target_unwind_rule(struct target *target, vaddr_t address, struct unwind_rule *rule)
{
	const struct function_table *table = target_go_table(target);
	struct frames *frames = target->program->frames;
	struct arena *arena = target->context->arena;
	struct go_stack_frame frame;

	if (go_frame_at(table, address, &frame)) {
		*rule = rule_of_go_frame(arena, target->arch, &frame);
		return true;
	}
	if (frames_unwind_rule(arena, frames, address, rule) ||
	    (!table && target_debuginfo(target) &&
	     frames_unwind_rule(arena, frames, address, rule)))
		return true;
	/* The dynamic loader's start has no rules, and no caller. */
	*rule = (struct unwind_rule){};
	return !table && address - target->program->binary->header.e_entry < START_CODE_SIZE;
}

/* Of the symbols at one address, the preferred name comes first. */
static int by_address(const void *a, const void *b)
{
	const struct symbol *left = *(const struct symbol *const *)a;
	const struct symbol *right = *(const struct symbol *const *)b;

	return COMPARE(left->address, right->address)
		       ?: symbol_is_preferred(right, left) - symbol_is_preferred(left, right);
}

void target_list_functions(struct target *target)
{
	struct arena *arena = target->context->arena;
	struct probed_file *file = &target->file;
	struct symbols *symbols = target_symbols(target);
	struct symbol_refs sorted = {};

	if (target->is_kernel || file->functions.count)
		return;
	vec_each(symbol, &symbols->all)
		if (symbol->kind == SYMBOL_FUNCTION)
			vec_push(arena, &sorted, symbol);
	vec_sort(&sorted, by_address);
	vec_each(each, &sorted) {
		struct named_range function = { (*each)->address, (*each)->size, NULL };

		if (file->functions.count == MOST_NOTED_FUNCTIONS ||
		    (each > sorted.at && each[-1]->address == function.address))
			continue;
		function.name = is_mangled((*each)->name)
					? generic_name(arena, target_function_name(arena, target,
										   *each, false))
					: (*each)->name;
		if (strlen(function.name) <= LONGEST_NOTED_NAME)
			vec_push(arena, &file->functions, function);
	}
}

const char *group_for_file(struct arena *arena, const char *path)
{
	const char *name = base_name(path);

	return clean_name(arena, text_format(arena, "probe_%.*s", (int)word_length(name), name), "",
			  LONGEST_EVENT_NAME);
}

const char *group_for_target(struct arena *arena, const struct target_set *set,
			     const struct target *target)
{
	return set->group ?: group_for_file(arena, target->name);
}
