// SPDX-License-Identifier: LGPL-2.1-or-later
#include "program/syscall_formats.h"

#include "base/file.h"
#include "program/kernel.h"

#define USUAL_TRACEFS "/sys/kernel/tracing"

/* For each prefix of a wrapper, where its arguments are. "regs+2" is regs[2]. */
static const struct wrapper_kind {
	const char *prefix, *members;
	bool is_narrow;
} wrapper_kinds[] = {
	{ "__x64_", "di si dx r10 r8 r9", false },
	{ "__x64_compat_", "di si dx r10 r8 r9", true },
	{ "__ia32_", "bx cx dx si di bp", true },
	{ "__ia32_compat_", "bx cx dx si di bp", true },
	{ "__arm64_", "regs+0 regs+1 regs+2 regs+3 regs+4 regs+5", false },
	{ "__arm64_compat_", "regs+0 regs+1 regs+2 regs+3 regs+4 regs+5", true },
	{ "__riscv_", "orig_a0 a1 a2 a3 a4 a5", false },
	{ "__s390x_", "orig_gpr2 gprs+3 gprs+4 gprs+5 gprs+6 gprs+7", false },
};

static const struct wrapper_kind *kind_of_wrapper(const char *prefix)
{
	for (size_t i = 0; i < ARRAY_SIZE(wrapper_kinds); i++)
		if (equal(prefix, wrapper_kinds[i].prefix))
			return &wrapper_kinds[i];
	return NULL;
}

/* From "\tfield:const char * filename;\toffset:24;...". The kernel may have expanded __user. */
static bool parse_field(struct arena *arena, const char *line,
			struct system_call_argument *argument)
{
	const char *declaration = after_prefix(line, "\tfield:");
	struct strings words;

	if (!declaration)
		return false;
	words = text_split(arena, text_slice(arena, declaration, strcspn(declaration, ";")), " ");
	vec_keep(word, &words, !after_prefix(*word, "__attribute__"));
	if (words.count < 2)
		return false;
	argument->name = words.at[--words.count];
	argument->type = strings_join(arena, &words, " ", SIZE_MAX);
	return !after_prefix(argument->name, "common_") && !after_prefix(argument->name, "__");
}

/*
 * A compat wrapper has no format, but takes the same arguments until one that has 64 bits on every
 * machine, which it takes in halves. Its structs are laid out differently, so they stay opaque.
 */
static bool adapt_to_compat(struct system_call_argument *argument)
{
	if (strchr(argument->type, '*') && !strstr(argument->type, "char"))
		argument->type = "void *";
	return strchr(argument->type, '*') ||
	       (!strstr(argument->type, "loff_t") && !strstr(argument->type, "64"));
}

struct system_call_arguments system_call_arguments(struct arena *arena, struct target *target,
						   const char *wrapper)
{
	const struct kernel *kernel = ((struct kernel_target *)target)->kernel;
	const struct wrapper_kind *kind =
		kind_of_wrapper(arch_syscall_prefix(target->arch, wrapper));
	struct system_call_arguments arguments = {};
	struct strings members;
	char *format;

	if (!kind || !kernel->is_running)
		return arguments;
	members = text_split(arena, kind->members, " ");
	format = try_read_file(arena, text_format(arena, "%s/events/syscalls/sys_enter_%s/format",
						  kernel->tracefs_path ?: USUAL_TRACEFS,
						  wrapper + strlen(kind->prefix) + strlen("sys_")));
	for (char *line;
	     format && arguments.count < members.count && (line = next_line(&format));) {
		const char *member = members.at[arguments.count], *plus = strchrnul(member, '+');
		struct system_call_argument argument = { .member = text_slice(arena, member,
									      plus - member),
							 .index = *plus ? plus[1] - '0' : -1,
							 .is_narrow = kind->is_narrow };

		if (!parse_field(arena, line, &argument))
			continue;
		if (strstr(kind->prefix, "compat") && !adapt_to_compat(&argument))
			break;
		vec_push(arena, &arguments, argument);
	}
	return arguments;
}
