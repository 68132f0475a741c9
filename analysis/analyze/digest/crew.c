#include "crew.h"

#include "store.h"
#include "terminal.h"

#include <dlfcn.h>
#include <libgen.h>
#include <limits.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

/* A pointer in Open MPI and an int in MPICH. Either travels in one register. */
typedef uintptr_t handle;

struct status {
    uint64_t opaque[8];
};

#define MPI_FUNCTIONS(ROW)                                              \
    ROW(Init, int *, char ***)                                          \
    ROW(Finalize, void)                                                 \
    ROW(Comm_rank, handle, int *)                                       \
    ROW(Comm_size, handle, int *)                                       \
    ROW(Send, const void *, int, handle, int, int, handle)              \
    ROW(Isend, const void *, int, handle, int, int, handle, uint64_t *) \
    ROW(Wait, uint64_t *, struct status *)                              \
    ROW(Iprobe, int, int, handle, int *, struct status *)               \
    ROW(Get_count, const struct status *, handle, int *)                \
    ROW(Recv, void *, int, handle, int, int, handle, struct status *)

struct mpi_library {
#define MEMBER(name, ...) int (*name)(__VA_ARGS__);
    MPI_FUNCTIONS(MEMBER)
    handle world, byte;
};

enum { MPICH_COMM_WORLD = 0x44000000, MPICH_BYTE = 0x4c00010d };
enum { TAG_SOUNDNESS, EAGER_POLLS = 50, SHORTEST_NAP = 20000, LONGEST_NAP = 2000000 /* ns */ };

static const struct launcher {
    const char *rank_variable, *size_variable;
    const char *libraries[2];
} launchers[] = {
    {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", {"libmpi.so.40"}},
    {"PMI_RANK", "PMI_SIZE", {"libmpich.so.12", "libmpi.so.12"}},
    {"PMIX_RANK", "SLURM_STEP_NUM_TASKS", {"libmpi.so.40", "libmpi.so.12"}},
    {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS", {NULL}},
};

/* The library that was installed with the launcher, which is the parent, comes before the system's. */
static void *open_library(const struct launcher *launcher)
{
    char link[64], parent[PATH_MAX] = "", path[PATH_MAX + 64];
    snprintf(link, sizeof link, "/proc/%d/exe", (int)getppid());
    const char *folder = readlink(link, parent, sizeof parent - 1) > 0 ? dirname(parent) : "/usr/bin";
    static const char *const places[] = {"/../lib/", "/../lib64/", NULL};
    for (size_t place = 0; place < LENGTH(places); place++) {
        for (size_t i = 0; i < LENGTH(launcher->libraries) && launcher->libraries[i]; i++) {
            snprintf(path, sizeof path, "%s%s%s", places[place] ? folder : "", places[place] ? places[place] : "",
                     launcher->libraries[i]);
            void *library = dlopen(path, RTLD_NOW | RTLD_GLOBAL);
            if (library)
                return library;
        }
    }
    return NULL;
}

static const struct mpi_library *load_mpi(const struct launcher *launcher)
{
    static struct mpi_library mpi;
    void *library = open_library(launcher);
    bool is_whole = library;
#define LOAD(name, ...) is_whole = is_whole && (mpi.name = dlsym(library, "MPI_" #name));
    MPI_FUNCTIONS(LOAD)
    if (!is_whole)
        return NULL;
    void *world = dlsym(library, "ompi_mpi_comm_world");
    mpi.world = world ? (handle)world : MPICH_COMM_WORLD;
    mpi.byte = world ? (handle)dlsym(library, "ompi_mpi_byte") : MPICH_BYTE;
    return &mpi;
}

static long number_in(const char *variable)
{
    const char *text = getenv(variable);
    return text ? strtol(text, NULL, 10) : -1;
}

bool crew_join(struct crew *crew)
{
    *crew = (struct crew){.size = 1};
    const struct launcher *launcher = launchers;
    while (launcher < launchers + LENGTH(launchers) && number_in(launcher->rank_variable) < 0)
        launcher++;
    if (launcher == launchers + LENGTH(launchers) || number_in(launcher->size_variable) <= 1)
        return true;
    crew->mpi = load_mpi(launcher);
    if (crew->mpi) {
        crew->mpi->Init(NULL, NULL);
        crew->mpi->Comm_rank(crew->mpi->world, &crew->rank);
        crew->mpi->Comm_size(crew->mpi->world, &crew->size);
    }
    if (crew->size > 1)
        return true;
    if (number_in(launcher->rank_variable) > 0)
        return false;
    complain("found no MPI library that fits the launcher (is it on LD_LIBRARY_PATH?), so one process does it all");
    return true;
}

void crew_leave(const struct crew *crew)
{
    if (crew->mpi)
        crew->mpi->Finalize();
}

void crew_wait_for_first(const struct crew *crew)
{
    struct writer nothing = {0};
    if (crew->rank)
        crew_receive(crew, 0, TAG_SOUNDNESS, &nothing);
    for (int peer = 1; !crew->rank && peer < crew->size; peer++)
        crew_send(crew, peer, TAG_SOUNDNESS, "", 0);
    free(nothing.bytes);
}

bool crew_all_sound(const struct crew *crew, bool is_sound, struct problem *problem)
{
    if (crew->rank) {
        crew_send(crew, 0, TAG_SOUNDNESS, problem->text, is_sound ? 0 : strlen(problem->text));
        return is_sound;
    }
    struct writer text = {0};
    for (int peer = 1; peer < crew->size; peer++) {
        crew_receive(crew, peer, TAG_SOUNDNESS, &text);
        if (is_sound && text.size)
            is_sound = fail(problem, "process %d: %.*s", peer, (int)text.size, (const char *)text.bytes);
    }
    free(text.bytes);
    return is_sound;
}

void crew_send(const struct crew *crew, int peer, int tag, const void *bytes, size_t size)
{
    crew->mpi->Send(bytes, (int)size, crew->mpi->byte, peer, tag, crew->mpi->world);
}

void crew_start_send(const struct crew *crew, int peer, int tag, const struct writer *bytes, struct crew_send *send)
{
    require_memory(bytes->size <= INT_MAX);
    crew->mpi->Isend(bytes->bytes, (int)bytes->size, crew->mpi->byte, peer, tag, crew->mpi->world, &send->request);
    send->is_active = true;
}

void crew_finish_send(const struct crew *crew, struct crew_send *send)
{
    if (send->is_active)
        crew->mpi->Wait(&send->request, &(struct status){0});
    send->is_active = false;
}

void crew_receive(const struct crew *crew, int peer, int tag, struct writer *bytes)
{
    const struct mpi_library *mpi = crew->mpi;
    struct status status;
    int has_come = 0, size = 0;
    for (long polls = 0, nap = SHORTEST_NAP; mpi->Iprobe(peer, tag, mpi->world, &has_come, &status), !has_come;) {
        if (++polls < EAGER_POLLS)
            continue;
        nanosleep(&(struct timespec){.tv_nsec = nap}, NULL);
        nap += nap < LONGEST_NAP ? nap / 8 : 0;
    }
    mpi->Get_count(&status, mpi->byte, &size);
    require_memory(array_reserve(&bytes->bytes, &bytes->capacity, (size_t)size + 1, 1));
    mpi->Recv(bytes->bytes, size, mpi->byte, peer, tag, mpi->world, &status);
    bytes->size = (size_t)size;
}
