// SPDX-License-Identifier: LGPL-2.1-or-later
#include "engine/bpf/source.h"

#include <bpf/libbpf.h>
#include <errno.h>
#include <unistd.h>

#include "base/process.h"
#include "engine/bpf/maps.h"
#include "engine/bpf/vector_registers.h"
#include "engine/tracefs/recorder.h"
#include "engine/tracefs/shared_events.h"

#define LARGEST_RING ((size_t)1 << 30)
/* A workspace is held while its thread sleeps or is preempted, so there are far more than CPUs. */
#define ALL_WORKSPACES_SIZE ((size_t)2 << 20)
#define WORKSPACES_FOR_A_CPU 4
#define FEWEST_WORKSPACES 64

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

/* A negative result makes libbpf stop after this record, which it does count as consumed. */
static int copy_record(void *data, void *record, size_t size)
{
	struct bpf_source *source = data;

	source->next = (struct bytes){ memcpy(source->copy, record, size), size };
	return -ECANCELED;
}

/* A size that was asked for must be had. The default is halved until the kernel has the memory. */
static err_t make_ring(struct bpf_source *source, size_t wanted_kb)
{
	size_t least = MAXIMUM(2 * workspace_size(&source->shared), (size_t)sysconf(_SC_PAGESIZE));

	source->copy = arena_alloc(source->resources, 1, workspace_size(&source->shared));
	for (size_t kb = wanted_kb ?: default_buffer_kb();; kb /= 2) {
		size_t size = power_of_two_from(MAXIMUM(least, kb * 1024 * cpu_count()));
		err_t error;

		if (wanted_kb > LARGEST_RING / 1024)
			return fail(SDTPROBE_EUSAGE, "a buffer can have at most %zu KB",
				    LARGEST_RING / 1024);
		error = ring_create(source->resources, MINIMUM(size, LARGEST_RING), copy_record,
				    source, &source->shared.ring, &source->reader);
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

/* These are the maps whose sizes follow from the handlers. */
static err_t make_maps(struct bpf_source *source, const struct stops *stops, size_t buffer_kb)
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
	return make_ring(source, buffer_kb);
}

static err_t write_handlers(struct bpf_source *source, const struct stops *stops)
{
	SCRATCH(scratch, source->resources);
	struct functions distinct = {};

	TRY(map_create_shared(source->resources, sizeof(struct control),
			      &source->shared.control_map, (void **)&source->shared.control));
	if (vec_find(stop, stops, (*stop)->later.count))
		TRY(map_create(source->resources,
			       (struct map_shape){ BPF_MAP_TYPE_LRU_HASH, sizeof(struct entry_key),
						   8, REMEMBERED_ENTRY_VALUES, 0 },
			       &source->shared.entry_values));
	vec_each(each, stops) {
		struct stop *stop = *each;
		const struct function **same;

		stop->handler =
			write_handler(source->attachments.generators[stop->site->is_kernel], stop);
		if (stop->handler->is_too_long)
			return fail(SDTPROBE_EREFUSED,
				    "the values at %s take more code than a BPF function can hold",
				    stop->site->point);
		same = vec_find(other, &distinct, function_equal(*other, stop->handler));
		if (same)
			stop->handler = *same;
		else
			vec_push(scratch, &distinct, stop->handler);
	}
	return NULL;
}

static void prepare_decoder(struct bpf_source *source, const struct bpf_job *job,
			    const struct captures *sites)
{
	struct arena *arena = job->context->arena;
	SCRATCH(scratch, arena);
	struct map types = {};

	vec_each(lowered, job->events) {
		struct hit_type type = hit_type_of(arena, job->names, lowered);
		void *shared = arena_copy(scratch, &type, sizeof(type));

		for (size_t i = 0; i < lowered->event->sites.count; i++)
			*map_place_number(scratch, &types, (uintptr_t)&lowered->captures[i]) =
				shared;
	}
	source->decoder = ring_decoder_new(arena);
	vec_each(each, sites) {
		const struct site_capture *capture = *each;
		struct decoded_site site = {
			capture, *(struct hit_type *)map_get_number(&types, (uintptr_t)capture),
			true
		};

		site.type.condition = capture->decides_in_kernel ? NULL : capture->site->condition;
		site.type.operand_count = capture->operand_count;
		vec_push(arena, &source->decoder.sites, site);
		source->shows_functions |= !!vec_find(value, &capture->formula.values,
						      shape_shows_a_function(value->shape));
	}
}

/*
 * Where ftrace catches a return, the stack pointer that it gives depends on the kernel's version.
 * The kernel's calls nest, so they can be paired without.
 */
static void drop_frames_beside_links(struct bpf_source *source)
{
	if (vec_find(bundle, &source->attachments.bundles,
		     (*bundle)->route == ROUTE_LINK && model_site(*bundle)->is_kernel))
		vec_each(site, &source->decoder.sites)
			site->has_frame = !site->capture->site->is_kernel;
}

err_t bpf_source_open(struct bpf_source *source, const struct bpf_job *job)
{
	struct arena *arena = job->context->arena;
	struct attachments *attachments = &source->attachments;
	struct captures sites = {};
	struct stops stops = stops_of(arena, job->kernel, job->events, &sites);

	source->resources = arena_child(arena);
	source->shared = (struct shared_state){ .layout = &job->can->layout,
						.pid_namespace = own_pid_namespace() };
	*attachments =
		(struct attachments){ .context = job->context,
				      .tracefs = job->tracefs,
				      .can = job->can,
				      .audience = job->audience,
				      .generators = { generator_new(arena, &source->shared, false),
						      generator_new(arena, &source->shared, true) },
				      .maxactive = affordable_maxactive(job->events) };
	prepare_decoder(source, job, &sites);
	TRY(write_handlers(source, &stops));
	TRY(make_maps(source, &stops, job->buffer_kb));
	write_routines(attachments->generators[0]);
	write_routines(attachments->generators[1]);
	TRY(attachments_open(attachments, &stops));
	drop_frames_beside_links(source);
	return NULL;
}

void bpf_source_start(struct bpf_source *source)
{
	source->missed_before = attachments_missed(&source->attachments);
	__atomic_store_n(&source->shared.control->is_on, 1, __ATOMIC_SEQ_CST);
}

void bpf_source_stop(struct bpf_source *source)
{
	uint64_t missed;

	__atomic_store_n(&source->shared.control->is_on, 0, __ATOMIC_SEQ_CST);
	missed = attachments_missed(&source->attachments);
	source->missed = missed - MINIMUM(missed, source->missed_before);
	attachments_detach(&source->attachments);
}

bool bpf_source_peek(struct bpf_source *source, uint64_t *time_ns)
{
	if (!source->resources)
		return false;
	if (!source->next.size)
		ring_buffer__consume(source->reader);
	if (source->next.size)
		*time_ns = ((const struct record_header *)source->next.at)->time_ns;
	return source->next.size;
}

bool bpf_source_take(struct bpf_source *source, struct tasks *tasks, struct hit *hit)
{
	struct bytes record = source->next;

	source->next.size = 0;
	return decode_ring_record(&source->decoder, record, tasks, hit);
}

void bpf_source_count(struct bpf_source *source, struct sdtprobe_trace_totals *totals)
{
	const volatile struct control *control = source->shared.control;

	/*
	 * While the probes are still set, as after a failure to stop, the ring might never be
	 * empty.
	 */
	for (; !control->is_on && bpf_source_peek(source, &(uint64_t){ 0 }); source->next.size = 0)
		totals->lost_in_buffer++;
	totals->lost_in_buffer += control->lost + control->without_workspace;
	totals->lost_in_kernel += source->missed;
}

err_t bpf_source_close(struct bpf_source *source)
{
	err_t error = attachments_close(&source->attachments);

	arena_free(source->resources);
	source->resources = NULL;
	return error;
}

void bpf_source_abandon(const struct bpf_source *source)
{
	private_events_remove(&source->attachments.own);
}
