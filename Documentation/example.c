// SPDX-License-Identifier: LGPL-2.1-or-later
#include <sdtprobe.h>
#include <stdio.h>

static void print_site(const struct sdtprobe_site *site, void *stream)
{
	fprintf(stream, "%s\n", site->definition);
}

/* example FILE PROBE: prints the kernel's lines for one probe. */
int main(int argc, char **argv)
{
	SDTPROBE_OPTS(sdtprobe_opts, opts, .offline = true);
	SDTPROBE_OPTS(sdtprobe_target_opts, where, .file = argv[1]);
	struct sdtprobe_target *target;
	struct sdtprobe_error *error;
	struct sdtprobe_plan *plan;
	struct sdtprobe *session;

	if (argc != 3)
		return 2;
	error = sdtprobe_new(&opts, &session);
	if (!error)
		error = sdtprobe_target_open(session, &where, &target);
	if (!error)
		error = sdtprobe_plan_new(session, NULL, &plan);
	if (!error)
		error = sdtprobe_plan_add(plan, target, argv[2]);
	/* Without .offline, sdtprobe_plan_apply() would add it. */
	if (!error)
		error = sdtprobe_plan_sites(plan, print_site, stdout);
	sdtprobe_free(session);
	if (!error)
		return 0;
	fprintf(stderr, "%s\n", sdtprobe_error_message(error));
	sdtprobe_error_free(error);
	return 1;
}
