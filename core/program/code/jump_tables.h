/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Where the indirect jump of a switch leads. */
#pragma once

#include "program/code/body.h"

/*
 * The addresses in @jump's table, with repeats. There are none if the jump is not a switch's, or if
 * its table cannot be found. Only x86's tables are recognised.
 */
struct addresses jump_table_targets(const struct body *body, const struct instruction *jump);
