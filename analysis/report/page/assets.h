/* The files of share/report, which the build puts into the command. */
#pragma once

extern const char page_template[], page_style[], page_scripts[];
