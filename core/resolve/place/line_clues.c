// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Turns a line's rows in one copy of its function into clues for program/starts/executions.h.
 *
 * A line is more than the instructions that the line table gives it. For
 *
 *	20	total += size(item); seen++;
 *
 * with size() inlined, gcc may write rows like these:
 *
 *	line:column	row				clue
 *	20:2		mark of the first statement	CLUE_START
 *	3:19		mark of size()'s entry
 *	5:13		size()'s load			CLUE_INSTRUCTION
 *	20:8		the addition to total		CLUE_INSTRUCTION
 *	20:23		mark of the second statement
 *	20:27		the increment			CLUE_INSTRUCTION
 *
 * So the clues are the line's own instructions, those of the calls that are inlined on it, and the
 * marks of its first statement. A mark is a row with no instruction, by which optimising gcc says
 * where a statement begins (see program/starts/gcc_marks.c). The second statement's is left out, or
 * each execution would count twice. LLVM and Go write no marks, and g++ writes none in templates.
 * For a line that gcc has not marked, the marked entries of the calls inlined on it serve as inner
 * marks.
 *
 * The end of the file has what else DWARF shows about a line: reasons to doubt its count, and
 * whether it can stand in for a later one.
 */
#include "resolve/place/line_clues.h"

#include "program/code/calls.h"
#include "program/code/paths.h"

#define FARTHEST_ENTRY 8 /* blocks */
#define TINY_COPY 8	 /* bytes */

/*
 * The nearest mark before @row of an entry to its function: a statement row for the line @declared,
 * which declares that function. Only one path is followed back, by each block's first forward edge.
 */
static const struct line_row *last_entry_mark(const struct outline *outline,
					      const struct line_row *row, unsigned int declared)
{
	const struct block *block = graph_block_at(&outline->graph, row->address);
	const struct line_rows *rows = &outline->rows;
	size_t end = vec_partition(each, rows,
				   each->address < row->address || (each->address == row->address &&
								    each->view < row->view));

	for (int steps = 0; block && steps < FARTHEST_ENTRY; steps++) {
		struct block **before;

		for (; end && rows->at[end - 1].address >= block->first->address; end--)
			if (rows->at[end - 1].is_statement && rows->at[end - 1].line == declared &&
			    equal(rows->at[end - 1].path, row->path))
				return &rows->at[end - 1];
		before = vec_find(each, &block->predecessors, !is_back_edge(*each, block));
		block = before ? *before : NULL;
		end = block ? vec_partition(each, rows, each->address <= block->last->address) : 0;
	}
	return NULL;
}

/*
 * gcc's scheduler mixes the instructions of neighbouring copies, so address ranges do not tell
 * which copy a statement's mark belongs to. The marks themselves keep their order, so it belongs to
 * the copy whose entry was marked last before it.
 */
void correct_owner(const struct outline *outline, struct owned_row *owned)
{
	const struct line_row *mark;
	const struct function_copy **copy;

	if (!owned->owner->parent || !owned->row.is_statement)
		return;
	mark = last_entry_mark(outline, &owned->row, declaration_of_copy(owned->owner).line);
	copy = vec_find(each, &outline->inlines,
			mark && (*each)->function == owned->owner->function &&
				(*each)->entry == mark->address && (*each)->view == mark->view);
	owned->owner = copy ? *copy : owned->owner;
}

static bool is_on_line(const struct line_row *row, const struct line_row *line)
{
	return row->line == line->line && equal(row->path, line->path);
}

/*
 * Keeps only the marks that begin an execution. All the statements of a macro have the line and
 * column of its use, so one execution can pass several marks that look alike. The first is one that
 * control reaches from the function's entry or from another line's statement, with no mark of this
 * line between. Statements of the calls that are inlined in the owner are not other lines here.
 */
static void drop_continuations(const struct outline *outline, struct owned_rows *marks)
{
	const struct owned_row first = marks->at[0];
	struct addresses own_addresses = {}, other_addresses = {}, reached;
	struct owner_cache owners = {};
	struct line_rows other_rows = {};

	if (marks->count == 1)
		return;
	vec_each(row, &outline->rows)
		if (row->is_statement && !is_on_line(row, &first.row) &&
		    !is_inlined_in(row_owner(outline->target, row, &owners), first.owner))
			vec_push(outline->arena, &other_rows, *row);
	vec_each(each, marks)
		vec_push(outline->arena, &own_addresses, each->row.address);
	/*
	 * The search goes by address, and begins after the instruction at each of these. Where one
	 * of our marks follows the other line's row at the same address, it would skip that mark
	 * and take the next for a first one. Such rows are left out, and their marks kept below.
	 */
	vec_each(row, &other_rows)
		if (!vec_find(each, marks,
			      each->row.address == row->address && each->row.view > row->view))
			vec_push(outline->arena, &other_addresses, row->address);
	reached = first_reached_from(&outline->graph.body, &own_addresses, &other_addresses);
	if (reached.count)
		vec_keep(each, marks,
			 vec_find(address, &reached, *address == each->row.address) ||
				 vec_find(row, &other_rows,
					  row->address == each->row.address &&
						  row->view < each->row.view));
	/* Several marks at one address are a single place. */
	vec_keep(each, marks, each == marks->at || each[-1].row.address != each->row.address);
}

/*
 * Adds the instructions from @row up to the next. Of the rows at one address, only the
 * last has any.
 */
static void add_instructions_of_row(const struct outline *outline, struct construct *construct,
				    const struct line_row *row)
{
	const struct body *body = &outline->graph.body;
	const struct instruction *each = body_at(body, row->address);
	size_t next = vec_partition(other, &outline->rows, other->address <= row->address);
	vaddr_t end = next < outline->rows.count ? outline->rows.at[next].address : UINT64_MAX;

	if (!next || outline->rows.at[next - 1].view != row->view)
		return;
	for (; each && each->address < end && outline_origin(outline, each)->line == row->line;
	     each = body_at(body, instruction_end(each)))
		add_clue(outline, construct, CLUE_INSTRUCTION, each->address,
			 each->address == row->address ? row->view : 0);
}

/* Adds the code of the calls that are inlined on the line, and @with_marks their marked entries. */
static void add_inlined_calls(const struct outline *outline, struct construct *construct,
			      const struct owned_row *line, bool with_marks)
{
	vec_each(each, &outline->inlines) {
		const struct function_copy *copy = *each;
		struct source_place call;

		if (copy->parent != line->owner)
			continue;
		call = call_site_of_copy(copy);
		if (call.line != line->row.line || !equal(call.path, line->row.path))
			continue;
		if (with_marks)
			add_clues_of_copy(outline, construct, copy);
		else
			add_instructions_of_copy(outline, construct, copy);
		if (with_marks && is_marked_copy(copy))
			add_clue(outline, construct, CLUE_INNER_MARK, copy->entry, copy->view);
	}
}

void add_clues_of_line(const struct outline *outline, const struct owned_rows *rows,
		       unsigned int first_column, struct construct *construct)
{
	struct owned_rows marks = {};

	vec_each(each, rows) {
		/* Such a row was made up for an inlined call, whose code is added below. */
		if (each->row.called)
			continue;
		add_instructions_of_row(outline, construct, &each->row);
		if (outline->has_marks && each->row.is_statement &&
		    each->row.column == first_column)
			vec_push(outline->arena, &marks, *each);
	}
	if (marks.count)
		drop_continuations(outline, &marks);
	add_inlined_calls(outline, construct, rows->at, !marks.count);
	vec_each(each, &marks)
		add_clue(outline, construct, CLUE_START, each->row.address, each->row.view);
}

static bool is_tiny(const struct function_copy *copy)
{
	uint64_t size = 0;

	vec_each(range, &copy->ranges)
		size += range->end - range->start;
	return copy->parent && size <= TINY_COPY;
}

/*
 * Where the copy may be entered. gcc can duplicate the mark of an entry, and DWARF names only one.
 * So these are all the marks of the function's declaration that no other copy names as its entry.
 */
static struct addresses entries_of(const struct outline *outline, const struct function_copy *copy)
{
	struct source_place declared = declaration_of_copy(copy);
	SCRATCH(scratch, outline->arena);
	struct addresses entries = {};
	struct map of_others = {};

	vec_each(other, &outline->inlines)
		if (*other != copy && (*other)->function == copy->function)
			set_add_number(scratch, &of_others,
				       pair_key((*other)->entry, (*other)->view));
	vec_each(row, &outline->rows)
		if (row->is_statement && row->line == declared.line &&
		    equal(row->path, declared.path) &&
		    !map_get_number(&of_others, pair_key(row->address, row->view)))
			vec_push(outline->arena, &entries, row->address);
	return entries;
}

/*
 * Whether a start that comes after an inlined copy's entry can also be reached without passing that
 * entry. Then gcc has merged the line's code with other code, whose executions are hits too.
 */
static bool is_shared(const struct outline *outline, const struct function_copy *copy,
		      const struct starts *starts)
{
	const struct block *entry = graph_block_at(&outline->graph, copy->entry);
	struct addresses later = {}, stops;

	if (!copy->parent || !is_marked_copy(copy) || !entry)
		return false;
	stops = entries_of(outline, copy);
	vec_each(start, &starts->all)
		if (graph_block_at(&outline->graph, start->address)->rank > entry->rank &&
		    !start->approach && !vec_find(stop, &stops, *stop == start->address))
			vec_push(outline->arena, &later, start->address);
	if (!later.count)
		return false;
	vec_each(address, &later)
		vec_push(outline->arena, &stops, *address);
	stops = first_reached(&outline->graph.body, &stops);
	return vec_find(address, &later, vec_find(stop, &stops, *stop == *address));
}

unsigned int line_doubts(const struct outline *outline, const struct function_copy *owner,
			 const struct construct *construct, const struct starts *starts)
{
	bool is_marked = vec_find(clue, &construct->clues, clue->kind == CLUE_START);
	unsigned int doubts = !is_marked && is_shared(outline, owner, starts) ? DOUBT_SHARED : 0;

	/* The other doubts are about optimised lines with no store, call or branch left. */
	if (starts->has_effect || !outline->is_optimised)
		return doubts;
	/*
	 * In C, gcc marks every statement. If the mark is gone, what remains of the line may be
	 * anywhere. In C++ a missing mark says nothing, since templates never have any.
	 */
	if (outline->has_marks && language_of_copy(owner)->marks_every_statement && !is_marked)
		doubts |= DOUBT_MOVED;
	return is_tiny(owner) && !language_of_copy(owner)->keeps_inlined_calls
		       ? doubts | DOUBT_VANISHED
		       : doubts;
}

/*
 * Whether @call is a trap or a failed check. The process dies there, so a count is off by one at
 * most, which is no reason to refuse a stand-in.
 */
static bool ends_process(const struct outline *outline, const struct instruction *call)
{
	static const char *const known[] = { "__assert_fail", "abort", "__stack_chk_fail", NULL };

	return call->flow == FLOW_TRAP ||
	       is_one_of(callee_of(outline->graph.body.program, call).name, known);
}

/*
 * The source shows no branch on the line, but the code may. A branch of the line's own, as from a
 * macro, may hide a return, so any of those is a reason, as is any dead end. The branches of an
 * inlined call lead back to the line, so there only a dead end matters, such as a throw.
 */
bool may_not_finish(const struct outline *outline, const struct construct *construct)
{
	vec_each(clue, &construct->clues) {
		const struct block *block = graph_block_at(&outline->graph, clue->address);
		bool is_dead_end;

		if (clue->kind != CLUE_INSTRUCTION || !block ||
		    block->last->address != clue->address)
			continue;
		is_dead_end =
			!block->successors.count && !block->leaves_function && block->is_from_entry;
		if (outline_origin(outline, block->last)->copy == construct->line->copy
			    ? is_dead_end || block->successors.count > 1
			    : is_dead_end && !ends_process(outline, block->last))
			return true;
	}
	return false;
}
