// SPDX-License-Identifier: LGPL-2.1-or-later
#include "base/errno_names.h"

#include <errno.h>
#include <string.h>

#include "base/text.h"

#define LARGEST_ERRNO 4095
#define FIRST_INTERNAL_ERRNO 512

/* The kernel has errors of its own, which a program should never see and libc does not name. */
const char *errno_name(int64_t number)
{
	static const char *const internal[] = {
		"ERESTARTSYS",
		"ERESTARTNOINTR",
		"ERESTARTNOHAND",
		"ENOIOCTLCMD",
		"ERESTART_RESTARTBLOCK",
		"EPROBE_DEFER",
		"EOPENSTALE",
		"ENOPARAM",
		NULL,
		"EBADHANDLE",
		"ENOTSYNC",
		"EBADCOOKIE",
		"ENOTSUPP",
		"ETOOSMALL",
		"ESERVERFAULT",
		"EBADTYPE",
		"EJUKEBOX",
		"EIOCBQUEUED",
		"ERECALLCONFLICT",
		"ENOGRACE",
	};

	if (number >= 0 || number < -LARGEST_ERRNO)
		return NULL;
	if ((size_t)(-number - FIRST_INTERNAL_ERRNO) < ARRAY_SIZE(internal))
		return internal[-number - FIRST_INTERNAL_ERRNO];
	return strerrorname_np((int)-number);
}

int errno_named(const char *name)
{
	for (int number = 1; name[0] == 'E' && number <= LARGEST_ERRNO; number++)
		if (equal(errno_name(-number), name))
			return number;
	return equal(name, "EWOULDBLOCK") ? EWOULDBLOCK : equal(name, "ENOTSUP") ? ENOTSUP : 0;
}
