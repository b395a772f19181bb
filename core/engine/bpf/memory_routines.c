// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * The routines that read memory into a record, and that match what they read against a glob.
 *
 * A read goes page by page. In a program each page is brought in first, so a string that nothing
 * has touched yet can be read. A probe in the kernel may not sleep, and there such a page fails.
 */
#include "engine/bpf/generator.h"

#define READ(member) IN_WORKSPACE(read.member)
#define MATCH(member) IN_WORKSPACE(match.member)
/* It is set in a kernel address and clear in a program's, whatever tag arm64 has above it. */
#define KERNEL_ADDRESS_BIT 55
#define X86_KERNEL_ADDRESS_BIT 63

void emit_record_pointer(const struct generator *generator, struct function *code, enum reg reg,
			 size_t slack, struct label *too_far)
{
	emit_jump_if_number(code, reg, BPF_JGT, (int32_t)(generator->shared->record_room + slack),
			    too_far);
	emit_op(code, BPF_ADD, reg, WORK);
	emit_op_number(code, BPF_ADD, reg, IN_WORKSPACE(header));
}

static void emit_add_to(struct function *code, int member, int op, enum reg amount)
{
	emit_get(code, R1, member);
	emit_op(code, op, R1, amount);
	emit_put(code, member, R1);
}

/* Calls the helper that suits the address, with r1 to r3 as they are. */
static void emit_copy(const struct generator *generator, struct function *code, bool is_string)
{
	struct label user = {}, done = {};

	if (!generator->is_for_kernel)
		return emit_helper(code, is_string ? BPF_FUNC_probe_read_user_str
						   : BPF_FUNC_copy_from_user);
	emit_get(code, R0, READ(flags));
	emit_jump_if_number(code, R0, BPF_JSET, READ_USER, &user);
	emit_helper(code, is_string ? BPF_FUNC_probe_read_kernel_str : BPF_FUNC_probe_read_kernel);
	emit_jump(code, &done);
	emit_label(code, &user);
	emit_helper(code, is_string ? BPF_FUNC_probe_read_user_str : BPF_FUNC_probe_read_user);
	emit_label(code, &done);
}

/* In write_read_piece(), these hold where the piece comes from, its size, and where it goes. */
#define FROM R7
#define SIZE R8
#define TO R9

static void emit_copy_of(const struct generator *generator, struct function *code, bool is_string,
			 bool is_one_byte, struct label *failed)
{
	emit_move(code, R1, TO);
	if (is_one_byte)
		emit_set(code, R2, 1);
	else
		emit_move(code, R2, SIZE);
	emit_move(code, R3, FROM);
	emit_copy(generator, code, is_string);
	emit_jump_if_number(code, R0, BPF_JSLT, 0, failed);
}

/*
 * The helper for strings always ends its copy with a NUL. So if it fills the piece, the last byte
 * is read again to see what is really there. Only the plain helper brings a page in.
 */
static void emit_string_piece(const struct generator *generator, struct function *code,
			      struct label *failed, struct label *copied)
{
	struct label counted = {}, filled = {}, ended = {};

	if (!generator->is_for_kernel)
		emit_copy_of(generator, code, false, true, failed);
	emit_copy_of(generator, code, true, false, failed);
	/* Older kernels count the NUL of every string of a program but the empty one. */
	emit_jump_if_number(code, R0, BPF_JNE, 0, &counted);
	emit_set(code, R0, 1);
	emit_label(code, &counted);
	emit_jump_if(code, R0, BPF_JGE, SIZE, &filled);
	emit_move(code, SIZE, R0);
	emit_jump(code, &ended);
	emit_label(code, &filled);
	emit_address(code, R1, SIZE, -1);
	emit_op_number(code, BPF_AND, R1, READ_PIECE - 1);
	emit_op(code, BPF_ADD, TO, R1);
	emit_op(code, BPF_ADD, FROM, R1);
	emit_copy_of(generator, code, false, true, failed);
	emit_load(code, 1, R0, TO, 0);
	emit_jump_if_number(code, R0, BPF_JNE, 0, copied);
	emit_label(code, &ended);
	emit_put_number(code, READ(has_ended), 1);
}

/* Gives 1 if it has read something, and there may be more. */
void write_read_piece(const struct generator *generator, struct function *code)
{
	struct label sized = {}, string = {}, copied = {}, failed = {}, stop = {};

	emit_get(code, FROM, READ(address));
	emit_move(code, R1, FROM);
	emit_op_number(code, BPF_AND, R1, READ_PIECE - 1);
	emit_set(code, SIZE, READ_PIECE);
	emit_op(code, BPF_SUB, SIZE, R1);
	emit_get(code, R1, READ(left));
	emit_jump_if(code, SIZE, BPF_JLE, R1, &sized);
	emit_move(code, SIZE, R1);
	emit_label(code, &sized);
	emit_jump_if_number(code, SIZE, BPF_JLT, 1, &stop);
	emit_jump_if_number(code, SIZE, BPF_JGT, READ_PIECE, &stop);
	emit_get(code, TO, IN_WORKSPACE(used));
	emit_record_pointer(generator, code, TO, sizeof(struct read_header), &stop);
	emit_get(code, R0, READ(flags));
	emit_jump_if_number(code, R0, BPF_JSET, READ_STRING, &string);
	emit_copy_of(generator, code, false, false, &failed);
	emit_jump(code, &copied);
	emit_label(code, &string);
	emit_string_piece(generator, code, &failed, &copied);
	emit_label(code, &copied);
	emit_add_to(code, IN_WORKSPACE(used), BPF_ADD, SIZE);
	emit_add_to(code, READ(done), BPF_ADD, SIZE);
	emit_add_to(code, READ(address), BPF_ADD, SIZE);
	emit_add_to(code, READ(left), BPF_SUB, SIZE);
	emit_jump_if_number(code, R1, BPF_JEQ, 0, &stop);
	emit_get(code, R0, READ(has_ended));
	emit_op_number(code, BPF_XOR, R0, 1);
	emit_exit(code);
	emit_label(code, &failed);
	emit_put_number(code, READ(has_failed), 1);
	emit_label(code, &stop);
	emit_return(code, 0);
}

/* As in a trace event, an address that nobody marked as a program's is judged by its half. */
static void emit_choice_of_space(struct function *code, enum reg address, enum reg flags)
{
	bool is_x86 = place_in_pt_regs("ip") != NO_MEMBER;

	emit_move(code, R0, address);
	emit_op_number(code, BPF_RSH, R0, is_x86 ? X86_KERNEL_ADDRESS_BIT : KERNEL_ADDRESS_BIT);
	emit_op_number(code, BPF_AND, R0, 1);
	emit_op_number(code, BPF_XOR, R0, READ_USER);
	emit_op(code, BPF_OR, flags, R0);
}

void write_read(const struct generator *generator, struct function *code)
{
	struct label finished = {}, no_room = {}, is_whole = {};
	const enum reg header = R7;

	if (generator->is_for_kernel)
		emit_choice_of_space(code, R2, R4);
	emit_put(code, READ(address), R2);
	emit_put(code, READ(left), R3);
	emit_put(code, READ(flags), R4);
	emit_put_number(code, READ(done), 0);
	emit_put_number(code, READ(has_ended), 0);
	emit_put_number(code, READ(has_failed), 0);
	emit_get(code, header, IN_WORKSPACE(used));
	emit_address(code, R0, header, sizeof(struct read_header));
	emit_record_pointer(generator, code, header, 0, &no_room);
	emit_put(code, IN_WORKSPACE(used), R0);
	emit_put(code, READ(start), R0);
	emit_store(code, 8, header, offsetof(struct read_header, address), R2);
	for (size_t i = 0; i < generator->shared->longest_read / READ_PIECE + 2; i++) {
		emit_routine(generator, code, ROUTINE_READ_PIECE);
		emit_jump_if_number(code, R0, BPF_JEQ, 0, &finished);
	}
	emit_label(code, &finished);
	emit_get(code, R1, IN_WORKSPACE(used));
	emit_op_number(code, BPF_ADD, R1, 7);
	emit_op_number(code, BPF_AND, R1, -8);
	emit_put(code, IN_WORKSPACE(used), R1);
	emit_load(code, 8, R1, header, sizeof(struct read_header));
	emit_put(code, READ(word), R1);
	emit_get(code, R1, READ(done));
	emit_store(code, 4, header, offsetof(struct read_header, size), R1);
	emit_get(code, R1, READ(has_failed));
	emit_get(code, R2, READ(left));
	emit_op(code, BPF_MUL, R1, R2);
	emit_store(code, 4, header, offsetof(struct read_header, unreadable), R1);
	emit_jump_if_number(code, R2, BPF_JEQ, 0, &is_whole);
	emit_get(code, R0, READ(has_ended));
	emit_exit(code);
	emit_label(code, &is_whole);
	emit_return(code, 1);
	emit_label(code, &no_room);
	emit_return(code, 0);
}

/* In the moves of a match, these hold the step's index, the step, and the place in the text. */
#define INDEX R7
#define STEP R8
#define AT R9

static void emit_answer(struct function *code, struct label *label, enum answer answer)
{
	emit_label(code, label);
	emit_put_number(code, MATCH(answer), answer);
	emit_return(code, 1);
}

static void emit_go_on_from(struct function *code, enum reg step, enum reg at)
{
	emit_put(code, MATCH(step), step);
	emit_put(code, MATCH(at), at);
	emit_return(code, 0);
}

static void emit_byte_move(const struct generator *generator, struct function *code,
			   struct label *no, struct label *unknown)
{
	struct label mismatch = {};

	emit_get(code, R1, READ(start));
	emit_op(code, BPF_ADD, R1, AT);
	emit_record_pointer(generator, code, R1, READ_PIECE, unknown);
	emit_load(code, 1, R1, R1, 0);
	emit_move(code, R2, R1);
	emit_op_number(code, BPF_RSH, R2, 3);
	emit_op(code, BPF_ADD, STEP, R2);
	emit_load(code, 1, R2, STEP, offsetof(struct glob_step, members));
	emit_op_number(code, BPF_AND, R1, 7);
	emit_op(code, BPF_RSH, R2, R1);
	emit_op_number(code, BPF_AND, R2, 1);
	emit_jump_if_number(code, R2, BPF_JEQ, 0, &mismatch);
	emit_op_number(code, BPF_ADD, INDEX, 1);
	emit_op_number(code, BPF_ADD, AT, 1);
	emit_go_on_from(code, INDEX, AT);
	emit_label(code, &mismatch);
	emit_get(code, INDEX, MATCH(after_star));
	emit_jump_if_number(code, INDEX, BPF_JEQ, 0, no);
	emit_get(code, AT, MATCH(star_end));
	emit_op_number(code, BPF_ADD, AT, 1);
	emit_put(code, MATCH(star_end), AT);
	emit_go_on_from(code, INDEX, AT);
}

/* One turn of the loop in glob_match(). */
static const struct function *write_match_move(const struct generator *generator)
{
	struct label star = {}, more_steps = {}, exhausted = {}, yes = {}, no = {}, unknown = {};
	struct function *code = function_new(generator->arena, "match_move");

	emit_load(code, 8, WORK, R2, 0);
	emit_get(code, INDEX, MATCH(step));
	emit_store(code, 4, FRAME, SPARE_SLOT, INDEX);
	emit_lookup(code, generator->shared->glob_map, SPARE_SLOT);
	emit_jump_if_number(code, R0, BPF_JEQ, 0, &unknown);
	emit_move(code, STEP, R0);
	emit_get(code, AT, MATCH(at));
	emit_load(code, 8, R0, STEP, offsetof(struct glob_step, kind));
	emit_jump_if_number(code, R0, BPF_JEQ, GLOB_STAR, &star);
	emit_jump_if_number(code, R0, BPF_JNE, GLOB_END, &more_steps);
	emit_get(code, R1, MATCH(after_star));
	emit_jump_if(code, R1, BPF_JEQ, INDEX, &yes);
	emit_label(code, &more_steps);
	emit_get(code, R1, MATCH(size));
	emit_jump_if(code, AT, BPF_JGE, R1, &exhausted);
	emit_byte_move(generator, code, &no, &unknown);
	emit_label(code, &star);
	emit_op_number(code, BPF_ADD, INDEX, 1);
	emit_put(code, MATCH(after_star), INDEX);
	emit_put(code, MATCH(star_end), AT);
	emit_go_on_from(code, INDEX, AT);
	emit_label(code, &exhausted);
	emit_get(code, R1, MATCH(is_cut));
	emit_jump_if_number(code, R1, BPF_JNE, 0, &unknown);
	emit_jump_if_number(code, R0, BPF_JNE, GLOB_END, &no);
	emit_answer(code, &yes, ANSWER_YES);
	emit_answer(code, &no, ANSWER_NO);
	emit_answer(code, &unknown, ANSWER_UNKNOWN);
	return code;
}

void write_match(const struct generator *generator, struct function *code)
{
	emit_put(code, MATCH(step), R2);
	emit_put(code, MATCH(size), R3);
	emit_put(code, MATCH(is_cut), R4);
	emit_put_number(code, MATCH(after_star), 0);
	emit_put_number(code, MATCH(at), 0);
	emit_put_number(code, MATCH(answer), ANSWER_UNKNOWN);
	emit_set(code, R1, MOST_GLOB_MOVES);
	emit_loop(code, write_match_move(generator), WORK);
	emit_get(code, R0, MATCH(answer));
	emit_exit(code);
}
