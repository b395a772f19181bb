/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The BPF engine as resolve/ sees it: it judges values, and says what each site must record. */
#pragma once

#include "engine/tracefs/lowering.h"
#include "program/kernel.h"

/* What is recorded at one site, and how its values are made from that. */
struct site_capture {
	const struct site *site;
	const struct planned_event *planned;
	/*
	 * The leaves that the record has as words. Everything else has EXPR_RECORDED in their
	 * place.
	 */
	struct exprs words;
	/* The first so many are all that pairing needs; and then, all that the condition does. */
	size_t pairing_words, condition_words;
	/*
	 * Some word may not be had. Then one more follows them, with a bit for each that was not.
	 */
	bool may_lack_words;

	/* These have all of the site's values, but the first omits what only the kernel needs. */
	struct formula formula, all;
	bool decides_in_kernel; /* as it does if there is no condition */
	bool ignores_frame;	/* set when the trace starts, if its route would spoil that */
	bool counts_in_kernel;	/* it could keep a table of the hits */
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

/* The shape of the site's value with that role, or NULL. */
static inline const struct shape *shape_with_role(const struct site_capture *capture,
						  enum value_role role)
{
	const struct values *values = &capture->site->values;
	const struct value *value = vec_find(each, values, each->role == role);

	return value ? capture->all.values.at[value - values->at].shape : NULL;
}

/* Whether it may be unreadable although it is no load. */
static inline bool is_uncertain_word(const struct expr *word)
{
	return word->kind == EXPR_ENTRY_VALUE || word->kind == EXPR_THREAD_POINTER ||
	       word->kind == EXPR_CARRIED ||
	       (word->kind == EXPR_REGISTER && word->reg.kind != REGISTER_GENERAL);
}
