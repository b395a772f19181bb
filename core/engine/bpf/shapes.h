/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Writes the code that records all the memory that a site's values are made from. */
#pragma once

#include "engine/bpf/expressions.h"

void emit_reads_for(struct emitter *emitter, const struct formula *formula);
