/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Prototypes and types from BTF, which describes a kernel without saying where anything is. */
#pragma once

#include "base/context.h"
#include "model/location.h"

struct btf_info;

/* From a raw file in /sys/kernel/btf. A module's needs the kernel's as its @base. */
err_t btf_info_open(const struct context *context, const char *path, const struct btf_info *base,
		    struct btf_info **info);
/* From the bytes of a .BTF section. */
err_t btf_info_of_bytes(const struct context *context, const char *name, struct bytes bytes,
			const struct btf_info *base, struct btf_info **info);
/*
 * A module that was built outside the kernel's tree may carry a .BTF.base: the kernel's types that
 * its .BTF refers to, by name and size only. Its type ids mean nothing against the @kernel's own
 * BTF until they are relocated, which not every libbpf can do.
 */
bool btf_can_relocate(void);
err_t btf_info_of_module(const struct context *context, const char *name, struct bytes bytes,
			 struct bytes own_base, const struct btf_info *kernel,
			 struct btf_info **info);
/* The parameters' locations are left missing. False if BTF has no one function of that name. */
bool btf_prototype(struct btf_info *info, const char *function, struct prototype *prototype);
