/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Writes the code that takes a site's words: its registers, and what else is no memory. */
#pragma once

#include "engine/bpf/expressions.h"

/* How many calls in progress can have their registers remembered. The oldest are forgotten. */
#define REMEMBERED_ENTRY_VALUES 16384

struct entry_key {
	uint64_t call;	   /* its CFA */
	uint64_t function; /* its link-time address */
	/* A hit without a workspace saves nothing, so all that was saved before it may be stale. */
	uint64_t without_workspace;
	uint32_t process; /* not the thread, since a fiber takes its calls to another */
	uint32_t reg;
};

/* At a function's entry: remembers the register that @word, an EXPR_ENTRY_VALUE, will ask for. */
void emit_saving(const struct shared_state *shared, struct function *code, const struct arch *arch,
		 const struct expr *word);
/* Puts the words from @first up to @end in the record. */
void emit_words(struct emitter *emitter, size_t first, size_t end);
