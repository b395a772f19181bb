// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Where the calls of an inlined function begin. DWARF gives a copy one entry, but that may be only
 * its lowest address, a copy may have several, and one call may be spread over several copies.
 */
#include "resolve/place/outline.h"

/* A fragment that repeats more of another copy's text, in percent, is a call of its own. */
#define MOST_OVERLAP 50

struct inlined_call {
	const struct spot *spot;
	struct clues marks;
	struct construct construct;
};

struct inlined_calls VEC(struct inlined_call);

static bool is_copy_of(const struct line_row *row, const struct line_row *mark)
{
	return row->line == mark->line && row->column == mark->column && row->path == mark->path;
}

/* gcc marks each entry with a row for the function's declaration, and lists only one in the DIE. */
static void find_marks(struct arena *arena, struct inlined_calls *copies)
{
	const struct inlined_call *model = vec_find(each, copies, is_marked_copy(each->spot->copy));
	const struct function_copy *function = outermost_copy(copies->at[0].spot->copy);
	struct owner_cache owners = {};
	const struct line_row *mark;
	struct function_copies inlines;
	struct line_rows rows;

	if (!model)
		return;
	vec_each(each, copies)
		if (is_marked_copy(each->spot->copy))
			vec_push(
				arena, &each->marks,
				(struct clue){ each->spot->address, each->spot->view, CLUE_START });
	rows = statement_rows(function);
	mark = vec_find(row, &rows,
			row->address == model->spot->address && row->view == model->spot->view);
	if (!mark || !vec_find(row, &rows, row != mark && is_copy_of(row, mark)) ||
	    mark->line != declaration_of_copy(model->spot->copy).line)
		return;
	inlines = copies_inlined_in(function);
	vec_each(row, &rows) {
		const struct function_copy *owner;
		struct inlined_call *call;

		if (!is_copy_of(row, mark) ||
		    vec_find(inner, &inlines,
			     (*inner)->function == model->spot->copy->function &&
				     (*inner)->has_marked_entry &&
				     (*inner)->entry == row->address) ||
		    (function->function == model->spot->copy->function &&
		     vec_find(range, &function->ranges, range->start == row->address)))
			continue;
		owner = row_owner(model->spot->target, row, &owners);
		call = vec_find(each, copies, each->spot->copy == owner);
		if (call && (!call->marks.count || vec_last(&call->marks)->address != row->address))
			vec_push(arena, &call->marks,
				 (struct clue){ row->address, row->view, CLUE_START });
	}
}

/* A piece of one call or more: clang gives it no line, and gcc no entry. */
static bool is_fragment(const struct outline *outline, const struct inlined_call *call)
{
	return outline->has_marks ? !call->marks.count : is_merged_copy(call->spot->copy);
}

static uint64_t position_of(const struct outline *outline, const struct clue *clue)
{
	const struct body *body = &outline->graph.body;
	const struct origin *origin;

	if (clue->kind != CLUE_INSTRUCTION)
		return 0;
	origin = &outline->origins[body_at(body, clue->address) - body->instructions.at];
	return origin->line ? (uint64_t)origin->line << 32 | origin->column : 0;
}

/* How much of the other copy's text this one repeats, in percent. */
static size_t overlap(const struct outline *outline, const struct clues *fragment,
		      const struct clues *other)
{
	SCRATCH(scratch, outline->arena);
	struct map own = {}, all = {};
	size_t shared = 0;

	vec_each(clue, fragment)
		if (position_of(outline, clue))
			set_add_number(scratch, &own, position_of(outline, clue));
	vec_each(clue, other) {
		uint64_t position = position_of(outline, clue);

		if (position && set_add_number(scratch, &all, position))
			shared += map_get_number(&own, position) != NULL;
	}
	return all.count ? 100 * shared / all.count : 0;
}

static bool leads_directly_to(const struct outline *outline, const struct inlined_call *call,
			      vaddr_t address)
{
	vec_each(range, &call->spot->copy->ranges) {
		const struct instruction *last = body_at(&outline->graph.body, range->end - 1);

		if (last && range->start < range->end &&
		    (last->flow == FLOW_JUMP ? last->target : range->end) == address &&
		    (last->flow == FLOW_JUMP || falls_through(last)))
			return true;
	}
	return false;
}

/* Whether @other runs straight on into @copy, which lacks the operation that @other begins with. */
static bool is_end_of(const struct outline *outline, const struct inlined_call *call,
		      const struct inlined_call *other)
{
	const struct clue *first;

	if (!outline->is_optimised || !vec_find(range, &call->spot->copy->ranges,
						leads_directly_to(outline, other, range->start)))
		return false;
	first = vec_find(clue, &other->construct.clues, position_of(outline, clue));
	return first && !vec_find(clue, &call->construct.clues,
				  position_of(outline, clue) == position_of(outline, first));
}

/* Where the calls that LLVM merges are all on one line, their common end keeps that line. */
static bool is_merged_end_of(const struct outline *outline, const struct inlined_call *call,
			     const struct inlined_call *other)
{
	return is_end_of(outline, call, other) &&
	       call_site_of_copy(call->spot->copy).line ==
		       call_site_of_copy(other->spot->copy).line &&
	       !overlap(outline, &call->construct.clues, &other->construct.clues);
}

static void add_code_of(const struct outline *outline, struct construct *construct,
			enum clue_kind kind, const struct clues *clues)
{
	vec_each(clue, clues)
		add_clue(outline, construct, kind, clue->address, clue->view);
}

static struct construct with_siblings(const struct outline *outline,
				      const struct inlined_calls *copies,
				      const struct inlined_call *call)
{
	struct construct construct = call->construct;

	construct.clues = (struct clues){};
	vec_each(clue, &call->construct.clues)
		vec_push(outline->arena, &construct.clues, *clue);
	vec_each(clue, &call->marks)
		vec_push(outline->arena, &construct.clues, *clue);
	vec_each(other, copies) {
		if (other == call || is_inlined_in(call->spot->copy, other->spot->copy))
			continue;
		if (call->marks.count) {
			add_code_of(outline, &construct, CLUE_SIBLING, &other->marks);
		} else if (!is_fragment(outline, call)) {
			if (is_merged_end_of(outline, call, other))
				add_code_of(outline, &construct, CLUE_FRAGMENT,
					    &other->construct.clues);
		} else if (is_end_of(outline, call, other) ||
			   overlap(outline, &call->construct.clues, &other->construct.clues) <=
				   MOST_OVERLAP) {
			add_code_of(outline, &construct,
				    is_fragment(outline, other) ? CLUE_FRAGMENT : CLUE_SIBLING,
				    &other->construct.clues);
		}
	}
	return construct;
}

static void add_statements(const struct outline *outline, struct inlined_call *call,
			   struct owner_cache *owners)
{
	const struct function_copy *copy = call->spot->copy;
	struct source_place place = declaration_of_copy(copy);
	const struct line_rows *rows = &outline->rows;

	vec_each(range, &copy->ranges)
		for (size_t i = vec_partition(row, rows, row->address < range->start);
		     i < rows->count && rows->at[i].address < range->end; i++)
			if (rows->at[i].is_statement && rows->at[i].line > place.line &&
			    equal(rows->at[i].path, place.path) &&
			    row_owner(outline->target, &rows->at[i], owners) == copy)
				add_clue(outline, &call->construct, CLUE_INNER_MARK,
					 rows->at[i].address, rows->at[i].view);
}

/* It was taken for a call of its own, but it may be the end of the other. */
static bool may_continue_another(const struct outline *outline, const struct inlined_calls *copies,
				 const struct inlined_call *call, const struct starts *starts)
{
	return is_fragment(outline, call) &&
	       vec_find(start, &starts->all,
			vec_find(other, copies,
				 other != call &&
					 leads_directly_to(outline, other, start->address)));
}

static void add_listed_entries(struct resolver *resolver, const struct inlined_call *call,
			       struct spots *spots)
{
	if (!call->marks.count)
		vec_push(resolver->arena, spots, *call->spot);
	vec_each(mark, &call->marks) {
		vec_push(resolver->arena, spots, *call->spot);
		vec_last(spots)->address = mark->address;
		vec_last(spots)->view = mark->view;
	}
}

struct call_search {
	struct resolver *resolver;
	bool trusts_marks;
	bool has_several; /* places, in all */
	struct spots found;
};

static void add_copy(struct call_search *search, const struct outline *outline,
		     const struct inlined_calls *copies, const struct inlined_call *call)
{
	SCRATCH(scratch, outline->arena);
	struct outline brief = *outline;
	struct construct construct;
	struct starts starts;

	brief.arena = scratch;
	construct = with_siblings(&brief, copies, call);
	starts = find_starts(scratch, &construct);
	if (may_continue_another(outline, copies, call, &starts))
		starts.doubts |= DOUBT_SHARED;
	/* One of several calls has shrunk to a mere instruction, so others may be gone. */
	if (search->has_several && starts.size <= 1 && !starts.has_effect &&
	    outline->function->language != LANGUAGE_GO)
		starts.doubts |= DOUBT_VANISHED;
	add_starts(search->resolver, &starts, call->spot,
		   brief_name(search->resolver, call->spot->copy), &search->found);
}

/* For the copies in one out-of-line function, from @first up to @end. */
static void add_hosted_copies(struct call_search *search, const struct spot *first,
			      const struct spot *end)
{
	SCRATCH(scratch, search->resolver->arena);
	struct owner_cache owners = {};
	struct inlined_calls copies = {};
	struct outline outline;

	for (const struct spot *each = first; each < end; each++)
		vec_push(scratch, &copies, (struct inlined_call){ .spot = each });
	find_marks(scratch, &copies);
	if ((search->trusts_marks && first->copy->is_from_gcc) ||
	    !outline_read(search->resolver, scratch, first->target, outermost_copy(first->copy),
			  &outline)) {
		vec_each(copy, &copies)
			add_listed_entries(search->resolver, copy, &search->found);
		return;
	}
	vec_each(copy, &copies) {
		copy->construct = outline_construct(&outline);
		if (copy->marks.count)
			add_instructions_of_copy(&outline, &copy->construct, copy->spot->copy);
		else
			add_clues_of_copy(&outline, &copy->construct, copy->spot->copy);
		if (outline.has_marks)
			add_statements(&outline, copy, &owners);
	}
	vec_each(copy, &copies)
		add_copy(search, &outline, &copies, copy);
}

static const struct function_copy *host_of(const struct spot *spot)
{
	return spot->kind == SPOT_INLINED ? outermost_copy(spot->copy) : NULL;
}

static int by_host(const void *a, const void *b)
{
	const struct spot *left = a, *right = b;

	return COMPARE(left->target, right->target)
		       ?: COMPARE(host_of(left), host_of(right))
				  ?: COMPARE(left->address, right->address)
					     ?: COMPARE(left->view, right->view);
}

void move_to_call_starts(struct resolver *resolver, struct subject *subject)
{
	struct spots *all = &subject->spots;
	struct call_search search = { .resolver = resolver, .has_several = all->count > 1 };
	struct function_copies hosts = {};

	if (!vec_find(spot, all, host_of(spot)))
		return;
	vec_sort(all, by_host);
	vec_each(spot, all)
		if (host_of(spot) && (!hosts.count || *vec_last(&hosts) != host_of(spot)))
			vec_push(resolver->arena, &hosts, host_of(spot));
	prepare_statement_rows(&hosts);
	search.trusts_marks = hosts.count > MOST_CHECKED_FUNCTIONS;
	for (struct spot *first = all->at, *end; first < all->at + all->count; first = end) {
		for (end = first + 1; host_of(first) && end < all->at + all->count &&
				      host_of(end) == host_of(first);)
			end++;
		if (host_of(first))
			add_hosted_copies(&search, first, end);
		else
			vec_push(resolver->arena, &search.found, *first);
	}
	if (search.found.count)
		*all = search.found;
	sort_spots(all);
}
