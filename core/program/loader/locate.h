/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The file that a user means by a name. */
#pragma once

#include "program/loader/loader.h"

/*
 * A path; else the file in the current folder, a command on PATH, or a library. If @loader has a
 * program, that and its own libraries come first. A library may have several builds.
 */
err_t locate_binary(struct loader *loader, const char *name, struct binaries *builds);
