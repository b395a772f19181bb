/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Writes the code that reads all the memory that a site's values need. */
#pragma once

#include "engine/bpf/expressions.h"

#define ALL_ROLES (~0U)

/* @roles has a bit for each enum value_role whose values are wanted. */
void emit_reads_for(struct emitter *emitter, unsigned int roles);
