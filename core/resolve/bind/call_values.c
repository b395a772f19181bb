// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * A start must record what its end will need, and that is known only once the end is bound. So
 * binding a start binds one of its ends on trial. Each real end is bound later in the same way, and
 * so asks for the same things in the same order. call_ends.c has the rules for a term.
 */
#include "resolve/bind/call_values.h"

#include "resolve/bind/binder.h"
#include "resolve/bind/call_ends.h"
#include "resolve/bind/conditions.h"
#include "resolve/bind/value_names.h"

int flow_register_at(struct arena *arena, struct spot *spot)
{
	const struct language *language = spot_language(spot);
	struct function_facts function;

	if (!language_moves_stacks(language))
		return NO_REGISTER;
	function = spot_function(arena, spot);
	return language->flow_register(&function);
}

static err_t add_word(struct binder *binder, const char *name, enum value_role role,
		      const struct expr *expr)
{
	unsigned int size = binder->site.machine.word_size;

	return add_bound(binder, NULL,
			 &(struct value){ .name = name,
					  .role = role,
					  .expr = expr,
					  .storage = { .kind = STORE_HEX, .size = size },
					  .display = { .kind = SHOW_HEX, .bits = 8 * size } });
}

/* What the stack pointer was at the entry, though the probe may have moved past the prologue. */
static const struct expr *stack_at_entry(const struct binder *binder)
{
	const struct spot *spot = binder->scope.spot;
	const struct arch *arch = spot->target->arch;
	struct cfa_rule rule;

	if (binder->resolver->policy.is_span || spot->kind != SPOT_ENTRY ||
	    spot->address == spot->entry)
		return stack_address(binder->arena, arch, 0);
	if (!frames_cfa_at(spot->target->program->frames, spot->address, &rule) ||
	    rule.is_indirect || !arch_has_general_register(arch, rule.base))
		return NULL;
	return expr_offset(binder->arena, register_expr(binder->arena, arch, rule.base),
			   rule.offset - arch->entry_frame_size);
}

/*
 * A call's entry and return share a stack pointer. Go moves its stacks, so there it is counted from
 * the stack's top, which is the second word of the goroutine's struct.
 */
static err_t add_pairing_values(struct binder *binder, const struct call_spots *call,
				bool has_frame)
{
	struct spot *spot = binder->scope.spot;
	const struct arch *arch = spot->target->arch;
	const struct expr *frame = stack_at_entry(binder), *flow;
	struct arena *arena = binder->arena;

	if (!frame)
		return fail(SDTPROBE_EREFUSED,
			    "its parameters are stored only at %s, and nothing describes its frame "
			    "there",
			    spot_describe(arena, spot));
	if (!call->has_goroutines)
		return has_frame && !language_moves_stacks(spot_language(spot))
			       ? add_word(binder, "__frame", ROLE_FRAME, frame)
			       : NULL;
	flow = register_expr(arena, arch, flow_register_at(arena, spot));
	frame = expr_binary(
		arena, OPERATOR_SUBTRACT, frame,
		expr_load(arena, expr_offset(arena, flow, arch->word_size), arch->word_size));
	TRY(add_word(binder, "__flow", ROLE_FLOW, flow));
	return has_frame ? add_word(binder, "__frame", ROLE_FRAME, frame) : NULL;
}

static bool is_asked_at_end(const struct spot *start, const struct request *request)
{
	return is_read_at_end(start, request->term) || is_read_at_end(start, request->length);
}

/* Adds the part of the probe's condition that falls to the binder's end, if any does. */
static err_t add_own_condition(struct binder *binder, const struct scope *start)
{
	const struct term *at_start, *at_end, *own;
	struct request condition;
	err_t error;

	if (!binder->resolver->spec->condition)
		return NULL;
	condition = *binder->resolver->spec->condition;
	error = expand_request(start, &condition);
	if (error)
		return cannot_test(binder, &condition, error);
	split_condition(binder->arena, start->spot, condition.term, &at_start, &at_end);
	own = binder->scope.start ? at_end : at_start;
	return own ? add_condition(binder, &condition, own) : NULL;
}

static void note_leaf(const struct expr *node, void *is_late)
{
	*(bool *)is_late |=
		node->kind == EXPR_LOAD ||
		(!node->operands[0] && node->kind != EXPR_CARRIED && node->kind != EXPR_CONSTANT);
}

/* A parameter is the function's own copy, and nothing says where that is by the return. */
static err_t check_is_late(const struct binder *binder, const struct request *request)
{
	struct values last = { vec_last(&binder->site.values), 1, 0 };
	bool is_late = false;

	values_visit(&last, note_leaf, &is_late);
	if (is_late)
		return NULL;
	return with_hint(fail(SDTPROBE_EREFUSED,
			      "cannot record '%s@return': a variable is known only at the start",
			      request->text),
			 "what a pointer leads to can be read at the end, as in *status@return");
}

static err_t add_late_values(struct binder *binder)
{
	const struct probe_spec *spec = binder->resolver->spec;
	const struct spot *start = binder->scope.start->scope.spot;

	binder->scope.reads_late = true;
	vec_each(request, &spec->requests) {
		if (!is_asked_at_end(start, request))
			continue;
		TRY(add_asked(binder, request, request - spec->requests.at));
		if (request->is_at_return && binder->site.values.count)
			TRY(check_is_late(binder, request));
	}
	binder->scope.reads_late = false;
	TRY(add_quantities(binder));
	return add_own_condition(binder, &binder->scope.start->scope);
}

struct ending {
	const struct call_spots *call;
	struct call_start start;
	struct exprs carried;
};

/* Binds what the probe asks of the end, in the scope of that start. */
static err_t bind_late(struct binder *binder, const struct scope *scope,
		       const struct values *of_start, struct ending *ending)
{
	struct resolver *resolver = binder->resolver;
	struct target_set *targets = resolver->targets;
	err_t error;

	ending->start = (struct call_start){ .scope = *scope };
	ending->start.scope.used = &binder->used;
	vec_each(value, of_start)
		vec_push(binder->arena, &ending->start.texts, *value);
	binder->of_start = *of_start;
	binder->scope.start = &ending->start;
	resolver->targets = ending->call->end_targets;
	error = add_late_values(binder);
	resolver->targets = targets;
	binder->scope.start = NULL;
	return error
		       ?: settle_carried(binder->arena, &ending->start, &binder->site.values,
					 &ending->carried);
}

/* A function may have several copies, each with its own returns. */
static bool is_end_of(const struct resolver *resolver, const struct spot *end,
		      const struct spot *start)
{
	return resolver->policy.is_span ||
	       (end->target == start->target && end->entry == start->entry);
}

static err_t add_carried(struct binder *binder, const struct call_spots *call)
{
	const struct spot *model =
		vec_find(each, call->ends, is_end_of(binder->resolver, each, binder->scope.spot));
	struct ending ending = { .call = call };
	// NOLINTNEXTLINE(clang-analyzer-core.NullDereference): a call has at least one end
	struct spot end = *(model ?: call->ends->at);
	struct binder trial;
	err_t error;

	binder_start(&trial, binder->resolver, &end, false);
	error = bind_late(&trial, &binder->scope, &binder->site.values, &ending);
	binder->met_unstored |= trial.met_unstored;
	TRY(error);
	vec_each(expr, &ending.carried)
		TRY(split_off_operands(binder->arena, expr, &ending.start.texts));
	binder->site.carried = ending.carried;
	error = add_operands_from(binder, &ending.start.texts);
	return error ? with_context(error, "cannot keep what the end of %s needs",
				    spot_describe(binder->arena, binder->scope.spot))
		     : NULL;
}

static err_t bind_start(struct binder *binder, void *call)
{
	const struct probe_spec *spec = binder->resolver->spec;

	if (!spec->requests.count)
		add_defaults(binder);
	vec_each(request, &spec->requests)
		if (!is_asked_at_end(binder->scope.spot, request))
			TRY(add_asked(binder, request, request - spec->requests.at));
	TRY(add_own_condition(binder, &binder->scope));
	TRY(add_carried(binder, call));
	return add_pairing_values(binder, call, true);
}

err_t bind_call_start(struct resolver *resolver, const struct call_spots *call, struct spot *spot,
		      bool has_conventional_entry, struct site *site, struct bound_start *bound)
{
	struct binder binder;

	binder_start(&binder, resolver, spot, has_conventional_entry);
	TRY(binder_run(&binder, bind_start, (void *)call, site));
	*bound = (struct bound_start){ *spot, binder.scope, site->values };
	return NULL;
}

static err_t bind_from(struct binder *binder, const struct call_spots *call,
		       struct bound_start *start)
{
	// NOLINTNEXTLINE(clang-analyzer-core.NullDereference): a call has at least one start
	start->scope.spot = &start->spot;
	return bind_late(binder, &start->scope, &start->values, &(struct ending){ .call = call });
}

static bool is_same_value(const struct value *a, const struct value *b)
{
	return expr_equal(a->expr, b->expr) && shape_equal(a->shape, b->shape) &&
	       is_same_display(&a->display, &b->display);
}

/* The end of a span cannot tell which of its starts came before it. */
static err_t check_other_start(const struct binder *binder, const struct call_spots *call,
			       struct bound_start *start)
{
	const struct values *values = &binder->site.values;
	struct binder other;

	binder_start(&other, binder->resolver, binder->scope.spot, false);
	TRY(bind_from(&other, call, start));
	if (other.site.values.count == values->count &&
	    !vec_find(each, values, !is_same_value(each, &other.site.values.at[each - values->at])))
		return NULL;
	return fail(SDTPROBE_EREFUSED,
		    "what is read at the end of the span has other types if it starts at %s",
		    spot_describe(binder->arena, &start->spot));
}

static err_t bind_end(struct binder *binder, void *data)
{
	const struct policy *policy = &binder->resolver->policy;
	const struct probe_spec *spec = binder->resolver->spec;
	const struct call_spots *call = data;
	struct bound_start *first = vec_find(
		each, &call->starts, is_end_of(binder->resolver, binder->scope.spot, &each->spot));

	TRY(bind_from(binder, call, first ?: call->starts.at));
	vec_each(start, &call->starts)
		if (policy->is_span && start != first)
			TRY(check_other_start(binder, call, start));
	if (spec->until)
		vec_each(request, &spec->until->requests)
			TRY(add_asked(binder, request,
				      spec->requests.count + (request - spec->until->requests.at)));
	if (policy->shows_defaults && is_at_return(binder->scope.spot)) {
		binder->role = ROLE_RESULT;
		binder->is_unasked = policy->is_hurried;
		add_result(binder);
	}
	return add_pairing_values(binder, call, !policy->is_span);
}

err_t bind_call_end(struct resolver *resolver, const struct call_spots *call, struct spot *spot,
		    struct site *site)
{
	struct binder binder;

	binder_start(&binder, resolver, spot, false);
	return binder_run(&binder, bind_end, (void *)call, site);
}
