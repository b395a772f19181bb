// SPDX-License-Identifier: LGPL-2.1-or-later
#include "engine/bpf/source_maps.h"

#include <errno.h>
#include <unistd.h>

#include "engine/bpf/maps.h"
#include "engine/bpf/site_code.h"
#include "engine/bpf/tables.h"
#include "engine/bpf/vector_registers.h"
#include "engine/bpf/words.h"
#include "engine/tracefs/recorder.h"

#define LARGEST_RING ((size_t)1 << 30)
/* A workspace is held while its thread sleeps or is preempted, so there are far more than CPUs. */
#define ALL_WORKSPACES_SIZE ((size_t)2 << 20)
#define WORKSPACES_FOR_A_CPU 4
#define FEWEST_WORKSPACES 64
/* So many calls can be in progress if they fit in the usual size. Then the oldest are lost. */
#define MOST_OPEN_CALLS 32768
#define USUAL_OPEN_CALLS_SIZE ((size_t)32 << 20)
#define LARGEST_OPEN_CALLS_SIZE ((size_t)256 << 20)
/* Each CPU takes 128 free entries of such a map at a time, and the others cannot have those. */
#define OPEN_CALLS_FOR_A_CPU 256
/* What a table's ring allows for showing each key. Few strings are as long as they might be. */
#define USUAL_KEY_RECORD 256

static size_t power_of_two_from(size_t least)
{
	size_t size = 1;

	while (size < least)
		size *= 2;
	return size;
}

static size_t cpu_count(void)
{
	return MAXIMUM(sysconf(_SC_NPROCESSORS_CONF), 1);
}

/* A size that was asked for must be had. The default is halved until the kernel has the memory. */
static err_t make_ring(struct bpf_source *source, size_t wanted_kb, size_t least)
{
	least = MAXIMUM(
		least, MAXIMUM(2 * workspace_size(&source->shared), (size_t)sysconf(_SC_PAGESIZE)));

	for (size_t kb = wanted_kb ?: default_buffer_kb();; kb /= 2) {
		size_t size = power_of_two_from(MAXIMUM(least, kb * 1024 * cpu_count()));
		err_t error;

		if (wanted_kb > LARGEST_RING / 1024)
			return fail(SDTPROBE_EUSAGE, "a buffer can have at most %zu KB",
				    LARGEST_RING / 1024);
		error = ring_open(source->resources, MINIMUM(size, LARGEST_RING),
				  workspace_size(&source->shared), &source->shared.ring,
				  &source->ring);
		if (!error || errno != ENOMEM || wanted_kb || kb <= SMALLEST_DEFAULT_KB)
			return error;
		sdtprobe_error_free(error);
	}
}

static err_t make_glob_map(struct arena *arena, struct shared_state *shared)
{
	const struct glob *steps = &shared->glob_steps;

	TRY(map_create(
		arena,
		(struct map_shape){ BPF_MAP_TYPE_ARRAY, 4, sizeof(*steps->at), steps->count, 0 },
		&shared->glob_map));
	for (uint32_t i = 0; i < steps->count; i++)
		TRY(map_put(shared->glob_map, &i, &steps->at[i]));
	return NULL;
}

static bool is_vector_register(const struct expr *word)
{
	return word->kind == EXPR_REGISTER && word->reg.kind == REGISTER_VECTOR;
}

#define some_site(source, each, condition)                                 \
	vec_find(site_, &(source)->decoder.sites, ({                       \
			 const struct site_capture *each = site_->capture; \
			 (condition);                                      \
		 }))

static err_t make_site_map(struct bpf_source *source)
{
	const struct ring_decoder *decoder = &source->decoder;
	SCRATCH(scratch, source->resources);
	struct map pairs = {};

	TRY(map_create(source->resources,
		       (struct map_shape){ BPF_MAP_TYPE_ARRAY, 4, sizeof(struct site_entry),
					   decoder->sites.count, 0 },
		       &source->shared.sites));
	for (uint32_t i = 0; i < decoder->sites.count; i++) {
		const struct decoded_site *site = &decoder->sites.at[i];
		void **first;

		if (!site->type.is_paired_already)
			continue;
		/* A pair goes by the number of its first site. */
		first = map_place(scratch, &pairs, site->type.entry_name);
		*first = *first ?: (void *)site;
		TRY(map_put(source->shared.sites, &i,
			    &(struct site_entry){ .pair = (const struct decoded_site *)*first -
							  decoder->sites.at }));
	}
	return NULL;
}

static bool crosses_into_kernel(const struct site_capture *capture)
{
	const struct planned_event *start = capture->planned->entry;

	return start && start->sites.at[0].is_kernel != capture->site->is_kernel;
}

/*
 * A program's probe may be interrupted by a kprobe while it holds such a map's lock, and the kernel
 * does not keep that one from waiting for it. So the two share a map only if a span needs that.
 */
static err_t make_call_maps(struct bpf_source *source)
{
	struct shared_state *shared = &source->shared;
	size_t size = sizeof(struct open_call) + shared->held_room;
	size_t count = MAXIMUM(
		MINIMUM(USUAL_OPEN_CALLS_SIZE / size, MOST_OPEN_CALLS),
		MINIMUM(OPEN_CALLS_FOR_A_CPU * cpu_count(), LARGEST_OPEN_CALLS_SIZE / size));
	bool is_shared = some_site(source, each, crosses_into_kernel(each));

	for (int is_kernel = 0; is_kernel <= 1; is_kernel++) {
		if (is_kernel && is_shared)
			shared->open_calls[1] = shared->open_calls[0];
		else if (some_site(source, each, each->site->is_kernel == is_kernel))
			TRY(map_create(source->resources,
				       (struct map_shape){ BPF_MAP_TYPE_LRU_HASH,
							   sizeof(struct call_key), size, count,
							   0 },
				       &shared->open_calls[is_kernel]));
	}
	return make_site_map(source);
}

/* A table's ring is for its keys, and so goes by their number, whatever size was asked for. */
static err_t make_question_maps(struct bpf_source *source, const struct sdtprobe_trace_opts *opts)
{
	size_t max_keys = opts->max_keys ?: USUAL_MOST_KEYS, kb = opts->buffer_kb, least = 0;
	struct shared_state *shared = &source->shared;
	bool has_stacks =
		some_site(source, each, vec_find(value, &each->site->values, is_backtrace(value)));

	if (some_site(source, each, is_paired_in_kernel(shared, each)))
		TRY(make_call_maps(source));
	if (has_stacks)
		TRY(make_stack_maps(source->resources, shared, &source->decoder.learner));
	if (some_site(source, each, is_counted_in_kernel(shared, each))) {
		TRY(make_table_maps(
			source->resources, shared, max_keys,
			shared->purpose == SDTPROBE_FOR_DURATIONS ||
				some_site(source, each, shape_with_role(each, ROLE_SAMPLE))));
		least = max_keys *
			MINIMUM(shared->record_room + shared->held_room, USUAL_KEY_RECORD);
		if (has_stacks || some_site(source, each, !is_counted_in_kernel(shared, each)))
			kb = has_stacks && kb < default_buffer_kb() ? 0 : kb;
		else
			kb = kb ?: 1;
	}
	return make_ring(source, kb, least);
}

err_t make_source_maps(struct bpf_source *source, const struct stops *stops,
		       const struct sdtprobe_trace_opts *opts)
{
	struct shared_state *shared = &source->shared;
	size_t size = workspace_size(shared);

	shared->workspace_count = power_of_two_from(
		MAXIMUM(MAXIMUM(ALL_WORKSPACES_SIZE / 2 / size, WORKSPACES_FOR_A_CPU * cpu_count()),
			FEWEST_WORKSPACES));
	TRY(map_create(
		source->resources,
		(struct map_shape){ BPF_MAP_TYPE_ARRAY, 4, size, shared->workspace_count, 0 },
		&shared->workspaces));
	if (shared->glob_steps.count)
		TRY(make_glob_map(source->resources, shared));
	if (vec_find(stop, stops, stop_has_word(*stop, is_vector_register)))
		TRY(start_wakers(source->resources, shared));
	return make_question_maps(source, opts);
}
