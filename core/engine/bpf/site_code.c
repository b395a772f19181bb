// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * For a plain hit the code does this:
 *
 *	1. It takes the words that the condition needs, and decides it. A rejected hit ends here.
 *	2. It takes the other words.
 *	3. It reads the memory that the values need.
 *	4. It copies the record to the ring, or counts it in its row of a table.
 *
 * The start of a call then also leaves what its end needs in a map, and the end begins by finding
 * that. A start is stamped last and an end first, so that a duration has little of our own time.
 */
#include "engine/bpf/site_code.h"

#include "engine/bpf/calls.h"
#include "engine/bpf/shapes.h"
#include "engine/bpf/tables.h"
#include "engine/bpf/words.h"

static size_t fixed_size(const struct site_capture *capture)
{
	return sizeof(struct record_header) + 8 * (capture->words.count + capture->may_lack_words);
}

/* What was read only for the kernel's own use need not be sent. */
static void emit_forgetting(struct emitter *emitter)
{
	emit_put_number(emitter->code, IN_WORKSPACE(used), (int32_t)fixed_size(emitter->capture));
}

static void emit_condition(struct emitter *emitter, struct label *rejected)
{
	const struct site_capture *capture = emitter->capture;
	struct function *code = emitter->code;
	struct label undecided = {}, kept = {};

	emit_words(emitter, capture->pairing_words, capture->condition_words);
	if (!capture->site->condition || !capture->decides_in_kernel)
		return;
	emit_expr(emitter, capture->site->condition, &undecided);
	emit_jump_if_number(code, R0, BPF_JEQ, 0, rejected);
	emit_jump(code, &kept);
	emit_label(code, &undecided);
	emit_record_flags(code, BPF_OR, SITE_UNDECIDED);
	emit_label(code, &kept);
}

static bool is_counted(const struct emitter *emitter)
{
	return is_counted_in_kernel(emitter->generator->shared, emitter->capture);
}

static bool is_root(const struct emitter *emitter)
{
	return emitter->generator->shared->purpose == SDTPROBE_FOR_TREES;
}

static void emit_values(struct emitter *emitter, bool is_call_end)
{
	emit_forgetting(emitter);
	emit_words(emitter, emitter->capture->condition_words, emitter->capture->words.count);
	if (is_counted(emitter))
		emit_row_inputs(emitter, is_call_end);
	else
		emit_reads_for(emitter, ALL_ROLES);
}

static void emit_jump_if_unkeyed(const struct emitter *emitter, struct label *unkeyed)
{
	if (!vec_find(value, &emitter->capture->site->values, is_backtrace(value)))
		return;
	emit_get(emitter->code, R0, IN_WORKSPACE(table.is_unkeyed));
	emit_jump_if_number(emitter->code, R0, BPF_JNE, 0, unkeyed);
}

static void emit_hit(struct emitter *emitter, struct label *done)
{
	struct function *code = emitter->code;
	struct label unkeyed = {};

	emit_condition(emitter, done);
	emit_values(emitter, false);
	if (is_counted(emitter)) {
		emit_taking_turn(emitter->generator->shared, code, done);
		emit_jump_if_unkeyed(emitter, &unkeyed);
		emit_counting(emitter, COUNT_MAY_SHOW | COUNT_UNSTAMPED);
		emit_jump(code, done);
		emit_label(code, &unkeyed);
	}
	emit_stamp(code);
	emit_submit(emitter->generator, code);
}

/* A row of durations has those that never ended too, unless a condition needs their ends. */
static bool counts_starts(const struct emitter *emitter)
{
	return is_counted(emitter) &&
	       emitter->generator->shared->purpose == SDTPROBE_FOR_DURATIONS &&
	       !emitter->capture->planned->rules.has_end_condition;
}

/* Then a call's row is the very one that its start has shown the key of. */
static bool is_keyed_by_start(const struct emitter *emitter)
{
	return counts_starts(emitter) && !emitter->capture->planned->rules.has_end_values;
}

static void emit_holding_back(struct emitter *emitter)
{
	struct shared_state *shared = emitter->generator->shared;
	struct function *code = emitter->code;

	emit_comm(code);
	emit_record_flags(code, BPF_OR, SITE_HELD_BACK);
	emit_get(code, R0, IN_WORKSPACE(used));
	emit_put(code, IN_WORKSPACE(call.size), R0);
	emit_call_flag(code, CALL_HELD_BACK);
	shared->held_room =
		MAXIMUM(shared->held_room, MINIMUM(emitter->room, LARGEST_RECORD) & -8UL);
}

static void emit_counting_start(struct emitter *emitter, struct label *unkeyed)
{
	struct function *code = emitter->code;
	struct label uncounted = {};

	emit_jump_if_unkeyed(emitter, unkeyed);
	emit_get(code, R0, IN_WORKSPACE(header.row));
	emit_put(code, IN_WORKSPACE(call.fingerprint), R0);
	if (counts_starts(emitter)) {
		emit_counting(emitter, COUNT_START | COUNT_MAY_SHOW);
		emit_jump_if_number(code, R0, BPF_JEQ, 0, &uncounted);
		emit_call_flag(code, CALL_COUNTED);
		emit_label(code, &uncounted);
	}
	if (!is_keyed_by_start(emitter))
		emit_holding_back(emitter);
}

/* A root that is rejected still belongs in a tree that is open. */
static void emit_start_condition(struct emitter *emitter, struct label *open)
{
	struct label rejected = {}, kept = {}, is_in_tree = {};
	struct function *code = emitter->code;

	emit_condition(emitter, &rejected);
	if (!rejected.jumps.count)
		return;
	emit_jump(code, &kept);
	emit_label(code, &rejected);
	if (is_root(emitter)) {
		emit_call_routine(emitter, ROUTINE_IS_IN_TREE);
		emit_jump_if_number(code, R0, BPF_JNE, 0, &is_in_tree);
	}
	emit_put_number(code, IN_WORKSPACE(call.flags), CALL_REJECTED);
	emit_jump(code, open);
	emit_label(code, &is_in_tree);
	emit_record_flags(code, BPF_OR, SITE_REJECTED);
	emit_label(code, &kept);
}

static void emit_start(struct emitter *emitter, struct label *done)
{
	struct function *code = emitter->code;
	struct label open = {}, unkeyed = {};

	emit_start_condition(emitter, &open);
	emit_load(code, 4, R0, WORK, IN_WORKSPACE(header.site));
	emit_op_number(code, BPF_AND, R0, SITE_UNDECIDED);
	emit_put(code, IN_WORKSPACE(call.flags), R0);
	emit_carrying(emitter);
	emit_values(emitter, false);
	emit_stamp(code);
	emit_put(code, IN_WORKSPACE(call.time_ns), R0);
	if (is_counted(emitter)) {
		emit_counting_start(emitter, &unkeyed);
		emit_jump(code, &open);
		emit_label(code, &unkeyed);
		emit_call_flag(code, CALL_UNKEYED);
	}
	if (emitter->capture->planned->rules.has_end_condition && !is_root(emitter))
		emit_holding_back(emitter);
	else
		emit_submit(emitter->generator, code);
	emit_label(code, &open);
	emit_call_routine(emitter, ROUTINE_OPEN_CALL);
	if (!is_root(emitter))
		return;
	emit_jump_if_call(code, CALL_REJECTED, done);
	emit_call_routine(emitter, ROUTINE_OPEN_TREE);
}

static void emit_counting_end(struct emitter *emitter, struct label *close)
{
	struct function *code = emitter->code;
	struct label unkeyed = {}, is_counted_start = {};

	emit_taking_turn(emitter->generator->shared, code, close);
	emit_jump_if_call(code, CALL_UNKEYED, &unkeyed);
	emit_counting(emitter, is_keyed_by_start(emitter) ? 0 : COUNT_MAY_SHOW | COUNT_WITH_START);
	if (counts_starts(emitter))
		emit_jump_if_call(code, CALL_COUNTED, &is_counted_start);
	emit_jump(code, close);
	emit_label(code, &is_counted_start);
	emit_routine(emitter->generator, code, ROUTINE_COUNT_END);
	emit_jump(code, close);
	emit_label(code, &unkeyed);
}

/* The calls beneath a root have been sent already, so its end must be, even if it is rejected. */
static void emit_end_condition(struct emitter *emitter, struct label *close)
{
	struct label rejected = {}, kept = {};

	emit_condition(emitter, is_root(emitter) ? &rejected : close);
	emit_jump(emitter->code, &kept);
	emit_label(emitter->code, &rejected);
	emit_record_flags(emitter->code, BPF_OR, SITE_REJECTED);
	emit_label(emitter->code, &kept);
}

static void emit_end(struct emitter *emitter, struct label *done)
{
	const struct generator *generator = emitter->generator;
	struct function *code = emitter->code;
	struct label close = {}, lost = {};

	emit_stamp(code);
	emit_call_routine(emitter, ROUTINE_FIND_CALL);
	emit_jump_if_number(code, R0, BPF_JEQ, 0, done);
	emit_jump_if_call(code, CALL_REJECTED, &close);
	emit_get(code, R0, IN_WORKSPACE(header.time_ns));
	emit_get(code, R1, IN_WORKSPACE(call.time_ns));
	emit_op(code, BPF_SUB, R0, R1);
	emit_put(code, IN_WORKSPACE(header.duration_ns), R0);
	emit_get(code, R0, IN_WORKSPACE(call.flags));
	emit_op_number(code, BPF_AND, R0, SITE_UNDECIDED);
	emit_load(code, 4, R1, WORK, IN_WORKSPACE(header.site));
	emit_op(code, BPF_OR, R0, R1);
	emit_store(code, 4, WORK, IN_WORKSPACE(header.site), R0);
	emit_end_condition(emitter, &close);
	emit_values(emitter, true);
	if (is_counted(emitter))
		emit_counting_end(emitter, &close);
	emit_routine(generator, code, ROUTINE_SUBMIT_START);
	emit_jump_if_number(code, R0, BPF_JEQ, 0, &lost);
	emit_submit(generator, code);
	emit_jump(code, &close);
	emit_label(code, &lost);
	emit_count(generator->shared, code, IN_CONTROL(lost));
	emit_label(code, &close);
	emit_routine(generator, code, ROUTINE_CLOSE_CALL);
	if (is_root(emitter))
		emit_routine(generator, code, ROUTINE_CLOSE_TREE);
}

void emit_site(const struct generator *generator, struct function *code,
	       const struct site_capture *capture, size_t index)
{
	struct emitter emitter = { .generator = generator,
				   .code = code,
				   .capture = capture,
				   .room = fixed_size(capture) };
	const struct planned_event *planned = capture->planned;
	struct shared_state *shared = generator->shared;
	struct label done = {};

	emit_get(code, R0, IN_WORKSPACE(first_site));
	emit_op_number(code, BPF_ADD, R0, (int32_t)index);
	emit_store(code, 4, WORK, IN_WORKSPACE(header.site), R0);
	emit_forgetting(&emitter);
	if (capture->may_lack_words)
		emit_put_number(code, word_in_workspace(capture->words.count), 0);
	emit_words(&emitter, 0, capture->pairing_words);
	if (is_question(shared->purpose) && planned->entry)
		emit_call_key(&emitter);
	if (planned->rules.is_inner) {
		emit_call_routine(&emitter, ROUTINE_IS_IN_TREE);
		emit_jump_if_number(code, R0, BPF_JEQ, 0, &done);
	}
	if (!is_paired_in_kernel(shared, capture))
		emit_hit(&emitter, &done);
	else
		(planned->entry == planned ? emit_start : emit_end)(&emitter, &done);
	emit_label(code, &done);
	shared->record_room =
		MAXIMUM(shared->record_room, MINIMUM(emitter.room, LARGEST_RECORD) & -8UL);
}
