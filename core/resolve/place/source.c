// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Relates the source to the line table: reads source files, finds the rows of a file or of a
 * function, and says which copy of a function owns a row.
 *
 * A row names a file and a line, but no function. Its address is a poor guide, since gcc puts a
 * statement's mark where the statement was, even if all the instructions of its copy have moved
 * away. So row_owner() goes by the text first. Among the out-of-line function at the address and
 * the copies inlined in it, it takes those that are declared last at or before the row's line, in
 * the same file. The address only decides between these.
 */
#include "resolve/place/source.h"

#include "program/elf/debuginfod.h"
#include "program/elf/names.h"

#define LARGEST_SOURCE ((size_t)64 << 20)

static bool try_source(struct arena *arena, int root, const char *path, struct strings *lines)
{
	TEXT(content, arena);
	SCOPED_FD(fd, -1);

	if (!path || failed(open_regular(root, path, &fd)) ||
	    failed(read_fd(arena, fd, path, LARGEST_SOURCE, &content)))
		return false;
	/* Skip UTF-8's byte order mark. */
	if (after_prefix(content.at, "\xef\xbb\xbf"))
		content.at += 3;
	for (char *line; (line = next_line(&content.at));) {
		if (ends_with(line, "\r"))
			line[strlen(line) - 1] = '\0';
		vec_push(arena, lines, line);
	}
	return true;
}

bool read_local_source(struct resolver *resolver, struct target *target, const char *path,
		       struct strings *lines)
{
	const struct sdtprobe_opts *opts = &resolver->context->opts;
	struct arena *arena = resolver->arena;

	*lines = (struct strings){};
	/* The tree may have been built elsewhere: drop leading folders until something fits. */
	for (const char *tail = path; opts->source_dir && tail; tail = strchr(tail + 1, '/'))
		if (try_source(arena, OUR_ROOT, text_format(arena, "%s/%s", opts->source_dir, tail),
			       lines))
			return true;
	return try_source(arena, OUR_ROOT, symfs_path(resolver->context, path), lines) ||
	       try_source(arena, target->program->binary->root, path, lines);
}

err_t read_source(struct resolver *resolver, struct target *target, const char *path,
		  struct strings *lines)
{
	if (read_local_source(resolver, target, path, lines))
		return NULL;
	if (debuginfod_is_configured() && target->file.build_id &&
	    try_source(resolver->arena, OUR_ROOT,
		       debuginfod_fetch(resolver->context, target->file.build_id, path), lines))
		return NULL;
	return with_hint(fail(SDTPROBE_ENOTFOUND, "cannot find the source file %s", path),
			 "give its tree with %s",
			 option_with(resolver->context, "sdtprobe_opts.source_dir", "DIR"));
}

/*
 * _ZZ begins the mangled name of something local to a function, and Rust's
 * closures are {closure#N}.
 */
bool is_closure(const struct function_copy *copy)
{
	const struct language *language = language_of_copy(copy);

	return copy->is_nested || after_prefix(copy->linkage_name ?: "", "_ZZ") ||
	       *copy->name == '{' ||
	       (language->is_closure_name && language->is_closure_name(copy->name));
}

static void fill_cache(struct arena *arena, const struct function_copy *function,
		       struct owner_cache *cache)
{
	struct function_copies inlines = copies_inlined_in(function);

	*cache = (struct owner_cache){ .function = function };
	vec_push(arena, &cache->declared,
		 (struct declared_copy){ function, declaration_of_copy(function) });
	vec_each(inner, &inlines)
		vec_push(arena, &cache->declared,
			 (struct declared_copy){ *inner, declaration_of_copy(*inner) });
}

/*
 * How well the row's address fits the copy: 2 if it is in the copy's code or at a closure's entry,
 * 1 if it is elsewhere after the entry, and 0 if before. gcc may put a statement's row where its
 * copy has no instructions, and then the copy that was entered last is the best guess.
 */
static int closeness(const struct function_copy *copy, const struct line_row *row)
{
	if (ranges_contain(&copy->ranges, row->address) ||
	    (is_closure(copy) && copy->entry == row->address && copy->view <= row->view))
		return 2;
	return copy->entry <= row->address;
}

/*
 * The later declaration wins, and then the closer copy. Of two that both hold the address @a wins,
 * being the inner one, since outer copies are listed first. Otherwise the later entry does.
 */
static bool is_likelier_owner(const struct declared_copy *a, const struct declared_copy *b,
			      const struct line_row *row)
{
	int order = COMPARE(a->place.line, b->place.line);

	order = order ?: COMPARE(closeness(a->copy, row), closeness(b->copy, row));
	return order ? order > 0 : closeness(a->copy, row) == 2 || a->copy->entry > b->copy->entry;
}

const struct function_copy *row_owner(struct target *target, const struct line_row *row,
				      struct owner_cache *cache)
{
	const struct function_copy *function =
		debuginfo_function_at(target->debuginfo, row->address);
	const struct declared_copy *best = NULL;

	if (row->called)
		return row->called->parent;
	if (!function)
		return NULL;
	if (cache->function != function)
		fill_cache(target->context->arena, function, cache);
	/*
	 * The function around a closure goes on after it, so a closure must hold
	 * the address too.
	 */
	vec_each(each, &cache->declared)
		if (each->place.line <= row->line && equal(each->place.path, row->path) &&
		    (!is_closure(each->copy) || closeness(each->copy, row) == 2) &&
		    (!best || is_likelier_owner(each, best, row)))
			best = each;
	return best ? best->copy : function;
}

/* A line that only calls an inlined function may have no row, so one is made up for each call. */
static void add_inlined_call_rows(struct arena *arena, const struct function_copy *function,
				  const char *path, struct line_rows *rows)
{
	struct line_rows calls = inlined_call_rows(function);

	vec_each(call, &calls)
		if (equal(call->path, path))
			vec_push(arena, rows, *call);
}

/*
 * Adds the written function's rows from the out-of-line function that holds @copy, if
 * not yet @seen.
 */
static void add_rows_in_host(struct resolver *resolver, struct written_function *written,
			     const struct function_copy *copy, struct map *seen)
{
	const struct function_copy *function = outermost_copy(copy);
	struct owner_cache cache = {};
	struct line_rows rows;

	if (!set_add_number(resolver->arena, seen, (uintptr_t)function))
		return;
	rows = all_line_rows(function);
	add_inlined_call_rows(resolver->arena, function, written->place.path, &rows);
	vec_each(row, &rows) {
		const struct function_copy *owner;

		if (row->line < written->place.line || !equal(row->path, written->place.path))
			continue;
		owner = row_owner(written->target, row, &cache);
		if (!owner || !equal(owner->name, copy->name))
			continue;
		vec_push(resolver->arena, &written->rows, *row);
		written->last_line = MAXIMUM(written->last_line, row->line);
	}
}

/*
 * Whether the copy is in the function that a C++ coroutine's body is moved to. That has the
 * coroutine's name and lines, but no call enters it, so no spot leads to it.
 */
static bool is_coroutine_body(struct target *target, const struct function_copy *copy)
{
	const struct symbol *symbol;
	enum part_kind kind = PART_WHOLE;

	if (!language_of_copy(copy)->has_coroutines)
		return false;
	symbol = symbols_function_at(target_symbols(target), outermost_copy(copy)->entry);
	if (symbol)
		split_suffixes(symbol->name, &kind);
	return kind == PART_HELPER;
}

static struct written_function gather_written_function(struct resolver *resolver,
						       struct subject *subject, struct spot *first,
						       struct source_place place)
{
	struct written_function written = { .target = first->target,
					    .name = subject->name,
					    .place = place,
					    .last_line = place.line };
	struct function_copies copies = debuginfo_named(
		first->target->debuginfo, generic_name(resolver->arena, first->copy->name));
	struct map seen = {}, wanted = {};

	vec_each(spot, &subject->spots)
		if (copy_at_spot(spot))
			set_add_number(resolver->arena, &wanted, (uintptr_t)spot->copy->function);
	add_rows_in_host(resolver, &written, first->copy, &seen);
	/* The second half of a split function is not entered by calls, but it has lines. */
	vec_each(copy, &copies)
		if ((map_get_number(&wanted, (uintptr_t)(*copy)->function) ||
		     is_coroutine_body(first->target, *copy)) &&
		    (!(*copy)->parent || !resolver->opts.no_inlines) &&
		    declaration_of_copy(*copy).line == place.line)
			add_rows_in_host(resolver, &written, *copy, &seen);
	return written;
}

err_t find_written_functions(struct resolver *resolver, struct subject *subject,
			     struct written_functions *functions)
{
	*functions = (struct written_functions){};
	vec_each(spot, &subject->spots) {
		struct source_place place;

		if (!copy_at_spot(spot))
			continue;
		place = declaration_of_copy(spot->copy);
		if (place.path &&
		    !vec_find(known, functions,
			      known->target == spot->target && known->place.line == place.line &&
				      equal(known->place.path, place.path)))
			vec_push(resolver->arena, functions,
				 gather_written_function(resolver, subject, spot, place));
	}
	if (functions->count)
		return NULL;
	return with_context(target_lacks_debuginfo(subject->spots.at[0].target),
			    "cannot find the lines of %s", subject->name);
}

static void add_inlined_call_rows_of_file(struct arena *arena, struct debuginfo *debuginfo,
					  struct line_rows *rows)
{
	const struct function_copy *function = NULL;
	struct map seen = {};

	for (size_t i = 0, count = rows->count; i < count; i++) {
		if (function && ranges_contain(&function->ranges, rows->at[i].address))
			continue;
		function = debuginfo_function_at(debuginfo, rows->at[i].address);
		if (function && set_add_number(arena, &seen, (uintptr_t)function))
			add_inlined_call_rows(arena, function, rows->at[i].path, rows);
	}
}

static struct line_rows first_file_rows(const struct targets *targets, const char *name,
					struct target **found)
{
	struct line_rows rows = {};

	vec_each(target, targets)
		if (!rows.count && target_debuginfo(*target))
			rows = debuginfo_file_rows((*found = *target)->debuginfo, name);
	return rows;
}

static err_t no_such_file(struct resolver *resolver, const char *name)
{
	const struct target_set *set = resolver->targets;
	err_t error = fail(SDTPROBE_ENOTFOUND, "no code in %s%s comes from a source file called %s",
			   set->all.at[0]->name,
			   target_set_has_libraries(set) ? " or its libraries" : "", name);

	/* To search them would take the DWARF of each, and their files' names often clash. */
	return set->label ? with_hint(error, "a line in one of its libraries needs %s",
				      option_with(resolver->context, "sdtprobe_target_opts.file",
						  "LIBRARY"))
			  : error;
}

err_t find_file_rows(struct resolver *resolver, const char *name, struct target **found,
		     struct line_rows *rows)
{
	const struct targets *targets = &resolver->targets->all;
	const char *real = real_path(resolver->arena, OUR_ROOT, name);
	struct strings paths = {};

	/* A relative path that leads to the very file that was compiled is not ambiguous. */
	*rows = *name == '.' ? first_file_rows(targets, real, found) : (struct line_rows){};
	if (!rows->count)
		*rows = first_file_rows(targets, name, found);
	if (!rows->count &&
	    (!targets->at[0]->debuginfo || debuginfo_damage(targets->at[0]->debuginfo)))
		return with_context(target_lacks_debuginfo(targets->at[0]),
				    "cannot find lines of %s", name);
	if (!rows->count)
		return no_such_file(resolver, name);
	vec_each(row, rows)
		if (row == rows->at || row->path != row[-1].path)
			vec_push(resolver->arena, &paths, row->path);
	strings_sort_unique(&paths);
	if (paths.count > 1 && !strings_contain(&paths, name))
		return with_hint(fail(SDTPROBE_EREFUSED,
				      "'%s' is ambiguous: several source files end so", name),
				 "give more of the path: %s",
				 strings_join(resolver->arena, &paths, ", ", 8));
	if (paths.count > 1)
		vec_keep(row, rows, equal(row->path, name));
	/*
	 * Making up rows for inlined calls means reading every function that uses the file, which
	 * is slow for a header. C from gcc can do without, since each statement there has a mark.
	 */
	if (debuginfo_may_be_from_llvm((*found)->debuginfo) || target_mangled(*found)->count)
		add_inlined_call_rows_of_file(resolver->arena, (*found)->debuginfo, rows);
	return NULL;
}
