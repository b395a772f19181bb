// SPDX-License-Identifier: LGPL-2.1-or-later
/* The sdtprobe program. It is trace-cmd probe without the ability to read a trace.dat. */
#include "cli/cli.h"

int main(int argc, char **argv)
{
	return cli_main(&(struct front_end){ .name = "sdtprobe" }, argc, argv);
}
