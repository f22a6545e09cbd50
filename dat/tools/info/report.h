/* What dat-info says about adapters and settings. */
#ifndef REDAPL_INFO_REPORT_H
#define REDAPL_INFO_REPORT_H

#include "dat/tools/info/diagnose.h"

/* One line, or two with a remedy. */
void report_adapter_briefly(const char *name, const struct diagnosis *diagnosis, bool listed);

/* These two add members to the object that is being output. */
void report_adapter(const struct diagnosis *diagnosis);
void report_settings(void);

/* A table of the settings that the environment gives, or of all of them with their help. */
void report_settings_briefly(bool all);

#endif
