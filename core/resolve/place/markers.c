// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Finds the SDT markers that a point names, and makes a subject of each, with a spot for each site.
 *
 * Every site is described by an ELF note. When lld discards a function, it keeps the ELF notes of
 * its markers, with a small bogus address. In a position-independent file that address may lie in
 * other code, even within an instruction, where a probe would corrupt the program. Such "lost"
 * sites are recognised on x86 by what is at the address, and left out.
 */
#include "resolve/place/markers.h"

#include "base/match.h"
#include "model/names.h"

/*
 * The address that lld gives a lost site is its offset within the discarded section. No such
 * section is expected to be this long, so a higher address is believed without a check.
 */
#define LONGEST_LOST_SECTION ((vaddr_t)1 << 20)

/* A provider may also be written as the group of its events, sdt_PROVIDER. */
static bool provider_fits(const char *wanted, const char *provider)
{
	return !wanted || glob_matches(wanted, provider) ||
	       (after_prefix(wanted, "sdt_") && glob_matches(wanted + strlen("sdt_"), provider));
}

/* DTrace and perf's users write a-b for what the file calls a__b. */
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

/*
 * False only if decoding shows that @address is within an instruction. @body is kept from one call
 * to the next, since a function's markers come together.
 */
static bool may_start_instruction(struct arena *scratch, struct program *program, vaddr_t address,
				  struct body *body)
{
	const struct instruction *covering;

	if (!ranges_contain(&body->ranges, address)) {
		arena_reset(scratch);
		if (!body_read(scratch, program, address, NULL, body))
			*body = (struct body){};
	}
	covering = body_at(body, address);
	return !covering || covering->address == address;
}

static bool is_nop(struct program *program, vaddr_t address)
{
	struct instruction there;

	return program_decode(program, address, &there) && there.is_padding;
}

/* Only lld loses sites. The other linkers drop an ELF note together with its code. */
static bool is_from_lld(const struct binary *binary)
{
	struct bytes comment = section_bytes(binary, binary_section(binary, ".comment"));

	return comment.size && memmem(comment.at, comment.size, "LLD", 3);
}

/*
 * Whether a site that is not at a nop can still be real. <sys/sdt.h> puts a nop at every site, but
 * other producers point at one of the program's own instructions. Such a site is believed unless
 * the same marker has a nop elsewhere, or the file was linked by lld.
 */
static bool may_lack_nop(struct program *program, const struct markers *all,
			 const struct marker *marker)
{
	return !is_from_lld(program->binary) && binary_is_code(program->binary, marker->address) &&
	       !vec_find(other, all,
			 equal(other->name, marker->name) &&
				 equal(other->provider, marker->provider) &&
				 is_nop(program, other->address));
}

size_t drop_lost_sites(struct arena *arena, struct target *target, struct markers *markers)
{
	struct program *program = target->program;
	struct markers all = *markers;
	SCRATCH(scratch, arena);
	struct body body = {};

	if (target->arch->syntax != SYNTAX_ATT || binary_is_debug_only(program->binary))
		return 0;
	*markers = (struct markers){};
	vec_each(marker, &all)
		if (marker->address >= LONGEST_LOST_SECTION ||
		    ((is_nop(program, marker->address) || may_lack_nop(program, &all, marker)) &&
		     may_start_instruction(scratch, program, marker->address, &body)))
			vec_push(arena, markers, *marker);
	return all.count - markers->count;
}

static bool is_same_marker(const struct marker *a, const struct marker *b)
{
	return equal(a->name, b->name) && equal(a->provider, b->provider) &&
	       equal(a->operands, b->operands);
}

/*
 * Warns if a wanted site shares its address with a different marker. A linker that folds identical
 * functions keeps the ELF notes of them all, so the probe would fire for both.
 */
static void mention_folding(struct resolver *resolver, const struct markers *all,
			    const struct markers *wanted)
{
	struct map by_address = {};

	vec_each(marker, wanted)
		*map_place_number(resolver->arena, &by_address, marker->address) = marker;
	vec_each(other, all) {
		const struct marker *marker = map_get_number(&by_address, other->address);

		if (marker && !is_same_marker(marker, other))
			remark(resolver, SDTPROBE_WARNING,
			       "the linker has merged a site of %s:%s with one of %s:%s, so counts "
			       "and values may be wrong",
			       marker->provider, marker->name, other->provider, other->name);
	}
}

/*
 * Adds a site to its marker's subject, which is made on first use. @known gives the index of each
 * subject by "provider:name".
 */
static err_t add_spot(struct resolver *resolver, struct target *target, const struct marker *marker,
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

	if (problem)
		remark(resolver, SDTPROBE_WARNING,
		       "%s may stay silent, because of its semaphore: %s", full, problem);
	if (!*index) {
		*index = arena_make(arena, size_t, subjects->count);
		vec_push(arena, subjects,
			 (struct subject){
				 .name = marker->name,
				 .group = clean_name(arena,
						     text_format(arena, "sdt_%s", marker->provider),
						     "", LONGEST_EVENT_NAME) });
	}
	if (!vec_find(other, &subjects->at[**index].spots,
		      other->address == spot.address && other->target == target))
		vec_push(arena, &subjects->at[**index].spots, spot);
	return NULL;
}

struct marker_search {
	struct subjects *subjects;
	struct map known; /* the index of each marker's subject */
	size_t total;	  /* how many markers the searched files have */
	struct suggestions near;
	const struct marker *namesake; /* one with the right name but another provider */
	const struct marker *lost;     /* one that fits, in case all their sites are dropped */
};

static err_t search_target(struct resolver *resolver, struct target *target,
			   struct marker_search *search)
{
	const struct point *point = &resolver->spec->point;
	struct arena *arena = resolver->arena;
	struct markers markers, wanted = {};

	TRY(markers_read(arena, target->program->binary, &markers));
	search->total += markers.count;
	vec_each(marker, &markers) {
		if (!name_fits(arena, point->name, marker->name))
			suggestions_offer(&search->near, marker->name);
		else if (provider_fits(point->provider, marker->provider))
			vec_push(arena, &wanted, *marker);
		else
			search->namesake = marker;
	}
	if (wanted.count && !search->lost)
		search->lost = arena_copy(arena, wanted.at, sizeof(*wanted.at));
	if (drop_lost_sites(arena, target, &wanted) && wanted.count)
		remark(resolver, SDTPROBE_NOTE,
		       "left out sites of %s that are not at a nop, as happens where the linker "
		       "has discarded their code",
		       point->text);
	mention_folding(resolver, &markers, &wanted);
	vec_each(marker, &wanted)
		TRY(add_spot(resolver, target, marker, &search->known, search->subjects));
	return NULL;
}

static err_t no_marker(struct resolver *resolver, struct marker_search *search, bool in_libraries)
{
	const struct marker *lost = search->lost, *namesake = search->namesake;
	err_t error;

	if (lost)
		return with_hint(
			fail(SDTPROBE_ENOTFOUND,
			     "the site of %s:%s, 0x%jx, is not a nop instruction, as happens where "
			     "the linker has discarded a marker's code",
			     lost->provider, lost->name, (uintmax_t)lost->address),
			"if it is the right place after all, probe it by address: 0x%jx%%addr",
			(uintmax_t)lost->address);
	error = fail(SDTPROBE_ENOTFOUND, "no marker '%s' in %s%s%s", resolver->spec->point.text,
		     resolver->targets->all.at[0]->name,
		     search->total ? "" : ", which has no SDT markers",
		     in_libraries ? ", nor in its libraries" : "");
	if (namesake)
		return with_hint(error, "did you mean: %%%s:%s", namesake->provider,
				 namesake->name);
	if (search->total)
		error = with_hint(error, "%s lists the markers",
				  option_name(resolver->context, "sdtprobe_markers()"));
	return with_suggestions(error, &search->near);
}

err_t find_markers(struct resolver *resolver, struct subjects *subjects)
{
	const struct point *point = &resolver->spec->point;
	struct marker_search search = { .subjects = subjects,
					.near = suggestions_for(resolver->arena, point->name) };
	struct target_set *set = resolver->targets;
	struct targets libraries = {};

	if (!set->all.at[0]->kind->has_markers)
		return with_hint(
			fail(SDTPROBE_EUSAGE, "markers are in programs, and no program was named"),
			"give %s or %s before %s",
			option_with(resolver->context, "sdtprobe_target_opts.file", "FILE"),
			option_with(resolver->context, "sdtprobe_target_opts.pid", "PID"),
			point->text);
	resolver_set_wildcard(resolver, is_glob(point->name) ||
						(point->provider && is_glob(point->provider)));
	vec_each(target, &set->all)
		TRY(search_target(resolver, *target, &search));
	/* A command stands for its whole process: python's markers may be in libpython. */
	if (!subjects->count && !search.lost && set->label && set->others)
		libraries = set->others(set, point->name);
	vec_each(library, &libraries)
		TRY(search_target(resolver, *library, &search));
	if (subjects->count)
		return NULL;
	return no_marker(resolver, &search, libraries.count || target_set_has_libraries(set));
}
