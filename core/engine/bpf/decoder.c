// SPDX-License-Identifier: LGPL-2.1-or-later
#include "engine/bpf/decoder.h"

/* A flow that no goroutine's address can be: that of a task which has no id in our namespace. */
#define OUTSIDER_FLOW(host_tid) (UINT64_C(0xfffffffe00000000) | (host_tid))

struct ring_decoder ring_decoder_new(struct arena *arena)
{
	struct ring_decoder decoder = { .last_hit = arena_child(arena) };

	for (size_t i = 0; i < MOST_WORDS; i++)
		vec_push(arena, &decoder.words,
			 (struct field){ .storage = { .kind = STORE_HEX, .size = 8 } });
	return decoder;
}

static struct raw_value *take_words(struct arena *arena, const struct site_capture *capture,
				    struct reader *reader)
{
	size_t count = capture->words.count;
	struct raw_value *words = arena_alloc(arena, count + 1, sizeof(*words));
	uint64_t lacking;

	for (size_t i = 0; i < count; i++)
		words[i] = (struct raw_value){ { read_skip(reader, 8), 8 }, HOST_IS_BIG_ENDIAN };
	lacking = capture->may_lack_words ? read_number(reader, 8) : 0;
	for (size_t i = 0; i < count; i++)
		if (lacking >> i & 1)
			words[i].bytes.size = 0;
	return words;
}

static void take_reads(struct arena *arena, struct reader *reader, struct logged_reads *reads)
{
	while (reader->left) {
		uint64_t address = read_number(reader, 8);
		size_t size = read_number(reader, 4), unreadable = read_number(reader, 4);

		vec_push(arena, reads,
			 (struct logged_read){ address, { read_skip(reader, size), size }, false });
		read_skip(reader, -size % 8);
		if (unreadable)
			vec_push(
				arena, reads,
				(struct logged_read){ address + size, { NULL, unreadable }, true });
	}
}

static uint64_t flow_without_id(const struct record_header *header)
{
	return (int32_t)header->stand_in < 0 ? SDTPROBE_IDLE_FLOW(~header->stand_in)
					     : OUTSIDER_FLOW(header->stand_in);
}

/* The record's own ids and name are exact. Only the mappings come from the table of tasks. */
static const struct task *task_of(struct arena *arena, struct tasks *tasks,
				  const struct record_header *header)
{
	struct task *task = arena_copy(arena, tasks_find(tasks, (pid_t)header->tid), sizeof(*task));

	task->pid = (pid_t)header->pid;
	/* As in ftrace, an idle task keeps the name "<idle>". */
	if ((int32_t)header->stand_in >= 0)
		memcpy(task->comm, header->comm, sizeof(task->comm));
	return task;
}

bool decode_ring_record(struct ring_decoder *decoder, struct bytes record, struct tasks *tasks,
			struct hit *hit)
{
	struct reader reader = reader_of(record, HOST_IS_BIG_ENDIAN);
	const struct record_header *header = (const void *)read_skip(&reader, sizeof(*header));
	size_t number = header ? header->site & SITE_NUMBER : SIZE_MAX;
	struct arena *arena = decoder->last_hit;
	const struct site_capture *capture;
	struct logged_reads *reads;

	if (number >= decoder->sites.count)
		return false;
	capture = decoder->sites.at[number].capture;
	arena_reset(arena);
	reads = arena_alloc(arena, 1, sizeof(*reads));
	*hit = (struct hit){ .type = &decoder->sites.at[number].type,
			     .task = task_of(arena, tasks, header),
			     .flow = header->tid ? 0 : flow_without_id(header),
			     .duration_ns = header->duration_ns,
			     .is_undecided = header->site & SITE_UNDECIDED,
			     .is_rejected = header->site & SITE_REJECTED,
			     .is_held_back = header->site & SITE_HELD_BACK,
			     .row = header->site & SITE_SHOWS_KEY ? header->row : 0,
			     .arena = arena,
			     .recorded = { .fields = &decoder->words,
					   .values = take_words(arena, capture, &reader),
					   .is_kernel = capture->site->is_kernel,
					   .pid = header->pid,
					   .tid = header->tid,
					   .reads = reads },
			     .formula = &capture->formula };
	vec_push(arena, reads,
		 (struct logged_read){
			 COMM_ADDRESS, { (const uint8_t *)header->comm, COMM_SIZE }, false });
	take_reads(arena, &reader, reads);
	if (reader.overrun)
		return false;
	hit->stack = decode_stack(arena, capture, reads, &decoder->learner);
	hit_assemble(hit);
	if (capture->ignores_frame)
		hit->frame = 0;
	return true;
}
