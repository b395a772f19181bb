// SPDX-License-Identifier: LGPL-2.1-or-later
/* How places, data and prototypes are found in the kernel. No address is used, for KASLR's sake. */
#include "program/elf/names.h"
#include "program/kernel.h"

#define MOST_ANCHOR_STEPS 64

static struct kernel_target *own(struct target *target)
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

static err_t check_allowed(struct kernel_target *target, vaddr_t address)
{
	struct kallsyms *running = running_symbols(target);
	struct symbol_refs aliases;
	vaddr_t running_address = 0;
	const char *refusal;

	if (!running)
		return NULL;
	if (!target->target.program)
		running_address = address;
	else if (!target->module && target->text)
		running_address = address - target->text + running->text;
	aliases = symbols_starting_before(target_symbols(&target->target), address, true);
	refusal =
		kallsyms_refusal(running, target->kernel->tracefs_path, &aliases, running_address);
	return refusal ? fail(SDTPROBE_EREFUSED, "%s, so it cannot be probed", refusal) : NULL;
}

static err_t locate_in_kernel(struct target *base, struct site *site, bool is_unsafe)
{
	struct kernel_target *target = own(base);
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
	/* Notes are for all to read, and where the kernel lies is a secret. */
	site->address = 0;
	return NULL;
}

static err_t refuse_per_cpu(void)
{
	return fail(SDTPROBE_EREFUSED,
		    "it is per-CPU, and its address is not that of any CPU's copy");
}

err_t kernel_check_variable(struct target *target, const char *name)
{
	struct kernel *kernel = own(target)->kernel;
	struct kallsyms *kallsyms;

	if (!kernel->is_running || failed(kernel_symbols(kernel, &kallsyms)))
		return NULL;
	return kallsyms_is_per_cpu(kallsyms, name) ? refuse_per_cpu() : NULL;
}

static err_t find_data_in_kernel(struct arena *arena, struct target *base, vaddr_t address,
				 const struct expr **live_address)
{
	struct kernel_target *target = own(base);
	const struct symbol *anchor = find_anchor(target, address, false);
	const struct expr *symbol =
		expr_node(arena, .kind = EXPR_SYMBOL, .text = anchor ? anchor->name : "_text");

	if (address < target->text ||
	    (base->program &&
	     vec_find(section, &base->program->binary->sections,
		      strstr(section->name, "percpu") &&
			      address - section->header.sh_addr < section->header.sh_size)))
		return refuse_per_cpu();
	if (!anchor && (!target->text || addresses_are_made_up(target)))
		return no_anchor(target);
	*live_address = expr_offset(arena, symbol,
				    (int64_t)(address - (anchor ? anchor->address : target->text)));
	return NULL;
}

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
	/* The kernel has relocated a loaded module's BTF itself, and shows the result. */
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
	struct kernel_target *target = own(base);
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
	/* All wrappers have one prototype, but BTF lacks it for those with a weak twin. */
	if (arch_syscall_prefix(base->arch, function->name) &&
	    btf_prototype(target->btf,
			  text_format(base->context->arena, "%ssys_write",
				      base->arch->syscall_prefixes[0]),
			  prototype))
		return NULL;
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

const struct target_ops kernel_ops = { locate_in_kernel, find_data_in_kernel, prototype_from_btf };
