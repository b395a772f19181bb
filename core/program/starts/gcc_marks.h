/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The starts of a construct that gcc has marked. For use within program/starts/ only. */
#pragma once

#include "program/starts/survey.h"

/* Adds to survey->starts. The construct must have a CLUE_START. */
void find_marked_starts(struct survey *survey);
