// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * All the sites of an event have the same fields, but may need different leaves. So the event has
 * the union of them, a site pads those that it has no use for, and a last field says which formula
 * holds:
 *
 *	f+0	x_raw=%di:x64	x_raw_1=\0:x64	__formula=\0:u16	x is recorded(0)
 *	g+52	x_raw=%bx:x64	x_raw_1=%ax:x64	__formula=\1:u16	x is recorded(0) +
 *recorded(1)
 *
 * An event has room for only so much. The first attempt gives each member a field with its name.
 * The next ones join neighbours, and then halve the bytes of each string and sequence until all
 * fit. The formula does not change with that: whatever was not recorded is shown as cut.
 */
#include "engine/tracefs/formulas.h"

#include "engine/tracefs/leaves.h"
#include "engine/tracefs/localise.h"
#include "model/names.h"

/* These leave a margin under the kernel's limits, for the place and for a trace's own fields. */
#define MOST_FIELDS 120
#define LONGEST_ARGUMENTS 2900
#define LARGEST_PAYLOAD 2560
/* A record is at most a page, and a string takes what the other fields leave. */
#define LARGEST_PAYLOAD_BESIDE_STRINGS 1024
/* Names are of use only in an added event. In a trace, few fields let more events share one. */
#define MOST_NAMED_LEAVES 64
#define MOST_LEAVES_IN_A_TRACE 12
#define SMALLEST_LIMIT 16
#define FORMULA_FIELD "__formula"
/* Checking each pointer must not take the room that a long list of plain values needs. */
#define MOST_CHECKED_VALUES 24

static bool may_fault(const struct expr *expr, bool counts_null)
{
	expr_each_operand(operand, expr)
		if (may_fault(*operand, counts_null))
			return true;
	return expr->is_unchecked || (counts_null && expr->may_be_null);
}

/*
 * A field alone would be 0 after a failed read. An added event keeps the fields that perf probe's
 * grammar has always had, but a trace's are its own, and there a NULL pointer is worth catching.
 */
static bool needs_check(const struct lowering *lowering, const struct site *site,
			const struct value *value)
{
	return !is_string_storage(&value->storage) &&
	       may_fault(value->expr,
			 !lowering->keeps_events && site->values.count <= MOST_CHECKED_VALUES);
}

err_t lower_either_way(const struct lowering *lowering, const struct site *site,
		       const struct value *value, struct lowered_value *lowered)
{
	struct arena *arena = lowering->context->arena;
	bool is_direct;

	*lowered = (struct lowered_value){ .value = value, .shape = value->shape };
	/* A struct or a slice has only its shape. */
	if (!value->expr)
		return NULL;
	is_direct = is_one_fetch(value->expr);
	if (!value->shape && (!is_direct || needs_check(lowering, site, value)))
		lowered->shape = shape_of_plain_value(arena, value);
	lowered->has_field = !lowered->shape || (is_direct && lowering->keeps_events);
	if (!lowered->has_field)
		return NULL;
	TRY(lower_value(arena, lowering->abilities, site, value, &lowered->fetch));
	lowered->field = (struct field){ value->name, lowered->fetch.storage, value->display };
	return NULL;
}

/* A field of the event that holds a leaf. */
struct slot {
	struct field field; /* its name is not unique yet */
	size_t longest_fetch;
};

/* What one site has in the slots. */
struct filling {
	struct lowered_site *site;
	struct strings fetches; /* by slot; NULL, or missing at the end, where it has nothing */
	struct formula formula;
};

struct attempt {
	const struct lowering *lowering;
	struct arena *arena;
	const struct event *event;
	uint32_t limit;
	bool is_compact, has_overflowed;
	size_t most_slots, payload_left, length_left;
	struct VEC(struct slot) slots;
	struct VEC(struct filling) fillings;
};

static size_t bytes_of(const struct storage *storage)
{
	return (size_t)(storage->size ?: 4) * MAXIMUM(storage->count, 1);
}

/* What a site with no use for a slot fills it with. It must not fault, which would take time. */
static const char *padding_for(const struct storage *storage)
{
	return is_string_storage(storage) ? "$comm" : storage->count ? "+0($stack)" : "\\0";
}

static bool take(size_t *left, size_t amount)
{
	bool fits = amount <= *left;

	*left -= fits ? amount : 0;
	return fits;
}

static struct slot *find_slot(struct attempt *attempt, const struct filling *filling,
			      const struct field *field)
{
	size_t frame = strlen(" =:x64[64]_99") + MINIMUM(strlen(field->name), LONGEST_FIELD_NAME);
	struct slot slot = { *field, strlen(padding_for(&field->storage)) };

	vec_each(each, &attempt->slots) {
		size_t index = each - attempt->slots.at;

		if ((index >= filling->fetches.count || !filling->fetches.at[index]) &&
		    equal(each->field.name, field->name) &&
		    is_same_storage(&each->field.storage, &field->storage) &&
		    is_same_display(&each->field.display, &field->display))
			return each;
	}
	if (attempt->slots.count >= attempt->most_slots ||
	    !take(&attempt->payload_left, bytes_of(&field->storage)) ||
	    !take(&attempt->length_left, frame + slot.longest_fetch))
		return NULL;
	vec_push(attempt->arena, &attempt->slots, slot);
	return vec_last(&attempt->slots);
}

/* Returns the index of the event's field, or SIZE_MAX if there is no room for it. */
static size_t place(struct attempt *attempt, struct filling *filling, const struct expr *expr,
		    struct field field)
{
	struct value value = { .expr = expr, .storage = field.storage, .display = field.display };
	struct slot *slot = NULL;
	struct fetch fetch;
	size_t index, length = 0;

	if (!failed(lower_value(attempt->arena, attempt->lowering->abilities, filling->site->site,
				&value, &fetch))) {
		slot = find_slot(attempt, filling, &field);
		length = strlen(fetch.text);
	}
	if (!slot || !take(&attempt->length_left, length - MINIMUM(length, slot->longest_fetch))) {
		attempt->has_overflowed |= length;
		return SIZE_MAX;
	}
	slot->longest_fetch = MAXIMUM(slot->longest_fetch, length);
	index = slot - attempt->slots.at;
	while (filling->fetches.count <= index)
		vec_push(attempt->arena, &filling->fetches, NULL);
	filling->fetches.at[index] = fetch.text;
	return attempt->event->fields.count + index;
}

static void place_memory(struct attempt *attempt, struct filling *filling,
			 struct localiser *localiser, const struct expr *load, struct field field)
{
	struct expr read = *load;
	size_t index;

	read.width = 8 * (field.storage.size ?: 1);
	/* The kernel refuses +u for these, but tells a user address from its own by itself. */
	read.is_user &= !(field.storage.count || is_named_by_kernel(&field.storage)) ||
			!has_one_address_space(filling->site->site);
	index = place(attempt, filling, expr_copy(attempt->arena, &read), field);
	if (index != SIZE_MAX)
		vec_push(attempt->arena, &filling->formula.memory,
			 (struct formula_memory){ index,
						  localise_address(localiser, load->operands[0]) });
}

/* A trace has arrays of only two sizes, since events that differ in them cannot share one. */
static unsigned int words_for(const struct attempt *attempt, uint64_t bytes)
{
	if (attempt->lowering->keeps_events)
		return MINIMUM((bytes + 7) / 8, LONGEST_ARRAY);
	return bytes > 128 ? 32 : 8;
}

static void place_leaf(struct attempt *attempt, struct filling *filling,
		       struct localiser *localiser, const struct leaf *leaf)
{
	struct field field = { leaf->name, leaf->storage, leaf->display };

	if (leaf->kind == LEAF_WORD)
		return localiser_add_word(localiser, leaf->expr,
					  place(attempt, filling, leaf->expr, field));
	if (leaf->kind != LEAF_STRETCH)
		return place_memory(attempt, filling, localiser, leaf->expr, field);
	/* The kernel reads an array's elements one by one, so words take an eighth of the time. */
	field.display = (struct display){ .kind = SHOW_HEX, .bits = 64 };
	for (uint64_t done = 0; done < leaf->size; done += bytes_of(&field.storage)) {
		field.storage = (struct storage){ .kind = STORE_HEX,
						  .size = 8,
						  .count = words_for(attempt, leaf->size - done) };
		place_memory(attempt, filling, localiser,
			     load_beside(attempt->arena, leaf->expr, (int64_t)done), field);
	}
}

static err_t fill(struct attempt *attempt, struct lowered_site *site)
{
	struct arena *arena = attempt->arena;
	struct gatherer gatherer = { .arena = arena,
				     .abilities = attempt->lowering->abilities,
				     .site = site->site,
				     .limit = attempt->limit,
				     .is_compact = attempt->is_compact };
	struct localiser localiser = { .arena = arena, .site = site->site };
	struct filling filling = { .site = site };
	size_t field = 0;

	vec_each(each, &site->values) {
		struct shape *kept = each->shape ? arena_alloc(arena, 1, sizeof(*kept)) : NULL;

		if (kept)
			TRY(gather_leaves(&gatherer, each->value->name, each->shape, kept));
		vec_push(arena, &filling.formula.values,
			 (struct formula_value){ each->value->name, kept, kept ? 0 : field });
		field += each->has_field;
	}
	gather_evidence(&gatherer);
	/* Words come first. They are small, and without them nothing else can be found. */
	for (int wants_words = 1; wants_words >= 0; wants_words--)
		vec_each(leaf, &gatherer.leaves)
			if ((leaf->kind == LEAF_WORD) == wants_words)
				place_leaf(attempt, &filling, &localiser, leaf);
	vec_each(value, &filling.formula.values)
		if (value->shape)
			localise_shape(&localiser, (struct shape *)value->shape);
	vec_push(arena, &attempt->fillings, filling);
	return NULL;
}

static void measure_room(struct attempt *attempt, const struct lowered_site_refs *sites)
{
	const struct fields *fields = &attempt->event->fields;
	bool has_strings = vec_find(field, fields, field->display.kind == SHOW_STRING);
	size_t payload = 0, length = 0;

	vec_each(field, fields) {
		size_t longest = 0;

		vec_each(site, sites)
			longest = MAXIMUM(longest, strlen((*site)->fetches.at[field - fields->at]));
		payload += bytes_of(&field->storage);
		length += strlen(field->name) + longest + strlen(" =:b10@10/64");
	}
	attempt->payload_left = has_strings ? LARGEST_PAYLOAD_BESIDE_STRINGS : LARGEST_PAYLOAD;
	attempt->payload_left -= MINIMUM(payload, attempt->payload_left);
	attempt->length_left = LONGEST_ARGUMENTS - MINIMUM(length, LONGEST_ARGUMENTS);
	attempt->most_slots = MOST_FIELDS - MINIMUM(fields->count, MOST_FIELDS);
	if (!attempt->is_compact)
		attempt->most_slots =
			MINIMUM(attempt->most_slots, attempt->lowering->keeps_events
							     ? MOST_NAMED_LEAVES
							     : MOST_LEAVES_IN_A_TRACE);
}

static bool names_a_value(const struct attempt *attempt, const char *name)
{
	return vec_find(filling, &attempt->fillings,
			vec_find(value, &filling->formula.values, equal(value->name, name)));
}

/* A leaf never has the name of a value, which a reader without the formula would take it for. */
static const char *unique_name(const struct attempt *attempt, const struct event *event,
			       const char *wanted)
{
	const char *name = clean_name(attempt->arena, wanted, "", LONGEST_FIELD_NAME);

	for (unsigned int n = 1;
	     is_reserved_field(name) || vec_find(field, &event->fields, equal(field->name, name)) ||
	     names_a_value(attempt, name);
	     n++)
		name = clean_name(attempt->arena, wanted, text_format(attempt->arena, "_%u", n),
				  LONGEST_FIELD_NAME);
	return name;
}

static void adopt(const struct attempt *attempt, struct event *event)
{
	struct arena *arena = attempt->arena;
	struct VEC(size_t) indices = {};

	vec_each(slot, &attempt->slots) {
		slot->field.name = unique_name(attempt, event, slot->field.name);
		vec_push(arena, &event->fields, slot->field);
	}
	vec_each(filling, &attempt->fillings) {
		const struct formula *same =
			vec_find(each, &event->formulas, formula_equal(each, &filling->formula));

		vec_push(arena, &indices,
			 same ? (size_t)(same - event->formulas.at) : event->formulas.count);
		if (!same)
			vec_push(arena, &event->formulas, filling->formula);
		for (size_t i = 0; i < attempt->slots.count; i++)
			vec_push(arena, &filling->site->fetches,
				 (i < filling->fetches.count ? filling->fetches.at[i] : NULL)
					 ?: padding_for(&attempt->slots.at[i].field.storage));
	}
	if (event->formulas.count < 2)
		return;
	vec_push(arena, &event->fields,
		 (struct field){ unique_name(attempt, event, FORMULA_FIELD),
				 { .kind = STORE_UNSIGNED, .size = 4 },
				 { .kind = SHOW_UNSIGNED, .bits = 32 } });
	for (size_t i = 0; i < indices.count; i++)
		vec_push(arena, &attempt->fillings.at[i].site->fetches,
			 fetch_of_constant(arena, (int64_t)indices.at[i]));
}

static uint32_t largest_extent(const struct shape *shape)
{
	uint64_t largest = (uint64_t)shape->most * MAXIMUM(shape->stride, 1);

	vec_each(part, &shape->parts)
		largest = MAXIMUM(largest, largest_extent(part));
	return MINIMUM(largest, LARGEST_PAYLOAD);
}

static uint32_t first_limit(const struct lowered_site_refs *sites)
{
	uint32_t limit = USUAL_STRING_BYTES;

	vec_each(site, sites)
		vec_each(each, &(*site)->values)
			limit = MAXIMUM(limit, each->shape ? largest_extent(each->shape) : 0);
	return limit;
}

err_t add_formulas(const struct lowering *lowering, const struct lowered_site_refs *sites,
		   struct remarks *remarks, struct event *event)
{
	struct attempt attempt = { .limit = first_limit(sites) };

	for (bool is_compact = false;; is_compact = true) {
		attempt = (struct attempt){ .lowering = lowering,
					    .arena = arena_child(lowering->context->arena),
					    .event = event,
					    .limit = attempt.limit >> attempt.is_compact,
					    .is_compact = is_compact };
		measure_room(&attempt, sites);
		vec_each(site, sites)
			if (!attempt.has_overflowed || attempt.limit < 2 * SMALLEST_LIMIT)
				TRY(fill(&attempt, *site));
		if (!attempt.has_overflowed || attempt.limit < 2 * SMALLEST_LIMIT)
			break;
		arena_free(attempt.arena);
	}
	if (attempt.limit < USUAL_STRING_BYTES || attempt.has_overflowed)
		remarks_add(
			remarks, SDTPROBE_DETAIL,
			"%s has room for only %u bytes of each string or sequence; fewer values "
			"would leave more",
			event->name, attempt.limit);
	adopt(&attempt, event);
	return NULL;
}
