// SPDX-License-Identifier: LGPL-2.1-or-later
#include "engine/tracefs/shared_events.h"

#include "base/map.h"
#include "base/text.h"
#include "engine/tracefs/fetch.h"

/*
 * Padding costs time at every hit, so events with more fields than this share only among
 * themselves.
 */
#define MOST_PLAIN_FIELDS 8
/* Half of what the kernel takes, which also keeps a padded line within its length. */
#define MOST_SLOTS 64
#define ALL_ACTIVE_CALLS 131072
#define LEAST_ACTIVE_CALLS 64
#define MOST_ACTIVE_CALLS 4096

/* Registers and constants are all stored as words. A number's sign is left to its display. */
static struct storage shared_storage(const struct lowered_event *lowered, size_t field)
{
	struct storage storage = lowered->event->fields.at[field].storage;

	if (storage.kind == STORE_SIGNED || storage.kind == STORE_UNSIGNED)
		storage.kind = STORE_HEX;
	if (storage.kind == STORE_HEX && lowered->traits && lowered->traits[field].is_widenable)
		storage.size = sizeof(long);
	return storage;
}

/* What a site with no use for a slot can fill it with, or NULL. */
static const char *padding_for(const struct storage *storage)
{
	if (storage->count)
		return NULL;
	if (storage->kind == STORE_HEX || storage->kind == STORE_BITFIELD)
		return "\\0";
	return storage->kind == STORE_STRING ? "$comm" : NULL;
}

static int by_text(const void *a, const void *b)
{
	return strcmp(*(const char *const *)a, *(const char *const *)b);
}

/* Events with one key differ only in slots that can be padded. */
static const char *layout_key(struct arena *arena, const struct lowered_event *lowered)
{
	const struct event *event = lowered->event;
	bool is_plain = event->fields.count <= MOST_PLAIN_FIELDS;
	bool has_string = false;
	struct strings unpadded = {};
	TEXT(key, arena);

	for (size_t i = 0; i < event->fields.count; i++) {
		struct storage storage = shared_storage(lowered, i);

		has_string |= storage.kind == STORE_STRING;
		is_plain &= storage.kind != STORE_BITFIELD;
		if (!padding_for(&storage) || event->fields.count > MOST_SLOTS / 2)
			vec_push(arena, &unpadded, storage_name(arena, &storage));
	}
	vec_sort(&unpadded, by_text);
	text_addf(&key, "%s ", strings_join(arena, &unpadded, " ", SIZE_MAX));
	text_addf(&key, "%d %d %d %d %u", is_plain, has_string, event->is_kernel, event->is_return,
		  event->maxactive);
	return text_string(&key);
}

static void add_slot(struct arena *arena, struct event *shared, struct storage storage)
{
	vec_push(arena, &shared->fields,
		 (struct field){ .name = text_format(arena, "f%zu", shared->fields.count),
				 .storage = storage });
}

static struct event *new_shared(struct arena *arena, struct sharing *sharing,
				const struct event *model)
{
	struct event *shared =
		arena_make(arena, struct event, .group = "sdtprobe",
			   .name = text_format(arena, "e%zu", sharing->shared.count),
			   .is_kernel = model->is_kernel, .is_return = model->is_return);

	if (model->is_kernel && model->is_return)
		shared->maxactive = model->maxactive ?: sharing->maxactive;
	add_slot(arena, shared, (struct storage){ .kind = STORE_UNSIGNED, .size = 4 });
	vec_push(arena, &sharing->shared, (struct lowered_event){ .event = shared });
	return shared;
}

/* Even if every field needs a new slot. Wider events share only with their like, and need none. */
static bool has_room(const struct event *shared, const struct event *event)
{
	return event->fields.count > MOST_SLOTS / 2 ||
	       shared->fields.count + event->fields.count <= MOST_SLOTS;
}

/* Each field takes the first free slot of its kind, which may be a new one. */
static void choose_slots(struct arena *arena, struct packed_event *packed)
{
	const struct event *event = packed->original->event;
	struct event *shared = packed->shared;
	struct map taken = {};

	packed->slots = arena_alloc(arena, event->fields.count, sizeof(size_t));
	for (size_t i = 0; i < event->fields.count; i++) {
		struct storage storage = shared_storage(packed->original, i);
		size_t slot = 1;

		while (slot < shared->fields.count &&
		       (!is_same_storage(&shared->fields.at[slot].storage, &storage) ||
			map_get_number(&taken, slot)))
			slot++;
		if (slot == shared->fields.count)
			add_slot(arena, shared, storage);
		set_add_number(arena, &taken, packed->slots[i] = slot);
	}
}

static void add_sites_to_shared(struct arena *arena, const struct packed_event *packed,
				size_t index)
{
	const struct event *event = packed->original->event;
	struct event *shared = packed->shared;

	vec_each(own, &event->sites) {
		struct event_site site = *own;

		site.when_refused = site.when_refused ? SKIP_THE_SITE : FAIL_THE_ADD;
		site.fetches = (struct strings){};
		vec_push(arena, &site.fetches, fetch_of_constant(arena, (int64_t)index));
		for (size_t slot = 1; slot < shared->fields.count; slot++)
			vec_push(arena, &site.fetches,
				 padding_for(&shared->fields.at[slot].storage));
		for (size_t i = 0; i < event->fields.count; i++)
			site.fetches.at[packed->slots[i]] = own->fetches.at[i];
		vec_push(arena, &shared->sites, site);
	}
}

unsigned int affordable_maxactive(const struct lowered_events *events)
{
	size_t sites = 1;

	vec_each(each, events)
		sites += each->event->is_return ? each->event->sites.count : 0;
	return MINIMUM(MAXIMUM(ALL_ACTIVE_CALLS / sites, LEAST_ACTIVE_CALLS), MOST_ACTIVE_CALLS);
}

struct sharing share_events(struct arena *arena, const struct lowered_events *events)
{
	struct sharing sharing = { .maxactive = affordable_maxactive(events) };
	struct map layouts = {};

	vec_each(lowered, events) {
		void **shared = map_place(arena, &layouts, layout_key(arena, lowered));

		if (!*shared || !has_room(*shared, lowered->event))
			*shared = new_shared(arena, &sharing, lowered->event);
		vec_push(arena, &sharing.packed,
			 (struct packed_event){ .original = lowered, .shared = *shared });
		choose_slots(arena, vec_last(&sharing.packed));
	}
	/* The kernel runs the probes on one instruction newest first. */
	for (int is_first = 0; is_first <= 1; is_first++)
		for (size_t i = 0; i < sharing.packed.count; i++)
			if (must_run_first(sharing.packed.at[i].original) == is_first)
				add_sites_to_shared(arena, &sharing.packed.at[i], i);
	return sharing;
}
