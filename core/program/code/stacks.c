// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Recognises code that switches stacks, by its instructions.
 *
 * The problem. The kernel keeps a thread's pending return probes in one list, and expects them to
 * return in order. After a switch to another stack they do not, and the thread is sent to a wrong
 * address or killed. Coroutine libraries switch by hand, under any name or none, as on the left.
 * But compilers load the stack pointer too, to undo an alloca() or an alignment, as on the right:
 *
 *	push %rbx ...					mov %rsp,%rbx
 *	mov  %rsp,(%rdi)	save this stack		sub %rax,%rsp
 *	mov  (%rsi),%rsp	take the other		...
 *	pop  %rbx ...					mov %rbx,%rsp
 *	ret
 *
 * What tells the two apart is where the value comes from. A compiler's goes back to the function's
 * own stack pointer, and is called "own" here. A switch's goes back to an argument, or to memory
 * outside the frame.
 *
 * The method. A "load" is any instruction that gives the stack pointer a new value from a register
 * or from memory.
 *
 * 1. Search the raw bytes for the few sequences that can be a load (arch->find_stack_load), so that
 *    only the functions around those have to be decoded.
 * 2. Find the registers of the function that ever hold an address in its frame (read_frame()).
 * 3. Trace the loaded value back through its basic block, and beyond that go by step 2. If it may
 *    be the function's own, the stack is kept.
 * 4. Otherwise it is a swap if the block has saved the old stack pointer. If not, what follows the
 *    load decides: an indirect jump is what longjmp() does, and anything else enters the new stack.
 */
#include "program/code/stacks.h"

#include "base/search.h"
#include "program/code/body.h"

/* How far to decode around a load that no symbol and no unwind information covers. */
#define WINDOW ((vaddr_t)128)
/*
 * Decoding is slow, so a function of more bytes than this is decoded only if the block around the
 * load looks like a swap by itself.
 */
#define LONGEST_ENTERING_FUNCTION 1024

/* What one function does with its stack pointer. Registers go by their DWARF numbers. */
struct frame {
	const struct body *body;
	int sp, fp;
	uint64_t derived; /* a bit for each register that somewhere holds an address in the frame */
	uint64_t written; /* a bit for each register that the function may write */
	bool is_spilled;  /* an address in the frame is stored in the frame */
};

static uint64_t bit(int number)
{
	return number == NO_REGISTER ? 0 : UINT64_C(1) << number;
}

/* The register whose value ends up in the destination, perhaps with a constant added. */
static int copied_register(const struct instruction *instruction)
{
	const struct reference *reference = &instruction->reference;

	if (reference->kind == REFERENCE_ADDRESS)
		return reference->base;
	return reference->kind ? NO_REGISTER : instruction->source;
}

static struct frame read_frame(const struct body *body)
{
	const struct arch *arch = body->program->binary->arch;
	struct frame frame = { .body = body, .sp = arch->stack_pointer, .fp = arch->frame_pointer };

	frame.derived = bit(frame.sp);
	/* Go round twice, since a register may be set from one that is derived only further on. */
	for (int round = 0; round < 2; round++) {
		vec_each(each, &body->instructions) {
			const struct reference *reference = &each->reference;

			frame.written |= each->flow == FLOW_NEXT ? each->may_write : 0;
			if (frame.derived & bit(copied_register(each)))
				frame.derived |= bit(reference->destination);
			frame.is_spilled |= reference->kind == REFERENCE_STORE &&
					    (frame.derived & bit(each->source)) &&
					    (frame.derived & bit(reference->base));
		}
	}
	return frame;
}

/* Whether control comes to @instruction only from the one before it in the array. */
static bool continues_block(const struct body *body, const struct instruction *instruction)
{
	return instruction > body->instructions.at && instruction[-1].flow == FLOW_NEXT &&
	       instruction_end(&instruction[-1]) == instruction->address &&
	       !body_jumps_to(body, instruction->address);
}

static bool is_own_register(const struct frame *frame, const struct instruction *reader,
			    int number);

/* Whether the value that @writer puts in its destination can be an address in this frame. */
static bool is_own_value(const struct frame *frame, const struct instruction *writer)
{
	const struct reference *reference = &writer->reference;
	bool has_other_derived = frame->derived & ~bit(frame->sp) & ~bit(frame->fp);

	if (reference->kind == REFERENCE_LOAD)
		return (frame->is_spilled || has_other_derived) &&
		       (frame->derived & bit(reference->base)) &&
		       is_own_register(frame, writer, reference->base);
	if (copied_register(writer) != NO_REGISTER)
		return is_own_register(frame, writer, copied_register(writer));
	return !reference->kind && (has_other_derived || (frame->derived & bit(frame->fp)));
}

/*
 * Whether register @number can hold an address in this frame when @reader runs. The last write to
 * it in the same block decides, if that is a plain move or load. A register that is untouched since
 * the function's entry holds an argument. Otherwise only the function as a whole can tell.
 */
static bool is_own_register(const struct frame *frame, const struct instruction *reader, int number)
{
	const struct arch *arch = frame->body->program->binary->arch;
	bool is_argument = true;

	if (number == frame->sp || number == NO_REGISTER)
		return number == frame->sp;
	/*
	 * arm64's decoder does not see every write. But compilers there always set up the frame
	 * pointer, x29, in a function that restores its stack pointer.
	 */
	if (arch_has_link_register(arch) && !(frame->derived & bit(frame->fp)))
		return false;
	for (; continues_block(frame->body, reader); reader--) {
		const struct instruction *writer = reader - 1;

		if (!(writer->may_write & bit(number)))
			continue;
		if (writer->reference.destination == number &&
		    (writer->reference.kind || writer->source != NO_REGISTER))
			return is_own_value(frame, writer);
		is_argument = false;
	}
	if (is_argument && reader->address == frame->body->ranges.at[0].start)
		return false;
	return (frame->derived & bit(number)) ||
	       ((frame->written & bit(number)) &&
		(frame->is_spilled || (frame->derived & ~bit(frame->sp))));
}

/*
 * Whether @instruction stores the stack pointer outside the frame, or puts it in a register other
 * than the frame pointer.
 */
static bool saves_stack_pointer(const struct frame *frame, const struct instruction *instruction)
{
	const struct reference *reference = &instruction->reference;

	if (reference->kind == REFERENCE_STORE)
		return instruction->source == frame->sp && !(frame->derived & bit(reference->base));
	/* With more than two words added, it is more likely the address of a variable. */
	return copied_register(instruction) == frame->sp && reference->destination != frame->sp &&
	       reference->destination != frame->fp &&
	       (uint64_t)reference->value <= 2 * frame->body->program->binary->arch->word_size;
}

/*
 * In a stripped file a function's cold part looks like a function of its own, which restores the
 * stack pointer from a frame pointer that it never set. Its unwind information shows that it runs
 * in the frame of the main part.
 */
static bool is_in_inherited_frame(const struct frame *frame, const struct instruction *load)
{
	struct cfa_rule rule;

	return !(frame->derived & bit(frame->fp)) &&
	       frames_cfa_at(frame->body->program->frames, load->address, &rule) &&
	       rule.base == frame->fp;
}

/* An xchg saves the stack pointer and loads it at once. The stack pointer may be either operand. */
static enum stack_switching judge_exchange(const struct frame *frame,
					   const struct instruction *load)
{
	int other = load->source == frame->sp ? load->reference.destination : load->source;

	return !load->reference.kind && is_own_register(frame, load, other) ? STACK_IS_KEPT
									    : STACK_SWAPPED;
}

/* Steps 3 and 4 of the method. */
static enum stack_switching judge_load(const struct frame *frame, const struct instruction *load)
{
	const struct body *body = frame->body;
	const struct instruction *each;

	if (!(load->may_write & bit(frame->sp)))
		return STACK_IS_KEPT;
	/* Only an exchange writes its own source. */
	if (load->may_write & bit(load->source))
		return judge_exchange(frame, load);
	if (load->reference.destination != frame->sp || is_own_value(frame, load) ||
	    is_in_inherited_frame(frame, load))
		return STACK_IS_KEPT;
	for (each = load; continues_block(body, each); each--)
		if (saves_stack_pointer(frame, each - 1))
			return STACK_SWAPPED;
	for (each = load; each->flow == FLOW_NEXT && each < vec_last(&body->instructions);)
		each++;
	return each->flow == FLOW_INDIRECT_JUMP ? STACK_JUMPED_TO : STACK_ENTERED;
}

static const struct instruction *starting_at(const struct body *body, vaddr_t address)
{
	const struct instruction *instruction = body_at(body, address);

	return instruction && instruction->address == address ? instruction : NULL;
}

/*
 * Finds the basic block around @address where no function is known. Decoding starts a little before
 * it, and a byte later each time that it fails, until an instruction begins exactly at @address.
 */
static bool find_block(struct arena *arena, struct program *program,
		       const struct code_section *code, vaddr_t address, struct range *block)
{
	vaddr_t first = address - MINIMUM(WINDOW, address - code->address);
	struct range window = { first,
				MINIMUM(address + WINDOW, code->address + code->bytes.size) };
	const struct instruction *start = NULL, *end;
	struct body body;

	for (; !start && window.start < MINIMUM(address, first + WINDOW / 2); window.start++) {
		body_read(arena, program, address, &(struct ranges){ .at = &window, .count = 1 },
			  &body);
		start = starting_at(&body, address);
		if (!start && (!body.undecoded || body.undecoded >= address))
			return false;
	}
	if (!start)
		return false;
	for (end = start; end->flow == FLOW_NEXT && end < vec_last(&body.instructions);)
		end++;
	while (continues_block(&body, start))
		start--;
	*block = (struct range){ start->address, instruction_end(end) };
	return true;
}

/*
 * Judges a load by its basic block alone, for stripped assembly of unknown extent and for long
 * functions. So little code can show a whole swap, but is no evidence of anything less.
 */
static enum stack_switching judge_fragment(struct program *program, const struct code_section *code,
					   vaddr_t address)
{
	SCRATCH(scratch, program->arena);
	struct frame frame;
	struct range block;
	struct body body;

	if (!find_block(scratch, program, code, address, &block))
		return STACK_IS_KEPT;
	body_read(scratch, program, address, &(struct ranges){ .at = &block, .count = 1 }, &body);
	frame = read_frame(&body);
	return judge_load(&frame, body_at(&body, address)) == STACK_SWAPPED ? STACK_SWAPPED
									    : STACK_IS_KEPT;
}

/* Whether the bytes before a match complete the first add, with the same REX prefix. */
static bool follows_addition(const uint8_t *modrm, UNUSED void *data)
{
	return modrm[-1] == 0x01 && modrm[-2] == modrm[1];
}

/*
 * greenlet never loads the stack pointer. It copies stacks in and out, and then adds one distance
 * to both %rsp and %rbp. This looks for "add %REG,%rsp; add %REG,%rbp" with any register. Each
 * needle is the last four of those six bytes.
 */
static bool shifts_whole_frame(const struct arch *arch, struct bytes code)
{
	struct needles needles = {};

	if (arch->elf_machine != EM_X86_64)
		return false;
	for (uint8_t number = 0; number < 16; number++)
		needles_add_word(&needles, (const uint8_t[]){ 0xc4 | (number & 7) << 3,
							      0x48 | (number & 8) >> 1, 0x01,
							      0xc5 | (number & 7) << 3 });
	return code.size > 2 && find_any((struct bytes){ code.at + 2, code.size - 2 }, &needles,
					 follows_addition, NULL);
}

/*
 * Judges the bytes at @address, which may or may not be a load. @frame and @body are kept from one
 * call to the next, since a function may have many loads.
 */
static enum stack_switching judge_candidate(struct program *program,
					    const struct code_section *code, vaddr_t address,
					    struct frame *frame, struct body *body)
{
	const struct instruction *load;
	struct range extent;

	if (!ranges_contain(&body->ranges, address)) {
		if (!program_extent(program, address, &extent))
			return judge_fragment(program, code, address);
		if (extent.end - extent.start > LONGEST_ENTERING_FUNCTION &&
		    judge_fragment(program, code, address) != STACK_SWAPPED)
			return STACK_IS_KEPT;
		arena_reset(body->arena);
		body_read(body->arena, program, address, NULL, body);
		*frame = read_frame(body);
	}
	load = starting_at(body, address);
	return load ? judge_load(frame, load) : STACK_IS_KEPT;
}

static enum stack_switching judge_section(struct program *program, const struct code_section *code)
{
	const struct arch *arch = program->binary->arch;
	enum stack_switching most = STACK_IS_KEPT;
	size_t step = arch_has_link_register(arch) ? 4 : 1;
	SCRATCH(scratch, program->arena);
	struct body body = { .arena = scratch };
	struct frame frame = {};

	if (shifts_whole_frame(arch, code->bytes))
		return STACK_SWAPPED;
	for (size_t at = 0; most < STACK_SWAPPED && at < code->bytes.size; at += step) {
		enum stack_switching verdict;

		at += arch->find_stack_load(
			arch, (struct bytes){ code->bytes.at + at, code->bytes.size - at });
		if (at == code->bytes.size)
			break;
		verdict = judge_candidate(program, code, code->address + at, &frame, &body);
		if (verdict > STACK_IS_KEPT)
			say(program->binary->context, SDTPROBE_DETAIL,
			    "%s takes its stack pointer from elsewhere at 0x%jx",
			    program->binary->path, (uintmax_t)(code->address + at));
		most = MAXIMUM(most, verdict);
	}
	return most;
}

enum stack_switching find_stack_switching(struct program *program)
{
	SCRATCH(scratch, program->arena);
	struct code_sections sections = {};
	enum stack_switching most = STACK_IS_KEPT;

	if (program->stack_switching)
		return program->stack_switching;
	/*
	 * Go's runtime switches stacks only among Go's own frames, and return probes on those are
	 * handled by a rule of their own.
	 */
	if (program->binary->arch->find_stack_load && !program->go_version &&
	    !program_is_c_library(program))
		sections = program_code(scratch, program);
	vec_each(section, &sections) {
		enum stack_switching verdict = judge_section(program, section);

		most = MAXIMUM(most, verdict);
	}
	return program->stack_switching = most;
}
