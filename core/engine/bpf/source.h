/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * The part of a live trace that BPF programs record. Documentation/architecture.md has the
 * overview.
 *
 * All CPUs write to one ring, and its order is the order of the hits. A record is stamped just
 * before it takes its place, so it may be a little older than the one before it. But then that
 * one's time also falls within this hit, and is as true of it. Only the start of a call that was
 * held back is older than that.
 */
#pragma once

#include "engine/bpf/attachments.h"
#include "engine/bpf/decoder.h"
#include "engine/bpf/ring.h"
#include "engine/tracefs/timed_names.h"

struct bpf_job {
	const struct context *context;
	const struct tracefs *tracefs; /* NULL if it is not to be had */
	const struct bpf_abilities *can;
	struct kernel *kernel;
	const struct lowered_events *events;
	const struct timed_names *names;
	const struct audience *audience;
	const struct sdtprobe_trace_opts *opts;
	enum sdtprobe_purpose purpose;
};

/* It starts as zeroes. */
struct bpf_source {
	struct arena *resources; /* the maps and the threads */
	struct shared_state shared;
	struct attachments attachments;
	struct ring_decoder decoder;
	struct ring *ring;
	struct bytes next; /* a copy of the oldest record; empty if none was taken from the ring */
	uint64_t missed_before, missed;
	bool shows_functions;
	/* The samples that had no room in the kernel, by a hash of their row and their step. */
	struct map spilled;
	struct VEC(struct engine_step *) spilled_steps;
};

/* Does all but switch it on. Even after a failure, bpf_source_close() must follow. */
err_t bpf_source_open(struct bpf_source *source, const struct bpf_job *job);
void bpf_source_start(struct bpf_source *source);
/* Afterwards the ring has all that it will ever have. */
void bpf_source_stop(struct bpf_source *source);
/* Whether a record is ready, and if so its time. */
bool bpf_source_peek(struct bpf_source *source, uint64_t *time_ns);
bool bpf_source_take(struct bpf_source *source, struct tasks *tasks, struct hit *hit);
/* Adds what it has lost, counting all that was not taken. */
void bpf_source_count(struct bpf_source *source, struct sdtprobe_trace_totals *totals);
/* What the kernel has counted by itself. */
err_t bpf_source_counts(struct bpf_source *source, struct arena *arena,
			struct engine_counts *counts);
/* It may be called again, and never bails out. */
err_t bpf_source_close(struct bpf_source *source);
/* Removes its events from a signal handler, in a process that has closed its descriptors. */
void bpf_source_abandon(const struct bpf_source *source);
