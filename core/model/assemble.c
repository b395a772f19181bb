// SPDX-License-Identifier: LGPL-2.1-or-later
#include "model/assemble.h"

#include <inttypes.h>

#include "model/interpreter.h"

/*
 * In nodes of expressions, parts and bytes of text. That is fifty times the bytes of the largest
 * record, and past it the rest of the hit is cut.
 */
#define WORK_FOR_A_HIT 200000
/* A live trace's records may be far larger, and its formulas are our own. */
#define WORK_FOR_A_LIVE_HIT 2000000
/* Searching a list or copying a name is cheaper than that, entry for entry or byte for byte. */
#define ENTRIES_FOR_ONE_UNIT 16
#define NAME_IN_A_TABLE 256

struct assembler {
	struct arena *arena;
	struct snapshot snapshot;
	size_t work_left;
};

static struct datum absent(enum datum_kind kind)
{
	return (struct datum){ .kind = kind,
			       .flaws =
				       kind == DATUM_OMITTED ? SDTPROBE_CUT : SDTPROBE_UNREADABLE };
}

static struct datum cut_short(struct datum datum)
{
	datum.is_cut = true;
	datum.flaws |= SDTPROBE_CUT;
	return datum;
}

static void add_part(struct arena *arena, struct datum *whole, struct datum part)
{
	whole->flaws |= part.flaws;
	vec_push(arena, &whole->parts, part);
}

static bool spend(struct assembler *assembler, size_t work)
{
	bool can_afford = work <= assembler->work_left;

	assembler->work_left = can_afford ? assembler->work_left - work : 0;
	return can_afford;
}

/* On failure, *datum becomes what stands for the value. */
static bool work_out(struct assembler *assembler, const struct expr *expr, uint64_t *value,
		     struct datum *datum)
{
	enum datum_kind failure = DATUM_OMITTED;

	if (spend(assembler, expr->node_count) &&
	    snapshot_evaluate(&assembler->snapshot, expr, value, &failure))
		return true;
	*datum = absent(failure);
	return false;
}

static struct datum assemble(struct assembler *assembler, const struct shape *shape);

static struct datum assemble_scalar(struct assembler *assembler, const struct shape *shape)
{
	struct datum datum = { .kind = DATUM_SCALAR, .display = &shape->display };

	if (work_out(assembler, shape->expr, &datum.bits, &datum) && shape->high)
		work_out(assembler, shape->high, &datum.high, &datum);
	return datum;
}

/* Finds where text or a sequence starts, and its length. A negative one is no length at all. */
static bool find_extent(struct assembler *assembler, const struct shape *shape, uint64_t *address,
			uint64_t *length, struct datum *datum)
{
	*address = 0;
	*length = INT64_MAX;
	if (shape->length && !work_out(assembler, shape->length, length, datum))
		return false;
	if ((int64_t)*length < 0) {
		*datum = absent(DATUM_FAULT);
		return false;
	}
	return !*length || work_out(assembler, shape->expr->operands[0], address, datum);
}

/* A cut must not leave half of a UTF-8 character, which would be shown as broken bytes. */
static size_t without_partial_character(struct bytes text)
{
	size_t start = text.size;
	uint8_t lead;

	while (start && text.size - start < 2 && (text.at[start - 1] & 0xc0) == 0x80)
		start--;
	lead = start ? text.at[start - 1] : 0;
	return text.size - start + 1 < (lead >= 0xf0   ? 4U
					: lead >= 0xe0 ? 3U
					: lead >= 0xc2 ? 2U
						       : 0U)
		       ? start - 1
		       : text.size;
}

static struct datum assemble_text(struct assembler *assembler, const struct shape *shape)
{
	struct datum datum = { .kind = DATUM_TEXT };
	bool ends_at_nul = shape->kind == SHAPE_C_STRING;
	enum datum_kind failure = DATUM_OMITTED;
	uint64_t address, length;
	const uint8_t *nul;

	if (!find_extent(assembler, shape, &address, &length, &datum) || !length)
		return datum;
	if (ends_at_nul && !address && !shape->length)
		return (struct datum){ .kind = DATUM_NOTHING, .label = "NULL" };
	datum.text = snapshot_bytes(&assembler->snapshot, address, MINIMUM(length, shape->most),
				    &failure);
	if (!datum.text.size || !spend(assembler, datum.text.size))
		return absent(failure);
	nul = ends_at_nul ? memchr(datum.text.at, 0, datum.text.size) : NULL;
	if (nul)
		datum.text.size = length = nul - datum.text.at;
	if (!snapshot_vouch(&assembler->snapshot, shape->expr, address, datum.text.size + !!nul))
		return absent(DATUM_FAULT);
	if (datum.text.size == length)
		return datum;
	if (snapshot_has_fault(&assembler->snapshot, address + datum.text.size))
		return absent(DATUM_FAULT);
	datum.text.size = without_partial_character(datum.text);
	return cut_short(datum);
}

static struct datum assemble_sequence(struct assembler *assembler, const struct shape *shape)
{
	struct snapshot *snapshot = &assembler->snapshot;
	struct datum datum = { .kind = DATUM_SEQUENCE };
	uint64_t outer = snapshot->element, address, length;

	if (!find_extent(assembler, shape, &address, &length, &datum))
		return datum;
	for (uint64_t i = 0; i < MINIMUM(length, shape->most); i++) {
		struct datum element;

		snapshot->element = address + i * shape->stride;
		if (!i && shape->stride && !snapshot_vouch(snapshot, shape->expr, address, 1)) {
			snapshot->element = outer;
			return absent(DATUM_FAULT);
		}
		if (i && shape->stride &&
		    !snapshot_has(snapshot, snapshot->element, shape->stride)) {
			if (snapshot_has_fault(snapshot, snapshot->element + shape->stride - 1))
				datum.flaws |= SDTPROBE_UNREADABLE;
			break;
		}
		element = assemble(assembler, shape->parts.at);
		if (element.kind == DATUM_OMITTED)
			break;
		add_part(assembler->arena, &datum, element);
	}
	snapshot->element = outer;
	return datum.parts.count < length ? cut_short(datum) : datum;
}

/* A struct of which nothing could be read is one fault, and not one for each member. */
static struct datum assemble_parts(struct assembler *assembler, const struct shape *shape)
{
	struct datum datum = { .kind = shape->kind == SHAPE_TUPLE ? DATUM_SEQUENCE : DATUM_RECORD };
	size_t faults = 0, others = 0;

	vec_each(each, &shape->parts) {
		struct datum part;

		if (!assembler->work_left)
			return cut_short(datum);
		part = assemble(assembler, each);
		part.name = each->name;
		faults += part.kind == DATUM_FAULT;
		others += part.kind < DATUM_FAULT && (each->expr || each->parts.count);
		add_part(assembler->arena, &datum, part);
	}
	if (faults && !others)
		return absent(DATUM_FAULT);
	return shape->is_cut ? cut_short(datum) : datum;
}

static struct datum assemble_characters(struct assembler *assembler, const struct shape *shape)
{
	uint8_t *bytes = arena_alloc(assembler->arena, shape->parts.count + 1, 1);
	struct datum datum = { .kind = DATUM_TEXT, .text.at = bytes };

	vec_each(each, &shape->parts) {
		struct datum character = assemble(assembler, each);

		if (character.kind != DATUM_SCALAR)
			return datum.text.size ? cut_short(datum) : character;
		if (!(uint8_t)character.bits)
			return datum;
		bytes[datum.text.size++] = character.bits;
	}
	return shape->is_cut ? cut_short(datum) : datum;
}

/* A type that the program made while it ran has no name, only an address. */
static const char *name_of_type(struct arena *arena, const struct shape *shape, uint64_t tag)
{
	const struct enumerators *types = &shape->display.enumerators;
	size_t index = vec_partition(each, types, (uint64_t)each->value < tag);

	return index < types->count && (uint64_t)types->at[index].value == tag
		       ? types->at[index].name
		       : text_format(arena, "type@0x%" PRIx64, tag);
}

static struct datum assemble_variant(struct assembler *assembler, const struct shape *shape)
{
	struct datum datum = { .kind = DATUM_VARIANT }, payload;
	const struct shape *chosen;
	uint64_t tag;

	if (!work_out(assembler, shape->expr, &tag, &datum))
		return datum;
	chosen = vec_find(each, &shape->parts, !each->is_default && each->tag == tag)
			 ?: vec_find(each, &shape->parts, each->is_default);
	if (!chosen)
		return absent(DATUM_FAULT);
	payload = assemble(assembler, chosen);
	datum.label = chosen->name;
	if (shape->kind == SHAPE_INTERFACE)
		datum = (struct datum){ .kind = DATUM_INTERFACE,
					.label = name_of_type(assembler->arena, shape, tag) };
	if (!datum.label)
		return payload;
	add_part(assembler->arena, &datum, payload);
	return datum;
}

static struct datum assemble(struct assembler *assembler, const struct shape *shape)
{
	size_t entries = shape->parts.count + strlen(shape->name ?: "") + strlen(shape->word ?: "");

	if (shape->display.enumerators.count)
		entries += NAME_IN_A_TABLE +
			   (shape->kind == SHAPE_INTERFACE ? 0 : shape->display.enumerators.count);
	if (!spend(assembler, 1 + entries / ENTRIES_FOR_ONE_UNIT))
		return absent(DATUM_OMITTED);
	switch (shape->kind) {
	case SHAPE_SCALAR:
		return assemble_scalar(assembler, shape);
	case SHAPE_TEXT:
	case SHAPE_C_STRING:
		return assemble_text(assembler, shape);
	case SHAPE_SEQUENCE:
		return assemble_sequence(assembler, shape);
	case SHAPE_CHARACTERS:
		return assemble_characters(assembler, shape);
	case SHAPE_TUPLE:
	case SHAPE_RECORD:
	case SHAPE_UNION:
		return assemble_parts(assembler, shape);
	case SHAPE_VARIANT:
	case SHAPE_INTERFACE:
		return assemble_variant(assembler, shape);
	case SHAPE_NOTHING:
		return (struct datum){ .kind = DATUM_NOTHING, .label = shape->word };
	case SHAPE_BACKTRACE:
		return (struct datum){ .kind = DATUM_BACKTRACE };
	default:
		return absent(DATUM_OMITTED);
	}
}

static struct datum scalar_of(const struct field *field, struct raw_value value)
{
	/* A field that has no note may have no width either. */
	return (struct datum){ .kind = DATUM_SCALAR,
			       .display = &field->display,
			       .bits = field->display.bits || field->display.kind != SHOW_SIGNED
					       ? raw_number(value)
					       : (uint64_t)sign_extend(raw_number(value),
								       8 * value.bytes.size) };
}

/* A string that the kernel has read has at least its NUL, so no bytes at all means a fault. */
static struct datum datum_of_field(struct arena *arena, const struct field *field,
				   struct raw_value value)
{
	struct datum datum = { .kind = DATUM_SEQUENCE };
	size_t size = field->storage.size;

	if (!value.bytes.size)
		return absent(DATUM_FAULT);
	if (field->display.kind == SHOW_STRING) {
		size = MINIMUM(value.bytes.size, field->display.length ?: SIZE_MAX);
		return (struct datum){ .kind = DATUM_TEXT,
				       .text = { value.bytes.at,
						 strnlen((const char *)value.bytes.at, size) } };
	}
	if (!field->storage.count || !size)
		return scalar_of(field, value);
	for (size_t at = 0; at + size <= value.bytes.size; at += size)
		add_part(arena, &datum,
			 scalar_of(field, (struct raw_value){ { value.bytes.at + at, size },
							      value.big_endian }));
	return datum;
}

struct data assemble_values(struct arena *arena, const struct recorded *recorded,
			    const struct formula *formula)
{
	struct assembler assembler = { .arena = arena,
				       .work_left = recorded->reads ? WORK_FOR_A_LIVE_HIT
								    : WORK_FOR_A_HIT };
	size_t count = formula ? formula->values.count : recorded->fields->count;
	struct data data = { arena_alloc(arena, count, sizeof(struct datum)), count, count };

	if (formula)
		assembler.snapshot = snapshot_of(arena, recorded, formula);
	for (size_t i = 0; i < count; i++) {
		const struct formula_value *value = formula ? &formula->values.at[i] : NULL;
		size_t index = value ? value->field : i;

		assembler.snapshot.is_in_doubt = false;
		data.at[i] = value && value->shape
				     ? assemble(&assembler, value->shape)
				     : datum_of_field(arena, &recorded->fields->at[index],
						      recorded->values[index]);
		data.at[i].name = value ? value->name : recorded->fields->at[index].name;
		if (assembler.snapshot.is_in_doubt && data.at[i].kind < DATUM_FAULT)
			data.at[i].flaws |= SDTPROBE_UNVERIFIED;
	}
	return data;
}

const struct formula *formula_for(const struct event *event, const struct raw_value *values)
{
	uint64_t index =
		event->formulas.count > 1 ? raw_number(values[event->fields.count - 1]) : 0;

	return index < event->formulas.count ? &event->formulas.at[index] : NULL;
}
