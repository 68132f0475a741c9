#include "plugin_loader.h"

#include "shared.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static char path[PATH_MAX + sizeof PLUGIN_FILE];
static const struct plugin *plugin;

void plugin_locate(void)
{
    Dl_info core;
    char *name = dladdr(path, &core) && realpath(core.dli_fname, path) ? strrchr(path, '/') + 1 : path;
    memcpy(name, PLUGIN_FILE, sizeof PLUGIN_FILE);
}

const struct plugin *plugin_load(void)
{
    if (acquire(plugin))
        return plugin;
    void *library = dlopen(path, RTLD_LAZY | RTLD_LOCAL);
    const struct plugin *found = library ? dlsym(library, PLUGIN_SYMBOL) : NULL;
    if (!found || strcmp(found->version, INSTR_VERSION) != 0) {
        instr_warn("cannot load the part that looks up names and writes the experiment: %s",
                   found ? "another version was installed while the program ran" : dlerror());
        return NULL;
    }
    publish(plugin, found);
    return found;
}
