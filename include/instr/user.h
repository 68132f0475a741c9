/* Marking regions, parameters and metrics by hand, in C and C++. doc/user-api.md describes the macros.
 *
 * They do nothing, and need no library, unless the program is built with `instr --user`. A macro that is a statement
 * brings its own semicolon. Any thread may use any of them. */
#ifndef INSTR_USER_H
#define INSTR_USER_H

#include "user_constants.h"

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A handle starts as 0, and is filled in on first use. */
typedef void *instr_user_handle;

/* What the macros call. Programs that were built with one release run on the next, so these never change. */
#pragma GCC visibility push(default)
void instr_user_region_init(instr_user_handle *handle, const char *name, int type, const char *file, int line);
void instr_user_region_begin(instr_user_handle *handle, const char *name, int type, const char *file, int line);
void instr_user_region_enter(instr_user_handle const *handle);
void instr_user_region_end(instr_user_handle const *handle);
void instr_user_named_begin(const char *name, int type);
void instr_user_named_end(const char *name);
void instr_user_parameter_int64(const char *name, int64_t value);
void instr_user_parameter_uint64(const char *name, uint64_t value);
void instr_user_parameter_string(const char *name, const char *value);
void instr_user_metric_init(instr_user_handle *handle, const char *name, const char *unit, int type);
void instr_user_metric_int64(instr_user_handle const *handle, int64_t value);
void instr_user_metric_uint64(instr_user_handle const *handle, uint64_t value);
void instr_user_metric_double(instr_user_handle const *handle, double value);
void instr_user_record(int on);
int instr_user_recording(void);
#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#ifdef INSTR_USER_ENABLE
#define INSTR_USER_DECLARATION_(declaration) declaration;
#define INSTR_USER_STATEMENT_(statement) statement;
#define INSTR_RECORDING_IS_ON() instr_user_recording()
#else
#define INSTR_USER_DECLARATION_(declaration)
/* Not empty, or `if (condition) MACRO` would take the next statement for its body. */
#define INSTR_USER_STATEMENT_(statement) (void)0;
#define INSTR_RECORDING_IS_ON() 0
#endif

#define INSTR_USER_REGION_DEFINE(handle) INSTR_USER_DECLARATION_(static instr_user_handle handle)
#define INSTR_USER_GLOBAL_REGION_DEFINE(handle) INSTR_USER_DECLARATION_(instr_user_handle handle)
#define INSTR_USER_GLOBAL_REGION_EXTERNAL(handle) INSTR_USER_DECLARATION_(extern instr_user_handle handle)
#define INSTR_USER_REGION_INIT(handle, name, type) \
    INSTR_USER_STATEMENT_(instr_user_region_init(&(handle), name, type, __FILE__, __LINE__))
#define INSTR_USER_REGION_BEGIN(handle, name, type) \
    INSTR_USER_STATEMENT_(instr_user_region_begin(&(handle), name, type, __FILE__, __LINE__))
#define INSTR_USER_REGION_ENTER(handle) INSTR_USER_STATEMENT_(instr_user_region_enter(&(handle)))
#define INSTR_USER_REGION_END(handle) INSTR_USER_STATEMENT_(instr_user_region_end(&(handle)))
#define INSTR_USER_REGION_BY_NAME_BEGIN(name, type) INSTR_USER_STATEMENT_(instr_user_named_begin(name, type))
#define INSTR_USER_REGION_BY_NAME_END(name) INSTR_USER_STATEMENT_(instr_user_named_end(name))

#ifdef __cplusplus
#define INSTR_USER_FUNCTION_NAME_ __PRETTY_FUNCTION__
#else
#define INSTR_USER_FUNCTION_NAME_ __extension__ __func__
#endif
#define INSTR_USER_FUNC_BEGIN()                   \
    INSTR_USER_REGION_DEFINE(instr_user_function) \
    INSTR_USER_REGION_BEGIN(instr_user_function, INSTR_USER_FUNCTION_NAME_, INSTR_USER_REGION_TYPE_FUNCTION)
#define INSTR_USER_FUNC_END() INSTR_USER_REGION_END(instr_user_function)

#define INSTR_USER_PARAMETER_INT64(name, value) INSTR_USER_STATEMENT_(instr_user_parameter_int64(name, value))
#define INSTR_USER_PARAMETER_UINT64(name, value) INSTR_USER_STATEMENT_(instr_user_parameter_uint64(name, value))
#define INSTR_USER_PARAMETER_STRING(name, value) INSTR_USER_STATEMENT_(instr_user_parameter_string(name, value))

#define INSTR_USER_METRIC_LOCAL(handle) INSTR_USER_REGION_DEFINE(handle)
#define INSTR_USER_METRIC_GLOBAL(handle) INSTR_USER_GLOBAL_REGION_DEFINE(handle)
#define INSTR_USER_METRIC_EXTERNAL(handle) INSTR_USER_GLOBAL_REGION_EXTERNAL(handle)
#define INSTR_USER_METRIC_INIT(handle, name, unit, type, context) \
    INSTR_USER_STATEMENT_(instr_user_metric_init(&(handle), name, unit, type))
#define INSTR_USER_METRIC_INT64(handle, value) INSTR_USER_STATEMENT_(instr_user_metric_int64(&(handle), value))
#define INSTR_USER_METRIC_UINT64(handle, value) INSTR_USER_STATEMENT_(instr_user_metric_uint64(&(handle), value))
#define INSTR_USER_METRIC_DOUBLE(handle, value) INSTR_USER_STATEMENT_(instr_user_metric_double(&(handle), value))

#define INSTR_RECORDING_ON() INSTR_USER_STATEMENT_(instr_user_record(1))
#define INSTR_RECORDING_OFF() INSTR_USER_STATEMENT_(instr_user_record(0))

#if defined(__cplusplus) && defined(INSTR_USER_ENABLE)
class instr_user_scope
{
  public:
    __attribute__((no_instrument_function))
    instr_user_scope(instr_user_handle *region, const char *name, int type, const char *file, int line)
        : handle(region)
    {
        instr_user_region_begin(handle, name, type, file, line);
    }

    __attribute__((no_instrument_function)) ~instr_user_scope()
    {
        instr_user_region_end(handle);
    }

  private:
    instr_user_scope(const instr_user_scope &);
    instr_user_scope &operator=(const instr_user_scope &);
    instr_user_handle *handle;
};

#define INSTR_USER_SCOPE_(number, name, type)            \
    static instr_user_handle instr_user_region_##number; \
    instr_user_scope instr_user_scope_##number(&instr_user_region_##number, name, type, __FILE__, __LINE__);
#define INSTR_USER_NUMBERED_SCOPE_(number, name, type) INSTR_USER_SCOPE_(number, name, type)
#define INSTR_USER_REGION(name, type) INSTR_USER_NUMBERED_SCOPE_(__LINE__, name, type)
#elif defined(__cplusplus)
#define INSTR_USER_REGION(name, type)
#endif

#endif
