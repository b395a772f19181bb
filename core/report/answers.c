// SPDX-License-Identifier: LGPL-2.1-or-later
#include "report/answers.h"

#include <inttypes.h>

#include "report/trees.h"

/* As many as the BPF engine keeps. */
#define MOST_OPEN_CALLS 32768
#define LARGEST_KERNEL_STACK 32768

/* False if the trace has had all the hits that it wants. */
static bool take_turn(struct answers *answers, const struct hit_type *type)
{
	return !answers->max_hits || (type && type->is_limited_already) ||
	       __atomic_fetch_add(answers->turns, 1, __ATOMIC_SEQ_CST) < answers->max_hits;
}

bool answers_have_enough(const struct answers *answers)
{
	return answers->max_hits &&
	       __atomic_load_n(answers->turns, __ATOMIC_SEQ_CST) >= answers->max_hits;
}

static struct condition_inputs inputs_of(const struct hit *hit)
{
	const struct task *task = hit->task;

	return (struct condition_inputs){ &hit->values, task->pid, task->tid, task->comm,
					  hit->recorded.call };
}

static void decide(struct answers *answers, struct hit *hit)
{
	struct condition_inputs inputs = inputs_of(hit);
	enum answer answer;

	if (!hit->type->condition)
		return;
	answer = condition_holds(&answers->judge, hit->type->condition, &inputs);
	hit->is_undecided |= answer == ANSWER_UNKNOWN;
	hit->is_rejected |= answer == ANSWER_NO;
}

static void count_hit(struct answers *answers, const struct hit *hit)
{
	struct shown_values keys = {};

	/* The fields of an event that exists were not asked for as keys. */
	if (hit->type->event)
		keys = show_values(&answers->printer, hit, ROLE_SHOWN);
	if (hit->row)
		return table_learn_key(&answers->table, hit, &keys);
	table_count(&answers->table, table_row(&answers->table, hit->type, &keys), hit, 0);
}

static void take_alone(struct answers *answers, struct hit *hit)
{
	struct sdtprobe_hit shown;

	decide(answers, hit);
	/* A call that is timed counts once, when it returns. */
	if (hit->is_rejected ||
	    (hit->type->edge == SDTPROBE_EDGE_ENTRY ? answers_have_enough(answers)
						    : !take_turn(answers, hit->type)))
		return;
	answers->totals.undecided += hit->is_undecided && !hit->row;
	if (answers->purpose == SDTPROBE_FOR_COUNTS)
		return count_hit(answers, hit);
	answers->totals.recorded++;
	shown = print_hit(&answers->printer, hit);
	if (answers->purpose == SDTPROBE_FOR_DURATIONS)
		tally_add(answers->tally = answers->tally ?: tally_new(answers->arena), &shown);
	else if (answers->each_hit)
		answers->each_hit(&shown, answers->data);
}

static struct pair *pair_of(struct answers *answers, const struct hit_type *type)
{
	struct pair *pair = map_get_number(&answers->pairs_by_type, (uintptr_t)type);
	bool is_tree = answers->purpose == SDTPROBE_FOR_TREES;
	void **named;

	if (pair)
		return pair;
	named = map_place(answers->arena, &answers->pairs, type->entry_name);
	pair = *named ?: arena_make(answers->arena, struct pair, .rules = type->rules);
	*named = pair;
	/* A table has no use for knowing early, and its engine's rows do not. */
	pair->ends_inner = !makes_table(answers->purpose) && !type->rules.is_span &&
			   !type->rules.may_switch_stacks;
	/* An interrupt has a stack of its own, which may be anywhere. */
	pair->ends_deeper = is_tree && pair->ends_inner && !(type->event && type->event->is_kernel);
	return *map_place_number(answers->arena, &answers->pairs_by_type, (uintptr_t)type) = pair;
}

/* A recording knows no pid, and its goroutines change threads. */
static struct call_edge edge_of(struct answers *answers, const struct hit *hit)
{
	return (struct call_edge){ .pair = pair_of(answers, hit->type),
				   .time_ns = hit->time_ns,
				   .pid = answers->printer.symboliser.tasks ? hit->task->pid : 0,
				   .tid = hit->task->tid,
				   .flow = hit->flow,
				   .frame = hit->frame,
				   .address = hit->entry_address };
}

static void deliver(struct answers *answers, struct call_node *root, const struct pair_rules *rules)
{
	bool is_tree = answers->purpose == SDTPROBE_FOR_TREES;

	if (makes_table(answers->purpose) || !take_turn(answers, NULL))
		return;
	answers->totals.recorded++;
	answers->totals.undecided += root->call.is_undecided;
	answers->totals.unfinished += root->call.is_unfinished;
	if (is_tree)
		mark_tree(root, rules);
	if (answers->each_call)
		answers->each_call(publish_call(&answers->printer, root, is_tree), answers->data);
}

static void stop_clock(struct call_node *node, uint64_t time_ns)
{
	node->call.duration_ns = time_ns - MINIMUM(node->call.time_ns, time_ns);
}

/* The calls of its tree that are still open stay unfinished, and their ends will find no node. */
static void end_root(struct answers *answers, struct open_call *call, bool is_wanted)
{
	struct call_node *root = call->data;

	for (struct open_call *inner = call->newer; inner; inner = inner->newer) {
		struct call_node *node = inner->data;

		if (!node || node->root != root)
			continue;
		stop_clock(node, root->call.time_ns + root->call.duration_ns);
		inner->data = NULL;
	}
	if (is_wanted)
		deliver(answers, root, &call->start.pair->rules);
	call->data = NULL;
	arena_free(root->arena);
}

static void give_up(struct open_call *call, void *data)
{
	struct answers *answers = data;
	struct call_node *node = call->data;

	if (!node)
		return;
	stop_clock(node, answers->latest_ns);
	if (node == node->root)
		end_root(answers, call, !call->start.pair->rules.has_end_condition);
}

static void work_out_carried(struct answers *answers, struct call_node *node, const struct hit *hit)
{
	const struct exprs *carried = &hit->type->carried;
	struct condition_inputs inputs = inputs_of(hit);

	if (carried->count)
		node->so_far = arena_alloc(node->arena, 1, sizeof(*node->so_far));
	for (size_t i = 0; i < carried->count; i++)
		if (condition_value(&answers->judge, carried->at[i], &inputs,
				    &node->so_far->carried[i]))
			node->so_far->known |= UINT64_C(1) << i;
}

static uint64_t kernel_stack_at(const struct hit *hit)
{
	const struct datum *frame = hit_value(hit, ROLE_FRAME);

	return frame && hit->type->event && hit->type->event->is_kernel ? frame->bits : 0;
}

/* An interrupt runs in the thread's name but on another stack, and is no part of its tree. */
static struct call_node *caller_of(const struct open_call *call, const struct hit *hit)
{
	struct call_node *caller = call->older ? call->older->data : NULL;
	uint64_t stack = kernel_stack_at(hit);

	if (caller && caller->kernel_stack && stack &&
	    imaxabs((intmax_t)(caller->kernel_stack - stack)) > LARGEST_KERNEL_STACK)
		return NULL;
	return caller;
}

/* A call without a node is one that is not wanted, but whose end must not take another's place. */
static void take_start(struct answers *answers, struct hit *hit)
{
	const struct pair_rules *rules = &hit->type->rules;
	struct call_edge start = edge_of(answers, hit);
	struct open_call *call = pairing_start(&answers->pairing, &start);
	struct call_node *parent = answers->purpose == SDTPROBE_FOR_TREES ? caller_of(call, hit)
									  : NULL,
			 *node;
	struct shown_values values;

	if (!parent && rules->is_inner) {
		if (!call->older)
			pairing_close(&answers->pairing, call);
		return;
	}
	decide(answers, hit);
	if (!parent && hit->is_rejected)
		return;
	call->data = node = call_node_new(answers->arena, parent, hit);
	if (node == node->root->omitted)
		return;
	node->kernel_stack = kernel_stack_at(hit);
	values = show_values(&answers->printer, hit, ROLE_SHOWN);
	keep_values(node->arena, &node->values, &values);
	work_out_carried(answers, node, hit);
	if (answers->purpose != SDTPROBE_FOR_DURATIONS || rules->has_end_condition ||
	    hit->is_held_back || answers_have_enough(answers))
		return;
	node->row = table_row(&answers->table, hit->type, &node->values);
	if (node->row)
		node->row->counters.starts++;
}

static void count_call(struct answers *answers, struct call_node *node, const struct hit *end)
{
	struct table *table = &answers->table;

	if (end->row)
		return table_learn_key(table, end, &node->values);
	if (node->row)
		node->row->counters.ends++;
	if (!take_turn(answers, end->type))
		return;
	answers->totals.undecided += node->call.is_undecided;
	table_count(table,
		    node->row && !end->type->rules.has_end_values
			    ? node->row
			    : table_row(table, end->type, &node->values),
		    end, node->call.duration_ns);
}

static void finish_call(struct answers *answers, struct call_node *node, struct hit *end)
{
	struct call_so_far so_far = node->so_far ? *node->so_far : (struct call_so_far){};
	const struct datum *result;
	struct shown_values values;

	stop_clock(node, end->time_ns);
	so_far.duration_ns = node->call.duration_ns;
	hit_complete(end, &so_far);
	decide(answers, end);
	end->recorded.call = NULL;
	if (end->is_rejected && node == node->root)
		return;
	values = show_values(&answers->printer, end, ROLE_SHOWN);
	keep_values(node->arena, &node->values, &values);
	values = show_values(&answers->printer, end, ROLE_RESULT);
	keep_values(node->arena, &node->result, &values);
	result = hit_value(end, ROLE_RESULT);
	node->call.has_failed = result && is_failure(result);
	node->call.is_unfinished = false;
	node->call.is_undecided =
		node == node->root && (node->call.is_undecided || end->is_undecided);
	if (makes_table(answers->purpose))
		count_call(answers, node, end);
}

static void take_end(struct answers *answers, struct hit *hit)
{
	const struct hit_type *type = hit->type;
	struct call_edge end = edge_of(answers, hit);
	struct open_call *call =
		pairing_find(&answers->pairing, &end,
			     type->is_paired_already ? hit->time_ns - hit->duration_ns : 0);
	struct call_node *node = call ? call->data : NULL;

	/* If the engine has paired it, its start was lost, and has been counted as that. */
	if (!call && !type->is_paired_already && !type->rules.is_inner &&
	    !answers_have_enough(answers)) {
		answers->totals.unmatched_ends++;
		table_count_unmatched(&answers->table, type);
	}
	if (node && node != node->root->omitted)
		finish_call(answers, node, hit);
	if (node && node == node->root)
		end_root(answers, call, !hit->is_rejected);
	if (call)
		pairing_close(&answers->pairing, call);
}

void answers_take(struct answers *answers, struct hit *hit)
{
	const struct hit_type *type = hit->type;
	bool is_paired = type->edge && is_question(answers->purpose);
	struct shown_values keys;

	/* What the engine has counted stays in its table, and needs its key. */
	if (answers->deadline_ns && hit->time_ns > answers->deadline_ns &&
	    !type->is_limited_already)
		return;
	answers->latest_ns = MAXIMUM(answers->latest_ns, hit->time_ns);
	hit_printer_next(&answers->printer, hit);
	if (!is_paired) {
		take_alone(answers, hit);
	} else if (type->edge == SDTPROBE_EDGE_RETURN) {
		take_end(answers, hit);
	} else if (hit->row) {
		keys = show_values(&answers->printer, hit, ROLE_SHOWN);
		table_learn_key(&answers->table, hit, &keys);
	} else {
		take_start(answers, hit);
	}
}

/* A goroutine outlives its threads, but not its process. */
static bool has_exited(const struct call_edge *start, void *tasks)
{
	return !tasks || tasks_find(tasks, start->flow ? start->pid : start->tid)->has_exited;
}

void answers_give_up(struct answers *answers, struct tasks *tasks, uint64_t time_ns)
{
	answers->latest_ns = MAXIMUM(answers->latest_ns, time_ns);
	pairing_give_up(&answers->pairing, has_exited, tasks);
}

void answers_count_up(struct answers *answers, const struct engine_counts *counts)
{
	vec_each(each, &counts->unmatched)
		answers->totals.unmatched_ends += each->count;
	if (makes_table(answers->purpose))
		table_add_totals(&answers->table, counts, &answers->totals);
}

void answers_init(struct answers *answers, const struct context *context, struct kernel *kernel,
		  const struct sdtprobe_plan_opts *plan, const struct sdtprobe_trace_opts *opts)
{
	struct arena *arena = context->arena;

	*answers = (struct answers){
		.arena = arena,
		.purpose = plan->purpose,
		.judge.arena = arena,
		.pairing = { .arena = arena,
			     .most_open = MOST_OPEN_CALLS,
			     .give_up = give_up,
			     .data = answers },
		.table = { .arena = arena,
			   .printer = &answers->printer,
			   .has_durations = plan->purpose == SDTPROBE_FOR_DURATIONS,
			   .max_keys = opts->max_keys ?: USUAL_MOST_KEYS,
			   .heading = { .sum = plan->sum ? SDTPROBE_UNSIGNED : SDTPROBE_NO_QUANTITY,
					.histogram = plan->histogram ? SDTPROBE_UNSIGNED
								     : SDTPROBE_NO_QUANTITY,
					.sum_text = plan->sum,
					.histogram_text = plan->histogram } },
		.max_hits = opts->max_hits,
		.turns = &answers->own_turns,
	};
	hit_printer_init(&answers->printer, context, kernel, opts->json_values);
}
