// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Chooses the places at which to probe an inlined function, so that each call of it is one hit.
 *
 * The problem. DWARF describes each inlined copy with address ranges and one entry. But that entry
 * may be only the copy's lowest address, a copy may be entered at several places, and one call may
 * be spread over several copies. Here clang has merged the ends of two calls:
 *
 *	10	if (a)
 *	11		log_value(x);		A:	copy 1, called from line 11; jumps to C
 *	12	else
 *	13		log_value(y);		B:	copy 2, called from line 13; runs on into C
 *						C:	copy 3, called from line 0
 *
 * Probes on all three entries would count each call twice. Yet copy 3 cannot just be ignored: if
 * nothing were left of copy 2, it would be all that shows of the call on line 13.
 *
 * The method. A copy's "host" is the out-of-line function that holds its code. For each host:
 *
 * 1. Find gcc's marks of each copy's entries, if it has any (see program/starts/gcc_marks.c).
 * 2. Make a construct of each copy, from its instructions and the marks within it.
 * 3. Tell each construct of the other copies that may be part of the same call. A "fragment" is a
 *    copy that is only a piece of one call or more, as copy 3 is. It gets the code of the whole
 *    copies as CLUE_SIBLING, and that of other fragments as CLUE_FRAGMENT, and so counts only the
 *    calls that pass none of them first. A marked copy gets the others' marks as CLUE_SIBLING.
 * 4. Let program/starts/executions.c find the starts, which replace the entry that DWARF lists.
 *
 * Where a host cannot be decoded, or gcc has inlined the function into too many to check, the marks
 * or the listed entries are taken as they are.
 */
#include "resolve/place/inlined_calls.h"

#include "resolve/place/outline.h"

/*
 * The pieces of one call come from different parts of the function's text. So a fragment
 * that repeats more than this percentage of another copy's source positions is taken for a
 * call of its own.
 */
#define MOST_OVERLAP 50

/* One inlined copy, which as a rule is one call in the source. */
struct inlined_call {
	const struct spot *spot; /* at the entry that DWARF lists */
	struct clues marks;	 /* gcc's, of all its entries */
	struct construct construct;
};

struct inlined_calls VEC(struct inlined_call);

static bool has_same_position(const struct line_row *row, const struct line_row *mark)
{
	return row->line == mark->line && row->column == mark->column && row->path == mark->path;
}

/*
 * Step 1. gcc marks each entry of a copy with a row for the line that declares the function. When
 * it duplicates the code, as in unrolling, it duplicates that row, but the copy's DIE still lists
 * only one. The others are the rows with the same line and column as a listed one.
 */
static void find_entry_marks(struct arena *arena, struct inlined_calls *calls)
{
	const struct inlined_call *marked = vec_find(each, calls, is_marked_copy(each->spot->copy));
	const struct function_copy *host = outermost_copy(calls->at[0].spot->copy);
	struct owner_cache owners = {};
	const struct line_row *mark;
	struct function_copies inlines;
	struct line_rows rows;

	if (!marked)
		return;
	vec_each(each, calls)
		if (is_marked_copy(each->spot->copy))
			vec_push(
				arena, &each->marks,
				(struct clue){ each->spot->address, each->spot->view, CLUE_START });
	rows = statement_rows(host);
	mark = vec_find(row, &rows,
			row->address == marked->spot->address && row->view == marked->spot->view);
	if (!mark || !vec_find(row, &rows, row != mark && has_same_position(row, mark)) ||
	    mark->line != declaration_of_copy(marked->spot->copy).line)
		return;
	inlines = copies_inlined_in(host);
	vec_each(row, &rows) {
		const struct function_copy *owner;
		struct inlined_call *call;

		/*
		 * Pass over the listed entries, and over the host's own if the function is
		 * inlined in itself.
		 */
		if (!has_same_position(row, mark) ||
		    vec_find(inner, &inlines,
			     (*inner)->function == marked->spot->copy->function &&
				     (*inner)->has_marked_entry &&
				     (*inner)->entry == row->address) ||
		    (host->function == marked->spot->copy->function &&
		     vec_find(range, &host->ranges, range->start == row->address)))
			continue;
		owner = row_owner(marked->spot->target, row, &owners);
		call = vec_find(each, calls, each->spot->copy == owner);
		if (call && (!call->marks.count || vec_last(&call->marks)->address != row->address))
			vec_push(arena, &call->marks,
				 (struct clue){ row->address, row->view, CLUE_START });
	}
}

/*
 * Whether the copy is only a piece of one call or more. gcc gives such a copy no marked entry, and
 * LLVM gives it no line that it is called from.
 */
static bool is_fragment(const struct outline *outline, const struct inlined_call *call)
{
	return outline->has_marks ? !call->marks.count : is_merged_copy(call->spot->copy);
}

/* The line and column of a clue's instruction as one number, or 0 if it has none. */
static uint64_t position_of(const struct outline *outline, const struct clue *clue)
{
	const struct body *body = &outline->graph.body;
	const struct origin *origin;

	if (clue->kind != CLUE_INSTRUCTION)
		return 0;
	origin = &outline->origins[body_at(body, clue->address) - body->instructions.at];
	return origin->line ? (uint64_t)origin->line << 32 | origin->column : 0;
}

/* How many of the source positions in @other also occur in @fragment, in percent. */
static size_t overlap_percent(const struct outline *outline, const struct clues *fragment,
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

/* Whether one of the copy's ranges ends by jumping to @address, or by running on into it. */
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

/*
 * Whether @call looks like the rest of @other: that one leads directly into it, and it lacks the
 * source position that @other begins with, which a new call would repeat.
 */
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

/*
 * Where the calls that LLVM merges are all on one line, their common end is called from that line
 * and not from line 0. It looks like a whole call, so it has to be recognised by its code.
 */
static bool is_merged_end_of(const struct outline *outline, const struct inlined_call *call,
			     const struct inlined_call *other)
{
	return is_end_of(outline, call, other) &&
	       call_site_of_copy(call->spot->copy).line ==
		       call_site_of_copy(other->spot->copy).line &&
	       !overlap_percent(outline, &call->construct.clues, &other->construct.clues);
}

static void add_clues_as(const struct outline *outline, struct construct *construct,
			 enum clue_kind kind, const struct clues *clues)
{
	vec_each(clue, clues)
		add_clue(outline, construct, kind, clue->address, clue->view);
}

/*
 * Step 3: the call's construct, with its marks and the clues about the other copies added. The
 * copies that it is itself inlined in are left out, since a recursive call is a call of its own.
 */
static struct construct with_siblings(const struct outline *outline,
				      const struct inlined_calls *calls,
				      const struct inlined_call *call)
{
	struct construct construct = call->construct;

	construct.clues = (struct clues){};
	vec_each(clue, &call->construct.clues)
		vec_push(outline->arena, &construct.clues, *clue);
	vec_each(clue, &call->marks)
		vec_push(outline->arena, &construct.clues, *clue);
	vec_each(other, calls) {
		if (other == call || is_inlined_in(call->spot->copy, other->spot->copy))
			continue;
		if (call->marks.count) {
			add_clues_as(outline, &construct, CLUE_SIBLING, &other->marks);
		} else if (!is_fragment(outline, call)) {
			if (is_merged_end_of(outline, call, other))
				add_clues_as(outline, &construct, CLUE_FRAGMENT,
					     &other->construct.clues);
		} else if (is_end_of(outline, call, other) ||
			   overlap_percent(outline, &call->construct.clues,
					   &other->construct.clues) <= MOST_OVERLAP) {
			add_clues_as(outline, &construct,
				     is_fragment(outline, other) ? CLUE_FRAGMENT : CLUE_SIBLING,
				     &other->construct.clues);
		}
	}
	return construct;
}

/*
 * Adds gcc's marks of the statements in the copy's body. They show a way into the call that passes
 * no mark of its entry.
 */
static void add_statement_marks(const struct outline *outline, struct inlined_call *call,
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

/*
 * Whether a fragment has a start that another copy leads directly to. It was taken for a call of
 * its own, but it may be the end of the other's, which would then count twice.
 */
static bool may_continue_another(const struct outline *outline, const struct inlined_calls *calls,
				 const struct inlined_call *call, const struct starts *starts)
{
	return is_fragment(outline, call) &&
	       vec_find(start, &starts->all,
			vec_find(other, calls,
				 other != call &&
					 leads_directly_to(outline, other, start->address)));
}

/* The fallback for when the host is not analysed: the copy's marks, or else its one entry. */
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
	bool trusts_marks;	/* there are too many hosts to decode those from gcc */
	bool has_several_spots; /* the function has more than this one copy */
	struct spots found;
};

static void add_starts_of_call(struct call_search *search, const struct outline *outline,
			       const struct inlined_calls *calls, const struct inlined_call *call)
{
	SCRATCH(scratch, outline->arena);
	struct outline in_scratch = *outline;
	struct construct construct;
	struct starts starts;

	in_scratch.arena = scratch;
	construct = with_siblings(&in_scratch, calls, call);
	starts = find_starts(scratch, &construct);
	if (may_continue_another(outline, calls, call, &starts))
		starts.doubts |= DOUBT_SHARED;
	/*
	 * If one of several calls has shrunk to a single instruction without effect,
	 * others may have shrunk to nothing. Go is exempt, since it keeps an instruction
	 * for each inlined call.
	 */
	if (search->has_several_spots && starts.size <= 1 && !starts.has_effect &&
	    !language_of_copy(outline->function)->keeps_inlined_calls)
		starts.doubts |= DOUBT_VANISHED;
	add_starts(search->resolver, &starts, call->spot,
		   brief_name(search->resolver, call->spot->copy), &search->found);
}

/* Steps 1 to 4, for the spots from @first up to @end, whose copies all have one host. */
static void add_calls_in_host(struct call_search *search, const struct spot *first,
			      const struct spot *end)
{
	SCRATCH(scratch, search->resolver->arena);
	struct owner_cache owners = {};
	struct inlined_calls calls = {};
	struct outline outline;

	for (const struct spot *each = first; each < end; each++)
		vec_push(scratch, &calls, (struct inlined_call){ .spot = each });
	find_entry_marks(scratch, &calls);
	if ((search->trusts_marks && first->copy->is_from_gcc) ||
	    !outline_read(search->resolver, scratch, first->target, outermost_copy(first->copy),
			  &outline)) {
		vec_each(call, &calls)
			add_listed_entries(search->resolver, call, &search->found);
		return;
	}
	vec_each(call, &calls) {
		call->construct = outline_construct(&outline);
		if (call->marks.count)
			add_instructions_of_copy(&outline, &call->construct, call->spot->copy);
		else
			add_clues_of_copy(&outline, &call->construct, call->spot->copy);
		if (outline.has_marks)
			add_statement_marks(&outline, call, &owners);
	}
	vec_each(call, &calls)
		add_starts_of_call(search, &outline, &calls, call);
}

/* NULL if the spot is not an inlined copy's. */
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
	struct call_search search = { .resolver = resolver, .has_several_spots = all->count > 1 };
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
			add_calls_in_host(&search, first, end);
		else
			vec_push(resolver->arena, &search.found, *first);
	}
	/* If no start was found at all, the listed entries are better than no probe. */
	if (search.found.count)
		*all = search.found;
	sort_spots(all);
}
