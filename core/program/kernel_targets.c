// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Opens the kernel and its modules as targets.
 *
 * A file with DWARF is preferred, and is sought where distributions install it and then through
 * debuginfod. Its build id is checked against what is running, since a file from another build
 * would put probes in the wrong places. Without a file, the symbols come from /proc/kallsyms.
 */
#include "program/kernel.h"

#include <sys/utsname.h>

#include "base/match.h"

err_t kernel_symbols(struct kernel *kernel, struct kallsyms **kallsyms)
{
	if (!kernel->kallsyms) {
		struct kallsyms *read = arena_alloc(kernel->context->arena, 1, sizeof(*read));

		TRY(kallsyms_read(kernel->context->arena, read));
		kernel->kallsyms = read;
	}
	*kallsyms = kernel->kallsyms;
	return NULL;
}

const char *running_build_id(struct arena *arena, const char *module)
{
	TEXT(elf_notes, arena);

	if (failed(read_file(
		    arena,
		    module ? text_format(arena, "/sys/module/%s/notes/.note.gnu.build-id", module)
			   : "/sys/kernel/notes",
		    &elf_notes)))
		return NULL;
	return find_build_id(arena,
			     reader_of((struct bytes){ (uint8_t *)elf_notes.at, elf_notes.count },
				       HOST_IS_BIG_ENDIAN));
}

static struct kernel_target *new_target(struct kernel *kernel, const char *module,
					const char *build_id)
{
	const struct context *context = kernel->context;
	const char *name = module ? text_format(context->arena, "module %s", module) : "the kernel";

	return arena_make(context->arena, struct kernel_target,
			  .target = { .kind = &kernel_kind,
				      .context = context,
				      .name = name,
				      .is_kernel = true,
				      .debug = arena_make(context->arena, struct debug_search,
							  .context = context, .root = OUR_ROOT,
							  .name = name, .build_id = build_id),
				      .file = { .path = module, .build_id = build_id } },
			  .kernel = kernel, .module = module);
}

static void use_file(struct kernel_target *own, struct binary *binary)
{
	struct target *target = &own->target;

	binary->arch = arch_in_kernel(binary->arch);
	target->program = program_new(binary);
	target->arch = binary->arch;
	target->machine = binary->machine;
	target->file.build_id = binary->build_id;
	if (binary_has_dwarf(binary))
		target->debug->with_dwarf = binary;
}

static err_t use_kallsyms(struct kernel_target *own, struct symbols *symbols)
{
	struct target *target = &own->target;
	struct utsname system;

	target->arch = uname(&system) ? NULL : arch_of_uname(system.machine);
	if (!target->arch)
		return fail(SDTPROBE_EKERNEL, "this machine's architecture is not supported");
	target->arch = arch_in_kernel(target->arch);
	target->machine = (struct machine){ HOST_IS_BIG_ENDIAN, target->arch->word_size };
	target->listed = symbols;
	return NULL;
}

/* Refuses a file of another build than the @running one. That is NULL if it is not known. */
static err_t check_build(const struct binary *binary, const char *running, const char *what)
{
	if (!running || equal(binary->build_id, running))
		return NULL;
	return with_hint(fail(SDTPROBE_EFILE, "%s does not match %s: its build id is %s, not %s",
			      binary->path, what, binary->build_id ?: "missing", running),
			 "any kernel's files can be used with %s",
			 option_name(binary->context, "sdtprobe_opts.offline"));
}

static void search_vmlinux(struct kernel *kernel, struct debug_search *search)
{
	/* The kernel's release goes between the two halves of each path. */
	static const char *const places[][2] = {
		{ "/usr/lib/debug/boot/vmlinux-", "" },
		{ "/usr/lib/debug/lib/modules/", "/vmlinux" },
		{ "/usr/lib/debug/boot/vmlinux-", ".debug" },
		{ "/boot/vmlinux-", "" },
		{ "/lib/modules/", "/build/vmlinux" },
	};
	struct arena *arena = kernel->context->arena;

	debug_search_build_id(search);
	for (const char *const *folder = kernel->context->opts.debug_dirs; folder && *folder;
	     folder++) {
		debug_search_path(search, OUR_ROOT, text_format(arena, "%s/vmlinux", *folder));
		debug_search_path(search, OUR_ROOT,
				  text_format(arena, "%s/vmlinux-%s", *folder, kernel->release));
		debug_search_path(
			search, OUR_ROOT,
			text_format(arena, "%s/boot/vmlinux-%s", *folder, kernel->release));
	}
	for (size_t i = 0; i < ARRAY_SIZE(places); i++)
		debug_search_everywhere(search, text_format(arena, "%s%s%s", places[i][0],
							    kernel->release, places[i][1]));
}

static err_t open_core(struct kernel *kernel, struct kernel_target **result)
{
	const struct context *context = kernel->context;
	const char *build_id = kernel->is_running ? running_build_id(context->arena, NULL) : NULL;
	struct kernel_target *core = *result = new_target(kernel, NULL, build_id);
	struct kallsyms *kallsyms;
	const struct symbol *text;
	struct binary *vmlinux;

	if (context->opts.vmlinux) {
		TRY(binary_open(context, OUR_ROOT, context->opts.vmlinux, &vmlinux));
		TRY(check_build(vmlinux, build_id, "the running kernel"));
		core->target.debug->last_match = vmlinux;
	} else {
		search_vmlinux(kernel, core->target.debug);
		debug_search_debuginfod(core->target.debug);
		vmlinux = core->target.debug->with_dwarf;
	}
	if (vmlinux) {
		use_file(core, vmlinux);
	} else {
		TRY(kernel_symbols(kernel, &kallsyms));
		TRY(use_kallsyms(core, &kallsyms->core));
	}
	text = symbols_find(target_symbols(&core->target), "_text");
	core->text = text ? text->address : 0;
	return NULL;
}

/* Fills in is_running and release. */
static void learn_release(struct kernel *kernel)
{
	struct utsname system;

	kernel->is_running = !kernel->context->opts.offline || !kernel->context->opts.vmlinux;
	if (!kernel->release)
		kernel->release =
			uname(&system) ? "" : text_copy(kernel->context->arena, system.release);
}

bool kernel_has_vmlinux(struct kernel *kernel)
{
	if (!kernel->has_sought_vmlinux && !kernel->context->opts.vmlinux) {
		struct debug_search *search =
			new_target(kernel, NULL, running_build_id(kernel->context->arena, NULL))
				->target.debug;

		learn_release(kernel);
		search_vmlinux(kernel, search);
		kernel->has_sought_vmlinux = true;
		kernel->has_vmlinux = search->with_dwarf;
	}
	return kernel->has_vmlinux || kernel->context->opts.vmlinux;
}

err_t kernel_core(struct kernel *kernel, struct kernel_target **core)
{
	learn_release(kernel);
	if (!kernel->core) {
		TRY(open_core(kernel, core));
		kernel->core = *core;
	}
	*core = kernel->core;
	return NULL;
}

/* The kernel knows fs/foo-bar.ko.xz as foo_bar. */
static const char *module_name(struct arena *arena, const char *path)
{
	char *name = text_slice(arena, base_name(path), strcspn(base_name(path), "."));

	for (char *dash = name; (dash = strchr(dash, '-'));)
		*dash = '_';
	return name;
}

/* The path of the module's file, as modules.dep in /lib/modules/RELEASE gives it, or NULL. */
static const char *installed_module(struct kernel *kernel, const char *name)
{
	struct arena *arena = kernel->context->arena;
	const char *list = text_format(arena, "/lib/modules/%s/modules.dep", kernel->release);
	/* A symfs folder may hold only the modules, so fall back on this machine's list. */
	char *text = try_read_file(arena, symfs_path(kernel->context, list) ?: list)
			     ?: try_read_file(arena, list);

	for (char *line; (line = next_line(&text));) {
		const char *path = strsep(&line, ":");

		if (*base_name(path) == *name && equal(module_name(arena, path), name))
			return text_format(arena, "/lib/modules/%s/%s", kernel->release, path);
	}
	return NULL;
}

static void search_module_dwarf(struct kernel_target *module, const char *installed)
{
	struct debug_search *search = module->target.debug;
	struct arena *arena = search->context->arena;

	debug_search_build_id(search);
	for (const char *const *folder = search->context->opts.debug_dirs; folder && *folder;
	     folder++)
		debug_search_path(search, OUR_ROOT,
				  text_format(arena, "%s/%s.ko", *folder, module->module));
	if (installed && strstr(installed, ".ko")) {
		const char *debug =
			text_format(arena, "/usr/lib/debug%.*s.ko",
				    (int)(strstr(installed, ".ko") - installed), installed);

		debug_search_everywhere(search, debug);
		debug_search_everywhere(search, text_format(arena, "%s.debug", debug));
		debug_search_everywhere(search, installed);
	}
	debug_search_debuginfod(search);
}

/* The name that the module gives itself in .modinfo, which holds even if its file was renamed. */
static const char *declared_name(const struct binary *file)
{
	struct reader info =
		binary_reader(file, section_bytes(file, binary_section(file, ".modinfo")));

	while (info.left) {
		const char *name = after_prefix(read_string(&info), "name=");

		if (name && *name)
			return name;
	}
	return module_name(file->context->arena, file->path);
}

static err_t open_module_file(const struct context *context, const char *path, struct binary **file)
{
	TRY(binary_open(context, OUR_ROOT, path, file));
	if ((*file)->header.e_type != ET_REL)
		return with_hint(fail(SDTPROBE_EFILE, "%s is not a kernel module", path),
				 "a program or a library is given with %s",
				 option_name(context, "sdtprobe_target_opts.file"));
	return NULL;
}

static err_t open_module(struct kernel *kernel, const char *name, struct kernel_target **result)
{
	const struct context *context = kernel->context;
	const char *installed = NULL, *running = NULL;
	struct kernel_target *module;
	struct symbols *loaded = NULL;
	struct binary *file = NULL;
	struct kallsyms *kallsyms;

	if (strchr(name, '/') || strstr(name, ".ko"))
		TRY(open_module_file(context, name, &file));
	name = file ? declared_name(file) : module_name(context->arena, name);
	if (kernel->is_running && !(file && context->opts.offline)) {
		TRY(kernel_symbols(kernel, &kallsyms));
		loaded = kallsyms_module(kallsyms, name);
		running = running_build_id(context->arena, name);
		installed = installed_module(kernel, name);
	}
	if (file)
		TRY(check_build(file, running, "the loaded module"));
	else if (!loaded && installed)
		TRY(open_module_file(context, symfs_path(context, installed) ?: installed, &file));
	else if (!loaded)
		return with_hint(
			fail(SDTPROBE_ENOTFOUND, "no module '%s' is loaded or installed", name),
			"give the path of its .ko file; for built-in code, leave out %s",
			option_name(context, "sdtprobe_target_opts.module"));
	module = *result = new_target(kernel, name, file ? file->build_id : running);
	if (!file || !binary_has_dwarf(file))
		search_module_dwarf(module, installed);
	/*
	 * A module is not linked, so we make up addresses from the sections of its file. Those of a
	 * debug file need not agree with the module's, so the debug file is used for everything.
	 */
	file = module->target.debug->with_dwarf ?: file;
	if (!file)
		return use_kallsyms(module, loaded);
	use_file(module, file);
	return NULL;
}

err_t kernel_module(struct kernel *kernel, const char *name, struct kernel_target **module)
{
	struct arena *arena = kernel->context->arena;

	learn_release(kernel);
	*module = map_get(&kernel->modules, name);
	if (*module)
		return NULL;
	TRY(open_module(kernel, name, module));
	*map_place(arena, &kernel->modules, text_copy(arena, name)) = *module;
	return NULL;
}

/*
 * The loaded modules with a function whose name starts with @name, or matches it as a glob.
 * kallsyms also lists BPF programs and the kernel's own trampolines as modules, which they are not.
 */
static struct targets modules_defining(struct target_set *set, const char *name)
{
	struct kernel *kernel = ((struct kernel_target *)set->all.at[0])->kernel;
	struct targets found = {};
	struct kallsyms *kallsyms;

	if (!kernel->is_running || failed(kernel_symbols(kernel, &kallsyms)))
		return found;
	vec_each(listed, &kallsyms->modules) {
		struct kernel_target *module;

		if (vec_find(symbol, &listed->symbols.all,
			     symbol_is_code(symbol) && (after_prefix(symbol->name, name) ||
							glob_matches(name, symbol->name))) &&
		    !equal(listed->name, "bpf") && !after_prefix(listed->name, "__builtin__") &&
		    !failed(kernel_module(kernel, listed->name, &module)))
			vec_push(kernel->context->arena, &found, &module->target);
	}
	return found;
}

/* See suggest_from_others in struct target_set. */
static const char *survey_modules(struct target_set *set, struct suggestions *near)
{
	const struct kallsyms *kallsyms =
		((struct kernel_target *)set->all.at[0])->kernel->kallsyms;

	if (!kallsyms || !kallsyms->modules.count)
		return NULL;
	vec_each(listed, &kallsyms->modules)
		vec_each(symbol, &listed->symbols.all)
			if (symbol_is_code(symbol))
				suggestions_offer(near, symbol->name);
	return "its loaded modules";
}

err_t open_kernel_targets(struct kernel *kernel, const char *module, struct target_set *set)
{
	struct kernel_target *target;

	TRY(module ? kernel_module(kernel, module, &target) : kernel_core(kernel, &target));
	vec_push(kernel->context->arena, &set->all, &target->target);
	set->group = "probe";
	set->others = module ? NULL : modules_defining;
	set->suggest_from_others = module ? NULL : survey_modules;
	set->others_count_too = true;
	return NULL;
}
