// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * The calls in progress are in a map, by their thread or goroutine and their frame. The rules are
 * those of report/pairing.c, which has the reasons. Calls that share a key are a stack: each has a
 * level in its key, and the one at level 0 also has their depth. So the usual call, which is alone,
 * costs one insertion and one removal.
 *
 * A call that its condition rejects at the start is kept too, or its end would take an older one's
 * place. One whose end must decide has its start's record stored with it, so that a million calls
 * that are rejected put nothing in the ring.
 *
 * A tree's root also leaves a mark in the map, without which the functions beneath record nothing.
 */
#include "engine/bpf/calls.h"

#define KEY(member) IN_WORKSPACE(key.member)
#define CALL(member) IN_WORKSPACE(call.member)
#define IN_CALL(member) ((int)offsetof(struct open_call, member))
/* Where frames are not known, a thread's whole recursion is one stack. */
#define DEEPEST_RECURSION 4096
#define TREE_MARK (-1)

/* In the routines, these hold the rules, the call at level 0, and the level in question. */
#define RULES R7
#define HEAD R8
#define LEVEL R9

static void emit_word_or_zero(struct emitter *emitter, const struct shape *shape, int32_t less)
{
	struct label failed = {}, known = {};

	emit_expr(emitter, shape->expr, &failed);
	emit_op_number(emitter->code, BPF_SUB, R0, less);
	emit_jump(emitter->code, &known);
	emit_label(emitter->code, &failed);
	emit_set(emitter->code, R0, 0);
	emit_label(emitter->code, &known);
}

void emit_call_key(struct emitter *emitter)
{
	const struct site_capture *capture = emitter->capture;
	const struct shape *flow = shape_with_role(capture, ROLE_FLOW);
	const struct shape *frame = shape_with_role(capture, ROLE_FRAME);
	struct function *code = emitter->code;

	if (flow)
		emit_word_or_zero(emitter, flow, 0);
	else
		emit_load(code, 4, R0, WORK, IN_WORKSPACE(header.stand_in));
	emit_put(code, KEY(owner), R0);
	if (frame && !capture->ignores_frame)
		emit_word_or_zero(emitter, frame, (int32_t)capture->site->popped);
	else
		emit_set(code, R0, 0);
	emit_put(code, CALL(frame), R0);
	emit_helper(code, BPF_FUNC_get_current_pid_tgid);
	emit_op_number(code, BPF_RSH, R0, 32);
	emit_store(code, 4, WORK, KEY(process), R0);
	emit_map_value(code, R0, emitter->generator->shared->control_map);
	emit_load(code, 8, R0, R0, IN_CONTROL(without_workspace));
	emit_store(code, 4, WORK, KEY(without_workspace), R0);
}

void emit_call_routine(struct emitter *emitter, enum routine routine)
{
	const struct pair_rules *rules = &emitter->capture->planned->rules;

	emit_set(emitter->code, R2,
		 (rules->is_span ? RULE_SPAN : 0) | (rules->is_superseded ? RULE_SUPERSEDED : 0));
	emit_routine(emitter->generator, emitter->code, routine);
}

static void emit_or(struct function *code, int member, int32_t bits)
{
	emit_get(code, R1, member);
	emit_op_number(code, BPF_OR, R1, bits);
	emit_put(code, member, R1);
}

void emit_carrying(struct emitter *emitter)
{
	const struct exprs *carried = &emitter->capture->site->carried;

	emit_put_number(emitter->code, CALL(known), 0);
	for (size_t i = 0; i < carried->count; i++) {
		struct label failed = {};

		emit_expr(emitter, carried->at[i], &failed);
		emit_put(emitter->code, CALL(carried) + 8 * (int)i, R0);
		emit_or(emitter->code, CALL(known), 1 << i);
		emit_label(emitter->code, &failed);
	}
}

void emit_call_flag(struct function *code, enum call_flags flag)
{
	emit_or(code, CALL(flags), flag);
}

void emit_jump_if_call(struct function *code, enum call_flags flag, struct label *label)
{
	emit_get(code, R1, CALL(flags));
	emit_jump_if_number(code, R1, BPF_JSET, flag, label);
}

/* Looks the workspace's key up, deletes it, or stores the workspace's call under it. */
static void emit_on_key(const struct generator *generator, struct function *code,
			enum bpf_func_id helper, int how)
{
	emit_map(code, R1, generator->shared->open_calls[generator->is_for_kernel]);
	emit_address(code, R2, WORK, IN_WORKSPACE(key));
	if (helper == BPF_FUNC_map_update_elem) {
		emit_address(code, R3, WORK, IN_WORKSPACE(call));
		emit_set(code, R4, how);
	}
	emit_helper(code, helper);
}

static void emit_find(const struct generator *generator, struct function *code, struct label *none)
{
	emit_on_key(generator, code, BPF_FUNC_map_lookup_elem, 0);
	emit_jump_if_number(code, R0, BPF_JEQ, 0, none);
}

/* Leaves the site's entry in r0. */
static void emit_own_site(const struct generator *generator, struct function *code,
			  struct label *none)
{
	emit_load(code, 4, R0, WORK, IN_WORKSPACE(header.site));
	emit_op_number(code, BPF_AND, R0, SITE_NUMBER);
	emit_store(code, 4, FRAME, SPARE_SLOT, R0);
	emit_lookup(code, generator->shared->sites, SPARE_SLOT);
	emit_jump_if_number(code, R0, BPF_JEQ, 0, none);
}

/* Completes the key, for level 0. The two ends of a span are in different frames. */
static void emit_head_key(const struct generator *generator, struct function *code,
			  struct label *none)
{
	struct label is_span = {};

	emit_move(code, RULES, R2);
	emit_own_site(generator, code, none);
	emit_load(code, 8, R0, R0, offsetof(struct site_entry, pair));
	emit_store(code, 4, WORK, KEY(pair), R0);
	emit_store_number(code, 4, WORK, KEY(level), 0);
	emit_set(code, R0, 0);
	emit_jump_if_number(code, RULES, BPF_JSET, RULE_SPAN, &is_span);
	emit_get(code, R0, CALL(frame));
	emit_label(code, &is_span);
	emit_put(code, KEY(frame), R0);
}

/* A span that starts where the latest did takes its level. */
static void emit_span_level(const struct generator *generator, struct function *code,
			    struct label *chosen)
{
	emit_address(code, R0, LEVEL, -1);
	emit_store(code, 4, WORK, KEY(level), R0);
	emit_find(generator, code, chosen);
	emit_load(code, 8, R0, R0, IN_CALL(frame));
	emit_get(code, R1, CALL(frame));
	emit_jump_if(code, R0, BPF_JNE, R1, chosen);
	emit_op_number(code, BPF_SUB, LEVEL, 1);
}

void write_open_call(const struct generator *generator, struct function *code)
{
	struct label store = {}, is_span = {}, chained = {}, unframed = {}, chosen = {}, done = {};

	emit_head_key(generator, code, &done);
	emit_put_number(code, CALL(depth), 1);
	emit_put_number(code, CALL(is_overdue), 0);
	emit_find(generator, code, &store);
	emit_move(code, HEAD, R0);
	emit_load(code, 8, LEVEL, HEAD, IN_CALL(depth));
	emit_jump_if_number(code, RULES, BPF_JSET, RULE_SPAN, &is_span);
	emit_get(code, R0, KEY(frame));
	emit_jump_if_number(code, R0, BPF_JEQ, 0, &unframed);
	emit_jump_if_number(code, RULES, BPF_JSET, RULE_SUPERSEDED, &store);
	emit_load(code, 8, R0, HEAD, IN_CALL(is_overdue));
	emit_jump_if_number(code, R0, BPF_JNE, 0, &store);
	emit_jump(code, &chained);
	emit_label(code, &unframed);
	emit_jump_if_number(code, LEVEL, BPF_JLT, DEEPEST_RECURSION, &chosen);
	emit_set(code, LEVEL, DEEPEST_RECURSION - 1);
	emit_jump(code, &chosen);
	emit_label(code, &is_span);
	emit_span_level(generator, code, &chained);
	emit_label(code, &chained);
	emit_jump_if_number(code, LEVEL, BPF_JLT, MOST_PENDING_RETURNS, &chosen);
	emit_set(code, LEVEL, MOST_PENDING_RETURNS - 1);
	emit_label(code, &chosen);
	emit_store(code, 4, WORK, KEY(level), LEVEL);
	emit_op_number(code, BPF_ADD, LEVEL, 1);
	emit_store(code, 8, HEAD, IN_CALL(depth), LEVEL);
	emit_label(code, &store);
	emit_on_key(generator, code, BPF_FUNC_map_update_elem, BPF_ANY);
	emit_jump_if_number(code, R0, BPF_JEQ, 0, &done);
	/* What an earlier call left must not be taken for this one. */
	emit_on_key(generator, code, BPF_FUNC_map_delete_elem, 0);
	emit_label(code, &done);
	emit_return(code, 0);
}

/* Gives 1, with the call in the workspace and its level in the key. It stays in the map. */
void write_find_call(const struct generator *generator, struct function *code)
{
	struct label found = {}, unmatched = {}, none = {};

	emit_head_key(generator, code, &none);
	emit_find(generator, code, &unmatched);
	emit_load(code, 8, LEVEL, R0, IN_CALL(depth));
	emit_jump_if_number(code, LEVEL, BPF_JLE, 1, &found);
	emit_op_number(code, BPF_SUB, LEVEL, 1);
	emit_store(code, 8, R0, IN_CALL(depth), LEVEL);
	emit_store_number(code, 8, R0, IN_CALL(is_overdue), 1);
	emit_store(code, 4, WORK, KEY(level), LEVEL);
	emit_find(generator, code, &unmatched);
	emit_label(code, &found);
	for (int at = 0; at < (int)sizeof(struct open_call); at += 8) {
		emit_load(code, 8, R1, R0, at);
		emit_put(code, IN_WORKSPACE(call) + at, R1);
	}
	emit_return(code, 1);
	emit_label(code, &unmatched);
	emit_own_site(generator, code, &none);
	emit_set(code, R1, 1);
	emit_atomic(code, BPF_ADD, R0, offsetof(struct site_entry, unmatched), R1);
	emit_label(code, &none);
	emit_return(code, 0);
}

/* Gives 1 if the start's record is in the ring now, or never was held back. */
void write_submit_start(const struct generator *generator, struct function *code)
{
	const struct shared_state *shared = generator->shared;
	struct label is_held = {}, lost = {};

	if (shared->held_room)
		emit_jump_if_call(code, CALL_HELD_BACK, &is_held);
	emit_return(code, 1);
	emit_label(code, &is_held);
	emit_find(generator, code, &lost);
	emit_address(code, R2, R0, sizeof(struct open_call));
	emit_get(code, R3, CALL(size));
	emit_jump_if_number(code, R3, BPF_JGT, (int32_t)shared->held_room, &lost);
	emit_sending(shared, code, &lost);
}

void write_close_call(const struct generator *generator, struct function *code)
{
	emit_on_key(generator, code, BPF_FUNC_map_delete_elem, 0);
	emit_return(code, 0);
}

static void emit_mark_key(struct function *code)
{
	emit_put_number(code, KEY(frame), 0);
	emit_store_number(code, 4, WORK, KEY(pair), TREE_MARK);
	emit_store_number(code, 4, WORK, KEY(level), 0);
}

/* This and the next two spoil the key, but for its owner. */
void write_is_in_tree(const struct generator *generator, struct function *code)
{
	struct label outside = {};

	emit_mark_key(code);
	emit_find(generator, code, &outside);
	emit_return(code, 1);
	emit_label(code, &outside);
	emit_return(code, 0);
}

/* The mark is a copy of the outermost root, with that one's pair in place of a fingerprint. */
void write_open_tree(const struct generator *generator, struct function *code)
{
	emit_load(code, 4, R0, WORK, KEY(pair));
	emit_put(code, CALL(fingerprint), R0);
	emit_mark_key(code);
	emit_on_key(generator, code, BPF_FUNC_map_update_elem, BPF_NOEXIST);
	emit_return(code, 0);
}

/* After an exception the mark stays until the next root ends there, and that only costs records. */
void write_close_tree(const struct generator *generator, struct function *code)
{
	struct label stays = {};

	emit_load(code, 4, R0, WORK, KEY(level));
	emit_jump_if_number(code, R0, BPF_JNE, 0, &stays);
	emit_load(code, 4, R7, WORK, KEY(pair));
	emit_mark_key(code);
	emit_find(generator, code, &stays);
	emit_load(code, 8, R1, R0, IN_CALL(fingerprint));
	emit_jump_if(code, R1, BPF_JNE, R7, &stays);
	emit_load(code, 8, R1, R0, IN_CALL(frame));
	emit_get(code, R2, CALL(frame));
	emit_jump_if(code, R1, BPF_JNE, R2, &stays);
	emit_on_key(generator, code, BPF_FUNC_map_delete_elem, 0);
	emit_label(code, &stays);
	emit_return(code, 0);
}
