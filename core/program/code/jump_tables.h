/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Where the indirect jump of a switch leads. */
#pragma once

#include "program/code/body.h"

/* None if the jump is of another kind, or its table cannot be found: only x86's are read. */
struct addresses jump_table_targets(const struct body *body, const struct instruction *jump);
