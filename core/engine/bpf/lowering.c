// SPDX-License-Identifier: LGPL-2.1-or-later
#include "engine/bpf/lowering.h"

#include "engine/bpf/limits.h"
#include "engine/bpf/record.h"
#include "engine/tracefs/layouts.h"
#include "model/names.h"

err_t running_address_of(struct kernel *kernel, const char *module, const char *name,
			 uint64_t *address)
{
	const struct symbol *symbol;
	struct kallsyms *kallsyms;
	struct symbols *symbols;

	TRY(kernel_symbols(kernel, &kallsyms));
	if (kallsyms->is_hidden)
		return with_hint(
			fail(SDTPROBE_EPERMISSION, "/proc/kallsyms hides the address of %s", name),
			"run as root with sysctl kernel.kptr_restrict at 0 or 1");
	symbols = module ? kallsyms_module(kallsyms, module) : &kallsyms->all;
	symbol = symbols ? symbols_find(symbols, name) : NULL;
	if (!symbol)
		return fail(SDTPROBE_ENOTFOUND, "the running kernel has no symbol %s", name);
	*address = symbol->address;
	return NULL;
}

/* Turns a site's expressions into those of its record. */
struct word_chooser {
	const struct bpf_lowering *lowering;
	struct arena *arena;
	struct site_capture *capture;
	err_t error;
};

static const struct expr *as_word(struct word_chooser *chooser, const struct expr *leaf)
{
	struct exprs *words = &chooser->capture->words;
	const struct expr **known = vec_find(each, words, expr_equal(*each, leaf));
	size_t index = known ? (size_t)(known - words->at) : words->count;

	if (!known)
		vec_push(chooser->arena, words, leaf);
	chooser->capture->may_lack_words |= is_uncertain_word(leaf);
	return expr_node(chooser->arena, .kind = EXPR_RECORDED, .number = (int64_t)index);
}

static const struct expr *register_word(struct word_chooser *chooser, int number)
{
	return as_word(chooser,
		       register_expr(chooser->arena, chooser->capture->site->arch, number));
}

static const struct expr *from_site(struct word_chooser *chooser, uint64_t distance)
{
	const struct site *site = chooser->capture->site;
	struct arena *arena = chooser->arena;

	return expr_offset(arena,
			   site->is_at_fixed_address
				   ? expr_constant(arena, (int64_t)site->address)
				   : as_word(chooser, expr_node(arena, .kind = EXPR_SITE_ADDRESS)),
			   (int64_t)distance);
}

static int64_t kernel_address(struct word_chooser *chooser, const char *name)
{
	uint64_t address = 0;

	chooser->error =
		chooser->error
			?: running_address_of(chooser->lowering->kernel, NULL, name, &address);
	return (int64_t)address;
}

/*
 * In a 32-bit process a sum wraps at 32 bits. A small offset stays outside, so that reads can be
 * joined.
 */
static const struct expr *with_narrow_address(struct arena *arena, const struct expr *load)
{
	struct sum sum = expr_as_sum(load->operands[0]);
	struct expr narrow = *load;

	if (!sum.base)
		return load;
	narrow.operands[0] =
		sum.offset == (int16_t)sum.offset
			? expr_offset(arena, expr_bits(arena, sum.base, 0, 32), sum.offset)
			: expr_bits(arena, load->operands[0], 0, 32);
	return expr_copy(arena, &narrow);
}

static const struct expr *choose_words(const struct expr *node, void *data)
{
	struct word_chooser *chooser = data;
	const struct site *site = chooser->capture->site;
	struct arena *arena = chooser->arena;

	switch (node->kind) {
	case EXPR_REGISTER:
	case EXPR_THREAD_POINTER:
	case EXPR_ENTRY_VALUE:
	case EXPR_DURATION:
	case EXPR_CARRIED:
		return as_word(chooser, node);
	case EXPR_RESULT:
		return register_word(chooser, site->arch->c.result);
	case EXPR_STACK:
		return register_word(chooser, site->arch->stack_pointer);
	case EXPR_STACK_WORD:
		return expr_load(arena,
				 expr_offset(arena,
					     register_word(chooser, site->arch->stack_pointer),
					     8 * node->number),
				 8);
	case EXPR_PER_CPU_OFFSET:
		return as_word(chooser,
			       expr_node(arena, .kind = EXPR_PER_CPU_OFFSET,
					 .number = kernel_address(chooser, "__per_cpu_offset")));
	case EXPR_SYMBOL:
		return expr_constant(arena, kernel_address(chooser, node->text));
	case EXPR_LINK_ADDRESS:
		return from_site(chooser, node->number - site->address);
	case EXPR_FILE_START:
		return from_site(chooser, -site->offset.bytes);
	case EXPR_LOAD:
		return site->machine.word_size == 4 ? with_narrow_address(arena, node) : node;
	default:
		return node;
	}
}

static err_t lower_value(struct word_chooser *chooser, struct capture *question,
			 struct shape *shape)
{
	TRY(capturable_shape(chooser->arena, question, shape));
	*shape = shape_rewrite(chooser->arena, shape, choose_words, chooser);
	if (!chooser->error && chooser->capture->words.count >= MOST_WORDS)
		return fail(SDTPROBE_EREFUSED, "the site's values need more than %d registers",
			    MOST_WORDS - 1);
	return chooser->error;
}

static void find_vector_register(const struct expr *node, void *found)
{
	*(bool *)found |= node->kind == EXPR_REGISTER && node->reg.kind == REGISTER_VECTOR;
}

static err_t check_capture(const struct engine *engine, struct capture *question)
{
	const struct bpf_lowering *lowering = (const struct bpf_lowering *)engine;
	SCRATCH(scratch, lowering->context->arena);
	struct word_chooser chooser = { .lowering = lowering,
					.arena = scratch,
					.capture =
						&(struct site_capture){ .site = question->site } };
	struct values one = { .at = (struct value *)question->value, .count = 1 };
	bool is_costly = false;
	struct shape shape;
	err_t error = question->site ? lower_value(&chooser, question, &shape)
				     : capturable_shape(scratch, question, &shape);

	if (question->caveat)
		question->caveat = text_copy(lowering->context->arena, question->caveat);
	if (!error && question->site && !question->value->is_unasked)
		values_visit(&one, find_vector_register, &is_costly);
	if (is_costly && question->remarks)
		remarks_add(question->remarks, SDTPROBE_NOTE,
			    "reading a vector register takes a context switch, so each such hit "
			    "costs about ten times as much");
	return error;
}

static bool is_decidable_in_kernel(const struct formula_value *operand)
{
	const struct shape *shape = operand->shape;

	return shape->kind == SHAPE_SCALAR
		       ? is_computable_in_kernel(shape->expr)
		       : shape->kind == SHAPE_TEXT || shape->kind == SHAPE_C_STRING;
}

/* Takes the values whose roles are among @roles, which has a bit for each. */
static err_t lower_values(struct word_chooser *chooser, unsigned int roles)
{
	struct site_capture *capture = chooser->capture;
	const struct values *values = &capture->site->values;

	vec_each(value, values) {
		struct shape *shape;

		if (!(roles >> value->role & 1))
			continue;
		shape = arena_alloc(chooser->arena, 1, sizeof(*shape));
		TRY(lower_value(chooser, &(struct capture){ .value = value, .site = capture->site },
				shape));
		capture->all.values.at[value - values->at] =
			(struct formula_value){ value->name, shape, 0 };
	}
	return NULL;
}

static bool can_work_out(const struct site_capture *capture, enum value_role role)
{
	const struct values *values = &capture->site->values;

	return !vec_find(
		value, values,
		value->role == role &&
			!is_decidable_in_kernel(&capture->all.values.at[value - values->at]));
}

static void omit_operands(struct arena *arena, struct site_capture *capture)
{
	static const struct shape omitted = { .kind = SHAPE_OMITTED };
	const struct values *values = &capture->site->values;
	typeof(capture->all.values) *kept = &capture->formula.values;

	kept->at = arena_copy(arena, kept->at, kept->count * sizeof(*kept->at));
	vec_each(value, values)
		if (value->role == ROLE_OPERAND)
			kept->at[value - values->at].shape = &omitted;
}

/*
 * The words come in the order in which they are needed, so that a rejected hit is spared the rest.
 */
static err_t lower_site(const struct bpf_lowering *lowering, struct site_capture *capture)
{
	const unsigned int pairing = 1 << ROLE_FRAME | 1 << ROLE_FLOW, operands = 1 << ROLE_OPERAND;
	struct word_chooser chooser = { lowering, lowering->context->arena, capture, NULL };
	typeof(capture->all.values) *all = &capture->all.values;
	const struct site *site = capture->site;

	all->at = arena_alloc(chooser.arena, all->count = site->values.count, sizeof(*all->at));
	TRY(lower_values(&chooser, pairing));
	capture->pairing_words = capture->words.count;
	TRY(lower_values(&chooser, operands));
	capture->condition_words = capture->words.count;
	TRY(lower_values(&chooser, ~(pairing | operands)));
	capture->formula = capture->all;
	capture->decides_in_kernel = can_work_out(capture, ROLE_OPERAND) &&
				     (!site->condition || is_computable_in_kernel(site->condition));
	if (site->carried.count &&
	    (!can_work_out(capture, ROLE_OPERAND) ||
	     vec_find(each, &site->carried, !is_computable_in_kernel(*each))))
		return with_hint(
			fail(SDTPROBE_EREFUSED,
			     "the kernel cannot work out what the end of %s needs from its "
			     "start: that takes arithmetic on floats, or two strings",
			     site->point),
			"%s may serve", option_name(lowering->context, "SDTPROBE_ENGINE_TRACEFS"));
	if (capture->decides_in_kernel && all->count)
		omit_operands(chooser.arena, capture);
	return NULL;
}

static bool can_count(const struct site_capture *capture, struct remarks *remarks)
{
	if (can_work_out(capture, ROLE_SUM) && can_work_out(capture, ROLE_SAMPLE))
		return capture->decides_in_kernel;
	remarks_add(remarks, SDTPROBE_NOTE,
		    "the kernel has no arithmetic on floats, so each hit takes room in the buffer");
	return false;
}

/* A call is counted at its end by the key of its start, so either both can be, or neither. */
static void decide_on_table(const struct lowered_events *events, struct remarks *remarks)
{
	bool can = true;

	vec_each(lowered, events)
		for (size_t i = 0; i < lowered->event->sites.count; i++)
			can &= can_count(&lowered->captures[i], remarks);
	vec_each(lowered, events)
		for (size_t i = 0; i < lowered->event->sites.count; i++)
			lowered->captures[i].counts_in_kernel = can;
}

static err_t lower_planned(const struct bpf_lowering *lowering, const struct planned_event *planned,
			   struct remarks *remarks, struct lowered_event *lowered)
{
	struct arena *arena = lowering->context->arena;
	struct site_capture *capture = arena_alloc(arena, planned->sites.count, sizeof(*capture));

	*lowered = (struct lowered_event){ .event = event_without_sites(arena, planned,
									planned->sites.at, 0),
					   .planned = planned,
					   .captures = capture };
	vec_each(site, &planned->sites) {
		*capture = (struct site_capture){ .site = site, .planned = planned };
		TRY(lower_site(lowering, capture));
		if (!capture->decides_in_kernel)
			remarks_add(
				remarks, SDTPROBE_NOTE,
				"the kernel cannot decide the condition of '%s', so the hits that "
				"it rejects take room in the buffer too",
				planned->probe);
		vec_push(arena, &lowered->event->sites, bare_event_site(arena, site));
		capture++;
	}
	return NULL;
}

static err_t lower(struct engine *engine, const struct plan *plan, struct remarks *remarks,
		   size_t *site_count)
{
	struct bpf_lowering *lowering = (struct bpf_lowering *)engine;
	struct arena *arena = lowering->context->arena;
	struct lowered_events made = {};

	vec_each(planned, plan) {
		vec_push(arena, &made, (struct lowered_event){});
		TRY(lower_planned(lowering, *planned, remarks, vec_last(&made)));
	}
	decide_on_table(&made, remarks);
	vec_each(lowered, &made) {
		*site_count += lowered->event->sites.count;
		vec_push(arena, &lowering->events, *lowered);
	}
	return NULL;
}

struct bpf_lowering bpf_lowering_start(const struct context *context, struct kernel *kernel)
{
	return (struct bpf_lowering){ .engine = { .check_capture = check_capture,
						  .lower = lower,
						  .raises_semaphores = true },
				      .context = context,
				      .kernel = kernel };
}
