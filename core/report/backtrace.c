// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Unwinds a copy of a stack. libdw runs each file's call frame information, and gives the rule at
 * an address as expressions over the frame's registers. At the first instruction of a function on
 * x86-64, and then in a caller that has pushed 40 bytes:
 *
 *	take+0		CFA = %sp + 8	return address = load8(%sp)
 *	small+14	CFA = %sp + 48	return address = load8(%sp + 40)
 *
 * libdwfl could take the steps too, but it keeps the rules to itself, and the engine needs them to
 * recognise a stack without copying it. Documentation/performance.md has what that saves. Where
 * there is no rule, libdwfl also guesses by the frame pointer, and here the stack is cut instead.
 */
#include "report/backtrace.h"

#include "model/interpreter.h"

#define MOST_KNOWN_STACKS 65536
/*
 * Copies that were taken before a step was taught go on arriving, but the engine may also forget.
 */
#define MEETINGS_BEFORE_RETEACHING 256

struct walk {
	struct unwinder *unwinder;
	const struct captured_stack *stack;
	const struct arch *arch; /* of the first file that is met */
	uint64_t registers[UNWOUND_REGISTERS];
	uint64_t lost; /* a bit for each that is not known */
	uint64_t address, steps;
	bool is_call;
};

static struct code_place *place_for(struct unwinder *unwinder, struct code_place wanted)
{
	struct arena *arena = unwinder->symboliser->context->arena;
	uint64_t key = pair_key((uintptr_t)wanted.target + wanted.is_call, wanted.address);
	struct code_place *place = map_get_number(&unwinder->places, key);
	struct unwind_rule rule;

	if (place)
		return place;
	place = arena_copy(arena, &wanted, sizeof(wanted));
	if (place->target && target_unwind_rule(place->target, place->address, &rule))
		place->rule = arena_copy(arena, &rule, sizeof(rule));
	*map_place_number(arena, &unwinder->places, key) = place;
	return place;
}

static void take_registers(struct walk *walk, const struct arch *arch)
{
	const struct captured_stack *stack = walk->stack;

	walk->arch = arch;
	for (int i = 0; i < UNWOUND_REGISTERS; i++) {
		int place = arch_has_general_register(arch, i)
				    ? stack->place_of(arch_register(arch, i).name)
				    : -1;
		struct reader reader = reader_at(stack->registers, place, HOST_IS_BIG_ENDIAN);

		walk->registers[i] = low_bits(read_number(&reader, 8), 8 * arch->word_size);
		walk->lost |= (uint64_t)reader.overrun << i;
	}
}

static bool read_register(const struct expr *leaf, uint64_t *value, void *data)
{
	const struct walk *walk = data;
	unsigned int number = leaf->reg.number;

	if (leaf->kind != EXPR_REGISTER || number >= UNWOUND_REGISTERS || walk->lost >> number & 1)
		return false;
	*value = walk->registers[number];
	return true;
}

static bool read_copy(const struct expr *load, uint64_t address, uint64_t *value, void *data)
{
	const struct captured_stack *stack = ((const struct walk *)data)->stack;
	struct reader reader =
		reader_at(stack->memory, address - stack->stack_pointer, HOST_IS_BIG_ENDIAN);

	*value = read_number(&reader, load->width / 8);
	return !reader.overrun;
}

static bool work_out(struct walk *walk, const struct expr *expr, uint64_t *value)
{
	return expr_interpret(expr, &(struct hit_state){ read_register, read_copy, walk }, value);
}

/*
 * What the trampoline stands for, if it is kept at @slot. Each pending return has the stack pointer
 * of its function's entry, which is at or just above that. Any that are below were left by
 * longjmp().
 */
static uint64_t true_return(const struct captured_stack *stack, uint64_t slot)
{
	const struct pending_return *found = vec_find(each, &stack->pending, each->stack >= slot);

	return found ? found->address : 0;
}

/* Where @saved is kept, from the CFA; 0 if it is still in @own. False if it is anything else. */
static bool offset_in_frame(const struct expr *saved, int own, struct sum cfa, int32_t *offset)
{
	struct sum place;

	*offset = 0;
	if (!saved || (saved->kind == EXPR_REGISTER && saved->reg.number == own))
		return true;
	if (saved->kind != EXPR_LOAD)
		return false;
	place = expr_as_sum(saved->operands[0]);
	*offset = (int32_t)(place.offset - cfa.offset);
	return expr_equal(place.base, cfa.base) && *offset && *offset == place.offset - cfa.offset;
}

static bool step_of_rule(const struct arch *arch, const struct unwind_rule *rule,
			 struct unwind_step *step)
{
	int frame_pointer = arch_register_number(arch, arch_has_link_register(arch) ? "x29" : "bp");
	const struct expr *stack_pointer = rule->registers[arch->stack_pointer];
	struct sum cfa = expr_as_sum(rule->cfa);

	if (rule->is_signal || !cfa.base || cfa.base->kind != EXPR_REGISTER ||
	    frame_pointer == NO_REGISTER ||
	    (stack_pointer && !expr_equal(stack_pointer, rule->cfa)))
		return false;
	step->cfa_offset = (int32_t)cfa.offset;
	step->is_from_frame_pointer = cfa.base->reg.number == frame_pointer;
	return step->cfa_offset == cfa.offset &&
	       (step->is_from_frame_pointer || cfa.base->reg.number == arch->stack_pointer) &&
	       offset_in_frame(rule->return_address, arch->link_register, cfa,
			       &step->return_address) &&
	       offset_in_frame(rule->registers[frame_pointer], frame_pointer, cfa,
			       &step->frame_pointer);
}

/* The engine reads words of 8 bytes. It knew the steps before the last that it tried. */
static void teach(const struct walk *walk, struct code_place *place)
{
	const struct captured_stack *stack = walk->stack;
	struct unwind_step step = { .is_last = !place->rule || !place->rule->return_address };

	if (stack->fingerprint || walk->steps < stack->walked ||
	    (place->taught_space == stack->space && place->target &&
	     ++place->untaught_meetings % MEETINGS_BEFORE_RETEACHING))
		return;
	place->taught_space = stack->space;
	if (step.is_last || (walk->arch && walk->arch->word_size == 8 &&
			     step_of_rule(walk->arch, place->rule, &step)))
		stack->learner->learn_step(stack->learner, stack->space, walk->address, &step);
}

static bool find_return_address(struct walk *walk, const struct unwind_rule *rule, uint64_t cfa,
				uint64_t *address)
{
	const struct expr *saved = rule->return_address;
	uint64_t slot = cfa;

	if (!work_out(walk, saved, address))
		return false;
	if (arch_has_link_register(walk->arch))
		*address = low_bits(*address, RETURN_ADDRESS_BITS);
	if (!*address || *address != walk->stack->trampoline)
		return true;
	if (saved->kind == EXPR_LOAD)
		work_out(walk, saved->operands[0], &slot);
	*address = true_return(walk->stack, slot);
	return *address;
}

/* False if the caller cannot be found. */
static bool step_out(struct walk *walk, const struct unwind_rule *rule)
{
	const struct arch *arch = walk->arch;
	struct walk caller = *walk;
	uint64_t cfa, address;

	if (!work_out(walk, rule->cfa, &cfa) ||
	    cfa - walk->stack->stack_pointer > walk->stack->limit ||
	    !find_return_address(walk, rule, cfa, &address))
		return false;
	caller.registers[arch->stack_pointer] = cfa;
	for (int i = 0; i < UNWOUND_REGISTERS; i++) {
		if (!rule->registers[i])
			continue;
		caller.lost &= ~(UINT64_C(1) << i);
		/* In an epilogue, what has been popped is still said to be just below the stack. */
		if (!work_out(walk, rule->registers[i], &caller.registers[i]))
			caller.registers[i] = walk->registers[i];
	}
	if (arch->program_counter < UNWOUND_REGISTERS)
		caller.registers[arch->program_counter] = address;
	caller.is_call = !rule->is_signal;
	caller.address = address - caller.is_call;
	if (caller.address == walk->address && cfa == walk->registers[arch->stack_pointer])
		return false;
	*walk = caller;
	return true;
}

static struct backtrace unwind_copy(struct arena *arena, struct walk *walk)
{
	struct backtrace backtrace = { .is_cut = true };

	while (walk->steps < MOST_FRAMES) {
		struct code_place wanted = { .address = walk->address, .is_call = walk->is_call };
		const struct unwind_rule *rule;
		struct code_place *place;

		walk->steps++;
		/* Some threads start with a return address of 0, and no rule says so. */
		if (walk->address == UINT64_MAX) {
			teach(walk, &wanted);
			backtrace.is_cut = false;
			break;
		}
		wanted.target = symboliser_target_at(walk->unwinder->symboliser, walk->address,
						     &wanted.address);
		place = place_for(walk->unwinder, wanted);
		vec_push(arena, &backtrace.places, place);
		rule = place->rule;
		if (rule && !walk->arch)
			take_registers(walk, place->target->arch);
		teach(walk, place);
		backtrace.is_cut = !rule || rule->return_address;
		if (!rule || !backtrace.is_cut || !step_out(walk, rule))
			break;
	}
	return backtrace;
}

/* The engine's walk is believed only if it has gone exactly as far as ours. */
static void remember(struct unwinder *unwinder, const struct walk *walk, struct backtrace backtrace)
{
	struct arena *arena = unwinder->symboliser->context->arena;
	const struct captured_stack *stack = walk->stack;

	if (!stack->fingerprint || stack->walked != walk->steps ||
	    unwinder->known.count == MOST_KNOWN_STACKS)
		return;
	backtrace.places.at = arena_copy(arena, backtrace.places.at,
					 backtrace.places.count * sizeof(struct code_place *));
	*map_place_number(arena, &unwinder->known, stack->fingerprint) =
		arena_copy(arena, &backtrace, sizeof(backtrace));
	stack->learner->learn_stack(stack->learner, stack->fingerprint);
}

static struct backtrace unwind_program(struct arena *arena, struct unwinder *unwinder,
				       const struct captured_stack *stack)
{
	const struct backtrace *known = map_get_number(&unwinder->known, stack->fingerprint);
	struct walk walk = { .unwinder = unwinder,
			     .stack = stack,
			     .address = stack->address,
			     .is_call = stack->is_after_call };
	struct backtrace backtrace;

	if (known || !stack->registers.size)
		return known ? *known : (struct backtrace){ .is_cut = stack->has_program };
	backtrace = unwind_copy(arena, &walk);
	remember(unwinder, &walk, backtrace);
	return backtrace;
}

struct backtrace unwind(struct arena *arena, struct unwinder *unwinder,
			const struct captured_stack *stack)
{
	struct backtrace whole = { .is_cut = true }, program;

	if (!stack)
		return whole;
	vec_each(address, &stack->kernel) {
		bool is_call = address > stack->kernel.at || stack->is_kernel_after_call;

		vec_push(arena, &whole.places,
			 place_for(unwinder, (struct code_place){ .address = *address - is_call,
								  .is_kernel = true,
								  .is_call = is_call }));
	}
	if (stack->is_kernel_cut)
		return whole;
	program = unwind_program(arena, unwinder, stack);
	vec_each(place, &program.places)
		vec_push(arena, &whole.places, *place);
	whole.is_cut = program.is_cut;
	return whole;
}
