// SPDX-License-Identifier: LGPL-2.1-or-later
#include "resolve/bind/operand_symbols.h"

#include "program/elf/names.h"
#include "resolve/bind/ask_engine.h"

/* Narrows namesakes to the one that the marker's own unit defines or declares. */
static void keep_those_of_unit(struct arena *arena, struct target *target,
			       const struct marker *marker, struct symbol_refs *found)
{
	struct spot spot = { .kind = SPOT_MARKER, .target = target, .address = marker->address };
	struct code_point point = spot_point(&spot);
	struct sum place;
	struct variables globals = {};

	if (point.copy)
		globals = debuginfo_globals(arena, &point,
					    source_name(arena, found->at[0]->name, false));
	if (globals.count != 1)
		return;
	place = location_sum(&globals.at[0].location);
	if (globals.at[0].symbol && vec_find(each, found, !(*each)->is_local))
		vec_keep(each, found, !(*each)->is_local);
	else if (place.base && place.base->kind == EXPR_LINK_ADDRESS &&
		 vec_find(each, found, (*each)->address == (vaddr_t)place.offset))
		vec_keep(each, found, (*each)->address == (vaddr_t)place.offset);
}

/* Statics of one name are told apart by the function that holds the marker. */
static const char *find_operand_symbol(struct arena *arena, struct target *target,
				       const struct marker *marker, const char *name,
				       vaddr_t *address)
{
	struct symbols *symbols = target_symbols(target);
	struct symbol_refs all = symbols_with_stem(symbols, name), found = {};
	const struct symbol *function;

	vec_each(each, &all)
		if (equal((*each)->name, name) &&
		    !vec_find(known, &found, (*known)->address == (*each)->address))
			vec_push(arena, &found, *each);
	function = found.count > 1 ? symbols_function_at(symbols, marker->address) : NULL;
	if (function && function->file && vec_find(each, &found, (*each)->file == function->file))
		vec_keep(each, &found, (*each)->file == function->file);
	if (found.count > 1)
		keep_those_of_unit(arena, target, marker, &found);
	if (found.count > 1)
		return text_format(
			arena, "several variables are called %s, and the marker does not say which",
			name);
	if (!found.count)
		return text_format(arena, "it is at the symbol %s, which %s", name,
				   after_prefix(name, ".L") ? "the assembler dropped"
							    : "was stripped, or is another file's");
	*address = found.at[0]->address;
	return NULL;
}

static void add_symbol(struct arena *arena, struct target *target, const struct marker *marker,
		       struct marker_operand *operand)
{
	bool is_fixed = target->program->binary->header.e_type == ET_EXEC;
	struct location *location = &operand->location;
	vaddr_t address = 0;
	const char *problem = find_operand_symbol(arena, target, marker, operand->symbol, &address);

	if (!problem && location->expr->kind != EXPR_LINK_ADDRESS && !is_fixed &&
	    !expr_contains(location->expr, EXPR_THREAD_LOCAL))
		problem = "it adds a symbol to a register in code that can move";
	if (problem) {
		*location = location_missing(problem);
		return;
	}
	location->expr = expr_offset(arena, location->expr, (int64_t)address);
	operand->may_be_hidden = !vec_find(symbol, &target_symbols(target)->all,
					   symbol->file && symbol->kind == SYMBOL_DATA);
}

struct marker_operands marker_operands(struct arena *arena, const struct engine *engine,
				       struct target *target, const struct marker *marker)
{
	struct marker_operands operands =
		parse_marker_operands(arena, target->arch, marker->operands);

	vec_each(operand, &operands) {
		limit_operand_to_engine(arena, engine, &operand->location);
		if (operand->symbol && operand->location.expr)
			add_symbol(arena, target, marker, operand);
	}
	return operands;
}

const struct type *operand_type(struct arena *arena, const struct marker_operand *operand)
{
	return type_plain(arena, operand->is_float ? TYPE_FLOAT : TYPE_INTEGER, operand->size,
			  operand->is_signed && !operand->is_float);
}
