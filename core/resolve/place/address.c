// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Finds places that are given as a number. Whether the number is the start of an instruction is
 * checked later, in resolve/safety/.
 */
#include "resolve/place/address.h"

#include "program/elf/names.h"

/*
 * A bare number may be a link address or a file offset. It is taken for whichever is code, and
 * refused if both are and they differ. %addr and %offset settle the matter.
 */
static err_t choose_address(const struct binary *binary, const struct point *point,
			    vaddr_t *address)
{
	vaddr_t by_offset = 0;
	bool is_offset =
		binary_address_of(binary, (struct file_offset){ point->number }, &by_offset);
	bool offset_is_code = is_offset && binary_is_code(binary, by_offset);
	bool address_is_code = binary_is_code(binary, point->number);

	*address = point->number;
	if (point->address_kind == ADDRESS_VIRTUAL)
		return NULL;
	if (!point->address_kind && offset_is_code && address_is_code && by_offset != point->number)
		return with_hint(fail(SDTPROBE_EREFUSED,
				      "%s is ambiguous: in %s it is code both as an address and as "
				      "a file offset",
				      point->name, binary->path),
				 "write %s%%addr or %s%%offset", point->name, point->name);
	if (point->address_kind == ADDRESS_OFFSET && !is_offset)
		return fail(SDTPROBE_ENOTFOUND, "offset %s is in no segment of %s", point->name,
			    binary->path);
	if (point->address_kind == ADDRESS_OFFSET || (is_offset && !address_is_code))
		*address = by_offset;
	return NULL;
}

/*
 * Whether the spot is a function's entry. Without a symbol it must start a range of the unwind
 * table, and have no frame set up yet, which rules out a cold part.
 */
static bool starts_function(struct spot *spot)
{
	struct program *program = spot->target->program;
	struct cfa_rule rule;
	struct range extent;
	enum part_kind kind;

	if (spot->symbol) {
		split_suffixes(spot->symbol->name, &kind);
		return symbol_entry(spot->symbol) == spot->address && kind != PART_COLD;
	}
	return program && program_extent(program, spot->address, &extent) &&
	       extent.start == spot->address &&
	       frames_cfa_at(program->frames, spot->address, &rule) &&
	       rule.offset == spot->target->arch->entry_frame_size;
}

err_t find_address(struct resolver *resolver, struct subjects *subjects)
{
	const struct point *point = &resolver->spec->point;
	struct spot spot = { .kind = SPOT_CHOSEN,
			     .target = resolver->targets->all.at[0],
			     .address = point->number };
	struct target *target = spot.target;
	struct subject subject = {
		.name = text_format(resolver->arena, "abs_%jx", (uintmax_t)point->number),
		.group = group_for_target(resolver->arena, resolver->targets, target)
	};

	if (target_set_has_variants(resolver->targets))
		return with_hint(
			fail(SDTPROBE_EREFUSED,
			     "%s has builds for several processors, and an address fits only one",
			     base_name(target->name)),
			"give that one's path with %s",
			option_name(resolver->context, "sdtprobe_target_opts.file"));
	if (target->kind->has_file_offsets)
		TRY(choose_address(target->program->binary, point, &spot.address));
	spot.symbol = symbols_function_at(target_symbols(target), spot.address);
	if (!target->kind->has_file_offsets && !spot.symbol)
		return fail(SDTPROBE_ENOTFOUND, "%s is in no function of %s, going by %s",
			    point->name, target->name,
			    target->program ? target->program->binary->path : "/proc/kallsyms");
	if (starts_function(&spot))
		spot.kind = SPOT_ENTRY;
	spot.entry = spot.symbol	       ? symbol_entry(spot.symbol)
		     : spot.kind == SPOT_ENTRY ? spot.address
					       : 0;
	vec_push(resolver->arena, &subject.spots, spot);
	vec_push(resolver->arena, subjects, subject);
	return NULL;
}

err_t move_by_offset(struct resolver *resolver, struct subject *subject)
{
	uint64_t offset = resolver->spec->point.number;
	size_t count = subject->spots.count;
	struct spot *spot;

	vec_keep(each, &subject->spots, each->kind != SPOT_INLINED);
	if (!subject->spots.count)
		return fail(SDTPROBE_EREFUSED,
			    "%s exists only as inlined copies, where an offset means nothing",
			    subject->name);
	if (subject->spots.count < count)
		remark(resolver, SDTPROBE_NOTE, "an offset leaves out the inlined copies of %s",
		       subject->name);
	if (!offset)
		return NULL;
	if (subject->spots.count > 1) {
		struct strings places = {};

		vec_each(each, &subject->spots)
			vec_push(resolver->arena, &places,
				 text_format(resolver->arena, "0x%jx%%addr",
					     (uintmax_t)(each->address + offset)));
		return with_hint(fail(SDTPROBE_EREFUSED,
				      "%s has %zu bodies, and one offset cannot mean the same "
				      "instruction in each",
				      subject->name, subject->spots.count),
				 "pick one by @VERSION, @FILE or signature, or write one of %s",
				 strings_join(resolver->arena, &places, ", ", 4));
	}
	spot = &subject->spots.at[0];
	if (spot->symbol && spot->symbol->size && offset >= spot->symbol->size)
		return fail(SDTPROBE_EREFUSED,
			    "offset %ju is past the end of %s, which has %u bytes",
			    (uintmax_t)offset, subject->name, spot->symbol->size);
	spot->address = (spot->symbol ? spot->symbol->address : spot->address) + offset;
	if (spot->address != spot->entry)
		spot->kind = SPOT_CHOSEN;
	return NULL;
}
