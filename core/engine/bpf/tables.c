// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * A row is some counters under the fingerprint of its key. The first hit of a row also sends its
 * record, from which report/ learns the key itself. If the ring is full, the next hit tries again.
 *
 * Histograms and percentiles come from a second map, which counts each step of each row. Few of the
 * steps are ever used, so that is far smaller than room for all. If it does fill up, a sample with
 * a new step is sent through the ring instead.
 *
 * Both are allocated in advance, since allocating in a probe can fail, and are changed atomically.
 */
#include "engine/bpf/tables.h"

#include "engine/bpf/keys.h"
#include "engine/bpf/maps.h"
#include "engine/bpf/shapes.h"

#define TABLE(member) IN_WORKSPACE(table.member)
#define IN_ROW(member) ((int)offsetof(struct kernel_row, member))
#define MOST_SAMPLE_STEPS 65536
/* Each try that fails means that another CPU has just set a new record. */
#define MOST_TRIES 8

#define KEY_SLOT (-24)
#define COUNTING R7
#define ROW R8

static void emit_quantity(struct emitter *emitter, enum value_role role, int member)
{
	const struct shape *shape = shape_with_role(emitter->capture, role);
	struct label failed = {}, done = {};
	struct function *code = emitter->code;

	if (!shape)
		return;
	emit_expr(emitter, shape->expr, &failed);
	emit_put(code, member, R0);
	if (role == ROLE_SAMPLE)
		emit_put_number(code, TABLE(has_sample), 1);
	emit_jump(code, &done);
	emit_label(code, &failed);
	emit_put_number(code, TABLE(is_unsummed), 1);
	emit_label(code, &done);
}

void emit_row_inputs(struct emitter *emitter, bool is_call_end)
{
	struct function *code = emitter->code;

	for (size_t at = 0; at < sizeof(((struct workspace *)NULL)->table); at += 8)
		emit_put_number(code, IN_WORKSPACE(table) + (int)at, 0);
	if (is_call_end && !emitter->capture->planned->rules.has_end_values) {
		emit_get(code, R0, IN_WORKSPACE(call.fingerprint));
		emit_put(code, IN_WORKSPACE(header.row), R0);
	} else {
		emit_key_start(emitter, is_call_end);
	}
	emitter->is_keying = true;
	emit_reads_for(emitter, 1 << ROLE_SHOWN);
	emitter->is_keying = false;
	emit_reads_for(emitter, 1 << ROLE_FRAME);
	emit_quantity(emitter, ROLE_SUM, TABLE(sum));
	emit_quantity(emitter, ROLE_SAMPLE, TABLE(sample));
	if (!is_call_end || emitter->generator->shared->purpose != SDTPROBE_FOR_DURATIONS)
		return;
	emit_get(code, R0, IN_WORKSPACE(header.duration_ns));
	emit_put(code, TABLE(sum), R0);
	emit_put(code, TABLE(sample), R0);
	emit_put_number(code, TABLE(has_sample), 1);
}

/* The last turn switches the trace off, so that no more calls start. */
void emit_taking_turn(const struct shared_state *shared, struct function *code,
		      struct label *too_late)
{
	struct label more = {};

	if (!shared->max_hits)
		return;
	emit_map_value(code, R1, shared->control_map);
	emit_set(code, R2, 1);
	emit_atomic(code, BPF_ADD | BPF_FETCH, R1, IN_CONTROL(turns), R2);
	emit_set(code, R3, (int64_t)shared->max_hits - 1);
	emit_jump_if(code, R2, BPF_JGT, R3, too_late);
	emit_jump_if(code, R2, BPF_JLT, R3, &more);
	emit_store_number(code, 8, R1, IN_CONTROL(is_on), 0);
	emit_label(code, &more);
}

void emit_counting(struct emitter *emitter, unsigned int counting)
{
	emit_set(emitter->code, R2, counting);
	emit_routine(emitter->generator, emitter->code, ROUTINE_COUNT);
}

/* Leaves in r0 the value for the key in the frame, which starts as zeroes. */
static void emit_find_or_add(const struct shared_state *shared, struct function *code, int map,
			     struct label *full)
{
	struct label found = {};

	emit_lookup(code, map, KEY_SLOT);
	emit_jump_if_number(code, R0, BPF_JNE, 0, &found);
	emit_map(code, R1, map);
	emit_address(code, R2, FRAME, KEY_SLOT);
	emit_map_value(code, R3, shared->control_map);
	emit_address(code, R3, R3, IN_CONTROL(zeroes));
	emit_set(code, R4, BPF_NOEXIST);
	emit_helper(code, BPF_FUNC_map_update_elem);
	emit_lookup(code, map, KEY_SLOT);
	emit_jump_if_number(code, R0, BPF_JEQ, 0, full);
	emit_label(code, &found);
}

static void emit_add_one(struct function *code, enum reg base, int offset)
{
	emit_set(code, R1, 1);
	emit_atomic(code, BPF_ADD, base, offset, R1);
}

static void emit_showing_key(const struct generator *generator, struct function *code)
{
	struct label alone = {}, stamped = {}, done = {};

	emit_load(code, 8, R0, ROW, IN_ROW(has_shown_key));
	emit_jump_if_number(code, R0, BPF_JNE, 0, &done);
	emit_move(code, R0, COUNTING);
	emit_op_number(code, BPF_AND, R0, COUNT_MAY_SHOW | COUNT_WITH_START);
	emit_jump_if_number(code, R0, BPF_JEQ, 0, &done);
	if (generator->shared->held_room) {
		emit_jump_if_number(code, R0, BPF_JEQ, COUNT_MAY_SHOW, &alone);
		emit_routine(generator, code, ROUTINE_SUBMIT_START);
		emit_jump_if_number(code, R0, BPF_JEQ, 0, &done);
		emit_label(code, &alone);
	}
	emit_move(code, R0, COUNTING);
	emit_op_number(code, BPF_AND, R0, COUNT_UNSTAMPED);
	emit_jump_if_number(code, R0, BPF_JEQ, 0, &stamped);
	emit_stamp(code);
	emit_label(code, &stamped);
	emit_record_flags(code, BPF_OR, SITE_SHOWS_KEY);
	emit_routine(generator, code, ROUTINE_SUBMIT);
	emit_record_flags(code, BPF_AND, ~SITE_SHOWS_KEY);
	emit_jump_if_number(code, R0, BPF_JEQ, 0, &done);
	emit_store_number(code, 8, ROW, IN_ROW(has_shown_key), 1);
	emit_label(code, &done);
}

/* Raises the counter to r1, if it is less. */
static void emit_maximum(struct function *code, int counter)
{
	struct label done = {};

	emit_load(code, 8, R0, ROW, counter);
	for (int i = 0; i < MOST_TRIES; i++) {
		emit_jump_if(code, R0, BPF_JGE, R1, &done);
		emit_atomic(code, BPF_CMPXCHG, ROW, counter, R1);
	}
	emit_label(code, &done);
}

/* As round_to_step(), with the highest bit smeared downwards in place of a logarithm. */
static void emit_rounding(struct function *code, unsigned int bits)
{
	emit_get(code, R0, TABLE(sample));
	emit_move(code, R1, R0);
	for (int shift = 1; shift < 64; shift *= 2) {
		emit_move(code, R2, R1);
		emit_op_number(code, BPF_RSH, R2, shift);
		emit_op(code, BPF_OR, R1, R2);
	}
	emit_op_number(code, BPF_RSH, R1, (int32_t)bits + 1);
	emit_op_number(code, BPF_XOR, R1, -1);
	emit_op(code, BPF_AND, R0, R1);
}

static void emit_sample(const struct generator *generator, struct function *code)
{
	const int least = KEY_SLOT + (int)offsetof(struct sample_key, least);
	bool is_duration = generator->shared->purpose == SDTPROBE_FOR_DURATIONS;
	struct label full = {}, done = {};

	emit_get(code, R0, TABLE(has_sample));
	emit_jump_if_number(code, R0, BPF_JEQ, 0, &done);
	if (is_duration) {
		emit_get(code, R1, TABLE(sample));
		emit_maximum(code, IN_ROW(counters.longest));
		emit_op_number(code, BPF_XOR, R1, -1);
		emit_maximum(code, IN_ROW(counters.shortest_inverted));
	}
	emit_rounding(code, is_duration ? DURATION_STEP_BITS : 0);
	emit_store(code, 8, FRAME, least, R0);
	emit_find_or_add(generator->shared, code, generator->shared->samples, &full);
	emit_add_one(code, R0, 0);
	emit_jump(code, &done);
	emit_label(code, &full);
	emit_load(code, 8, R0, FRAME, least);
	emit_put(code, IN_WORKSPACE(header.duration_ns), R0);
	emit_put_number(code, IN_WORKSPACE(used), sizeof(struct record_header));
	emit_record_flags(code, BPF_OR, SITE_SPILLS_STEP);
	emit_submit(generator, code);
	emit_label(code, &done);
}

static void emit_count_if(const struct shared_state *shared, struct function *code, int counter)
{
	struct label not_so = {};

	emit_jump_if_number(code, R0, BPF_JEQ, 0, &not_so);
	emit_count(shared, code, counter);
	emit_label(code, &not_so);
}

/* Gives 1 if the table had room. */
void write_count(const struct generator *generator, struct function *code)
{
	const struct shared_state *shared = generator->shared;
	struct label is_start = {}, full = {}, done = {};

	emit_move(code, COUNTING, R2);
	emit_get(code, R0, IN_WORKSPACE(header.row));
	emit_store(code, 8, FRAME, KEY_SLOT, R0);
	emit_find_or_add(shared, code, shared->rows, &full);
	emit_move(code, ROW, R0);
	emit_showing_key(generator, code);
	emit_jump_if_number(code, COUNTING, BPF_JSET, COUNT_START, &is_start);
	emit_add_one(code, ROW, IN_ROW(counters.hits));
	emit_get(code, R1, TABLE(sum));
	emit_atomic(code, BPF_ADD, ROW, IN_ROW(counters.sum), R1);
	emit_get(code, R0, TABLE(is_unsummed));
	emit_count_if(shared, code, IN_CONTROL(unsummed));
	emit_load(code, 4, R0, WORK, IN_WORKSPACE(header.site));
	emit_op_number(code, BPF_AND, R0, SITE_UNDECIDED);
	emit_count_if(shared, code, IN_CONTROL(undecided));
	if (shared->samples)
		emit_sample(generator, code);
	emit_return(code, 1);
	emit_label(code, &is_start);
	emit_add_one(code, ROW, IN_ROW(counters.starts));
	emit_return(code, 1);
	emit_label(code, &full);
	emit_jump_if_number(code, COUNTING, BPF_JSET, COUNT_START, &done);
	emit_count(shared, code, IN_CONTROL(unkeyed));
	emit_label(code, &done);
	emit_return(code, 0);
}

/* Tells the row that counted a call's start that it has ended. */
void write_count_end(const struct generator *generator, struct function *code)
{
	struct label done = {};

	emit_get(code, R0, IN_WORKSPACE(call.fingerprint));
	emit_store(code, 8, FRAME, SPARE_SLOT, R0);
	emit_lookup(code, generator->shared->rows, SPARE_SLOT);
	emit_jump_if_number(code, R0, BPF_JEQ, 0, &done);
	emit_add_one(code, R0, IN_ROW(counters.ends));
	emit_label(code, &done);
	emit_return(code, 0);
}

static struct map_shape shape_of_rows(size_t entries)
{
	return (struct map_shape){ BPF_MAP_TYPE_HASH, 8, sizeof(struct kernel_row), entries, 0 };
}

static const struct map_shape samples = { BPF_MAP_TYPE_HASH, sizeof(struct sample_key), 8,
					  MOST_SAMPLE_STEPS, 0 };

err_t make_table_maps(struct arena *arena, struct shared_state *shared, size_t max_keys,
		      bool has_samples)
{
	TRY(map_create(arena, shape_of_rows(max_keys), &shared->rows));
	return has_samples ? map_create(arena, samples, &shared->samples) : NULL;
}

struct reading {
	struct arena *arena;
	struct engine_counts *counts;
};

static void take_row(const void *key, const void *value, void *data)
{
	struct reading *reading = data;

	vec_push(reading->arena, &reading->counts->rows,
		 (struct engine_row){ *(const uint64_t *)key,
				      ((const struct kernel_row *)value)->counters });
}

static void take_step(const void *key, const void *value, void *data)
{
	const struct sample_key *step = key;
	struct reading *reading = data;

	vec_push(reading->arena, &reading->counts->steps,
		 (struct engine_step){ step->row, step->least, *(const uint64_t *)value });
}

err_t read_table_maps(struct arena *arena, const struct shared_state *shared,
		      struct engine_counts *counts)
{
	const volatile struct control *control = shared->control;
	struct reading reading = { arena, counts };

	if (shared->rows)
		TRY(map_read_all(arena, shared->rows, shape_of_rows(0), take_row, &reading));
	if (shared->samples)
		TRY(map_read_all(arena, shared->samples, samples, take_step, &reading));
	counts->unkeyed = control->unkeyed;
	counts->unsummed = control->unsummed;
	counts->undecided = control->undecided;
	return NULL;
}
