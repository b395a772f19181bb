/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

#include "cli/cli.h"

err_t read_recording(const char *path, struct recording *recording);
