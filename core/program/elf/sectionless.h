/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

#include "program/elf/binary.h"

/*
 * For a file without section headers, as sstrip leaves it: the sections that
 * the loader can find.
 */
void infer_sections(struct binary *binary, const GElf_Phdr *dynamic, const GElf_Phdr *frame_index);
