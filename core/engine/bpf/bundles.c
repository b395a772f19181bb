// SPDX-License-Identifier: LGPL-2.1-or-later
#include "engine/bpf/bundles.h"

/* The kernel takes 256 functions in a program. The routines and their callbacks need the rest. */
#define MOST_FUNCTIONS 240
#define MOST_INSTRUCTIONS 60000
/* With indirect branch tracking, the kernel moves a kprobe past a function's endbr64. */
#define ENDBR_SIZE 4

struct stop_maker {
	struct arena *arena;
	struct stops stops;
	struct map by_place;
};

static struct stop *stop_at(struct stop_maker *maker, const struct site *site,
			    unsigned int maxactive)
{
	const struct kernel_place *place = &site->kernel_place;
	struct arena *arena = maker->arena;
	const char *key =
		site->is_kernel
			? text_format(arena, "%d %s %s %ju %u", site->is_return_probe,
				      place->module ?: "", place->symbol, (uintmax_t)place->offset,
				      maxactive)
			: text_format(arena, "%d %ju %ju %ju", site->is_return_probe,
				      (uintmax_t)site->file->device, (uintmax_t)site->file->inode,
				      (uintmax_t)site->offset.bytes);
	struct stop **known = (struct stop **)map_place(arena, &maker->by_place, key),
		    *stop = *known;

	if (!stop) {
		*known = stop = arena_make(arena, struct stop, .site = site, .maxactive = maxactive,
					   .when_refused = site->when_refused);
		vec_push(arena, &maker->stops, stop);
	}
	/*
	 * A marker's semaphore must be raised, even if a line or an address names that place too.
	 */
	if (site->semaphore.bytes)
		stop->site = site;
	stop->when_refused = MINIMUM(stop->when_refused, site->when_refused);
	return stop;
}

static void add_sites(struct stop_maker *maker, const struct lowered_event *lowered)
{
	for (size_t i = 0; i < lowered->event->sites.count; i++) {
		struct site_capture *capture = &lowered->captures[i];
		struct stop *stop = stop_at(maker, capture->site, lowered->event->maxactive);

		vec_push(maker->arena, &stop->recorded, capture);
		if (!capture->site->entry)
			continue;
		stop = stop_at(maker, capture->site->entry, 0);
		vec_push(maker->arena, &stop->later, capture);
	}
}

/* A module that is yet to be loaded has no addresses, and kallsyms may hide them. */
static void find_address(struct kernel *kernel, struct stop *stop)
{
	const struct kernel_place *place = &stop->site->kernel_place;
	const struct symbol *function;

	if (failed(running_address_of(kernel, place->module, place->symbol, &stop->address)))
		return;
	stop->address += place->offset;
	function =
		place->offset ? symbols_function_at(&kernel->kallsyms->all, stop->address) : NULL;
	stop->is_at_symbol = !place->offset || (function && function->address == stop->address);
}

struct stops stops_of(struct arena *arena, struct kernel *kernel,
		      const struct lowered_events *events, struct captures *sites)
{
	struct stop_maker maker = { .arena = arena };

	for (int is_first = 1; is_first >= 0; is_first--)
		vec_each(lowered, events)
			if (must_run_first(lowered) == is_first)
				add_sites(&maker, lowered);
	vec_each(stop, &maker.stops) {
		(*stop)->first_site = sites->count;
		vec_each(capture, &(*stop)->recorded)
			vec_push(arena, sites, *capture);
		if ((*stop)->site->is_kernel && maker.stops.count > 1)
			find_address(kernel, *stop);
	}
	return maker.stops;
}

/*
 * Such a link goes by ftrace, which on newer kernels saves only the arguments and the stack
 * pointer, or the result.
 */
static bool is_saved_by_ftrace(const struct site_capture *capture, size_t index)
{
	const struct expr *word = capture->words.at[index];
	const struct arch *arch = capture->site->arch;

	if (word->kind != EXPR_REGISTER || index < capture->pairing_words)
		return true;
	if (capture->site->is_return_probe)
		return word->reg.number == arch->c.result;
	return word->reg.number == arch->stack_pointer ||
	       register_is_among(&arch->c.arguments, word->reg.number);
}

/* Only a wildcard has enough to gain. A function that is named keeps its own pool of returns. */
bool suits_kprobe_link(const struct stop *stop)
{
	return stop->is_at_symbol && stop->when_refused == SKIP_THE_EVENT && !stop->maxactive &&
	       !stop->later.count &&
	       !vec_find(capture, &stop->recorded,
			 vec_find(value, &(*capture)->site->values, is_backtrace(value)) ||
				 vec_find(word, &(*capture)->words,
					  !is_saved_by_ftrace(*capture,
							      word - (*capture)->words.at)));
}

size_t stop_keys(const struct stop *stop, uint64_t keys[2])
{
	keys[0] = stop->site->is_kernel ? stop->address : stop->site->offset.bytes;
	keys[1] = keys[0] + ENDBR_SIZE;
	return stop->is_at_symbol ? 2 : 1;
}

uint64_t stop_cookie(const struct bundle *bundle, const struct stop *stop)
{
	uint64_t handler =
		vec_find(each, &bundle->handlers, *each == stop->handler) - bundle->handlers.at;

	return handler << 32 | stop->first_site;
}

static bool has_room(struct arena *arena, const struct bundle *bundle,
		     const struct function *handler)
{
	SCRATCH(scratch, arena);
	struct functions needed = {};

	if (vec_find(each, &bundle->handlers, *each == handler))
		return true;
	functions_add(scratch, &needed, handler);
	return bundle->functions.count + needed.count <= MOST_FUNCTIONS &&
	       bundle->instructions + handler->code.count <= MOST_INSTRUCTIONS;
}

static bool can_share(const struct bundle *bundle, const struct stop *stop)
{
	const struct stop *first = bundle->stops.at[0];
	const struct site *model = first->site, *site = stop->site;
	uint64_t keys[2];

	if (model->is_kernel != site->is_kernel || model->is_return_probe != site->is_return_probe)
		return false;
	if (!site->is_kernel)
		return model->file->device == site->file->device &&
		       model->file->inode == site->file->inode;
	for (size_t i = stop_keys(stop, keys); i--;)
		if (map_get_number(&bundle->keys, keys[i]))
			return false;
	return first->address && stop->address && first->maxactive == stop->maxactive;
}

void bundle_stop(struct arena *arena, struct bundles *bundles, struct stop *stop, enum route route)
{
	struct bundle **found = vec_find(each, bundles,
					 (*each)->route == route && can_share(*each, stop) &&
						 has_room(arena, *each, stop->handler));
	struct bundle *bundle = found ? *found : arena_make(arena, struct bundle, .route = route);
	size_t known = bundle->functions.count;
	uint64_t keys[2];

	if (!found)
		vec_push(arena, bundles, bundle);
	vec_push(arena, &bundle->stops, stop);
	for (size_t i = stop_keys(stop, keys); i--;)
		set_add_number(arena, &bundle->keys, keys[i]);
	functions_add(arena, &bundle->functions, stop->handler);
	if (bundle->functions.count > known)
		vec_push(arena, &bundle->handlers, stop->handler);
	for (; known < bundle->functions.count; known++)
		bundle->instructions += bundle->functions.at[known]->code.count;
}
