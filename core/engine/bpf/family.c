// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Who is a member. A bitmap has a bit for each thread id. At every fork a program copies the
 * parent's bit to the child, so an id that is used again gets the right one, and nothing need be
 * done at an exit.
 *
 * Where probes are set. The kernel puts a uprobe only into the processes that some perf event on it
 * belongs to. So each thread gets such an event, and its children inherit that.
 *
 * What breaks this is an exec that gains privileges, at which the kernel takes a task's perf events
 * away. It would then run without probes until we noticed. So a program on the security hook of
 * mmap() holds any member that has no events, before the new program is mapped. It calls a thread
 * of ours, yields until that has opened new events, and lets the exec go on. To the task and to its
 * parent, the exec has only taken a little longer.
 */
#include "engine/bpf/family.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/map.h"
#include "engine/bpf/identity.h"
#include "engine/bpf/links.h"
#include "engine/bpf/maps.h"

/* The kernel's PID_MAX_LIMIT. */
#define MOST_IDS (1 << 22)
/* A task's events must stay for its children. Past this many, every process gets the probes. */
#define MOST_PRIVILEGED_TASKS 256
#define MOST_WAITING 1024
#define LONGEST_HOLD_NS (2 * NS_PER_S)
#define MOST_HOLD_TURNS (1 << 23)
/* The kernel skips a program on a CPU where it was preempted. A second copy then does its work. */
#define FORK_PROGRAM_COPIES 2

struct family {
	struct arena *arena;
	const struct context *context;
	const struct generator *generator;
	const struct audience *audience;
	struct holders *holders;
	int members_map, waiting_map, requests;
	uint64_t *members;
	struct event_ids ids;
	/* The listener's thread opens these, so their room is set aside beforehand. */
	int *late_events;
	size_t late_count, privileged_count;
	bool has_said_wide, has_said_unheld;
};

/* What a task that is being held asks for. */
struct request_for_events {
	uint32_t key; /* in the waiting map */
	uint32_t tid;
};

err_t family_new(struct arena *arena, const struct context *context,
		 const struct generator *generator, const struct audience *audience,
		 struct holders *holders, struct family **result)
{
	struct family *family = *result =
		arena_make(arena, struct family, .arena = arena, .context = context,
			   .generator = generator, .audience = audience, .holders = holders);

	return map_create_shared(arena, MOST_IDS / 8, &family->members_map,
				 (void **)&family->members);
}

/* Leaves the address of the id's word in r1, and its bit in r2. */
static void emit_place_of(const struct family *family, struct function *code, enum reg id)
{
	emit_move(code, R0, id);
	emit_op_number(code, BPF_RSH, R0, 3);
	emit_op_number(code, BPF_AND, R0, MOST_IDS / 8 - 8);
	emit_map_value(code, R1, family->members_map);
	emit_op(code, BPF_ADD, R1, R0);
	emit_move(code, R0, id);
	emit_op_number(code, BPF_AND, R0, 63);
	emit_set(code, R2, 1);
	emit_op(code, BPF_LSH, R2, R0);
}

void emit_membership(const struct family *family, struct function *code, enum reg tid,
		     struct label *outsider)
{
	emit_place_of(family, code, tid);
	emit_load(code, 8, R0, R1, 0);
	emit_op(code, BPF_AND, R0, R2);
	emit_jump_if_number(code, R0, BPF_JEQ, 0, outsider);
}

/*
 * The parent is running, and the tracepoint's first argument is the child, which is not yet.
 * sched_process_fork would miss the threads that io_uring makes.
 */
static const struct function *write_fork_program(const struct family *family)
{
	const struct generator *generator = family->generator;
	struct function *code = function_new(generator->arena, "follow_fork");
	const enum reg child = R6, child_id = R7, parent_id = R8;
	struct label outsider = {};

	emit_load(code, 8, child, R1, 0);
	emit_move(code, R0, child);
	emit_id_of_task(generator, code);
	emit_move(code, child_id, R0);
	emit_own_tid(generator, code);
	emit_move(code, parent_id, R0);
	emit_membership(family, code, parent_id, &outsider);
	if (!family->audience->with_children) {
		emit_move(code, R0, child);
		emit_read_kernel(code, 8, generator->shared->layout->task_group_leader);
		emit_jump_if(code, R0, BPF_JEQ, child, &outsider);
	}
	emit_place_of(family, code, child_id);
	emit_atomic(code, BPF_OR, R1, 0, R2);
	emit_return(code, 0);
	emit_label(code, &outsider);
	emit_place_of(family, code, child_id);
	emit_op_number(code, BPF_XOR, R2, -1);
	emit_atomic(code, BPF_AND, R1, 0, R2);
	emit_return(code, 0);
	return code;
}

#define REQUEST_SLOT (SPARE_SLOT - (int)sizeof(struct request_for_events))

static void emit_waiting_key(struct function *code)
{
	emit_helper(code, BPF_FUNC_get_current_pid_tgid);
	emit_store(code, 4, FRAME, REQUEST_SLOT, R0);
}

static const struct function *write_waiting_turn(const struct family *family)
{
	struct function *code = function_new(family->generator->arena, "await_events");
	const enum reg deadline = R6;
	struct label over = {};

	emit_load(code, 8, deadline, R2, 0);
	emit_yield(family->generator->shared, code);
	emit_waiting_key(code);
	emit_lookup(code, family->waiting_map, REQUEST_SLOT);
	emit_jump_if_number(code, R0, BPF_JEQ, 0, &over);
	emit_helper(code, BPF_FUNC_ktime_get_ns);
	emit_jump_if(code, R0, BPF_JGT, deadline, &over);
	emit_return(code, 0);
	emit_label(code, &over);
	emit_return(code, 1);
	return code;
}

static void emit_request(const struct family *family, struct function *code, enum reg tid,
			 struct label *failed)
{
	emit_waiting_key(code);
	emit_store(code, 4, FRAME, REQUEST_SLOT + (int)offsetof(struct request_for_events, tid),
		   tid);
	emit_map(code, R1, family->waiting_map);
	emit_address(code, R2, FRAME, REQUEST_SLOT);
	emit_move(code, R3, R2);
	emit_set(code, R4, BPF_ANY);
	emit_helper(code, BPF_FUNC_map_update_elem);
	emit_jump_if_number(code, R0, BPF_JNE, 0, failed);
	emit_map(code, R1, family->requests);
	emit_address(code, R2, FRAME, REQUEST_SLOT);
	emit_set(code, R3, sizeof(struct request_for_events));
	emit_set(code, R4, BPF_RB_FORCE_WAKEUP);
	emit_helper(code, BPF_FUNC_ringbuf_output);
	emit_jump_if_number(code, R0, BPF_JNE, 0, failed);
}

/*
 * It always allows the mmap(). Once a wait has been in vain, as when we are stopped, none follows.
 */
static const struct function *write_hold_program(const struct family *family)
{
	const struct shared_state *shared = family->generator->shared;
	struct function *code = function_new(family->generator->arena, "hold_exec");
	struct label allowed = {}, in_vain = {};
	const enum reg tid = R7;

	emit_own_tid(family->generator, code);
	emit_move(code, tid, R0);
	emit_membership(family, code, tid, &allowed);
	emit_map_value(code, R1, shared->control_map);
	emit_load(code, 8, R0, R1, IN_CONTROL(is_wide));
	emit_load(code, 8, R1, R1, IN_CONTROL(unheld));
	emit_op(code, BPF_OR, R0, R1);
	emit_jump_if_number(code, R0, BPF_JNE, 0, &allowed);
	emit_helper(code, BPF_FUNC_get_current_task);
	emit_read_kernel(code, 8, shared->layout->task_perf_event_ctxp);
	emit_jump_if_number(code, R0, BPF_JNE, 0, &allowed);
	emit_request(family, code, tid, &in_vain);
	emit_helper(code, BPF_FUNC_ktime_get_ns);
	emit_op_number(code, BPF_ADD, R0, LONGEST_HOLD_NS);
	emit_set(code, R1, MOST_HOLD_TURNS);
	emit_loop(code, write_waiting_turn(family), R0);
	emit_lookup(code, family->waiting_map, REQUEST_SLOT);
	emit_jump_if_number(code, R0, BPF_JEQ, 0, &allowed);
	emit_label(code, &in_vain);
	emit_count(shared, code, IN_CONTROL(unheld));
	emit_label(code, &allowed);
	emit_return(code, 0);
	return code;
}

static enum following following_of(const struct family *family)
{
	return family->audience->with_children ? FOLLOW_FAMILY : FOLLOW_THREADS;
}

/* Either thread may call it. A task that has ended counts as a success. */
static bool open_late_events(struct family *family, pid_t task, enum following following)
{
	vec_each(id, &family->ids) {
		int fd = open_perf_event(*id, task, following);

		if (fd < 0)
			return errno == ESRCH;
		family->late_events[__atomic_fetch_add(&family->late_count, 1, __ATOMIC_SEQ_CST)] =
			fd;
	}
	return true;
}

/* The last resort keeps the counts exact, at the cost of other processes. */
static void widen(struct family *family)
{
	struct control *control = family->generator->shared->control;

	if (!__atomic_exchange_n(&control->is_wide, 1, __ATOMIC_SEQ_CST) &&
	    !open_late_events(family, EVERY_TASK, FOLLOW_NONE))
		__atomic_fetch_add(&control->unheld, 1, __ATOMIC_SEQ_CST);
}

static int serve_request(void *data, void *record, UNUSED size_t size)
{
	const struct request_for_events *request = record;
	struct family *family = data;

	if (family->privileged_count++ >= MOST_PRIVILEGED_TASKS ||
	    !open_late_events(family, (pid_t)request->tid, following_of(family)))
		widen(family);
	bpf_map_delete_elem(family->waiting_map, &request->key);
	return 0;
}

static void close_late_events(void *object)
{
	const struct family *family = object;

	for (size_t i = 0; i < family->late_count; i++)
		close(family->late_events[i]);
}

static err_t run_on_hook(const struct family *family, const struct function *code,
			 const struct program_kind *kind, const char *tracepoint)
{
	SCOPED_FD(program, -1);
	int link;

	TRY(program_load(family->context, code, kind, &program));
	link = bpf_raw_tracepoint_open(tracepoint, program);
	if (link < 0)
		return fail_errno("cannot attach the BPF program that follows processes");
	/* The kernel does not wait as it takes a program off a tracepoint. */
	if (tracepoint)
		arena_own_fd(family->arena, link);
	else
		hold_link(family->holders, link);
	return NULL;
}

static err_t start_holding(struct family *family)
{
	struct program_kind kind = { .type = BPF_PROG_TYPE_LSM,
				     .attach_type = BPF_LSM_MAC,
				     .attach_btf_id = family->generator->shared->layout->mmap_hook,
				     .is_sleepable = true };

	family->late_events = arena_alloc(
		family->arena, (MOST_PRIVILEGED_TASKS + 1) * family->ids.count, sizeof(int));
	arena_defer(family->arena, close_late_events, family);
	TRY(map_create(family->arena,
		       (struct map_shape){ BPF_MAP_TYPE_HASH, 4, 4, MOST_WAITING, 0 },
		       &family->waiting_map));
	TRY(ring_create_with_listener(family->arena, ANY_CPU, serve_request, family,
				      &family->requests));
	return run_on_hook(family, write_hold_program(family), &kind, NULL);
}

static bool is_member(const struct family *family, uint32_t id)
{
	return __atomic_load_n(&family->members[id / 64], __ATOMIC_SEQ_CST) >> id % 64 & 1;
}

/* A main thread that has ended is a member too: a thread that calls exec takes over its id. */
static err_t take_in(struct family *family, uint32_t tid)
{
	vec_each(id, &family->ids) {
		int fd = open_perf_event(*id, (pid_t)tid, following_of(family));

		if (fd < 0 && errno == ESRCH)
			break;
		if (fd < 0)
			return fail_errno("cannot set the probes in thread %u", tid);
		hold_perf_event(family->holders, fd);
	}
	__atomic_fetch_or(&family->members[tid / 64], UINT64_C(1) << tid % 64, __ATOMIC_SEQ_CST);
	return NULL;
}

/*
 * A fork copies the events early and the bit late, so one that was under way as its parent was
 * taken in may have only the bit. That is why the second listing does not go by bits.
 */
static err_t take_in_all(struct family *family)
{
	SCRATCH(scratch, family->arena);
	struct map taken = {};

	for (int round = 0; round < MOST_LISTINGS; round++) {
		struct strings threads = audience_threads(scratch, family->audience);
		size_t before = taken.count;

		vec_each(thread, &threads) {
			uint32_t tid = strtoul(*thread, NULL, 10) % MOST_IDS;

			if ((round < 2 || !is_member(family, tid)) &&
			    set_add_number(scratch, &taken, tid))
				TRY(take_in(family, tid));
		}
		if (taken.count == before)
			return NULL;
	}
	say(family->context, SDTPROBE_WARNING, WHY_THREADS_ARE_MISSED);
	return NULL;
}

err_t family_gather(struct family *family, const struct bpf_abilities *can,
		    const struct event_ids *ids)
{
	family->ids = *ids;
	for (int i = 0; i < FORK_PROGRAM_COPIES; i++)
		TRY(run_on_hook(family, write_fork_program(family),
				&(struct program_kind){ .type = BPF_PROG_TYPE_RAW_TRACEPOINT },
				"task_newtask"));
	if (ids->count && !can->why_others_pay)
		TRY(start_holding(family));
	return take_in_all(family);
}

void family_check(struct family *family)
{
	const volatile struct control *control = family->generator->shared->control;

	if (control->unheld && !family->has_said_unheld) {
		family->has_said_unheld = true;
		widen(family);
		say(family->context, SDTPROBE_WARNING,
		    "a process gained privileges, and ran before its probes could be set again; "
		    "its hits until now are neither recorded nor counted as lost");
	}
	if (control->is_wide && !family->has_said_wide) {
		family->has_said_wide = true;
		say(family->context, SDTPROBE_NOTE,
		    "to follow processes that gain privileges, other processes now pay for the "
		    "probes too");
	}
}

struct strings family_threads(struct arena *arena, const struct family *family)
{
	struct strings threads = {};

	for (uint32_t word = 0; word < MOST_IDS / 64; word++)
		for (uint64_t bits = family->members[word]; bits; bits &= bits - 1)
			vec_push(arena, &threads,
				 text_format(arena, "%u", 64 * word + __builtin_ctzll(bits)));
	return threads;
}
