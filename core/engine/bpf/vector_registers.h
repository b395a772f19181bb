/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reading a float from an xmm register, which takes a context switch. */
#pragma once

#include "engine/bpf/generator.h"
#include "model/machine.h"

/* N for %xmmN, where this machine can have that read; else -1. */
int readable_vector(const struct machine_register *reg);
/* Starts the threads that ROUTINE_READ_VECTOR relies on. They end with the arena. */
err_t start_wakers(struct arena *arena, struct shared_state *shared);
