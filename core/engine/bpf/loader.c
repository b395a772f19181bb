// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Lays a program's functions out one after another, and loads them. The kernel takes callbacks and
 * global functions only with BTF that declares them, so that is made here too.
 */
#include <bpf/bpf.h>
#include <bpf/btf.h>
#include <errno.h>

#include "base/file.h"
#include "engine/bpf/assembler.h"

/* The verifier's log has the objection at its end. Older kernels keep only what fits. */
#define LOG_SIZE ((size_t)16 << 20)
#define SHOWN_LOG_LINES 200
/* Reading memory is allowed only to programs under the GPL, as the LGPL lets ours be. */
#define LICENCE "GPL"

struct image {
	struct functions functions;
	struct VEC(struct bpf_insn) code;
	struct VEC(struct bpf_func_info) starts; /* one for each function */
};

static struct image lay_out(struct arena *arena, const struct function *main)
{
	struct image image = {};

	functions_add(arena, &image.functions, main);
	vec_each(function, &image.functions) {
		vec_push(arena, &image.starts,
			 (struct bpf_func_info){ .insn_off = image.code.count });
		vec_each(instruction, &(*function)->code)
			vec_push(arena, &image.code, *instruction);
	}
	vec_each(function, &image.functions) {
		vec_each(call, &(*function)->call_sites) {
			size_t at =
				image.starts.at[function - image.functions.at].insn_off + call->at;
			size_t callee = vec_find(each, &image.functions, *each == call->callee) -
					image.functions.at;

			image.code.at[at].imm =
				(int32_t)(image.starts.at[callee].insn_off - at - 1);
		}
	}
	return image;
}

static int checked(int id)
{
	if (id < 0)
		out_of_memory();
	return id;
}

static void free_btf(void *btf)
{
	btf__free(btf);
}

static int load_declarations(struct arena *arena, struct image *image, size_t memory_size)
{
	static const char *const parameters[] = { "r1", "r2", "r3", "r4", "r5" };
	struct btf *btf = btf__new_empty();
	const void *bytes;
	int number, pointer;
	uint32_t size;

	if (!btf)
		out_of_memory();
	arena_defer(arena, free_btf, btf);
	number = checked(btf__add_int(btf, "long", 8, BTF_INT_SIGNED));
	pointer = checked(btf__add_ptr(btf, checked(btf__add_struct(btf, "memory", memory_size))));
	for (size_t i = 0; i < image->starts.count; i++) {
		const struct function *function = image->functions.at[i];
		int prototype = checked(btf__add_func_proto(btf, number));

		for (unsigned int n = 0; n < function->arguments; n++)
			checked(btf__add_func_param(btf, parameters[n],
						    !n && function->linkage == LINK_GLOBAL_ON_MEMORY
							    ? pointer
							    : number));
		image->starts.at[i].type_id = checked(btf__add_func(
			btf, function->name, function->linkage ? BTF_FUNC_GLOBAL : BTF_FUNC_STATIC,
			prototype));
	}
	bytes = btf__raw_data(btf, &size);
	if (!bytes)
		out_of_memory();
	return bpf_btf_load(bytes, size, NULL);
}

static err_t report_rejection(const struct context *context, struct arena *arena, const char *log)
{
	struct strings lines = text_split(arena, log, "\n");
	const char *objection = strerror(errno);

	for (size_t i = lines.count - MINIMUM(lines.count, SHOWN_LOG_LINES); i < lines.count; i++) {
		say(context, SDTPROBE_DETAIL, "verifier: %s", lines.at[i]);
		if (!after_prefix(lines.at[i], "processed "))
			objection = lines.at[i];
	}
	return with_hint(fail(SDTPROBE_EKERNEL,
			      "the kernel's verifier rejected our BPF program, which is a bug in "
			      "sdtprobe: %s",
			      objection),
			 "please report it, with the log that %s shows; %s may serve meanwhile",
			 option_name(context, "SDTPROBE_DETAIL"),
			 option_name(context, "SDTPROBE_ENGINE_TRACEFS"));
}

static int try_load(const struct image *image, const struct program_kind *kind,
		    struct bpf_prog_load_opts *opts)
{
	return bpf_prog_load(kind->type, "sdtprobe", LICENCE, image->code.at, image->code.count,
			     opts);
}

err_t program_load(const struct context *context, const struct function *main,
		   const struct program_kind *kind, int *fd)
{
	SCRATCH(scratch, context->arena);
	struct image image = lay_out(scratch, main);
	SCOPED_FD(declarations, load_declarations(scratch, &image, kind->memory_size));
	LIBBPF_OPTS(bpf_prog_load_opts, opts, .expected_attach_type = kind->attach_type,
		    .attach_btf_id = kind->attach_btf_id,
		    .prog_flags = kind->is_sleepable ? BPF_F_SLEEPABLE : 0,
		    .prog_btf_fd = declarations, .func_info = image.starts.at,
		    .func_info_cnt = image.starts.count,
		    .func_info_rec_size = sizeof(*image.starts.at));

	*fd = declarations < 0 ? declarations : try_load(&image, kind, &opts);
	if (*fd >= 0)
		return NULL;
	if (declarations < 0 || errno == EPERM || errno == ENOMEM || errno == EMFILE)
		return fail_errno("cannot load a BPF program");
	/* The verifier gives up when a signal is pending. */
	if (errno == EAGAIN)
		return fail(SDTPROBE_EINTERRUPTED, "interrupted; the kernel is as it was");
	/* A log slows the verifier down, so it is asked for only now. */
	opts.log_level = 1;
	opts.log_size = LOG_SIZE;
	opts.log_buf = arena_alloc(scratch, 1, LOG_SIZE);
	*fd = try_load(&image, kind, &opts);
	return *fd < 0 ? report_rejection(context, scratch, opts.log_buf) : NULL;
}
