/* Marking regions, parameters and metrics by hand, in preprocessed Fortran. doc/user-api.md describes the macros.
 *
 * The calls are short and carry no file name, so that a line which fits in fixed form still fits once it is expanded.
 * Without `instr --user` a statement becomes `continue`, which may stand after an `if` or a label. */
#ifndef INSTR_USER_INC
#define INSTR_USER_INC

#include "user_constants.h"

#ifdef INSTR_USER_ENABLE
#define INSTR_USER_LOCAL_(h) integer(8),save::h=0
#define INSTR_USER_GLOBAL_(h) integer(8)::h;common/h/h
#define INSTR_USER_CALL_(procedure) call procedure
#define INSTR_RECORDING_IS_ON(on) call instr_f_is_on(on)
#else
#define INSTR_USER_LOCAL_(h)
#define INSTR_USER_GLOBAL_(h)
#define INSTR_USER_CALL_(procedure) continue
#define INSTR_RECORDING_IS_ON(on) on=0
#endif

#define INSTR_USER_REGION_DEFINE(h) INSTR_USER_LOCAL_(h)
#define INSTR_USER_GLOBAL_REGION_DEFINE(h) INSTR_USER_GLOBAL_(h)
#define INSTR_USER_GLOBAL_REGION_EXTERNAL(h) INSTR_USER_GLOBAL_(h)
#define INSTR_USER_REGION_INIT(h,name,kind) INSTR_USER_CALL_(instr_f_init(h,name,kind))
#define INSTR_USER_REGION_BEGIN(h,name,kind) INSTR_USER_CALL_(instr_f_begin(h,name,kind))
#define INSTR_USER_REGION_ENTER(h) INSTR_USER_CALL_(instr_f_enter(h))
#define INSTR_USER_REGION_END(h) INSTR_USER_CALL_(instr_f_end(h))
#define INSTR_USER_REGION_BY_NAME_BEGIN(name,kind) INSTR_USER_CALL_(instr_f_named_begin(name,kind))
#define INSTR_USER_REGION_BY_NAME_END(name) INSTR_USER_CALL_(instr_f_named_end(name))

#define INSTR_USER_FUNC_DEFINE() INSTR_USER_LOCAL_(instr_fn)
#define INSTR_USER_FUNC_BEGIN(name) INSTR_USER_CALL_(instr_f_func(instr_fn,name))
#define INSTR_USER_FUNC_END() INSTR_USER_REGION_END(instr_fn)

#define INSTR_USER_PARAMETER_DEFINE(h)
#define INSTR_USER_PARAMETER_INT64(h,name,v) INSTR_USER_CALL_(instr_f_pint(name,int(v,8)))
#define INSTR_USER_PARAMETER_UINT64(h,name,v) INSTR_USER_CALL_(instr_f_puint(name,int(v,8)))
#define INSTR_USER_PARAMETER_STRING(h,name,v) INSTR_USER_CALL_(instr_f_pstring(name,v))

#define INSTR_USER_METRIC_LOCAL(h) INSTR_USER_LOCAL_(h)
#define INSTR_USER_METRIC_GLOBAL(h) INSTR_USER_GLOBAL_(h)
#define INSTR_USER_METRIC_EXTERNAL(h) INSTR_USER_GLOBAL_(h)
#define INSTR_USER_METRIC_INIT(h,name,unit,kind,context) INSTR_USER_CALL_(instr_f_metric(h,name,unit,kind))
#define INSTR_USER_METRIC_INT64(h,v) INSTR_USER_CALL_(instr_f_mi(h,int(v,8)))
#define INSTR_USER_METRIC_UINT64(h,v) INSTR_USER_CALL_(instr_f_mi(h,int(v,8)))
#define INSTR_USER_METRIC_DOUBLE(h,v) INSTR_USER_CALL_(instr_f_md(h,real(v,8)))

#define INSTR_RECORDING_ON() INSTR_USER_CALL_(instr_f_on())
#define INSTR_RECORDING_OFF() INSTR_USER_CALL_(instr_f_off())

#endif
