/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Inside code/: the starts of a construct that gcc has marked. */
#pragma once

#include "program/code/survey.h"

void find_marked_starts(struct survey *survey);
