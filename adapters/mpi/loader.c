#include "loader.h"

#include "library.h"

#include <dlfcn.h>
#include <errno.h>
#include <fnmatch.h>
#include <link.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* Fortran's MPI_IN_PLACE and MPI_STATUS(ES)_IGNORE are variables, known by their addresses. */
struct sentinel {
    const char *symbol;
    size_t index; /* in its common block of integers */
    const MPI_Fint *_Atomic address;
};
#ifdef OPEN_MPI
static struct sentinel in_place[] = {{.symbol = "mpi_fortran_in_place_"}};
static struct sentinel ignored[] = {{.symbol = "mpi_fortran_status_ignore_"},
                                    {.symbol = "mpi_fortran_statuses_ignore_"}};
#else
static struct sentinel in_place[] = {{.symbol = "mpipriv1_", .index = 1}, {.symbol = "MPIR_F08_MPI_IN_PLACE"}};
static struct sentinel ignored[] = {{.symbol = "mpipriv1_", .index = 2},
                                    {.symbol = "mpipriv2_"},
                                    {.symbol = "MPIR_F08_MPI_STATUS_IGNORE_OBJ"},
                                    {.symbol = "MPIR_F08_MPI_STATUSES_IGNORE_OBJ"}};
#endif
#define WITH_LENGTH(array) array, LENGTH(array)

/* How the files of the library are named, its plug-ins included. */
static const char *const library_prefixes[] = {"libmpi", "mca_"};

struct object {
    uintptr_t start, size;
    const char *path;
};

struct search {
    uintptr_t address; /* find the object that holds this, */
    size_t skip;       /* or without one, the object after so many */
    struct object found;
};

static int visit_object(struct dl_phdr_info *info, size_t size, void *data)
{
    (void)size;
    struct search *search = data;
    for (int i = 0; i < info->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &info->dlpi_phdr[i];
        struct object object = {info->dlpi_addr + segment->p_vaddr, segment->p_memsz, info->dlpi_name};
        if (segment->p_type != PT_LOAD)
            continue;
        if (search->address ? search->address - object.start < object.size : search->skip == 0) {
            search->found = object;
            return 1;
        }
    }
    search->skip--;
    return 0;
}

static struct object find_object(struct search search)
{
    dl_iterate_phdr(visit_object, &search);
    return search.found;
}

bool is_library_code(const void *code)
{
    static INSTR_THREAD_LOCAL struct object last;
    static INSTR_THREAD_LOCAL bool verdict;
    if (likely((uintptr_t)code - last.start < last.size))
        return verdict;
    last = find_object((struct search){.address = (uintptr_t)code});
    verdict = false;
    for (size_t i = 0; last.path && i < LENGTH(library_prefixes); i++)
        verdict |= strncmp(basename(last.path), library_prefixes[i], strlen(library_prefixes[i])) == 0;
    return verdict;
}

/* Looks in `scope`, then among the dependencies of each loaded object, and never gives a symbol of the adapter. */
static void *find_symbol(void *scope, const char *name)
{
    void *symbol = dlsym(scope, name);
    struct object adapter = find_object((struct search){.address = (uintptr_t)find_symbol});
    for (size_t i = 1; !symbol; i++) {
        const char *path = find_object((struct search){.skip = i}).path;
        if (!path)
            break;
        void *object = dlopen(path, RTLD_LAZY | RTLD_NOLOAD);
        if (!object)
            continue;
        symbol = dlsym(object, name);
        if ((uintptr_t)symbol - adapter.start < adapter.size)
            symbol = NULL;
        if (!symbol) /* what we keep an address in must stay loaded */
            dlclose(object);
    }
    return symbol;
}

static void find_sentinels(struct sentinel *sentinels, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const MPI_Fint *block = find_symbol(RTLD_DEFAULT, sentinels[i].symbol);
        sentinels[i].address = block ? block + sentinels[i].index : NULL;
    }
}

static bool counts_from_zero(const char *symbol)
{
    char version[MPI_MAX_LIBRARY_VERSION_STRING] = "";
    int length;
    if (strstr(symbol, "any_f08_") || strstr(symbol, "some_f08_"))
        PMPI_Get_library_version(version, &length);
    return fnmatch("MPICH Version:[\t ]4.0[!0-9]*", version, 0) == 0;
}

void *fortran_routine_slow(struct spelling *spelling)
{
    static atomic_bool have_sentinels;
    int saved_errno = errno;
    void *routine = find_symbol(RTLD_NEXT, spelling->name);
    if (!routine) {
        /* The call cannot be made. Without the adapter the program would not have linked. */
        fprintf(stderr,
                "[instr] The program calls %s, which no loaded MPI library has. Link it with MPI's Fortran compiler.\n",
                spelling->name);
        _exit(127);
    }
    if (!have_sentinels) {
        find_sentinels(WITH_LENGTH(in_place));
        find_sentinels(WITH_LENGTH(ignored));
        have_sentinels = true;
    }
    spelling->counts_from_zero = counts_from_zero(spelling->name);
    spelling->routine = routine;
    errno = saved_errno;
    return routine;
}

static bool is_among(const void *address, const struct sentinel *sentinels, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (address == atomic_load_explicit(&sentinels[i].address, memory_order_relaxed))
            return address != NULL;
    return false;
}

bool is_fortran_in_place(const void *buffer)
{
    return is_among(buffer, WITH_LENGTH(in_place));
}

bool is_fortran_ignored_status(const void *statuses)
{
    return is_among(statuses, WITH_LENGTH(ignored));
}
