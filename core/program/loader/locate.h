/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Finds the file that a user means by a name such as ./app, curl or libc. */
#pragma once

#include "program/loader/loader.h"

/*
 * A name with a slash is a path. Any other is a file in the current folder, else a command on PATH,
 * else a library. If @loader has a program, its own name comes before those, and so do its
 * libraries for a name with "lib" or ".so". A library may have several builds.
 */
err_t locate_binary(struct loader *loader, const char *name, struct binaries *builds);
