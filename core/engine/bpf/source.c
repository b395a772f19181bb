// SPDX-License-Identifier: LGPL-2.1-or-later
#include "engine/bpf/source.h"

#include <sys/random.h>

#include "base/process.h"
#include "engine/bpf/maps.h"
#include "engine/bpf/site_code.h"
#include "engine/bpf/source_maps.h"
#include "engine/bpf/tables.h"
#include "engine/bpf/words.h"
#include "engine/tracefs/shared_events.h"

static err_t write_handlers(struct bpf_source *source, const struct stops *stops)
{
	SCRATCH(scratch, source->resources);
	struct functions distinct = {};

	TRY(map_create_shared(source->resources, sizeof(struct control),
			      &source->shared.control_map, (void **)&source->shared.control));
	if (getrandom(&source->shared.control->seed, sizeof(uint64_t), GRND_INSECURE) < 0)
		return fail_errno("cannot get a random number");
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
	struct map events = {};

	vec_each(lowered, job->events)
		*map_place_number(scratch, &events, (uintptr_t)lowered->planned) = (void *)lowered;
	source->decoder = ring_decoder_new(arena);
	vec_each(each, sites) {
		const struct site_capture *capture = *each;
		struct hit_type type = hit_type_of(
			arena, job->names, map_get_number(&events, (uintptr_t)capture->planned),
			capture->site);

		type.condition = capture->decides_in_kernel ? NULL : type.condition;
		type.carried = (struct exprs){};
		type.needs_call_start = false;
		type.is_paired_already = is_paired_in_kernel(&source->shared, capture);
		type.is_limited_already = is_counted_in_kernel(&source->shared, capture);
		vec_push(arena, &source->decoder.sites, (struct decoded_site){ capture, type });
		source->shows_functions |= !!vec_find(value, &capture->formula.values,
						      shape_shows_a_function(value->shape));
	}
}

/*
 * Where ftrace catches a return, the stack pointer that it gives depends on the kernel's version.
 * The kernel's calls nest, so they can be paired without.
 */
static void drop_frames_beside_links(const struct stops *stops, const struct captures *sites)
{
	if (vec_find(stop, stops, (*stop)->site->is_kernel && suits_kprobe_link(*stop)))
		vec_each(each, sites)
			(*each)->ignores_frame =
				(*each)->site->is_kernel && !(*each)->planned->rules.is_span;
}

err_t bpf_source_open(struct bpf_source *source, const struct bpf_job *job)
{
	struct arena *arena = job->context->arena;
	struct attachments *attachments = &source->attachments;
	struct captures sites = {};
	struct stops stops = stops_of(arena, job->kernel, job->events, &sites);

	source->resources = arena_child(arena);
	source->shared = (struct shared_state){ .layout = &job->can->layout,
						.purpose = job->purpose,
						.max_hits = job->opts->max_hits,
						.pid_namespace = own_pid_namespace() };
	*attachments =
		(struct attachments){ .context = job->context,
				      .tracefs = job->tracefs,
				      .can = job->can,
				      .audience = job->audience,
				      .generators = { generator_new(arena, &source->shared, false),
						      generator_new(arena, &source->shared, true) },
				      .maxactive = affordable_maxactive(job->events) };
	drop_frames_beside_links(&stops, &sites);
	prepare_decoder(source, job, &sites);
	TRY(write_handlers(source, &stops));
	TRY(make_source_maps(source, &stops, job->opts));
	write_routines(attachments->generators[0]);
	write_routines(attachments->generators[1]);
	return attachments_open(attachments, &stops);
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
		source->next = ring_take(source->ring);
	if (source->next.size)
		*time_ns = ((const struct record_header *)source->next.at)->time_ns;
	return source->next.size;
}

static void keep_spilled(struct bpf_source *source, const struct record_header *header)
{
	struct engine_step **step = (struct engine_step **)map_place_number(
		source->resources, &source->spilled, header->row + header->duration_ns);

	if (!*step) {
		*step = arena_make(source->resources, struct engine_step, header->row,
				   header->duration_ns, 0);
		vec_push(source->resources, &source->spilled_steps, *step);
	}
	(*step)->count++;
}

bool bpf_source_take(struct bpf_source *source, struct tasks *tasks, struct hit *hit)
{
	struct bytes record = source->next;
	const struct record_header *header = (const void *)record.at;

	source->next.size = 0;
	if (!(header->site & SITE_SPILLS_STEP))
		return decode_ring_record(&source->decoder, record, tasks, hit);
	keep_spilled(source, header);
	return false;
}

struct site_reading {
	struct arena *arena;
	const struct ring_decoder *decoder;
	struct engine_counts *counts;
};

static void take_unmatched(const void *key, const void *value, void *data)
{
	uint64_t count = ((const struct site_entry *)value)->unmatched;
	struct site_reading *reading = data;

	if (count)
		vec_push(reading->arena, &reading->counts->unmatched,
			 (struct unmatched_ends){
				 &reading->decoder->sites.at[*(const uint32_t *)key].type, count });
}

err_t bpf_source_counts(struct bpf_source *source, struct arena *arena,
			struct engine_counts *counts)
{
	TRY(read_table_maps(arena, &source->shared, counts));
	vec_each(step, &source->spilled_steps)
		vec_push(arena, &counts->steps, **step);
	if (!source->shared.sites)
		return NULL;
	return map_read_all(
		arena, source->shared.sites,
		(struct map_shape){ .key_size = 4, .value_size = sizeof(struct site_entry) },
		take_unmatched, &(struct site_reading){ arena, &source->decoder, counts });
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
