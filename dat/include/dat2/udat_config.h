/* The version and options that a program is compiled for. */
#ifndef REDAPL_DAT2_UDAT_CONFIG_H
#define REDAPL_DAT2_UDAT_CONFIG_H

#ifndef DAT_VERSION_MAJOR
#define DAT_VERSION_MAJOR 2
#define DAT_VERSION_MINOR 0
#endif

/* Whether dat_ia_open() insists on a thread-safe provider. redapl's own always are. */
#ifndef DAT_THREADSAFE
#define DAT_THREADSAFE DAT_FALSE
#endif

/* DAT_V2_V1 is for constants that the two versions number differently. */
#if DAT_VERSION_MAJOR >= 2
#define DAT_V2_V1(in_2_0, in_1_2) in_2_0
#ifndef DAT_EXTENSIONS
#define DAT_EXTENSIONS 1
#endif
#else
#define DAT_V2_V1(in_2_0, in_1_2) in_1_2
#endif

#endif
