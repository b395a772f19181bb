// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * libdebuginfod is loaded with dlopen() when it is first needed. It brings in curl, and loading the
 * two takes longer than most queries take to run.
 */
#include "program/elf/debuginfod.h"

#include <dlfcn.h>
#include <elfutils/debuginfod.h>
#include <unistd.h>

#include "base/text.h"

#ifdef SDTPROBE_STATIC
#define dlopen(name, flags) NULL
#endif

/* The library's function of that name, with the type that its header declares. */
#define CALL(function) ((typeof(function) *)dlsym(client_library(), #function))

static void *client_library(void)
{
	static void *loaded;

	if (!loaded)
		loaded = dlopen(DEBUGINFOD_SONAME, RTLD_NOW);
	return loaded;
}

bool debuginfod_is_configured(void)
{
	const char *servers = getenv(DEBUGINFOD_URLS_ENV_VAR);

	return servers && *servers;
}

bool debuginfod_is_installed(void)
{
	return client_library();
}

static int show_progress(debuginfod_client *client, long done, long total)
{
	const struct context *context = CALL(debuginfod_get_user_data)(client);

	if (total > 0)
		say(context, SDTPROBE_PROGRESS, "downloading from debuginfod: %ld of %ld KiB",
		    done / 1024, total / 1024);
	else
		say(context, SDTPROBE_PROGRESS, "asking debuginfod");
	return 0;
}

const char *debuginfod_fetch(const struct context *context, const char *build_id,
			     const char *source)
{
	const unsigned char *id = (const unsigned char *)build_id;
	debuginfod_client *client = client_library() ? CALL(debuginfod_begin)() : NULL;
	char *path = NULL;
	int fd;

	if (!client) {
		say(context, SDTPROBE_NOTE, "DEBUGINFOD_URLS is set, but %s cannot be loaded",
		    DEBUGINFOD_SONAME);
		return NULL;
	}
	CALL(debuginfod_set_user_data)(client, (void *)context);
	CALL(debuginfod_set_progressfn)(client, show_progress);
	fd = source ? CALL(debuginfod_find_source)(client, id, 0, source, &path)
		    : CALL(debuginfod_find_debuginfo)(client, id, 0, &path);
	CALL(debuginfod_end)(client);
	say(context, SDTPROBE_PROGRESS, "%s", "");
	if (fd < 0) {
		say(context, SDTPROBE_DETAIL, "debuginfod has no %s: %s", source ?: build_id,
		    strerror(-fd));
		return NULL;
	}
	close(fd);
	arena_defer(context->arena, free, path);
	return path;
}
