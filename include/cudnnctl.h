// libcudnnctl: find, check, install and undo NVIDIA cuDNN.
//
// An operation takes a request and gives a result, which is the JSON object that the command of the same name
// prints with --json (docs/json.md). Strings are UTF-8. The library never prints and never exits.
#ifndef CUDNNCTL_H
#define CUDNNCTL_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct cudnnctl_request cudnnctl_request;
typedef struct cudnnctl_result cudnnctl_result;
typedef struct cudnnctl_value cudnnctl_value; // a node of a result, alive as long as the result

// Also the program's exit statuses.
typedef enum {
    CUDNNCTL_FINE = 0,
    CUDNNCTL_PROBLEM = 1, // a problem was found, or an input refused
    CUDNNCTL_USAGE = 2,
    CUDNNCTL_NOT_CHECKED = 3, // nothing failed, but a requested check could not run
} cudnnctl_status;

const char *cudnnctl_version(void);

// NULL when memory is short.
cudnnctl_request *cudnnctl_request_new(void);
void cudnnctl_request_free(cudnnctl_request *request);
// `option` is a command-line flag without its dashes, or "argument" for the next positional argument.
// A flag that takes no value is set by any. "helper" is a program that hands its arguments to cudnnctl_child_main;
// without one, the driver is not asked and only Python targets are really loaded. Returns 0 when memory is short.
int cudnnctl_set(cudnnctl_request *request, const char *option, const char *value);

typedef void (*cudnnctl_progress)(void *user, const char *activity, uint64_t done, uint64_t total);
// `question` has "text", and may have "steps", "notes" and "choices". Returns the index of a choice, or -1 for none.
// Without "choices", 0 is yes. With no callback, every question is answered no unless "yes" is set.
typedef int (*cudnnctl_ask)(void *user, const cudnnctl_value *question);
void cudnnctl_set_callbacks(cudnnctl_request *request, cudnnctl_progress progress, cudnnctl_ask ask, void *user);

// Asks the running operation to stop and take back what it has begun. Safe in a signal handler, and from any thread.
void cudnnctl_interrupt(cudnnctl_request *request);

// Each returns NULL only when memory is short.
cudnnctl_result *cudnnctl_doctor(const cudnnctl_request *request);
cudnnctl_result *cudnnctl_why(const cudnnctl_request *request);
cudnnctl_result *cudnnctl_snapshot(const cudnnctl_request *request);
cudnnctl_result *cudnnctl_diff(const cudnnctl_request *request);
cudnnctl_result *cudnnctl_explain(const cudnnctl_request *request); // the option "text" is the log itself
cudnnctl_result *cudnnctl_match(const cudnnctl_request *request);
cudnnctl_result *cudnnctl_fix(const cudnnctl_request *request);
cudnnctl_result *cudnnctl_run(const cudnnctl_request *request); // gives the program and its variables; starts nothing
cudnnctl_result *cudnnctl_env(const cudnnctl_request *request);
cudnnctl_result *cudnnctl_lock(const cudnnctl_request *request);
cudnnctl_result *cudnnctl_sync(const cudnnctl_request *request);
cudnnctl_result *cudnnctl_flags(const cudnnctl_request *request);
cudnnctl_result *cudnnctl_inspect(const cudnnctl_request *request);
cudnnctl_result *cudnnctl_install(const cudnnctl_request *request);
cudnnctl_result *cudnnctl_use(const cudnnctl_request *request);
cudnnctl_result *cudnnctl_list(const cudnnctl_request *request);
cudnnctl_result *cudnnctl_remove(const cudnnctl_request *request);
cudnnctl_result *cudnnctl_history(const cudnnctl_request *request);
cudnnctl_result *cudnnctl_undo(const cudnnctl_request *request);
cudnnctl_result *cudnnctl_recover(const cudnnctl_request *request);
cudnnctl_result *cudnnctl_verify(const cudnnctl_request *request);
cudnnctl_result *cudnnctl_bench(const cudnnctl_request *request);
// A usage failure in the same form, for a front end's own argument errors.
cudnnctl_result *cudnnctl_usage_error(const char *message, const char *hint);

cudnnctl_status cudnnctl_result_status(const cudnnctl_result *result);
const char *cudnnctl_result_json(const cudnnctl_result *result);
const cudnnctl_value *cudnnctl_result_value(const cudnnctl_result *result);
void cudnnctl_result_free(cudnnctl_result *result);

// These take NULL and values of another type, and then give NULL or 0. A JSON null is NULL.
const cudnnctl_value *cudnnctl_member(const cudnnctl_value *object, const char *key);
const cudnnctl_value *cudnnctl_item(const cudnnctl_value *array, size_t index);
size_t cudnnctl_count(const cudnnctl_value *array);
const char *cudnnctl_text(const cudnnctl_value *value);
int64_t cudnnctl_number(const cudnnctl_value *value);
double cudnnctl_decimal(const cudnnctl_value *value); // whole numbers too
int cudnnctl_is_true(const cudnnctl_value *value);

// Call this first in a helper program's main. It returns at once, unless the library started this process as
// a child to load foreign code in; then it does that, and ends the process.
void cudnnctl_child_main(int argc, char **argv);
// Makes the running program the request's helper.
int cudnnctl_set_own_helper(cudnnctl_request *request);

#ifdef __cplusplus
}
#endif

#endif
