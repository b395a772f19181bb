/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Prototypes and types from BTF. Unlike DWARF, it does not say where code or variables are. */
#pragma once

#include "base/context.h"
#include "model/location.h"

struct btf_info;

/* Reads raw BTF, as in /sys/kernel/btf. @base is the kernel's for a module, and otherwise NULL. */
err_t btf_info_open(const struct context *context, const char *path, const struct btf_info *base,
		    struct btf_info **info);
/* The same for the bytes of a .BTF section. @name is for messages. */
err_t btf_info_of_bytes(const struct context *context, const char *name, struct bytes bytes,
			const struct btf_info *base, struct btf_info **info);
/* Whether the libbpf that is loaded is new enough for btf_info_of_module(). */
bool btf_can_relocate(void);
/*
 * Reads the BTF of a module that carries a .BTF.base (@own_base), as one that was built outside the
 * kernel's tree may. That section lists the kernel's types that the module's .BTF (@bytes) refers
 * to, by name and size only. This relocates those references to the @kernel's full types, and fails
 * if they do not fit.
 */
err_t btf_info_of_module(const struct context *context, const char *name, struct bytes bytes,
			 struct bytes own_base, const struct btf_info *kernel,
			 struct btf_info **info);
/*
 * The parameters' locations are left missing. False if there is no function of that name, or there
 * are several with different prototypes.
 */
bool btf_prototype(struct btf_info *info, const char *function, struct prototype *prototype);
struct named_type btf_find_name(struct btf_info *info, const struct type_query *query);
