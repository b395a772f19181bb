/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Writes the code that says who is running: ids as our pid namespace has them, and the cgroup. */
#pragma once

#include "engine/bpf/generator.h"

/* Each leaves an id in r0, which is 0 for a task outside our namespace. */
void emit_own_tid(const struct generator *generator, struct function *code);
void emit_own_pid(const struct generator *generator, struct function *code);
/* For the task_struct whose address is in r0. */
void emit_id_of_task(const struct generator *generator, struct function *code);

/* Goes to @outside unless the task is in that cgroup, or in one below it. It uses r6. */
void emit_cgroup_test(struct function *code, uint64_t cgroup, struct label *outside);
