// SPDX-License-Identifier: LGPL-2.1-or-later
#include "program/kallsyms.h"

#include <sys/utsname.h>

#include "program/disk_cache.h"

#define BLACKLIST "/sys/kernel/debug/kprobes/blacklist"
/* The distance between made-up addresses, and the largest size that a symbol is given. */
#define MADE_UP_SIZE 0x100000

static int by_address(const void *a, const void *b)
{
	return COMPARE(((const struct symbol *)a)->address, ((const struct symbol *)b)->address);
}

/* kallsyms has no sizes, so a symbol is taken to reach to the next address. They must be sorted. */
static void infer_sizes(struct symbols *symbols)
{
	uint64_t size = 0;

	for (size_t i = symbols->all.count; i-- > 1;) {
		struct symbol *symbol = &symbols->all.at[i - 1];

		if (symbol[1].address != symbol->address)
			size = symbol[1].address - symbol->address;
		symbol->size = MINIMUM(size, MADE_UP_SIZE);
	}
}

/*
 * Some symbols are listed like functions or data but only mark a place: the bounds of sections,
 * which are remembered, and the padding (__pfx_) and CFI checks (__cfi_) before functions.
 */
static void handle_label(struct kallsyms *kallsyms, struct symbol *symbol)
{
	if (equal(symbol->name, "_text"))
		kallsyms->text = symbol->address;
	else if (equal(symbol->name, "_etext"))
		kallsyms->text_end = symbol->address;
	else if (equal(symbol->name, "__per_cpu_start"))
		kallsyms->per_cpu.start = symbol->address;
	else if (equal(symbol->name, "__per_cpu_end"))
		kallsyms->per_cpu.end = symbol->address;
	else if (!after_prefix(symbol->name, "__pfx_") && !after_prefix(symbol->name, "__cfi_"))
		return;
	symbol->kind = SYMBOL_LABEL;
}

/* ADDRESS TYPE NAME[\t[MODULE]] */
static bool parse_line(char *line, struct symbol *symbol)
{
	char *module;

	*symbol = (struct symbol){};
	for (; *line && *line != ' '; line++)
		symbol->address = symbol->address << 4 | ((*line & 15) + (*line > '9' ? 9 : 0));
	if (!line[0] || !line[1] || line[2] != ' ' || !line[3])
		return false;
	symbol->kind = strchr("tTwW", line[1]) ? SYMBOL_FUNCTION : SYMBOL_DATA;
	symbol->is_local = line[1] == 't';
	symbol->is_weak = line[1] == 'w' || line[1] == 'W';
	/*
	 * A module's per-CPU variables are listed as absolute, and so were x86-64's own until 6.15.
	 */
	symbol->is_per_cpu = line[1] == 'a' || line[1] == 'A';
	symbol->name = line + 3;
	module = strchr(line, '\t');
	if (module && module[1]) {
		*module = '\0';
		*strchrnul(module + 2, ']') = '\0';
		symbol->file = module + 2;
	}
	return true;
}

/* The listing has the kernel's own symbols first, and then each module's in one run. */
static void split_by_module(struct kallsyms *kallsyms)
{
	struct symbols *current = &kallsyms->core;
	const char *module = NULL;

	*current =
		(struct symbols){ .arena = kallsyms->arena, .all = { .at = kallsyms->all.all.at } };
	vec_each(symbol, &kallsyms->all.all) {
		if (symbol->file && !equal(symbol->file, module)) {
			module = symbol->file;
			vec_push(kallsyms->arena, &kallsyms->modules,
				 (struct listed_module){
					 module,
					 { .arena = kallsyms->arena, .all = { .at = symbol } } });
			current = &vec_last(&kallsyms->modules)->symbols;
		}
		current->all.count++;
	}
}

/*
 * Per-CPU variables that are not listed as absolute have ordinary addresses, within the template
 * from which each CPU's area is initialised.
 */
static void mark_per_cpu(struct kallsyms *kallsyms)
{
	/*
	 * The first variable has the address of __per_cpu_start, and is listed before it. Made-up
	 * addresses are all different, so there it lies one step earlier.
	 */
	vaddr_t first = kallsyms->per_cpu.start - (kallsyms->is_hidden ? MADE_UP_SIZE : 0);

	vec_each(symbol, &kallsyms->core.all)
		symbol->is_per_cpu |= symbol->kind == SYMBOL_DATA && symbol->address >= first &&
				      symbol->address < kallsyms->per_cpu.end;
}

void kallsyms_parse(struct arena *arena, char *text, struct kallsyms *kallsyms)
{
	struct symbol symbol;

	*kallsyms =
		(struct kallsyms){ .arena = arena, .all = { .arena = arena }, .is_hidden = true };
	for (char *line; (line = next_line(&text));) {
		if (!parse_line(line, &symbol))
			continue;
		kallsyms->is_hidden &= !symbol.address;
		vec_push(arena, &kallsyms->all.all, symbol);
	}
	vec_each(each, &kallsyms->all.all) {
		if (kallsyms->is_hidden)
			each->address = (vaddr_t)(each - kallsyms->all.all.at + 1) * MADE_UP_SIZE;
		if (*each->name == '_')
			handle_label(kallsyms, each);
	}
	split_by_module(kallsyms);
	mark_per_cpu(kallsyms);
	infer_sizes(&kallsyms->core);
	/* A module's symbols are listed in no order. Sort them before any index refers to them. */
	vec_each(module, &kallsyms->modules) {
		vec_sort(&module->symbols.all, by_address);
		infer_sizes(&module->symbols);
	}
}

err_t kallsyms_read(struct arena *arena, struct kallsyms *kallsyms)
{
	TEXT(content, arena);
	err_t error = read_file(arena, "/proc/kallsyms", &content);

	if (error)
		return with_hint(error, "kernel probes need a kernel built with CONFIG_KALLSYMS");
	kallsyms_parse(arena, content.at, kallsyms);
	return NULL;
}

struct symbols *kallsyms_module(struct kallsyms *kallsyms, const char *name)
{
	struct listed_module *module = vec_find(each, &kallsyms->modules, equal(each->name, name));

	return module ? &module->symbols : NULL;
}

size_t kallsyms_count(struct kallsyms *kallsyms, const char *module, const char *name)
{
	struct symbol_refs found = symbols_with_stem(&kallsyms->all, name);
	size_t count = 0;

	vec_each(each, &found)
		count += equal((*each)->name, name) && (!module || equal((*each)->file, module));
	return count;
}

bool kallsyms_is_per_cpu(struct kallsyms *kallsyms, const char *name)
{
	struct symbol_refs found = symbols_with_stem(&kallsyms->all, name);
	const struct symbol *first = NULL;

	/* Of namesakes, the kernel takes the first that it lists. */
	vec_each(each, &found)
		if (equal((*each)->name, name) && (!first || *each < first))
			first = *each;
	return first && first->is_per_cpu;
}

static int by_start(const void *a, const void *b)
{
	return COMPARE(((const struct range *)a)->start, ((const struct range *)b)->start);
}

/* A line is "0xSTART-0xEND\tNAME", perhaps followed by " [MODULE]". */
static void read_blacklist(struct kallsyms *kallsyms)
{
	char *text = try_read_file(kallsyms->arena, BLACKLIST);

	for (char *line; (line = next_line(&text));) {
		struct range range = { .start = strtoull(line, &line, 16) };

		range.end = strtoull(line + !!*line, &line, 16);
		vec_push(kallsyms->arena, &kallsyms->blacklist, range);
		line += strspn(line, "\t");
		set_add(kallsyms->arena, &kallsyms->blacklisted_names, strsep(&line, " "));
	}
	vec_sort(&kallsyms->blacklist, by_start);
}

static bool allows_untraceable(struct arena *arena)
{
	struct utsname system;
	char *text = NULL;

	if (!uname(&system))
		text = try_read_file(arena, text_format(arena, "/boot/config-%s", system.release));
	return text && strstr(text, "\nCONFIG_KPROBE_EVENTS_ON_NOTRACE=y");
}

/* A line is "NAME", or "NAME [MODULE]". The kernel's own come first. */
static void add_traceable(struct kallsyms *kallsyms, char *text)
{
	for (char *line; (line = next_line(&text));) {
		char *end = strchrnul(line, ' ');
		struct map *names = *end ? &kallsyms->traceable_in_modules : &kallsyms->traceable;

		*end = '\0';
		set_add(kallsyms->arena, names, line);
	}
}

/*
 * The kernel allows kprobe events only in functions that ftrace can trace, unless it was configured
 * otherwise. The sets stay empty if there is no such limit, or no list to be read. The kernel takes
 * as long over that list as over all its symbols, so the disk cache keeps the part that is its own.
 */
static void read_traceable(const struct context *context, struct kallsyms *kallsyms,
			   const struct refusal_query *query)
{
	struct arena *arena = kallsyms->arena;
	struct disk_cache *cache = NULL;
	struct bytes own = {};
	const char *module;
	char *text;

	if (allows_untraceable(arena))
		return;
	if (query->build_id && !query->is_in_module)
		cache = disk_cache_open(context, query->build_id, "a running kernel");
	if (cache)
		own = disk_cache_read(cache, arena, "traceable");
	if (own.size)
		return add_traceable(kallsyms, text_slice(arena, (const char *)own.at, own.size));
	text = try_read_file(arena,
			     text_format(arena, "%s/available_filter_functions", query->tracefs));
	module = text ? strchrnul(text, '[') : NULL;
	if (module && (module = memrchr(text, '\n', module - text)))
		disk_cache_put_value(cache, "traceable", text, module + 1 - text);
	kallsyms->has_module_limits = true;
	add_traceable(kallsyms, text);
}

static const char *stem_of(const struct kallsyms *kallsyms, const char *name)
{
	return text_slice(kallsyms->arena, name, strcspn(name, "."));
}

static bool is_blacklisted(const struct kallsyms *kallsyms, const struct symbol_refs *aliases,
			   vaddr_t address)
{
	size_t after = vec_partition(range, &kallsyms->blacklist, range->start <= address);

	/* The kernel refuses f.cold or f.isra.0 if f is on the blacklist. */
	if (vec_find(alias, aliases,
		     strchr((*alias)->name, '.') && map_get(&kallsyms->blacklisted_names,
							    stem_of(kallsyms, (*alias)->name))))
		return true;
	if (address && !kallsyms->is_hidden)
		return after && address < kallsyms->blacklist.at[after - 1].end;
	return vec_find(alias, aliases, map_get(&kallsyms->blacklisted_names, (*alias)->name));
}

/* The kernel lets a .cold part or a clone pass if the function that it came from is traceable. */
static bool is_traceable(const struct kallsyms *kallsyms, const struct map *traceable,
			 const char *name)
{
	return map_get(traceable, name) ||
	       (strchr(name, '.') && map_get(traceable, stem_of(kallsyms, name)));
}

const char *kallsyms_refusal(const struct context *context, struct kallsyms *kallsyms,
			     const struct refusal_query *query)
{
	const struct map *traceable =
		query->is_in_module ? &kallsyms->traceable_in_modules : &kallsyms->traceable;

	if (!kallsyms->has_limits)
		read_blacklist(kallsyms);
	if (query->tracefs &&
	    (!kallsyms->has_limits || (query->is_in_module && !kallsyms->has_module_limits)))
		read_traceable(context, kallsyms, query);
	kallsyms->has_limits = true;
	kallsyms->has_module_limits |= query->is_in_module;
	if (is_blacklisted(kallsyms, &query->aliases, query->running_address))
		return "it is on the kernel's kprobe blacklist";
	if (kallsyms->traceable.count &&
	    !vec_find(alias, &query->aliases, is_traceable(kallsyms, traceable, (*alias)->name)))
		return "it is not traceable (notrace), and kprobe events are not allowed in such "
		       "functions";
	return NULL;
}
