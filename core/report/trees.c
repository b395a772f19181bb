// SPDX-License-Identifier: LGPL-2.1-or-later
#include "report/trees.h"

struct call_node *call_node_new(struct arena *arena, struct call_node *parent,
				const struct hit *start)
{
	struct call_node *root = parent ? parent->root : NULL, *node;

	if (root && (parent->depth >= DEEPEST_TREE || root->node_count >= MOST_TREE_CALLS)) {
		root->call.omitted_calls++;
		root->omitted = root->omitted
					?: arena_make(root->arena, struct call_node, .root = root,
						      .depth = DEEPEST_TREE + 1);
		return root->omitted;
	}
	arena = root ? root->arena : arena_child(arena);
	node = arena_make(arena, struct call_node, .arena = arena,
			  .call = { .time_ns = start->time_ns,
				    .comm = text_copy(arena, start->task->comm),
				    .pid = start->task->pid,
				    .tid = start->task->tid,
				    .flow = start->flow,
				    .event = start->type->name,
				    .name = start->type->subject,
				    .is_unfinished = true,
				    .is_undecided = start->is_undecided });
	node->root = root ?: node;
	node->root->node_count++;
	if (parent) {
		node->depth = parent->depth + 1;
		vec_push(arena, &parent->calls, node);
	}
	return node;
}

/* Go gives its error last. Another interface there is told from it by its type's name alone. */
bool is_failure(const struct datum *result)
{
	const struct datum *last = result->kind == DATUM_SEQUENCE && result->parts.count
					   ? vec_last(&result->parts)
					   : result;

	if (last->kind == DATUM_INTERFACE)
		return strcasestr(last->label, "err");
	if (result->kind == DATUM_VARIANT)
		return equal(result->label, "Err");
	return result->kind == DATUM_SCALAR &&
	       (is_error_pointer(result) ||
		(shows_a_sign(result->display) && result->display->bits <= 64 &&
		 sign_extend(result->bits, result->display->bits) < 0));
}

/* An error pointer and an int with one errno are the same error. */
static bool is_same_error(const struct call_node *a, const struct call_node *b)
{
	return (int32_t)a->result.at->value.number == (int32_t)b->result.at->value.number;
}

/* A call that shows no result, as in a recording that lacks it, may have passed the error on. */
static struct call_node *last_with_error(const struct call_node *caller,
					 const struct call_node *failed)
{
	struct call_node *last = NULL;

	vec_each(each, &caller->calls) {
		if (!(*each)->result.count)
			last = last_with_error(*each, failed) ?: last;
		else if ((*each)->call.has_failed && is_same_error(*each, failed))
			last = *each;
	}
	return last;
}

/*
 * A caller may get over one failure and then meet another, or clean up after it. So this takes the
 * last call that gave the same error. Failing that the error was translated, and is that of the
 * very last call, if that has failed; otherwise it is the caller's own.
 */
static struct call_node *origin_of_error(struct call_node *node)
{
	struct call_node *cause = last_with_error(node, node);

	if (!cause && node->calls.count && (*vec_last(&node->calls))->call.has_failed)
		cause = *vec_last(&node->calls);
	return cause ? origin_of_error(cause) : node;
}

/* Sets self_ns throughout, and returns the call that has the most. */
static struct call_node *share_out_time(struct call_node *node)
{
	struct call_node *longest = NULL;

	node->call.self_ns = node->call.duration_ns;
	vec_each(each, &node->calls) {
		struct call_node *beneath = share_out_time(*each);

		node->call.self_ns -= MINIMUM(node->call.self_ns, (*each)->call.duration_ns);
		if (!longest || beneath->call.self_ns > longest->call.self_ns)
			longest = beneath;
	}
	return longest && longest->call.self_ns > node->call.self_ns ? longest : node;
}

void mark_tree(struct call_node *root, const struct pair_rules *rules)
{
	struct call_node *longest = share_out_time(root);

	if (root->call.has_failed)
		origin_of_error(root)->call.began_error = true;
	longest->call.took_longest =
		rules->tests_duration || (rules->has_condition && !root->call.has_failed);
}

const struct sdtprobe_call *publish_call(struct hit_printer *printer, struct call_node *node,
					 bool is_tree)
{
	struct VEC(const struct sdtprobe_call *) calls = {};
	struct sdtprobe_call *call = &node->call;

	call->values = publish(node->arena, printer, &node->values);
	call->value_count = node->values.count;
	call->result = node->result.count ? &node->result.at->value : NULL;
	if (is_tree)
		vec_reserve(node->arena, &calls, node->calls.count);
	vec_each(each, &node->calls)
		vec_push(node->arena, &calls, publish_call(printer, *each, true));
	call->calls = calls.at;
	call->call_count = calls.count;
	return call;
}
