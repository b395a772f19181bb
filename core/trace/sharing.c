// SPDX-License-Identifier: LGPL-2.1-or-later
#include "trace/sharing.h"

#include "base/map.h"
#include "base/text.h"
#include "emit/syntax.h"

/* Registers and constants are all stored as words; past this many, padding would cost too much. */
#define MOST_PADDED_WORDS 8
#define ALL_ACTIVE_CALLS 131072
#define LEAST_ACTIVE_CALLS 64
#define MOST_ACTIVE_CALLS 4096

struct layout {
	struct event *shared;
	size_t fixed_count, word_count;
};

static bool is_word(const struct event *event, size_t field)
{
	enum storage_kind kind = event->fields.at[field].storage.kind;

	return (kind == STORE_SIGNED || kind == STORE_UNSIGNED || kind == STORE_HEX) &&
	       !vec_find(site, &event->sites, !fetch_is_widenable(site->fetches.at[field]));
}

/* The sign of a number is the display's business. */
static struct storage as_shared(struct storage storage)
{
	if (storage.kind == STORE_SIGNED || storage.kind == STORE_UNSIGNED)
		storage.kind = STORE_HEX;
	return storage;
}

static void add_slot(struct arena *arena, struct event *shared, struct storage storage)
{
	vec_push(arena, &shared->fields,
		 (struct field){ .name = text_format(arena, "f%zu", shared->fields.count),
				 .storage = storage });
}

static struct layout *layout_for(struct arena *arena, struct sharing *sharing, struct map *layouts,
				 const struct event *event)
{
	struct event shared = { .group = "sdtprobe",
				.is_kernel = event->is_kernel,
				.is_return = event->is_return,
				.maxactive = event->is_kernel && event->is_return
						     ? event->maxactive ?: sharing->maxactive
						     : 0 };
	struct layout **layout;
	size_t words = 0;
	TEXT(key, arena);

	add_slot(arena, &shared, (struct storage){ .kind = STORE_UNSIGNED, .size = 4 });
	for (size_t i = 0; i < event->fields.count; i++) {
		if (is_word(event, i)) {
			words++;
			continue;
		}
		add_slot(arena, &shared, as_shared(event->fields.at[i].storage));
		text_addf(&key, "%s ", spell_storage(arena, &vec_last(&shared.fields)->storage));
	}
	text_addf(&key, "%d %d %u %zu", event->is_kernel, event->is_return, event->maxactive,
		  words > MOST_PADDED_WORDS ? words : 0);
	layout = (struct layout **)map_place(arena, layouts, text_string(&key));
	if (!*layout) {
		shared.name = text_format(arena, "e%zu", sharing->shared.count);
		*layout = arena_make(arena, struct layout,
				     .shared = arena_copy(arena, &shared, sizeof(shared)),
				     .fixed_count = shared.fields.count);
		vec_push(arena, &sharing->shared, (*layout)->shared);
	}
	for (; (*layout)->word_count < words; (*layout)->word_count++)
		add_slot(arena, (*layout)->shared,
			 (struct storage){ .kind = STORE_HEX, .size = sizeof(long) });
	return *layout;
}

static void board(struct arena *arena, const struct layout *layout, struct passenger *passenger,
		  size_t index)
{
	const struct event *event = passenger->event;
	size_t fixed = 1, word = layout->fixed_count, count = layout->shared->fields.count;

	passenger->shared = layout->shared;
	passenger->slots = arena_alloc(arena, event->fields.count, sizeof(size_t));
	for (size_t i = 0; i < event->fields.count; i++)
		passenger->slots[i] = is_word(event, i) ? word++ : fixed++;
	vec_each(own, &event->sites) {
		struct site site = *own;

		site.when_refused = site.when_refused ? SKIP_THE_SITE : FAIL_THE_ADD;
		site.fetches =
			(struct strings){ arena_alloc(arena, count, sizeof(char *)), count, count };
		vec_each(fetch, &site.fetches)
			*fetch = "\\0";
		site.fetches.at[0] = spell_constant(arena, index);
		for (size_t i = 0; i < event->fields.count; i++)
			site.fetches.at[passenger->slots[i]] = own->fetches.at[i];
		vec_push(arena, &layout->shared->sites, site);
	}
}

/* The kernel's default has room for about ten calls in progress, and any more are missed. */
static unsigned int affordable_maxactive(const struct events *events)
{
	size_t sites = 1;

	vec_each(event, events)
		sites += (*event)->is_return ? (*event)->sites.count : 0;
	return MINIMUM(MAXIMUM(ALL_ACTIVE_CALLS / sites, LEAST_ACTIVE_CALLS), MOST_ACTIVE_CALLS);
}

struct sharing share_events(struct arena *arena, const struct events *events)
{
	struct VEC(struct layout *) chosen = {};
	struct sharing sharing = { .maxactive = affordable_maxactive(events) };
	struct map layouts = {};

	vec_each(event, events) {
		vec_push(arena, &chosen, layout_for(arena, &sharing, &layouts, *event));
		vec_push(arena, &sharing.passengers, (struct passenger){ .event = *event });
	}
	/*
	 * The kernel runs the probes on one instruction newest first, and a function's entry must
	 * come before its return where they coincide; returns are planned first, so this order
	 * holds.
	 */
	for (size_t i = 0; i < chosen.count; i++)
		board(arena, chosen.at[i], &sharing.passengers.at[i], i);
	return sharing;
}
