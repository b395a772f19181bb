// SPDX-License-Identifier: LGPL-2.1-or-later
#include "resolve/marker.h"

#include "base/match.h"
#include "emit/syntax.h"

/* Statics of one name are told apart by the file of the function that holds the marker. */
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
		return text_format(
			arena, "several variables are called %s, and the marker does not say which",
			name);
	if (!found.count)
		return text_format(arena, "it is at the symbol %s, which %s", name,
				   after_prefix(name, ".L") ? "the assembler dropped"
							    : "was stripped");
	*address = found.at[0]->address;
	return NULL;
}

struct marker_operands marker_operands(struct arena *arena, struct target *target,
				       const struct marker *marker)
{
	struct marker_operands operands =
		parse_marker_operands(arena, target->arch, marker->operands);
	bool is_fixed = target->program->binary->header.e_type == ET_EXEC;

	vec_each(each, &operands) {
		struct operand *operand = &each->location.operand;
		vaddr_t address = 0;
		const char *problem;

		if (!each->symbol || each->location.kind == LOCATION_MISSING)
			continue;
		problem = find_operand_symbol(arena, target, marker, each->symbol, &address);
		operand->addend = wrapping_add(operand->addend, (int64_t)address);
		if (!problem && operand->base != &fetch_link_base && !is_fixed)
			problem = "it adds a symbol to a register in code that can move";
		if (problem)
			each->location = location_missing(problem);
	}
	return operands;
}

const struct type *operand_type(struct arena *arena, const struct marker_operand *operand)
{
	return type_plain(arena, operand->is_float ? TYPE_FLOAT : TYPE_INTEGER, operand->size,
			  operand->is_signed && !operand->is_float);
}

static bool provider_fits(const char *wanted, const char *provider)
{
	return !wanted || glob_matches(wanted, provider) ||
	       (after_prefix(wanted, "sdt_") && glob_matches(wanted + strlen("sdt_"), provider));
}

/* DTrace and perf's users write a-b for what the note calls a__b. */
static bool name_fits(struct arena *arena, const char *wanted, const char *name)
{
	TEXT(doubled, arena);

	if (glob_matches(wanted, name))
		return true;
	if (!strchr(wanted, '-'))
		return false;
	for (; *wanted; wanted++)
		text_add_bytes(&doubled, *wanted == '-' ? "__" : wanted, *wanted == '-' ? 2 : 1);
	return glob_matches(text_string(&doubled), name);
}

static err_t add_site(struct resolver *resolver, struct target *target, const struct marker *marker,
		      struct map *known, struct subjects *subjects)
{
	struct arena *arena = resolver->arena;
	const char *full = text_format(arena, "%s:%s", marker->provider, marker->name);
	struct spot spot = {
		.kind = SPOT_MARKER, .target = target, .address = marker->address, .marker = marker
	};
	const struct binary *binary = target->program->binary;
	const char *problem =
		marker->semaphore ? semaphore_problem(binary, marker->semaphore) : NULL;
	size_t **index = (size_t **)map_place(arena, known, full);

	if (marker->semaphore && !resolver->targets->abilities->semaphores)
		return fail(SDTPROBE_EKERNEL,
			    "%s has a semaphore, and this kernel cannot raise one", full);
	if (problem)
		remark(resolver, SDTPROBE_WARNING,
		       "%s may stay silent, because of its semaphore: %s", full, problem);
	if (marker->semaphore && binary_offset_of(binary, marker->semaphore, &spot.site.semaphore))
		spot.site.semaphore.bytes *= !(spot.site.semaphore.bytes & 1);
	if (!*index) {
		*index = arena_make(arena, size_t, subjects->count);
		vec_push(arena, subjects,
			 (struct subject){
				 .name = marker->name,
				 .group = clean_name(arena,
						     text_format(arena, "sdt_%s", marker->provider),
						     "", LONGEST_EVENT_NAME) });
	}
	/* A linker that folds identical functions leaves both their notes. */
	if (!vec_find(other, &subjects->at[**index].spots,
		      other->address == spot.address && other->target == target))
		vec_push(arena, &subjects->at[**index].spots, spot);
	return NULL;
}

err_t find_markers(struct resolver *resolver, struct subjects *subjects)
{
	const struct point *point = &resolver->spec->point;
	const struct targets *targets = &resolver->targets->all;
	struct arena *arena = resolver->arena;
	struct suggestions near = suggestions_for(arena, point->name);
	const struct marker *namesake = NULL;
	struct map known = {};
	size_t total = 0;
	err_t error;

	if (targets->at[0]->is_kernel)
		return with_hint(
			fail(SDTPROBE_EUSAGE, "markers are in programs, and no program was named"),
			"give -x FILE or -p PID before %s", point->text);
	resolver->is_wildcard =
		is_glob(point->name) || (point->provider && is_glob(point->provider));
	vec_each(target, targets) {
		struct markers markers;

		TRY(markers_read(arena, (*target)->program->binary, &markers));
		total += markers.count;
		vec_each(marker, &markers) {
			if (!name_fits(arena, point->name, marker->name))
				suggestions_offer(&near, marker->name);
			else if (provider_fits(point->provider, marker->provider))
				TRY(add_site(resolver, *target, marker, &known, subjects));
			else
				namesake = marker;
		}
	}
	if (subjects->count)
		return NULL;
	error = fail(SDTPROBE_ENOTFOUND, "no marker '%s' in %s%s", point->text,
		     targets->at[0]->name, total ? "" : ", which has no SDT markers");
	if (namesake)
		return with_hint(error, "did you mean: %%%s:%s", namesake->provider,
				 namesake->name);
	return with_suggestions(total ? with_hint(error, "-S lists the markers") : error, &near);
}
