// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Turns a DWARF location expression into a location with an expression tree.
 *
 * DWARF describes a place by a program for a stack machine, which a debugger runs on the stopped
 * process. There is no process here, so the same program is run on trees in place of numbers:
 *
 *	DW_OP_breg3 16		%bx + 16
 *	DW_OP_deref		load8(%bx + 16)
 *	DW_OP_lit7		load8(%bx + 16), 7
 *	DW_OP_and		bits(load8(%bx + 16), 0, 3)
 *	DW_OP_stack_value	that is the value itself, and not its address
 *
 * At a branch the machine is copied, both ways are run to the end, and the results become a choice.
 * What does not exist at this place, such as a parameter that only the caller has, is an
 *unavailable node. A loop, or an operation that has no node, makes the result opaque. Whether the
 *tree can be recorded is not asked here.
 */
#include "model/storage.h"
#include "program/dwarf/stack_frame.h"
#include "program/dwarf/stack_machine.h"

/* For one piece, over all its branches. gcc counts bits with a loop, which never ends on trees. */
#define MOST_STEPS 8000
#define DEEPEST_BRANCH 8
#define BRANCH_SIZE 3
#define DEEPEST_IMPLICIT_POINTER 2
#define UNREADABLE_FRAME_BASE "its function's frame base cannot be read"
#define UNTRACKED                                                                      \
	"gcc did not track this function's variables (as with -fno-var-tracking), so " \
	"nothing says when its register holds it"

/* The stack machine, while it runs the operations of one piece. */
struct evaluation {
	struct stack_frame frame;
	struct arena *arena;
	const struct arch *arch;
	Dwarf_Attribute *attribute;
	struct stack_machine machine;
	/* Without a result, the top of the stack is the piece's address. */
	struct location result;
	bool has_result;
	bool is_given_up; /* the result is opaque, and further operations are passed over */
};

static void set_result(struct evaluation *state, struct location location)
{
	state->result = location;
	state->has_result = true;
}

/* What has been worked out so far goes into the opaque node, since it may hold a better reason. */
static void give_up(struct evaluation *state)
{
	const struct expr *known = state->has_result ? state->result.expr : NULL;

	state->is_given_up = true;
	if (state->has_result && state->result.kind == LOCATION_MISSING)
		return;
	/* Nested so that a walk meets the entries in the order in which they were pushed. */
	while (state->machine.depth) {
		const struct expr *top = machine_pop(&state->machine);

		known = known ? expr_opaque(state->arena, top, known) : top;
	}
	set_result(state, location_value(expr_opaque(state->arena, known, NULL)));
}

static void push(struct evaluation *state, const struct expr *expr)
{
	machine_push(&state->machine, expr);
}

static void push_unavailable(struct evaluation *state, const char *why)
{
	push(state, expr_unavailable(state->arena, why));
}

static const struct expr *pop(struct evaluation *state)
{
	return machine_pop(&state->machine);
}

static struct evaluation start_evaluation(struct stack_frame frame, Dwarf_Attribute *attribute)
{
	const struct binary *binary = frame.function->debuginfo->binary;

	return (struct evaluation){ .frame = frame,
				    .arena = frame.arena,
				    .arch = binary->arch,
				    .attribute = attribute,
				    .machine = { .arena = frame.arena,
						 .attribute = attribute,
						 .word_bits = 8 * binary->machine.word_size,
						 .big_endian = binary->machine.big_endian,
						 .is_from_gcc = frame.function->is_from_gcc } };
}

static void apply(struct evaluation *state, const Dwarf_Op *op);

/* The frame base as any other expression. clang 19 writes some as a sum: the CFA less a word. */
static const struct expr *computed_frame_base(struct evaluation *state, Dwarf_Attribute *attribute,
					      const Dwarf_Op *ops, size_t count)
{
	struct evaluation inner = start_evaluation(state->frame, attribute);
	const struct expr *base;

	for (const Dwarf_Op *op = ops; op < ops + count && !inner.has_result; op++) {
		/* A frame base that refers to itself is damaged. */
		if (op->atom == DW_OP_fbreg)
			return expr_unavailable(state->arena, MALFORMED);
		apply(&inner, op);
	}
	state->frame = inner.frame;
	if (inner.is_given_up)
		return inner.result.expr;
	base = pop(&inner);
	return inner.has_result || base->kind == EXPR_BITS
		       ? expr_unavailable(state->arena, UNREADABLE_FRAME_BASE)
		       : base;
}

/* What DW_OP_fbreg counts from. */
static const struct expr *frame_base(struct evaluation *state)
{
	Dwarf_Attribute attribute;
	Dwarf_Op *ops;
	Dwarf_Die die;
	size_t count;

	if (!die_of_copy(state->frame.function, &die) ||
	    !as_expression(dwarf_attr(&die, DW_AT_frame_base, &attribute)) ||
	    dwarf_getlocation_addr(&attribute, state->frame.point->address, &ops, &count, 1) != 1 ||
	    !count)
		return expr_unavailable(state->arena, UNREADABLE_FRAME_BASE);
	if (count == 1 && ops->atom >= DW_OP_reg0 && ops->atom <= DW_OP_reg31)
		return settled_register(&state->frame, ops->atom - DW_OP_reg0);
	if (count == 1 && ops->atom >= DW_OP_breg0 && ops->atom <= DW_OP_breg31)
		return expr_offset(state->arena,
				   frame_register(&state->frame, ops->atom - DW_OP_breg0),
				   (int64_t)ops->number);
	return computed_frame_base(state, &attribute, ops, count);
}

/* A location that is no list holds for the whole function, and so means its finished frame. */
static const struct expr *base_register(struct evaluation *state, int number)
{
	Dwarf_Block block;

	if (number == state->arch->stack_pointer && !dwarf_formblock(state->attribute, &block))
		return settled_register(&state->frame, number);
	return frame_register(&state->frame, number);
}

/* A narrow load is the low bits of a word, as the fields of released events have it. */
static const struct expr *dereference(struct evaluation *state, uint64_t size)
{
	const struct machine *machine = &state->frame.function->debuginfo->binary->machine;
	const struct expr *address = pop(state);

	if (!size || size > 8 || (machine->big_endian && !is_storable_size(size)))
		return expr_opaque(state->arena, address, NULL);
	check_stored(&state->frame, address);
	if (size > machine->word_size || machine->big_endian)
		return expr_load(state->arena, address, machine->big_endian ? size : 8);
	return expr_bits(state->arena, expr_load(state->arena, address, machine->word_size), 0,
			 8 * size);
}

/* The general register that DW_OP_entry_value asks about, or NO_REGISTER. */
static int entry_register(const struct evaluation *state, const Dwarf_Op *op)
{
	Dwarf_Attribute inner;
	Dwarf_Op *ops;
	size_t count;

	if (dwarf_getlocation_attr(state->attribute, op, &inner) ||
	    dwarf_getlocation(&inner, &ops, &count) || count != 1 || ops->atom < DW_OP_reg0 ||
	    ops->atom > DW_OP_reg31)
		return NO_REGISTER;
	return ops->atom - DW_OP_reg0;
}

/* "What this register held at the entry" is simply the register while we are still there. */
static const struct expr *entry_value(struct evaluation *state, const Dwarf_Op *op)
{
	int number = entry_register(state, op);
	const struct expr *call;

	if (frame_is_at_entry(&state->frame))
		return number == NO_REGISTER ? expr_opaque(state->arena, NULL, NULL)
					     : frame_register(&state->frame, number);
	call = canonical_frame_address(&state->frame);
	if (number == NO_REGISTER || !arch_has_general_register(state->arch, number) ||
	    call->kind == EXPR_UNAVAILABLE)
		return expr_unavailable(state->arena, WHY_ONLY_AT_ENTRY);
	return expr_node(state->arena, .kind = EXPR_ENTRY_VALUE,
			 .number = (int64_t)state->frame.function->entry,
			 .reg = arch_register(state->arch, number), .operands = { call });
}

static void push_address(struct evaluation *state, const Dwarf_Op *op)
{
	Dwarf_Addr address = op->number;
	Dwarf_Attribute entry;

	if (op->atom != DW_OP_addr && (dwarf_getlocation_attr(state->attribute, op, &entry) ||
				       dwarf_formaddr(&entry, &address)))
		address = 0;
	if (address && binary_segment_at(state->frame.function->debuginfo->binary, address))
		push(state, expr_link_address(state->arena, address));
	else
		push_unavailable(state, "it has no one address: the linker dropped it, or it is "
					"per-CPU or thread-local");
}

static struct location location_at(enum location_kind kind, const struct expr *expr)
{
	return expr->kind == EXPR_UNAVAILABLE ? location_missing(expr->text)
					      : (struct location){ .kind = kind, .expr = expr };
}

/*
 * Where gcc has not tracked variables, it names the register in which each spends most of its time.
 * That is never to be believed. At the entry, though, the calling convention can say better.
 */
static void set_value(struct evaluation *state, const struct expr *value)
{
	const struct function_copy *function = state->frame.function;
	struct location location = location_at(LOCATION_VALUE, value);

	if (value->kind != EXPR_CONSTANT && copy_is_untracked(function) &&
	    copy_is_optimised(function)) {
		if (frame_is_at_entry(&state->frame) && state->frame.point->copy == function)
			state->frame.is_unstored = true;
		else
			location = location_overruled(state->arena, location, UNTRACKED);
	}
	set_result(state, location);
}

static void set_implicit_value(struct evaluation *state, const Dwarf_Op *op)
{
	Dwarf_Block block;

	if (dwarf_getlocation_implicit_value(state->attribute, op, &block))
		set_result(state, location_missing(OPTIMISED_OUT));
	else
		set_result(state, (struct location){ .kind = LOCATION_BYTES,
						     .bytes = { block.data, block.length } });
}

/* What it points into is a variable of its own, which may hold such a pointer in turn. */
static void set_implicit_pointer(struct evaluation *state, const Dwarf_Op *op)
{
	struct debuginfo *debuginfo = state->frame.function->debuginfo;
	struct location location =
		location_missing("it is optimised out: what it points to is not in memory");
	struct code_point point = *state->frame.point;
	Dwarf_Die target;

	if (point.implicit_pointers++ < DEEPEST_IMPLICIT_POINTER &&
	    !dwarf_getlocation_die(state->attribute, op, &target))
		location.pointee =
			arena_make(state->arena, struct pointee,
				   locate_variable(state->arena, &point, &target),
				   type_of(debuginfo, &target)->size, (int64_t)op->number2);
	set_result(state, location);
}

/* The operations that are not one of a numbered range. */
static void apply_single(struct evaluation *state, const Dwarf_Op *op)
{
	struct arena *arena = state->arena;

	switch (op->atom) {
	case DW_OP_addr:
	case DW_OP_addrx:
	case DW_OP_GNU_addr_index:
		return push_address(state, op);
	case DW_OP_regx:
		return set_value(state, frame_register(&state->frame, op->number));
	case DW_OP_bregx:
		return push(state, expr_offset(arena, frame_register(&state->frame, op->number),
					       (int64_t)op->number2));
	case DW_OP_regval_type:
	case DW_OP_GNU_regval_type:
		return machine_push_typed(&state->machine, op,
					  frame_register(&state->frame, op->number));
	case DW_OP_fbreg:
		return push(state, expr_offset(arena, frame_base(state), (int64_t)op->number));
	case DW_OP_call_frame_cfa:
		return push(state, canonical_frame_address(&state->frame));
	case DW_OP_deref:
		return push(state, dereference(state, state->arch->word_size));
	case DW_OP_deref_size:
		return push(state, dereference(state, op->number));
	case DW_OP_deref_type:
	case DW_OP_GNU_deref_type:
		return machine_push_typed(&state->machine, op, dereference(state, op->number));
	case DW_OP_entry_value:
	case DW_OP_GNU_entry_value:
		return push(state, entry_value(state, op));
	case DW_OP_stack_value:
		return set_value(state, pop(state));
	case DW_OP_implicit_value:
		return set_implicit_value(state, op);
	case DW_OP_implicit_pointer:
	case DW_OP_GNU_implicit_pointer:
		return set_implicit_pointer(state, op);
	case DW_OP_GNU_parameter_ref:
		return push_unavailable(state, "it is optimised out: only the caller has it");
	default:
		return machine_apply(&state->machine, op);
	}
}

static void start_piece(struct evaluation *state)
{
	state->machine.depth = 0;
	state->machine.is_stuck = false;
	state->has_result = state->is_given_up = state->frame.is_unstored = false;
}

/* What came before is an offset in the file's thread-local block, however it was written. */
static void push_thread_local(struct evaluation *state)
{
	const struct expr *offset = state->machine.depth && !state->has_result ? pop(state) : NULL;

	start_piece(state);
	push(state, offset && offset->kind == EXPR_CONSTANT
			    ? expr_thread_local(state->arena, offset->number)
			    : expr_unplaced_thread_local(state->arena));
}

static void apply(struct evaluation *state, const Dwarf_Op *op)
{
	struct arena *arena = state->arena;

	if (op->atom == DW_OP_form_tls_address || op->atom == DW_OP_GNU_push_tls_address)
		return push_thread_local(state);
	if (state->is_given_up)
		return;
	/* Only the end of the piece may follow a result. */
	if (state->has_result)
		give_up(state);
	else if (op->atom >= DW_OP_reg0 && op->atom <= DW_OP_reg31)
		set_value(state, frame_register(&state->frame, op->atom - DW_OP_reg0));
	else if (op->atom >= DW_OP_breg0 && op->atom <= DW_OP_breg31)
		push(state, expr_offset(arena, base_register(state, op->atom - DW_OP_breg0),
					(int64_t)op->number));
	else
		apply_single(state, op);
	if (state->machine.is_stuck)
		give_up(state);
}

static struct location finish_piece(struct evaluation *state)
{
	struct location location = location_missing(OPTIMISED_OUT);

	if (state->has_result) {
		location = state->result;
	} else if (state->machine.depth) {
		location = location_at(LOCATION_MEMORY, pop(state));
		if (location.expr)
			check_stored(&state->frame, location.expr);
	}
	if (state->frame.is_unstored)
		location = location_is_plain(&location)
				   ? (struct location){ .kind = LOCATION_UNSTORED }
				   : location_overruled(state->arena, location, WHY_UNSTORED);
	return location;
}

/* The operations of one piece. */
struct piece_code {
	const Dwarf_Op *first, *end;
	unsigned int steps;
};

/* Where the branch @op leads, or NULL. An operation does not say how long it is. */
static const Dwarf_Op *branch_target(const struct piece_code *code, const Dwarf_Op *op)
{
	uint64_t offset = op->offset + BRANCH_SIZE + (int16_t)op->number;

	for (const Dwarf_Op *each = code->first; each < code->end; each++)
		if (each->offset >= offset)
			return each->offset == offset ? each : NULL;
	/* Before the start, the offset has wrapped. */
	return (int16_t)op->number < 0 ? NULL : code->end;
}

static struct location either(struct arena *arena, const struct expr *condition,
			      struct location taken, struct location passed)
{
	if (!taken.expr || !passed.expr)
		return taken.expr ? passed : taken;
	if (taken.kind != passed.kind)
		return location_value(expr_opaque(arena, condition, NULL));
	taken.expr = expr_choice(arena, condition, taken.expr, passed.expr);
	return taken;
}

static struct location run(struct evaluation state, struct piece_code *code, const Dwarf_Op *op,
			   unsigned int depth)
{
	while (op < code->end) {
		const Dwarf_Op *target;
		const struct expr *condition;

		if (state.has_result || (op->atom != DW_OP_skip && op->atom != DW_OP_bra)) {
			apply(&state, op++);
			continue;
		}
		target = branch_target(code, op);
		if (!target || depth == DEEPEST_BRANCH ||
		    (code->steps += code->end - code->first) > MOST_STEPS) {
			give_up(&state);
			break;
		}
		condition = op++->atom == DW_OP_skip ? expr_constant(state.arena, 1)
						     : machine_pop_truth(&state.machine);
		if (condition->kind == EXPR_UNAVAILABLE)
			return location_missing(condition->text);
		if (condition->kind != EXPR_CONSTANT)
			return either(state.arena, condition, run(state, code, target, depth + 1),
				      run(state, code, op, depth + 1));
		op = condition->number ? target : op;
	}
	return finish_piece(&state);
}

/* DW_OP_bit_piece can say that the piece starts some way up its register. */
static struct location from_bit(const struct evaluation *state, const struct piece *piece,
				uint64_t bit)
{
	const struct location *whole = &piece->location;
	uint64_t word = 8 * state->arch->word_size;

	if (whole->kind == LOCATION_VALUE && bit < word && piece->bit_size <= word - bit)
		return location_value(expr_bits(state->arena, whole->expr, bit, 64));
	return location_value(expr_opaque(state->arena, NULL, NULL));
}

static bool counts_from_frame(struct evaluation state, const Dwarf_Op *op)
{
	const struct expr *base = expr_as_sum(frame_base(&state)).base;
	int number = op->atom - DW_OP_breg0;

	if (op->atom < DW_OP_breg0 || op->atom > DW_OP_breg31)
		return op->atom == DW_OP_fbreg;
	return number == state.arch->stack_pointer ||
	       (base && base->kind == EXPR_REGISTER && base->reg.number == number);
}

/*
 * Where an operand is spilled, LLVM 14 may leave out the load, and so computes with the slot's
 * address. That is right only for a pointer. Seen in the generated programs 1003 and 1013.
 */
static bool computes_with_slot(const struct evaluation *state, const Dwarf_Op *first,
			       const Dwarf_Op *end)
{
	if (state->machine.is_from_gcc || first == end || end[-1].atom != DW_OP_stack_value)
		return false;
	for (const Dwarf_Op *op = first; op < end - 1; op++)
		if (op[1].atom != DW_OP_deref && op[1].atom != DW_OP_deref_size &&
		    counts_from_frame(*state, op))
			return true;
	return false;
}

/*
 * LLVM 14 also cuts members out of a word that was joined from several, after the optimiser has put
 * 0 for those that no code reads. Seen in the generated programs 1004 and 1021. Of such a join only
 * the shift may be left, which cannot be told from a member that is a product.
 */
static bool is_miscomputed(const struct evaluation *state, const struct piece *piece,
			   const Dwarf_Op *first, const Dwarf_Op *end)
{
	bool is_pointer = end - first == 2 && piece->bit_size == 8 * state->arch->word_size;

	for (const Dwarf_Op *op = first; !state->machine.is_from_gcc && op < end; op++)
		if (op->atom == DW_OP_or || op->atom == DW_OP_shl)
			return true;
	return !is_pointer && computes_with_slot(state, first, end);
}

struct location evaluate_location(struct arena *arena, const struct code_point *point,
				  Dwarf_Attribute *attribute, const Dwarf_Op *ops, size_t count)
{
	struct evaluation state = start_evaluation(stack_frame_at(arena, point), attribute);
	struct location pieces = { .kind = LOCATION_PIECES }, whole;
	const Dwarf_Op *first = ops;

	if (!count)
		return location_missing(OPTIMISED_OUT);
	for (const Dwarf_Op *op = ops; op < ops + count; op++) {
		struct piece piece;

		if (op->atom != DW_OP_piece && op->atom != DW_OP_bit_piece)
			continue;
		piece = (struct piece){ run(state, &(struct piece_code){ first, op, 0 }, first, 0),
					op->atom == DW_OP_piece ? 8 * op->number : op->number };
		if (is_miscomputed(&state, &piece, first, op))
			piece.location = location_missing(MISCOMPUTED);
		else if (op->atom == DW_OP_bit_piece && op->number2)
			piece.location = from_bit(&state, &piece, op->number2);
		vec_push(arena, &pieces.pieces, piece);
		first = op + 1;
	}
	if (pieces.pieces.count)
		return pieces;
	whole = run(state, &(struct piece_code){ ops, ops + count, 0 }, ops, 0);
	whole.must_be_pointer = computes_with_slot(&state, ops, ops + count);
	return whole;
}
