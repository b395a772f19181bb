/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The BPF engine as resolve/ sees it: it judges values, and says what each site must record. */
#pragma once

#include "engine/tracefs/lowering.h"
#include "program/kernel.h"

/* $comm is read as memory at this made-up address, where the decoder puts the header's copy. */
#define COMM_ADDRESS STATIC_ADDRESSES
#define NO_WORD SIZE_MAX

/* What is recorded at one site, and how its values are made from that. */
struct site_capture {
	const struct site *site;
	/*
	 * The leaves that the record has as words. Everything else has EXPR_RECORDED in their
	 * place.
	 */
	struct exprs words;
	size_t condition_words; /* the first so many are all that the condition needs */
	/*
	 * Some word may not be had. Then one more follows them, with a bit for each that was not.
	 */
	bool may_lack_words;
	size_t frame, flow; /* words, or NO_WORD */

	/* The shown values, then the operands if the kernel does not decide. */
	struct formula formula;
	size_t operand_count; /* how many of those are operands */
	struct formula all;   /* the same, always with the operands */
	bool decides_in_kernel;
};

struct bpf_lowering {
	struct engine engine; /* first, so that its operations can find the rest */
	const struct context *context;
	struct kernel *kernel;
	/*
	 * Each has a struct site_capture for each site. Its event has names, and fetches nothing.
	 */
	struct lowered_events events;
};

struct bpf_lowering bpf_lowering_start(const struct context *context, struct kernel *kernel);
/* The run-time address of a symbol of the kernel, or of @module if that is not NULL. */
err_t running_address_of(struct kernel *kernel, const char *module, const char *name,
			 uint64_t *address);

/* Whether it may be unreadable although it is no load. */
static inline bool is_uncertain_word(const struct expr *word)
{
	return word->kind == EXPR_ENTRY_VALUE || word->kind == EXPR_THREAD_POINTER ||
	       (word->kind == EXPR_REGISTER && word->reg.kind != REGISTER_GENERAL);
}
