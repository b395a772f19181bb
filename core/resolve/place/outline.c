// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Reads and caches the outlines of functions. It also has what lines and inlined calls share
 * on both sides of find_starts(): making clues from a copy, and making spots and warnings
 * from the result.
 */
#include "resolve/place/outline.h"

#include "program/elf/names.h"

/*
 * A wildcard or a pattern comes back to the same functions, so their outlines are kept. The cache
 * is emptied when it is full. It starts with room for about 30 MB, and doubles whenever a whole
 * filling has gone to functions that it had before: each match of a wildcard may be inlined in the
 * same few huge functions.
 */
#define LEAST_CACHED_INSTRUCTIONS 100000
#define MOST_CACHED_INSTRUCTIONS 1600000

/* The index of the first instruction at or after @address. */
static size_t first_index_from(const struct outline *outline, vaddr_t address)
{
	return vec_partition(each, &outline->graph.body.instructions, each->address < address);
}

static void read_origins(struct outline *outline)
{
	const struct body *body = &outline->graph.body;
	const struct line_rows *rows = &outline->rows;
	size_t next = 0;

	outline->origins =
		arena_alloc(outline->arena, body->instructions.count, sizeof(struct origin));
	for (size_t i = 0; i < body->instructions.count; i++) {
		const struct instruction *each = &body->instructions.at[i];
		struct origin *origin = &outline->origins[i];
		const struct line_row *row = NULL;

		while (next < rows->count && rows->at[next].address <= each->address)
			row = &rows->at[next++];
		if (row)
			*origin = (struct origin){ NULL, row->path, row->line, row->column };
		/*
		 * An instruction without a row continues the one before. But gcc writes no row for
		 * code that has no line, so in its output a row does not reach past a jump.
		 */
		else if (i && (falls_through(each - 1) || !outline->function ||
			       !outline->function->is_from_gcc))
			*origin = origin[-1];
		origin->copy = outline->function;
	}
	/* Outer copies come first, so each instruction ends up with its innermost. */
	vec_each(copy, &outline->inlines)
		vec_each(range, &(*copy)->ranges)
			for (size_t i = first_index_from(outline, range->start),
				    end = first_index_from(outline, range->end);
			     i < end; i++)
				outline->origins[i].copy = *copy;
}

static void read_uncached(struct arena *arena, struct target *target,
			  const struct function_copy *function, struct outline *outline)
{
	*outline = (struct outline){ .arena = arena, .target = target, .function = function };
	if (!graph_read(arena, target->program, function->entry, &function->ranges,
			&outline->graph))
		return;
	outline->inlines = copies_inlined_in(function);
	outline->rows = all_line_rows(function);
	outline->is_optimised = copy_is_optimised(function);
	/* gcc drops the marks of some functions under LTO. */
	outline->has_marks = function->is_from_gcc && outline->is_optimised &&
			     vec_find(row, &outline->rows, row->is_mark);
	read_origins(outline);
}

struct outline_cache {
	struct arena *arena;
	struct map by_function; /* one that cannot be decoded has no origins */
	struct map ever_read;	/* the set of functions, which outlasts the emptying */
	size_t instructions, room;
	size_t reread; /* instructions, since it last grew */
};

static const struct outline *cached_outline(struct resolver *resolver, struct target *target,
					    const struct function_copy *function)
{
	struct outline_cache *cache = resolver->outlines;
	struct outline *outline;

	if (!cache)
		cache = resolver->outlines = arena_make(resolver->arena, struct outline_cache,
							.arena = arena_child(resolver->arena),
							.room = LEAST_CACHED_INSTRUCTIONS);
	outline = map_get_number(&cache->by_function, (uintptr_t)function);
	if (outline)
		return outline;
	if (cache->reread > cache->room && cache->room < MOST_CACHED_INSTRUCTIONS) {
		cache->room *= 2;
		cache->reread = 0;
	}
	if (cache->instructions > cache->room) {
		arena_reset(cache->arena);
		cache->by_function = (struct map){};
		cache->instructions = 0;
	}
	outline = arena_alloc(cache->arena, 1, sizeof(*outline));
	read_uncached(cache->arena, target, function, outline);
	cache->instructions += outline->graph.body.instructions.count;
	if (!set_add_number(resolver->arena, &cache->ever_read, (uintptr_t)function))
		cache->reread += outline->graph.body.instructions.count;
	*map_place_number(cache->arena, &cache->by_function, (uintptr_t)function) = outline;
	return outline;
}

bool outline_read(struct resolver *resolver, struct arena *arena, struct target *target,
		  const struct function_copy *function, struct outline *outline)
{
	*outline = *cached_outline(resolver, target, function);
	outline->arena = outline->graph.body.arena = arena;
	return outline->origins;
}

bool outline_read_undescribed(struct arena *arena, struct target *target, vaddr_t entry,
			      const struct line_rows *rows, struct outline *outline)
{
	*outline = (struct outline){ .arena = arena, .target = target, .is_optimised = true };
	if (!graph_read(arena, target->program, entry, NULL, &outline->graph))
		return false;
	vec_each(row, rows)
		if (!row->called && ranges_contain(&outline->graph.body.ranges, row->address))
			vec_push(arena, &outline->rows, *row);
	read_origins(outline);
	return true;
}

struct construct outline_construct(const struct outline *outline)
{
	/*
	 * Code that gcc has merged keeps the line of one of its sources, so a jump into the middle
	 * of a line may well come from another. LLVM gives merged code no line, so there such a
	 * jump is an execution.
	 */
	return (struct construct){ .graph = &outline->graph,
				   .origins = outline->origins,
				   .is_optimised = outline->is_optimised,
				   .ignores_joins = outline->has_marks,
				   .may_be_unrolled =
					   outline->is_optimised &&
					   !language_of_copy(outline->function)->never_unrolls };
}

void add_clue(const struct outline *outline, struct construct *construct, enum clue_kind kind,
	      vaddr_t address, unsigned int view)
{
	vec_push(outline->arena, &construct->clues, (struct clue){ address, view, kind });
}

bool is_marked_copy(const struct function_copy *copy)
{
	return copy->is_from_gcc && copy->has_marked_entry;
}

bool is_merged_copy(const struct function_copy *copy)
{
	return copy->parent && !call_site_of_copy(copy).line;
}

bool is_inlined_in(const struct function_copy *inner, const struct function_copy *outer)
{
	while (inner && inner->parent != outer)
		inner = inner->parent;
	return inner;
}

void add_instructions_of_copy(const struct outline *outline, struct construct *construct,
			      const struct function_copy *copy)
{
	vec_each(range, &copy->ranges)
		for (size_t i = first_index_from(outline, range->start),
			    end = first_index_from(outline, range->end);
		     i < end; i++)
			add_clue(outline, construct, CLUE_INSTRUCTION,
				 outline->graph.body.instructions.at[i].address, UINT16_MAX);
}

void add_clues_of_copy(const struct outline *outline, struct construct *construct,
		       const struct function_copy *copy)
{
	add_instructions_of_copy(outline, construct, copy);
	vec_each(inner, &outline->inlines)
		if (is_marked_copy(*inner) && is_inlined_in(*inner, copy))
			add_clue(outline, construct, CLUE_INNER_MARK, (*inner)->entry,
				 (*inner)->view);
}

const char *brief_name(struct resolver *resolver, const struct function_copy *copy)
{
	return *copy->name ? generic_name(resolver->arena, copy->name) : "a lambda";
}

static void warn_of_doubts(struct resolver *resolver, unsigned int doubts, const char *what,
			   const struct spot *model)
{
	static const struct {
		enum doubt doubt;
		const char *direction, *cause;
	} texts[] = {
		{ DOUBT_BYPASSED, "low", "some jumps lead into the middle of it" },
		{ DOUBT_UNROLLED, "low", "a loop around it seems to be unrolled or vectorised" },
		{ DOUBT_LOOPING, "high", "it begins with a loop, and each turn of that is a hit" },
		{ DOUBT_SHARED, "high", "other code seems to run on into it" },
		{ DOUBT_MOVED, "high or too low",
		  "its code seems to have been moved, or merged with other code" },
		{ DOUBT_VANISHED, "low",
		  "it has next to no code, and where it has none there is no hit" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(texts); i++)
		if (doubts & texts[i].doubt)
			remark_on_site(resolver, SDTPROBE_WARNING, texts[i].cause,
				       "the count of %s may be too %s: in %s, %s", what,
				       texts[i].direction,
				       model->copy
					       ? brief_name(resolver, outermost_copy(model->copy))
					       : shown_name(resolver->arena, model->symbol->name),
				       texts[i].cause);
}

void add_starts(struct resolver *resolver, const struct starts *starts, const struct spot *model,
		const char *what, struct spots *spots)
{
	vec_each(start, &starts->all) {
		struct spot spot = *model;

		spot.address = start->address;
		spot.view = start->view;
		spot.start = *start;
		vec_push(resolver->arena, spots, spot);
	}
	warn_of_doubts(resolver, starts->doubts, what, model);
}
