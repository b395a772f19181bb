/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* For shapes.c: code that reads one part of a key, and adds it to the fingerprint. */
#pragma once

#include "engine/bpf/expressions.h"

/* Starts the fingerprint of a hit, from its site. A call's end goes on from that of its start. */
void emit_key_start(struct emitter *emitter, bool is_continued);
void emit_number_key(struct emitter *emitter, const struct expr *expr, unsigned int bits);
void emit_scalar_key(struct emitter *emitter, const struct shape *shape);
void emit_text_key(struct emitter *emitter, const struct shape *shape);
/* For a sequence of which @most elements are shown. */
void emit_length_key(struct emitter *emitter, const struct shape *shape, size_t most);
