// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * The operations of a kernel target: how to name a place or a variable to the kernel, and how to
 * find a prototype without DWARF.
 *
 * The problem. An address in vmlinux is not the one in the running kernel, which KASLR moves at
 * each boot, and a module has none until it is loaded. So the kernel has to be given a symbol and
 * an offset. But static functions often share a name, and the kernel refuses such a name or takes
 * the first that it finds. Suppose that a module has these, and that the place is 0x150:
 *
 *	0x100	open_port
 *	0x140	show		one of two in the module
 *	0x180	close_port
 *
 * "show+16" is ambiguous, but "open_port+80" is the same place and is not.
 *
 * The method. The "anchor" of an address is the nearest symbol at or before it whose name is
 * unique. In a module the search goes back from symbol to symbol, but stays within the
 * section, since sections are placed independently. The core kernel moves as a whole, so
 * there only the nearest symbols are tried, and the fallback is an offset from _text. Data is
 * named in the same way.
 *
 * Counting from another symbol needs true distances. With no file, and a /proc/kallsyms that hides
 * its addresses, there are none, and a name that is not unique is refused.
 */
#include "program/elf/names.h"
#include "program/kernel.h"

#define MOST_ANCHOR_STEPS 64

static struct kernel_target *as_kernel_target(struct target *target)
{
	return (struct kernel_target *)target;
}

/* NULL unless the definition is for the running kernel, and this target is part of it now. */
static struct kallsyms *running_symbols(struct kernel_target *target)
{
	struct kernel *kernel = target->kernel;
	struct kallsyms *kallsyms;

	if (!kernel->is_running || (target->module && !kernel->kallsyms) ||
	    failed(kernel_symbols(kernel, &kallsyms)))
		return NULL;
	return !target->module || kallsyms_module(kallsyms, target->module) ? kallsyms : NULL;
}

/* Whether just one symbol has that name: in the running kernel if possible, else in the file. */
static bool is_unique(struct kernel_target *target, const char *module, const char *name)
{
	struct kallsyms *running = running_symbols(target);
	struct symbol_refs found;
	size_t count = 0;

	if (running)
		return kallsyms_count(running, module, name) == 1;
	found = symbols_with_stem(target_symbols(&target->target), name);
	vec_each(each, &found)
		count += equal((*each)->name, name);
	return count == 1;
}

/* Whether all that we have is a /proc/kallsyms with hidden addresses, which gives only an order. */
static bool addresses_are_made_up(struct kernel_target *target)
{
	return !target->target.program && target->kernel->kallsyms->is_hidden;
}

static bool in_same_section(struct target *target, vaddr_t a, vaddr_t b)
{
	return !target->program || binary_segment_at(target->program->binary, a) ==
					   binary_segment_at(target->program->binary, b);
}

/* The nearest symbol at or before @address whose name the kernel cannot mistake. */
static const struct symbol *find_anchor(struct kernel_target *target, vaddr_t address, bool code)
{
	int steps = target->module && !addresses_are_made_up(target) ? MOST_ANCHOR_STEPS : 1;

	for (vaddr_t at = address; steps--;) {
		struct symbol_refs found =
			symbols_starting_before(target_symbols(&target->target), at, code);
		const struct symbol *best = NULL;

		if (!found.count ||
		    !in_same_section(&target->target, address, found.at[0]->address))
			break;
		vec_each(each, &found)
			if ((!best || symbol_is_preferred(*each, best)) &&
			    is_unique(target, code ? target->module : NULL, (*each)->name))
				best = *each;
		if (best)
			return best;
		at = found.at[0]->address - 1;
	}
	return NULL;
}

static err_t no_anchor(struct kernel_target *target)
{
	if (addresses_are_made_up(target))
		return with_hint(
			fail(SDTPROBE_EPERMISSION,
			     "its name is not unique, and /proc/kallsyms hides the addresses"),
			"run as root with sysctl kernel.kptr_restrict at 0 or 1, or give %s",
			option_name(target->target.context, "sdtprobe_opts.vmlinux"));
	return fail(SDTPROBE_EREFUSED, "no symbol with a unique name leads to it");
}

/*
 * Whether @address is in code that the kernel frees after booting, or after loading the module. A
 * module that is not loaded yet still has its init code to run.
 */
static bool is_freed(struct kernel_target *target, vaddr_t address)
{
	const struct program *program = target->target.program;
	const struct kallsyms *kallsyms = target->kernel->kallsyms;

	if (program)
		return (!target->module || running_symbols(target)) &&
		       vec_find(section, &program->binary->sections,
				(after_prefix(section->name, ".init") ||
				 (!target->module && after_prefix(section->name, ".exit"))) &&
					address - section->header.sh_addr <
						section->header.sh_size);
	return !target->module && kallsyms->text_end && address >= kallsyms->text_end;
}

/* Refuses a place where the running kernel would not allow a kprobe. */
static err_t check_allowed(struct kernel_target *target, vaddr_t address)
{
	struct kallsyms *running = running_symbols(target);
	const struct context *context = target->target.context;
	struct refusal_query query = { .is_in_module = target->module,
				       .tracefs = target->kernel->tracefs_path };
	const char *refusal;

	if (!running)
		return NULL;
	if (!target->target.program)
		query.running_address = address;
	else if (!target->module && target->text)
		query.running_address = address - target->text + running->text;
	if (!running->has_limits)
		query.build_id = running_build_id(context->arena, NULL);
	query.aliases = symbols_starting_before(target_symbols(&target->target), address, true);
	refusal = kallsyms_refusal(context, running, &query);
	return refusal ? fail(SDTPROBE_EREFUSED, "%s, so it cannot be probed", refusal) : NULL;
}

static err_t locate_in_kernel(struct target *base, struct site *site, bool is_unsafe)
{
	struct kernel_target *target = as_kernel_target(base);
	const struct symbol *anchor;

	if (!base->context->opts.for_boot && is_freed(target, site->address))
		return fail(SDTPROBE_ENOTFOUND, "it is init code, which the kernel has freed");
	if (!is_unsafe)
		TRY(check_allowed(target, site->address));
	anchor = find_anchor(target, site->address, true);
	if (anchor)
		site->kernel_place = (struct kernel_place){ target->module, anchor->name,
							    site->address - anchor->address };
	else if (target->text && site->address >= target->text && !addresses_are_made_up(target))
		site->kernel_place =
			(struct kernel_place){ NULL, "_text", site->address - target->text };
	else
		return no_anchor(target);
	/*
	 * The site goes into a note that anybody can read, so it must not reveal
	 * the KASLR offset.
	 */
	site->address = 0;
	return NULL;
}

static const struct expr *on_this_cpu(struct arena *arena, const struct expr *address)
{
	return expr_binary(arena, OPERATOR_ADD, address,
			   expr_node(arena, .kind = EXPR_PER_CPU_OFFSET));
}

const struct expr *kernel_variable(struct arena *arena, struct target *target, const char *name)
{
	const struct expr *symbol = expr_node(arena, .kind = EXPR_SYMBOL, .text = name);
	struct kernel *kernel = as_kernel_target(target)->kernel;
	struct kallsyms *kallsyms;

	return kernel->is_running && !failed(kernel_symbols(kernel, &kallsyms)) &&
			       kallsyms_is_per_cpu(kallsyms, name)
		       ? on_this_cpu(arena, symbol)
		       : symbol;
}

static bool is_in_per_cpu_section(const struct kernel_target *target, vaddr_t address)
{
	const struct program *program = target->target.program;

	return program &&
	       vec_find(section, &program->binary->sections,
			strstr(section->name, "percpu") &&
				address - section->header.sh_addr < section->header.sh_size);
}

static err_t find_data_in_kernel(struct arena *arena, struct target *base, vaddr_t address,
				 const struct expr **live_address)
{
	struct kernel_target *target = as_kernel_target(base);
	const struct symbol *anchor = find_anchor(target, address, false);
	const struct expr *symbol =
		expr_node(arena, .kind = EXPR_SYMBOL, .text = anchor ? anchor->name : "_text");

	/* Older kernels link per-CPU variables from address 0, and KASLR does not move them. */
	if (address < target->text) {
		*live_address = on_this_cpu(arena, expr_constant(arena, (int64_t)address));
		return NULL;
	}
	if (target->module && is_in_per_cpu_section(target, address))
		return fail(
			SDTPROBE_EREFUSED,
			"it is per-CPU, and its module's symbols do not say where the copies are");
	if (!anchor && (!target->text || addresses_are_made_up(target)))
		return no_anchor(target);
	*live_address = expr_offset(arena, symbol,
				    (int64_t)(address - (anchor ? anchor->address : target->text)));
	if (is_in_per_cpu_section(target, address))
		*live_address = on_this_cpu(arena, *live_address);
	return NULL;
}

/*
 * Loads the target's BTF from its file, or else from /sys/kernel/btf. A module's BTF only adds to
 * the core kernel's, which is therefore loaded first.
 */
static err_t load_btf(struct kernel_target *target)
{
	const struct context *context = target->target.context;
	const struct program *program = target->target.program;
	struct kernel_target *core = NULL;
	struct bytes bytes = {}, own_base = {};

	if (target->btf)
		return NULL;
	if (target->module) {
		TRY(kernel_core(target->kernel, &core));
		TRY(load_btf(core));
	}
	if (program)
		bytes = section_bytes(program->binary, binary_section(program->binary, ".BTF"));
	if (program && core)
		own_base = section_bytes(program->binary,
					 binary_section(program->binary, ".BTF.base"));
	/*
	 * BTF that is relative to a .BTF.base has to be relocated. If our libbpf cannot do that,
	 * use the result that the kernel shows for a loaded module.
	 */
	if (own_base.size && !btf_can_relocate() && running_symbols(target))
		bytes = (struct bytes){};
	if (bytes.size && own_base.size)
		return btf_info_of_module(context, program->binary->path, bytes, own_base,
					  core->btf, &target->btf);
	if (bytes.size)
		return btf_info_of_bytes(context, program->binary->path, bytes,
					 core ? core->btf : NULL, &target->btf);
	if (!target->kernel->is_running)
		return fail(SDTPROBE_ENOTFOUND, "%s has no BTF", target->target.name);
	return btf_info_open(
		context,
		text_format(context->arena, "/sys/kernel/btf/%s", target->module ?: "vmlinux"),
		core ? core->btf : NULL, &target->btf);
}

/* How many functions have that name, counting clones but not the parts split off from them. */
static size_t count_definitions(struct target *target, const char *name)
{
	struct symbol_refs found = symbols_with_stem(target_symbols(target), name);
	size_t count = 0;

	vec_each(each, &found) {
		enum part_kind kind;

		split_suffixes((*each)->name, &kind);
		count += symbol_is_code(*each) && kind <= PART_CLONE;
	}
	return count;
}

static err_t prototype_from_btf(struct target *base, const struct symbol *function,
				struct prototype *prototype)
{
	struct symbol_refs aliases =
		symbols_starting_before(target_symbols(base), function->address, true);
	struct kernel_target *target = as_kernel_target(base);
	enum part_kind kind;
	err_t error;

	split_suffixes(function->name, &kind);
	if (kind != PART_WHOLE)
		return with_hint(fail(SDTPROBE_EREFUSED,
				      "%s is a clone, whose arguments the compiler may have "
				      "changed, and BTF "
				      "describes only the original",
				      function->name),
				 "install the kernel's debug package, or give %s",
				 option_name(base->context, "sdtprobe_opts.vmlinux"));
	error = load_btf(target);
	if (error && sdtprobe_error_code(error) != SDTPROBE_ENOTFOUND)
		return with_context(error, "%s has no debug information", base->name);
	if (error)
		return with_hint(
			with_context(error, "%s has neither debug information nor BTF", base->name),
			"install the kernel's debug package, or give %s",
			option_name(base->context, "sdtprobe_opts.vmlinux"));
	/*
	 * All system call wrappers have one prototype, and BTF lacks it for those that also have a
	 * weak definition. So take that of write().
	 */
	if (arch_syscall_prefix(base->arch, function->name) &&
	    btf_prototype(target->btf,
			  text_format(base->context->arena, "%ssys_write",
				      base->arch->syscall_prefixes[0]),
			  prototype))
		return NULL;
	/* BTF knows a function only by name, and may use any of the names at its address. */
	vec_each(alias, &aliases) {
		const char *name = source_name(base->context->arena, (*alias)->name, false);

		if ((*alias)->is_local && count_definitions(base, name) > 1)
			return with_hint(fail(SDTPROBE_EREFUSED,
					      "several functions are called %s, and BTF does not "
					      "say which it "
					      "describes",
					      name),
					 "install the kernel's debug package, or use $argN");
		if (btf_prototype(target->btf, name, prototype))
			return NULL;
	}
	return fail(SDTPROBE_ENOTFOUND,
		    "%s has no debug information, and its BTF does not describe %s", base->name,
		    function->name);
}

static struct named_type name_from_btf(struct target *base, const struct type_query *query)
{
	struct kernel_target *target = as_kernel_target(base);

	return failed(load_btf(target)) ? (struct named_type){} : btf_find_name(target->btf, query);
}

const struct target_kind kernel_kind = {
	.vets_probes = true,
	.patches_own_code = true,
	.looks_up_symbols = true,
	.has_system_calls = true,
	.encodes_errors = true,
	.is_all_c = true,
	.locate = locate_in_kernel,
	.find_data = find_data_in_kernel,
	.prototype = prototype_from_btf,
	.find_name = name_from_btf,
};
