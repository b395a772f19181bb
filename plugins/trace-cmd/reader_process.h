/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * libtracecmd crashes on some damaged files, so a child process reads them, and the parent tells.
 */
#pragma once

#include "base/error.h"

/*
 * Forks, and returns in the child. The parent passes signals on to it and ends as it does, unless
 * it crashes: then this returns in the parent too, with *has_crashed set.
 */
err_t go_on_in_child(bool *has_crashed);
/* In that child it ends the process, without freeing what libtracecmd may have damaged. */
int leave_if_child(int status);
