// SPDX-License-Identifier: LGPL-2.1-or-later
#include "model/condition.h"

#include "model/interpreter.h"

struct question {
	struct condition_judge *judge;
	const struct condition_inputs *inputs;
};

/* What is absent, in doubt or of another kind becomes a fault. */
static struct datum value_at(const struct condition_inputs *inputs, size_t index,
			     enum datum_kind kind)
{
	const struct data *values = inputs->values;

	if (index == VALUE_COMM)
		return (struct datum){ .kind = DATUM_TEXT,
				       .text = { (const uint8_t *)inputs->comm,
						 strlen(inputs->comm) } };
	if (index < values->count && values->at[index].kind == kind &&
	    !(values->at[index].flaws & SDTPROBE_UNVERIFIED))
		return values->at[index];
	return (struct datum){ .kind = DATUM_FAULT };
}

static const struct glob *compiled(struct condition_judge *judge, const char *pattern)
{
	void **known = map_place(judge->arena, &judge->globs, pattern);

	if (!*known) {
		struct glob glob = glob_compile(judge->arena, pattern);

		*known = arena_copy(judge->arena, &glob, sizeof(glob));
	}
	return *known;
}

static enum answer is_same_text(struct datum a, struct datum b)
{
	size_t shared = MINIMUM(a.text.size, b.text.size);

	if ((shared && memcmp(a.text.at, b.text.at, shared) != 0) ||
	    (a.text.size > shared && !b.is_cut) || (b.text.size > shared && !a.is_cut))
		return ANSWER_NO;
	return a.is_cut || b.is_cut ? ANSWER_UNKNOWN : ANSWER_YES;
}

static enum answer test_text(const struct question *question, const struct expr *leaf)
{
	struct datum text = value_at(question->inputs, leaf->index, DATUM_TEXT), other;

	if (text.kind != DATUM_TEXT)
		return ANSWER_UNKNOWN;
	if (leaf->kind == EXPR_MATCH)
		return glob_match(compiled(question->judge, leaf->text), text.text, text.is_cut);
	other = value_at(question->inputs, leaf->number, DATUM_TEXT);
	return other.kind == DATUM_TEXT ? is_same_text(text, other) : ANSWER_UNKNOWN;
}

static bool read_leaf(const struct expr *leaf, uint64_t *value, void *data)
{
	const struct question *question = data;
	const struct condition_inputs *inputs = question->inputs;
	struct datum number;

	switch (leaf->kind) {
	case EXPR_PID:
	case EXPR_TID:
		*value = leaf->kind == EXPR_PID ? inputs->pid : inputs->tid;
		return true;
	case EXPR_VALUE:
		number = value_at(inputs, leaf->index, DATUM_SCALAR);
		*value = number.bits;
		return number.kind == DATUM_SCALAR;
	case EXPR_MATCH:
	case EXPR_SAME_TEXT:
		*value = test_text(question, leaf);
		return *value != ANSWER_UNKNOWN;
	default:
		return needs_call_start(leaf) && read_call_leaf(inputs->call, leaf, value);
	}
}

/* Binding moves every load into an operand, so the interpreter needs no memory. */
bool condition_value(struct condition_judge *judge, const struct expr *expr,
		     const struct condition_inputs *inputs, uint64_t *value)
{
	struct hit_state state = { read_leaf, NULL, &(struct question){ judge, inputs } };

	return expr_interpret(expr, &state, value);
}

enum answer condition_holds(struct condition_judge *judge, const struct expr *condition,
			    const struct condition_inputs *inputs)
{
	uint64_t truth;

	return condition_value(judge, condition, inputs, &truth) ? truth != 0 : ANSWER_UNKNOWN;
}
